"""Prints tables as their rows arrive."""

import io
import shutil
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, TextIO

from graphalgo.cli.style import styled
from graphalgo.errors import printable

if TYPE_CHECKING:
    from graphalgo import Database, LazyTable, Output, Script

FORMATS = ("table", "csv", "tsv", "json", "jsonl")


class Printer:
    """Prints to standard output, or to `file`. Only a table on a terminal is ever cut short."""

    def __init__(
        self, format_: str, file: TextIO | None = None, *, most_rows: int | None = None, in_shell: bool = False
    ) -> None:
        self.format, self._file, self._printed = format_, file or sys.stdout, False
        self._most_rows, self._format_switch = most_rows, ".format" if in_shell else "--format"
        self._on_terminal = self._file.isatty()
        if isinstance(self._file, io.TextIOWrapper) and not self._on_terminal:
            self._file.reconfigure(encoding="utf-8", newline="", write_through=False)

    def run(self, database: "Database", script: "Script") -> None:
        for output in database.execute(script):
            self._print(output)
            del output  # or a write would first fetch the rows that were not shown

    def _print(self, output: "Output") -> None:
        for table in output.tables:
            if self._printed and not self.format.startswith("json"):
                self._file.write("\n")
            self._printed = True
            evident = len(output.tables) == 1 or (self._on_terminal and table.columns == (table.name,))
            title = [printable(table.name)] if self.format == "table" and not evident else []
            self._file.writelines(f"{line}\n" for line in chain(title, self._lines(table)))
        self._file.flush()

    def _lines(self, table: "LazyTable") -> Iterable[str]:
        from graphalgo.display import aligned, records

        match self.format:
            case "table":
                return self._fitted(table) if self._on_terminal else aligned.aligned_lines(table)
            case "json":
                return records.array_lines(table, for_terminal=self._on_terminal)
            case "jsonl":
                return records.object_lines(table, for_terminal=self._on_terminal)
        return records.delimited_lines(table, "," if self.format == "csv" else "\t", for_terminal=self._on_terminal)

    def _fitted(self, table: "LazyTable") -> Iterator[str]:
        from graphalgo.display.fitted import Fitted

        fitted = Fitted(
            table, shutil.get_terminal_size().columns, self._most_rows, lambda text: styled(text, bold=True)
        )
        yield from fitted.lines()
        note = fitted.note()
        remedies = [".rows all"] * fitted.more_rows + [f"{self._format_switch} jsonl"] * fitted.shortened
        yield styled(f"{note}; see {' or '.join(remedies)}" if remedies else note, dim=True)
