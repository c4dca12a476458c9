"""Reads an adjacency matrix of scipy's or numpy's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from graphalgo.errors import DataError, quoted
from graphalgo.formats.faults import Faults
from graphalgo.formats.objects import arrays_of, of_columns
from graphalgo.formats.sheet import Array, Network
from graphalgo.graph import WEIGHT

MAX_SIDE = 500_000_000
GROUPS = "group"  # the labels, in the files of DeepWalk's and node2vec's papers


def read_matrix(
    matrix: Any, origin: str, skip: bool, ids: Sequence[Any] | None = None, first: int = 0, groups: Any = None
) -> Network:
    """Every row is a node, named by `ids` or numbered from `first`. `groups` has a row of flags for each."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise DataError(f"{origin}: a matrix must have two dimensions and real numbers, not {matrix.dtype}")
    rows, columns = matrix.shape
    if max(rows, columns) > MAX_SIDE:
        raise DataError(f"{origin}: a matrix may have {MAX_SIDE:,} rows and columns, not {max(rows, columns):,}")
    is_pattern = matrix.dtype.kind == "b"
    matrix = sparse.csr_array(matrix.astype(bool if is_pattern else np.float64), copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    notes = [f"a {rows:,} x {columns:,} matrix" + ("" if ids is not None else f", numbered from {first}")]
    if rows == columns and _is_symmetric(matrix):
        matrix = sparse.triu(matrix, format="csr")
        notes.append("symmetric, so each edge is stored once")
    entries = matrix.tocoo()

    def named(positions: Any) -> Array:
        return pa.array(positions + first) if ids is None else arrays_of(["_id"], [ids])[0].take(positions)

    nodes = [{"_id": named(np.arange(size))} for size in ([rows] if rows == columns else [rows, columns])]
    if groups is not None:
        flags = sparse.csr_array(groups != 0)
        flags.sort_indices()
        nodes[0][GROUPS] = pa.LargeListArray.from_arrays(
            flags.indptr, flags.indices, mask=pa.array(np.diff(flags.indptr) == 0)
        )
        notes.append(f"each node's columns of {quoted(GROUPS)} are its property {GROUPS}")
    ends = {"_from": named(entries.row), "_to": named(entries.col)} | ({} if is_pattern else {WEIGHT: entries.data})
    edges = of_columns(list(ends), list(ends.values()), Faults(origin, skip, "entry"))
    edges.notes, edges.sides = notes, None if rows == columns else ("row:", "column:")
    return Network([of_columns(list(side), list(side.values()), Faults(origin, skip)) for side in nodes], edges)


def _is_symmetric(matrix: Any) -> bool:
    """NaN counts as equal to itself."""
    if np.isnan(matrix.data).any():
        matrix = matrix.copy()
        matrix.data[np.isnan(matrix.data)] = np.inf
    return not (matrix != matrix.T).nnz
