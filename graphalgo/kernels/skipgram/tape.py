"""One visit to a cell: draw its samples onto a tape of row addresses, then play the tape.

Attraction (the cell's pairs) and repulsion (nodes of one block against negatives of the other) are drawn apart, each
to its own quota. Taking a pair's negatives from its target's block instead would bias the objective on sparse graphs.

The tape alternates, as evenly as their numbers allow, between groups of PAIRS pairs and tiles of members and
negatives. Every member of a tile is pushed from every negative in it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.jit import helper
from graphalgo.kernels.sampling import below, mix, resolve
from graphalgo.kernels.skipgram.cells import Blocks, Pairs
from graphalgo.kernels.skipgram.gradients import PAIRS, PREFETCHES, SHARED, attract, prefetch, repel

BATCH = 2048  # addresses drawn at a time
TAPE = BATCH + 512  # with room for rounding, and for prefetches past the end
_GROUP = 2 * PAIRS
_NEAREST, _FARTHEST = 32, 96  # how many rows prefetching runs ahead; any farther and they fall out of L1 unused


class Model(NamedTuple):
    vertex: int  # the address of row 0 in each matrix; in first order they are one
    context: int
    width: int
    members: int  # the shape of a tile
    negatives: int
    baseline: float  # see `repel`
    means: NDArray[np.float32]  # [block, 0] of its members, [block, 1] of its negatives


class Visit(NamedTuple):
    source: int  # blocks
    target: int
    flip: int  # which end of a pair is the source
    first: int  # how many pairs were drawn from this cell before
    pairs: int
    tiles: int
    rate: float
    key: int


@helper
def train(
    model: Model, blocks: Blocks, pairs: Pairs, visit: Visit, tape: NDArray[np.int64], steps: NDArray[np.float32]
) -> None:
    groups = (visit.pairs + PAIRS - 1) // PAIRS
    batches = (groups * _GROUP + visit.tiles * (model.members + model.negatives)) // BATCH + 1
    for batch in range(batches):
        done = groups * batch // batches * PAIRS
        count = min(groups * (batch + 1) // batches * PAIRS, visit.pairs) - done
        tiles = visit.tiles * (batch + 1) // batches - visit.tiles * batch // batches
        part = Visit(
            visit.source, visit.target, visit.flip, visit.first + done, count, tiles, visit.rate, mix(visit.key, batch)
        )
        play(model, part, tape, draw(model, blocks, pairs, part, tape), steps)


@helper
def draw(model: Model, blocks: Blocks, pairs: Pairs, visit: Visit, tape: NDArray[np.int64]) -> int:
    """Fill the tape, and give its length.

    Pairs take the slots of their alias table in turn, not at random. The frequencies are the same, with less noise
    and no waiting for memory.
    """
    groups, tile, stride = (visit.pairs + PAIRS - 1) // PAIRS, model.members + model.negatives, 4 * model.width
    length = groups * _GROUP + visit.tiles * tile
    for at in range(length):  # by itself this loop is vectorised
        tape[at] = mix(visit.key, at)
    cell = min(visit.source, visit.target) * (len(blocks.bounds) - 1) + max(visit.source, visit.target)
    low, high = pairs.bounds[cell], pairs.bounds[cell + 1]
    slot = low + (visit.first + visit.flip * ((high - low) // 2)) % max(high - low, 1)
    at, left = 0, visit.pairs
    for turn in range(groups + visit.tiles):
        if _is_group(turn, groups, visit.tiles):
            end = at + 2 * min(left, PAIRS)
            for place in range(at, end, 2):
                pair = 2 * resolve(pairs.by_weight, slot, tape[np.uint64(place)]) + visit.flip
                slot = slot + 1 if slot + 1 < high else low
                tape[np.uint64(place)] = model.vertex + stride * pairs.ends[np.uint64(pair)]
                tape[np.uint64(place + 1)] = model.context + stride * pairs.ends[np.uint64(pair ^ 1)]
            for place in range(end, at + _GROUP):  # a short group's spare rows are read, but not moved
                tape[place] = tape[at]
            at, left = at + _GROUP, left - PAIRS
        else:
            middle = at + model.members
            _draw_nodes(blocks.by_degree, blocks.bounds, visit.source, model.vertex, stride, tape[at:middle])
            _draw_nodes(blocks.by_noise, blocks.bounds, visit.target, model.context, stride, tape[middle : at + tile])
            at += tile
    return length


@helper
def _is_group(turn: int, groups: int, tiles: int) -> bool:
    """Whether this place in the tape's order has a group of pairs, or a tile."""
    return turn * groups % (groups + tiles) < groups


@helper
def _draw_nodes(
    table: NDArray[np.int64], bounds: NDArray[np.int64], block: int, matrix: int, stride: int, tape: NDArray[np.int64]
) -> None:
    low, size = bounds[block], bounds[block + 1] - bounds[block]
    for place in range(len(tape)):
        tape[place] = matrix + stride * resolve(table, low + below(size, tape[place]), tape[place])


@helper
def play(model: Model, visit: Visit, tape: NDArray[np.int64], length: int, steps: NDArray[np.float32]) -> None:
    groups = (visit.pairs + PAIRS - 1) // PAIRS
    means = model.means[visit.source, 0], model.means[visit.target, 1]
    at, ahead, left = 0, 0, visit.pairs
    for turn in range(groups + visit.tiles):
        behind = min(at + _NEAREST, length) - ahead
        prefetch(tape, ahead, behind, model.width)
        ahead += max(behind, 0)
        if _is_group(turn, groups, visit.tiles):
            attract(tape, at, min(left, PAIRS), ahead, model.width, visit.rate, steps)
            at, ahead, left = at + _GROUP, ahead + PAIRS, left - PAIRS
        else:
            for shared in range(at + model.members, at + model.members + model.negatives, SHARED):
                repel(tape, at, model.members, shared, ahead, model.width, visit.rate, steps, model.baseline, *means)
                ahead += PREFETCHES * model.members
            at += model.members + model.negatives
        ahead = min(ahead, at + _FARTHEST, length)
