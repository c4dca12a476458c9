"""A dense symmetric matrix, of which only one half is made and kept.

The strip for the nodes `a:b` holds rows `a:` of their columns.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from graphalgo.graph import CSR
from graphalgo.kernels import markov
from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.panels import Panel, panel
from graphalgo.kernels.products import multiply, split
from graphalgo.kernels.team import Team

Strips = list[NDArray[np.float32]]

SIDE = 256
WALKED = 64  # columns that take their steps together; few, so that they stay in the cache


def floats(n: int) -> int:
    return sum((n - nodes.start) * (nodes.stop - nodes.start) for nodes in pieces(n, SIDE))


def product(team: Team, out: Panel, strips: Strips, parts: Sequence[Panel]) -> None:
    (dense,) = parts

    def block(rows: slice) -> None:
        own = rows.start // SIDE
        np.matmul(strips[own].T, dense[rows.start :], out=out[rows])
        for strip, above in zip(strips[:own], pieces(rows.start, SIDE), strict=True):
            out[rows] += strip[rows.start - above.start : rows.stop - above.start] @ dense[above]

    team.map(block, pieces(len(dense), SIDE))


def exact(team: Team, graph: CSR, window: int, negatives: float) -> Strips:
    """The NetMF matrix, by Horner's rule on a few columns at a time. The graph is `heaviest_first`."""
    steps = split(graph.indptr, graph.indices, markov.transitions(graph))
    rarities = markov.rarities(graph.degrees, window * negatives)
    multiply(steps[0], panel(graph.n, 1), panel(graph.n, 1))  # compiles here, where Ctrl-C is heard

    def fill(nodes: slice, strip: NDArray[np.float32]) -> None:
        here, there = panel(graph.n, WALKED), panel(graph.n, WALKED)
        for columns in pieces(strip.shape[1], WALKED):
            own = np.arange(columns.stop - columns.start)
            ends = own + nodes.start + columns.start
            here[:] = 0
            for step in range(window):
                here[ends, own] += rarities[ends]
                for block in steps:
                    multiply(block, here, there)
                    team.advance((columns.start + len(own) * step / window) / strip.shape[1])
                here, there = there, here
            strip[:, columns] = here[nodes.start :, : len(own)]

    return _build(team, graph.n, fill)


def low_rank(team: Team, factor: Panel, components: NDArray[np.int32], base: NDArray[np.float32]) -> Strips:
    """The matrix that is factor factorᵀ + base within each component, and nothing between them."""

    def fill(nodes: slice, strip: NDArray[np.float32]) -> None:
        for rows in pieces(len(strip), 4 * SIDE):
            tile, others = strip[rows], slice(nodes.start + rows.start, nodes.start + rows.stop)
            np.matmul(factor[others], factor[nodes].T, out=tile)
            tile += base[nodes]
            tile *= components[others, None] == components[nodes]
            team.advance(rows.start / len(strip))

    return _build(team, len(factor), fill)


def _build(team: Team, n: int, fill: Callable[[slice, NDArray[np.float32]], None]) -> Strips:
    """The truncated logarithm of what `fill` writes into each strip."""
    memory = np.empty(floats(n), np.float32)

    def make(nodes: slice) -> NDArray[np.float32]:
        start = floats(n) - floats(n - nodes.start)
        strip = memory[start : start + (n - nodes.start) * (nodes.stop - nodes.start)].reshape(n - nodes.start, -1)
        fill(nodes, strip)
        return np.log(np.maximum(strip, 1, out=strip), out=strip)

    return team.map(make, pieces(n, SIDE))
