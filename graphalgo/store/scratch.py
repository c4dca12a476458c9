"""Temporary tables, which let SQL read rows that were made in Python."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from graphalgo.errors import StoreError
from graphalgo.store.connection import Bindings, Store
from graphalgo.store.elements import as_values

_ROWS_PER_INSERT = 256


class Scratch:
    """Lends tables with the columns `_row, c0, c1, ...`. They are emptied and lent again, because SQLite cannot drop
    a table while any stream on the connection is still being read."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # Not SQLite's own `temp`: a new table there aborts the running statement that asked for it.
        store.execute("ATTACH '' AS scratch")
        self._lent: set[str] = set()

    def fill(self, width: int, rows: Iterable[Sequence[object]]) -> str:
        """The name of a table that holds the rows until it is released."""
        rest = iter(rows)
        chunks = iter(lambda: list(itertools.islice(rest, _ROWS_PER_INSERT)), [])
        first = next(chunks, [])  # this may train, which must not happen inside a transaction
        with self._lending(width) as (table, insert):
            for chunk in filter(None, itertools.chain([first], chunks)):
                for values, bindings in as_values(list(zip(*chunk, strict=True))):
                    self._store.execute(f"{insert} {values}", bindings)
        return table

    def select(self, width: int, query: str, bindings: Bindings) -> str:
        """The same, for the rows of a query."""
        with self._lending(width) as (table, insert):
            self._store.execute(f"{insert} {query}", bindings)
        return table

    @contextmanager
    def _lending(self, width: int) -> Iterator[tuple[str, str]]:
        """An empty table, and the start of an INSERT into it."""
        names = (f"scratch.rows_{width}_{number}" for number in itertools.count())
        table = next(name for name in names if name not in self._lent)
        columns = ", ".join(f"c{column}" for column in range(width))
        self._lent.add(table)  # first, since making the rows may borrow a table too
        try:
            with self._store.transaction(write=False):
                self._store.execute(f"CREATE TABLE IF NOT EXISTS {table} (_row INTEGER PRIMARY KEY, {columns})")
                self._store.execute(f"DELETE FROM {table}")  # a rollback may have undone its release
                yield table, f"INSERT OR FAIL INTO {table} ({columns})"
        except BaseException:
            self._lent.remove(table)
            raise

    def release(self, table: str) -> None:
        self._lent.remove(table)
        with suppress(StoreError):  # the connection may be closed, or the table's making undone
            self._store.execute(f"DELETE FROM {table}")
