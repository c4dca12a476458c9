"""A property's column: the type that holds all of it without loss, and its values as any type."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphalgo.errors import DataError, quoted
from graphalgo.formats.conversion import as_text
from graphalgo.formats.headers import Heading, element_type
from graphalgo.formats.numerals import Numerals, Reals, UnclearMarkError, are_int64, matches_all, odd_one, trimmed
from graphalgo.formats.options import ReadOptions
from graphalgo.formats.sheet import TEXT, Array, Sheet, mask
from graphalgo.graph import WEIGHT

_NUMBER_TYPES = ("int32", "uint32", "int64", "uint64", "float", "double")
_NOTHING = "null"  # the type of a column with no value
_ZONE_NAME = r"([0-9](?:Z|[+-][0-9:]{2,5}))\[[\w/+-]+]"  # Neo4j and Java write it after the offset


@dataclass(frozen=True)
class Unreadable:
    """Stands for a value that cannot be read as the wanted type."""

    cause: str
    asks: bool = False  # an option may settle it


class Column:
    """It is shown every batch before any is read."""

    def __init__(self, heading: Heading, sheet: Sheet, options: ReadOptions, *, optional: bool = False) -> None:
        self.heading, self.name = heading, heading.name
        self.is_weight = heading.name == WEIGHT and len(options.roles) == 2 and not heading.type
        self._sheet, self._optional = sheet, optional
        self._numerals = Numerals(options.decimal, sheet.usual_decimal)
        self._list_numerals = Numerals(options.decimal or ".", None)
        self._reals = Reals(
            allows_commas=(options.decimal or sheet.usual_decimal) == ",", is_told=options.decimal is not None
        )
        self._type = _NOTHING
        self._fits_double = True  # no integer so far is too long for one

    @cached_property
    def type(self) -> str:
        """For a new property. Whole weights today must not shut out fractions in the next file."""
        if self.heading.type or self.is_weight:
            return self.heading.type or "double"
        if self._type == "double" and self._sheet.is_text and not self._reals.fit(self._numerals.mark):
            if twins := self._reals.twins():
                self._note_text(" and ".join(map(quoted, twins)))
            return "string"
        if self._type.startswith("double") and not self._fits_double:
            return "string"
        return self._type.replace(_NOTHING, "string")

    @property
    def is_wanted(self) -> bool:
        """Spreadsheets save columns that have neither a name nor a value."""
        return not self._optional or self._type != _NOTHING

    def belongs_to(self, schema: str) -> bool:
        return self.heading.schemas is None or schema in self.heading.schemas

    def observe(self, cells: Array) -> None:
        if cells.null_count == len(cells):
            return
        if cells.type != TEXT:
            found = self._type_of(cells.type)
            self._fits_double &= _fits_double(cells)
        else:
            found = self._observe_text(cells)
        self._type = _common_type(self._type, found)

    def _observe_text(self, cells: Array) -> str:
        """The type that holds these without loss."""
        is_inferred = self._sheet.is_text and self._type != "string" and not (self.heading.type or self.is_weight)
        if not is_inferred and pc.all(pc.ascii_is_decimal(cells)).as_py():
            return "string"
        text = trimmed(cells)
        if is_inferred and text.null_count == len(text):
            return _NOTHING
        if is_inferred and are_int64(text):
            self._fits_double &= pc.max(pc.binary_length(text)).as_py() <= 15
            return "int64"
        self._numerals.observe(text)
        if is_inferred and self._reals.observe(text):
            return "double"
        if is_inferred and (odd := odd_one(text)) is not None:
            self._note_text(quoted(odd))
        return "string"

    def _note_text(self, cause: str) -> None:
        self._sheet.notes.append(f"{quoted(self.name)} is read as text, since it holds {cause}")

    def values(self, cells: Array, type_name: str) -> tuple[list[Any], bool]:
        """Python values for a property of this type, and whether they surely are of it. Some may be `Unreadable`."""
        if cells.null_count == len(cells):
            return [None] * len(cells), True
        if cells.type == TEXT and "time" in type_name:
            cells = pc.replace_substring_regex(cells, _ZONE_NAME, r"\1")
        if element := element_type(type_name):
            return self._lists(cells, element), False
        if type_name in ("string", "text"):
            values = cells.to_pylist()
            return values if cells.type == TEXT else [None if v is None else as_text(v) for v in values], True
        if type_name in _NUMBER_TYPES or (type_name == "timestamp" and _is_whole(cells)):
            return self._numbers(cells, type_name)
        return (trimmed(cells) if cells.type == TEXT else cells).to_pylist(), False

    def _numbers(self, cells: Array, type_name: str) -> tuple[list[Any], bool]:
        is_whole = type_name not in ("float", "double")
        if pa.types.is_boolean(cells.type):
            cells = cells.cast(pa.int64())
        elif pa.types.is_decimal(cells.type):
            cells = cells.cast(TEXT)
        if cells.type == TEXT:
            numbers = self._numerals.read(cells, whole=is_whole)
            if (
                self._numerals.mark == ","
                and (note := f"decimal commas in {quoted(self.name)}") not in self._sheet.notes
            ):
                self._sheet.notes.append(note)
            if numbers is None:
                return [self._number(self._numerals, cell, whole=is_whole) for cell in cells.to_pylist()], False
            cells = numbers
        if pa.types.is_integer(cells.type) and type_name == "double":
            cells = cells.cast(pa.float64(), safe=False)
        is_real = pa.types.is_floating(cells.type)
        if not is_real and not pa.types.is_integer(cells.type):
            return cells.to_pylist(), False
        if is_real:
            is_sure = type_name == "double" and not pc.any(pc.is_nan(cells)).as_py()
        else:
            is_sure = "int" in type_name and _is_within(cells, np.iinfo(type_name))
        # Through numpy is several times as fast.
        return cells.to_pylist() if cells.null_count else cells.to_numpy().tolist(), is_sure

    def _number(self, numerals: Numerals, text: str | None, *, whole: bool) -> object:
        try:
            return None if text is None else numerals.read_one(text, whole=whole)
        except UnclearMarkError as error:
            return Unreadable(f"{quoted(self.name)} is {quoted(text)}, and {error}", asks=True)
        except ValueError:
            return Unreadable(f"{quoted(self.name)} must be a number, not {quoted(text)}")

    def _lists(self, cells: Array, element: str) -> list[Any]:
        if element == "float" and (vectors := _vectors(cells)) is not None:
            return vectors
        if cells.type != TEXT:
            lists = cells.to_pylist()
            if element in ("string", "text"):
                return [
                    [v if v is None else as_text(v) for v in row] if isinstance(row, list) else row for row in lists
                ]
            return list(lists)
        return [None if text is None else self._list(text.strip(), element) for text in cells.to_pylist()]

    def _list(self, text: str, element: str) -> object:
        """`[a,b]`, where an empty slot is null; or JSON; or the elements alone."""
        if self._sheet.exported or (text.startswith('["') and text.endswith('"]')):
            try:
                return json.loads(text)
            except (ValueError, RecursionError):
                return Unreadable(f"{quoted(self.name)} must be a list, not {quoted(text)}")
        inside, separator = (text[1:-1], ",") if text[:1] + text[-1:] == "[]" else (text, self.heading.separator)
        slots = [slot.strip() or None for slot in inside.split(separator)] if inside.strip() else []
        if element not in _NUMBER_TYPES and not (element == "timestamp" and all(map(str.isdigit, filter(None, slots)))):
            return slots
        items = [self._number(self._list_numerals, slot, whole=element not in ("float", "double")) for slot in slots]
        return next((item for item in items if isinstance(item, Unreadable)), items)

    def _type_of(self, arrow: Any) -> str:
        """What has no type of its own, such as a map or a decimal, is kept as text."""
        kinds = pa.types
        if _is_list(arrow):
            return "string" if kinds.is_nested(arrow.value_type) else f"{self._type_of(arrow.value_type)}[]"
        if kinds.is_integer(arrow) or kinds.is_boolean(arrow):
            return "uint64" if kinds.is_uint64(arrow) else "int64"
        if kinds.is_floating(arrow):
            return "float" if kinds.is_float32(arrow) else "double"
        if kinds.is_timestamp(arrow) or kinds.is_date(arrow):
            return "datetime"
        if kinds.is_binary(arrow) or kinds.is_large_binary(arrow) or kinds.is_fixed_size_binary(arrow):
            raise DataError(
                f"{self._sheet.faults.origin}: the column {quoted(self.name)} holds bytes; leave it out with columns:"
                " and '_ignore'"
            )
        return _NOTHING if kinds.is_null(arrow) else "string"


def _common_type(one: str, other: str) -> str:
    if one == other or _NOTHING in (one, other):
        return other if one == _NOTHING else one
    if one.endswith("[]") and other.endswith("[]"):
        return _common_type(one[:-2], other[:-2]) + "[]"
    return "double" if {one, other} <= {"int64", "float", "double"} else "string"


def _is_list(arrow: Any) -> bool:
    return bool(pa.types.is_list(arrow) or pa.types.is_large_list(arrow) or pa.types.is_fixed_size_list(arrow))


def _is_whole(cells: Array) -> bool:
    return matches_all(trimmed(cells), "^-?[0-9]+$") if cells.type == TEXT else bool(pa.types.is_integer(cells.type))


def _is_within(cells: Array, limits: Any) -> bool:
    """And within SQLite's integers."""
    low, high = pc.min_max(cells).as_py().values()
    return low is None or limits.min <= low <= high <= min(limits.max, 2**63 - 1)


def _fits_double(cells: Array) -> bool:
    cells = cells.flatten() if _is_list(cells.type) else cells
    return not pa.types.is_integer(cells.type) or all(
        abs(end or 0) <= 2**53 for end in pc.min_max(cells).as_py().values()
    )


def _vectors(cells: Array) -> list[Any] | None:
    """Each row as a float32 array, if all are lists of finite numbers: many times as fast as the general way."""
    if cells.type == TEXT:
        cells = pc.split_pattern(pc.ascii_trim(cells, "[] "), ",")
    if not _is_list(cells.type):
        return None
    try:
        flat = cells.flatten()
        flat = (pc.ascii_trim(flat, " ") if flat.type == TEXT else flat).cast(pa.float32())
    except pa.ArrowException:
        return None
    if not mask(pc.is_finite(flat)).all():
        return None
    rows = np.split(flat.to_numpy(), np.cumsum(pc.list_value_length(cells).fill_null(0).to_numpy())[:-1])
    return [row if is_valid else None for row, is_valid in zip(rows, mask(cells.is_valid()), strict=True)]
