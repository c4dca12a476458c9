"""Batches put aside for a second pass: in memory while they are few, and then in a temporary file."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import pyarrow as pa

from graphalgo.errors import DataError, reason
from graphalgo.formats.sheet import Array

_IN_MEMORY = 1 << 22


class Spool:
    def __init__(self, stack: ExitStack) -> None:
        self._file = stack.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY))  # noqa: SIM115
        self._sizes: list[int] = []

    def add(self, columns: Sequence[Array]) -> None:
        """The types may differ from one batch to the next."""
        batch, sink = pa.record_batch(list(columns), [""] * len(columns)), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        try:
            self._sizes.append(self._file.write(sink.getvalue()))
            self._file.flush()
        except OSError as error:
            raise DataError(f"cannot write to {tempfile.gettempdir()}, which TMPDIR chooses: {reason(error)}") from None

    def __iter__(self) -> Iterator[list[Array]]:
        """One pass at a time."""
        self._file.seek(0)
        for size in self._sizes:
            yield pa.ipc.open_stream(self._file.read(size)).read_next_batch().columns
