"""Reads adjacency matrices: scipy's and numpy's, Matrix Market files and MATLAB files."""

import io
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.io
from scipy import sparse

from graphalgo.errors import DataError, ParameterError, listed, quoted, unknown
from graphalgo.formats.faults import Faults
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.objects import arrays_of, of_columns
from graphalgo.formats.options import OptionNeededError
from graphalgo.formats.sheet import Array, Network, mask
from graphalgo.graph import WEIGHT

MAX_SIDE = 500_000_000
# It runs in a process of its own, since a damaged file can crash scipy's reader.
_LOADMAT = """
import io, pickle, sys, scipy.io
pickle.dump(scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read())), sys.stdout.buffer)
"""
_USUAL_VARIABLES = ("network", "a", "adj", "adjacency", "problem.a")
_GROUPS = "group"  # the labels, in the files of DeepWalk's and node2vec's papers
_VALUES = {  # by the kind that a Matrix Market file declares
    **dict.fromkeys(["integer", "unsigned-integer"], r"\d+(\.0*)?"),
    **dict.fromkeys(["real", "double"], r"(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf(inity)?"),
}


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
        nodes[0][_GROUPS] = pa.LargeListArray.from_arrays(
            flags.indptr, flags.indices, mask=pa.array(np.diff(flags.indptr) == 0)
        )
        notes.append(f"each node's columns of {quoted(_GROUPS)} are its property {_GROUPS}")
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


def read_matrix_market(file: InputFile) -> Network:
    with file.binary("Matrix Market") as stream:
        # A stream of our own, which outlives scipy's threads. Its reader needs the last line ended.
        text = stream.read().removeprefix(b"\xef\xbb\xbf").strip() + b"\n"
        text = b"%" + text if text.startswith(b"%Matrix") else text  # as the Network Repository writes it
        banner = text[: text.find(b"\n")].lower().decode("latin-1").split()
        _check_values(file, text, banner)
        matrix = scipy.io.mmread(io.BytesIO(text))
    is_pattern = "pattern" in banner
    return read_matrix(matrix.astype(bool) if is_pattern else matrix, file.origin, file.options.skips, first=1)


def _check_values(file: InputFile, text: bytes, banner: list[str]) -> None:
    """scipy reads a value as far as it makes sense, and drops the rest."""
    if (kind := next((word for word in banner if word in _VALUES), None)) is None:
        return
    place = r"\d+\s+\d+\s+" if "coordinate" in banner else ""
    lines = pc.split_pattern(pa.array([text], pa.large_binary()), "\n").flatten()
    good = mask(pc.match_substring_regex(lines, rf"(?i)^\s*(%|$|{place}[+-]?({_VALUES[kind]})(\s|$))"))
    if not good.all():
        wanted = "a whole number" if "integer" in kind else "a number, with a point as its decimal mark"
        message = f"expected {'a row, a column and ' * bool(place)}{wanted}, as the first line declares"
        raise file.faults().error(1 + int(good.argmin()), message)


def read_matlab(file: InputFile) -> Network:
    with file.binary("a MATLAB file") as stream:
        child = subprocess.run([sys.executable, "-Pc", _LOADMAT], input=stream.read(), capture_output=True)
        if b"NotImplementedError" in child.stderr:
            raise DataError(f"{file.origin}: MATLAB's format 7.3 cannot be read; save it with -v7")
        if child.returncode:
            raise ValueError(child.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it is damaged")
        matrices = dict(_matrices(pickle.loads(child.stdout)))
        for matrix in filter(sparse.issparse, matrices.values()):
            if matrix.format == "csc":
                matrix.check_format(full_check=True)
    name = _choose_variable(file, matrices)
    matrix, groups = matrices.pop(name), matrices.get(_GROUPS)
    has_groups = (
        groups is not None
        and groups.shape[0] == matrix.shape[0]
        and np.isin(sparse.coo_array(groups).data, (0, 1)).all()
    )
    network = read_matrix(matrix, file.origin, file.options.skips, groups=matrices.pop(_GROUPS) if has_groups else None)
    network.edges.notes.insert(0, f"the variable {quoted(name)}" + (f", not {listed(matrices)}" if matrices else ""))
    return network


def _matrices(variables: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Those in a struct too, as SuiteSparse has them."""
    for name, value in variables.items():
        if not hasattr(value, "dtype"):
            continue
        if value.dtype.names and value.size == 1:
            yield from _matrices({f"{name}.{field}": value.flat[0][field] for field in value.dtype.names})
        elif value.ndim == 2 and value.dtype.kind in "biufc" and value.shape != (1, 1):
            yield name, value


def _choose_variable(file: InputFile, matrices: dict[str, Any]) -> str:
    if (chosen := file.options.variable) is not None:
        if chosen not in matrices:
            raise ParameterError(unknown("matrix", chosen, matrices), "variable")
        return chosen
    if not matrices:
        raise DataError(f"{file.origin}: it holds no matrix")
    usual = [name for name in matrices if name.lower() in _USUAL_VARIABLES]
    square = [name for name, matrix in matrices.items() if matrix.shape[0] == matrix.shape[1]]
    lone = [name for name, matrix in matrices.items() if len(matrices) == 1 and sparse.issparse(matrix)]
    for candidates in square, usual, lone:
        if len(candidates) == 1:
            return candidates[0]
    raise OptionNeededError(f"{file.origin}: which matrix is the graph? Give variable: from among {listed(matrices)}")
