"""A graph as the Markov chain of its random walk."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from graphalgo.graph import CSR
from graphalgo.kernels.cuts import spans
from graphalgo.kernels.jit import kernel
from graphalgo.kernels.products import Rows

_SLICE = 1 << 21  # entries between returns to Python
_RAREST = 1e30  # a node's share of the weight counts as at least the inverse of this, which float32 holds


def heaviest_first(graph: CSR) -> tuple[NDArray[np.int64], CSR]:
    """The nodes that have edges, by falling degree, and the graph on them. Hubs then share the cache's lines.

    >>> nodes, renumbered = heaviest_first(CSR.from_edges(4, [0, 2], [3, 3], [1, 2]))
    >>> nodes.tolist(), renumbered.indices.tolist(), renumbered.weights.tolist()
    ([3, 2, 0], [1, 2, 0, 0], [2.0, 1.0, 2.0, 1.0])
    """
    nodes = np.argsort(-graph.degrees, kind="stable")[: graph.connected_count]
    indptr = np.concatenate([[0], np.cumsum(np.diff(graph.indptr)[nodes])])
    ends = np.empty(graph.n, np.int64)
    ends[nodes] = indptr[:-1]
    indices, weights = np.empty_like(graph.indices), np.empty_like(graph.weights)
    for first, last in spans(np.diff(indptr), _SLICE):
        _transpose(graph.indptr, graph.indices, graph.weights, nodes, first, last, ends, indices, weights)
    return nodes, CSR(indptr, indices, weights)


@kernel
def _transpose(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    weights: NDArray[np.float64],
    nodes: NDArray[np.int64],
    first: int,
    last: int,
    ends: NDArray[np.int64],
    new_indices: NDArray[np.int32],
    new_weights: NDArray[np.float64],
) -> None:
    """Each node in turn adds itself to its neighbours' new rows, which leaves them sorted."""
    for place in range(first, last):
        for entry in range(indptr[nodes[place]], indptr[nodes[place] + 1]):
            end = ends[indices[entry]]
            new_indices[end], new_weights[end] = place, weights[entry]
            ends[indices[entry]] = end + 1


def components(graph: CSR) -> NDArray[np.int32]:
    """Each node's component, numbered from 0. scipy's search takes over three times as long.

    >>> components(CSR.from_edges(5, [0, 1, 3], [4, 2, 4])).tolist()
    [0, 1, 1, 0, 0]
    """
    labels = np.full(graph.n, -1, np.int32)
    _flood(graph.indptr, graph.indices, labels, np.empty(graph.n, np.int32))
    return labels


@kernel
def _flood(
    indptr: NDArray[np.int64], indices: NDArray[np.int32], labels: NDArray[np.int32], stack: NDArray[np.int32]
) -> None:
    label = 0
    for start in range(len(labels)):
        if labels[start] >= 0:
            continue
        labels[start], stack[0], height = label, start, 1
        while height:
            height -= 1
            node = stack[height]
            for entry in range(indptr[node], indptr[node + 1]):
                if labels[indices[entry]] < 0:
                    labels[indices[entry]], stack[height] = label, indices[entry]
                    height += 1
        label += 1


def parts(graph: CSR, labels: NDArray[np.int32]) -> Iterator[tuple[NDArray[np.intp], CSR]]:
    """Each component's nodes, and its own graph.

    >>> pairs = CSR.from_edges(4, [0, 1], [3, 2])
    >>> [(nodes.tolist(), part.edges) for nodes, part in parts(pairs, components(pairs))]
    [([0, 3], 1), ([1, 2], 1)]
    """
    order = np.argsort(labels, kind="stable")
    whole = graph.to_scipy()[order][:, order]
    for low, high in pairwise([0, *np.cumsum(np.bincount(labels)).tolist()]):
        indptr, entries = whole.indptr[low : high + 1].astype(np.int64), slice(whole.indptr[low], whole.indptr[high])
        indices = (whole.indices[entries] - low).astype(np.int32)
        yield order[low:high], CSR(indptr - indptr[0], indices, whole.data[entries])


def alternates(graph: CSR) -> bool:
    """Whether a step leads to the other of two sides, and to its nodes by degree whatever the start: as in a star.

    >>> alternates(CSR.from_edges(3, [0, 0], [1, 2], [1, 5])), alternates(CSR.from_edges(4, [0, 1, 2], [1, 2, 3]))
    (True, False)
    """
    far = np.zeros(graph.n, bool)
    far[graph.indices[: graph.indptr[graph.connected.argmax() + 1]]] = True  # the first neighbours
    complete = graph.edges == far.sum() * (graph.connected & ~far).sum()
    if not complete or (far[graph.indices] == graph.per_entry(far)).any():
        return False
    return bool(np.allclose(transitions(graph), graph.degrees[graph.indices] / graph.degrees[far].sum(), 1e-3, 0))


def rarities(weights: NDArray[np.number], divisor: float) -> NDArray[np.float32]:
    """The sum of the weights, over each weight and the divisor."""
    return np.asarray(1 / (np.maximum(weights / weights.sum(), 1 / _RAREST) * divisor), np.float32)


def transitions(graph: CSR) -> NDArray[np.float32]:
    """The entries of D⁻¹A."""
    return (graph.weights / graph.per_entry(graph.degrees)).astype(np.float32)


def with_diagonal(graph: CSR, values: NDArray[np.floating], diagonal: NDArray[np.float64] | float) -> Rows:
    """The matrix that has `values` in place of the graph's weights."""
    starts = graph.indptr[:-1]
    indices = np.insert(graph.indices, starts, np.arange(graph.n, dtype=np.int32))
    values = np.insert(values.astype(np.float32, copy=False), starts, diagonal)
    return Rows(graph.indptr + np.arange(graph.n + 1), indices, values)
