"""Reads a delimited text file into a grid of strings."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from graphalgo.errors import DataError, ParameterError, counted, excerpt, printable, quoted, reason
from graphalgo.formats.dialect import Dialect, line_of, sniff
from graphalgo.formats.grid import Array, Grid
from graphalgo.formats.headers import is_usual_header
from graphalgo.formats.options import EdgeOptions, ReadOptions
from graphalgo.graph import WEIGHT

MAX_COLUMNS = 1000
_OTHER_FORMATS = re.compile(r"\.(mtx|gml|graphml|gexf|mat|adjlist|parquet|xlsx?|jsonl?|npz|zip|xz|net)")
_BRACKETED = re.compile(r'\s*([\[{]\s*[\[{("]|[\[(][^][()\n]*,[^][()\n]*[])],?\s)')
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


def read_delimited(path: Path, options: ReadOptions) -> Grid:
    origin = printable(str(path))
    suffix = (path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path).suffix.lower()
    if _OTHER_FORMATS.fullmatch(suffix) and not options.format:
        raise DataError(
            f"{origin}: {suffix} files are not supported yet; if this is delimited text, give format: 'text'"
        )
    text = _read_text(path, origin, options.encoding)
    if text.startswith("%%MatrixMarket"):
        raise DataError(f"{origin}: Matrix Market files are not supported yet")
    if _BRACKETED.match(text) and not options.format:
        raise DataError(f"{origin}: this looks like JSON or Python; if it is delimited text, give format: 'text'")
    file = _File(origin, sniff(text, origin, options), may_lack_weight=isinstance(options, EdgeOptions))
    grid = Grid(
        origin,
        file.columns(),
        None,
        file.complain,
        is_text=True,
        delimiter=file.dialect.delimiter,
        two_sided=re.match(r"% *bip\b", text) is not None,  # KONECT's mark
        notes=file.dialect.notes,
    )
    return _without_empty_rows(grid)


def _read_text(path: Path, origin: str, encoding: str) -> str:
    try:
        with path.open("rb") as file:
            compression = _COMPRESSIONS.get(path.suffix.lower())
            data: bytes = pa.input_stream(file, compression).read() if compression else file.read()
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        shown = data[data.rfind(b"\n", 0, error.start) + 1 :][:200].partition(b"\n")[0].decode(encoding, "replace")
        raise DataError(
            f"{origin}, line {line}: this is not {encoding} text; give encoding: 'cp1252'"
            f" or 'utf-16'\n  {excerpt(shown)}"
        ) from None
    except LookupError:
        raise ParameterError(f"unknown encoding {quoted(encoding)}", "encoding") from None
    except (OSError, ValueError) as error:
        raise DataError(f"{origin}: cannot be read: {reason(error)}") from None


@dataclass(frozen=True)
class _File:
    """Arrow reads a regular file. Python's reader, which knows line numbers, reads the rest and places errors."""

    origin: str
    dialect: Dialect
    may_lack_weight: bool

    def columns(self) -> list[Array]:
        sample = [row for _, row in self.dialect.sample()]
        if not sample:
            list(self._records())
            return []
        width = self._width(sample)
        if not self.dialect.padded:
            if '"' in self.dialect.text:  # Arrow lets an unclosed quote swallow the rest of the file
                for _ in self._records():
                    pass
            try:
                return self._by_arrow(width)
            except pa.ArrowInvalid:
                pass
        rows = [self._fitted(line, row, width, sample[0]) for line, row in self._records()]
        return [pa.array([row[column] or None for row in rows], pa.large_string()) for column in range(width)]

    def complain(self, row: int, message: str) -> DataError:
        return self._error(next(islice(self._records(), row, None))[0], message)

    def _width(self, sample: list[list[str]]) -> int:
        widths = Counter(len(row) for row in sample)
        if max(widths) > MAX_COLUMNS:
            raise DataError(f"{self.origin}: a file may have {MAX_COLUMNS:,} columns, and this has {max(widths):,}")
        if is_usual_header(sample[0]):
            return len(sample[0])
        return 3 if self.may_lack_weight and set(widths) == {2, 3} else widths.most_common(1)[0][0]

    def _by_arrow(self, width: int) -> list[Array]:
        names = [str(column) for column in range(width)]
        # A copy that Arrow owns: its threads would abort the process by freeing Python's memory during exit.
        copy = pa.BufferOutputStream()
        copy.write(self.dialect.text.encode())
        table = pyarrow.csv.read_csv(
            pa.BufferReader(copy.getvalue()),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=self.dialect.delimiter, newlines_in_values='"' in self.dialect.text),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()), strings_can_be_null=True, null_values=[""]
            ),
        )
        return [column.combine_chunks() for column in table.columns]

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        for line, row in self.dialect.records():
            if isinstance(row, csv.Error):
                cause = (
                    "a quote opens and never closes" if "end of data" in str(row) else f"bad quoting or field: {row}"
                )
                raise self._error(line, printable(cause))
            yield line, row

    def _fitted(self, line: int, row: list[str], width: int, first: list[str]) -> list[str]:
        if not any(map(str.strip, row)):
            return [""] * width
        if len(row) >= width and not any(row[width:]):
            return row
        if (
            self.may_lack_weight
            and (len(row), width) == (2, 3)
            and (first[-1].lower() == WEIGHT or not is_usual_header(first))
        ):
            return [*row, ""]
        raise self._error(line, f"expected {counted(width, 'field')}, found {len(row)}")

    def _error(self, line: int, message: str) -> DataError:
        shown = excerpt(line_of(self.dialect.text, line).replace("\t", " "))
        return DataError(f"{self.origin}, line {line}: {message}\n  {shown}")


def _without_empty_rows(grid: Grid) -> Grid:
    """Spreadsheets save them as bare delimiters."""
    if not grid.columns or not all(column.null_count for column in grid.columns):
        return grid
    return grid.keep(np.any([column.is_valid() for column in grid.columns], axis=0))
