"""Vectors that wait in a temporary file, so that a run on a cluster never has them all in this process's memory."""

import tempfile
import threading
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.errors import AlgorithmError, quoted, reason

_SHELF_BYTES, _MOST_SHELVES = 1 << 25, 512


class Spool:
    """Rows are set once each, in any order, and then read in slices. A row that was never set is zeros.

    The file has a shelf for each run of rows. A shelf fills in the order of arrival, and is read whole.

    >>> spool = Spool(4, 1)
    >>> spool[np.array([3, 0])] = np.array([[3], [7]], np.float32)
    >>> spool[:3].tolist(), np.asarray(spool).sum().item()
    ([[7.0], [0.0], [0.0]], 10.0)
    """

    def __init__(self, rows: int, dimension: int) -> None:
        self.shape = rows, dimension
        self._side = max(_SHELF_BYTES // (4 * dimension), -(-rows // _MOST_SHELVES), 1)
        self._places = np.full(rows, -1, np.int32)  # of each row, on its shelf
        self._filled = [0] * -(-rows // self._side)
        self._open, self._shelf = -1, np.zeros((min(self._side, rows) + 1, dimension), np.float32)  # ends in zeros
        self._lock = threading.Lock()
        self._file = tempfile.TemporaryFile(prefix="graphalgo-")  # noqa: SIM115  # closed with this object
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self.shape[0]

    def __setitem__(self, rows: NDArray[np.integer], vectors: NDArray[np.float32]) -> None:
        order = np.argsort(rows)
        shelves, starts = np.unique(rows[order] // self._side, return_index=True)
        for shelf, chosen in zip(shelves.tolist(), np.split(order, starts)[1:], strict=True):
            values = vectors[chosen]
            with self._lock:
                filled, self._open = self._filled[shelf], -1
                self._write(4 * (shelf * self._side + filled) * self.shape[1], values)
                self._places[rows[chosen]] = np.arange(filled, filled + len(chosen))
                self._filled[shelf] += len(chosen)

    def __getitem__(self, rows: slice) -> NDArray[np.float32]:
        start, stop, _ = rows.indices(len(self))
        vectors = np.empty((max(stop - start, 0), self.shape[1]), np.float32)
        for first in range(start - start % self._side, stop, self._side):
            low, high = max(start, first), min(stop, first + self._side)
            with self._lock:
                self._read(first // self._side)
                self._shelf.take(self._places[low:high], axis=0, out=vectors[low - start : high - start], mode="wrap")
        return vectors

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[np.float32]:
        return self[:]

    def _write(self, offset: int, values: NDArray[np.float32]) -> None:
        try:
            self._file.seek(offset)
            self._file.write(values.data)
            self._file.flush()
        except OSError as error:
            raise AlgorithmError(
                f"the vectors could not wait in {quoted(tempfile.gettempdir())}: {reason(error)};"
                " set TMPDIR to a folder with room for them"
            ) from None

    def _read(self, shelf: int) -> None:
        if shelf != self._open:
            self._file.seek(4 * shelf * self._side * self.shape[1])
            self._file.readinto(self._shelf[: self._filled[shelf]].reshape(-1).data)
            self._open = shelf


Vectors = NDArray[np.float32] | Spool
