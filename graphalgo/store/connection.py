"""One connection to a graph file: statements, transactions, and SQLite's errors in our terms."""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakSet

from graphalgo.errors import DataError, QueryError, StoreError, printable
from graphalgo.store.ahead import Ahead
from graphalgo.store.callbacks import Callbacks

MEMORY = ":memory:"
LOCK_WAIT_SECONDS = 120
ROOMY = 256 << 20  # bytes of cache, for work that jumps about in the file
_USUAL_CACHE_KIB = 2000
Bindings = Sequence[object] | Mapping[str, object]
T = TypeVar("T")

_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program keeps it locked",
    sqlite3.SQLITE_NOTADB: "not a graphalgo database",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; check that its folder exists and that you may write there",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
    sqlite3.SQLITE_CORRUPT: "the file is damaged or cut short",
    sqlite3.SQLITE_FULL: "the disk is full",
}
_TOO_COMPLEX = ("parser stack", "Expression tree", "Recursion limit", "at most", "too many")


def is_database(path: Path) -> bool:
    """Whether a file is SQLite's, ours or not."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"
    return False


class Store:
    def __init__(self, path: str, create: bool) -> None:
        self.path = None if path == MEMORY else Path(path).absolute()
        self.name = printable(path)
        self.callbacks = Callbacks()
        self._patience = LOCK_WAIT_SECONDS
        self._reading: WeakSet[Ahead[Any]] = WeakSet()
        self.writing, self._writes, self._cache = False, 0, 0
        if "\0" in path:
            raise StoreError(f"{self.name}: this cannot be a file's name")
        if self.path and not create and not (self.path.exists() and self.path.stat().st_size):
            raise StoreError(f"{self.name}: no such database")
        with self.translated():
            # SQLite's own wait for a lock is deaf to Ctrl-C, so it is short, and `execute` repeats it.
            self.connection = sqlite3.connect(self.path or MEMORY, timeout=0.2, isolation_level=None)
        self.opened_file = self.path.stat() if self.path else None  # its path may later come to name another
        self.callbacks.attach(self.connection)
        # Calling back into Python is what lets Ctrl-C stop a long statement.
        self.connection.set_progress_handler(lambda: False, 200_000)

    def close(self) -> None:
        with self.translated():
            self.connection.close()

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise DataError(f"text that is not valid Unicode cannot be stored: {error.reason}") from None
        except sqlite3.Error as error:
            if _code(error) == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            if str(error).startswith("user-defined"):
                raise self.callbacks.failure() from None
            if str(error).startswith(_TOO_COMPLEX):
                raise QueryError(f"this statement is too complex ({error}); split it up") from None
            if str(error) == "integer overflow":
                raise DataError("a whole number has grown beyond 64 bits; use toDouble()") from None
            raise StoreError(f"{self.name}: {_CAUSES.get(_code(error), error)}") from error

    def execute(self, sql: str, bindings: Bindings = ()) -> sqlite3.Cursor:
        deadline = time.monotonic() + self._patience
        with self.translated():
            while True:
                try:
                    return self.connection.execute(sql, bindings)
                except sqlite3.OperationalError as error:
                    if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                time.sleep(0.01)  # SQLite does not wait where it fears a deadlock

    def execute_many(self, sql: str, rows: Iterable[Bindings]) -> None:
        """Run a change for each row, inside a transaction."""
        with self.translated():
            self.connection.executemany(sql, rows)

    def rows(self, sql: str, bindings: Bindings = ()) -> list[Any]:
        with self.translated():
            return self.execute(sql, bindings).fetchall()

    def value(self, sql: str, bindings: Bindings = ()) -> Any:
        """The first value of the first row, or None."""
        rows = self.rows(sql, bindings)
        return rows[0][0] if rows else None

    def batches(self, sql: str, bindings: Bindings = (), size: int = 256) -> Iterator[list[Any]]:
        """Rows, fetched as they are asked for. Dropping the iterator releases the read lock."""

        def fetched() -> Iterator[list[Any]]:
            cursor = self.execute(sql, bindings)
            with self.translated():
                while batch := cursor.fetchmany(size):
                    yield batch

        yield from self.before_writes(fetched())

    def before_writes(self, source: Iterator[T]) -> Iterator[T]:
        """A write first reads it to its end, so that it shows the graph as it was when it began."""
        self._reading.add(ahead := Ahead(source))
        return ahead

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[None]:
        """All of what happens inside, or none. Inside another transaction it joins that one."""
        with self.translated():
            outermost = not self.connection.in_transaction
        if not outermost:
            yield
            return
        for stream in list(self._reading) if write else ():
            stream.finish()
        try:
            self.writing = write
            # A writer locks at once: upgrading a read lock later can fail without waiting.
            self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield
            self.execute("COMMIT")
        finally:
            self.writing, self._writes = False, self._writes + write
            self.connection.rollback()

    @contextmanager
    def impatient(self, hurry: bool) -> Iterator[None]:
        """If in a hurry, give up on a lock at once."""
        self._patience = 0 if hurry else LOCK_WAIT_SECONDS
        try:
            yield
        finally:
            self._patience = LOCK_WAIT_SECONDS

    def cache(self, size: int) -> None:
        """Let SQLite keep this many bytes more than usual in memory. It takes them only as it reads."""
        if size != self._cache:
            self.execute(f"PRAGMA cache_size = -{_USUAL_CACHE_KIB + size // 1024}")
            self._cache = size

    @contextmanager
    def caching(self, size: int) -> Iterator[None]:
        before = self._cache
        self.cache(size)
        try:
            yield
        finally:
            self.cache(before)

    def check_writable(self) -> None:
        """Fail now, and not after a long computation. SQLite keeps its journal beside the file."""
        if self.path and not all(os.access(path, os.W_OK) for path in (self.path, self.path.resolve().parent)):
            raise StoreError(f"{self.name}: {_CAUSES[sqlite3.SQLITE_READONLY]}")

    @property
    def version(self) -> tuple[int, int, int]:
        """Differs whenever anything in the file may have changed, by any connection. Read it inside a transaction."""
        return self.value("PRAGMA data_version"), self._writes, self.connection.total_changes if self.writing else 0

    @property
    def revision(self) -> int:
        return int(self.value("SELECT revision FROM graph"))


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
