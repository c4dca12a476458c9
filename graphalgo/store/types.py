"""Property types: which values each accepts, and how SQLite holds them."""

import json
import math
import numbers
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.errors import DataError, QueryError, quoted, unknown
from graphalgo.parameters import is_list

_TIME = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[ T](\d\d?)(:.*))?")
_UNSUPPORTED = re.compile(r"\b(decimal|point|blob)\b")
_INSTEAD = {
    "decimal": "double, or string to keep every digit",
    "point": "two properties of type double",
    "blob": "text, with the bytes in base64",
}


@dataclass(frozen=True)
class PropertyType:
    name: str
    family: str  # "number", "string", "time" or "list"
    affinity: str
    convert: Callable[[Any], object]  # a Python value to the stored one; raises TypeError or ValueError
    decode: Callable[[Any], object] | None = None  # and back, where they differ
    item: "PropertyType | None" = None  # of a list

    def encode(self, value: object) -> object:
        """The value as it is stored, or a DataError."""
        try:
            return None if value is None else self.convert(value)
        except (TypeError, ValueError, OverflowError) as error:
            reason = f": {error}" if str(error) else ""
            raise DataError(f"{quoted(value)} is not a valid {self.name}{reason}") from None


def _integer(low: int, high: int, value: Any) -> int | str:
    is_number = type(value) is int or isinstance(value, numbers.Real | np.bool_)  # the first is far quicker to test
    if not is_number or value % 1:
        raise TypeError
    if not low <= int(value) < high:
        raise ValueError(f"the range is {low:,} to {high - 1:,}")
    # SQLite's integers end below 2^63. Larger ones are 20 digits of text, which sort after them and in order.
    return int(value) if value < 2**63 else f"{int(value):020}"


def _double(value: Any) -> float:
    if not isinstance(value, float | int | numbers.Real):  # the first two are far quicker to test
        raise TypeError
    if math.isnan(value):
        raise ValueError("write null for a missing value")  # SQLite would make it null without a word
    return float(value)


def _float(value: Any) -> float:
    """Rounded to 32 bits, then held as the shortest decimal, so that 0.4 reads back and compares as 0.4."""
    return float(str(_floats([value])[0]))


def _floats(values: Any) -> NDArray[np.float32]:
    wide = np.array([_double(value) for value in _items(values)])
    with np.errstate(over="ignore"):
        narrow = wide.astype("<f4")
    if (np.isinf(narrow) != np.isinf(wide)).any():
        raise ValueError("it is too large for 32 bits")
    return narrow


def packed(vectors: NDArray[np.float32]) -> list[bytearray]:
    """Each row as a `float[]` is stored. Of the binary types, sqlite3 binds this one fastest."""
    whole, size = bytearray(vectors.astype("<f4", copy=False).data), 4 * vectors.shape[1]
    return [whole[start : start + size] for start in range(0, len(whole), size)]


def _string(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("put it in quotes" if isinstance(value, numbers.Real) else "")
    return str(value)


def _moment(value: Any) -> datetime:
    """A time with a zone becomes UTC."""
    if isinstance(value, date):
        value = value.isoformat()
    if not isinstance(value, str) or not (parts := _TIME.fullmatch(value.strip())):
        raise ValueError("write it as 2019-04-07 or 2019-04-07 08:30:00")
    clock = re.sub(r"(?<=[T:])(?=\d\b)", "0", f"T{parts[4]}{parts[5]}") if parts[4] else ""
    moment = datetime.fromisoformat(f"{parts[1]}-{parts[2]:0>2}-{parts[3]:0>2}{clock}")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _datetime(value: Any) -> str:
    return _moment(value).replace(tzinfo=None).isoformat(" ")


def _timestamp(value: Any) -> object:
    return _integer(
        -(2**63), 2**63, value if isinstance(value, numbers.Real) else math.floor(_moment(value).timestamp())
    )


def _items(value: Any) -> list[Any]:
    if not is_list(value):
        raise TypeError("it must be a list")
    return sorted(value) if isinstance(value, set) else list(value)


def _list(element: PropertyType, unique: bool, value: Any) -> str:
    items = [None if item is None else element.convert(item) for item in _items(value)]
    if element.decode:
        items = [None if item is None else element.decode(item) for item in items]
    return json.dumps(list(dict.fromkeys(items)) if unique else items, ensure_ascii=False)


_SCALARS = [
    PropertyType("int32", "number", "INTEGER", partial(_integer, -(2**31), 2**31)),
    PropertyType("uint32", "number", "INTEGER", partial(_integer, 0, 2**32)),
    PropertyType("int64", "number", "INTEGER", partial(_integer, -(2**63), 2**63)),
    PropertyType("uint64", "number", "", partial(_integer, 0, 2**64), int),
    PropertyType("float", "number", "REAL", _float),
    PropertyType("double", "number", "REAL", _double),
    PropertyType("string", "string", "TEXT", _string),
    PropertyType("text", "string", "TEXT", _string),
    PropertyType("datetime", "time", "TEXT", _datetime),
    PropertyType("timestamp", "time", "INTEGER", _timestamp),
]
TYPES = {scalar.name: scalar for scalar in _SCALARS} | {
    name: PropertyType(name, "list", "TEXT", partial(_list, scalar, unique), json.loads, scalar)
    for scalar in _SCALARS
    for name, unique in ((f"{scalar.name}[]", False), (f"set({scalar.name})", True))
}
TYPES["float[]"] = PropertyType(
    "float[]",
    "list",
    "BLOB",
    lambda value: _floats(value).tobytes(),
    partial(np.frombuffer, dtype="<f4"),
    TYPES["float"],
)


def property_type(name: str) -> PropertyType:
    key = name.lower().replace(" ", "")
    if lacking := _UNSUPPORTED.search(key):
        raise QueryError(f"the type {quoted(name)} is not supported; use {_INSTEAD[lacking[1]]}")
    if key not in TYPES:
        raise QueryError(unknown("type", name, TYPES))
    return TYPES[key]
