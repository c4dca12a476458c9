"""Cells from any source, before their columns have roles or types."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphalgo.errors import DataError

Array = Any  # a pyarrow.Array


@dataclass(frozen=True)
class Grid:
    origin: str
    columns: list[Array]
    names: list[str] | None
    complain: Callable[[int, str], DataError]  # words an error about a row of the source
    is_text: bool = False  # the cells were read as text, so their types are ours to infer
    delimiter: str | None = None
    two_sided: bool = False  # the file says that sources and targets are numbered apart
    notes: list[str] = field(default_factory=list)  # what was assumed
    source_rows: NDArray[np.intp] | None = None  # where each row stood in the source, once some are dropped

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def error(self, row: int, message: str) -> DataError:
        return self.complain(row if self.source_rows is None else int(self.source_rows[row]), message)

    def row(self, row: int) -> list[Any]:
        return [column[row].as_py() for column in self.columns]

    def keep(self, wanted: NDArray[np.bool_]) -> Self:
        """The grid of just these rows."""
        rows = np.flatnonzero(wanted)
        unbroken = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
        columns = [column[rows[0] : rows[-1] + 1] if unbroken else column.take(rows) for column in self.columns]
        return replace(self, columns=columns, source_rows=rows if self.source_rows is None else self.source_rows[rows])
