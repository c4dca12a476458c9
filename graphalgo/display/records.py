"""Tables for programs to read. Nothing is cut short."""

import re
from collections.abc import Iterator
from itertools import chain

from graphalgo.display.values import as_json, as_text
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import printable
from graphalgo.formats.cells import csv_cell, spreadsheet_cell

_BEYOND_ASCII = re.compile("[^ -~]")


def delimited_lines(table: LazyTable, delimiter: str, *, for_terminal: bool) -> Iterator[str]:
    def cell(value: object) -> str:
        text = "" if value is None else as_text(value)
        quote = spreadsheet_cell if isinstance(value, str) else csv_cell
        return quote(printable(text) if for_terminal else text, delimiter)

    return (delimiter.join(map(cell, row)) or '""' for row in chain([table.columns], table.rows()))


def object_lines(table: LazyTable, *, for_terminal: bool) -> Iterator[str]:
    for row in table.rows():
        text = as_json(dict(zip(table.columns, row, strict=True)))
        yield _BEYOND_ASCII.sub(_escaped, text) if for_terminal else text


def array_lines(table: LazyTable, *, for_terminal: bool) -> Iterator[str]:
    objects = object_lines(table, for_terminal=for_terminal)
    line = "[" + next(objects, "")
    for text in objects:
        yield f"{line},"
        line = f" {text}"
    yield f"{line}]"


def _escaped(found: re.Match[str]) -> str:
    """JSON lets some control characters stand as they are, and a terminal would obey them."""
    return found[0] if printable(found[0]) == found[0] else f"\\u{ord(found[0]):04x}"
