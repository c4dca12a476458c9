"""Aggregates. Each is computed in a stage of its own, before the expression around it is compiled."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from graphalgo.engine.arguments import arguments
from graphalgo.engine.calls import AGGREGATES, expect
from graphalgo.engine.comparisons import identifier, identifying
from graphalgo.engine.equality import unique
from graphalgo.engine.expressions import Compiler, as_value
from graphalgo.engine.program import decoded
from graphalgo.engine.scope import Combine, Scope
from graphalgo.engine.stages import Grouping
from graphalgo.engine.streams import Stream
from graphalgo.engine.values import NUMBER, Held, Record, Value, list_of, pack
from graphalgo.errors import QueryError, located
from graphalgo.language import syntax

_LONG = 1000  # items from which a collected list is held in Python


def calls_in(*nodes: object) -> Iterator[syntax.Call]:
    return (node for node in syntax.within(*nodes) if isinstance(node, syntax.Call) and node.key in AGGREGATES)


def undeduped(expression: syntax.Expression) -> syntax.Expression | None:
    """The `x` of `dedup(x)`."""
    if isinstance(expression, syntax.Call) and expression.key == "dedup":
        return arguments(expression, 1)[0]
    return None


def reduce_streams(scope: Scope, nodes: Sequence[syntax.Node], combine: Combine) -> None:
    """Reduce to one row each stream that the nodes aggregate, unless `group by` has seen to those aggregates."""
    calls = [call for call in calls_in(*nodes) if not any(id(call) in stream.aliases for stream in scope.streams)]
    # One that mentions no alias, such as count(*), is over the latest stream.
    latest = tuple(syntax.Name(name) for stream in scope.streams[-1:] for name in stream.own_names)
    subjects = {id(call): call if scope.mentioned(call) else syntax.ListOf(latest) for call in calls}
    for call in calls:
        scope.put(scope.merge(scope.mentioned(subjects[id(call)]), combine, call.at))
    while calls:
        homes = [scope.mentioned(subjects[id(call)]) for call in calls]
        own = [call for call, home in zip(calls, homes, strict=True) if home == homes[0]]
        calls = [call for call, home in zip(calls, homes, strict=True) if home != homes[0]]
        stream = scope.take(subjects[id(own[0])])
        scope.put(grouped(scope.compiler(stream), stream, [], own))


def grouped(compiler: Compiler, stream: Stream, keys: Sequence[Value], calls: Sequence[syntax.Call]) -> Stream:
    """Rows that come straight from a search have no order worth keeping."""
    grouping = Grouping(stream, keys)
    searched = all(isinstance(table, str) for table in stream.tables) and {key.kind for key in stream.order} == {"rank"}
    return grouping.stream({id(call): _aggregate(compiler, grouping, call) for call in calls}, any_order=searched)


def distinct(stream: Stream, keys: Sequence[Value]) -> Stream:
    """The first row with each value of the keys, if there are any."""
    return Grouping(stream, keys).stream({}) if keys else stream


def _aggregate(compiler: Compiler, grouping: Grouping, call: syntax.Call) -> Value:
    program, name, (given,) = compiler.program, call.key, arguments(call, 1)
    if inner := next(calls_in(given), None):
        raise QueryError("an aggregate cannot stand inside another; name the inner one in `with` first", inner.at)
    once = undeduped(given)
    found = compiler.binding(once or given)
    if name == "count" and not once and isinstance(found, Record):
        found = found.field(found.shown[0])
    value = as_value(program, found)
    if name == "count" and not once and (value.row or value.never_null):
        return Value(grouping.of_group("count(*)"), NUMBER)
    with located(call.at):
        if name in ("sum", "avg", "stddev"):
            value = expect(program, value, "number", f"{name}()", call.at)
        elif name in ("min", "max") and value.type.family in ("list", "map", "path"):
            raise QueryError(f"{name}() needs values that have an order, not {value.type}")
    argument = grouping.of_row(identifying(program, value) if name == "count" and once else value.sql)
    if name in ("collect", "stddev"):
        finish = _finisher(value, _collector() if name == "collect" else _deviation, once is not None)
        gathered = f"py_gather({program.key(finish)}, {grouping.rank()}, {argument})"
        if name == "stddev":
            return Value(grouping.of_group(gathered), NUMBER)
        return Value(grouping.of_group(f"coalesce({gathered}, {program.bind(pack([]))})"), list_of(value.type))
    kind = value.type if name in ("min", "max") else NUMBER
    return Value(grouping.of_group(f"{name}({'DISTINCT ' if once else ''}{argument})"), kind)


def _finisher(value: Value, finish: Callable[[list[Any]], object], once: bool) -> Callable[[list[Any]], object]:
    identify = identifier(value.type)
    return lambda cells: finish(decoded(value.type, unique(cells, identify) if once else cells))


def _collector() -> Callable[[list[Any]], object]:
    held: list[Held] = []
    return lambda items: Held.cell(items, held) if len(items) >= _LONG else pack(items)


def _deviation(numbers: list[Any]) -> float | None:
    with np.errstate(all="ignore"):
        return float(np.std(np.array(numbers, np.float64))) if numbers else None
