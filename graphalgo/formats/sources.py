"""Chooses the reader for a file or a Python object."""

import os
import re
from contextlib import ExitStack
from importlib import import_module
from typing import Any

import numpy as np

from graphalgo.errors import DataError, ParameterError
from graphalgo.formats.faults import Faults
from graphalgo.formats.frames import is_pandas
from graphalgo.formats.inputs import InputFile
from graphalgo.formats.objects import read_table
from graphalgo.formats.options import DELIMITED, EdgeOptions, OptionNeededError, ReadOptions
from graphalgo.formats.sheet import Network, Sheet

_LINES = ("encoding", "comments", "delimiter")
_TABLE = ("columns", "from_", "to", "id")
_MARGINS = ("header", "totals")
# Each format's reader, imported when it is needed, and which of the options that not all formats have it takes.
_READERS = {
    **dict.fromkeys(DELIMITED, ("delimited.read_delimited", (*_LINES, *_TABLE, *_MARGINS, "decimal"))),
    "adjlist": ("adjacency.read_adjacency_list", _LINES),
    "edgelist": ("edge_lists.read_edge_list", _LINES),
    "graphml": ("graphml.read_graphml", ()),
    "gml": ("gml.read_gml", ("encoding",)),
    "mtx": ("matrix_market.read_matrix_market", ()),
    "mat": ("matlab.read_matlab", ("variable",)),
    "parquet": ("parquet.read_parquet", _TABLE),
    "jsonl": ("json_lines.read_json_lines", ("encoding", *_TABLE)),
    "xlsx": ("workbooks.read_workbook", (*_TABLE, *_MARGINS, "sheet")),
}
_SUFFIXES = {f".{name}": name for name in ("adjlist", "graphml", "gml", "mtx", "mat", "parquet", "jsonl", "xlsx")} | {
    ".ndjson": "jsonl",
    ".pq": "parquet",
    ".xlsm": "xlsx",
}
_SIGNATURES = {
    "mtx": rb"%%?MatrixMarket",
    "parquet": rb"PAR1\x15",
    "mat": rb"MATLAB \d",
    "xlsx": rb"PK\x03\x04",
    "graphml": rb"(?s)(?:<[?!].*)?<graphml",
    "gml": rb"\s*(?:(?:Creator|Version|#)[^\n]*\n\s*)*graph\s*\[",
    "jsonl": rb'\s*\{\s*"[^\n]*}[ \t\r]*(?:\n|$)',
    "edgelist": rb"(?:#[^\n]*\n)*[^\s,;]+[ \t][^\s,;]+[ \t]\{(?:}|'[^\n]*})\r?(?:\n|$)",
}
_OTHER_SUFFIXES = (".gexf", ".xls", ".ods", ".npz", ".npy", ".net", ".tar", ".tgz", ".dot")
_BRACKETED = re.compile(rb'\s*([\[{]\s*[\[{("]|[\[(][^][()\n]*,[^][()\n]*[])],?\s)')


def open_source(source: Any, options: ReadOptions, stack: ExitStack) -> Sheet | Network:
    """Rows are read as they are asked for, while `stack` is open."""
    if not isinstance(source, str | os.PathLike) and not callable(getattr(source, "read", None)):
        return _read_object(source, options)
    file = InputFile(source, options, stack)
    with file.binary() as stream:
        start = stream.read(1 << 14).removeprefix(b"\xef\xbb\xbf")
    if not start.strip() and options.header is not False:
        raise DataError(f"{file.origin}: it is empty")
    format_ = options.format or _SUFFIXES.get(file.suffix) or _by_content(file, start)
    if format_ not in _READERS:
        raise ParameterError(f"the format {format_} is for Python objects, not for files", "format")
    reader, applicable = _READERS[format_]
    _refuse_others(options, applicable, f"the format {format_}")
    module, function = reader.split(".")
    found: Sheet | Network = getattr(import_module(f"graphalgo.formats.{module}"), function)(file)
    return found


def _by_content(file: InputFile, start: bytes) -> str:
    if file.suffix in _OTHER_SUFFIXES:
        raise OptionNeededError(
            f"{file.origin}: {file.suffix} files cannot be read; save it as CSV, GraphML or Parquet or, if it is"
            " delimited text, give format: 'text'"
        )
    if found := next((name for name, signature in _SIGNATURES.items() if re.match(signature, start)), None):
        return found
    if _BRACKETED.match(start):
        raise OptionNeededError(
            f"{file.origin}: this looks like JSON or Python, but not like one object a line; if it is delimited text,"
            " give format: 'text'"
        )
    return "text"


def _refuse_others(options: ReadOptions, applicable: tuple[str, ...], what: str) -> None:
    for name in (*_LINES, *_TABLE, *_MARGINS, "decimal", "sheet", "variable"):
        if name not in applicable and getattr(options, name, None) != getattr(type(options), name, None):
            raise ParameterError(f"{name.rstrip('_')} does not apply to {what}", name.rstrip("_"))


def _read_object(source: Any, options: ReadOptions) -> Sheet | Network:
    if options.format not in (None, "matrix", "rows"):
        raise ParameterError(f"the format {options.format} is for files, not for Python objects", "format")
    if hasattr(source, "adj") and hasattr(source, "is_multigraph"):
        from graphalgo.formats.networks import read_networkx

        _refuse_others(options, (), "a networkx graph")
        return read_networkx(source, "the graph", options.skips)
    is_frame = is_pandas(source)
    if hasattr(source, "tocoo") or options.format == "matrix" or (not options.format and _is_matrix(source, options)):
        from graphalgo.formats.matrices import read_matrix

        _refuse_others(options, (), "a matrix")
        ids = list(source.index) if is_frame else None
        if is_frame and ids != list(source.columns):
            raise DataError("a DataFrame is a matrix only if its rows and columns have the same labels")
        return read_matrix(source if hasattr(source, "tocoo") else np.asarray(source), "the matrix", options.skips, ids)
    _refuse_others(options, _TABLE, "Python objects")
    return read_table(source, Faults("the rows", options.skips), options)


def _is_matrix(source: Any, options: ReadOptions) -> bool:
    """Whether a dense table is an adjacency matrix. A small square one may as well be two or three edges."""
    shape: tuple[int, ...] = getattr(source, "shape", ())
    if not isinstance(options, EdgeOptions) or options.columns or options.from_ or options.to:
        return False
    if isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind == "b":
        return True
    if len(shape) != 2 or shape[0] != shape[1] or not shape[0]:
        return False
    if is_pandas(source):
        if list(source.index) != list(source.columns):
            return False
    elif not isinstance(source, np.ndarray):
        return False
    values = np.asarray(source)
    if values.dtype.kind not in "biuf":
        return False
    is_labelled = is_pandas(source) and list(source.columns) != list(range(shape[0]))
    is_simple = (values == values.T).all() and not values.diagonal().any()
    if shape[0] not in (2, 3) or values.dtype.kind == "b" or is_labelled or is_simple:
        return True
    raise OptionNeededError(
        f"a {shape[0]} x {shape[0]} array may be a matrix or {shape[0]} edges; give format: 'matrix' or format: 'rows'"
    )
