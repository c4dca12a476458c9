"""How much nodes' sets of neighbours have in common. The two nodes that are compared count in neither set."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.graph import CSR
from graphalgo.kernels.cuts import spans
from graphalgo.kernels.jit import helper, kernel
from graphalgo.kernels.search.nearest import Advance, Nodes
from graphalgo.kernels.search.ranking import Heaps, Pairs, heaps, offer, ranked

_STRETCH = 1 << 23  # steps in one call


class _Sets(NamedTuple):
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    weights: NDArray[np.float64]
    totals: NDArray[np.float64]
    jaccard: bool


class _Scratch(NamedTuple):
    """Zeros between two nodes' turns, but for `met`."""

    shared: NDArray[np.float64]
    direct: NDArray[np.float64]  # the weight of the edge to each node
    met: NDArray[np.int32]


class Overlaps:
    """Like `nearest.Search`. The score is the shared weight over that of the union, or else of the smaller set."""

    def __init__(self, graph: CSR, candidates: Nodes, *, jaccard: bool) -> None:
        self._graph, self._candidates = graph, candidates
        self._sets = _Sets(graph.indptr, graph.indices, graph.weights, graph.degrees, jaccard)
        self._allowed = np.zeros(graph.n, bool)
        self._allowed[candidates] = True
        self._own = threading.local()

    def cost(self, nodes: Nodes) -> int:
        return int(self._steps(nodes).sum())

    def best(self, nodes: Nodes, size: int, floor: float, advance: Advance = lambda done: None) -> Pairs:
        steps = self._steps(nodes)
        best = heaps(len(nodes), min(size, int(steps.max(initial=1))), floor)
        for start, stop in spans(steps, _STRETCH):
            _best(self._sets, nodes, start, stop, self._allowed, self._scratch(), best)
            advance(stop / len(nodes))
        return ranked(best, nodes)

    def scores(self, nodes: Nodes) -> NDArray[np.float64]:
        out = np.empty((len(nodes), len(self._candidates)))
        _all(self._sets, nodes, self._candidates, self._scratch(), out)
        return out

    def _steps(self, nodes: Nodes) -> NDArray[np.int64]:
        steps = np.ones(len(nodes), np.int64)
        _count_steps(self._sets, nodes, steps)
        return steps

    def _scratch(self) -> _Scratch:
        if not hasattr(self._own, "scratch"):
            n = self._graph.n
            self._own.scratch = _Scratch(np.zeros(n), np.zeros(n), np.empty(n, np.int32))
        scratch: _Scratch = self._own.scratch
        return scratch


@kernel
def _count_steps(sets: _Sets, nodes: Nodes, steps: Any) -> None:
    for row in range(len(nodes)):
        for between in sets.indices[sets.indptr[nodes[row]] : sets.indptr[nodes[row] + 1]]:
            steps[row] += sets.indptr[between + 1] - sets.indptr[between]


@helper
def _gather(sets: _Sets, node: int, scratch: _Scratch) -> int:
    """Gives how many nodes share a neighbour with it."""
    count = 0
    for edge in range(sets.indptr[node], sets.indptr[node + 1]):
        between, weight = sets.indices[edge], sets.weights[edge]
        scratch.direct[between] = weight
        for onward in range(sets.indptr[between], sets.indptr[between + 1]):
            other = sets.indices[onward]
            if scratch.shared[other] == 0:
                scratch.met[count] = other
                count += 1
            scratch.shared[other] += min(weight, sets.weights[onward])
    return count


@helper
def _score(sets: _Sets, node: int, other: int, scratch: _Scratch) -> float:
    shared, direct = scratch.shared[other], scratch.direct[other]
    one, two = sets.totals[node] - direct, sets.totals[other] - direct
    return float(shared / max(one + two - shared if sets.jaccard else min(one, two), shared)) if shared else 0.0


@helper
def _clear(sets: _Sets, node: int, count: int, scratch: _Scratch) -> None:
    for at in range(count):
        scratch.shared[scratch.met[at]] = 0
    for edge in range(sets.indptr[node], sets.indptr[node + 1]):
        scratch.direct[sets.indices[edge]] = 0


@kernel
def _best(sets: _Sets, nodes: Nodes, start: int, stop: int, allowed: Any, scratch: _Scratch, best: Heaps) -> None:
    for row in range(start, stop):
        count = _gather(sets, nodes[row], scratch)
        for other in scratch.met[:count]:
            if allowed[other] and other != nodes[row]:
                offer(best, row, other, _score(sets, nodes[row], other, scratch))
        _clear(sets, nodes[row], count, scratch)


@kernel
def _all(sets: _Sets, nodes: Nodes, candidates: Nodes, scratch: _Scratch, out: Any) -> None:
    for row in range(len(nodes)):
        count = _gather(sets, nodes[row], scratch)
        for at in range(len(candidates)):
            out[row, at] = _score(sets, nodes[row], candidates[at], scratch)
        _clear(sets, nodes[row], count, scratch)


@kernel
def count_common(indptr: Any, indices: Any, first: Any, second: Any, out: Any) -> None:
    """How many neighbours each pair of nodes shares."""
    for pair in range(len(out)):
        few = indices[indptr[first[pair]] : indptr[first[pair] + 1]]
        many = indices[indptr[second[pair]] : indptr[second[pair] + 1]]
        if len(few) > len(many):
            few, many = many, few
        out[pair] = 0
        for node in few:
            low, high = 0, len(many) - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if many[middle] < node else (low, middle)
            out[pair] += many[low] == node
