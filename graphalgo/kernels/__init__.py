"""Compiled code on plain arrays. Nothing here checks its input."""
