"""The GPU's counterpart of `skipgram.Trainer`: it keeps the vectors there, and sizes the rounds."""

import math
from collections.abc import Callable

import numpy as np
from numba import cuda, float32, int32
from numpy.typing import NDArray

from graphalgo.kernels.cells import Blocks, Pairs
from graphalgo.kernels.cuda import rounds
from graphalgo.kernels.cuda.jit import BLOCK, WARP, hold, kernel, launch
from graphalgo.kernels.cuda.warp import ONE, QUANTUM, ROWS, SIDE, SPAN, Fixed
from graphalgo.kernels.schedule import DivergedError, Lesson, Start, baseline, initial

_MOST_PUSH = 4.0  # the most that the rate times a row's pushes in one round may come to
_USUAL_PUSH = 1.0  # what it comes to on the average row, if the GPU has the warps for that
_FEWEST_ROUNDS = 1000
_MOST_ASIDE = 2**28  # bytes
_SPANS_PER_LAUNCH = 2000  # about 50 ms
_EXPORTED = 2**24  # values copied back at a time


def row_width(dimension: int) -> int:
    return -(-dimension // WARP) * WARP


def memory(rows: int, dimension: int, *, shared: bool) -> int:
    width = row_width(dimension)
    aside = _most_warps(width) * _aside_bytes(width)
    return 4 * rows * width * (1 if shared else 2) + 28 * rows + aside + 4 * min(rows * dimension, _EXPORTED)


class Trainer:
    def __init__(self, blocks: Blocks, start: Start, *, shared: bool) -> None:
        rows, width = int(blocks.bounds[-1]), row_width(start.dimension)
        self._blocks, self._dimension, self._shared = blocks, start.dimension, shared
        self._model = rounds.Model(
            cuda.device_array(rows * width * (1 if shared else 2), np.int32),
            width,
            0 if shared else rows,
            hold(blocks.by_degree),
            hold(blocks.by_noise),
            hold(blocks.chances),
            baseline(shared),
            hold(np.zeros(4 * width, np.int32)),
            cuda.device_array(max(_most_warps(width) * _aside_bytes(width) // 4, 1), np.float32),
            hold(np.zeros(1, np.int32)),
        )
        launch(_randomise, 2**18, self._model.matrix, rows, width, start)

    def train(self, pairs: Pairs, lesson: Lesson, progress: Callable[[int], None]) -> None:
        plan, warps = self.plan(pairs, lesson)
        model = self._model._replace(means=hold(np.zeros(4 * self._model.width, np.int32)))
        step = max(_SPANS_PER_LAUNCH * SPAN // max(model.width, SPAN), 1)
        # Few warps are spread over many multiprocessors.
        block = WARP * -(-warps // cuda.get_current_device().MULTIPROCESSOR_COUNT)
        for start in range(0, plan.rounds, step):
            stop = min(start + step, plan.rounds)
            launch(rounds.train, warps * WARP, model, plan, hold(np.zeros(1, np.int32)), start, stop, block=block)
            if model.diverged.copy_to_host()[0]:
                raise DivergedError
            progress(lesson.samples * stop // plan.rounds)

    def plan(self, pairs: Pairs, lesson: Lesson) -> tuple[rounds.Plan, int]:
        """With the warps that it needs. A round is as large as the GPU allows, or as the graph can bear."""
        rows, roles = int(self._blocks.bounds[-1]), 2 if self._shared else 1
        tiles, count = lesson.tiles(SIDE * SIDE), int(pairs.bounds[-1])
        pushes = roles * lesson.samples * (1 + lesson.negatives) / rows
        work, spare = lesson.samples / SIDE + tiles, 3  # quotas round up
        wanted = max(pushes * lesson.first_rate / _USUAL_PUSH, _FEWEST_ROUNDS * lesson.part)
        total = math.ceil(max(min(wanted, work), work / (_most_warps(self._model.width) - spare)))
        each = lesson.samples / total
        plan = rounds.Plan(
            hold(pairs.ends),
            hold(pairs.by_weight),
            count,
            1 if pairs.shuffled else _scattering_stride(count),
            lesson.samples,
            tiles,
            total,
            lesson.first_rate,
            lesson.last_rate,
            each * roles * (1 + lesson.negatives / 2),
            each * roles * lesson.negatives / 2,
            _MOST_PUSH,
            lesson.key,
        )
        return plan, int(work / total) + spare

    def finish(self) -> NDArray[np.float32]:
        """A row for each node of the graph, zero if it has no edge."""
        rows, step = self._blocks.rows, max(_EXPORTED // self._dimension, 1)
        vectors = np.empty((len(rows), self._dimension), np.float32)
        buffer = cuda.device_array(min(step, len(rows)) * self._dimension, np.float32)
        for start in range(0, len(rows), step):
            piece = vectors[start : start + step].reshape(-1)
            part = buffer[: len(piece)]
            model, chosen = self._model, hold(rows[start : start + step])
            launch(_export, len(piece), model.matrix, model.width, chosen, self._dimension, part)
            part.copy_to_host(piece)
        return vectors


def _aside_bytes(width: int) -> int:
    """For each warp."""
    return 4 * ROWS * SPAN * ((width - 1) // SPAN)


def _most_warps(width: int) -> int:
    """All must run at once, to wait for each other."""
    resident: int = cuda.get_current_device().MULTIPROCESSOR_COUNT * BLOCK // WARP
    return min(resident, _MOST_ASIDE // max(_aside_bytes(width), 1))


def _scattering_stride(count: int) -> int:
    """A stride that reaches every slot once, and keeps the pairs of one walk out of one round."""
    stride = max(int(count * (5**0.5 - 1) / 2), 1)
    while math.gcd(stride, count) > 1:
        stride += 1
    return stride


@kernel
def _randomise(matrix: Fixed, rows: int, width: int, start: Start) -> None:
    for at in range(cuda.grid(1), len(matrix), cuda.gridsize(1)):
        row, column = at // width, at % width
        matrix[at] = int32(initial(start, row, column) * ONE) if row < rows and column < start.dimension else 0


@kernel
def _export(matrix: Fixed, width: int, rows: NDArray[np.int32], dimension: int, values: NDArray[np.float32]) -> None:
    at = cuda.grid(1)
    if at < len(values):
        row = rows[at // dimension]
        values[at] = float32(matrix[row * width + at % dimension]) * QUANTUM if row >= 0 else float32(0)
