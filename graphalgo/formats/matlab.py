"""Reads MATLAB files."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from graphalgo.errors import DataError, ParameterError, listed, quoted, unknown
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.matrices import GROUPS, read_matrix
from graphalgo.formats.options import OptionNeededError
from graphalgo.formats.sheet import Network

# It runs in a process of its own, since a damaged file can crash scipy's reader.
_LOADMAT = """
import io, pickle, sys, scipy.io
pickle.dump(scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read())), sys.stdout.buffer)
"""
_USUAL_VARIABLES = ("network", "a", "adj", "adjacency", "problem.a")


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
    matrix, groups = matrices.pop(name), matrices.get(GROUPS)
    has_groups = (
        groups is not None
        and groups.shape[0] == matrix.shape[0]
        and np.isin(sparse.coo_array(groups).data, (0, 1)).all()
    )
    network = read_matrix(matrix, file.origin, file.options.skips, groups=matrices.pop(GROUPS) if has_groups else None)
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
