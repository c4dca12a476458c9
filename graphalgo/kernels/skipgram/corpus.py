"""Walks as the sentences of word2vec: made a chunk at a time, thinned, and cut into pairs.

The same walks are made again for each pass over them, so memory does not grow with their number.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.jit import helper, kernel
from graphalgo.kernels.sampling import UNIFORM, below, fraction, mix
from graphalgo.kernels.skipgram import cells
from graphalgo.kernels.skipgram.schedule import Lesson
from graphalgo.kernels.skipgram.trainer import Trainer
from graphalgo.kernels.team import in_pieces, piece_count
from graphalgo.kernels.walks import END, Walker, walk

_PAIRS_PER_NODE, _FEWEST_PAIRS = 16, 4_000_000  # in a chunk


class Text(NamedTuple):
    """A chunk of walks, and how to read it."""

    paths: NDArray[np.int32]  # nodes at first; rows, once thinned
    blocks: NDArray[np.uint8]  # of those rows
    seats: NDArray[np.int32]  # each node's row and block
    kept: NDArray[np.float32]  # each node's chance of staying in a walk
    block_count: int
    window: int
    first: int  # the number of the first walk
    key: int


@dataclass(frozen=True)
class Shape:
    walks: int
    length: int
    window: int

    @property
    def pairs_per_walk(self) -> float:
        """On average, without thinning. Nodes d steps apart are a pair with the chance (window - d + 1) / window."""
        apart = np.arange(1, min(self.window + 1, self.length))
        return float(np.sum((self.length - apart) * (self.window - apart + 1) / self.window))

    @property
    def samples(self) -> int:
        return int(2 * self.walks * self.pairs_per_walk)

    def chunk(self, nodes: int) -> int:
        """How many walks to make at a time, on a graph of so many nodes."""
        pairs = max(_PAIRS_PER_NODE * nodes, _FEWEST_PAIRS)
        return min(max(int(pairs / max(self.pairs_per_walk, self.length)), 1), self.walks)

    def bytes(self, nodes: int) -> int:
        return int(self.chunk(nodes) * (5 * self.length + 9 * self.pairs_per_walk + 16))


class Corpus:
    """Every start of the walker must have an edge, so that no walk is short."""

    def __init__(self, walker: Walker, shape: Shape, threads: int) -> None:
        self._walker, self._shape, self._threads = walker, shape, threads
        self._paths = np.empty((shape.chunk(len(walker.degrees)), shape.length), np.int32)

    def visits(self, progress: Callable[[int], None]) -> NDArray[np.int64]:
        """How often each node stands in the walks. `progress` is told how many walks are done."""
        visits = np.zeros(len(self._walker.degrees), np.int64)
        for first, paths in self._walks():
            _tally(paths.reshape(-1), visits)
            progress(first + len(paths))
        return visits

    def teach(
        self,
        trainer: Trainer,
        blocks: cells.Blocks,
        kept: NDArray[np.float64],
        lesson: Lesson,
        progress: Callable[[float], None],
        *,
        every_pair: bool = False,
    ) -> int:
        """One pass takes the lesson's samples, or else `every_pair` once in each direction, and gives their number.

        `kept` is each node's chance of staying in a walk, and `progress` is told the share that is done.
        """

        def report(walks: range, samples: int, done: int) -> None:
            progress((walks.start + len(walks) * done / samples) / self._shape.walks)

        taken = 0
        for pairs, walks in self.pairs(blocks, kept, lesson.key):
            part = lesson.portion(walks.start, walks.stop, self._shape.walks)
            if samples := 2 * int(pairs.bounds[-1]) if every_pair else part.samples:
                trainer.train(pairs, replace(part, samples=samples), partial(report, walks, samples))
            progress(walks.stop / self._shape.walks)
            taken += samples
        return taken

    def pairs(self, blocks: cells.Blocks, kept: NDArray[np.float64], key: int) -> Iterator[tuple[cells.Pairs, range]]:
        """Each chunk's pairs, good until the next is asked for, and the numbers of its walks."""
        threads, count = self._threads, len(blocks.shares)
        seats, chances = cells.seats(blocks), kept.astype(np.float32)
        homes, ends = np.empty(self._paths.shape, np.uint8), np.empty(1, np.int32)
        for first, paths in self._walks():
            text = Text(paths, homes, seats, chances, count, self._shape.window, first, key)
            places = np.zeros((piece_count(threads, len(paths)), count * count), np.int64)
            in_pieces(threads, _thin, len(paths), text)
            in_pieces(threads, _cut, len(paths), text, places, ends, False)
            sizes = places.T  # by cell, then in the order of the walks
            bounds = np.concatenate([[0], np.cumsum(sizes)])
            if not bounds[-1]:
                continue
            if len(ends) < 2 * bounds[-1]:
                ends = np.empty(int(2.1 * bounds[-1]), np.int32)
            in_pieces(threads, _cut, len(paths), text, bounds[:-1].reshape(sizes.shape).T.copy(), ends, True)
            shares = cells.shares(sizes.sum(axis=1).reshape(count, count))
            yield (
                cells.Pairs(ends, bounds[:: sizes.shape[1]].copy(), UNIFORM, shares),
                range(first, first + len(paths)),
            )

    def _walks(self) -> Iterator[tuple[int, NDArray[np.int32]]]:
        for first in range(0, self._shape.walks, len(self._paths)):
            paths = self._paths[: min(self._shape.walks - first, len(self._paths))]
            in_pieces(self._threads, walk, len(paths), self._walker, first, paths)
            yield first, paths


@kernel
def _tally(nodes: NDArray[np.int32], visits: NDArray[np.int64]) -> None:
    for place in range(len(nodes)):
        visits[np.uint64(nodes[place])] += 1


@kernel
def _thin(piece: int, size: int, text: Text) -> None:
    """Turn nodes into rows, and close up over those that are dropped."""
    length = text.paths.shape[1]
    for row in range(piece * size, min((piece + 1) * size, len(text.paths))):
        path, homes, filled = text.paths[row], text.blocks[row], 0
        for place in range(length):
            node = np.uint64(path[place])
            path[np.uint64(filled)], homes[np.uint64(filled)] = text.seats[node, 0], text.seats[node, 1]
            filled += fraction(mix(~text.key, (text.first + row) * length + place)) < text.kept[node]
        for place in range(filled, length):
            path[place] = END


@kernel
def _cut(piece: int, size: int, text: Text, places: NDArray[np.int64], ends: NDArray[np.int32], placing: bool) -> None:
    """Pair each row with the next few, up to `window` of them. Each pair advances the piece's place in its cell."""
    length, own = text.paths.shape[1], places[piece]
    for row in range(piece * size, min((piece + 1) * size, len(text.paths))):
        path, homes = text.paths[row], text.blocks[row]
        filled = _filled(path)
        for place in range(filled - 1):
            reach = 1 + below(text.window, mix(text.key, (text.first + row) * length + place))
            u, i = path[np.uint64(place)], np.int64(homes[np.uint64(place)])
            for other in range(place + 1, min(place + reach + 1, filled)):
                j = np.int64(homes[np.uint64(other)])
                cell = np.uint64(min(i, j) * text.block_count + max(i, j))
                slot = own[cell]
                own[cell] = slot + 1
                if placing:
                    ends[np.uint64(2 * slot + (i > j))] = u
                    ends[np.uint64(2 * slot + (i <= j))] = path[np.uint64(other)]


@helper
def _filled(path: NDArray[np.int32]) -> int:
    filled = len(path)
    while filled and path[filled - 1] == END:
        filled -= 1
    return filled
