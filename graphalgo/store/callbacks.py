"""Python functions that SQL can call, for what SQLite lacks.

| in SQL | gives |
| `py(key, cell, ...)` | the function of the cells |
| `py_gather(key, rank, cell)` | an aggregate: the function of the list of cells that are not null, by rank |
| `py_first(rank, cell)` | an aggregate: the cell of the lowest rank |
"""

import itertools
import math
import sqlite3
import weakref
from collections.abc import Callable
from operator import itemgetter
from typing import Any


class Callbacks:
    def __init__(self) -> None:
        self._functions: dict[int, Callable[[], Any]] = {}
        self._keys = itertools.count()
        self._failures: list[BaseException] = []

    def key(self, function: Callable[..., object]) -> int:
        """It is good for as long as the caller keeps the function."""
        key, functions = next(self._keys), self._functions
        functions[key] = weakref.ref(function, lambda _: functions.pop(key))
        return key

    def failure(self) -> BaseException:
        """What a function raised, which sqlite3 swallows. Only Ctrl-C can strike before a function has begun."""
        return self._failures.pop() if self._failures else KeyboardInterrupt()

    def attach(self, connection: sqlite3.Connection) -> None:
        functions, failures = self._functions, self._failures

        def call(key: int, *cells: object) -> Any:
            try:
                return functions[key]()(*cells)
            except BaseException as error:
                failures[:] = [error]
                raise

        connection.create_function("py", -1, call)
        gather: Any = lambda: _Gather(call)  # noqa: E731
        first: Any = _First
        connection.create_aggregate("py_gather", 3, gather)
        connection.create_aggregate("py_first", 2, first)


class _Gather:
    def __init__(self, call: Callable[..., object]) -> None:
        self._call, self._key = call, 0
        self._ranked: list[tuple[int, object]] = []

    def step(self, key: int, rank: int, cell: object) -> None:
        self._key = key
        if cell is not None:
            self._ranked.append((rank, cell))

    def finalize(self) -> object:
        return self._call(self._key, [cell for _, cell in sorted(self._ranked, key=itemgetter(0))])


class _First:
    def __init__(self) -> None:
        self._rank = math.inf
        self._cell: object = None

    def step(self, rank: int, cell: object) -> None:
        if rank < self._rank:
            self._rank, self._cell = rank, cell

    def finalize(self) -> object:
        return self._cell
