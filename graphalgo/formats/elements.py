"""Edges and nodes from any source, ready to store."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphalgo.errors import DataError, ParameterError, quoted, unknown
from graphalgo.formats.columns import Column
from graphalgo.formats.delimited import read_delimited
from graphalgo.formats.grid import Array, Grid
from graphalgo.formats.layout import lay_out
from graphalgo.formats.objects import read_object
from graphalgo.formats.options import EdgeOptions, NodeOptions, ReadOptions
from graphalgo.graph import WEIGHT


@dataclass(frozen=True)
class Elements:
    grid: Grid
    ids: list[str]  # distinct, in order of first appearance
    nodes: NDArray[np.int32]  # for each row, the position in `ids` of its node or of its two ends
    properties: list[Column]


def read_edges(source: object, options: EdgeOptions) -> Elements:
    layout = lay_out(_grid(source, options), {"_from": options.from_, "_to": options.to}, options)
    grid = layout.grid
    if grid.two_sided and options.from_prefix == options.to_prefix:
        raise DataError(f"{grid.origin}: its two sides are numbered apart; give from_prefix: and to_prefix:")
    ends = [
        _prefixed(ids, prefix) for ids, prefix in zip(layout.ids, (options.from_prefix, options.to_prefix), strict=True)
    ]
    for weight in (column for column in layout.properties if column.name == WEIGHT):
        if (row := weight.first_non_number()) is not None:
            source_id, target_id = (quoted(ids[row].as_py()) for ids in ends)
            raise grid.error(
                row,
                f"the edge {source_id} - {target_id} has the weight {quoted(weight.cells[row].as_py())}, which is not a"
                " number; if the column holds no weights, rename it with columns:",
            )
    row_by_row = np.arange(2 * len(grid)).reshape(2, -1).T.ravel()
    return _elements(grid, pa.concat_arrays(ends).take(row_by_row), 2, layout.properties)


def read_nodes(source: object, options: NodeOptions) -> Elements:
    layout = lay_out(_grid(source, options), {"_id": options.id}, options)
    names = [column.name for column in layout.properties]
    for name in options.collect:
        if name not in names and len(layout.grid):
            raise ParameterError(unknown("column", name, names), "collect")
    return _elements(layout.grid, _prefixed(layout.ids[0], options.prefix), 1, layout.properties)


def _grid(source: object, options: ReadOptions) -> Grid:
    return read_delimited(Path(source), options) if isinstance(source, str | os.PathLike) else read_object(source)


def _prefixed(ids: Array, prefix: str) -> Array:
    return pc.binary_replace_slice(ids, 0, 0, prefix) if prefix else ids


def _elements(grid: Grid, ids: Array, per_row: int, properties: list[Column]) -> Elements:
    coded = ids.dictionary_encode()
    distinct, nodes = coded.dictionary, coded.indices.to_numpy()
    for pattern, remark in (r"^\s|\s$", "keep the spaces around them"), ("^[#%]", "may start with a comment mark"):
        if len(odd := distinct.filter(pc.match_substring_regex(distinct, pattern))):
            grid.notes.append(f"ids {remark}, as in {quoted(odd[0].as_py())}")
    return Elements(grid, distinct.to_pylist(), nodes.reshape(-1, per_row), properties)
