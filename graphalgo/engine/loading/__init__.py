"""Stores what `load()` has read, inside its transaction."""
