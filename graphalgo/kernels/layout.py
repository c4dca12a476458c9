"""Lays vectors out on a plane, so that those with a small angle between them lie together.

The objective is that of LargeVis (Tang, Liu, Zhang and Mei, 2016): a point attracts its nearest neighbours and repels
random others, under the kernel 1 / (1 + d^2). Of a large set, a random sample is laid out, and each other vector joins
its neighbours in the sample.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.jit import kernel
from graphalgo.kernels.sampling import below, keys, mix
from graphalgo.kernels.search.measures import COSINE
from graphalgo.kernels.search.nearest import Nodes, Search
from graphalgo.kernels.team import Team

SAMPLE = 15_000
_BLOCK = 256  # nodes whose neighbours are sought together
_NEIGHBOURS, _ANCHORS, _NEGATIVES, _EPOCHS = 10, 5, 10, 300
_START_RADIUS, _REPULSION = 4.0, 10.0
_SOFTENING = 0.3  # bounds the push between points that nearly touch

Points = NDArray[np.float32]


def lay_out(
    values: NDArray[Any], rows: Nodes, seed: int, threads: int, report: Callable[[float], None], sample: int = SAMPLE
) -> Points:
    """Two coordinates for each of the `rows`, which ascend and are not zeros. The threads do not change them."""
    points = np.zeros((len(rows), 2), np.float32)
    if len(rows) < 2:
        return points
    choice, key = keys(seed, 2)
    rng = np.random.default_rng(choice)
    in_sample = rng.permutation(len(rows)) < sample
    sampled, others = rows[in_sample], rows[~in_sample]
    search = Search(values, COSINE, sampled, len(rows), _NEIGHBOURS)

    def nearest(some: Nodes, size: int) -> Nodes:
        """As places in the sample."""
        found = search.best(some, size, -np.inf).second
        return np.searchsorted(sampled, found).astype(np.int32).reshape(len(some), size)

    def for_all(some: Nodes, size: int) -> Nodes:
        team.begin(1)
        return np.concatenate(team.map(lambda piece: nearest(some[piece], size), pieces(len(some), _BLOCK)))

    nearest(sampled[:1], 1)  # compiles here, where Ctrl-C is heard
    with Team(threads, report, stages=3 if len(others) else 2) as team:
        neighbours = for_all(sampled, min(_NEIGHBOURS, len(sampled) // 4 + 1))
        placed = _start(values[sampled], rng)
        team.begin(_EPOCHS)
        for epoch in range(_EPOCHS):
            team.map(lambda at: _epoch(placed, neighbours, 1 - at / _EPOCHS, key ^ at), [epoch])
        points[in_sample] = placed
        if len(others):
            points[~in_sample] = _among(placed[for_all(others, _ANCHORS)], rng)
    return points


def _start(vectors: NDArray[Any], rng: np.random.Generator) -> Points:
    """The two principal components, which keep the large-scale arrangement. The noise parts equal vectors."""
    units = (vectors / np.linalg.norm(vectors.astype(np.float64), axis=1, keepdims=True)).astype(np.float32)
    centred = units - units.mean(axis=0)
    axes = rng.standard_normal((units.shape[1], 2), np.float32)
    for _ in range(20):
        axes = np.linalg.qr(centred.T @ (centred @ axes)).Q
    points = rng.normal(0, 0.01, (len(units), 2)).astype(np.float32)
    components = centred @ axes
    points[:, : axes.shape[1]] += components * (_START_RADIUS / max(float(components.std()), 1e-6))
    return points


def _among(anchors: NDArray[np.float32], rng: np.random.Generator) -> Points:
    """A place for each row of anchors, nearest first. A plain mean of anchors in two clusters would lie in neither."""
    points = anchors[:, 0]
    for _ in range(2):
        pull = (1 + np.square(anchors - points[:, None]).sum(axis=2, keepdims=True)) ** -2
        points = (pull * anchors).sum(axis=1) / pull.sum(axis=1)
    scattered: Points = points + 0.05 * rng.standard_normal(points.shape, np.float32)
    return scattered


@kernel
def _epoch(points: Points, neighbours: Nodes, rate: float, key: int) -> None:
    """One step of gradient descent for each point and each of its neighbours."""
    count, draw = len(points), 0
    for rank in range(neighbours.shape[1]):
        for u in range(count):
            v = neighbours[u, rank]
            x, y = points[u, 0], points[u, 1]
            dx, dy = points[v, 0] - x, points[v, 1] - y
            pull = rate / (1 + dx * dx + dy * dy)
            points[v, 0] -= pull * dx
            points[v, 1] -= pull * dy
            step_x, step_y = pull * dx, pull * dy
            for _ in range(_NEGATIVES):
                other = below(count, mix(key, draw))
                draw += 1
                dx, dy = x - points[other, 0], y - points[other, 1]
                square = dx * dx + dy * dy
                push = _REPULSION / ((_SOFTENING + square) * (1 + square))
                step_x += rate * push * dx
                step_y += rate * push * dy
            points[u, 0], points[u, 1] = x + step_x, y + step_y
