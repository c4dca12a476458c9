"""Arithmetic, truth and searches of text, on compiled values."""

import re
from collections.abc import Sequence
from typing import Any

from graphalgo.engine.calls import expect
from graphalgo.engine.program import Program
from graphalgo.engine.values import ANY, NULL, NUMBER, STRING, Value, are_alike_scalars
from graphalgo.errors import DataError, Place, QueryError, quoted

ARITHMETIC = {
    "+": "({} + {})",
    "-": "({} - {})",
    "*": "({} * {})",
    "/": "(CAST({} AS REAL) / {})",
    # SQLite's own % drops the fractions first.
    "%": "iif(typeof({0} * 0 + {1}) = 'integer', {0} % {1}, {0} - {1} * CAST(CAST({0} AS REAL) / {1} AS INTEGER))",
    "negate": "(- {})",
}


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
    if not are_alike_scalars(left, right):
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
