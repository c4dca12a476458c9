"""How alike two vectors are: exactly, in float64, and roughly but fast, in tiles of float32.

A score is higher for vectors that are more alike. The rough ones come with a bound on their error, so they only
rule out pairs, and no result depends on them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from llvmlite import ir
from numba import njit
from numpy.typing import NDArray

from graphalgo.kernels.jit import F, frozen, helper, kernel
from graphalgo.kernels.panels import panel
from graphalgo.kernels.simd import LANES, Code, Sum, Value, vectorised

COSINE, PEARSON, DISTANCE = range(3)  # the score of the last is minus the squared distance
_REGISTERS = 4 if LANES == 16 else 2
ACROSS, DOWN = _REGISTERS * LANES, 6  # a tile's size: vectors in the lanes, and vectors that meet them
UNDERFLOW = 1e-30
_SAMPLE = 1000

# These sum in any order, which lets them use vector registers. The order is fixed once they are compiled.
_summing: Callable[[F], F] = njit(fastmath={"reassoc", "contract"}, error_model="numpy", forceinline=True, _nrt=False)


@_summing
def _centre(measure: int, vector: NDArray[Any]) -> float:
    if measure != PEARSON:
        return 0.0
    first, total = np.float64(vector[0]), 0.0  # so that a constant vector's mean is exact
    for at in range(len(vector)):
        total += vector[at] - first
    return float(first + total / len(vector))


@_summing
def ready(measure: int, vector: NDArray[Any], out: NDArray[np.float64]) -> float:
    """Copy a vector for `exact`, and give the copy's squared length."""
    centre, square = _centre(measure, vector), 0.0
    for at in range(len(vector)):
        out[at] = vector[at] - centre
        square += out[at] * out[at]
    return square


@_summing
def exact(measure: int, readied: NDArray[np.float64], square: float, vector: NDArray[Any]) -> float:
    product = own = 0.0
    if measure == DISTANCE:
        for at in range(len(vector)):
            own += (readied[at] - vector[at]) ** 2
        return -own
    centre = _centre(measure, vector)
    for at in range(len(vector)):
        number = vector[at] - centre
        product += readied[at] * number
        own += number * number
    return float(min(max(product / np.sqrt(square * own), -1.0), 1.0)) if square * own > 0 else 0.0


def rough_error(dimension: int) -> float:
    """The most by which a float32 product of two unit vectors is off, in whatever order it is summed."""
    return (dimension + 8) * 2.0**-24


@dataclass(frozen=True)
class Screen:
    """Puts vectors where float32 serves well: at unit length, or near the origin for distances.

    For a vector in the lanes and one that meets it, the tile has at least `gain * exact score + offset`.
    """

    measure: int
    origin: NDArray[np.float64]
    scale: float

    @classmethod
    def of(cls, measure: int, values: NDArray[Any], rows: NDArray[np.int32]) -> Self:
        """`rows` are typical of those that will be compared."""
        if measure != DISTANCE:
            return cls(measure, np.zeros(values.shape[1]), 1.0)
        origin = np.median(values[rows[:: len(rows) // _SAMPLE + 1]], axis=0).astype(np.float64)
        return cls(measure, origin, 1 / max(float(values.max()), -float(values.min()), 1e-100))

    @property
    def gain(self) -> float:
        return self.scale**2 / 2 if self.measure == DISTANCE else 1.0

    @property
    def error(self) -> float:
        """Of a rough score, relative to the sum of the two squared lengths."""
        return rough_error(len(self.origin))

    def across(self, values: NDArray[Any], rows: NDArray[np.int32]) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
        """The vectors in groups that fill the lanes, and their offsets."""
        dimension, groups = values.shape[1], -(-len(rows) // ACROSS)
        lanes = panel(groups * dimension, ACROSS)
        squares = self._place(values, rows, lanes.reshape(-1), ACROSS)
        offsets = squares * ((self.measure == DISTANCE) / 2 - self.error) - UNDERFLOW
        return lanes.reshape(groups, dimension, ACROSS), offsets

    def down(self, values: NDArray[Any], rows: NDArray[np.int32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The vectors that meet those, padded to whole tiles, and what each adds to its products."""
        padded = -(-len(rows) // DOWN) * DOWN
        placed, shifts = np.zeros((padded, values.shape[1]), np.float32), np.full(padded, -np.inf, np.float32)
        squares = self._place(values, rows, placed.reshape(-1), 1)
        shifts[: len(rows)] = squares * (self.error - (self.measure == DISTANCE) / 2)
        return placed, shifts

    def _place(self, values: NDArray[Any], rows: NDArray[np.int32], out: Any, abreast: int) -> NDArray[np.float64]:
        squares = np.empty(len(rows))
        _place(self.measure, frozen(values), rows, self.origin, self.scale, out, abreast, squares)
        return squares


@kernel
def _place(
    measure: int,
    values: NDArray[Any],
    rows: NDArray[np.int32],
    origin: NDArray[np.float64],
    scale: float,
    out: NDArray[np.float32],
    abreast: int,
    squares: NDArray[np.float64],
) -> None:
    moved, zeros = np.empty(len(origin)), np.zeros(len(origin))
    for index in range(len(rows)):
        square = ready(measure, values[rows[index]], moved)
        factor = scale if measure == DISTANCE else 1 / np.sqrt(square) if square > 0 else 0.0
        for at in range(len(moved)):
            moved[at] = (moved[at] - origin[at]) * factor
        squares[index] = -exact(DISTANCE, moved, 0.0, zeros)
        _spread(moved, out[index // abreast * abreast * len(moved) + index % abreast :], abreast)


@helper
def _spread(numbers: NDArray[np.float64], out: NDArray[np.float32], step: int) -> None:
    for at in range(len(numbers)):
        out[np.uint64(at * step)] = numbers[at]


@vectorised
def tile(
    code: Code, lanes: Value, rows: Value, shifts: Value, dimension: Value, bars: Value, scores: Value, reached: Value
) -> None:
    """Rough `scores`, DOWN by ACROSS. For each row, `reached` gets a bit for each lane that is at least at its bar."""
    sums = [[Sum(code, code.splat(shifts[row])) for _ in range(_REGISTERS)] for row in range(DOWN)]
    with code.loop(dimension) as at:
        columns = [lanes.load(at * ACROSS + LANES * register) for register in range(_REGISTERS)]
        for row in range(DOWN):
            number = code.splat(rows[dimension * row + at])
            for total, column in zip(sums[row], columns, strict=True):
                total.add(column, number)
    builder, word = code.builder, ir.IntType(64)
    for row in range(DOWN):
        bits = word(0)
        for register, total in enumerate(sums[row]):
            scores.store(row * ACROSS + LANES * register, total.value)
            high = builder.fcmp_ordered(">=", total.value.ir, bars.load(LANES * register).ir)
            part = builder.zext(builder.bitcast(high, ir.IntType(LANES)), word)
            bits = builder.or_(bits, builder.shl(part, word(LANES * register)))
        builder.store(bits, builder.gep(reached.ir, [word(row)]))
