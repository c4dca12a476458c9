"""Vectors as text, and as files."""

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from graphalgo.errors import DataError, quoted
from graphalgo.formats.cells import csv_cells
from graphalgo.formats.outputs import Sink, opened
from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.spool import Vectors

_NUMBERS_PER_BATCH = 128_000
_NUMBERS_PER_ROW_GROUP = 10_000_000


def batches(rows: int, dimension: int, numbers: int = _NUMBERS_PER_BATCH) -> list[slice]:
    """Rows in pieces that are small enough for the cache and for Ctrl-C."""
    return pieces(rows, max(numbers // dimension, 1))


def as_text(vectors: NDArray[np.float32]) -> list[bytes]:
    """Each row as `v1,...,vd`, in the shortest digits that read back to the same float32."""
    whole = orjson.dumps(vectors, option=orjson.OPT_SERIALIZE_NUMPY)
    return whole[2:-2].split(b"],[") if len(vectors) else []


def from_text(cells: Sequence[str], dtype: np.dtype[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """All the numbers in cells like `v1,...,vd` or `[v1, ..., vd]`, and how many each has. May raise ValueError."""
    from graphalgo.kernels.decimals import read_rows

    if dtype == np.float32:
        width = cells[0].count(",") + 1
        if (rows := read_rows("\n".join([*cells, ""]).encode(), len(cells), width)) is not None:
            return rows.ravel(), np.full(len(cells), width)
    return _from_any_text(cells, dtype)


def _from_any_text(cells: Sequence[str], dtype: np.dtype[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    import pyarrow as pa
    import pyarrow.compute as pc

    bare = pc.ascii_trim(pa.array(cells, pa.large_string()), "[], \t\r\n")
    lists = pc.split_pattern(pc.if_else(pc.equal(bare, ""), None, bare), ",")
    numbers = pc.ascii_trim_whitespace(lists.flatten()).cast(pa.from_numpy_dtype(dtype))
    return numbers.to_numpy(), lists.value_lengths().fill_null(0).to_numpy()


def format_for(path: Path) -> str:
    return {".npz": "npz", ".parquet": "parquet"}.get(path.suffix.lower(), "csv")


def check_ids(ids: Sequence[str], format_: str) -> None:
    """Refuse ids that the format would not give back."""
    lost = {"word2vec": r"\s|^$", "npz": r"\x00$"}.get(format_)
    if lost and (found := next(filter(re.compile(lost).search, ids), None)) is not None:
        raise DataError(f"the {format_} format cannot hold the id {quoted(found)}; use csv or parquet")


def write_vectors(path: Path, format_: str, ids: Sequence[str], vectors: Vectors) -> None:
    """The first rows, as many as there are ids."""
    with opened(path) as file:
        WRITERS[format_](file, ids, vectors)


def _blocks(ids: Sequence[str], vectors: Vectors) -> Iterator[tuple[Sequence[str], NDArray[np.float32]]]:
    return ((ids[batch], vectors[batch]) for batch in batches(len(ids), vectors.shape[1]))


def _csv(file: Sink, ids: Sequence[str], vectors: Vectors) -> None:
    for names, block in _blocks(ids, vectors):
        file.write(_lines(csv_cells(names), b",", as_text(block)))


def _word2vec(file: Sink, ids: Sequence[str], vectors: Vectors) -> None:
    file.write(b"%d %d\n" % (len(ids), vectors.shape[1]))
    for names, block in _blocks(ids, vectors):
        file.write(_lines(names, b" ", [row.replace(b",", b" ") for row in as_text(block)]))


def _lines(ids: Sequence[str], gap: bytes, rows: Sequence[bytes]) -> bytes:
    parts = [b"", gap, b"", b"\n"] * len(ids)
    parts[::4], parts[2::4] = map(str.encode, ids), rows
    return b"".join(parts)


def _npz(file: Sink, ids: Sequence[str], vectors: Vectors) -> None:
    onward: Any = SimpleNamespace(write=file.write, flush=file.flush)  # zipfile would seek, which gzip cannot
    with zipfile.ZipFile(onward, "w") as archive:
        with archive.open("_id.npy", "w", force_zip64=True) as member:
            np.save(member, np.array(ids, dtype=str))
        with archive.open("embedding_result.npy", "w", force_zip64=True) as member:
            header = {"descr": "<f4", "fortran_order": False, "shape": (len(ids), vectors.shape[1])}
            np.lib.format.write_array_header_1_0(member, header)
            member.writelines(block.astype("<f4", copy=False).tobytes() for _, block in _blocks(ids, vectors))


def _parquet(file: Sink, ids: Sequence[str], vectors: Vectors) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    dimension = vectors.shape[1]
    schema = pa.schema({"_id": pa.string(), "embedding_result": pa.list_(pa.float32(), dimension)})
    with pyarrow.parquet.ParquetWriter(file, schema, use_dictionary=False) as writer:
        for group in batches(len(ids), dimension, _NUMBERS_PER_ROW_GROUP):
            column = pa.FixedSizeListArray.from_arrays(vectors[group].ravel(), dimension)
            writer.write_batch(pa.record_batch([ids[group], column], schema=schema))


WRITERS: dict[str, Callable[[Sink, Sequence[str], Vectors], None]] = {
    "csv": _csv,
    "word2vec": _word2vec,
    "npz": _npz,
    "parquet": _parquet,
}
