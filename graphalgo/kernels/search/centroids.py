"""The rounds of k-means. Rough scores settle nearly every node, and exact ones the close calls."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.jit import frozen, kernel
from graphalgo.kernels.search.measures import ACROSS, DOWN, UNDERFLOW, Screen, exact, ready, tile
from graphalgo.kernels.search.nearest import Nodes
from graphalgo.kernels.simd import LANES, Code, Sum, Value, vectorised
from graphalgo.kernels.team import Team

MOST_CENTROIDS = 1 << 24  # float32 counts so far
_PIECES, _LEAST_PIECE, _PER_CENTROID = 32, 2048, 16  # a piece has sums of its own, which it should outweigh
_STRETCH = 1 << 30  # multiplications in one call


class _Rough(NamedTuple):
    """The centroids, as the screen has them."""

    placed: NDArray[np.float32]
    shifts: NDArray[np.float32]
    error: float
    longest: float  # a squared length


def cluster(team: Team, values: Any, measure: int, nodes: Nodes, starts: Nodes, rounds: int) -> tuple[Nodes, bool]:
    """Each node's nearest centroid after the rounds, the first of any that tie; and whether that is stable."""
    values, count, dimension = frozen(values), len(starts), values.shape[1]
    screen, centroids = Screen.of(measure, values, nodes), values[starts].astype(np.float64)
    parts = pieces(len(nodes), -(-max(len(nodes) // _PIECES, _LEAST_PIECE, _PER_CENTROID * count) // ACROSS) * ACROSS)
    step = max(_STRETCH // (count * dimension * ACROSS), 1)
    labels, numbers = np.full(len(nodes), -1, np.int32), np.arange(count, dtype=np.int32)

    def rough() -> _Rough:
        placed, shifts = screen.down(centroids, numbers)
        return _Rough(placed, shifts, screen.error, float(np.einsum("ij,ij->i", placed, placed).max()))

    def assign(tiles: _Rough, piece: tuple[slice, NDArray[np.float32]]) -> tuple[int, NDArray[np.float64]]:
        (part, lanes), sums, moved = piece, np.zeros((count, dimension)), 0
        for groups in pieces(len(lanes), step):
            own = slice(part.start + groups.start * ACROSS, min(part.start + groups.stop * ACROSS, part.stop))
            moved += _assign(measure, values, nodes[own], lanes[groups], centroids, tiles, labels[own], sums)
            team.advance(groups.stop / len(lanes))
        return moved, sums

    # This compiles here, where Ctrl-C is heard.
    _assign(measure, values, nodes[:0], screen.across(values, nodes[:0])[0], centroids, rough(), labels, centroids)
    team.begin(rounds + 2)
    work = team.map(lambda part: (part, screen.across(values, nodes[part])[0]), parts)
    for _ in range(rounds + 1):
        moved, sums = zip(*team.map(partial(assign, rough()), work), strict=True)
        if not any(moved):
            return labels, True
        sizes = np.bincount(labels, minlength=count)[:, None]
        np.divide(sum(sums), sizes, out=centroids, where=sizes > 0)
    return labels, False


@kernel
def _assign(
    measure: int,
    values: Any,
    nodes: Nodes,
    lanes: Any,
    centroids: Any,
    rough: _Rough,
    labels: Nodes,
    sums: Any,
) -> int:
    """Set `labels`, add each node to its centroid's sum, and give how many changed."""
    placed, shifts, error, longest = rough
    dimension, moved = values.shape[1], 0
    scores, reached = np.empty((len(placed), ACROSS), np.float32), np.empty(DOWN, np.int64)
    zeros, leaders, readied = np.zeros(ACROSS, np.float32), np.empty((4, ACROSS), np.float32), np.empty(dimension)
    for group in range(len(lanes)):
        own = lanes[group]
        for top in range(0, len(placed), DOWN):
            tile(own, placed[top], shifts[top:], dimension, zeros, scores[top], reached)
        _find_leaders(own, dimension, scores, len(centroids), leaders)
        for lane in range(min(ACROSS, len(nodes) - group * ACROSS)):
            vector, choice = values[nodes[group * ACROSS + lane]], int(leaders[0, lane])
            bar = leaders[1, lane] - 4 * error * (leaders[3, lane] + longest) - UNDERFLOW
            if leaders[2, lane] >= bar:
                square, highest = ready(measure, vector, readied), -np.inf
                for centroid in range(len(centroids)):
                    if scores[centroid, lane] >= bar:
                        score = exact(measure, readied, square, centroids[centroid])
                        if score > highest:
                            highest, choice = score, centroid
            moved += labels[group * ACROSS + lane] != choice
            labels[group * ACROSS + lane], total = choice, sums[choice]
            for at in range(dimension):
                total[at] += vector[at]
    return moved


@vectorised
def _find_leaders(code: Code, lanes: Value, dimension: Value, scores: Value, count: Value, leaders: Value) -> None:
    """The rows of `leaders` get each lane's best centroid, its score, the next best score, and its squared length."""
    offsets = range(0, ACROSS, LANES)
    kept = [[Sum(code, code.splat(start)) for start in (0.0, -np.inf, -np.inf, 0.0)] for _ in offsets]
    with code.loop(count) as centroid:
        for offset, (choice, best, second, _) in zip(offsets, kept, strict=True):
            score = scores.load(centroid * ACROSS + offset)
            choice.set(code.where(score, ">", best.value, code.splat(centroid), choice.value))
            second.set(code.greater(code.lesser(score, best.value), second.value))
            best.set(code.greater(score, best.value))
    with code.loop(dimension) as at:
        for offset, (*_, square) in zip(offsets, kept, strict=True):
            numbers = lanes.load(at * ACROSS + offset)
            square.add(numbers, numbers)
    for offset, rows in zip(offsets, kept, strict=True):
        for row, found in enumerate(rows):
            leaders.store(row * ACROSS + offset, found.value)
