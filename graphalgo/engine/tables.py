"""What a statement yields."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

Batch = Sequence[Any]  # a list or an array for each column
_VALUES = 16_000


@dataclass(frozen=True)
class LazyTable:
    """Rows that are made as they are read, once. A vector is a float32 array."""

    name: str
    columns: tuple[str, ...]
    batches: Iterable[Batch]
    spelt_vectors: frozenset[str] = frozenset()  # the columns that hold vectors as `v1,...,vd`

    @classmethod
    def of_rows(cls, name: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Self:
        return cls(name, tuple(columns), [list(zip(*rows, strict=True))] if rows else [])

    def small_batches(self) -> Iterator[Batch]:
        """None is empty, and none takes much memory as Python's objects or as text."""
        for batch in filter(None, self.batches):
            width = sum(column[:1].size for column in batch if isinstance(column, np.ndarray))
            step = _VALUES // (width + len(batch)) + 1
            for start in range(0, len(batch[0]), step):
                yield [column[start : start + step] for column in batch]

    def rows(self) -> Iterator[tuple[Any, ...]]:
        for batch in self.small_batches():
            flat = (
                column.tolist() if isinstance(column, np.ndarray) and column.ndim == 1 else column for column in batch
            )
            yield from zip(*flat, strict=True)


class Output(NamedTuple):
    tables: list[LazyTable]
    notices: list[str]
