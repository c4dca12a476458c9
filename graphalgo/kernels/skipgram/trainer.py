"""Skip-gram with negative sampling, with the same bytes on any number of threads or workers.

Training is a series of sweeps. In each, every two blocks meet once (turns.py), and each is visited from the other
(tape.py) for its share of the samples. Workers hold the blocks in groups (groups.py).
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.jit import kernel
from graphalgo.kernels.panels import Panel, panel, row_width
from graphalgo.kernels.skipgram import groups
from graphalgo.kernels.skipgram.cells import Blocks, Pairs
from graphalgo.kernels.skipgram.gradients import MEMBER_STEP, MEMBERS
from graphalgo.kernels.skipgram.groups import Group
from graphalgo.kernels.skipgram.meetings import Plan, meet
from graphalgo.kernels.skipgram.schedule import Lesson, Start, baseline, checked, initial
from graphalgo.kernels.spool import Vectors
from graphalgo.kernels.team import Team
from graphalgo.kernels.workers import Held, Workers, item

# Samples for each node in a sweep. A longer visit is kinder to the cache and to a network, but two blocks that only
# repel each other for long drift apart, and quality falls: soonest when the two roles share one matrix.
_SWEEP_SHARED, _SWEEP_SEPARATE = 16, 32
_FEWEST_SWEEPS, _SHORTEST_VISIT = 8, 256
_MANY_ROWS = 8000  # from here on, a tile may have twice the negatives at no cost in quality
_MOST_CROWDING = 0.06
_LARGEST_VISIT = 5e8  # floats
_PIECE = 1 << 19  # floats
_FEWEST_LEGS, _LONGEST_LEG = 3, 32  # a leg is the steps that a lost worker may cost


def make_plan(blocks: Blocks, shares: NDArray[np.float64], lesson: Lesson, dimension: int, *, shared: bool) -> Plan:
    """`shares` are those of the pairs."""
    rows, width = int(blocks.bounds[-1]), row_width(dimension)
    # A hub that stands in a tile many times pushes each negative as often from one stale position.
    members = MEMBERS
    while members > MEMBER_STEP and members * blocks.crowding * lesson.first_rate > _MOST_CROWDING:
        members //= 2
    negatives = 16 if rows >= _MANY_ROWS and members == MEMBERS else 8
    sweeps = sweep_count(lesson, rows, len(shares), max(shares.max(), blocks.shares.max()) * width, shared=shared)
    quotas = _quotas(shares, lesson.samples), _quotas(blocks.shares, lesson.tiles(members * negatives))
    rates = lesson.first_rate, lesson.last_rate
    return Plan(*quotas, sweeps, *rates, lesson.key, width, members, negatives, baseline(shared))


def sweep_count(lesson: Lesson, rows: int, blocks: int, busiest: float, *, shared: bool) -> int:
    """`busiest` is the largest share that a cell has, times the width of a row."""
    per_node = min(_SWEEP_SHARED, 2 * blocks) if shared else _SWEEP_SEPARATE
    sweeps = max(lesson.samples / (per_node * rows), _FEWEST_SWEEPS * lesson.part)
    sweeps = min(sweeps, lesson.samples / (_SHORTEST_VISIT * blocks**2))
    return math.ceil(max(sweeps, lesson.samples * busiest * (lesson.negatives + 1) / _LARGEST_VISIT))


def leg(steps: int) -> int:
    """After how many steps the groups are made secure, again and again."""
    return min(-(-steps // _FEWEST_LEGS), _LONGEST_LEG)


class Trainer:
    """A vector for each node, and another for its role as context unless the two are `shared`.

    The vectors begin as `given`, which has a row for each node. Where that is NaN, they are random.
    """

    def __init__(
        self, workers: Workers, blocks: Blocks, start: Start, *, shared: bool, given: Panel | None = None
    ) -> None:
        self._workers, self._blocks, self._dimension, self._shared = workers, blocks, start.dimension, shared
        count, row_bytes = len(blocks.shares), 4 * row_width(start.dimension) * (2 - shared)
        size = count // groups.count(workers, count, int(blocks.bounds[-1]), row_bytes)
        workers.require(groups.IN_ROOM * row_bytes * int(blocks.bounds[size]) + 20 * len(blocks.rows))
        owned = [range(first, first + size) for first in range(0, count, size)]
        self._rows = [slice(*blocks.bounds[[own.start, own.stop]].tolist()) for own in owned]
        self._places = [group // 2 for group in range(len(owned))]
        self._lent: list[Held] = []  # what the workers were given for the last lesson, or to begin with
        if given is not None:
            self._lent = [
                workers.put(given[nodes], place) for nodes, place in zip(self._nodes(), self._places, strict=True)
            ]
        calls = [(start, shared, *call) for call in zip_longest(owned, self._rows, self._lent)]
        self._groups = workers.run(_begin, calls, self._places, passes=0)

    def train(self, pairs: Pairs, lesson: Lesson, progress: Callable[[int], None]) -> None:
        workers, count = self._workers, len(self._groups)
        plan = make_plan(self._blocks, pairs.shares, lesson, self._dimension, shared=self._shared)
        if self._lent:
            workers.secure(self._groups, [group // 2 for group in range(count)])
            workers.forget(self._lent)
        seats = [seat for seating in groups.seatings(count) for seat in enumerate(seating)]
        cells = {meeting: workers.put(groups.pairs_of(pairs, meeting, count), place) for place, meeting in seats}
        blocks, held_plan = workers.put(self._blocks), workers.put(plan)
        total = groups.step_count(count, plan.sweeps, remote=workers.remote)
        workers.follow(lambda done: progress(int(done * lesson.samples)))
        workers.begin(passes=total)
        for number, step in enumerate(groups.steps(count, len(pairs.shares), plan.sweeps, remote=workers.remote)):
            if number and not number % leg(total):
                workers.secure(self._groups, step.places)
                workers.forget([held_plan])  # and with it all the tasks that led here, which would pile up
                held_plan = workers.put(plan)
            self._take(step, [(blocks, cells[meeting], held_plan) for meeting in step.meetings])
        self._lent = [blocks, held_plan, *cells.values()]
        workers.wait()

    def _take(self, step: groups.Step, lessons: list[tuple[Held, ...]]) -> None:
        workers, self._places = self._workers, step.places
        calls = [
            ([self._groups[group] for group in meeting], *lesson)
            for meeting, lesson in zip(step.meetings, lessons, strict=True)
        ]
        met = workers.run(partial(meet, rounds=step.rounds, apart=workers.remote), calls)
        parted = [(met[place], step.meetings[place].index(group)) for group, place in enumerate(self._places)]
        self._groups = workers.run(item, parted, self._places, passes=0)

    def finish(self) -> Vectors:
        """A row for each node of the graph, zero if it has no edge. The contexts are freed to make room."""
        workers = self._workers
        held, self._groups = workers.run(_vertices, [(group,) for group in self._groups], self._places, passes=0), []
        vectors = workers.vectors(len(self._blocks.rows), self._dimension)

        def copy(matrix: Panel, homes: NDArray[np.int32], rows: slice) -> None:
            vectors[homes[rows]] = checked(matrix[rows, : self._dimension])

        for nodes, matrix in zip(self._nodes(), workers.get(held), strict=True):
            workers.map(partial(copy, matrix, nodes), _pieces(matrix))
        workers.secure([])
        workers.forget(self._lent)
        return vectors

    def _nodes(self) -> list[NDArray[np.int32]]:
        """Of each group's rows."""
        seated = np.flatnonzero(self._blocks.rows >= 0)
        nodes = np.empty(len(seated), np.int32)
        nodes[self._blocks.rows[seated]] = seated
        return [nodes[rows] for rows in self._rows]


def _pieces(matrix: Panel) -> list[slice]:
    return pieces(len(matrix), max(_PIECE // matrix.shape[1], 1))


def _begin(team: Team, start: Start, shared: bool, own: range, rows: slice, given: Panel | None) -> Group:
    matrices = tuple(panel(rows.stop - rows.start, start.dimension) for _ in range(2 - shared))
    _randomise(matrices[0][:0], start, 0)  # compiles here, where Ctrl-C is heard
    team.map(lambda piece: _randomise(matrices[0][piece], start, rows.start + piece.start), _pieces(matrices[0]))
    if given is not None:
        np.copyto(matrices[0][:, : start.dimension], given, where=~np.isnan(given[:, :1]))
    return Group(own, matrices, np.zeros((len(own), 2, matrices[0].shape[1]), np.float32))


def _vertices(team: Team, group: Group) -> Panel:
    return group.matrices[0]


def _quotas(shares: NDArray[np.float64], total: int) -> NDArray[np.int64]:
    """Whole numbers that add up to `total`. A block's meeting with itself has half its share in each direction."""
    halved = shares - np.diag(np.diag(shares)) / 2
    running = np.cumsum(np.stack([np.triu(halved), np.triu(halved.T)], axis=-1))
    quotas: NDArray[np.int64] = np.diff(np.rint(running / running[-1] * total).astype(np.int64), prepend=0)
    return quotas.reshape(*shares.shape, 2)


@kernel
def _randomise(matrix: Panel, start: Start, first: int) -> None:
    for row in range(len(matrix)):
        for column in range(start.dimension):
            matrix[row, column] = initial(start, first + row, column)
