"""The interactive shell. Its prompt appears before the engine is imported, so nothing here imports that early."""
