"""Tables for programs to read. Nothing is cut short."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from graphalgo.display.values import as_json, as_texts, printables
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import printable
from graphalgo.formats.cells import csv_cells

_BEYOND_ASCII = re.compile("[^ -~]")


def delimited_lines(table: LazyTable, delimiter: str, *, for_terminal: bool) -> Iterator[str]:
    def cells(column: Any) -> Sequence[str]:
        texts = printables(as_texts(column, "")) if for_terminal else as_texts(column, "")
        # What a number or a list is spelt as never starts a formula.
        return csv_cells(
            texts, delimiter, for_spreadsheet=not isinstance(column, np.ndarray) or column.dtype.kind not in "if"
        )

    for batch in chain([[[name] for name in table.columns]], table.small_batches()):
        yield from (line or '""' for line in map(delimiter.join, zip(*map(cells, batch), strict=True)))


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
