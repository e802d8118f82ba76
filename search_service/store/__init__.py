"""The SQLite database: the only state of the service."""
