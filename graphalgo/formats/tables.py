"""Reads Parquet, JSON Lines and Excel workbooks."""

import io
import json
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import islice
from typing import Any

import numpy as np

from graphalgo.errors import DataError, ParameterError, listed, quoted, unknown
from graphalgo.formats.extras import extra
from graphalgo.formats.faults import Faults
from graphalgo.formats.headers import header_position, is_usual_header
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.objects import arrays_of, keys_of, of_arrow
from graphalgo.formats.options import EdgeOptions, OptionNeededError
from graphalgo.formats.sheet import ROWS_PER_BATCH, Batch, Record, Sheet, pieces

_CELLS_PER_BATCH = 500_000
_SAMPLE_ROWS = 200


def read_parquet(file: InputFile) -> Sheet:
    import pyarrow.parquet

    with file.binary("Parquet") as stream:
        schema = pyarrow.parquet.read_schema(stream)
    names = [name for name in schema.names if not name.startswith("__index_level_")]  # pandas's row numbers

    def batches() -> Iterator[Any]:
        with file.binary("Parquet") as stream:
            reader = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            for group in range(reader.num_row_groups):
                about = reader.metadata.row_group(group)
                rows = int(np.clip(about.num_rows * 2**22 // max(about.total_byte_size, 1), 1, ROWS_PER_BATCH))
                yield from reader.iter_batches(rows, [group], names, use_threads=False)

    return of_arrow(pyarrow.schema(map(schema.field, names)), batches(), Faults(file.origin, file.options.skips))


def read_json_lines(file: InputFile) -> Sheet:
    """Twice, since any line may bring a new key. Arrow's reader would make times of text, and floats of long ids."""
    names = keys_of(row for _, rows in _objects(file, Faults(file.origin, skip=True)) for row in rows)
    faults = file.faults()
    batches = (
        Batch(arrays_of(names, [[row.get(name) for row in rows] for name in names]), np.array(lines, np.int64))
        for lines, rows in _objects(file, faults)
    )
    return Sheet(batches, faults, names or None, is_text=not names)


def _objects(file: InputFile, faults: Faults) -> Iterator[tuple[list[int], list[dict[str, Any]]]]:
    decode = json.JSONDecoder().decode
    for first, block in file.blocks():
        lines, rows = [], []
        for line, text in enumerate(io.StringIO(block, newline=""), first):
            if text.isspace():
                continue
            try:
                row = decode(text)
            except (ValueError, RecursionError) as error:
                faults.reject(line, f"each line must be one JSON object: {getattr(error, 'msg', 'it is too large')}")
                continue
            if isinstance(row, dict):
                lines.append(line)
                rows.append(row)
            else:
                faults.reject(line, "each line must be one JSON object")
        yield lines, rows


def read_workbook(file: InputFile) -> Sheet:
    """Cells are read as text, so that a sheet gives what its CSV would."""
    with _workbook(file) as book:
        samples = {sheet.title: list(islice(_records(sheet), _SAMPLE_ROWS)) for sheet in book.worksheets}
    title = _choose_sheet(file, samples)
    sample = samples[title]
    notes = [f"the sheet {quoted(title)}"]
    header = header_position([row for _, row in sample], file.options) if file.options.header is not False else None
    if header:
        notes.append(f"rows above row {sample[header][0]} skipped")
    width = max((len(row) for _, row in sample[header:]), default=1)

    def records() -> Iterator[Record]:
        with _workbook(file) as book:
            yield from islice(_records(book[title]), header, None)

    def texts(lines: Collection[int]) -> dict[int, str]:
        return {line: ", ".join(row) for line, row in islice(records(), max(lines)) if line in lines}

    def fitted() -> Iterator[Record]:
        for line, row in records():
            if len(row) <= width:
                yield line, row + [""] * (width - len(row))
            else:
                faults.reject(line, f"it has {len(row)} cells, and the rows at the top have {width}")

    faults = Faults(file.origin, file.options.skips, texts=texts)
    batches = (Batch.of_records(piece, width) for piece in pieces(fitted(), max(_CELLS_PER_BATCH // width, 2)))
    return Sheet(batches, faults, is_text=True, notes=notes)


@contextmanager
def _workbook(file: InputFile) -> Iterator[Any]:
    openpyxl = extra("openpyxl", "reading a workbook")
    with file.binary("a workbook") as stream:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        with closing(book):
            yield book


def _records(sheet: Any) -> Iterator[Record]:
    """The rows that hold something, without the empty cells at their ends."""
    sheet.reset_dimensions()  # some programs write wrong ones
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        row = [_cell_text(value) for value in values]
        while row and not row[-1].strip():
            row.pop()
        if row:
            yield line, row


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
    headed = [title for title in filled if any(is_usual_header(row, roles) for _, row in samples[title][:10])]
    for candidates in filled, named, headed:
        if len(candidates) == 1:
            return candidates[0]
    raise OptionNeededError(f"{file.origin}: which sheet holds the {kind}? Give sheet: from among {listed(filled)}")
