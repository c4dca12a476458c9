"""Filters on nodes and edges, and their shorthands."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.engine import comparisons
from graphalgo.engine.context import Context
from graphalgo.engine.expressions import Compiler, as_value
from graphalgo.engine.program import Program
from graphalgo.engine.streams import JOIN, Stream
from graphalgo.engine.values import NUMBER, Record, Type, Value, list_of, mentioned_in
from graphalgo.errors import QueryError, located, quoted
from graphalgo.language import syntax
from graphalgo.parameters import as_list
from graphalgo.store.catalog import Kind

Given = syntax.Expression | None
_RANGES = ("<", "<=", ">", ">=", "<>", "<=>", "in")
_ENDS = tuple(map(syntax.Name, ("_from", "_to", "_from_uuid", "_to_uuid")))
_KEYS = (syntax.Name("_id"), syntax.Name("_uuid"))


def of(call: syntax.Call) -> Given:
    """The filter that a method was given, if any."""
    if len(call.arguments) > 1:
        raise QueryError(f"{call.name.name}() takes one filter; join conditions with &&", call.arguments[1].at)
    return next((given for given in call.arguments if given != syntax.MapOf(())), None)


def search(stream: Stream, kind: Kind, given: Given) -> tuple[Stream, Value]:
    """The stream with a row for each element that passes, and that element."""
    element = row_of(stream.program, kind, given)
    stream.program.jumps |= bool(stream.aliases)
    tests = conditions(Compiler(stream.program, stream.aliases), element, given, seek=True)
    # SQLite would pass over an index to save itself the sort, unless a + hides that the table is in this order.
    order = stream.ranked("+" * _has_index(stream.program, kind, given) + element.sql)
    return stream.joined(f"{JOIN}{kind}s {element.row}", where=tests, order=[order]), element


def _has_index(program: Program, kind: Kind, given: Given) -> bool:
    """Whether the filter asks for a range of a property that has one."""
    tests = (test for test in conjuncts(given) if isinstance(test, syntax.Operation) and test.operator in _RANGES)
    sides = (side.member if isinstance(side, syntax.Member) else side for test in tests for side in test.operands)
    names = {side.name for side in sides if isinstance(side, syntax.Name)}
    return bool(names) and any(found.has_index and found.name in names for found in program.catalog.properties(kind))


def matching(context: Context, kind: Kind, given: syntax.Expression) -> NDArray[np.int64]:
    """The `_uuid` of each element that passes a filter, ascending."""
    start = Stream(Program(context), context.row.aliases if context.row else {})
    stream, element = search(start, kind, None if given == syntax.MapOf(()) else given)
    return stream.integers(element.sql)


def row_of(program: Program, kind: Kind, given: Given) -> Value:
    """An element of a table that is yet to be joined."""
    row = program.name()
    return Value(f"{row}._uuid", element_type(kind, given), row=row)


def element_type(kind: Kind, given: Given) -> Type:
    return Type(kind, schemas=_possible_schemas(given.condition) if isinstance(given, syntax.Filter) else None)


def conjuncts(given: Given) -> tuple[syntax.Expression, ...]:
    """The parts of a filter that must all hold."""
    if not isinstance(given, syntax.Filter):
        return ()
    whole = given.condition
    return whole.operands if isinstance(whole, syntax.Operation) and whole.operator == "&&" else (whole,)


def names_elements(given: Given) -> bool:
    """Whether the filter says which elements it wants, so that none need be scanned."""
    tests = (test for test in conjuncts(given) if isinstance(test, syntax.Operation) and test.operator in ("==", "in"))
    return not isinstance(given, syntax.Filter | None) or any(side in _KEYS for test in tests for side in test.operands)


def conditions(compiler: Compiler, element: Value, given: Given, *, seek: bool = False) -> list[str]:
    """SQL that must all be true, one for each of the `conjuncts`. With `seek`, the search starts from this element."""
    if given is None:
        return []
    if not isinstance(given, syntax.Filter):
        with located(given.at):
            return [_shorthand(compiler, element, given, seek=seek)]
    inner, tests = replace(compiler, this=element), conjuncts(given)
    members = [test for test in tests if isinstance(test, syntax.Operation) and test.operator == "in"]
    keys = [
        test
        for test in members
        if seek and test.operands[0] in _KEYS and not mentioned_in(inner.aliases, test.operands[0])
    ]
    ends = [test for test in members if test.operands[0] in _ENDS]

    def condition(test: syntax.Expression) -> str:
        if test in keys[:1] and isinstance(test, syntax.Operation):
            with located(test.at):
                key, items = map(inner.value, test.operands)
                return comparisons.is_member(compiler.program, key, items, test.at, seek=True)
        # A + keeps a second list of ends out of the index, where SQLite would look up every pair of the two.
        return "+" * (test in ends[1:]) + inner.condition(test)

    return list(map(condition, tests))


def _shorthand(compiler: Compiler, element: Value, given: syntax.Expression, *, seek: bool) -> str:
    program, kind = compiler.program, element.type.family
    expected = f"expected a filter, such as {{_id == 'a'}}, a _uuid, {element.type}, or a list of those"
    if isinstance(given, syntax.MapOf | syntax.Schema) or isinstance(getattr(given, "value", None), bool):
        raise QueryError(expected)
    found = compiler.binding(given)
    is_about_node = isinstance(found, Record) and "_uuid" in found.names and kind == "node"
    value = found.field("_uuid") if isinstance(found, Record) and is_about_node else as_value(program, found)

    def uuid(item: Any) -> int:
        """An element is a map where its type is not known."""
        is_element = isinstance(item, dict) and ("_from" in item) == (kind == "edge")
        if not isinstance(named := item.get("_uuid") if is_element else item, int):
            raise QueryError(f"{expected}, not {quoted(item)}")
        return named

    families = {value.type.family, value.type.item.family}
    if value.known == (None,) or families - {kind, "number", "list", "map", "any"}:
        raise QueryError(f"{expected}, not {quoted(value.known[0]) if value.known else value.type}")
    if not value.known and value.type.family in (kind, "number"):
        return f"({element.sql} = {value.sql})"
    if not value.known and value.type.item.family in (kind, "number"):
        items = replace(value, type=replace(value.type, parts=(NUMBER,)))
    else:
        items = program.python(
            lambda all_: [uuid(one) for one in as_list(all_) if one is not None], [value], list_of(NUMBER), given.at
        )
    return comparisons.is_member(program, Value(element.sql, NUMBER), items, given.at, seek=seek)


def _possible_schemas(condition: syntax.Expression) -> frozenset[str] | None:
    """The schemas that the condition confines an element to, if it does. `{*}` leaves out the others' properties."""
    match condition:
        case syntax.Schema(str(name)) | syntax.Member(syntax.Schema(str(name))):
            return frozenset([name])
        case syntax.Operation("||", operands):
            each = [_possible_schemas(operand) for operand in operands]
            return None if None in each else frozenset().union(*filter(None, each))
        case syntax.Operation("&&", operands):
            return next(filter(None, map(_possible_schemas, operands)), None)
        case syntax.Operation(operator, (syntax.Member() as left, *_)) if operator not in ("!", "xor"):
            return _possible_schemas(left)
    return None
