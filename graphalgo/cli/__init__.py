"""The `graphalgo` command and its shell."""
