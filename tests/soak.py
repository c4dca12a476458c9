"""`make soak` runs the seeded tests of faults and bad input for far longer than CI does."""

import os


def seeds(usual, soaking):
    return range(soaking if os.environ.get("GRAPHALGO_SOAK") else usual)
