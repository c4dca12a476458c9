"""The trainer that LINE, DeepWalk and node2vec share. Start at trainer.py."""
