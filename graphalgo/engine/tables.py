"""What a statement yields."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

Batch = Sequence[Any]  # a list or an array for each column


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

    def rows(self) -> Iterator[tuple[Any, ...]]:
        for batch in self.batches:
            flat = (
                column.tolist() if isinstance(column, np.ndarray) and column.ndim == 1 else column for column in batch
            )
            yield from zip(*flat, strict=True)


class Output(NamedTuple):
    tables: list[LazyTable]
    notices: list[str]
