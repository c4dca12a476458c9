"""Arithmetic, comparisons and truth, on compiled values."""

import json
import re
from array import array
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from graphalgo.engine import calls
from graphalgo.engine.calls import expect
from graphalgo.engine.fields import alike, as_time, loosened
from graphalgo.engine.functions import contains
from graphalgo.engine.program import Program
from graphalgo.engine.values import ANY, NULL, NUMBER, STRING, Held, Type, Value, type_of
from graphalgo.errors import DataError, Place, QueryError, quoted
from graphalgo.store.types import TYPES

ARITHMETIC = {
    "+": "({} + {})",
    "-": "({} - {})",
    "*": "({} * {})",
    "/": "(CAST({} AS REAL) / {})",
    # SQLite's own % drops the fractions first.
    "%": "iif(typeof({0} * 0 + {1}) = 'integer', {0} % {1}, {0} - {1} * CAST(CAST({0} AS REAL) / {1} AS INTEGER))",
    "negate": "(- {})",
}
_COMPOSITE = {"list", "map", "path"}
_STORAGE = {"number": "'integer', 'real'", "string": "'text'"}
_FEW = 100  # members that are bound one by one; SQLite limits how many values there may be


def arithmetic(program: Program, operator: str, values: Sequence[Value], at: Place | None) -> Value:
    families = {value.type.family for value in values} - {"null"}
    if operator == "+" and families == {"any"}:
        return program.python(_add, values, ANY, at)
    if operator == "+" and "string" in families:
        if families - {"string", "any"}:
            raise QueryError("+ adds two numbers or joins two strings; convert one with toString() or toDouble()")
        left, right = (expect(program, value, "string", "joining", at).sql for value in values)
        return Value(f"({left} || {right})", STRING)
    numbers = (expect(program, value, "number", "arithmetic", at).sql for value in values)
    return Value(ARITHMETIC[operator].format(*numbers), NUMBER)


def _add(left: Any, right: Any) -> Any:
    if left is None or right is None:
        return None
    if {type_of(left).family, type_of(right).family} not in ({"number"}, {"string"}):
        raise DataError(f"+ adds two numbers or joins two strings, not {quoted(left)} and {quoted(right)}")
    return left + right


def truth(program: Program, value: Value) -> str:
    match value.type.family:
        case "number" | "null":
            return value.sql
        case "string":
            return f"(substr({value.sql}, 1, 1) <> '0')"
        case "list":
            return "FALSE"
        case "any":
            return program.python(_is_true, [value], NUMBER).sql
    raise QueryError(f"{value.type} is no condition; compare it with ==, or test it with `is not null`")


def _is_true(value: Any) -> bool | None:
    if isinstance(value, str):
        return not value.startswith("0")
    return None if value is None else isinstance(value, int | float) and value != 0


def balanced(operator: str, terms: Sequence[str]) -> str:
    """Joined as a tree: SQLite limits an expression's depth."""
    if len(terms) == 1:
        return terms[0]
    half = len(terms) // 2
    return f"({balanced(operator, terms[:half])} {operator} {balanced(operator, terms[half:])})"


def compare(program: Program, left: Value, operator: str, right: Value, at: Place | None) -> str:
    kinds, equality = (left.type, right.type), operator in ("==", "!=")
    families = {kind.family for kind in kinds}
    if NULL in kinds:
        return "NULL"
    if families & _COMPOSITE or (families & {"node", "edge"} and "any" in families):
        if not equality:
            raise QueryError(f"{left.type} and {right.type} have no order")
        is_set = any(kind.stored and kind.stored.name.startswith("set") for kind in kinds)

        def test(one: Any, other: Any) -> bool | None:
            if is_set and isinstance(one, list) and isinstance(other, list):
                one, other = Held(one).members, Held(other).members
            return None if one is None or other is None else bool(one == other) == (operator == "==")

        return program.python(test, _whole_values(program, left, right), NUMBER).sql
    if equality and left.node and right.node:
        return f"({left.node} {operator} {right.node})"
    sides = [_comparable(program, one, other.type, equality, at) for one, other in ((left, right), (right, left))]
    left, right = sides
    for end, other in (sides, sides[::-1]):
        if equality and end.looked_up and other.type.family in ("string", "any"):  # find the one node, not each _id
            uuid = f"(SELECT coalesce(max(_uuid), 0 * length({other.sql})) FROM nodes WHERE _id = {other.sql})"
            return f"({end.node} {operator} {uuid})"
    return f"({left.sql} {operator} {right.sql})"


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
        return _spelt(program, value) if own.family == "number" else value
    if own == ANY and other.family in _STORAGE and not equality:
        return Value(f"iif(typeof({value.sql}) IN ({_STORAGE[other.family]}), {value.sql}, NULL)", other)
    if (own.is_element or other.is_element) and own.family != other.family and "number" not in pair:
        raise QueryError(f"{own} and {other} cannot be compared; compare their properties, such as _id")
    if own.stored is TYPES["uint64"] and other.stored is not own.stored:  # from 2^63 it is text
        return loosened(program, value) if other == ANY else Value(f"({value.sql} + 0)", NUMBER)
    return value


def _spelt(program: Program, number: Value) -> Value:
    """Ids are text, so `_id == 7` finds the node "7"."""
    if number.known:
        return program.constant(_spelling(number.known[0]))
    sql = number.sql
    return Value(f"CAST(iif({sql} = CAST({sql} AS INTEGER), CAST({sql} AS INTEGER), {sql}) AS TEXT)", STRING)


def _spelling(number: Any) -> str:
    return str(int(number) if number % 1 == 0 else number)


def between(program: Program, value: Value, ends: Sequence[Value], *, inclusive: bool, at: Place | None) -> str:
    below = "<=" if inclusive else "<"
    return f"({compare(program, ends[0], below, value, at)} AND {compare(program, value, below, ends[1], at)})"


def has_text(program: Program, text: Value, part: Value, at: Place | None) -> str:
    if text.type.family == "list":
        raise QueryError("contains works on strings; for a list, write value in list")
    text, part = (expect(program, value, "string", "contains", at) for value in (text, part))
    return f"(instr({text.sql}, {part.sql}) > 0)"


def matches(program: Program, text: Value, pattern: Value, at: Place | None) -> str:
    def search(subject: str | None, source: str | None) -> bool | None:
        return None if subject is None or source is None else bool((ready or _regex(source)).search(subject))

    sides = [expect(program, value, "string", "=~", at) for value in (text, pattern)]
    ready = _regex(sides[1].known[0]) if sides[1].known and sides[1].type != NULL else None
    return program.python(search, sides, NUMBER, at).sql


def _regex(source: str) -> re.Pattern[str]:
    try:
        return re.compile(source)
    except (re.error, OverflowError, RecursionError) as error:
        raise QueryError(f"{quoted(source)} is no regular expression: {error}") from None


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
        value = _spelt(program, value)
    if (family, items.type.item.family) == ("string", "number"):
        value = program.python(lambda text: text if text is None else _unspelt(text), [value], ANY)
    if {family, items.type.item.family} in ({"node", "number"}, {"edge", "number"}):
        return program.python(lambda x, all_: None if all_ is None else contains(all_, x), [value, items], NUMBER).sql
    return calls.call(program, "listContains", [items, *_whole_values(program, value)], at).sql


def _keys(members: list[Any]) -> list[Any]:
    return [
        member for member in members if isinstance(member, int | str) or (isinstance(member, float) and member % 1 == 0)
    ]


def _unspelt(text: str) -> Any:
    """The number that `_spelling` spells so, or else the text."""
    for kind in (int, float):
        with suppress(ValueError):
            if _spelling(number := kind(text)) == text:
                return number
    return text


def _in_constants(program: Program, value: Value, members: list[Any], at: Place | None) -> str:
    def cell(member: Any) -> Any:
        if stored and stored.family == "time":
            return stored.encode(member)
        if value.type.family == "string":
            return _spelling(member) if isinstance(member, int | float) else member
        number = _unspelt(member) if isinstance(member, str) and value.type.family == "number" else member
        return TYPES["uint64"].encode(number) if isinstance(number, int) and 2**63 <= number < 2**64 else number

    stored = value.type.stored
    cells = [cell(member) for member in members if not isinstance(member, list | dict)]
    if len(cells) <= _FEW:
        listed = ", ".join(map(program.bind, cells))
    elif not any(isinstance(one, float) or (isinstance(one, str) and "\0" in one) for one in cells):
        listed = f"SELECT +value FROM json_each({program.bind(json.dumps(cells, ensure_ascii=False))})"
    else:  # SQLite's JSON may change these
        held = Held(cells)
        return program.python(lambda one: contains(held, one), [Value(value.sql, NUMBER)], NUMBER, at).sql
    if value.looked_up and None not in cells:
        return f"({value.node} IN (SELECT _uuid FROM nodes WHERE _id IN ({listed})))"
    return f"({value.sql} IN ({listed}))"
