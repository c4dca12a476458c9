"""Cuts a run of items into shorter ones, by count or by cost."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray


def pieces(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def spans(costs: NDArray[np.int64], size: int) -> list[tuple[int, int]]:
    """Cut items into runs whose costs, but for the last item's, sum to less than `size`.

    >>> spans(np.array([1, 1, 9, 1, 1]), 4)
    [(0, 3), (3, 4), (4, 5)]
    """
    starts = np.flatnonzero(np.diff((np.cumsum(costs) - costs) // size, prepend=-1))
    return list(pairwise([*starts.tolist(), len(costs)]))
