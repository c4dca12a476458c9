"""Reads a DataFrame, an Arrow table, or an iterable of tuples or dicts into a grid."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from graphalgo.errors import DataError, counted, quoted
from graphalgo.formats.grid import Array, Grid
from graphalgo.graph import WEIGHT


def read_object(source: Any) -> Grid:
    names: list[Any] | None
    if isinstance(source, pa.Table | pa.RecordBatch):
        names, columns = source.column_names, source.columns
    elif hasattr(source, "iloc") and hasattr(source, "columns"):
        if any(name is not None and name not in source.columns for name in source.index.names):
            source = source.reset_index(allow_duplicates=True)  # a named index is data
        names = list(source.columns)
        columns = [source.iloc[:, position] for position in range(len(names))]
        names = None if names == list(range(len(names))) else names
    elif isinstance(source, Iterable) and not (isinstance(source, dict | bytes) or {"tocoo", "adj"} & set(dir(source))):
        names, columns = _transpose(list(source))
    else:
        raise DataError(
            f"a {type(source).__name__} cannot be loaded; give a path, a DataFrame, an Arrow table, or tuples or dicts"
        )
    labels = None if names is None else [str(name) for name in names]
    weight = 2 if labels is None else next((at for at, name in enumerate(labels) if name.lower() == WEIGHT), None)
    arrays = [_array(column, nan_is_missing=position != weight) for position, column in enumerate(columns)]
    return Grid("the rows", arrays, labels, lambda row, message: DataError(f"row {row + 1:,}: {message}"))


def _transpose(rows: list[Any]) -> tuple[list[Any] | None, list[Any]]:
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = list(dict.fromkeys(name for row in rows for name in row))
        return names, [[row.get(name) for row in rows] for name in names]
    rows = [row if isinstance(row, tuple | list | np.ndarray) else (row,) for row in rows]
    width = max(map(len, rows), default=0)
    for number, row in enumerate(rows, 1):
        if len(row) != width and (len(row), width) != (2, 3):  # a weight may be missing
            raise DataError(f"row {number:,}: expected {counted(width, 'value')}, found {len(row)}: {quoted(row)}")
    return None, [[row[column] if column < len(row) else None for row in rows] for column in range(width)]


def _array(values: Any, *, nan_is_missing: bool) -> Array:
    """NaN is how pandas marks a missing value, but in a weight it may as well be a fault, so there it is kept."""
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            values = pa.array(values, from_pandas=nan_is_missing)
        except (pa.ArrowException, OverflowError):  # mixed types, or very large integers
            values = pa.array([None if value is None or value != value else str(value) for value in values])
        except UnicodeEncodeError as error:
            raise DataError(f"{quoted(error.object)} is not valid Unicode") from None
    array = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
