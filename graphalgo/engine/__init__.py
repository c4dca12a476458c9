"""Runs statements against a store."""
