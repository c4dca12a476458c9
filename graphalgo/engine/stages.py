"""Makes one stream the table of another: to cut, group, cross or zip it, or to hold its rows across a change."""

import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from graphalgo.engine.comparisons import identifying
from graphalgo.engine.fields import id_of
from graphalgo.engine.program import Program
from graphalgo.engine.streams import EVERY_ROW, JOIN, Draft, Feed, Key, Stream
from graphalgo.engine.values import NUMBER, Aliases, Binding, Record, Value
from graphalgo.errors import Place, QueryError, counted, listed


class Stage:
    """A table with only the columns that later clauses ask for, each given as SQL on the table before."""

    def __init__(self, program: Program) -> None:
        self.name, self.columns = program.name(), list[str]()

    def position(self, sql: str) -> int:
        if sql not in self.columns:
            self.columns.append(sql)
        return self.columns.index(sql)

    def column(self, sql: str) -> str:
        return f"{self.name}.c{self.position(sql)}"

    def subquery(self, stream: Stream, group_by: Sequence[str] = (), empty: str = "1") -> Callable[[Draft], str]:
        def write(draft: Draft) -> str:
            columns = [f"{sql} AS c{at}" for at, sql in enumerate(self.columns or [empty])]
            select = stream.select(columns, draft, group_by)
            draft.subqueries.append(f"{self.name} AS ({select})")
            return f"{JOIN}{self.name}"

        return write


def carried(aliases: Aliases, moved: Callable[[Value], str], *, all_: bool = False, stays: bool = False) -> Aliases:
    """The aliases as a later table has them. Fixed values need no moving, unless it is `all_`.

    With `stays`, what has been moved is fixed.
    """

    def carry(make: Callable[[], Binding]) -> Binding:
        found = make()
        if isinstance(found, Record):
            return replace(found, field=cache(lambda name: move(found.field(name))))
        return move(found)

    def move(value: Value) -> Value:
        if value.fixed and not all_:
            return value
        if value.node and value.looked_up and not stays:  # an _id is looked up only for the rows left in the end
            return id_of(moved(Value(value.node, NUMBER)))
        return Value(moved(value), value.type, fixed=stays)

    return {name: cache(partial(carry, make)) for name, make in aliases.items()}


def settled(stream: Stream) -> Stream:
    """With its window applied, so that what comes next sees only those rows."""
    if stream.window == EVERY_ROW:
        return stream
    if stream.leading_feed:
        return fed(stream)
    stage = Stage(stream.program)
    order = tuple(key._replace(sql=stage.column(key.sql), holds=True) for key in stream.order)
    aliases = carried(stream.aliases, lambda value: stage.column(value.sql))
    return Stream(stream.program, aliases, (stage.subquery(stream),), order=order, feeds=stream.feeds)


def in_order(stream: Stream) -> Stream:
    """Sorted now, so that what is joined to it need not be."""
    if stream.leading_feed and all(key.kind == "rank" for key in stream.order):
        return replace(stream, order=tuple(key._replace(holds=True) for key in stream.order))
    return stream if stream.is_in_order else settled(stream.cut(slice(sys.maxsize - 1)))  # a LIMIT keeps the ORDER BY


def fed(stream: Stream) -> Stream:
    """The same rows, by way of Python."""
    stage = Stage(stream.program)
    feed = Feed(stage.name, stage.columns, lambda part: stream.cut(part).rows(stage.columns))
    return _over(stage, stream, feed, feeds=1)


def pinned(stream: Stream) -> tuple[Stream, Callable[[Draft], None]]:
    """The rows as they are when the function is called. Elements' properties are read afresh."""
    stage, tables = Stage(stream.program), list[str]()

    def pin(draft: Draft) -> None:
        tables.append(stream.stored(stage.columns, draft.stack))

    named = replace(stream, aliases=stream.own_names)
    return _over(stage, named, lambda draft: f"{JOIN}{tables[0]} {stage.name}", feeds=0), pin


def _over(stage: Stage, stream: Stream, table: Callable[[Draft], str], feeds: int) -> Stream:
    aliases = carried(stream.aliases, lambda value: stage.column(value.sql))
    return Stream(stream.program, aliases, (table,), order=(Key(f"{stage.name}._row"),), feeds=feeds)


def crossed(slow: Stream, fast: Stream, at: Place | None) -> Stream:
    """Each row of one with each of the other."""
    slow, fast = settled(slow), settled(fast)
    if not all(isinstance(table, str) for table in fast.tables):  # or it would run again for each slow row
        fast = fed(fast)
    both = slow.joined(*fast.tables, where=fast.conditions, order=[key._replace(holds=False) for key in fast.order])
    return replace(both, aliases={**slow.aliases, **fast.aliases}, feeds=slow.feeds + fast.feeds)


def zipped(left: Stream, right: Stream, at: Place | None) -> Stream:
    """Row beside row."""
    program, streams = left.program, (left, right)
    stages = [Stage(program) for _ in streams]

    def write(draft: Draft) -> str:
        pairs = list(zip(stages, streams, strict=True))
        tables = [stream.stored(stage.columns, draft.stack) for stage, stream in pairs]
        sizes = [program.store.value(f"SELECT count(*) FROM {table}") for table in tables]
        if sizes[0] != sizes[1]:
            names = [listed(stream.own_names) for stream in streams]
            raise QueryError(
                f"independent streams must be equally long to stand side by side: ({names[0]}) has"
                f" {counted(sizes[0], 'row')}, and ({names[1]}) has {sizes[1]:,}; to pair each row of one with each"
                f" of the other, first write: with {', '.join(names)}",
                at,
            )
        first, second = (stage.name for stage in stages)
        return f"{JOIN}{tables[0]} {first} {JOIN}{tables[1]} {second} ON {second}._row = {first}._row"

    sides = [_over(stage, stream, write, feeds=1) for stage, stream in zip(stages, streams, strict=True)]
    return replace(sides[0], aliases={**sides[0].aliases, **sides[1].aliases})


class Grouping:
    """One row for each value of the keys. With no keys, one row in all."""

    def __init__(self, stream: Stream, keys: Sequence[Value]) -> None:
        """For a stream with no window."""
        self._stream = stream
        self._rows, self._groups = Stage(stream.program), Stage(stream.program)
        self._keys = [self.of_row(identifying(stream.program, key)) for key in keys]

    def of_row(self, sql: str) -> str:
        """SQL on the stream, as an aggregate's argument."""
        return self._rows.column(sql)

    def of_group(self, sql: str) -> str:
        """An aggregate, as a column of the result."""
        return self._groups.column(sql)

    def rank(self) -> str:
        """An aggregate's argument that rises with the order of the rows."""
        order = self._stream.order
        if len(order) > 1 or (order and order[0].kind != "rank"):
            return self.of_row(f"row_number() OVER (ORDER BY {', '.join(map(str, order))})")
        return self.of_row(order[0].sql if order else "0")

    def stream(self, aggregates: Mapping[Hashable, Value], *, any_order: bool = False) -> Stream:
        """Earlier aliases keep the values of each group's first row. The groups are in the order of those rows,
        unless `any_order` will do, which is up to twice as fast."""

        def first(value: Value) -> str:
            column = self.of_row(value.sql)
            return self.of_group(column if column in self._keys else f"py_first({self.rank()}, {column})")

        program, feeds = self._stream.program, self._stream.feeds
        rows = Stream(program, tables=(self._rows.subquery(replace(self._stream, order=())),))
        if any_order or not self._keys:
            order = tuple(Key(self.of_group(key), "group", holds=True) for key in self._keys)
        else:
            order = (Key(self.of_group(f"min({self.rank()})")),)
        table = self._groups.subquery(rows, self._keys, empty="count(*)")
        result = Stream(program, carried(self._stream.aliases, first), (table,), order=order, feeds=feeds)
        for name, value in aggregates.items():
            result = result.named(name, value)
        return result
