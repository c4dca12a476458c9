"""Random walks, of first order or of node2vec's second. A walk depends only on its number and the key."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.graph import CSR
from graphalgo.kernels.jit import helper, kernel
from graphalgo.kernels.sampling import UNIFORM, alias_tables, below, fraction, mix, resolve

END = -1  # fills the places after a walk that is short
_ABREAST = 32  # first-order walks that step in turn, so that their waits for memory overlap
_MOST_BIAS = 1e30


class Walker(NamedTuple):
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    weights: NDArray[np.float64]
    degrees: NDArray[np.float64]
    heaviest: NDArray[np.float64]  # of each node's edges
    by_weight: NDArray[np.int64]  # an alias table for each node
    starts: NDArray[np.int32]  # walk number i starts from slot i of these, round and round
    by_start: NDArray[np.int64]
    back: float  # 1 / p
    away: float  # 1 / q
    key: int


def walker(
    graph: CSR,
    starts: NDArray[np.integer],
    key: int,
    *,
    p: float = 1.0,
    q: float = 1.0,
    start_weights: NDArray[np.float64] | None = None,
) -> Walker:
    """Walks start from each of `starts` in turn or, given `start_weights`, in proportion to those."""
    back, away = (min(max(1 / bias, 1 / _MOST_BIAS), _MOST_BIAS) for bias in (p, q))
    return Walker(
        graph.indptr,
        graph.indices,
        graph.weights,
        graph.degrees,
        graph.per_node(np.maximum),
        alias_tables(graph.weights, graph.indptr),
        starts.astype(np.int32),
        UNIFORM if start_weights is None else alias_tables(start_weights, np.array([0, len(starts)])),
        back,
        away,
        key,
    )


def walker_bytes(graph: CSR) -> int:
    """What a walker holds besides the graph."""
    return 28 * graph.n + (16 * graph.edges if graph.weighted else 0)


@kernel
def walk(piece: int, size: int, walker: Walker, first: int, paths: NDArray[np.int32]) -> None:
    """Fill `size` rows of `paths`, from row `piece * size`. Row i gets walk number `first + i`."""
    length, stop = paths.shape[1], min((piece + 1) * size, len(paths))
    biased = walker.back != 1 or walker.away != 1
    for low in range(piece * size, stop, _ABREAST):
        high = min(low + _ABREAST, stop)
        for row in range(low, high):
            slot = (first + row) % len(walker.starts)
            paths[row, 0] = walker.starts[resolve(walker.by_start, slot, mix(walker.key, (first + row) * length))]
        if biased:
            for row in range(low, high):
                _biased_walk(walker, (first + row) * length, paths[row])
            continue
        for place in range(1, length):
            for row in range(low, high):
                at = np.uint64(row)
                edge = _step(walker, paths[at, np.uint64(place - 1)], mix(walker.key, (first + row) * length + place))
                paths[at, np.uint64(place)] = END if edge < 0 else walker.indices[np.uint64(edge)]


@helper
def _span(walker: Walker, node: int) -> tuple[int, int]:
    """Where a node's edges begin, and how many they are."""
    low: int = walker.indptr[np.uint64(node)]
    return low, walker.indptr[np.uint64(node + 1)] - low


@helper
def _step(walker: Walker, node: int, bits: int) -> int:
    """One of a node's edges, by weight; or -1."""
    if node == END:
        return -1
    low, count = _span(walker, node)
    return resolve(walker.by_weight, low + below(count, bits), bits) if count else -1


@helper
def _biased_walk(walker: Walker, counter: int, path: NDArray[np.int32]) -> None:
    edge = 0
    for place in range(1, len(path)):
        node, bits = path[place - 1], mix(walker.key, counter + place)
        if place == 1 or node == END or _span(walker, node)[1] == 1:
            edge = _step(walker, node, bits)
        else:
            edge = _biased_step(walker, path[place - 2], node, edge, bits)
        path[place] = END if edge < 0 else walker.indices[np.uint64(edge)]


@helper
def _biased_step(walker: Walker, last: int, node: int, came_by: int, key: int) -> int:
    """An edge of `node`, by its weight times its bias, after a step from `last`.

    A dart is thrown at a board as wide as the node's weights, and an edge is taken if the dart lands below its bias.
    What would stand out above the board is laid beside it: the way back, and, where `last` has so few neighbours
    that the whole gets smaller, the common ones. When as many darts have missed as there are edges, all are weighed.
    """
    count, (last_low, last_count) = _span(walker, node)[1], _span(walker, last)
    width, heaviest = walker.degrees[np.uint64(node)], walker.heaviest[np.uint64(node)]
    top, common = max(walker.away, 1.0), 0.0
    if walker.away < 1 and last_count * heaviest < width:
        top, common = walker.away, (1 - walker.away) * last_count * heaviest
    back = (walker.back - top) * walker.weights[np.uint64(came_by)] if walker.back > top else 0.0
    for dart in range(count):
        spot, bits = fraction(mix(key, 2 * dart)) * (top * width + common + back), mix(key, 2 * dart + 1)
        if spot < back:
            return _find(walker, node, last)
        if spot < back + common:
            other = walker.indices[np.uint64(last_low + below(last_count, bits))]
            edge = _find(walker, node, other)
            if edge >= 0 and other != last and (spot - back) / common * heaviest < walker.weights[np.uint64(edge)]:
                return edge
            continue
        edge, height = _step(walker, node, bits), (spot - back - common) / width
        if height < min(walker.back, walker.away, 1.0) or height < _bias(walker, last, edge, height):
            return edge
    return _weigh_all(walker, last, node, ~key)


@helper
def _bias(walker: Walker, last: int, edge: int, height: float) -> float:
    """Of an edge, after a step from `last`. The search is spared if either answer would be above `height`."""
    other = walker.indices[np.uint64(edge)]
    if other == last:
        return walker.back
    if walker.away == 1 or height < min(walker.away, 1.0):
        return 1.0
    shorter = _span(walker, other)[1] < _span(walker, last)[1]
    return 1.0 if _find(walker, other if shorter else last, last if shorter else other) >= 0 else walker.away


@helper
def _weigh_all(walker: Walker, last: int, node: int, key: int) -> int:
    low, count = _span(walker, node)
    chosen, total = low, 0.0
    for edge in range(low, low + count):
        weight = walker.weights[np.uint64(edge)] * _bias(walker, last, edge, _MOST_BIAS)
        total += weight
        if fraction(mix(key, edge)) * total < weight:
            chosen = edge
    return chosen


@helper
def _find(walker: Walker, node: int, neighbour: int) -> int:
    """The edge from a node, which has some, to a neighbour; or -1."""
    low, count = _span(walker, node)
    while count > 1:
        half = count >> 1
        low += half & ((int(walker.indices[np.uint64(low + half)]) - neighbour - 1) >> 63)  # with no branch
        count -= half
    return low if walker.indices[np.uint64(low)] == neighbour else -1
