"""Prints tables to standard output, as their rows arrive."""

import io
import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
import orjson

from graphalgo import Database, LazyTable, Script
from graphalgo.errors import counted, printable

_FORMULA = re.compile(r"\s*(=|[-+@].*[(|!])", re.DOTALL)
_MEASURED_ROWS = 1000
_NARROWEST, _WIDE, _FEW_COLUMNS = 10, 120, 6
_GAP = "  "


class Printer:
    def __init__(self, format_: str) -> None:
        self._format, self._printed = format_, False
        self._on_terminal = sys.stdout.isatty()
        if isinstance(sys.stdout, io.TextIOWrapper) and not self._on_terminal:
            sys.stdout.reconfigure(encoding="utf-8", newline="", write_through=False)

    def run(self, database: Database, script: Script) -> None:
        for output in database.execute(script):
            for table in output.tables:
                if self._printed and not self._format.startswith("json"):
                    print()
                self._printed = True
                self._print(table, titled=len(output.tables) > 1)
            sys.stdout.flush()

    def _print(self, table: LazyTable, *, titled: bool) -> None:
        objects = (self._object(table.columns, row) for row in table.rows())
        if self._format == "jsonl":
            sys.stdout.writelines(f"{text}\n" for text in objects)
        elif self._format == "json":
            sys.stdout.write("[")
            sys.stdout.writelines(f",\n {text}" if index else text for index, text in enumerate(objects))
            sys.stdout.write("]\n")
        elif self._format == "table":
            width = shutil.get_terminal_size().columns if self._on_terminal else None
            sys.stdout.writelines(f"{line}\n" for line in chain([table.name] * titled, table_lines(table, width)))
        else:
            delimiter = "," if self._format == "csv" else "\t"
            for row in chain([table.columns], table.rows()):
                sys.stdout.write((delimiter.join(self._cell(value, delimiter) for value in row) or '""') + "\n")

    def _object(self, columns: Sequence[str], row: Sequence[object]) -> str:
        text = _json(dict(zip(columns, row, strict=True)))
        return json.dumps(json.loads(text)) if self._on_terminal and printable(text) != text else text

    def _cell(self, value: object, delimiter: str) -> str:
        """Quoted here, since the csv module is slow over a field as long as a vector."""
        text = "" if value is None else _text(value)
        if isinstance(value, str) and _FORMULA.match(text):
            text = f"'{text}"  # or a spreadsheet would run it
        text = printable(text) if self._on_terminal else text
        needs_quotes = any(mark in text for mark in (delimiter, '"', "\n", "\r"))
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def table_lines(table: LazyTable, width: int | None) -> Iterator[str]:
    """Aligned columns. Given a width, the widest cells are cut short to fit it."""
    from rich.cells import cell_len, set_cell_size

    rows = (
        [_text(value) if isinstance(value, np.ndarray) else printable(_text(value)) for value in row]
        for row in table.rows()
    )
    header, measured = [printable(name) for name in table.columns], list(islice(rows, _MEASURED_ROWS))
    natural = [max(map(cell_len, column)) for column in zip(header, *measured, strict=True)]
    if len(measured) == 1 and len(header) > _FEW_COLUMNS and sum(natural) > (width or _WIDE):
        side = max(map(cell_len, header))  # one wide row, such as a task's, reads better down the page
        yield from (set_cell_size(name, side) + _GAP + cell for name, cell in zip(header, measured[0], strict=True))
        return
    cap = _cap(natural, width) if width else sys.maxsize
    widths = [min(size, cap) for size in natural]

    def line(cells: Iterable[str]) -> str:
        cut = (
            cell if len(cell) <= cap // 2 or cell_len(cell) <= cap else set_cell_size(cell[:cap], cap - 1) + "…"
            for cell in cells
        )
        *padded, (last, _) = zip(cut, widths, strict=True)
        return "".join(cell + " " * (size - cell_len(cell)) + _GAP for cell, size in padded) + last

    yield line(header).rstrip(" ")
    yield line("-" * (size if width else min(size, _WIDE)) for size in widths)
    count = 0
    for row in chain(measured, rows):
        count += 1
        yield line(row).rstrip(" ")
    if width:
        yield counted(count, "row") + ("; --format jsonl shows long values whole" if widths != natural else "")


def _cap(natural: Sequence[int], width: int) -> int:
    """The widest that any column may be."""
    room = width - len(_GAP) * (len(natural) - 1)
    return next(
        (cap for cap in range(room, _NARROWEST, -1) if sum(min(size, cap) for size in natural) <= room), _NARROWEST
    )


def _text(value: object) -> str:
    if value is None or isinstance(value, list | tuple | dict | np.ndarray):
        return _json(value)
    return str(value)


def _json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
