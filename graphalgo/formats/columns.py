"""A property's column: the type that holds all of it without loss, and its values."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphalgo.errors import DataError, quoted
from graphalgo.formats.grid import Array, Grid

_NUMBER = r"^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[iI]nf(inity)?)$"
# Leading zeros, a plus sign or more digits than fit would be lost in a number: such a column stays text.
_LOSSLESS = {
    "int64": r"^(0|-?[1-9][0-9]{0,17})$",
    "double": r"^-?((0|[1-9][0-9]{0,14})(\.[0-9]+)?|\.[0-9]+)([eE][+-]?[0-9]{1,2})?$",
}
_THOUSANDS = r"^[^,]*$|^-?[1-9][0-9]{0,2},[0-9]{3}$"


def is_number(text: str) -> bool:
    return re.match(_NUMBER, text.replace(",", ".")) is not None


def looks_numeric(cells: Array) -> bool:
    """Whether a column of text starts with numbers."""
    sample = [cell.strip() for cell in cells[:1000].to_pylist() if cell]
    return bool(sample) and all(map(is_number, sample))


@dataclass(frozen=True)
class Column:
    name: str
    cells: Array
    grid: Grid

    @cached_property
    def inferred_type(self) -> str:
        if not self.grid.is_text:
            return self._type_of(self.cells.type)
        # Outside a file of semicolons, `1,2` is as likely a list as a number.
        text = self._plain_digits if self.grid.delimiter == ";" else self._trimmed
        return next((name for name, pattern in _LOSSLESS.items() if _all(text, pattern)), "string")

    def first_non_number(self) -> int | None:
        """The row of the first value that is neither a number nor missing."""
        if pa.types.is_floating(self.cells.type):
            wrong = pc.is_nan(self.cells)
        elif self._is_string:
            wrong = pc.invert(pc.match_substring_regex(self._plain_digits, _NUMBER))
        elif self.inferred_type in ("int64", "uint64"):
            return None
        else:
            wrong = self.cells.is_valid()
        row: int = pc.index(wrong, True).as_py()
        return None if row < 0 else row

    def numbers(self, *, whole: bool = False) -> Array:
        """The values of a column that has only numbers. With `whole`, integers are read exactly."""
        if not self._is_string:
            return self.cells.cast(pa.int64()) if pa.types.is_boolean(self.cells.type) else self.cells
        if whole and _all(self._plain_digits, r"^-?[0-9]+$"):
            for integer in (pa.int64(), pa.uint64()):
                try:
                    return self._plain_digits.cast(integer)
                except pa.ArrowInvalid:
                    continue
        return self._plain_digits.cast(pa.float64())

    def values(self, type_name: str) -> list[Any]:
        """Python values for a property of this type. Text is read as numbers only where the type wants them."""
        is_integer = "int" in type_name or (type_name == "timestamp" and self.inferred_type == "int64")
        cells = self.cells
        if (is_integer or type_name in ("float", "double")) and type_name.isalnum():
            if (row := self.first_non_number()) is not None:
                raise self.grid.error(row, f"{quoted(self.name)} must be a number, not {quoted(cells[row].as_py())}")
            cells = self.numbers(whole=is_integer)
            cells = cells if is_integer else cells.cast(pa.float64(), safe=False)
            self._note_separators()
        # Through numpy is several times as fast.
        plain = not cells.null_count and (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))
        return list(cells.to_numpy().tolist() if plain else cells.to_pylist())

    def _note_separators(self) -> None:
        if not self._is_string:
            return
        if pc.any(pc.match_substring(self.cells, ",")).as_py():
            self.grid.notes.append(f"decimal commas in {quoted(self.name)}")
        elif self.grid.delimiter == ";" and pc.any(pc.match_substring(self.cells, ".")).as_py():
            self.grid.notes.append(f"points in {quoted(self.name)} are decimal points, not thousands separators")

    @property
    def _is_string(self) -> bool:
        return bool(pa.types.is_string(self.cells.type) or pa.types.is_large_string(self.cells.type))

    @cached_property
    def _trimmed(self) -> Array:
        return pc.ascii_trim_whitespace(self.cells)

    @cached_property
    def _plain_digits(self) -> Array:
        """The text without padding, and with a point for a decimal comma. `1,234` could be either of two numbers."""
        text = self._trimmed
        if not pc.any(pc.match_substring(text, ",")).as_py() or pc.any(pc.match_substring(text, ".")).as_py():
            return text
        if self.grid.delimiter != ";" and _all(text, _THOUSANDS):
            return text
        return pc.replace_substring(text, ",", ".")

    def _type_of(self, arrow: Any) -> str:
        kinds = pa.types
        if kinds.is_list(arrow) or kinds.is_large_list(arrow) or kinds.is_fixed_size_list(arrow):
            if not (element := self._type_of(arrow.value_type)).endswith("]"):
                return f"{element}[]"
        elif kinds.is_integer(arrow) or kinds.is_boolean(arrow):
            return "uint64" if kinds.is_uint64(arrow) else "int64"
        elif kinds.is_floating(arrow):
            return "float" if kinds.is_float32(arrow) else "double"
        elif kinds.is_timestamp(arrow) or kinds.is_date(arrow):
            return "datetime"
        elif kinds.is_string(arrow) or kinds.is_large_string(arrow) or kinds.is_null(arrow):
            return "string"
        raise DataError(f"the column {quoted(self.name)} holds {arrow}, which no property type can")


def _all(text: Array, pattern: str) -> bool:
    """Whether there are values, and every one matches. The first few usually settle it."""
    if pc.all(pc.match_substring_regex(text[:100], pattern)).as_py() is False:
        return False
    return bool(pc.all(pc.match_substring_regex(text, pattern)).as_py())
