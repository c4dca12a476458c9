"""Continuing from stored vectors: where new nodes start, and how fast to learn.

Contexts are not stored. They start at zero, so a vector hardly moves until they have learnt to fit it.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR
from graphalgo.errors import counted

_HOPS = 8
_LONGEST = 20  # training makes hardly any vector longer, and one that is far longer would make it diverge
_GENTLEST = 0.2  # of the usual rate; at the whole of it, noise turns old vectors for no gain


def gentleness(graph: CSR, stored: NDArray[np.float32] | None, notice: Callable[[str], None]) -> float:
    """What part of the usual rate to take: the more nodes are new, the more."""
    if stored is None:
        return 1
    old, new = (int(np.count_nonzero(graph.connected & some)) for some in (_known(stored), ~_known(stored)))
    notice(f"continuing from the vectors of {counted(old, 'node')}; {new:,} with edges had none")
    return max(new / (old + new), _GENTLEST)


def completed(graph: CSR, stored: NDArray[np.float32]) -> NDArray[np.float32]:
    """A node with no vector gets the mean of its neighbours that have one, a hop at a time. Far ones stay NaN.

    >>> stored = np.array([[1], [np.nan], [5], [np.nan], [np.nan]], np.float32)
    >>> completed(CSR.from_edges(5, [0, 1, 1], [1, 2, 3], [3, 1, 1]), stored).ravel().tolist()
    [1.0, 2.0, 5.0, 2.0, nan]
    """
    weights, known = graph.to_scipy(), _known(stored)
    start = stored.copy()
    start[~known] = 0
    start *= _LONGEST / np.sqrt(np.einsum("ij,ij->i", start, start, dtype=np.float64)).clip(_LONGEST)[:, None]
    for _ in range(_HOPS):
        totals = weights @ known
        (reached,) = np.nonzero(~known & (totals > 0))
        if not len(reached):
            break
        shares = weights[reached].multiply(known).multiply(1 / totals[reached, None])
        start[reached], known[reached] = shares.astype(np.float32) @ start, True
    start[~known] = np.nan
    return start


def _known(stored: NDArray[np.float32]) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(stored).all(axis=1))
