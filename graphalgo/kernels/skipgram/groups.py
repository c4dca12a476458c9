"""Runs of blocks that move between workers as one, and the order in which they meet.

Block i meets block i XOR r in round r (turns.py). So for a stretch of rounds, the blocks of group g meet only those of
group g XOR d, and one worker can take the stretch with no others. Each row sees the same updates in the same order
however many groups there are.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.panels import Panel, copied
from graphalgo.kernels.skipgram.cells import Pairs
from graphalgo.kernels.workers import Workers

LARGEST = 1 << 31  # bytes, unless a single block has more
FEWEST = 4  # on a cluster, since a meeting of the only two would hold all the vectors
IN_ROOM = 4  # a meeting has two groups, and makes two
_FEWEST_ROWS = 4096  # in a group, or its meetings are too short to pay for a task
_SWEEP_STEPS = 64  # into how many steps a lone group's training is cut on a cluster


class Group(NamedTuple):
    blocks: range
    matrices: tuple[Panel, ...]  # the vectors of its rows, then their contexts if those are separate
    means: NDArray[np.float32]  # see `tape.Model`

    def copy(self) -> "Group":
        return Group(self.blocks, tuple(map(copied, self.matrices)), self.means.copy())


class Step(NamedTuple):
    """Meetings that may run at once."""

    rounds: range
    meetings: list[tuple[int, ...]]  # the groups at each place

    @property
    def places(self) -> list[int]:
        """Of each group."""
        return [place for _, place in sorted((group, at) for at, some in enumerate(self.meetings) for group in some)]


def count(workers: Workers, blocks: int, rows: int, row_bytes: int) -> int:
    """Two for each worker unless meetings would be too short to pay, and more if they would not fit."""
    if not workers.remote:
        return 1
    groups = FEWEST
    while groups < 2 * workers.count and rows >= 2 * groups * _FEWEST_ROWS:
        groups *= 2

    def fits(groups: int) -> bool:
        meetings = min(workers.at_once, -(-groups // (2 * workers.count)))  # that one worker runs at once
        return rows * row_bytes <= groups * min(workers.room // (IN_ROOM * meetings), LARGEST)

    while groups < blocks and not fits(groups):
        groups *= 2
    return min(groups, blocks)


def seatings(groups: int) -> list[list[tuple[int, ...]]]:
    """Who meets at each place in each step of a sweep. A place keeps one of its groups from each step to the next.

    >>> seatings(4)
    [[(0, 1), (2, 3)], [(0, 2), (1, 3)], [(0, 3), (1, 2)]]
    """
    if groups == 1:
        return [[(0,)]]
    steps: list[list[tuple[int, ...]]] = [[(group, group + 1) for group in range(0, groups, 2)]]
    for distance in range(2, groups):
        # Those stay that have an even number of these bits: one of each old meeting, and one of each new.
        both = distance & (distance - 1)
        bits = both & -both or distance | 1
        stayers = [next(group for group in two if not (group & bits).bit_count() % 2) for two in steps[-1]]
        steps.append([tuple(sorted((group, group ^ distance))) for group in stayers])
    return steps


def crossings(groups: int, workers: int) -> float:
    """The share of the groups that changes workers in the mean step."""
    homes = np.array([Step(range(0), seating).places for seating in seatings(groups)]) % workers
    return float(np.mean(homes != np.roll(homes, 1, axis=0)))


def step_count(groups: int, sweeps: int, *, remote: bool) -> int:
    return sweeps * (groups - 1) if groups > 1 else min(sweeps, _SWEEP_STEPS if remote else 1)


def steps(groups: int, blocks: int, sweeps: int, *, remote: bool) -> Iterator[Step]:
    """Within a group, blocks meet in the first step of a sweep."""
    seated, size = seatings(groups), blocks // groups
    for step in range(total := step_count(groups, sweeps, remote=remote)):
        if groups == 1:
            yield Step(range(sweeps * step // total * blocks, sweeps * (step + 1) // total * blocks), seated[0])
        else:
            sweep, turn = divmod(step, groups - 1)
            first = sweep * blocks
            yield Step(range(first + (turn + 1) * size if turn else first, first + (turn + 2) * size), seated[turn])


def pairs_of(pairs: Pairs, meeting: tuple[int, ...], groups: int) -> Pairs:
    """With the cells that this meeting has no use for left empty."""
    if groups == 1:
        return pairs
    blocks = len(pairs.shares)
    size, (low, high) = blocks // groups, meeting
    used = np.zeros((groups, size, groups, size), bool)
    for one, other in product(meeting, meeting) if high ^ low == 1 else [meeting]:
        used[one, :, other] = True
    runs = pairs.bounds[np.flatnonzero(np.diff(used.ravel(), prepend=False, append=False))].reshape(-1, 2).tolist()
    ends = np.concatenate([pairs.ends[2 * start : 2 * stop] for start, stop in runs])
    by_weight = np.concatenate([pairs.by_weight[start:stop] for start, stop in runs])
    return Pairs(ends, np.cumsum([0, *np.diff(pairs.bounds) * used.ravel()]), by_weight, np.empty((0, 0)))
