"""Dense float32 matrices whose rows are whole cache lines."""

from collections.abc import Callable
from contextvars import ContextVar

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.simd import LINE

Panel = NDArray[np.float32]

GRAIN = 256  # a panel that is kept in parts is cut at multiples of so many rows


def floats(size: int, zeroed: bool) -> Panel:
    return np.zeros(size, np.float32) if zeroed else np.empty(size, np.float32)


# Makes the memory of panels. A task on a cluster has its own.
FLOATS: ContextVar[Callable[[int, bool], Panel]] = ContextVar("floats", default=floats)


def row_width(dimension: int) -> int:
    return -(-dimension // LINE) * LINE


def panel(rows: int, columns: int, *, zeroed: bool = True) -> Panel:
    """The columns are padded. It starts on a cache line, so that no load straddles two."""
    width = row_width(columns)
    raw = FLOATS.get()(rows * width + LINE, zeroed)
    skip = -raw.ctypes.data % (4 * LINE) // 4
    return raw[skip : skip + rows * width].reshape(rows, width)


def copied(rows: NDArray[np.float32]) -> Panel:
    copy = panel(*rows.shape, zeroed=False)
    copy[:] = rows
    return copy


def narrowed(spare: Panel, width: int) -> Panel:
    """A panel that is no wider, in the same memory."""
    return spare.reshape(-1)[: len(spare) * width].reshape(len(spare), width)


def to_unit_length(rows: NDArray[np.float32], negligible: float) -> NDArray[np.bool_]:
    """In place. A `negligible` row is rounding noise, and becomes zeros. Gives which those were."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    faint: NDArray[np.bool_] = lengths < negligible
    rows /= np.where(faint, np.inf, lengths)[:, None]
    return faint
