"""Reads Excel workbooks."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, time
from itertools import islice
from typing import Any

from graphalgo.errors import DataError, ParameterError, listed, quoted, unknown
from graphalgo.formats.extras import extra
from graphalgo.formats.faults import Faults
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.margins import SAMPLE_ROWS, header_position, shows_header
from graphalgo.formats.options import EdgeOptions, OptionNeededError
from graphalgo.formats.sheet import Batch, Record, Sheet, batched

_CELLS_PER_BATCH = 500_000
_ERRORS = ("#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#SPILL!", "#CALC!")


class _Formula(str):
    """One whose value the file does not hold."""


def read_workbook(file: InputFile) -> Sheet:
    """Cells are read as text, so that a sheet gives what its CSV would."""
    with _workbook(file) as book:
        samples = {sheet.title: list(islice(_records(file, sheet), SAMPLE_ROWS)) for sheet in book.worksheets}
    title = _choose_sheet(file, samples)
    sample = samples[title]
    notes = [f"the sheet {quoted(title)}"]
    header = header_position(sample, Faults(file.origin, skip=False), file.options)
    if header:
        notes.append(f"rows above row {sample[header][0]} skipped")
    width = max((len(row) for _, row in sample[header:]), default=1)

    def records() -> Iterator[Record]:
        with _workbook(file) as book:
            yield from islice(_records(file, book[title]), header, None)

    def texts(lines: Collection[int]) -> dict[int, str]:
        return {line: ", ".join(row) for line, row in islice(records(), max(lines)) if line in lines}

    def fitted() -> Iterator[Record]:
        for line, row in records():
            if _Formula in map(type, row):
                faults.reject(line, "a formula has no stored value; open the file in a spreadsheet and save it")
            elif len(row) <= width:
                yield line, row + [""] * (width - len(row))
            else:
                faults.reject(line, f"it has {len(row)} cells, and the rows at the top have {width}")

    faults = Faults(file.origin, file.options.skips, texts=texts)
    batches = (Batch.of_records(piece, width) for piece in batched(fitted(), max(_CELLS_PER_BATCH // width, 2)))
    return Sheet(batches, faults, is_text=True, error_values=_ERRORS, notes=notes)


@contextmanager
def _workbook(file: InputFile, *, formulas: bool = False) -> Iterator[Any]:
    openpyxl = extra("openpyxl", "reading a workbook")
    with file.binary("a workbook") as stream:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(stream, read_only=True, data_only=not formulas)
        with closing(book):
            yield book


def _records(file: InputFile, sheet: Any) -> Iterator[Record]:
    """The rows that hold something, without the empty cells at their ends."""
    for line, row in enumerate(_rows(file, sheet), 1):
        while row and not row[-1].strip():
            row.pop()
        if row:
            yield line, row


def _rows(file: InputFile, sheet: Any) -> Iterator[list[str]]:
    """openpyxl gives values or formulas, so the sheet is read for both once a cell that it lists has no value."""
    sheet.reset_dimensions()  # some programs write wrong ones
    with ExitStack() as stack:
        formulas = None
        for line, cells in enumerate(sheet.iter_rows(), 1):
            row = [_cell_text(cell.value) for cell in cells]
            blanks = [
                at for at, cell in enumerate(cells) if not row[at] and cell.data_type == "n" and hasattr(cell, "row")
            ]
            if blanks and formulas is None:
                twin = stack.enter_context(_workbook(file, formulas=True))[sheet.title]
                twin.reset_dimensions()
                formulas = twin.iter_rows(min_row=line)
            written = next(formulas) if formulas else ()
            for at in blanks:
                if written[at].data_type == "f":
                    row[at] = _Formula(getattr(written[at].value, "text", written[at].value))
            yield row


def _cell_text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return "" if value is None else str(value)


def _choose_sheet(file: InputFile, samples: dict[str, list[Record]]) -> str:
    if (chosen := file.options.sheet) is not None:
        if chosen not in samples:
            raise ParameterError(unknown("sheet", chosen, samples), "sheet")
        return chosen
    kind, roles = "edges" if isinstance(file.options, EdgeOptions) else "nodes", list(file.options.roles)
    filled = [title for title, sample in samples.items() if sample]
    if not filled:
        raise DataError(f"{file.origin}: it is empty")
    named = [title for title in filled if title.strip().lower() == kind]
    headed = [title for title in filled if shows_header([row for _, row in samples[title]], roles)]
    for candidates in filled, named, headed:
        if len(candidates) == 1:
            return candidates[0]
    raise OptionNeededError(f"{file.origin}: which sheet holds the {kind}? Give sheet: from among {listed(filled)}")
