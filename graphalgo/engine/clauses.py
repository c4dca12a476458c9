"""The clauses that shape a stream: all that start with a keyword, but `return`, `union` and `call`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile, zip_longest
from typing import Any

from graphalgo.engine import aggregates, stages
from graphalgo.engine.arguments import whole_number
from graphalgo.engine.calls import expect
from graphalgo.engine.per_row import RowAtHand, attached, spelt, unspelt
from graphalgo.engine.program import decoded
from graphalgo.engine.scope import Scope
from graphalgo.engine.streams import Key, Row, Stream
from graphalgo.engine.values import Binding, Record, Value, pack
from graphalgo.errors import QueryError, located
from graphalgo.language import syntax

_SHAPING = (syntax.Where, syntax.OrderBy, syntax.Skip, syntax.Limit)


def apply(scope: Scope, clause: syntax.Clause, later: Sequence[syntax.Clause]) -> None:
    match clause:
        case syntax.With():
            scope.put(_with(scope, clause))
        case syntax.Uncollect():
            scope.put(_uncollect(scope, clause))
        case _ if not scope.streams:
            raise QueryError("a statement starts with a command, such as find(), or with return, with or uncollect")
        case syntax.Where(condition):
            stream = scope.take(clause, or_latest=True)
            scope.put(stream.joined(where=[scope.compiler(stream).condition(condition)]))
        case syntax.GroupBy():
            scope.put(_group(scope, clause, later))
        case syntax.OrderBy():
            scope.put(ordered(scope, scope.take(clause, or_latest=True), clause))
        case _:
            scope.put(cut(scope.streams.pop(), clause))


def cut(stream: Stream, clause: syntax.Clause) -> Stream:
    if isinstance(clause, syntax.Skip):
        return stream.cut(slice(whole_number(stream.program.context, clause.count, 0), None))
    assert isinstance(clause, syntax.Limit)
    return limited(stream, clause.count)


def limited(stream: Stream, count: syntax.Expression) -> Stream:
    most = whole_number(stream.program.context, count, -1)
    return stream if most < 0 else stream.cut(slice(most))


def ordered(scope: Scope, stream: Stream, clause: syntax.OrderBy) -> Stream:
    """Ties keep the order that they had."""
    stream, keys = stages.settled(stream), []
    for expression, descending in clause.keys:
        _refuse_literal(expression, "order by")
        value = scope.compiler(stream).value(expression)
        if value.type.family in ("list", "map", "path"):
            raise QueryError(f"rows cannot be ordered by {value.type}; name a part of it", expression.at)
        keys.append(Key(value.sql, "DESC" if descending else "ASC"))
    return replace(stream, order=(*keys, *stream.order))


def _refuse_literal(key: syntax.Expression, clause: str) -> None:
    if isinstance(key, syntax.Literal):
        raise QueryError(f"{clause} takes an alias or an expression, not a column's number or a name in quotes", key.at)


def keys_of(binding: Binding) -> list[Value]:
    """What tells one value from another."""
    return [binding.field(name) for name in binding.shown] if isinstance(binding, Record) else [binding]


def _with_alias(scope: Scope, stream: Stream, item: syntax.Item, binding: Binding) -> Stream:
    if item.alias is None or item.alias == item.value:
        return stream
    scope.define(item.alias)
    return stream.named(item.alias.name, binding)


def _with(scope: Scope, clause: syntax.With) -> Stream:
    aggregates.reduce_streams(scope, [clause], stages.crossed)
    stream = scope.take(clause, combine=stages.crossed)
    compiler, keys = scope.compiler(stream), []
    for item in clause.items:
        once = aggregates.undeduped(item.value)
        binding = compiler.binding(once or item.value)
        keys += keys_of(binding) if once or clause.distinct else []
        stream = _with_alias(scope, stream, item, binding)
        if isinstance(item.value, syntax.Selection) and not item.alias:
            stream = stream.named(item.value.owner.name, binding)
    return aggregates.distinct(stream, keys)


def _group(scope: Scope, clause: syntax.GroupBy, later: Sequence[syntax.Clause]) -> Stream:
    stream = scope.take(clause, or_latest=True)
    compiler, keys = scope.compiler(stream), []
    for item in clause.items:
        _refuse_literal(item.value, "group by")
        keys += keys_of(binding := compiler.binding(item.value))
        stream = stream.named((item.value.text,), binding)
        stream = _with_alias(scope, stream, item, binding)
    calls = []
    for call in aggregates.calls_in(*_reach(later)):
        if not scope.mentioned(call):
            calls.append(call)
        elif not syntax.mentions(call).isdisjoint(stream.aliases):
            raise QueryError("this mixes the groups with an independent stream; join the two in `with` first", call.at)
    return aggregates.grouped(scope.compiler(stream), stream, keys, calls)


def _reach(later: Sequence[syntax.Clause]) -> list[syntax.Clause]:
    """The clauses whose aggregates work per group: up to the next `with` or `return`, and what orders the latter."""
    between = list(takewhile(lambda clause: isinstance(clause, _SHAPING), later))
    match later[len(between) :]:
        case [syntax.With() as clause, *_]:
            return [*between, clause]
        case [syntax.Return() as clause, *rest]:
            return [*between, clause, *takewhile(lambda after: isinstance(after, _SHAPING), rest)]
    return between


def _uncollect(scope: Scope, clause: syntax.Uncollect) -> Stream:
    program, row = scope.program, RowAtHand(scope.take(clause))
    compiler, lists = scope.compiler(row.stream), []
    for item in clause.items:
        if item.alias is None:
            raise QueryError(f"uncollect needs a name for the items, as in: uncollect {item.text} as x", item.at)
        scope.define(item.alias)
        with located(item.at):
            lists.append(expect(program, compiler.value(item.value), "list", "uncollect", item.at))
    varying = [value for value in lists if not value.known]

    def rows() -> Iterator[Row]:
        cells = next(row.stream.rows([value.sql for value in varying])) if varying else ()
        read = (decoded(value.type, [cell])[0] for value, cell in zip(varying, cells, strict=True))
        whole: list[Any] = [value.known[0] if value.known else next(read) for value in lists]
        return zip_longest(*(map(pack, items or ()) for items in whole))

    stream, text = attached(row, lambda: list(map(spelt, rows())), optional=False)
    for position, (item, value) in enumerate(zip(clause.items, lists, strict=True)):
        stream = stream.named(item.alias and item.alias.name, Value(unspelt(program, text, position), value.type.item))
    return stream
