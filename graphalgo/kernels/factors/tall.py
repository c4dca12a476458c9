"""A panel with a row for each node, whose parts may lie on different workers.

The rows are cut into shares, which depend on the graph alone. Whatever could round differently if it were cut
elsewhere is cut at the shares. A part is a run of shares, so the bytes do not depend on the number of parts.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.panels import GRAIN, Panel, copied, narrowed, panel
from graphalgo.kernels.simd import LINE
from graphalgo.kernels.team import Team
from graphalgo.kernels.workers import Held, Workers

_FEWEST_ROWS, _MOST_ROWS, _USUAL_SHARES = 1024, 1 << 16, 64  # rows are those of the mean share
_SUMMED = 1 << 21  # each share has a Gram matrix; about the most numbers in them all, unless the panel is huge
LARGEST_PART = 1 << 27  # bytes
_PARTS_IN_ROOM = 4
_TURNS = 2  # at least, for work by columns: narrow strips fit in the memory that parts have left free


class Part(NamedTuple):
    first: int
    shares: tuple[slice, ...]  # counted from `first`

    @property
    def rows(self) -> slice:
        return slice(self.first, self.first + self.size)

    @property
    def size(self) -> int:
        return int(self.shares[-1].stop)

    def pieces(self, size: int) -> list[slice]:
        return [
            slice(share.start + piece.start, share.start + piece.stop)
            for share in self.shares
            for piece in pieces(share.stop - share.start, size)
        ]


def share_count(n: int, width: int) -> int:
    affordable = max(_SUMMED // width**2, n // (16 * width), 2)
    return min(-(-n // _FEWEST_ROWS), max(_USUAL_SHARES, n // _MOST_ROWS), affordable)


def part_count(workers: Workers, size: int) -> int:
    """Into how many parts to cut so many bytes."""
    count = workers.count
    while workers.remote and size > count * min(LARGEST_PART, workers.room // (_PARTS_IN_ROOM * workers.at_once)):
        count *= 2
    return count


def cut(indptr: NDArray[np.int64], width: int, count: int = 1) -> list[Part]:
    """The rows of a graph in at most `count` parts. Nodes weigh twice as much as edges in making the shares equal.

    >>> [(part.rows.stop, len(part.shares)) for part in cut(np.arange(4001), 16, 2)]
    [(2048, 2), (4000, 2)]
    """
    n = len(indptr) - 1
    starts, shares = np.arange(0, n, GRAIN), share_count(n, width)
    before = (2 * starts / n + indptr[starts] / indptr[-1]) / 3
    bounds = [*starts[np.flatnonzero(np.diff((before * shares).astype(int), prepend=-1))].tolist(), n]
    runs = np.array_split(np.array(list(pairwise(bounds))), min(count, len(bounds) - 1))
    return [Part(int(run[0, 0]), tuple(slice(*ends) for ends in (run - run[0, 0]).tolist())) for run in runs]


def strips(workers: Workers, width: int, column_bytes: int, fewest: int = 1) -> list[slice]:
    """Runs of columns, of which one fits a worker's room. They are whole cache lines."""
    lines = width // LINE
    count = -(-lines // max(workers.room // (LINE * column_bytes), 1))
    count = min(-(-count // fewest) * fewest, lines)
    return [slice(lines * index // count * LINE, lines * (index + 1) // count * LINE) for index in range(count)]


class Tall:
    """`work` is called for each part as `work(team, its panel, *its item of each column)`."""

    def __init__(self, workers: Workers, parts: Sequence[Part], width: int) -> None:
        self.workers, self.parts, self.width = workers, parts, width
        self.held: list[Held] = [None] * len(parts)

    @classmethod
    def around(cls, workers: Workers, parts: Sequence[Part], whole: Panel) -> Self:
        """For a panel in this process."""
        tall = cls(workers, parts, whole.shape[1])
        tall.held = [whole]
        return tall

    def read(self, work: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
        return list(self.workers.get(self.workers.run(work, list(zip(self.held, *columns, strict=True)))))

    def write(self, work: Callable[..., None], *columns: Iterable[Any], passes: float = 1) -> None:
        """`work` fills a new panel. In this process that has the old one's memory, since new memory is slow to get."""
        self.discard()
        shapes = [(part.size, self.width) for part in self.parts]
        calls = list(zip(self.held, shapes, *columns, strict=True))
        self.held = self.workers.run(partial(_write, work), calls, passes=passes)

    def edit(self, work: Callable[..., None], *columns: Iterable[Any]) -> None:
        calls = list(zip(self.held, *columns, strict=True))
        self.held = self.workers.run(partial(_edit, work, self.workers.remote), calls)

    def discard(self) -> None:
        """The values are no longer needed."""
        if self.workers.remote:
            self.held = [None] * len(self.parts)

    def of_rows(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """A column for `work`, from a value for each row."""
        return [values[part.rows] for part in self.parts]

    def multiply(self, work: Callable[..., None], matrix: Sequence[Held], dense: "Tall") -> None:
        """Become a product: `work(team, out, a part of the matrix, all parts of dense)`.

        A worker that has no room for all of `dense` takes a strip of its columns at a time.
        """
        workers, count = self.workers, len(self.parts)
        self.discard()
        workers.secure(dense.held)
        runs = strips(workers, self.width, 4 * self.parts[-1].rows.stop)
        if count == 1 or len(runs) == 1:
            self.write(work, matrix, [dense.held] * count)
            return
        tiles = []
        for columns in runs:
            strip = Tall(workers, self.parts, columns.stop - columns.start)
            strip.write(work, matrix, [dense._tiles(columns)] * count, passes=1 / len(runs))
            tiles.append(strip.held)
            workers.wait()
        self.write(_side_by_side, map(list, zip(*tiles, strict=True)), passes=0)

    def by_columns(self, work: Callable[..., Panel], shared: Held, *, panels: int, passes: int) -> "Tall":
        """What `work(team, all rows of some columns, shared)` gives, where it treats each column by itself and takes
        so many `panels`. Rows move between workers only before it and after."""
        workers, result = self.workers, Tall(self.workers, self.parts, self.width)
        if not workers.remote:
            result.held = [work(workers, *self.held, shared)]
            return result
        workers.secure(self.held)
        fewest = _TURNS * workers.count
        runs = strips(workers, self.width, 4 * (panels + 1) * self.parts[-1].rows.stop, fewest)
        tiles = []
        for turn in pieces(len(runs), workers.count):
            made = workers.run(_stacked, [(self._tiles(columns),) for columns in runs[turn]], passes=0)
            workers.wait()  # the tiles are gone before the work takes its panels
            made = workers.run(work, [(strip, shared) for strip in made], passes=passes * len(made) / len(runs))
            for place in range(len(made)):
                cuts = [(made[place], part.rows) for part in self.parts]
                tiles.append(workers.run(_copy, cuts, [place] * len(cuts), passes=0))
            del made, cuts
            workers.wait()
        result.write(_side_by_side, map(list, zip(*tiles, strict=True)), passes=0)
        return result

    def _tiles(self, columns: slice) -> list[Held]:
        return self.workers.run(_copy, [(held, (slice(None), columns)) for held in self.held], passes=0)


def _write(work: Callable[..., None], team: Team, old: Panel | None, shape: tuple[int, int], *given: Any) -> Panel:
    out = panel(*shape, zeroed=False) if old is None else narrowed(old, shape[1])
    work(team, out, *given)
    return out


def _edit(work: Callable[..., None], apart: bool, team: Team, old: Panel, *given: Any) -> Panel:
    out = copied(old) if apart else old
    work(team, out, *given)
    return out


def _copy(team: Team, whole: Panel, where: Any) -> Panel:
    return copied(whole[where])


def _side_by_side(team: Team, out: Panel, tiles: Sequence[Panel]) -> None:
    np.concatenate(tiles, axis=1, out=out)


def _stacked(team: Team, tiles: Sequence[Panel]) -> Panel:
    return np.concatenate(tiles, out=panel(sum(map(len, tiles)), tiles[0].shape[1], zeroed=False))
