"""Lets a stream that is still being read get ahead of a write."""

from collections.abc import Iterator
from typing import TypeVar

from graphalgo.errors import Error, QueryError

T = TypeVar("T")


class Ahead(Iterator[T]):
    def __init__(self, source: Iterator[T]) -> None:
        self._source, self._is_running, self._is_finished = source, False, False

    def __next__(self) -> T:
        self._is_running = True
        try:
            return next(self._source)
        finally:
            self._is_running = False

    def finish(self) -> None:
        """Fetch the rest now, unless the write is the source's own. An error waits for the reader in its place."""
        if self._is_running or self._is_finished:
            return
        self._is_finished, rest = True, list[T]()
        failure: Error | None = QueryError("this stream lost its remaining rows when a write was interrupted")
        try:
            rest.extend(self._source)
            failure = None
        except Error as error:
            failure = error
        finally:
            self._source = _replayed(rest, failure)


def _replayed(items: list[T], failure: Error | None) -> Iterator[T]:
    yield from items
    if failure:
        raise failure
