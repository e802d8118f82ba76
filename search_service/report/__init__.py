"""From a search to what goes into a paper: tables, figures, methods, and a record to rerun."""
