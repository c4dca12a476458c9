"""Where skip-gram starts, how the rate falls, and how work is shared out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.jit import helper
from graphalgo.kernels.sampling import keys, mix

_LARGEST = 1e4  # no trained value comes near this


class DivergedError(ArithmeticError):
    """The vectors have grown without bound."""


class Start(NamedTuple):
    """Vectors start uniform within ±`spread`, and separate contexts at zero."""

    dimension: int
    spread: float
    key: int


@dataclass(frozen=True)
class Lesson:
    """Exactly `samples` pairs, and `negatives` for each, as the rate falls from the first to the last."""

    samples: int
    negatives: int
    first_rate: float
    last_rate: float
    key: int
    part: float = 1.0  # of the whole training

    def portion(self, start: int, stop: int, whole: int) -> "Lesson":
        """What falls between two points on the way, out of `whole`."""
        first, last = (self.first_rate + (self.last_rate - self.first_rate) * at / whole for at in (start, stop))
        samples = self.samples * stop // whole - self.samples * start // whole
        (key,) = keys(self.key + start, 1)
        return Lesson(samples, self.negatives, first, last, key, self.part * (stop - start) / whole)

    def tiles(self, size: int) -> int:
        """How many tiles of so many members times negatives it takes."""
        return round(self.samples * self.negatives / size)


def checked(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    if not -_LARGEST < vectors.min() <= vectors.max() < _LARGEST:
        raise DivergedError
    return vectors


def baseline(shared: bool) -> float:
    """Where the sigmoid stays between strangers. Vectors in one matrix cannot all point apart, so it is a half."""
    return 0.5 if shared else 0.0


@helper
def initial(start: Start, row: int, column: int) -> float:
    return ((mix(start.key, row * start.dimension + column) >> 39) / 2**23 - 1) * start.spread


@helper
def rate_at(first: float, last: float, turn: int, turns: int) -> float:
    return first + (last - first) * (turn + 0.5) / turns


@helper
def due(total: int, turn: int, turns: int, key: int) -> int:
    """How much of a quota is used before a turn. The key says when it rounds up, so that small quotas don't bunch."""
    return total if turn == turns else int(total * (turn / turns) + (key & 1023) / 1024)
