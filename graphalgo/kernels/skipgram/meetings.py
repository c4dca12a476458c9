"""Trains the blocks of one or two groups against each other, on a team's threads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.jit import kernel
from graphalgo.kernels.panels import panel
from graphalgo.kernels.sampling import mix
from graphalgo.kernels.skipgram import pacing, tape, turns
from graphalgo.kernels.skipgram.cells import Blocks, Pairs
from graphalgo.kernels.skipgram.gradients import STEPS
from graphalgo.kernels.skipgram.groups import Group
from graphalgo.kernels.skipgram.schedule import checked, due, rate_at
from graphalgo.kernels.team import Team

_FLOATS_PER_SECOND = 3e10  # roughly; it sizes slices of work and has no effect on the result
_SPINS = 40_000  # looks at the blocks' turns before an idle thread sleeps, in about 50 microseconds
_OUTCOMES = {turns.NONE_FREE: pacing.Outcome.WAITING, turns.ALL_DONE: pacing.Outcome.FINISHED}


class Plan(NamedTuple):
    """How much to train, and how. Quotas are indexed [lower block, higher block, direction]."""

    pairs: NDArray[np.int64]
    tiles: NDArray[np.int64]
    sweeps: int
    first_rate: float
    last_rate: float
    key: int
    width: int  # from here on, as in `tape.Model`
    members: int
    negatives: int
    baseline: float


def meet(
    team: Team, groups: list[Group], blocks: Blocks, pairs: Pairs, plan: Plan, rounds: range, apart: bool
) -> list[Group]:
    """The groups after these rounds. They are changed in place, unless that is done `apart`."""
    groups = [group.copy() for group in groups] if apart else groups
    count, samples = len(blocks.shares), int(plan.pairs.sum())
    state, origins = np.full(count, 2 * rounds.stop, np.int64), np.zeros((count, 2), np.int64)
    means = panel(2 * count, plan.width).reshape(count, 2, -1)
    for own, matrices, own_means in groups:
        state[own], means[own] = 2 * rounds.start, own_means
        origins[own] = [matrix.ctypes.data - 4 * plan.width * blocks.bounds[own.start] for matrix in matrices]
    threads = min(team.threads, max(sum(len(group.blocks) for group in groups) // 2, 1))
    scratch, done = [(np.zeros(tape.TAPE, np.int64), panel(1, STEPS)[0]) for _ in range(threads)], [0] * threads

    def train(thread: int, seconds: float) -> pacing.Outcome:
        turn = rounds.stop, thread, threads, int(seconds * _FLOATS_PER_SECOND)
        status, trained = _work(origins, means, blocks, pairs, plan, state, *scratch[thread], *turn)
        done[thread] += trained
        return _OUTCOMES.get(status, pacing.Outcome.MORE)

    def work(thread: int, seconds: float) -> pacing.Outcome:
        team.advance(sum(done) / samples)
        return train(thread, seconds)

    def check() -> None:
        for own, matrices, _ in groups:
            checked(matrices[0][blocks.bounds[own] - blocks.bounds[own.start]])  # the hubs are the first to diverge

    train(0, 0)  # compiles here, where Ctrl-C is heard
    pacing.run(team, threads, work, check)
    for group in groups:
        group.means[:] = means[group.blocks]
    return groups


@kernel
def _work(
    origins: NDArray[np.int64],  # for each block, where row 0 of each matrix would be
    means: NDArray[np.float32],
    blocks: Blocks,
    pairs: Pairs,
    plan: Plan,
    state: NDArray[np.int64],
    addresses: NDArray[np.int64],
    steps: NDArray[np.float32],
    stop: int,
    worker: int,
    workers: int,
    budget: int,
) -> tuple[int, int]:
    """Train up to the round `stop`, until the budget is spent or no two blocks can start. Gives what `claim` last did,
    and the samples."""
    count = len(state)
    low, trained, idle = 0, 0, 0
    while budget > 0:
        claimed, round_ = turns.claim(state, stop, worker, workers)
        if claimed < 0:
            idle += count
            if claimed == turns.ALL_DONE or idle > _SPINS:
                return claimed, trained
            continue
        low, high, sweep, idle = claimed, turns.partner(count, claimed, round_), round_ // count, 0
        rate = rate_at(plan.first_rate, plan.last_rate, round_, plan.sweeps * count)
        for flip in range(2):
            key = mix(plan.key, (low * count + high) * 2 + flip)
            pair_quota, tile_quota = plan.pairs[low, high, flip], plan.tiles[low, high, flip]
            first = due(pair_quota, sweep, plan.sweeps, key)
            samples = due(pair_quota, sweep + 1, plan.sweeps, key) - first
            tiles = due(tile_quota, sweep + 1, plan.sweeps, key) - due(tile_quota, sweep, plan.sweeps, key)
            source, target = (high, low) if flip else (low, high)
            vertex, context = origins[source, 0], origins[target, 1]
            model = tape.Model(vertex, context, plan.width, plan.members, plan.negatives, plan.baseline, means)
            visit = tape.Visit(source, target, flip, first, samples, tiles, rate, mix(key, sweep))
            tape.train(model, blocks, pairs, visit, addresses, steps)
            trained += samples
            budget -= (3 * samples + tiles * plan.members * plan.negatives + 1) * (plan.width + 32)
        turns.release(state, low, round_)
    return low, trained
