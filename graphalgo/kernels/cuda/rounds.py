"""The training kernel. In a round, every warp draws its rows and reads them; then all wait; then all write.

No warp reads a row while another writes it, so the result does not depend on which is faster.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import cuda, float32, int32, int64
from numpy.typing import NDArray

from graphalgo.kernels.cuda import ptx, warp
from graphalgo.kernels.cuda.jit import WARP, helper, kernel
from graphalgo.kernels.cuda.warp import DEPTH, QUANTUM, ROWS, SIDE, SPAN, Fixed, Floats
from graphalgo.kernels.sampling import below, fraction, mix, resolve
from graphalgo.kernels.schedule import due, rate_at

LARGEST = 64  # a value beyond this has diverged, and is about to wrap
MEAN_TILES = 64  # how many of a round's tiles make its means


class Model(NamedTuple):
    matrix: Fixed  # the vertices' rows, then the contexts'
    width: int
    first_context: int  # the row where those begin; 0 if the two are one
    by_degree: NDArray[np.int64]
    by_noise: NDArray[np.int64]
    chances: Floats  # see `Blocks`
    baseline: float  # see `steps.repel`
    means: Fixed  # [even or odd round, members or negatives, column], flat
    aside: Floats  # [warp, span, row, depth, lane], flat: the columns that registers have no room for
    diverged: Any  # one int32, which the host reads back


class Plan(NamedTuple):
    ends: NDArray[np.int32]  # see `Pairs`
    by_weight: NDArray[np.int64]
    pairs: int
    stride: int  # from the slot of one sample to that of the next
    samples: int
    tiles: int
    rounds: int
    first_rate: float
    last_rate: float
    as_end: float  # a row's pushes in a round, for each unit of its chance of being an end of a pair
    as_negative: float
    most_push: float
    key: int


class Turn(NamedTuple):
    """What one warp does in one round, as one of its lanes sees it."""

    busy: bool
    tile: bool
    tiles: int  # in the whole round
    row: int
    step: float
    dither: float  # see `warp.add`


@helper
def draw(model: Model, plan: Plan, round_: int, number: int, lane: int) -> Turn:
    """The round's tiles go to the first warps, and its pairs to the next."""
    first, first_tile = due(plan.samples, round_, plan.rounds, 0), due(plan.tiles, round_, plan.rounds, 0)
    samples = due(plan.samples, round_ + 1, plan.rounds, 0) - first
    tiles = due(plan.tiles, round_ + 1, plan.rounds, 0) - first_tile
    group, place, side = (number - tiles) * SIDE, lane & (SIDE - 1), (lane // SIDE) & 1
    rate = rate_at(plan.first_rate, plan.last_rate, round_, plan.rounds)
    if number < tiles:
        bits = mix(~plan.key, (first_tile + number) * ROWS + side * SIDE + place)
        slot = below(model.chances.shape[1], bits)
        row = resolve(model.by_noise, slot, bits) if side else resolve(model.by_degree, slot, bits)
    elif group < samples:
        if group + place >= samples:  # a short group's spare rows are read, but not moved
            place, rate = 0, 0.0
        sample = first + group + place
        slot = (sample % plan.pairs) * plan.stride % plan.pairs
        flip = (sample // plan.pairs + slot) & 1  # each pass over the pairs turns every one around
        row = plan.ends[2 * resolve(plan.by_weight, slot, mix(plan.key, sample)) + (flip ^ side)]
    else:
        return Turn(False, False, tiles, int32(0), float32(0), float32(0))
    # All of a round's pushes on a row start from one position. On a hub they would overshoot, so they are shortened.
    pushes = model.chances[0, row] * float32(plan.as_end) + model.chances[1, row] * float32(plan.as_negative)
    step = min(float32(rate), float32(plan.most_push) / pushes)
    dither = float32(fraction(mix(mix(plan.key, ~round_), number * WARP + lane)) - 0.5) * float32(0.999)
    return Turn(True, number < tiles, tiles, int32(row + side * model.first_context), step, dither)


@kernel
def train(model: Model, plan: Plan, gate: NDArray[np.int32], start: int, stop: int) -> None:
    cuda.cg.this_grid()  # makes the launch cooperative: the driver runs all blocks at once, or refuses
    lane = int64(cuda.laneid)
    number = cuda.threadIdx.x // WARP * cuda.gridDim.x + cuda.blockIdx.x  # each block gets its share of the tiles
    held, dots = cuda.local.array((ROWS, DEPTH), float32), cuda.local.array(SIDE, float32)
    spans, largest = (model.width + SPAN - 1) // SPAN, float32(0)
    turn = draw(model, plan, start, number, lane)
    for round_ in range(start, stop):
        means = (round_ & 1) * 2 * model.width
        for r in range(ROWS):  # on idle warps too, or the compiler keeps the last round's values in registers
            dots[r // 2] = 0
            for j in range(DEPTH):
                held[r, j] = 0
        if turn.busy:
            for span in range(spans):
                largest = max(largest, warp.load(held, model.matrix, turn.row, span * SPAN + lane, model.width))
                warp.add_dots(dots, held, turn.tile)
                if turn.tile and model.baseline and number < MEAN_TILES:
                    _add_to_means(model, held, means, span * SPAN + lane, min(turn.tiles, MEAN_TILES))
                if span < spans - 1:
                    _set_aside(model.aside, held, number * (spans - 1) + span, lane, False)
            if turn.tile:
                for m in range(SIDE):
                    dots[m] = warp.sigmoid(dots[m]) - float32(model.baseline)
            else:
                dots[0] = warp.sigmoid(-dots[0])
        ptx.arrive(gate)
        ptx.wait(gate, 2 * (round_ - start) + 1)
        if turn.busy:
            for span in range(spans - 1, -1, -1):
                if span < spans - 1:
                    _set_aside(model.aside, held, number * (spans - 1) + span, lane, True)
                _write(model, turn, held, dots, means, span * SPAN + lane)
        if model.baseline:
            for column in range(cuda.grid(1), 2 * model.width, cuda.gridsize(1)):
                model.means[2 * model.width - means + column] = 0
        ptx.arrive(gate)
        turn = draw(model, plan, min(round_ + 1, stop - 1), number, lane)
        ptx.wait(gate, 2 * (round_ - start) + 2)
    if largest > LARGEST:
        model.diverged[0] = 1


@helper
def _write(model: Model, turn: Turn, held: Floats, dots: Floats, means: int, column: int) -> None:
    if not turn.tile:
        warp.attract(model.matrix, held, dots[0], (turn.row, turn.step, turn.dither), column, model.width)
        return
    shifts, weight = cuda.local.array((2, DEPTH), float32), float32(model.baseline) * float32(SIDE) * QUANTUM
    for side in range(2):
        for j in range(DEPTH):
            inside = model.baseline != 0 and column + j * WARP < model.width
            at = means + (1 - side) * model.width + column + j * WARP
            shifts[side, j] = float32(model.means[np.uint64(at)]) * weight if inside else float32(0)
    warp.repel(model.matrix, held, dots, shifts, (turn.row, turn.step, turn.dither), column, model.width)


@helper
def _add_to_means(model: Model, held: Floats, means: int, column: int, tiles: int) -> None:
    for side in range(2):
        for j in range(DEPTH):
            total = float32(0)
            for k in range(SIDE):
                total += held[side * SIDE + k, j]
            if column + j * WARP < model.width:
                warp.add(
                    model.means,
                    means + side * model.width + column + j * WARP,
                    total / float32(SIDE * tiles),
                    float32(0),
                )


@helper
def _set_aside(aside: Floats, held: Floats, shelf: int, lane: int, back: bool) -> None:
    for r in range(ROWS):
        for j in range(DEPTH):
            at = np.uint64((shelf * ROWS + r) * SPAN + j * WARP + lane)
            if back:
                held[r, j] = aside[at]
            else:
                aside[at] = held[r, j]
