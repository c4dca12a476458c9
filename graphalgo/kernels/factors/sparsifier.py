"""NetSMF's sparse matrix, sampled a row at a time.

Entry (u, v) of the NetMF matrix is the share of their steps that walks from u spend at v, over v's share of the
weight. So a row needs only walks from its own node, each step is a sample, and nothing is merged across rows.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.graph import CSR
from graphalgo.kernels.cuts import spans
from graphalgo.kernels.factors.tall import Part
from graphalgo.kernels.jit import helper, kernel
from graphalgo.kernels.markov import rarities
from graphalgo.kernels.products import Block
from graphalgo.kernels.sampling import alias_tables, below, mix, resolve
from graphalgo.kernels.team import Team

_ABREAST = 512  # walks that step together, so that their reads from memory overlap
_SLICE = 1 << 20  # steps between returns to Python
_BLOCK = 1 << 17  # entries, at most
_ARENA = 1 << 23  # entries; an array this large comes in large pages, which are quick to get, and goes back when freed
_PILOT_STEPS, _FEWEST_PILOTS, _MOST_PILOTS = 1 << 21, 8, 256
_SATURATED = 4  # steps for each node of the graph; more of them hardly change how many entries a row keeps


class Walks(NamedTuple):
    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    table: NDArray[np.int64]  # alias tables; empty if all weights are equal
    rarities: NDArray[np.float32]
    before: NDArray[np.int64]  # walks are numbered through the rows: how many start before each
    most: int  # that start at one node
    room: NDArray[np.int64]
    window: int
    key: int


def walk_counts(graph: CSR, samples: int, window: int) -> NDArray[np.int64]:
    """How many walks start at each node. A path sample has two ends, so it is worth two steps.

    Any counts are unbiased. Half go by edges and half evenly, since by edges alone a leaf's row is mostly noise.

    >>> walk_counts(CSR.from_edges(6, [0, 0, 0, 0], [1, 2, 3, 4]), samples=4000, window=10).tolist()
    [280, 130, 130, 130, 130, 0]
    """
    shares = graph.indptr[1:] / graph.indptr[-1] + np.cumsum(graph.connected) / graph.connected_count
    counts: NDArray[np.int64] = np.diff(np.rint(shares * (samples / window)).astype(np.int64), prepend=0)
    return np.maximum(counts, graph.connected, out=counts)


def plan(graph: CSR, counts: NDArray[np.int64], window: int, negatives: float, key: int) -> Walks:
    table = alias_tables(graph.weights, graph.indptr)
    before = np.concatenate([[0], np.cumsum(counts)])
    scales, room = rarities(graph.degrees, window * negatives), most_entries(counts, window)
    return Walks(graph.indptr, graph.indices, table, scales, before, int(counts.max()), room, window, key)


def sample(team: Team, walks: Walks, part: Part) -> list[Block]:
    """A part of the truncated logarithm of the sampled matrix. Its rows count from the part's first."""
    own, room = threading.local(), walks.room[part.rows]

    def block(span: tuple[int, int]) -> Block:
        if not hasattr(own, "sampler"):
            own.sampler = Sampler(walks, int(room.sum()))
        made: Block = own.sampler.rows(part.first + span[0], part.first + span[1], team.advance)
        return made._replace(first=span[0])

    Sampler(walks).rows(0, 0)  # compiles here, where Ctrl-C is heard
    cuts = [(rows.start + low, rows.start + high) for rows in part.shares for low, high in spans(room[rows], _BLOCK)]
    return team.map(block, cuts)


def entries(graph: CSR, counts: NDArray[np.int64], window: int, negatives: float) -> int:
    """About how many entries `sample` will keep, from a few rows that are picked in proportion to their room."""
    counts = np.minimum(counts, max(_SATURATED * graph.n, _BLOCK) // window + 1)
    walks = plan(graph, counts, window, negatives, key=0)
    room, sampler = walks.room, Sampler(walks)
    order = np.argsort(room, kind="stable")
    totals = np.cumsum(room[order])
    pilots = min(max(int(_PILOT_STEPS / window / np.average(counts, weights=room)), _FEWEST_PILOTS), _MOST_PILOTS)
    picks = order[np.searchsorted(totals, (np.arange(pilots) + 0.5) * totals[-1] / pilots)].tolist()
    filled = {row: len(sampler.rows(row, row + 1).values) / room[row] for row in set(picks)}
    return int(totals[-1] * np.mean([filled[row] for row in picks]))


def most_entries(counts: NDArray[np.int64], window: int) -> NDArray[np.int64]:
    """The room that each row may need."""
    return np.minimum(counts * window, len(counts))


class Sampler:
    """One thread's scratch space, and the memory that its blocks are carved from, of about `expected` entries."""

    def __init__(self, walks: Walks, expected: int = 0) -> None:
        self._walks, self._arena = walks, min(_ARENA, expected // 2)
        self._visits = np.zeros(len(walks.room), np.int32 if walks.most * walks.window < 2**31 else np.int64)
        self._seen = np.empty(len(walks.room) + 1, np.int32)
        self._tape = np.empty((walks.window, _ABREAST), np.int32)
        self._indices, self._values = np.empty(0, np.int32), np.empty(0, np.float32)

    def rows(self, first: int, last: int, advance: Callable[[float], None] = lambda done: None) -> Block:
        walks, room = self._walks, int(self._walks.room[first:last].sum()) + 1
        if room > len(self._indices):
            size = max(room, self._arena)
            self._indices, self._values = np.empty(size, np.int32), np.empty(size, np.float32)
        block = Block(first, np.zeros(last - first + 1, np.int64), self._indices, self._values)
        low, high = walks.before[[first, last]].tolist()
        state, stride = (first, 0), max(_SLICE // walks.window, 1)
        for start in range(low, max(high, low + 1), stride):
            state = _sample(
                walks, start, min(start + stride, high), *state, self._tape, self._visits, self._seen, block
            )
            advance((start - low) / max(high - low, 1))
        kept = block.indptr[-1]
        self._indices, self._values = self._indices[kept:], self._values[kept:]
        values = block.values[:kept]
        return block._replace(indices=block.indices[:kept], values=np.log(values, out=values)).frozen()


@kernel
def _sample(
    walks: Walks,
    start: int,
    stop: int,
    row: int,
    distinct: int,
    tape: NDArray[np.int32],
    visits: NDArray[Any],
    seen: NDArray[np.int32],
    block: Block,
) -> tuple[int, int]:
    """Take the walks numbered `start` to `stop`. They carry on from `row`, which has seen `distinct` nodes so far."""
    work = np.empty((2, _ABREAST), np.int64)
    for low in range(start, stop, _ABREAST):
        high = min(low + _ABREAST, stop)
        _set_out(walks, row, low, high, tape[0])
        for step in range(1, walks.window):
            _step(walks, mix(mix(walks.key, step), low), high - low, tape[step - 1], tape[step], work)
        walk = low
        while walk < high:
            count, end = walks.before[row + 1] - walks.before[row], min(walks.before[row + 1], high)
            crowded = count * walks.window >= len(visits)  # then a look at every node is cheaper than a list
            for step in range(walks.window):
                if crowded:
                    for at in range(walk - low, end - low):
                        visits[np.uint32(tape[step, np.uint64(at)])] += 1
                else:
                    for at in range(walk - low, end - low):
                        node = np.uint32(tape[step, np.uint64(at)])
                        seen[np.uint64(distinct)] = node
                        distinct += visits[node] == 0
                        visits[node] += 1
            if end == walks.before[row + 1]:
                _keep(walks, row, -1 if crowded else distinct, visits, seen, block)
                row, distinct = row + 1, 0
            walk = end
    return row, distinct


@helper
def _set_out(walks: Walks, row: int, low: int, high: int, nodes: NDArray[np.int32]) -> None:
    """First steps take a node's edges in turn, which is less noisy than drawing them."""
    walk, key = low, mix(walks.key, 0)
    while walk < high:
        first, degree = walks.indptr[row], walks.indptr[row + 1] - walks.indptr[row]
        turn = (below(degree, mix(key, -1 - row)) + walk) % degree
        for number in range(walk, min(walks.before[row + 1], high)):
            slot = resolve(walks.table, first + turn, mix(key, number))
            nodes[np.uint64(number - low)] = walks.indices[np.uint64(slot)]
            turn = turn + 1 if turn + 1 < degree else 0
        walk, row = walks.before[row + 1], row + 1


@helper
def _step(
    walks: Walks, key: int, count: int, here: NDArray[np.int32], there: NDArray[np.int32], work: NDArray[np.int64]
) -> None:
    """A loop for each read that waits on another. In short loops, the processor has many reads under way at once."""
    draws, slots = work[0], work[1]
    for at in range(count):
        draws[at] = mix(key, at)
    for at in range(count):
        node = np.uint64(np.uint32(here[at]))
        first = walks.indptr[node]
        slots[at] = first + below(walks.indptr[node + np.uint64(1)] - first, draws[at])
    if len(walks.table):
        for at in range(count):
            slots[at] = resolve(walks.table, slots[at], draws[at])
    for at in range(count):
        there[at] = walks.indices[np.uint64(slots[at])]


@helper
def _keep(walks: Walks, row: int, distinct: int, visits: NDArray[Any], seen: NDArray[np.int32], block: Block) -> None:
    """Append the row's entries that are above 1, and clear its visits. With no count of `distinct`, try every node."""
    end, share = block.indptr[row - block.first], np.float32(1 / (walks.before[row + 1] - walks.before[row]))
    for at in range(len(visits) if distinct < 0 else distinct):
        node = np.uint32(at if distinct < 0 else seen[at])
        ratio = np.float32(visits[node]) * share * walks.rarities[node]
        visits[node] = 0
        block.indices[np.uint64(end)], block.values[np.uint64(end)] = node, ratio
        end += ratio > 1
    block.indptr[row - block.first + 1] = end
