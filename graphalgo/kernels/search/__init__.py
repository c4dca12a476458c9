"""Which nodes are alike, by their vectors or their neighbours. Start at nearest.py."""
