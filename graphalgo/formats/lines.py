"""Writes an algorithm's rows as a file, a line for each."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from string import Formatter
from typing import Any

import numpy as np

from graphalgo.formats.cells import csv_cell
from graphalgo.formats.outputs import opened

_ROWS = 2**16


def write_lines(path: Path, tables: Iterable[tuple[str, Mapping[str, Any]]]) -> None:
    """Each table is a template, such as "{a}:{b}", and its columns. Each item of a list is followed by a comma."""
    with opened(path) as file:
        for template, columns in tables:
            parts = list(Formatter().parse(template))
            line = "".join(text + ("" if name is None else "{}") for text, name, _, _ in parts) + "\n"
            used = [columns[name] for _, name, _, _ in parts if name is not None]
            for start in range(0, len(used[0]), _ROWS):
                cells = (_cells(column[start : start + _ROWS]) for column in used)
                file.write("".join(map(line.format, *cells)).encode())


def _cells(column: Any) -> Iterable[object]:
    return column.tolist() if isinstance(column, np.ndarray) else map(_cell, column)


def _cell(value: object) -> object:
    if isinstance(value, list):
        return "".join(f"{_cell(item)}," for item in value)
    return csv_cell(value) if isinstance(value, str) else "" if value is None else value
