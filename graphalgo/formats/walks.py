"""Writes walks as a file."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphalgo.formats.cells import csv_cell
from graphalgo.formats.outputs import opened

_CHARACTERS = 2**23  # about the most that is spelt at once


def write_walks(path: Path, ids: Sequence[str], batches: Iterable[NDArray[np.int32]]) -> None:
    """`_id,_id,...,` a line. A batch has a row of nodes for each walk, padded with -1."""
    pieces = pa.array(["", *(f"{csv_cell(id_)}," for id_ in ids), "\n"], pa.large_string())
    longest = max(map(len, ids), default=0) + 1

    def parts(paths: NDArray[np.int32]) -> list[NDArray[np.int32]]:
        return np.array_split(paths, min(paths.size * longest // _CHARACTERS + 1, len(paths)))

    with opened(path) as file:
        for paths in chain.from_iterable(map(parts, batches)):
            chosen = np.full((len(paths), paths.shape[1] + 1), len(pieces) - 1, np.int32)
            np.add(paths, 1, out=chosen[:, :-1])
            _, offsets, text = pieces.take(chosen.reshape(-1)).buffers()
            file.write(text[: np.frombuffer(offsets, np.int64)[chosen.size]])
