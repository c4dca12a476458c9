"""Reads tables that are in memory: a DataFrame, an Arrow table, an array, or tuples or dicts."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphalgo.errors import DataError, counted, quoted
from graphalgo.formats.conversion import array_of
from graphalgo.formats.faults import Faults
from graphalgo.formats.frames import index_of, is_pandas, stored_index
from graphalgo.formats.headers import EXPORT_KEY
from graphalgo.formats.options import ReadOptions
from graphalgo.formats.sheet import Array, Batch, Sheet, batch_rows
from graphalgo.graph import WEIGHT
from graphalgo.kernels.cuts import pieces


def read_table(source: Any, faults: Faults, options: ReadOptions) -> Sheet:
    if is_pandas(source, "Series"):
        index = index_of(source)
        if index.levels or (index.in_doubt and len(options.roles) == 1):
            source = source.to_frame("value" if source.name is None else source.name)
    if is_pandas(source):
        return _of_frame(source, faults)
    if hasattr(source, "__arrow_c_stream__") and hasattr(source, "schema"):
        reader = pa.RecordBatchReader.from_stream(source)
        return of_arrow(reader.schema, reader, faults, getattr(source, "num_rows", None))
    if _has_edge_keys(source) and not options.columns:
        source = [(first, second, *rest) for first, second, _, *rest in source]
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


def of_arrow(schema: Any, batches: Iterable[Any], faults: Faults, rows: int | None) -> Sheet:
    index, others = stored_index(schema, rows)
    headings = [(schema[at].metadata or {}).get(EXPORT_KEY.encode(), b"").decode() for at in others]
    plain = [*index.levels, *(schema.names[at] for at in others)]
    names = [*index.levels, *(heading or schema.names[at] for heading, at in zip(headings, others, strict=True))]

    def numbered() -> Iterator[Batch]:
        done = 0
        for batch in batches:
            columns = [
                pa.array(at[done : done + len(batch)], pa.int64()) if isinstance(at, range) else batch.column(at)
                for at in [*index.levels.values(), *others]
            ]
            yield from _cut(Batch(arrays_of(plain, columns), done + 1 + np.arange(len(batch))))
            done += len(batch)

    return Sheet(numbered(), faults, names, exported=any(headings), index_in_doubt=index.in_doubt)


def of_attributes(
    ids: Mapping[str, Any], rows: Sequence[Mapping[Any, Any]], faults: Faults, lines: Any = None
) -> Sheet:
    """A graph's nodes or edges: a column for each role, and each one's attributes."""
    keys = [key for key in keys_of(rows) if key not in ids]
    columns = [*ids.values(), *([row.get(key) for row in rows] for key in keys)]
    return replace(of_columns([*ids, *keys], columns, faults, lines), has_literal_names=True)


def of_edges(edges: Sequence[tuple[str, str, Mapping[Any, Any]]], faults: Faults, lines: Any = None) -> Sheet:
    """Each is its two ends and its attributes."""
    ends = {"_from": [edge[0] for edge in edges], "_to": [edge[1] for edge in edges]}
    return of_attributes(ends, [edge[2] for edge in edges], faults, lines)


def of_columns(names: Sequence[Any] | None, columns: Sequence[Any], faults: Faults, lines: Any = None) -> Sheet:
    labels = None if names is None else [str(name) for name in names]
    lines = 1 + np.arange(len(columns[0]) if columns else 0) if lines is None else np.asarray(lines, np.int64)
    return Sheet(_cut(Batch(arrays_of(labels, columns), lines)), faults, labels)


def arrays_of(names: Sequence[str] | None, columns: Sequence[Any]) -> list[Array]:
    """NaN is how pandas marks a missing value. In a weight from elsewhere it may as well be a fault, so it is kept."""
    weight = 2 if names is None else next((at for at, name in enumerate(names) if name.lower() == WEIGHT), None)
    return [
        array_of(column, nan_is_missing=at != weight or is_pandas(column, "Series"))
        for at, column in enumerate(columns)
    ]


def keys_of(rows: Iterable[Mapping[Any, Any]]) -> list[Any]:
    return list(dict.fromkeys(key for keys in dict.fromkeys(map(tuple, rows)) for key in keys))


def _of_frame(frame: Any, faults: Faults) -> Sheet:
    index = index_of(frame)
    names = [*index.levels, *frame.columns]
    columns = [*index.levels.values(), *(frame.iloc[:, at] for at in range(frame.shape[1]))]
    sheet = of_columns(None if names == list(range(len(names))) else names, columns, faults)
    sheet.index_in_doubt = index.in_doubt
    return sheet


def _has_edge_keys(source: Any) -> bool:
    """A view of a networkx multigraph's edges gives each one's key where a weight would stand."""
    views = sys.modules.get("networkx.classes.reportviews")
    return views is not None and (
        isinstance(source, views.OutMultiEdgeView) or (isinstance(source, views.OutMultiEdgeDataView) and source.keys)
    )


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
    for rows in pieces(len(whole), batch_rows(len(whole), sum(column.nbytes for column in whole.columns))):
        yield Batch([column[rows] for column in whole.columns], whole.lines[rows])
