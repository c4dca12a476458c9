"""A stream of rows as an SQL query, the clauses that shape it, and `return`."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import orjson

from graphalgo.engine import rows
from graphalgo.engine.arguments import row_count
from graphalgo.engine.context import Context
from graphalgo.engine.expressions import Compiler
from graphalgo.engine.tables import Batch, LazyTable
from graphalgo.engine.values import Binding, Record, Value, read_all
from graphalgo.errors import QueryError, quoted
from graphalgo.language import syntax

ROW = "t"  # the SQL alias of a stream's table


@dataclass(frozen=True)
class Stream:
    """Nothing runs until `open`, so that a mistake in a later clause costs no training and changes no data."""

    open: Callable[[ExitStack], str]  # does the command's work, and names the table that has its rows
    binding: Binding | Value | None
    default_alias: str | None = None
    conditions: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    window: tuple[int, int] = (0, -1)  # rows skipped, and the most that are kept
    writes: bool = False  # `open` changes the graph
    source: "Rows | None" = None  # what fills the table, as long as clauses have only filtered and cut its rows

    def select(self, columns: Iterable[str], stack: ExitStack, *, aggregate: bool = False) -> str:
        where = f" WHERE {' AND '.join(self.conditions)}" if self.conditions else ""
        order = f" ORDER BY {', '.join(self.order)}" if self.order and not aggregate else ""
        window = f" LIMIT {self.window[1]} OFFSET {self.window[0]}" if self.window != (0, -1) else ""
        return f"SELECT {', '.join(columns)} FROM {self.open(stack)} AS {ROW}{where}{order}{window}"

    @property
    def cut(self) -> slice:
        skipped, kept = self.window
        return slice(skipped, None if kept < 0 else skipped + kept)

    def settled(self, context: Context) -> "Stream":
        """The stream with its window applied, so that what comes next sees only those rows."""
        if self.window == (0, -1):
            return self
        if self.source:
            return self.source.within(self.cut).stream(context)

        def open_(stack: ExitStack) -> str:
            return f"({self.select([f'{ROW}.*'], stack)})"

        return Stream(open_, self.binding, order=self.order, writes=self.writes)

    def limited(self, count: int) -> "Stream":
        skipped, kept = self.window
        return replace(self, window=(skipped, count if kept < 0 else kept if count < 0 else min(kept, count)))

    def skipping(self, count: int) -> "Stream":
        skipped, kept = self.window
        return replace(self, window=(min(skipped + count, 2**63 - 1), kept if kept < 0 else max(kept - count, 0)))


@dataclass(frozen=True)
class Rows(rows.Rows):
    """Rows that a command makes in Python."""

    @property
    def fields(self) -> dict[str, Value]:
        return {name: Value(f"{ROW}.c{at}", kind) for at, (name, kind) in enumerate(self.types.items())}

    def stream(self, context: Context) -> Stream:
        """They reach later clauses through a temporary table."""

        def open_(stack: ExitStack) -> str:
            return self.table(context, self.make(list(self.types), slice(None)), stack)

        fields = self.fields
        binding = next(iter(fields.values())) if self.bare else Record(fields, self.shown or list(fields))
        return Stream(open_, binding, order=(f"{ROW}._row",), source=self)

    def table(self, context: Context, batches: Iterable[Batch], stack: ExitStack) -> str:
        """A temporary table of all the columns of some rows."""
        # A vector binds as its bytes, and any other list as JSON.
        spelt = [kind is not None and kind.family == "list" and kind.affinity == "TEXT" for kind in self.types.values()]
        stored = (
            [list(map(_as_json, column)) if spell else column for spell, column in zip(spelt, batch, strict=True)]
            for batch in batches
        )
        table = context.session.scratch.fill(len(self.types), LazyTable("", tuple(self.types), stored).rows())
        stack.callback(context.session.scratch.release, table)
        return table

    def within(self, outer: slice) -> "Rows":
        return Rows(**vars(super().within(outer)))

    def where(self, context: Context, test: str, bound: Mapping[str, object]) -> "Rows":
        """Each batch is tested by itself, so that no more rows are made than are read."""

        def passed(batches: Iterable[Batch], names: Sequence[str], wanted: range) -> Iterator[Batch]:
            seen = 0
            for batch in batches:
                with ExitStack() as stack:
                    sql = f"SELECT _row - 1 FROM {self.table(context, [batch], stack)} AS {ROW} WHERE {test} ORDER BY 1"
                    rows = [row for (row,) in context.store.rows(sql, bound)]
                if kept := rows[max(wanted.start - seen, 0) : wanted.stop - seen]:
                    columns = dict(zip(self.types, batch, strict=True))
                    yield [_taken(columns[name], kept) for name in names]
                if (seen := seen + len(rows)) >= wanted.stop:
                    return

        def make(names: Sequence[str], window: slice) -> Iterable[Batch]:
            return passed(self.make(list(self.types), slice(None)), names, range(sys.maxsize)[window])

        return replace(self, make=make)


def _taken(column: Any, rows: Sequence[int]) -> Any:
    return column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows]


def _as_json(items: object) -> str:
    return orjson.dumps(items, option=orjson.OPT_SERIALIZE_NUMPY).decode()


ONE_ROW = Stream(lambda stack: "(SELECT 1)", None)


def shape(context: Context, compiler: Compiler, stream: Stream, clause: syntax.Clause) -> Stream:
    match clause:
        case syntax.Where(condition):
            stream, test = stream.settled(context), compiler.condition(condition)
            if stream.source:
                return stream.source.where(context, test, compiler.bound).stream(context)
            return replace(stream, conditions=(*stream.conditions, test))
        case syntax.OrderBy(keys):
            stream = stream.settled(context)
            order = [
                f"{_sort_key(compiler, key)} {'DESC' if descending else 'ASC'} NULLS LAST" for key, descending in keys
            ]
            return replace(stream, order=(*order, *stream.order), source=None)
        case syntax.Skip(count):
            return stream.skipping(row_count(context, count, 0))
        case syntax.Limit(count):
            return stream.limited(row_count(context, count, -1))
    raise QueryError("a statement may have one command so far; end the one before with return or ;", clause.at)


def returned(
    context: Context, compiler: Compiler, stream: Stream, clause: syntax.Return, after: Sequence[syntax.Clause]
) -> LazyTable:
    columns = _columns(compiler, clause.items)
    for item in clause.items:
        if item.alias and item.alias.name in columns:
            compiler.aliases.setdefault(item.alias.name, columns[item.alias.name])
    if any(value.aggregate for value in columns.values()):
        total, window = stream.settled(context), ONE_ROW
        for later in after:
            if isinstance(later, syntax.OrderBy):
                raise QueryError("an aggregate gives one row, so there is nothing to order", later.at)
            window = shape(context, compiler, window, later)
        return _query(context, compiler, replace(total, window=window.window, source=None), columns, aggregate=True)
    for later in after:
        stream = shape(context, compiler, stream, later)
    return _direct(stream, columns) or _query(context, compiler, stream, columns, aggregate=False)


def _sort_key(compiler: Compiler, key: syntax.Expression) -> str:
    value = compiler.scalar(key)
    if value.aggregate or (value.type and value.type.family == "list"):
        raise QueryError("rows cannot be ordered by a list or an aggregate", key.at)
    return value.sql


def _columns(compiler: Compiler, items: Sequence[syntax.Item]) -> dict[str, Value]:
    if len(items) == 1:
        if isinstance(lone := items[0].value, syntax.Call) and lone.key == "table" and lone.arguments:
            values = {argument.text: compiler.value(argument) for argument in lone.arguments}
            elements = {argument.text for argument in lone.arguments if compiler.fields(argument)}
            return {
                name: Value(value.sql) if name in elements and value.sql else value for name, value in values.items()
            }
        if fields := compiler.fields(lone):
            return fields
    columns: dict[str, Value] = {}
    for item in items:
        name = item.alias.name if item.alias else item.value.text
        if name in columns:
            raise QueryError(f"two columns are named {quoted(name)}; rename one with as", item.at)
        columns[name] = compiler.value(item.value)
    return columns


def _direct(stream: Stream, columns: Mapping[str, Value]) -> LazyTable | None:
    """Plain columns of a command's rows need no temporary table."""
    names = {value: name for name, value in stream.source.fields.items()} if stream.source else {}
    if not stream.source or not all(value in names for value in columns.values()):
        return None
    rest = iter(stream.source.make([names[value] for value in columns.values()], stream.cut))
    return LazyTable("", tuple(columns), chain(list(islice(rest, 1)), rest))


def _query(
    context: Context, compiler: Compiler, stream: Stream, columns: Mapping[str, Value], *, aggregate: bool
) -> LazyTable:
    values = list(columns.values())

    def batches(stream: Stream) -> Iterator[Batch]:
        with ExitStack() as stack:
            sql = stream.select(
                [*(column for value in values for column in value.selected), "1"], stack, aggregate=aggregate
            )
            for some in context.store.batches(sql, compiler.bound):
                yield list(zip(*(read_all(values, row) for row in some), strict=True))

    def in_pieces(source: Rows) -> Iterator[Batch]:
        """Each batch gets a table in turn."""
        for made in source.make(list(source.types), stream.cut):
            yield from batches(replace(stream, open=partial(source.table, context, [made]), window=(0, -1)))

    rest = in_pieces(stream.source) if stream.source else batches(stream)
    # The statement runs now, whether or not anyone reads its rows. If it writes, a failure in any row undoes it.
    with context.store.transaction(write=True) if stream.writes else nullcontext():
        first = list(islice(rest, None if stream.writes else 1))
    spelt = frozenset(name for name, value in columns.items() if value.spells_vectors)
    return LazyTable("", tuple(columns), chain(first, rest), spelt)
