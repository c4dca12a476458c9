"""The SQLite file: its format, catalogue, elements and tasks."""
