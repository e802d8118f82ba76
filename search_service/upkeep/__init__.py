"""Backups, and freeing room."""
