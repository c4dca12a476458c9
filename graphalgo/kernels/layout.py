"""Lays vectors out on a plane, so that those with a small angle between them lie together.

The objective is that of LargeVis (Tang, Liu, Zhang and Mei, 2016): a point attracts its nearest neighbours and repels
random others, under the kernel 1 / (1 + d^2). Of a large set, a random sample is laid out, and each other vector joins
its neighbours in the sample.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.jit import kernel
from graphalgo.kernels.sampling import below, keys, mix
from graphalgo.kernels.team import Team

SAMPLE = 15_000
_NEIGHBOURS, _ANCHORS, _NEGATIVES, _EPOCHS = 10, 5, 10, 300
_START_RADIUS, _REPULSION = 4.0, 10.0
_SOFTENING = 0.3  # bounds the push between points that nearly touch

Points = NDArray[np.float32]


def lay_out(
    units: NDArray[np.float32], seed: int, threads: int, report: Callable[[float], None], sample: int = SAMPLE
) -> Points:
    """Two coordinates for each row of unit length. They do not depend on the number of threads."""
    count = len(units)
    if count < 2:
        return np.zeros((count, 2), np.float32)
    choice, key = keys(seed, 2)
    rng = np.random.default_rng(choice)
    order = rng.permutation(count)
    sampled, others = order[:sample], np.sort(order[sample:])
    landmarks, points = units[sampled], np.empty((count, 2), np.float32)
    with Team(threads, report, stages=3 if len(others) else 2) as team:
        team.begin(1)
        neighbours = _nearest(team, landmarks, landmarks, min(_NEIGHBOURS, len(landmarks) // 4 + 1) + 1)
        team.begin(_EPOCHS)
        placed = _start(landmarks, rng)
        for epoch in range(_EPOCHS):
            team.map(lambda at: _epoch(placed, neighbours, 1 - at / _EPOCHS, key + at), [epoch])
        points[sampled] = placed
        if len(others):
            team.begin(1)
            points[others] = _among(placed[_nearest(team, units[others], landmarks, _ANCHORS)], rng)
    return points


def _nearest(team: Team, queries: NDArray[np.float32], candidates: NDArray[np.float32], k: int) -> NDArray[np.int32]:
    def block(start: int) -> NDArray[np.int32]:
        scores = -(queries[start : start + 256] @ candidates.T)
        best = np.argpartition(scores, k - 1, axis=1)[:, :k]
        return np.take_along_axis(best, np.argsort(np.take_along_axis(scores, best, 1), 1), 1).astype(np.int32)

    return np.concatenate(team.map(block, range(0, len(queries), 256)))


def _start(units: NDArray[np.float32], rng: np.random.Generator) -> Points:
    """The two principal components, which keep the large-scale arrangement. The noise parts equal vectors."""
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
def _epoch(points: Points, neighbours: NDArray[np.int32], rate: float, key: int) -> None:
    """One step of gradient descent for each point and each of its neighbours."""
    count, draw = len(points), 0
    for rank in range(neighbours.shape[1]):
        for u in range(count):
            v = neighbours[u, rank]
            if u == v:
                continue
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
