"""Reads a table's numbers straight from the pages of an SQLite database.

The b-tree pages and the records are as in SQLite's "Database File Format", which it keeps stable.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.kernels.jit import helper, kernel

_INTERIOR, _LEAF = 5, 13
_NULL, _REAL, _ZERO, _ONE, _FIRST_BLOB = 0, 7, 8, 9, 12  # serial types; 1 to 6 are integers
_NAN = int(np.array(np.nan).view(np.int64))
_MOST_LEVELS = 20
_BYTES_AT_ONCE = 1 << 20


class Pages(NamedTuple):
    last: int  # they count from 1
    fetch: Callable[[NDArray[np.int64]], NDArray[np.uint8]]  # a row of bytes for each number


def read_columns(
    pages: Pages, root: int, rows: int, whole: list[int], real: list[int]
) -> tuple[NDArray[np.int64], NDArray[np.float64]] | None:
    """A row of integers for each of the table's `whole` columns, and one of floats, with NaN for null, for each `real`.

    Their positions ascend through both lists. None if a value is of another kind, a row overflows its page, or the
    pages are not as expected.
    """
    if (leaves := _leaves(pages, root)) is None:
        return None
    (first,) = pages.fetch(np.array([1]))
    integers = np.empty((len(whole) + len(real), rows), np.int64)
    reals, usable, columns = integers.view(np.float64), len(first) - int(first[20]), np.array(whole + real)
    row, step = 0, _BYTES_AT_ONCE // len(first)
    for start in range(0, len(leaves), step):
        data = pages.fetch(leaves[start : start + step]).ravel()
        if (row := _read(data, len(first), usable, columns, len(whole), row, integers, reals)) < 0:
            return None
    return (integers[: len(whole)], reals[len(whole) :]) if row == rows else None


def _leaves(pages: Pages, root: int) -> NDArray[np.int64] | None:
    """Their numbers, from left to right. All are equally deep."""
    level = np.array([root])
    for _ in range(_MOST_LEVELS):
        if len(level) > pages.last or level.min() < 2 or level.max() > pages.last:
            return None
        if pages.fetch(level[:1])[0, 0] != _INTERIOR:
            return level
        parents = pages.fetch(level)
        if (parents[:, 0] != _INTERIOR).any():
            return None
        level = np.concatenate([_children(page) for page in parents])
    return None


def _children(page: NDArray[np.uint8]) -> NDArray[np.int64]:
    count = int.from_bytes(page[3:5].tobytes())
    starts = np.append(page[12 : 12 + 2 * count].view(">u2"), 8)  # the last child is in the page's header
    return np.array(page.take(starts[:, None] + np.arange(4), mode="clip").view(">u4").ravel(), np.int64)


@helper
def _varint(data: NDArray[np.uint8], at: int, end: int) -> tuple[int, int]:
    """Its value, and where it ends. One of nine bytes, as only a rowid is here, is merely passed over."""
    value = 0
    for size in range(1, min(end - at, 9) + 1):
        byte = data[at + size - 1]
        value = (value << 7) | (byte & 0x7F)
        if byte < 0x80 or size == 9:
            return value, at + size
    return 0, end


@helper
def _size(serial: int) -> int:
    if serial >= _FIRST_BLOB:
        return (serial - _FIRST_BLOB) >> 1
    if serial >= _ZERO:
        return 0
    return serial if serial <= 4 else 6 if serial == 5 else 8


@kernel
def _read(
    data: NDArray[np.uint8],
    page_size: int,
    usable: int,
    columns: NDArray[np.int64],
    first_real: int,
    row: int,
    integers: NDArray[np.int64],
    reals: NDArray[np.float64],
) -> int:
    """Fill in from `row` on, and give the next, or -1.

    `integers` and `reals` are one array, so a stored float's bits are put in place as an integer.
    """
    for page in range(0, len(data), page_size):
        end, cells = page + usable, (data[page + 3] << 8) | data[page + 4]
        if data[page] != _LEAF or row + cells > integers.shape[1] or 8 + 2 * cells > usable:
            return -1
        for pointer in range(page + 8, page + 8 + 2 * cells, 2):
            payload, at = _varint(data, page + ((data[pointer] << 8) | data[pointer + 1]), end)
            _, record = _varint(data, at, end)
            header, at = _varint(data, record, end)
            if not 0 < header <= payload <= min(usable - 35, end - record):
                return -1
            value_at, column = record + header, 0
            for wanted in range(len(columns)):
                serial = size = 0
                while column <= columns[wanted]:
                    value_at += size
                    serial, at = _varint(data, at, record + header)  # a column added later is missing, and so null
                    size = _size(serial)
                    column += 1
                if not 0 <= serial <= _ONE or not record <= value_at <= end - size:
                    return -1
                value = np.int64(np.int8(data[value_at])) if size else np.int64(serial == _ONE)
                for offset in range(1, size):
                    value = (value << 8) | data[value_at + offset]
                value_at += size
                if serial in (_NULL, _REAL):
                    if wanted < first_real:
                        return -1
                    integers[wanted, row] = value if serial == _REAL else _NAN
                elif wanted >= first_real:
                    reals[wanted, row] = value
                else:
                    integers[wanted, row] = value
            row += 1
    return row
