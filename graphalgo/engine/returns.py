"""`return` and `union`: which items make which table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from graphalgo.engine import aggregates, clauses, stages
from graphalgo.engine.expressions import as_value
from graphalgo.engine.fields import alike
from graphalgo.engine.scope import Scope
from graphalgo.engine.streams import Feed, Key, Row, Stream
from graphalgo.engine.values import Binding, Record, Value, mentioned_in
from graphalgo.errors import QueryError, listed, quoted
from graphalgo.language import syntax


@dataclass(frozen=True)
class Returned:
    """One table. Its columns are aliases of the stream, so that they outlast `order by` and `limit`."""

    stream: Stream
    keys: dict[str, object]  # each column's alias
    name: str = ""
    is_table: bool = False  # from `table()`

    def bindings(self) -> dict[str, Binding]:
        return {name: self.stream.aliases[key]() for name, key in self.keys.items()}


def returned(scope: Scope, clause: syntax.Return, after: Sequence[syntax.Clause], *, as_one: bool) -> list[Returned]:
    """A table for each independent stream, each `table()` and each `dedup()`; or with `as_one`, all zipped."""
    if stray := next((c for c in after if not isinstance(c, syntax.OrderBy | syntax.Skip | syntax.Limit)), None):
        raise QueryError("only order by, skip, limit and union may follow return", stray.at)
    aggregates.reduce_streams(scope, [clause, *after], stages.zipped)
    joint = [clause] if as_one or clause.distinct else clause.items
    for node in (*joint, *(later for later in after if isinstance(later, syntax.OrderBy))):
        if scope.mentioned(node):
            scope.put(scope.merge(scope.mentioned(node), stages.zipped, node.at))
    tables = [_table(scope, items, clause.distinct) for items in _sorted_out(scope, clause.items, as_one)]
    for later in after:
        tables = _shaped(scope, tables, later)
    return tables


def _title(item: syntax.Item) -> str:
    """An item that Python built has no text, and mentions one alias."""
    return item.alias.name if item.alias else item.value.text or min(syntax.mentions(item))


def _is_table(item: syntax.Item) -> bool:
    return isinstance(item.value, syntax.Call) and item.value.key == "table"


def _sorted_out(scope: Scope, items: Sequence[syntax.Item], as_one: bool) -> list[list[syntax.Item]]:
    """An item that mentions no alias stands beside the one before it, or else after it."""
    if as_one:
        return [list(items)]
    homes = [item if _is_table(item) or aggregates.undeduped(item.value) else scope.mentioned(item) for item in items]
    home: object = next((home for home in homes if isinstance(home, list) and home), [])
    tables: dict[int, list[syntax.Item]] = {}
    for item, own in zip(items, homes, strict=True):
        home = own if isinstance(own, list) and own else home
        shared = home[0] if isinstance(home, list) and home else None
        tables.setdefault(id(item if own is item else shared), []).append(item)
    return list(tables.values())


def _table(scope: Scope, items: Sequence[syntax.Item], distinct: bool) -> Returned:
    first, is_table = items[0], len(items) == 1 and _is_table(items[0])
    stream = next(iter(scope.mentioned(*items)), Stream(scope.program))
    if is_table and isinstance(first.value, syntax.Call):
        items = [syntax.Item(argument, at=argument.at) for argument in first.value.arguments]
        if not items:
            raise QueryError("table() needs a column", first.at)
    onces = [aggregates.undeduped(item.value) for item in items]
    if distinct or any(onces):
        stream = stages.settled(stream)
    compiler, keys, telling = scope.compiler(stream), dict[str, object](), []
    for item, once in zip(items, onces, strict=True):
        name, binding = _title(item), compiler.binding(once or item.value)
        if name in keys:
            advice = "leave one out" if is_table else "rename one with as"
            raise QueryError(f"two columns are named {quoted(name)}; {advice}", item.at)
        if is_table and isinstance(binding, Value) and binding.type.family == "path":
            raise QueryError("a path cannot stand in table(); use pnodes(), pedges() or length()", item.at)
        keys[name] = item.alias.name if item.alias else id(item)
        stream = stream.named(keys[name], binding)
        telling += clauses.keys_of(binding) if once or distinct else []
    stream = aggregates.distinct(stream, telling)
    return Returned(stream, keys, first.alias.name if is_table and first.alias else ", ".join(keys), is_table)


def _shaped(scope: Scope, tables: list[Returned], clause: syntax.Clause) -> list[Returned]:
    if not isinstance(clause, syntax.OrderBy):
        return [replace(table, stream=clauses.cut(table.stream, clause)) for table in tables]
    sorting = [table for table in tables if mentioned_in(table.stream.aliases, clause)]
    if not sorting and scope.mentioned(clause):
        raise QueryError("this orders a stream that is not returned; join the two in `with` first", clause.at)
    return [
        replace(table, stream=clauses.ordered(scope, table.stream, clause)) if table in (sorting or tables) else table
        for table in tables
    ]


def united(left: Returned, right: Returned, clause: syntax.Union) -> Returned:
    program, stage = left.stream.program, stages.Stage(left.stream.program)
    if set(left.keys) != set(right.keys):
        raise QueryError(
            f"both sides of union must return the same names, not ({listed(left.keys)}) and ({listed(right.keys)});"
            " name them with as",
            clause.at,
        )
    columns: list[list[str]] = []

    def either(name: str, sides: Sequence[Binding]) -> Binding:
        first, second = sides
        if isinstance(first, Record) and isinstance(second, Record) and first.shown == second.shown:
            parts = {
                part: as_value(program, either(name, [first.field(part), second.field(part)])) for part in first.shown
            }
            return Record(first.shown, first.shown, parts.__getitem__)
        values = [as_value(program, side) for side in sides]
        if len({value.type.family for value in values} - {"null", "any"}) > 1:
            kinds = f"{values[0].type} on one side of union, and {values[1].type} on the other"
            raise QueryError(f"{quoted(name)} is {kinds}", clause.at)
        values, kind = alike(program, values)
        columns.append([value.sql for value in values])
        return Value(stage.column(str(len(columns))), kind)

    def rows(part: slice) -> Iterator[Row]:
        sides = (side.stream.rows([pair[at] for pair in columns]) for at, side in enumerate((left, right)))
        return islice(chain.from_iterable(sides), part.start, part.stop)

    lefts, rights = left.bindings(), right.bindings()
    both = {name: either(name, [lefts[name], rights[name]]) for name in lefts}
    feed = Feed(stage.name, stage.columns, rows)
    stream = Stream(program, tables=(feed,), order=(Key(f"{stage.name}._row"),), feeds=1)
    for name, binding in both.items():
        stream = stream.named(name, binding)
    if not clause.all:
        stream = aggregates.distinct(stream, [key for one in both.values() for key in clauses.keys_of(one)])
    return replace(left, stream=stream, keys={name: name for name in both})
