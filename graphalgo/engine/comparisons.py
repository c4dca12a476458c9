"""Comparisons of compiled values, and what `group by` and `distinct` tell them apart by."""

import json
from array import array
from collections.abc import Callable, Hashable, Sequence
from operator import ge, gt, le, lt
from typing import Any

from graphalgo.engine import calls
from graphalgo.engine.calls import expect
from graphalgo.engine.equality import Indexed, as_number, as_string, contains, equal, identity, is_among, set_identity
from graphalgo.engine.fields import alike, as_time
from graphalgo.engine.program import Program
from graphalgo.engine.values import ANY, NULL, NUMBER, STRING, Type, Value, are_alike_scalars, unpack
from graphalgo.errors import Place, QueryError
from graphalgo.store.types import TYPES

_ORDERS = {"<": lt, "<=": le, ">": gt, ">=": ge}
_COMPOSITE = {"list", "map", "path"}
_STORAGE = {"number": "'integer', 'real'", "string": "'text'"}
_MIXED = ({"node", "number"}, {"edge", "number"}, {"any", "number"}, {"any", "string"}, {"any"})
_FEW = 100  # members that are bound one by one; SQLite limits how many values there may be


def compare(program: Program, left: Value, operator: str, right: Value, at: Place | None) -> str:
    kinds, equality = (left.type, right.type), operator in ("==", "!=")
    families = {kind.family for kind in kinds}
    if NULL in kinds:
        return "NULL"
    is_composite = bool(families & _COMPOSITE or (families & {"node", "edge"} and "any" in families))
    if is_composite and not equality:
        raise QueryError(f"{left.type} and {right.type} have no order")
    if is_composite or ({kind.repacked for kind in kinds} == {ANY} and ANY in kinds):
        return _in_python(program, left, operator, right)
    if equality and left.node and right.node:
        return f"({left.node} {operator} {right.node})"
    sides = [_comparable(program, one, other.type, equality, at) for one, other in ((left, right), (right, left))]
    left, right = sides
    for end, other in (sides, sides[::-1]):
        if equality and end.looked_up and other.type.family in ("string", "any"):  # find the one node, not each _id
            uuid = f"(SELECT coalesce(max(_uuid), 0 * length({other.sql})) FROM nodes WHERE _id = {other.sql})"
            return f"({end.node} {operator} {uuid})"
    return f"({left.sql} {operator} {right.sql})"


def _in_python(program: Program, left: Value, operator: str, right: Value) -> str:
    as_sets = left.type.is_set or right.type.is_set

    def are_equal(one: Any, other: Any) -> bool | None:
        if as_sets and isinstance(one, list) and isinstance(other, list):
            return set_identity(one) == set_identity(other)
        return equal(one, other)

    def are_in_order(one: Any, other: Any) -> Any:
        return _ORDERS[operator](one, other) if are_alike_scalars(one, other) else None

    sides = _whole_values(program, left, right)
    test = program.python(are_in_order if operator in _ORDERS else are_equal, sides, NUMBER)
    return f"(NOT {test.sql})" if operator == "!=" else test.sql


def _whole_values(program: Program, *values: Value) -> list[Value]:
    """For Python to compare. Of an element, only what names it counts."""
    bare = [Value(v.sql, Type(v.type.family), row=v.row) if v.type.is_element else v for v in values]
    return alike(program, bare)[0]


def _comparable(program: Program, value: Value, other: Type, equality: bool, at: Place | None) -> Value:
    """The value in a form that SQLite compares rightly with one of the other type, once that has been through here."""
    own = value.type
    pair = (own.family, other.family)
    if other.family == "time" and own.stored is not TYPES["datetime"] and not own.is_element:
        return as_time(program, value, other, at)
    if set(pair) == {"number", "string"}:
        if not equality:
            raise QueryError("a string and a number have no order; convert one with toDouble() or toString()")
        return _as_string(program, value) if own.family == "number" else value
    if own == ANY and other.family in _STORAGE:
        if equality:
            return program.python(as_string if other.family == "string" else _number_or_blank, [value], ANY)
        return Value(f"iif(typeof({value.sql}) IN ({_STORAGE[other.family]}), {value.sql}, NULL)", other)
    if (own.is_element or other.is_element) and own.family != other.family and "number" not in pair:
        raise QueryError(f"{own} and {other} cannot be compared; compare their properties, such as _id")
    if own.stored is TYPES["uint64"] and other.stored is not own.stored:  # from 2^63 it is text
        return Value(f"({value.sql} + 0)", NUMBER)
    return value


def _as_string(program: Program, number: Value) -> Value:
    """Ids are text, so `_id == 7` finds the node "7". SQLite spells only whole numbers as we do."""
    spelt, whole = program.python(as_string, [number], STRING), f"CAST({number.sql} AS INTEGER)"
    return spelt if spelt.known else Value(f"iif({number.sql} = {whole}, CAST({whole} AS TEXT), {spelt.sql})", STRING)


def _number_or_blank(value: Any) -> Any:
    """Beside a column of numbers, SQLite would read "07" as 7."""
    return "" if isinstance(number := as_number(value), str) else number


def between(program: Program, value: Value, ends: Sequence[Value], *, inclusive: bool, at: Place | None) -> str:
    below = "<=" if inclusive else "<"
    return f"({compare(program, ends[0], below, value, at)} AND {compare(program, value, below, ends[1], at)})"


def is_member(program: Program, value: Value, items: Value, at: Place | None, *, seek: bool = False) -> str:
    """With `seek`, SQLite can look each member up in an index. That pays only where a search starts."""
    items = expect(program, items, "list", "in", at)
    family = value.type.family
    if items.known and items.type != NULL and not value.known and family not in (*_COMPOSITE, "any"):
        return _in_constants(program, value, items.known[0], at)
    if seek:
        spelt = program.python(lambda members: json.dumps(_keys(members or [])), [items], STRING)
        return f"({value.sql} IN (SELECT +value FROM json_each({spelt.sql})))"
    if items.type.stored is TYPES["float[]"] and family == "number":  # so that 0.1 finds the float32 nearest to it
        value = program.python(lambda number: number and array("f", [number])[0], [value], NUMBER)
    if family == "time" and items.type.item.family != "time":
        encode = (value.type.stored or TYPES["datetime"]).encode
        items = program.python(lambda times: times and list(map(encode, times)), [items], Type("list"), at)
    if (family, items.type.item.family) == ("number", "string"):
        value = _as_string(program, value)
    if (family, items.type.item.family) == ("string", "number"):
        value = program.python(as_number, [value], ANY)
    if {family, items.type.item.family} in _MIXED:
        return program.python(is_among, [value, items], NUMBER).sql
    return calls.call(program, "listContains", [items, *_whole_values(program, value)], at).sql


def _keys(members: list[Any]) -> list[Any]:
    return [
        member for member in members if isinstance(member, int | str) or (isinstance(member, float) and member % 1 == 0)
    ]


def _in_constants(program: Program, value: Value, members: list[Any], at: Place | None) -> str:
    def cell(member: Any) -> Any:
        if stored and stored.family == "time":
            return stored.encode(member)
        if value.type.family == "string":
            return as_string(member)
        number = as_number(member) if value.type.family == "number" else member
        return TYPES["uint64"].encode(number) if isinstance(number, int) and 2**63 <= number < 2**64 else number

    stored = value.type.stored
    cells = [cell(member) for member in members if not isinstance(member, list | dict)]
    if len(cells) <= _FEW:
        listed = ", ".join(map(program.bind, cells))
    elif not any(isinstance(one, float) or (isinstance(one, str) and "\0" in one) for one in cells):
        listed = f"SELECT +value FROM json_each({program.bind(json.dumps(cells, ensure_ascii=False))})"
    else:  # SQLite's JSON may change these
        indexed = Indexed(cells)
        return program.python(lambda one: contains(indexed, one), [Value(value.sql, NUMBER)], NUMBER, at).sql
    if value.looked_up and None not in cells:
        return f"({value.node} IN (SELECT _uuid FROM nodes WHERE _id IN ({listed})))"
    return f"({value.sql} IN ({listed}))"


def identifier(kind: Type) -> Callable[[Any], Hashable] | None:
    """From a cell to one that is equal for the same values. None where the cell itself is."""
    if kind.is_set:
        return lambda cell: None if cell is None else set_identity(json.loads(cell))
    is_loose_list = kind.family == "list" and not kind.stored and kind.item.family in ("number", "list", "map", "any")
    return _identity_of_packed if is_loose_list or kind.family in ("map", "any") else None


def _identity_of_packed(cell: Any) -> Hashable:
    is_plain = type(cell) is not bytes or not cell.translate(None, b"[],-0123456789")  # as a walk is
    return cell if is_plain else identity(unpack(cell))


def identifying(program: Program, value: Value) -> str:
    """SQL that is equal for the same values."""
    if value.node and value.looked_up:
        return value.node
    identify = identifier(value.type)
    return f"py({program.key(identify)}, {value.sql})" if identify else value.sql
