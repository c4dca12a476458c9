"""Reads float32 numbers as we write them, several times as fast as a general parser."""

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.jit import helper, kernel

_MOST_DIGITS, _MOST_POWER = 18, 64
_POWERS = np.array([float(f"1e{power}") for power in range(-_MOST_POWER, _MOST_POWER + 1)])
_SLACK = 2.0**-50  # more than the error of digits times a power of ten, in float64
_ZERO, _MINUS, _PLUS, _POINT, _E, _COMMA, _END = b"0-+.e,\n"


def read_rows(text: bytes, rows: int, columns: int) -> NDArray[np.float32] | None:
    r"""Lines of so many numbers each, with commas between. None if the text is anything else, or rounding is in doubt.

    >>> read_rows(b"1,-0.25\n5e-1,3e+2\n", 2, 2).tolist(), read_rows(b"1, 2\n", 1, 2)
    ([[1.0, -0.25], [0.5, 300.0]], None)
    """
    if not text.endswith(b"\n") or 2 * rows * columns > len(text):
        return None
    out = np.empty((rows, columns), np.float32)
    return out if _read(np.frombuffer(text, np.uint8), _POWERS, out) else None


@helper
def _byte(text: NDArray[np.uint8], at: int) -> int:
    return int(np.int64(text[np.uint64(at)]))


@helper
def _digits(text: NDArray[np.uint8], at: int, number: int) -> tuple[int, int]:
    """Where they end, and the number with them appended."""
    while np.uint64(_byte(text, at) - _ZERO) < 10:
        at, number = at + 1, 10 * number + _byte(text, at) - _ZERO
    return at, number


@kernel
def _read(text: NDArray[np.uint8], powers: NDArray[np.float64], out: NDArray[np.float32]) -> bool:
    """The text's last byte ends a line, so no number runs past it."""
    at, (rows, columns) = 0, out.shape
    for row in range(rows):
        if at == len(text):
            return False
        for column in range(columns):
            negative = _byte(text, at) == _MINUS
            start = at + negative
            at, number = _digits(text, start, 0)
            count, power = at - start, 0
            if _byte(text, at) == _POINT:
                start = at + 1
                at, number = _digits(text, start, number)
                count, power = count + at - start, start - at
            if _byte(text, at) == _E:
                sign = _byte(text, at + 1)
                start = at + 1 + (sign in (_MINUS, _PLUS))
                at, exponent = _digits(text, start, 0)
                if not 0 < at - start <= 2:
                    return False
                power += -exponent if sign == _MINUS else exponent
            ending = _COMMA if column + 1 < columns else _END
            if _byte(text, at) != ending or not 0 < count <= _MOST_DIGITS or abs(power) > _MOST_POWER:
                return False
            value = number * powers[np.uint64(power + _MOST_POWER)] * (1.0 - 2 * negative)
            if np.float32(value * (1 - _SLACK)) != np.float32(value * (1 + _SLACK)):
                return False
            at, out[row, column] = at + 1, value
    return at == len(text)
