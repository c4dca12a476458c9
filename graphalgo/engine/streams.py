"""A stream of rows, as an SQL query that clauses extend. Nothing runs until its rows are read."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.engine.operators import balanced
from graphalgo.engine.program import Program
from graphalgo.engine.values import Aliases, Binding

Row = Sequence[Any]
EVERY_ROW = slice(0, None)
JOIN = "CROSS JOIN "  # SQLite keeps such tables in the order given, so rows come in the order of the clauses
_FIRST_PIECE, _LARGEST_PIECE = 1024, 2**18


class Key(NamedTuple):
    """What rows are ordered by."""

    sql: str
    kind: Literal["rank", "group", "ASC", "DESC"] = "rank"  # a rank is a number that rises and is never null
    holds: bool = False  # the rows come in this order with no ORDER BY, which would keep a json_each from being lazy

    def __str__(self) -> str:
        return f"{self.sql} {self.kind} NULLS LAST" if self.kind in ("ASC", "DESC") else self.sql


@dataclass
class Draft:
    """One SQL statement, as it is written out."""

    program: Program
    stack: ExitStack
    piece: tuple["Feed", Iterable[Row]] | None = None  # what that feed has to give this time
    subqueries: list[str] = field(default_factory=list)

    def table(self, width: int, rows: Iterable[Row]) -> str:
        """A temporary table that lasts as long as the statement."""
        scratch = self.program.context.session.scratch
        table = scratch.fill(width, rows)
        self.stack.callback(scratch.release, table)
        return table


@dataclass(frozen=True, eq=False)
class Feed:
    """Rows from Python, which reach SQL through a temporary table with the columns `_row, c0, c1, ...`."""

    name: str
    columns: list[str]  # what later clauses have asked for, so far
    rows: Callable[[slice], Iterable[Row]]
    arrays: Callable[[Sequence[str], slice], Iterable[Sequence[Any]]] | None = None  # the same, as the command has them

    def __call__(self, draft: Draft) -> str:
        rows = draft.piece[1] if draft.piece and draft.piece[0] is self else self.rows(EVERY_ROW)
        return f"{JOIN}{draft.table(max(len(self.columns), 1), rows)} {self.name}"


# A table with its JOIN. A function writes it out only once every clause has asked for its columns.
Table = str | Callable[[Draft], str]


@dataclass(frozen=True, eq=False)
class Stream:
    """With no table it has one row."""

    program: Program
    aliases: Aliases = field(default_factory=dict)
    tables: tuple[Table, ...] = ()
    conditions: tuple[str, ...] = ()
    order: tuple[Key, ...] = ()
    window: slice = field(default_factory=lambda: EVERY_ROW)
    feeds: int = 0  # how many of the tables, at any depth, are filled from Python

    @property
    def own_names(self) -> Aliases:
        """The aliases that the user has named."""
        return {name: make for name, make in self.aliases.items() if isinstance(name, str)}

    def named(self, name: object, binding: Binding) -> "Stream":
        return replace(self, aliases={**self.aliases, name: lambda: binding})

    def joined(self, *tables: Table, where: Sequence[str] = (), order: Sequence[Key] = ()) -> "Stream":
        """For a stream with no window."""
        conditions, keys = (*self.conditions, *where), (*self.order, *order)
        return replace(self, tables=(*self.tables, *tables), conditions=conditions, order=keys)

    def ranked(self, sql: str) -> Key:
        """The key for a table that is joined next."""
        return Key(sql, holds=bool(self.order) and self.is_in_order)

    @property
    def is_in_order(self) -> bool:
        return all(key.holds for key in self.order)

    def cut(self, part: slice) -> "Stream":
        both = range(sys.maxsize)[self.window][part]
        return replace(self, window=slice(both.start, None if both.stop == sys.maxsize else both.stop))

    @property
    def leading_feed(self) -> Feed | None:
        """The feed, if the query can run on a piece of its rows at a time. Then no more are made than are read."""
        first = self.tables[0] if self.feeds == 1 else None
        return first if isinstance(first, Feed) and self.order[0].sql == f"{first.name}._row" else None

    @property
    def bare_feed(self) -> Feed | None:
        """The feed, if the stream has just its rows."""
        return self.leading_feed if len(self.tables) == 1 and not self.conditions else None

    def select(self, columns: Sequence[str], draft: Draft, group_by: Sequence[str] = ()) -> str:
        tables = " ".join(table if isinstance(table, str) else table(draft) for table in self.tables)
        start, stop = self.window.start, self.window.stop
        parts = [
            f"SELECT {', '.join(columns) or 1}",
            tables and f"FROM {tables.removeprefix(JOIN) if tables.startswith(JOIN) else f'(SELECT 1) {tables}'}",
            self.conditions and f"WHERE {balanced('AND', self.conditions)}",
            group_by and f"GROUP BY {', '.join(group_by)}",
            not self.is_in_order and f"ORDER BY {', '.join(map(str, self.order))}",
            self.window != EVERY_ROW and f"LIMIT {-1 if stop is None else max(stop - start, 0)} OFFSET {start}",
        ]
        return " ".join(part for part in parts if isinstance(part, str))

    def batches(self, columns: Sequence[str]) -> Iterator[list[Row]]:
        if not (feed := self.leading_feed):
            return self._run(columns, None)
        # Where nothing filters the feed, it can leave out the rows itself.
        early, late = (self.window, EVERY_ROW) if self.bare_feed else (EVERY_ROW, self.window)
        run = partial(replace(self, window=EVERY_ROW)._run, columns)
        return _cut((batch for piece in _pieces(feed.rows(early)) for batch in run((feed, piece))), late)

    def rows(self, columns: Sequence[str]) -> Iterator[Row]:
        return chain.from_iterable(self.batches(columns))

    def integers(self, column: str) -> NDArray[np.int64]:
        return np.fromiter(chain.from_iterable(self.rows([column])), np.int64)

    def stored(self, columns: Sequence[str], stack: ExitStack) -> str:
        """A temporary table of these columns, which lasts as long as the stack."""
        scratch, width = self.program.context.session.scratch, max(len(columns), 1)
        if self.leading_feed:
            return Draft(self.program, stack).table(width, self.rows(columns))
        with ExitStack() as inner:
            table = scratch.select(width, self._query(columns, Draft(self.program, inner)), self.program.bound)
        stack.callback(scratch.release, table)
        return table

    def _query(self, columns: Sequence[str], draft: Draft) -> str:
        sql = self.select(columns, draft)
        return f"WITH {', '.join(draft.subqueries)} {sql}" if draft.subqueries else sql

    def _run(self, columns: Sequence[str], piece: tuple[Feed, Iterable[Row]] | None) -> Iterator[list[Row]]:
        with ExitStack() as stack:
            sql = self._query(columns, Draft(self.program, stack, piece))
            yield from self.program.store.batches(sql, self.program.bound)


def _pieces(rows: Iterable[Row]) -> Iterator[Iterable[Row]]:
    """They grow, since SQLite may build an index for each."""
    rest, size = iter(rows), _FIRST_PIECE
    for first in rest:
        yield chain([first], islice(rest, size - 1))
        size = min(4 * size, _LARGEST_PIECE)


def _cut(batches: Iterator[list[Row]], window: slice) -> Iterator[list[Row]]:
    wanted, seen = range(sys.maxsize)[window], 0
    for batch in batches if wanted else ():
        if kept := batch[max(wanted.start - seen, 0) : wanted.stop - seen]:
            yield kept
        if (seen := seen + len(batch)) >= wanted.stop:
            return
