"""The fields of nodes, edges and commands' rows."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from graphalgo.engine.program import Program, decoded
from graphalgo.engine.values import ANY, MAP, NULL, NUMBER, STRING, Binding, Record, Type, Value, list_of
from graphalgo.errors import DataError, Place, QueryError, unknown
from graphalgo.store.catalog import KINDS, SYSTEM_FIELDS, Kind, Property
from graphalgo.store.types import TYPES

_REMEMBERED = 4096  # elements, while the paths that pass through them are read


def field(program: Program, element: Value, name: str, schema: str | None = None) -> Value:
    """Given a schema, the property is that schema's; the caller sees to it that the element is in it."""
    if name == "_uuid":
        return replace(element, type=NUMBER, row=None)
    if element.row:
        return _of_row(program, element.type.element_kind, element.row, name, schema)
    program.jumps = True
    if name == "_id" and element.type.family == "node":
        return id_of(element.sql)
    row = program.name()
    value = _of_row(program, element.type.element_kind, row, name, schema)
    return Value(_looked_up(element, row, value.sql), value.type)


def is_in(program: Program, element: Value, schema: str) -> str:
    row = element.row or program.name()
    test = f"({row}._schema = {program.catalog.schema(element.type.element_kind, schema).id})"
    return test if element.row else _looked_up(element, row, test)


def _looked_up(element: Value, row: str, sql: str) -> str:
    return f"(SELECT {sql} FROM {element.type.family}s {row} WHERE {row}._uuid = {element.sql})"


def _of_row(program: Program, kind: Kind, row: str, name: str, schema: str | None) -> Value:
    catalog = program.catalog
    if name == "_schema":
        names = (f"WHEN {found.id} THEN {program.bind(found.name)}" for found in catalog.schemas(kind).values())
        return Value(f"(CASE {row}._schema {' '.join(names)} END)", STRING)
    if name in SYSTEM_FIELDS[kind]:
        if name in ("_from", "_to"):
            program.jumps = True
            return id_of(f"{row}.{name}_uuid")
        return Value(f"{row}._id", STRING, node=f"{row}._uuid") if name == "_id" else Value(f"{row}.{name}", NUMBER)
    if schema is None and name not in (declared := {found.name for found in catalog.properties(kind)}):
        raise QueryError(unknown(f"{kind} property", name, [*sorted(declared), *SYSTEM_FIELDS[kind]]))
    # Schemas that give one name different types have a column each, and an element fills at most one.
    columns = {found.column: _stored(found, row) for found in catalog.find(kind, schema, name)}
    return first_of(program, list(columns.values()))


def id_of(uuid: str) -> Value:
    return Value(f"(SELECT _id FROM nodes WHERE _uuid = {uuid})", STRING, node=uuid, looked_up=True)


def _stored(found: Property, row: str) -> Value:
    return Value(found.sql(row), replace(Type.of(found.type), spells_vectors=found.spells_vectors))


def first_of(program: Program, values: Sequence[Value]) -> Value:
    """The first that is not null."""
    if len(values) == 1:
        return values[0]
    values, kind = alike(program, values)
    return Value(f"coalesce({', '.join(value.sql for value in values)})", kind)


def all_properties(program: Program, element: Type) -> tuple[str, ...]:
    """What `{*}` stands for."""
    properties, schemas = program.catalog.properties(element.element_kind), element.schemas
    return tuple(dict.fromkeys(found.name for found in properties if schemas is None or found.schema.name in schemas))


def spread(program: Program, binding: Binding) -> dict[str, Value] | None:
    """The columns of an element or a row. None for anything else."""
    if isinstance(binding, Record):
        return {name: binding.field(name) for name in binding.shown}
    if not binding.type.is_element:
        return None
    return {
        name: field(program, binding, name) for name in (*SYSTEM_FIELDS[binding.type.element_kind], *binding.type.shown)
    }


def expander(program: Program, kind: Type) -> Callable[[Any], Any] | None:
    """From a decoded value that is not null to one with a map for each element in it. None if it holds none."""
    if kind.is_element:
        return _element_reader(program, kind)
    if kind.family == "path":
        node, edge = (_element_reader(program, part) for part in kind.parts)
        return lambda uuids: {"nodes": list(map(node, uuids[::2])), "edges": list(map(edge, uuids[1::2]))}
    if kind.family == "list" and (expand := expander(program, kind.item)):
        return lambda items: [None if item is None else expand(item) for item in items]
    return None


def _element_reader(program: Program, kind: Type) -> Callable[[int], dict[str, Any] | None]:
    """The map has only the properties of the element's own schema."""
    row, uuid = program.name(), program.name()
    columns = spread(program, Value(f"{row}._uuid", kind, row=row)) or {}
    sql = f"SELECT {', '.join(value.sql for value in columns.values())} FROM {kind.family}s {row} WHERE _uuid = :{uuid}"
    schemas = program.catalog.schemas(kind.element_kind)
    lacking = {name: set(kind.shown) - {*schema.properties} for name, schema in schemas.items()}

    @lru_cache(_REMEMBERED)
    def read(key: int) -> dict[str, Any] | None:
        program.bound[uuid] = key
        for cells in program.store.rows(sql, program.bound):
            pairs = zip(columns.items(), cells, strict=True)
            whole = {name: decoded(value.type, [cell])[0] for (name, value), cell in pairs}
            return {name: value for name, value in whole.items() if name not in lacking.get(whole["_schema"], ())}
        return None

    return read


def entry_reader(program: Program, name: str) -> Callable[[dict[str, Any] | None], Any]:
    """Reads a map's entry. An element's map has only what it was shown with, so the rest comes from the graph."""
    declared = [kind for kind in KINDS if name in all_properties(program, Type(kind))]
    readers = {kind: _element_reader(program, Type(kind, shown=(name,))) for kind in declared}

    def read(entries: dict[str, Any] | None) -> Any:
        for kind in readers if entries and name not in entries else ():
            if entries and entries.keys() >= {*SYSTEM_FIELDS[kind]} and type(entries["_uuid"]) is int:
                return (readers[kind](entries["_uuid"]) or {}).get(name)
        return entries.get(name) if entries else None

    return read


def loosened(program: Program, value: Value) -> Value:
    """The value in the form of the type `any`, where an element is a map."""
    expand = expander(program, value.type)
    if not expand and value.type.repacked == value.type:
        return replace(value, type=ANY)
    return replace(program.python(lambda x: expand(x) if expand and x is not None else x, [value], ANY), type=ANY)


def alike(program: Program, values: Sequence[Value]) -> tuple[list[Value], Type]:
    """The values in one form, as a column that could hold any of them needs."""
    kinds = {value.type for value in values} - {NULL}
    if len(kinds) <= 1:
        return list(values), kinds.pop() if kinds else NULL
    families = {kind.family for kind in kinds}
    if len(families) == 1 and families <= {"string", "node", "edge"}:
        shown = dict.fromkeys(name for value in values for name in value.type.shown)
        return list(values), Type(families.pop(), shown=tuple(shown))
    if "time" in families and all(value.type.family == "time" or value.known for value in values):
        with suppress(DataError):
            return _as_times(program, values)
    full = [value.type for value in values if value.type != NULL and value.known != ([],)]
    if families == {"list"} and len({kind.repacked for kind in full}) == 1:
        kind = full[0].repacked
        return [program.python(lambda x: x, [value], kind) if value.type.stored else value for value in values], kind
    return [loosened(program, value) for value in values], list_of(ANY) if families == {"list"} else ANY


def _as_times(program: Program, values: Sequence[Value]) -> tuple[list[Value], Type]:
    kinds = {value.type for value in values if value.type.family == "time"}
    kind = kinds.pop() if len(kinds) == 1 else Type.of(TYPES["datetime"])
    return [as_time(program, value, kind, None) for value in values], kind


def as_time(program: Program, value: Value, kind: Type, at: Place | None) -> Value:
    """In the stored form of that type of time."""
    if value.type in (kind, NULL) or not kind.stored:
        return value
    if value.type.stored is TYPES["timestamp"]:
        return Value(f"datetime({value.sql}, 'unixepoch')", kind)
    return program.python(kind.stored.encode, [value], kind, at)


def map_of(program: Program, fields: dict[str, Value]) -> Value:
    values = [loosened(program, value) for value in fields.values()]
    return program.python(lambda *items: dict(zip(fields, items, strict=True)), values, MAP)
