"""Reads tables that are in memory: a DataFrame, an Arrow table, an array, or tuples or dicts."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphalgo.errors import DataError, counted, quoted
from graphalgo.formats.faults import Faults
from graphalgo.formats.headers import EXPORT_KEY
from graphalgo.formats.sheet import ROWS_PER_BATCH, TEXT, Array, Batch, Sheet
from graphalgo.graph import WEIGHT


def read_table(source: Any, faults: Faults) -> Sheet:
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        if any(name is not None and name not in source.columns for name in source.index.names):
            source = source.reset_index(allow_duplicates=True)  # a named index is data
        names = list(source.columns)
        columns = [source.iloc[:, position] for position in range(len(names))]
        return of_columns(None if names == list(range(len(names))) else names, columns, faults)
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        reader = pa.RecordBatchReader.from_stream(source)
        return of_arrow(reader.schema, reader, faults)
    if isinstance(source, np.ndarray) and source.dtype.names:
        return of_columns(source.dtype.names, [source[name] for name in source.dtype.names], faults)
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return of_columns(None, list(np.asarray(source).T), faults)
    if isinstance(source, Iterable) and not isinstance(source, dict | bytes):
        return _of_rows(list(source), faults)
    raise DataError(
        f"{type(source).__name__} objects cannot be loaded; give a path, a DataFrame, an Arrow table, a scipy matrix,"
        " a networkx graph, or tuples or dicts"
    )


def of_arrow(schema: Any, batches: Iterable[Any], faults: Faults) -> Sheet:
    headings = [(field.metadata or {}).get(EXPORT_KEY.encode(), b"").decode() for field in schema]
    names = [heading or name for heading, name in zip(headings, schema.names, strict=True)]

    def numbered() -> Iterator[Batch]:
        line = 1
        for batch in batches:
            yield from _cut(Batch(arrays_of(schema.names, batch.columns), line + np.arange(len(batch))))
            line += len(batch)

    return Sheet(numbered(), faults, names, exported=any(headings))


def of_columns(names: Sequence[Any] | None, columns: Sequence[Any], faults: Faults, lines: Any = None) -> Sheet:
    labels = None if names is None else [str(name) for name in names]
    lines = 1 + np.arange(len(columns[0]) if columns else 0) if lines is None else np.asarray(lines, np.int64)
    return Sheet(_cut(Batch(arrays_of(labels, columns), lines)), faults, labels)


def arrays_of(names: Sequence[str] | None, columns: Sequence[Any]) -> list[Array]:
    """NaN is how pandas marks a missing value, but in a weight it may as well be a fault, so there it is kept."""
    weight = 2 if names is None else next((at for at, name in enumerate(names) if name.lower() == WEIGHT), None)
    return [_array(column, nan_is_missing=position != weight) for position, column in enumerate(columns)]


def keys_of(rows: Iterable[Mapping[Any, Any]]) -> list[Any]:
    return list(dict.fromkeys(key for keys in dict.fromkeys(map(tuple, rows)) for key in keys))


def as_text(value: Any) -> str:
    """For a value that no other type holds together with the rest of its column."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _of_rows(rows: list[Any], faults: Faults) -> Sheet:
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = keys_of(rows)
        return of_columns(names, [[row.get(name) for row in rows] for name in names], faults)
    fields = getattr(rows[0], "_fields", None) if rows else None  # of a named tuple
    rows = [row if isinstance(row, tuple | list | np.ndarray) else (row,) for row in rows]
    for roles in ["_id"], ["_from", "_to"]:  # networkx's nodes(data=True) and edges(data=True)
        if rows and all(len(row) == len(roles) + 1 and isinstance(row[-1], Mapping) for row in rows):
            return _of_rows([{**dict(zip(roles, row, strict=False)), **row[-1]} for row in rows], faults)
    widths = np.fromiter(map(len, rows), np.int64, len(rows))
    width = int(np.bincount(widths, minlength=1).argmax())
    width = 3 if width == 2 and (widths == 3).any() else width  # a weight may be missing
    fits = (widths == width) | ((widths == 2) & (width == 3))
    for at in np.flatnonzero(~fits).tolist():
        faults.reject(at + 1, f"expected {counted(width, 'value')}, found {widths[at]}: {quoted(rows[at])}")
    rows = [row for row, fit in zip(rows, fits.tolist(), strict=True) if fit]
    columns = [[row[column] if column < len(row) else None for row in rows] for column in range(width)]
    return of_columns(fields, columns, faults, 1 + np.flatnonzero(fits))


def _cut(whole: Batch) -> Iterator[Batch]:
    """Into batches of a bounded size, even where a row holds a long vector."""
    size = sum(column.nbytes for column in whole.columns)
    step = int(np.clip(len(whole) * 2**22 // max(size, 1), 1, ROWS_PER_BATCH))
    for start in range(0, len(whole), step):
        yield Batch([column[start : start + step] for column in whole.columns], whole.lines[start : start + step])


def _array(values: Any, *, nan_is_missing: bool) -> Array:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        array = _plain(values)
        has_nan = nan_is_missing and pa.types.is_floating(array.type)
        return pc.if_else(pc.is_nan(array), pa.scalar(None, array.type), array) if has_nan else array
    try:
        try:
            array = pa.array(values, from_pandas=nan_is_missing)
            # A struct would give each map the keys of all, and an extension, such as a period, shows only its codes.
            if not pa.types.is_struct(array.type) and not isinstance(array.type, pa.BaseExtensionType):
                return _plain(array)
        except (pa.ArrowException, OverflowError, TypeError):  # mixed types, or very large integers
            pass
        return pa.array([None if _is_missing(value) else as_text(value) for value in values], TEXT)
    except UnicodeEncodeError as error:
        raise DataError(f"{quoted(error.object)} is not valid Unicode") from None


def _is_missing(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (isinstance(value, float) and value != value) or bool(pandas and pandas.isna(value) is True)


def _plain(array: Array) -> Array:
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
    if pa.types.is_string(array.type) or pa.types.is_string_view(array.type):
        return array.cast(TEXT)
    return array.cast(pa.float32()) if pa.types.is_float16(array.type) else array
