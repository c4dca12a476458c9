"""Skip-gram with negative sampling, with the same bytes on any number of threads.

Training is a series of sweeps. In each, every two blocks meet once (turns.py), and each is visited from the other
(tape.py) for its share of the samples.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels import crew, tape, turns
from graphalgo.kernels.cells import Blocks, Pairs
from graphalgo.kernels.jit import kernel
from graphalgo.kernels.panels import panel, pieces
from graphalgo.kernels.sampling import mix
from graphalgo.kernels.schedule import DivergedError, Lesson, Start, baseline, due, initial, rate_at
from graphalgo.kernels.steps import MEMBER_STEP, MEMBERS, STEPS

# Samples for each node in a sweep. A longer visit is kinder to the cache, but when the two roles share one matrix,
# two blocks that only repel each other for long drift apart, and quality falls.
_SWEEP_SHARED, _SWEEP_SEPARATE = 16, 32
_FEWEST_SWEEPS, _SHORTEST_VISIT = 8, 256
_MANY_ROWS = 8000  # from here on, a tile may have twice the negatives at no cost in quality
_MOST_CROWDING = 0.06
_FLOATS_PER_SECOND = 3e10  # roughly; it sizes slices of work and has no effect on the result
_LARGEST_VISIT = 5e8  # floats
_SPINS = 40_000  # looks at the blocks' turns before an idle thread sleeps, in about 50 microseconds
_OUTCOMES = {turns.NONE_FREE: crew.Outcome.WAITING, turns.ALL_DONE: crew.Outcome.FINISHED}
_LARGEST = 1e4  # no trained value comes near this


class Plan(NamedTuple):
    """How much to train. Quotas are indexed [lower block, higher block, direction]."""

    pairs: NDArray[np.int64]
    tiles: NDArray[np.int64]
    sweeps: int
    first_rate: float
    last_rate: float
    key: int


class Trainer:
    """A vector for each node, and another for its role as context unless the two are `shared`."""

    def __init__(self, blocks: Blocks, start: Start, *, shared: bool, threads: int) -> None:
        dimension = start.dimension
        self._blocks, self._dimension, self._threads = blocks, dimension, threads
        self._vertex = panel(int(blocks.bounds[-1]), dimension)
        self._context = self._vertex if shared else panel(*self._vertex.shape)
        self._means = panel(2 * len(blocks.shares), dimension).reshape(len(blocks.shares), 2, -1)
        _randomise(self._vertex, start, 0, 0)  # compiles here, where Ctrl-C is heard
        self._in_pieces(len(self._vertex), lambda rows: _randomise(self._vertex, start, rows.start, rows.stop))

    def train(self, pairs: Pairs, lesson: Lesson, progress: Callable[[int], None]) -> None:
        model = self.model(lesson.first_rate)
        plan = self.plan(model, pairs, lesson)
        count = len(self._blocks.bounds) - 1
        threads = min(self._threads, max(count // 2, 1))
        state, done = np.zeros(count, np.int64), [0] * threads
        scratch = [(np.zeros(tape.TAPE, np.int64), panel(1, STEPS)[0]) for _ in range(threads)]

        def work(thread: int, seconds: float) -> crew.Outcome:
            budget = int(seconds * _FLOATS_PER_SECOND)
            status, trained = _work(model, self._blocks, pairs, plan, state, *scratch[thread], thread, threads, budget)
            done[thread] += trained
            return _OUTCOMES.get(status, crew.Outcome.MORE)

        def report() -> None:
            _check(self._vertex[self._blocks.bounds[:-1]])  # the hubs are the first to diverge
            progress(sum(done))

        work(0, 0)  # compiles here, where Ctrl-C is heard
        crew.run(threads, work, report)

    def model(self, rate: float) -> tape.Model:
        # A hub that stands in a tile many times pushes each negative as often from one stale position.
        members = MEMBERS
        while members > MEMBER_STEP and members * self._blocks.crowding * rate > _MOST_CROWDING:
            members //= 2
        rows, width = self._vertex.shape
        negatives = 16 if rows >= _MANY_ROWS and members == MEMBERS else 8
        addresses = self._vertex.ctypes.data, self._context.ctypes.data
        return tape.Model(*addresses, width, members, negatives, baseline(self._context is self._vertex), self._means)

    def plan(self, model: tape.Model, pairs: Pairs, lesson: Lesson) -> Plan:
        samples = lesson.samples
        per_node = min(_SWEEP_SHARED, 2 * len(pairs.shares)) if self._context is self._vertex else _SWEEP_SEPARATE
        busiest = max(pairs.shares.max(), self._blocks.shares.max())
        sweeps = max(samples / (per_node * len(self._vertex)), _FEWEST_SWEEPS * lesson.part)
        sweeps = min(sweeps, samples / (_SHORTEST_VISIT * pairs.shares.size))
        sweeps = max(sweeps, samples * busiest * (lesson.negatives + 1) * model.width / _LARGEST_VISIT)
        tiles = lesson.tiles(model.members * model.negatives)
        quotas = _quotas(pairs.shares, samples), _quotas(self._blocks.shares, tiles)
        return Plan(*quotas, math.ceil(sweeps), lesson.first_rate, lesson.last_rate, lesson.key)

    def finish(self) -> NDArray[np.float32]:
        """A row for each node of the graph, zero if it has no edge. The contexts are freed to make room."""
        self._context = self._vertex
        rows = self._blocks.rows
        vectors = np.empty((len(rows), self._dimension), np.float32)

        def copy(nodes: slice) -> None:
            vectors[nodes] = _check(self._vertex[rows[nodes], : self._dimension])

        self._in_pieces(len(rows), copy)
        vectors[rows < 0] = 0
        return vectors

    def _in_pieces(self, count: int, job: Callable[[slice], None]) -> None:
        step = max(2**19 // self._vertex.shape[1], 1)
        with ThreadPoolExecutor(self._threads) as pool:
            list(pool.map(job, pieces(count, step)))


def _check(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    if not -_LARGEST < vectors.min() <= vectors.max() < _LARGEST:
        raise DivergedError
    return vectors


def _quotas(shares: NDArray[np.float64], total: int) -> NDArray[np.int64]:
    """Whole numbers that add up to `total`. A block's meeting with itself has half its share in each direction."""
    halved = shares - np.diag(np.diag(shares)) / 2
    running = np.cumsum(np.stack([np.triu(halved), np.triu(halved.T)], axis=-1))
    quotas: NDArray[np.int64] = np.diff(np.rint(running / running[-1] * total).astype(np.int64), prepend=0)
    return quotas.reshape(*shares.shape, 2)


@kernel
def _randomise(matrix: NDArray[np.float32], start: Start, low: int, high: int) -> None:
    for row in range(low, high):
        for column in range(start.dimension):
            matrix[row, column] = initial(start, row, column)


@kernel
def _work(
    model: tape.Model,
    blocks: Blocks,
    pairs: Pairs,
    plan: Plan,
    state: NDArray[np.int64],
    addresses: NDArray[np.int64],
    steps: NDArray[np.float32],
    worker: int,
    workers: int,
    budget: int,
) -> tuple[int, int]:
    """Train meetings until the budget is spent or none can start. Gives what `claim` last did, and the samples."""
    count = len(state)
    rounds, low, trained, idle = plan.sweeps * count, 0, 0, 0
    while budget > 0:
        claimed, round_ = turns.claim(state, rounds, worker, workers)
        if claimed < 0:
            idle += count
            if claimed == turns.ALL_DONE or idle > _SPINS:
                return claimed, trained
            continue
        low, high, sweep, idle = claimed, turns.partner(count, claimed, round_), round_ // count, 0
        rate = rate_at(plan.first_rate, plan.last_rate, round_, rounds)
        for flip in range(2):
            key = mix(plan.key, (low * count + high) * 2 + flip)
            pair_quota, tile_quota = plan.pairs[low, high, flip], plan.tiles[low, high, flip]
            first = due(pair_quota, sweep, plan.sweeps, key)
            samples = due(pair_quota, sweep + 1, plan.sweeps, key) - first
            tiles = due(tile_quota, sweep + 1, plan.sweeps, key) - due(tile_quota, sweep, plan.sweeps, key)
            source, target = (high, low) if flip else (low, high)
            visit = tape.Visit(source, target, flip, first, samples, tiles, rate, mix(key, sweep))
            tape.train(model, blocks, pairs, visit, addresses, steps)
            trained += samples
            budget -= (3 * samples + tiles * model.members * model.negatives + 1) * (model.width + 32)
        turns.release(state, low, round_)
    return low, trained
