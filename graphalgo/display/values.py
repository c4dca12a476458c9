"""One value as text: whole, or cut short for a reader."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson
from rich.cells import cell_len, set_cell_size

from graphalgo.errors import printable

_LONGEST = 2000  # characters of a value that a reader is ever shown
_SHORT_VECTOR, _VECTOR_START = 6, 4


def as_json(value: object) -> str:
    """JSON has no word for infinity, so that is written as a number which overflows to it.

    >>> as_json([float("-inf"), None, 2**70])
    '[-1e999,null,1180591620717411303424]'
    """
    try:
        text = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)
        if b"null" not in text:
            return text.decode()
    except orjson.JSONEncodeError:
        pass
    return orjson.dumps(_spelt_out(value), option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _spelt_out(value: Any) -> object:
    """The value, with the numbers that orjson would drop or refuse already written."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict):
        return {key: _spelt_out(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf" and np.isfinite(value).all():
        return np.ascontiguousarray(value)
    if isinstance(value, list | tuple | np.ndarray):
        return [_spelt_out(item) for item in value]
    if isinstance(value, float | np.floating) and math.isinf(value):
        return orjson.Fragment("1e999" if value > 0 else "-1e999")
    return orjson.Fragment(str(value)) if type(value) is int else value


def as_text(value: object) -> str:
    if value is None or isinstance(value, list | tuple | dict | np.ndarray):
        return as_json(value)
    return str(value)


def as_texts(column: Any, null: str) -> Sequence[str]:
    """`as_text` for a column of a batch, with a word of its own for null."""
    if isinstance(column, np.ndarray) and column.ndim == 2 and column.dtype.kind in "if" and len(column):
        return [f"[{row}]" for row in as_json(column)[2:-2].split("],[")]
    values = column.tolist() if isinstance(column, np.ndarray) and column.ndim == 1 else column
    if set(map(type, values)) <= {str, int, float, type(None)}:
        return [null if value is None else str(value) for value in values]
    return [null if value is None else as_text(value) for value in values]


def printables(texts: Sequence[str]) -> Sequence[str]:
    return texts if "".join(texts).isprintable() else list(map(printable, texts))


def _route(value: dict[str, Any]) -> str | None:
    """A path as its ids and the directions of its edges, or None for any other map."""
    if list(value) != ["nodes", "edges"]:
        return None
    try:
        first, *others = value["nodes"]
        steps = zip(value["edges"], others, strict=True)
        return "".join(
            [first["_id"], *(f" {'->' if edge['_to'] == node['_id'] else '<-'} {node['_id']}" for edge, node in steps)]
        )
    except (TypeError, KeyError, ValueError):
        return None


class Cell(NamedTuple):
    """A value for a reader, with its control characters spelt out."""

    text: str
    ending: str = "…"  # stands for what is cut off
    whole: bool = True
    number: bool = False

    @classmethod
    def of(cls, value: Any, *, spelt_vector: bool = False) -> "Cell":
        """
        >>> Cell.of(np.arange(1, 129) / 7).text
        '[0.143, 0.286, 0.429, 0.571, … 128 values]'
        """
        if isinstance(value, int | float):
            return cls(str(value), number=True)
        if isinstance(value, dict) and (route := _route(value)):
            return cls._of_text(route, "…")._replace(whole=False)
        if spelt_vector and isinstance(value, str) and value.count(",") >= _SHORT_VECTOR:
            start = printable(",".join(value[:_LONGEST].split(",")[:2]))
            return cls._start_of(f"{start},", f"… {value.count(',') + 1:,} values")
        if not isinstance(value, list | tuple | np.ndarray) or len(value) <= _SHORT_VECTOR:
            return cls._of_text(as_text(value), "…")
        ending = f"… {len(value):,} values]"
        if all(isinstance(item, float | np.floating) for item in value[:_VECTOR_START]):
            return cls._start_of("[" + "".join(f"{item:.3g}, " for item in value[:_VECTOR_START]), ending)
        return cls._of_text(as_json(value[:_LONGEST]), ending)

    @classmethod
    def _of_text(cls, text: str, ending: str) -> "Cell":
        shown = printable(text[:_LONGEST])
        return cls(shown, ending) if len(text) <= _LONGEST else cls._start_of(shown, ending)

    @classmethod
    def _start_of(cls, start: str, ending: str) -> "Cell":
        return cls(start + ending, ending, whole=False)

    @property
    def width(self) -> int:
        return cell_len(self.text)

    def cut(self, width: int) -> "Cell":
        """No wider than this, unless it is a number: part of one would mislead."""
        if self.number or self.width <= width:
            return self
        ending = self.ending if len(self.ending) < width else "…"
        return self._start_of(set_cell_size(self.text, width - len(ending)), ending)
