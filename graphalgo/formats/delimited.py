"""Reads delimited text, a block at a time. Arrow reads a regular block, and Python's reader the rest."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphalgo.errors import DataError, counted, printable
from graphalgo.formats.cells import restored
from graphalgo.formats.dialect import KONECT, MAX_COLUMNS, MAX_FIELD, Dialect, long_fields, sniff
from graphalgo.formats.faults import Faults
from graphalgo.formats.headers import is_usual_header
from graphalgo.formats.inputs import InputFile, line_breaks
from graphalgo.formats.options import EdgeOptions, OptionNeededError
from graphalgo.formats.sheet import TEXT, Array, Batch, Record, Sheet, mask
from graphalgo.graph import WEIGHT

_KONECT_COLUMNS = ["_from", "_to", WEIGHT, "timestamp"]
_QUOTED_TEXT = '"(?:[^"]|"")*'  # up to the closing quote


def read_delimited(file: InputFile) -> Sheet:
    options, faults = file.options, file.faults()
    with closing(file.blocks()) as blocks:
        _, head = next(blocks, (1, ""))
    if head.count("\0") > len(head) / 4:
        raise OptionNeededError(f"{file.origin}: it is full of NULs; if it is text, give encoding: 'utf-16-le'")
    dialect = sniff(head, faults, options)
    sample = [row for _, row in dialect.sample(head)]
    notes = [dialect.description]
    if dialect.first_line > 1:
        notes.append(f"lines above line {dialect.first_line} skipped")
    is_edges = isinstance(options, EdgeOptions)
    header = sample[0] if sample and is_usual_header(sample[0]) else None
    may_ask = dialect.delimiter in " \t" and not options.format
    width = _width(sample, header, file.origin, is_edges=is_edges, may_ask=may_ask)
    if header:
        has_optional_weight = width == 3 and header[-1].lower() == WEIGHT
    else:
        has_optional_weight = width == 3 or (width == 2 and not options.columns)
    reader = _Reader(dialect, faults, width, has_optional_weight=is_edges and has_optional_weight)
    konect = KONECT.match(head) if is_edges else None
    names = _KONECT_COLUMNS[:width] if konect and 2 <= width <= 4 else _names_in_comment(head, dialect, width)
    return Sheet(
        reader.batches(file, notes),
        faults,
        None if options.header or header else names,
        is_text=True,
        usual_decimal="," if dialect.delimiter == ";" and not dialect.exported else ".",
        exported=dialect.exported,
        sides=("left:", "right:") if konect and konect[1] == "bip" else None,
        notes=notes,
    )


def _width(sample: list[list[str]], header: list[str] | None, origin: str, *, is_edges: bool, may_ask: bool) -> int:
    widths = Counter(map(len, sample)) or Counter([1])
    if max(widths) > MAX_COLUMNS:
        raise DataError(f"{origin}: a file may have {MAX_COLUMNS:,} columns, and this has more")
    if header:
        return len(header)
    ((usual, count),) = widths.most_common(1)
    if is_edges and may_ask and len(widths) > 3 and count < len(sample) / 2:
        raise OptionNeededError(
            f"{origin}: its lines have {min(widths)} to {max(widths)} fields; if each is a node and its neighbours,"
            " give format: 'adjlist'"
        )
    return 3 if is_edges and set(widths) == {2, 3} else usual


def _names_in_comment(head: str, dialect: Dialect, width: int) -> list[str] | None:
    """SNAP and numpy put the header in the last of the comments at the top. Three columns need none."""
    comments = re.match(r"(?:[#%] ([^\r\n]*)[\r\n]+|[#%][\r\n]+)+", head) if width > 3 else None
    if not comments or not comments[1] or dialect.comments is False:
        return None
    names = comments[1].split() if dialect.delimiter in " \t" else comments[1].split(dialect.delimiter)
    names = [name.strip() for name in names]
    return names if len(names) == width and is_usual_header(names) else None


@dataclass(frozen=True)
class _Reader:
    dialect: Dialect
    faults: Faults
    width: int  # of the rows at the top
    has_optional_weight: bool  # so any row may have two fields or three

    @property
    def _columns(self) -> int:
        return 3 if self.has_optional_weight else self.width

    def batches(self, file: InputFile, notes: list[str]) -> Iterator[Batch]:
        comments = 0
        for line, block in file.blocks(self._ends_inside_quotes, self.dialect.first_line):
            text, blanked = self.dialect.plain(block)
            comments += blanked
            regular = (self._by_arrow(line, text, width) for width in sorted({self.width, self._columns}))
            batch = next(filter(None, regular), None) or self._by_python(line, text)
            if all(column.null_count for column in batch.columns):  # spreadsheets save empty rows as bare delimiters
                batch = batch.keep(np.any([mask(column.is_valid()) for column in batch.columns], axis=0))
            yield (
                Batch([_restored(column) for column in batch.columns], batch.lines) if self.dialect.exported else batch
            )
        if comments:
            notes.append(f"{counted(comments, 'comment line')} skipped")

    @property
    def _ends(self) -> str:
        """The characters that end a field, for a pattern."""
        return rf"\x{ord(self.dialect.delimiter):02x}\r\n"

    def _ends_inside_quotes(self, text: str) -> bool:
        if '"' not in text or len(text) > MAX_FIELD:
            return False
        field = f'(?:{_QUOTED_TEXT}")?(?:[^"{self._ends}][^{self._ends}]*)?'
        padding = " *" if self.dialect.padded else ""
        return _matches(text, f"^(?:{field}[{self._ends}]{padding})*{_QUOTED_TEXT}$")

    def _by_arrow(self, line: int, text: str, width: int) -> Batch | None:
        """None if the block is irregular."""
        has_quotes = '"' in text
        field = f'(?:{_QUOTED_TEXT}"|[^"{self._ends}][^{self._ends}]*)?'
        # Arrow forgives bad quoting, and drops a byte-order mark at the start of any block.
        if has_quotes and (self.dialect.padded or not _matches(text, f"^(?:{field}[{self._ends}])*{field}$")):
            return None
        if text.startswith("\ufeff"):
            return None
        names = [str(column) for column in range(width)]
        # A copy that Arrow owns: its threads would abort the process by freeing Python's memory during exit.
        copy = pa.BufferOutputStream()
        copy.write(text.encode())
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(copy.getvalue()),
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=min(4 * len(text) + 1, 2**30)
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.dialect.delimiter, newlines_in_values=has_quotes, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, TEXT),
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=not self.dialect.exported,
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = [column.combine_chunks() for column in table.columns]
        lines = line + np.arange(len(table))
        if has_quotes and line_breaks(text) + (text[-1] not in "\r\n") > len(table):
            breaks = sum(pc.count_substring_regex(column, "\r\n?|\n").fill_null(0).to_numpy() for column in columns)
            lines += np.cumsum(breaks) - breaks
        columns = [_unpadded(column) for column in columns] if self.dialect.padded else columns
        return Batch(columns + [pa.nulls(len(table))] * (self._columns - width), lines)

    def _by_python(self, first: int, text: str) -> Batch:
        lines = io.StringIO(text, newline="").readlines()
        records: list[Record] = []
        empty_strings: list[tuple[int, int]] = []
        with long_fields():
            for start, end, row in self._rows(first, lines):
                if fitted := self._fitted(first + start, row):
                    if self.dialect.exported:
                        empty_strings += [(len(records), at) for at in self._quoted_empties("".join(lines[start:end]))]
                    records.append((first + start, fitted))
        return _with_empty_strings(Batch.of_records(records, self._columns), empty_strings)

    def _rows(self, first: int, lines: list[str]) -> Iterator[tuple[int, int, list[str]]]:
        """Each row after the range of its lines. After bad quoting, reading goes on at the next line."""
        start = 0
        while start < len(lines):
            offset = start
            reader = self.dialect.reader((lines[at] for at in range(offset, len(lines))), strict=True)
            try:
                for row in reader:
                    yield start, offset + reader.line_num, row
                    start = offset + reader.line_num
            except csv.Error as error:
                unclosed = "end of data" in str(error) or "field limit" in str(error)
                cause = "a quote opens and never closes" if unclosed else f"bad quoting: {printable(str(error))}"
                self.faults.reject(first + start, cause)
                start += 1

    def _fitted(self, line: int, row: list[str]) -> list[str] | None:
        if not any(map(str.strip, row)):
            return None
        if len(row) >= self._columns and not any(row[self._columns :]):
            return row
        if self.has_optional_weight and len(row) == 2:
            return [*row, ""]
        self.faults.reject(line, f"expected {counted(self.width, 'field')}, found {len(row)}")
        return None

    def _quoted_empties(self, record: str) -> list[int]:
        """Which fields are `""`. Python's reader does not tell."""
        fields = re.findall(f'("(?:[^"]++|"")*+"|[^{self._ends}]*)(?:[{self._ends}]|$)', record)
        return [at for at, field in enumerate(fields[: self.width]) if field == '""']


def _matches(text: str, pattern: str) -> bool:
    """Arrow's patterns take linear time."""
    return bool(pc.match_substring_regex(pa.scalar(text, TEXT), pattern).as_py())


def _unpadded(column: Array) -> Array:
    trimmed = pc.ascii_ltrim(column, " ")
    return pc.if_else(pc.equal(trimmed, ""), pa.scalar(None, TEXT), trimmed)


def _restored(column: Array) -> Array:
    if not pc.any(pc.starts_with(column, "'")).as_py():
        return column
    return pa.array([cell and restored(cell) for cell in column.to_pylist()], TEXT)


def _with_empty_strings(batch: Batch, cells: list[tuple[int, int]]) -> Batch:
    if not cells:
        return batch
    empty = np.zeros((len(batch), len(batch.columns)), bool)
    empty[tuple(np.transpose(cells))] = True
    return Batch([pc.if_else(empty[:, at], "", column) for at, column in enumerate(batch.columns)], batch.lines)
