"""Results as Python users get them."""

import shutil
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np
import orjson
from numpy.typing import NDArray

from graphalgo.engine.tables import LazyTable
from graphalgo.errors import DataError, QueryError, printable, quoted, unknown
from graphalgo.formats.extras import extra

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Row = dict[str, Any]
_SHOWN_ROWS = 20


class Table(Sequence[Row]):
    """Rows as dicts, keyed by `columns`. A vector is a list of floats."""

    def __init__(self, table: LazyTable) -> None:
        self.name, self.columns = table.name, list(table.columns)
        self._spelt_vectors = table.spelt_vectors
        batches = list(table.batches)
        self._data = {name: _joined([batch[at] for batch in batches]) for at, name in enumerate(self.columns)}

    def __len__(self) -> int:
        return len(self._data[self.columns[0]]) if self.columns else 0

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, str):
            raise TypeError(f"a result is indexed by row; for a column use to_numpy({index!r})")
        rows = range(len(self))[index]
        if isinstance(rows, range):
            return [self[row] for row in rows]
        return {name: _without_numpy(column[rows]) for name, column in self._data.items()}

    def __repr__(self) -> str:
        return self._text(titled=False)

    def _repr_html_(self) -> str:
        from graphalgo.display.notebook import block

        return block([self._html(titled=False)])

    def _text(self, *, titled: bool) -> str:
        from graphalgo.display.fitted import Fitted

        fitted = Fitted(self._start(), shutil.get_terminal_size().columns)
        return "\n".join([*[printable(self.name)] * titled, *fitted.lines(), fitted.note(len(self))])

    def _html(self, *, titled: bool) -> str:
        from graphalgo.display.notebook import html_table

        return html_table(self._start(), len(self), titled=titled)

    def _start(self) -> LazyTable:
        """The rows that are displayed."""
        batch = [column[:_SHOWN_ROWS] for column in self._data.values()]
        return LazyTable(self.name, tuple(self._data), [batch], self._spelt_vectors)

    def to_numpy(self, column: str) -> NDArray[Any]:
        """One column. Vectors make a float32 matrix, those of a `string` property too; a missing one is NaN."""
        if column not in self._data:
            raise QueryError(unknown("column", column, self.columns))
        values = self._data[column]
        if isinstance(values, np.ndarray):
            return values
        vectors = [_parsed(column, text) for text in values] if column in self._spelt_vectors else values
        if not any(isinstance(vector, np.ndarray | list) for vector in vectors):
            return np.array(values, dtype=object if any(isinstance(value, str) for value in values) else None)
        if any(isinstance(item, str) for vector in vectors if isinstance(vector, list) for item in vector[:1]):
            return np.fromiter(values, object)  # lists of labels
        if len(widths := {len(vector) for vector in vectors if vector is not None}) > 1:
            raise DataError(f"the lists in {quoted(column)} differ in length, so they make no matrix")
        missing = np.full(widths.pop(), np.nan, np.float32)
        return np.stack([missing if vector is None else vector for vector in vectors])

    def to_pandas(self) -> "pd.DataFrame":
        """A DataFrame, with each vector as an array. It needs pandas."""
        return extra("pandas", "to_pandas()").DataFrame(
            {name: list(column) if _is_matrix(column) else column for name, column in self._data.items()}
        )

    def to_arrow(self) -> "pa.Table":
        """A pyarrow Table."""
        import pyarrow as pa

        def array(name: str, column: Any) -> Any:
            try:
                return (
                    pa.FixedSizeListArray.from_arrays(column.ravel(), column.shape[1])
                    if _is_matrix(column)
                    else pa.array(column)
                )
            except (pa.ArrowException, OverflowError) as error:
                raise DataError(f"no Arrow type holds all of {quoted(name)}: {error}") from None

        return pa.table({name: array(name, column) for name, column in self._data.items()})


class Result(Table):
    """What a statement gave: its first table, with all of them in `tables` and what it had to say in `notices`."""

    def __init__(self, tables: Sequence[LazyTable], notices: Sequence[str]) -> None:
        super().__init__(tables[0] if tables else LazyTable("", (), []))
        self._later = list(map(Table, tables[1:]))
        self.notices = list(notices)

    @property
    def tables(self) -> list[Table]:
        """Made anew, since a result that held itself would keep its vectors until Python next looked for garbage."""
        return [self, *self._later] if self.columns else []

    def __repr__(self) -> str:
        tables = "\n\n".join(table._text(titled=len(self.tables) > 1) for table in self.tables)
        return "\n".join([*map(printable, self.notices), tables or "done"])

    def _repr_html_(self) -> str:
        from graphalgo.display.notebook import block, remark

        tables = [table._html(titled=len(self.tables) > 1) for table in self.tables]
        return block([*map(remark, self.notices), *(tables or [remark("done")])])


class RowStream(Iterator[Row]):
    """Rows as dicts, made as they are asked for. Close it, or let go of it, to free the database early."""

    def __init__(self, tables: Sequence[LazyTable], notices: Sequence[str]) -> None:
        self.columns, self.notices = list(tables[0].columns) if tables else [], list(notices)
        self._rows = (
            dict(zip(table.columns, map(_without_numpy, row), strict=True)) for table in tables for row in table.rows()
        )

    def __next__(self) -> Row:
        return next(self._rows)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._rows.close()


def _without_numpy(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _without_numpy(item) for key, item in value.items()}
    return [_without_numpy(item) for item in value] if isinstance(value, list | tuple) else value


def _joined(parts: Sequence[Any]) -> Any:
    """Arrays whose rows are alike make one array."""
    if all(isinstance(part, np.ndarray) for part in parts) and len({part.shape[1:] for part in parts}) == 1:
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
    return [value for part in parts for value in part]


def _is_matrix(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.ndim == 2


def _parsed(column: str, text: str | None) -> NDArray[np.float32] | None:
    try:
        return None if text is None else np.array(orjson.loads(f"[{text}]"), np.float32)
    except (TypeError, ValueError):
        raise DataError(f"{quoted(column)} holds {quoted(text)}, which is not a vector") from None
