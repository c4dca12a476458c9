"""The best few candidates for each of some nodes. Of two with the same score, the lower number is better."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.jit import helper, kernel


class Pairs(NamedTuple):
    first: NDArray[np.int32]
    second: NDArray[np.int32]
    scores: NDArray[np.float64]


class Heaps(NamedTuple):
    """A row for each node, with its worst candidate first."""

    others: NDArray[np.int32]
    scores: NDArray[np.float64]
    counts: NDArray[np.int64]
    bars: NDArray[np.float64]  # a lower score cannot get in


def heaps(count: int, size: int, floor: float) -> Heaps:
    """They take no score below `floor`."""
    shape = count, size
    return Heaps(np.empty(shape, np.int32), np.empty(shape), np.zeros(count, np.int64), np.full(count, floor))


def ranked(best: Heaps, nodes: NDArray[np.int32]) -> Pairs:
    """Each node's candidates, best first. It uses the heaps up."""
    total = int(best.counts.sum())
    pairs = Pairs(np.repeat(nodes, best.counts), np.empty(total, np.int32), np.empty(total))
    _drain(best, pairs.second, pairs.scores)
    return pairs


@helper
def offer(best: Heaps, row: int, other: int, score: float) -> None:
    if score < best.bars[row]:
        return
    others, scores, count = best.others[row], best.scores[row], best.counts[row]
    if count < len(others):
        at, best.counts[row] = count, count + 1
        while at and _worse(score, other, scores[(at - 1) // 2], others[(at - 1) // 2]):
            others[at], scores[at], at = others[(at - 1) // 2], scores[(at - 1) // 2], (at - 1) // 2
        others[at], scores[at] = other, score
    elif _worse(scores[0], others[0], score, other):
        _replace_worst(others, scores, count, other, score)
    if count + 1 >= len(others):
        best.bars[row] = scores[0]


@helper
def _worse(score: float, other: int, than_score: float, than_other: int) -> bool:
    return score < than_score or (score == than_score and other > than_other)


@helper
def _replace_worst(
    others: NDArray[np.int32], scores: NDArray[np.float64], count: int, other: int, score: float
) -> None:
    at = 0
    while 2 * at + 1 < count:
        child = 2 * at + 1
        if child + 1 < count and _worse(scores[child + 1], others[child + 1], scores[child], others[child]):
            child += 1
        if not _worse(scores[child], others[child], score, other):
            break
        others[at], scores[at], at = others[child], scores[child], child
    others[at], scores[at] = other, score


@kernel
def _drain(best: Heaps, out_others: NDArray[np.int32], out_scores: NDArray[np.float64]) -> None:
    start = 0
    for row in range(len(best.counts)):
        others, scores = best.others[row], best.scores[row]
        for last in range(best.counts[row] - 1, -1, -1):
            out_others[start + last], out_scores[start + last] = others[0], scores[0]
            _replace_worst(others, scores, last, others[last], scores[last])
        start += best.counts[row]
