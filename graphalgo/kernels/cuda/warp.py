"""The gradient steps, as one warp takes them.

A warp works on 2 * SIDE rows: SIDE pairs, or a tile of SIDE members and SIDE negatives. Lane r knows row r, and every
lane holds DEPTH values of each row, so SPAN columns are in registers at a time.

The matrix is in fixed point. Integers add up to the same in any order, so however thousands of warps interleave their
changes to one row, none is lost and the bytes are the same.
"""

import numpy as np
from numba import cuda, float32
from numba.cuda import libdevice
from numpy.typing import NDArray

from graphalgo.kernels.cuda import ptx
from graphalgo.kernels.cuda.jit import WARP, helper

SIDE, DEPTH = 8, 4
ROWS, SPAN = 2 * SIDE, DEPTH * WARP
ONE = np.float32(2**24)  # values lie within ±128
QUANTUM = np.float32(2**-24)
_ALL = 0xFFFFFFFF

Fixed = NDArray[np.int32]
Floats = NDArray[np.float32]
Own = tuple[int, float, float]  # a lane's row, the step of that row, and the lane's dither


@helper
def load(held: Floats, matrix: Fixed, row: int, column: int, width: int) -> float:
    """Fill `held`, from this lane's `column` on. Gives the largest size among the values."""
    largest = float32(0)
    for r in range(ROWS):
        at = cuda.shfl_sync(_ALL, row, r) * width + column
        for j in range(DEPTH):
            held[r, j] = (
                float32(matrix[np.uint64(at + j * WARP)]) * QUANTUM if column + j * WARP < width else float32(0)
            )
    for r in range(ROWS):
        for j in range(DEPTH):
            largest = libdevice.fmaxf(largest, abs(held[r, j]))
    return largest  # type: ignore[no-any-return]


@helper
def prefetch(matrix: Fixed, row: int, lane: int, width: int) -> None:
    """The first SPAN columns of the rows. Two lanes know each row, and share its cache lines."""
    for line in range(DEPTH // 2):
        column = (lane // ROWS * (DEPTH // 2) + line) * WARP
        if column < width:
            ptx.prefetch(matrix, np.int64(row) * width + column, 0)


@helper
def add_dots(dots: Floats, held: Floats, tile: bool) -> None:
    """In lane k, `dots[m]` is for member m and negative k of a tile, and `dots[0]` is for pair k."""
    parts = cuda.local.array(SIDE, float32)
    if tile:
        for m in range(SIDE):
            for k in range(SIDE):
                parts[k] = _dot(held, m, SIDE + k)
            dots[m] += _totals(parts)
    else:
        for k in range(SIDE):
            parts[k] = _dot(held, k, SIDE + k)
        dots[0] += _totals(parts)


@helper
def _dot(held: Floats, one: int, other: int) -> float:
    total: float = held[one, 0] * held[other, 0]
    for j in range(1, DEPTH):
        total += held[one, j] * held[other, j]
    return total


@helper
def _totals(parts: Floats) -> float:
    """In lane k, and every SIDE lanes on, the sum over all lanes of `parts[k]`."""
    _fold(parts, 4)
    _fold(parts, 2)
    _fold(parts, 1)
    total: float = parts[0] + cuda.shfl_xor_sync(_ALL, parts[0], 8)
    return total + cuda.shfl_xor_sync(_ALL, total, 16)  # type: ignore[no-any-return]


@helper
def _fold(parts: Floats, span: int) -> None:
    """Of two lanes `span` apart, one takes on the lower parts of both, and the other the upper."""
    upper = cuda.laneid & span
    for k in range(span):
        low, high = parts[k], parts[k + span]
        parts[k] = (high if upper else low) + cuda.shfl_xor_sync(_ALL, low if upper else high, span)


@helper
def sigmoid(x: float) -> float:
    return float32(1) / (float32(1) + libdevice.fast_expf(-x))  # type: ignore[no-any-return]


@helper
def attract(matrix: Fixed, held: Floats, pull: float, own: Own, column: int, width: int) -> None:
    """Move each end of pair k towards the other, by lane k's `pull` times the row's step."""
    change = cuda.local.array(DEPTH, float32)
    for r in range(ROWS):
        for j in range(DEPTH):
            change[j] = held[r ^ SIDE, j]
        _move(matrix, change, r, own, pull, column, width)


@helper
def repel(matrix: Fixed, held: Floats, pushes: Floats, shifts: Floats, own: Own, column: int, width: int) -> None:
    """Move members and negatives apart by `pushes`, laid out as the dots are. Each side also moves by its shift."""
    change = cuda.local.array(DEPTH, float32)
    for m in range(SIDE):
        for j in range(DEPTH):
            change[j] = shifts[0, j]
        for k in range(SIDE):
            _add(change, cuda.shfl_sync(_ALL, pushes[m], k), held, SIDE + k)
        _move(matrix, change, m, own, float32(-1), column, width)
    for k in range(SIDE):
        for j in range(DEPTH):
            change[j] = shifts[1, j]
        for m in range(SIDE):
            _add(change, cuda.shfl_sync(_ALL, pushes[m], k), held, m)
        _move(matrix, change, SIDE + k, own, float32(-1), column, width)


@helper
def _add(change: Floats, factor: float, held: Floats, r: int) -> None:
    for j in range(DEPTH):
        change[j] += factor * held[r, j]


@helper
def _move(matrix: Fixed, change: Floats, r: int, own: Own, factor: float, column: int, width: int) -> None:
    row, step, dither = own
    at, size = cuda.shfl_sync(_ALL, row, r) * width + column, cuda.shfl_sync(_ALL, step * factor, r)
    for j in range(DEPTH):
        if column + j * WARP < width:
            add(matrix, at + j * WARP, change[j] * size, dither)


@helper
def add(matrix: Fixed, at: int, value: float, dither: float) -> None:
    """With a `dither` that is uniform within ±1/2, changes of less than a quantum still count on average."""
    ptx.add(matrix, at, libdevice.float2int_rn(value * ONE + dither))
