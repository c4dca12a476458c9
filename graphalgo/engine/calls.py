"""Checks the types of arguments, and compiles calls, members and indexes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from graphalgo.engine.fields import alike, as_time, entry_reader, field, first_of, loosened
from graphalgo.engine.functions import FUNCTIONS, Function, whole
from graphalgo.engine.program import Program
from graphalgo.engine.values import ANY, Type, Value, list_of, type_of
from graphalgo.errors import DataError, Place, QueryError, counted, quoted, unknown
from graphalgo.store.types import TYPES

AGGREGATES = ("count", "sum", "avg", "min", "max", "collect", "stddev")
NAMES = (*FUNCTIONS, *AGGREGATES, "coalesce", "ifnull", "dedup", "table", "reduce")
_BY_KEY = {name.lower(): function for name, function in FUNCTIONS.items()}
_PYTHON = {"number": (int, float), "string": (str,), "list": (list,), "map": (dict,)}


def expect(program: Program, value: Value, families: str, user: str, at: Place | None) -> Value:
    """The value, which must be null or of one of the families, joined by |. `user` is what needs it so."""
    allowed = families.split("|")
    need = f"{user} needs {' or '.join(str(Type(family)) for family in allowed)}"
    if value.type.family in (*allowed, "null"):
        return value
    if value.type != ANY:
        raise QueryError(f"{need}, not {value.type}")
    classes = tuple(python for family in allowed for python in _PYTHON.get(family, ()))

    def checked(given: Any) -> Any:
        if given is not None and not isinstance(given, classes):
            raise DataError(f"{need}, not {type_of(given)}: {quoted(given)}")
        return given

    return program.python(checked, [value], Type(allowed[0]) if len(allowed) == 1 and classes else ANY, at)


def check_count(name: str, count: int, least: int, most: int, at: Place | None = None) -> None:
    if not least <= count <= most:
        wanted = counted(most, "argument") if least == most else f"{least} to {counted(most, 'argument')}"
        raise QueryError(f"{name}() takes {wanted}, not {count}", at)


def call(program: Program, name: str, arguments: Sequence[Value], at: Place | None) -> Value:
    key = name.lower()
    if key in ("coalesce", "ifnull"):
        check_count(name, len(arguments), *((2, 2) if key == "ifnull" else (1, 100)))
        return first_of(program, arguments)
    if key not in _BY_KEY:
        raise QueryError(unknown("function", name, NAMES))
    function = _BY_KEY[key]
    check_count(name, len(arguments), len(function.takes) - function.optional, len(function.takes))
    takes = function.takes[: len(arguments)]
    values = [
        value if families == "item" else expect(program, value, families, f"{name}()", at)
        for value, families in zip(arguments, takes, strict=True)
    ]
    if key in ("tointeger", "tofloat", "todouble") and values[0].type.family == "time":
        values = [as_time(program, values[0], Type.of(TYPES["timestamp"]), at)]
    if key == "tostring" and not values[0].type.is_element:
        values = [loosened(program, values[0])]
    return _apply(program, function, _matched(program, takes, values), at)


def _matched(program: Program, takes: Sequence[str], values: list[Value]) -> list[Value]:
    """Lists whose items meet, and an item that joins them, are brought to one form."""
    if list(takes) == ["list", "list"]:
        lists, kind = alike(program, values)
        return [replace(value, type=kind) for value in lists]
    if list(takes) == ["list", "item"] and values[0].type.item.family == "time":
        return [values[0], as_time(program, values[1], values[0].type.item, None)]
    if list(takes) == ["list", "item"] and values[1].type.family not in (values[0].type.item.family, "null"):
        return [replace(loosened(program, values[0]), type=list_of(ANY)), loosened(program, values[1])]
    return values


def _apply(program: Program, function: Function, values: Sequence[Value], at: Place | None) -> Value:
    kind = function.gives if isinstance(function.gives, Type) else function.gives(values[0].type)
    if function.sql and not all(value.known for value in values):
        return Value(function.sql.format(*(value.sql for value in values)), kind)
    run, needed = function.run, sum(families != "item" for families in function.takes)
    return program.python(lambda *given: None if None in given[:needed] else run(*given), values, kind, at)


def member(program: Program, owner: Value, name: str, at: Place | None) -> Value:
    if owner.type.is_element:
        return field(program, owner, name)
    owner = expect(program, owner, "map|node|edge", f".{name}", at)
    return program.python(entry_reader(program, name), [owner], ANY, at)


def index(program: Program, owner: Value, position: Value, at: Place | None) -> Value:
    def item(items: list[Any] | None, place: Any) -> Any:
        return None if items is None or place is None or not -len(items) <= place < len(items) else items[whole(place)]

    owner = expect(program, owner, "list", "an index", at)
    return program.python(item, [owner, expect(program, position, "number", "an index", at)], owner.type.item, at)


def sliced(program: Program, owner: Value, low: Value, high: Value, at: Place | None) -> Value:
    """Both ends are included."""

    def items(whole_list: list[Any] | None, first: Any, last: Any) -> Any:
        if whole_list is None or first is None or last is None:
            return None
        return whole_list[whole(first) : whole(last) + 1 or None]

    owner = expect(program, owner, "list", "a slice", at)
    ends = [expect(program, end, "number", "a slice", at) for end in (low, high)]
    return program.python(items, [owner, *ends], list_of(owner.type.item), at)
