"""Cells from any source, in batches, before their columns have roles or types."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphalgo.formats.faults import Faults

Array = Any  # a pyarrow.Array
Record = tuple[int, list[str]]  # a row of text, after the line on which it starts
T = TypeVar("T")

TEXT = pa.large_string()
ROWS_PER_BATCH = 65_536
_BYTES_PER_BATCH = 1 << 22


@dataclass(frozen=True)
class Batch:
    columns: list[Array]
    lines: NDArray[np.int64]  # where each row stands in the source, from 1
    as_written: Callable[[int], Array] | None = None  # a column again, with any fractions spelt as in the file

    @classmethod
    def of_records(cls, records: Sequence[Record], width: int) -> Self:
        """An empty field is null."""
        columns = [pa.array([row[at] or None for _, row in records], TEXT) for at in range(width)]
        return cls(columns, np.array([line for line, _ in records], np.int64))

    def __len__(self) -> int:
        return len(self.lines)

    def keep(self, wanted: NDArray[np.bool_]) -> "Batch":
        if wanted.all():
            return self
        return Batch([column.filter(pa.array(wanted)) for column in self.columns], self.lines[wanted])


@dataclass
class Sheet:
    batches: Iterator[Batch]
    faults: Faults
    names: list[str] | None = None  # of text, only where something other than its first row gives them
    is_text: bool = False  # the cells were read as text, so their types are ours to infer
    usual_decimal: str | None = None  # the mark that goes with its delimiter, if it has one
    error_values: tuple[str, ...] = ()  # what a spreadsheet shows for a formula that failed
    index_in_doubt: bool = False  # pandas's index was left out, though it may hold the ids
    has_literal_names: bool = False  # they declare no types
    exported: bool = False  # `export()` wrote it
    sides: tuple[str, str] | None = None  # default prefixes, where sources and targets are numbered apart
    notes: list[str] = field(default_factory=list)  # what was assumed


@dataclass(frozen=True)
class Network:
    """A source that holds both kinds. Its nodes are one sheet, or one for each side."""

    nodes: list[Sheet]
    edges: Sheet


def batch_rows(rows: int, size: int) -> int:
    """How many make a batch, where so many `rows` have `size` bytes. A row may hold a long vector."""
    return min(max(rows * _BYTES_PER_BATCH // max(size, 1), 1), ROWS_PER_BATCH)


def mask(flags: Array) -> NDArray[np.bool_]:
    """Null is false."""
    return np.array(flags.fill_null(False).to_numpy(zero_copy_only=False))


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while piece := list(islice(remaining, size)):
        yield piece
