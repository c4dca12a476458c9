"""Exact nearest vectors. For many nodes at once, rough scores rule out nearly all pairs, a tile at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.jit import frozen, kernel
from graphalgo.kernels.search.measures import (
    ACROSS,
    DISTANCE,
    DOWN,
    PEARSON,
    UNDERFLOW,
    Screen,
    exact,
    ready,
    rough_error,
    tile,
)
from graphalgo.kernels.search.ranking import Heaps, Pairs, heaps, offer, ranked

_CACHED = 1 << 16  # numbers of the candidates that meet all the nodes of a block in turn
_STRETCH = 1 << 24  # numbers of the candidates in one call
_FEW = 24  # for no more nodes than this, making the screen costs more than it saves
_SELECTIVE = 16  # nor does it pay unless there are so many candidates for each that is kept

Nodes = NDArray[np.int32]
Advance = Callable[[float], None]


class _Asked(NamedTuple):
    """Some nodes, readied for `exact`, and what they are compared with."""

    measure: int
    values: NDArray[Any]
    nodes: Nodes
    readied: NDArray[np.float64]
    squares: NDArray[np.float64]
    candidates: Nodes


class Search:
    """Compares rows of `values` with the `candidates` among them. `asked` is how many rows will be, in all.

    >>> rows, points = np.arange(3, dtype=np.int32), np.array([[0.0], [1], [3]])
    >>> Search(points, DISTANCE, rows, 3, 1).best(rows, 1, -np.inf).second.tolist()
    [1, 0, 1]
    """

    def __init__(self, values: NDArray[Any], measure: int, candidates: Nodes, asked: int, kept: int) -> None:
        self._values, self._measure, self._candidates = frozen(values), measure, candidates
        self._screen = None
        if asked > _FEW and len(candidates) > _SELECTIVE * kept:
            self._screen = Screen.of(measure, values, candidates)
            self._placed = self._screen.down(values, candidates)

    def cost(self, nodes: Nodes) -> int:
        return len(self._candidates) * self._values[:1].size * len(nodes)

    def best(self, nodes: Nodes, size: int, floor: float, advance: Advance = lambda done: None) -> Pairs:
        """For each node, up to `size` other candidates that score at least `floor`, best first."""
        asked, best, count = self.asked(nodes), heaps(len(nodes), size, floor), len(self._candidates)
        if self._measure != DISTANCE and floor > 0:
            best.bars[asked.squares == 0] = np.inf  # all of its scores are 0
        if self._screen:
            lanes, offsets = self._screen.across(self._values, nodes)
        rows = _STRETCH // self._values.shape[1] // (1 if self._screen else max(len(nodes), 1))
        for piece in pieces(count, max(rows // DOWN, 1) * DOWN):
            if self._screen:
                _screened(asked, piece.start, piece.stop, best, lanes, offsets, self._screen.gain, *self._placed)
            else:
                _plain(asked, piece.start, piece.stop, best)
            advance(piece.stop / count)
        return ranked(best, nodes)

    def scores(self, nodes: Nodes) -> NDArray[np.float64]:
        """A row for each node, and a column for each candidate."""
        out = np.empty((len(nodes), len(self._candidates)))
        _all(self.asked(nodes), out)
        return out

    def asked(self, nodes: Nodes) -> _Asked:
        readied, squares = np.empty((len(nodes), self._values.shape[1])), np.empty(len(nodes))
        asked = _Asked(self._measure, self._values, nodes, readied, squares, self._candidates)
        _ready(asked)
        return asked


def nearest_to(
    node: Nodes, values: NDArray[Any], lengths: Any, measure: int, candidates: Nodes, size: int, floor: float
) -> Pairs:
    """`Search.best` for an array of one node. A matrix-vector product and the rows' `lengths` rule out most pairs."""
    search, length = Search(values, measure, candidates, 1, size), lengths[node[0]]
    if measure == PEARSON or not length or _SELECTIVE * len(candidates) < len(values):
        return search.best(node, size, floor)
    with np.errstate(all="ignore"):
        products = values @ (values[node[0]].astype(np.float64) / length).astype(values.dtype)
    best = heaps(1, size, floor)
    _bounded(search.asked(node), best, products, lengths, rough_error(values.shape[1]))
    return ranked(best, node)


@kernel
def _ready(asked: _Asked) -> None:
    for row, node in enumerate(asked.nodes):
        asked.squares[row] = ready(asked.measure, asked.values[node], asked.readied[row])


@kernel
def _all(asked: _Asked, out: Any) -> None:
    measure, values, nodes, readied, squares, candidates = asked
    for at in range(len(candidates)):
        for row in range(len(nodes)):
            out[row, at] = exact(measure, readied[row], squares[row], values[candidates[at]])


@kernel
def _plain(asked: _Asked, start: int, stop: int, best: Heaps) -> None:
    measure, values, nodes, readied, squares, candidates = asked
    for other in candidates[start:stop]:
        for row in range(len(nodes)):
            score = exact(measure, readied[row], squares[row], values[other])
            if score >= best.bars[row] and other != nodes[row]:
                offer(best, row, other, score)


@kernel
def _bounded(asked: _Asked, best: Heaps, products: Any, lengths: Any, error: float) -> None:
    """`products` are rough, and with the one node's direction."""
    measure, values, nodes, readied, squares, candidates = asked
    own, bar = np.sqrt(squares[0]), best.bars[0]
    for other in candidates:
        length = lengths[other]
        most = products[other] + error * length + UNDERFLOW
        if measure == DISTANCE:
            too_far = 2 * own * most - (1 - error) * (own * own + length * length) < bar
        else:
            too_far = most < bar * length
        if not (too_far and np.isfinite(most)) and other != nodes[0]:
            offer(best, 0, other, exact(measure, readied[0], squares[0], values[other]))
            bar = best.bars[0]


@kernel
def _screened(
    asked: _Asked, start: int, stop: int, best: Heaps, lanes: Any, offsets: Any, gain: float, placed: Any, shifts: Any
) -> None:
    measure, values, nodes, readied, squares, candidates = asked
    dimension = values.shape[1]
    bars = np.full(len(lanes) * ACROSS, np.inf, np.float32)
    scores, reached = np.empty(DOWN * ACROSS, np.float32), np.empty(DOWN, np.int64)
    for row in range(len(nodes)):
        bars[row] = best.bars[row] * gain + offsets[row]
    step = max(_CACHED // dimension // DOWN, 1) * DOWN
    for low in range(start, stop, step):
        for group in range(len(lanes)):
            own, own_bars = lanes[group], bars[group * ACROSS :]
            for top in range(low, min(low + step, stop), DOWN):
                tile(own, placed[top], shifts[top:], dimension, own_bars, scores, reached)
                for down in range(min(DOWN, stop - top)):
                    bits, other = reached[down], candidates[top + down]
                    while bits:
                        row = group * ACROSS + trailing_zeros(bits)
                        bits &= bits - 1
                        if other != nodes[row]:
                            offer(best, row, other, exact(measure, readied[row], squares[row], values[other]))
                            bars[row] = best.bars[row] * gain + offsets[row]
