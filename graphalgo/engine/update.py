"""`update()` and `delete()`. Both choose all their elements before they change any."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from graphalgo.engine import filters
from graphalgo.engine.arguments import arguments, evaluate, kind_of, one_alias, refuse_alias
from graphalgo.engine.expressions import Compiler, depends_on
from graphalgo.engine.fields import all_properties, as_time
from graphalgo.engine.find import find
from graphalgo.engine.program import Program, decoded
from graphalgo.engine.scope import Scope
from graphalgo.engine.searches import searched
from graphalgo.engine.streams import JOIN, Draft, Row, Stream
from graphalgo.engine.values import Type, Value
from graphalgo.errors import DataError, QueryError, counted, located, quoted
from graphalgo.language import syntax
from graphalgo.store import changes, elements
from graphalgo.store.catalog import SYSTEM_PROPERTIES, Catalog, Kind
from graphalgo.store.types import TYPES

_ROWS_AT_ONCE = 2000


def update(scope: Scope, stream: Stream, chain: syntax.Chain) -> Stream:
    program, setting = scope.program, [method for method in chain.methods if method.key == "set"]
    if len(setting) != 1 or chain.methods[0] is setting[0]:
        raise QueryError("update() takes .nodes(filter) or .edges(filter), then .set({...})", chain.at)
    stream, chosen = _chosen(scope, stream, chain)
    kind, turn = kind_of(chain.methods[0]), program.name()
    element = replace(filters.row_of(program, kind, None), type=chosen.type)
    others = {name: make for name, make in stream.aliases.items() if name != one_alias(chain)}
    values = _values(Compiler(program, others, element), kind, arguments(setting[0], 1)[0])
    row = stream.order[0].sql
    reading = stream.joined(f"{JOIN}{kind}s {element.row}", where=[f"{element.sql} = {chosen.sql}"])
    in_turn = reading.joined(where=[f"{row} IN (SELECT value FROM json_each(:{turn}))"])
    columns = [element.sql, f"{element.row}._schema", *(value.sql for value in values.values())]

    def write(draft: Draft) -> str:
        catalog, uuids = Catalog(program.store), stream.integers(chosen.sql)
        with changes.changing(program.store, count := len(_distinct(uuids))):
            for rows in _turns(uuids.tolist()) if count < len(uuids) else [None]:
                program.bound[turn] = str(rows)
                for batch in _read_ahead(in_turn if rows else reading, columns, len(rows or uuids)):
                    _set(program, catalog, kind, values, batch)
        return f"updated {counted(count, kind)}"

    scope.steps.append(write)
    return stream


def delete(scope: Scope, stream: Stream, chain: syntax.Chain) -> Stream:
    refuse_alias(chain)
    stream, chosen = _chosen(scope, stream, chain)

    def write(draft: Draft) -> str:
        uuids = _distinct(stream.integers(chosen.sql)).tolist()
        return deletion(*changes.delete(scope.program.store, kind_of(chain.methods[0]), uuids))

    scope.steps.append(write)
    return stream


def deletion(nodes: int, edges: int) -> str:
    return f"deleted {counted(nodes, 'node')} and {counted(edges, 'edge')}"


def _chosen(scope: Scope, stream: Stream, chain: syntax.Chain) -> tuple[Stream, Value]:
    methods = tuple(method for method in chain.methods if method.key != "set")
    search = replace(chain, methods=methods, aliases=(syntax.Name(one_alias(chain)),))
    stream = scope.pin(searched(stream, search, _find_to_change))
    return stream, _element(stream, chain)


def _element(stream: Stream, chain: syntax.Chain) -> Value:
    element = stream.aliases[one_alias(chain)]()
    assert isinstance(element, Value)
    return element


def _find_to_change(stream: Stream, chain: syntax.Chain) -> Stream:
    """A filter that does not look at the element lets every one through, which is seldom what a change means."""
    found, method = find(stream, chain), chain.methods[0]
    kind, element = kind_of(method), _element(found, chain)
    compiled = zip(filters.conjuncts(filters.of(method)), found.conditions[len(stream.conditions) :], strict=False)
    tests = [(test, sql) for test, sql in compiled if test.text.lower() not in ("true", "@*")]
    blind = [test for test, sql in tests if not depends_on(sql, element)]
    for test in blind:
        if both := syntax.mentions(test) & stream.aliases.keys() & set(all_properties(stream.program, Type(kind))):
            name = min(both)
            raise QueryError(f"{quoted(name)} is the alias here; for the property, write this.{name}", test.at)
    if blind and len(blind) == len(tests):
        raise QueryError(
            f"this filter reads nothing of the {kind}, so it would let all through or none; to name {kind}s,"
            f" write {method.key}(alias) or {method.key}({{_uuid == ...}})",
            blind[0].at,
        )
    return found


def _values(compiler: Compiler, kind: Kind, given: syntax.Expression) -> dict[syntax.Name, Value]:
    entries = given.entries if isinstance(given, syntax.MapOf) else None
    if entries is None and isinstance(given, syntax.Parameter):
        whole = evaluate(compiler.program.context, given)
        pairs = whole.items() if isinstance(whole, dict) else ()
        entries = tuple(
            (syntax.Name(str(name), at=given.at), syntax.Literal(value, at=given.at)) for name, value in pairs
        )
    if not entries:
        raise QueryError("set() takes a map of properties, such as {year: 2020}", given.at)
    for name, _ in entries:
        if name.name in SYSTEM_PROPERTIES:
            raise QueryError(f"{name.name} cannot be set; insert a new {kind}, and delete this one", name.at)
        with located(name.at):
            compiler.program.catalog.find(kind, None, name.name)
    return {name: _settable(compiler.program, compiler.value(value), kind, name) for name, value in entries}


def _settable(program: Program, value: Value, kind: Kind, name: syntax.Name) -> Value:
    """A timestamp is a number in Python, which a datetime would refuse."""
    types = {found.type for found in program.catalog.find(kind, None, name.name)}
    is_time = value.type.family == "time" and types == {TYPES["datetime"]}
    return as_time(program, value, Type.of(TYPES["datetime"]), name.at) if is_time else value


def _distinct(uuids: NDArray[np.int64]) -> NDArray[np.int64]:
    """Sorted. On many distinct values `np.unique` is far slower."""
    ordered = np.sort(uuids)
    return np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])


def _read_ahead(stream: Stream, columns: Sequence[str], count: int) -> Iterator[list[Row]]:
    """Batches of rows that were all computed before the first is given. Many wait in a temporary table."""
    if count <= _ROWS_AT_ONCE:
        yield list(stream.rows(columns))
        return
    with ExitStack() as stack:
        cells = ", ".join(f"c{at}" for at in range(len(columns)))
        yield from stream.program.store.batches(
            f"SELECT {cells} FROM {stream.stored(columns, stack)}", size=_ROWS_AT_ONCE
        )


def _turns(uuids: Sequence[int]) -> list[list[int]]:
    """The rows, so that none of a turn have the same element. Each turn then reads what the one before has written."""
    turns: list[list[int]] = []
    seen = Counter[int]()
    for row, uuid in enumerate(uuids, 1):
        if seen[uuid] == len(turns):
            turns.append([])
        turns[seen[uuid]].append(row)
        seen[uuid] += 1
    return turns


def _set(program: Program, catalog: Catalog, kind: Kind, values: dict[syntax.Name, Value], rows: Sequence[Row]) -> None:
    for schema in (catalog.by_id[key] for key in {row[1] for row in rows}):
        own = [row for row in rows if row[1] == schema.id]
        for at, (name, value) in enumerate(values.items(), 2):
            if name.name not in schema.properties:
                if value.known == (None,):
                    continue
                raise QueryError(
                    f"{schema} has no property {quoted(name.name)}; narrow the filter to the schemas that have", name.at
                )
            target, cells = schema.properties[name.name], []
            for row, given in zip(own, decoded(value.type, (row[at] for row in own)), strict=True):
                try:
                    cells.append(target.type.encode(given))
                except DataError as error:
                    raise DataError(f"{target} of the {kind} with _uuid {row[0]}: {error.message}", name.at) from None
            catalog.mark(target, "computed", False)
            elements.set_values(program.store, target, [row[0] for row in own], cells)
