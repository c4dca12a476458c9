"""Reads and writes nodes and edges in bulk. Values are in their stored form, and writes need a transaction."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from graphalgo.store.catalog import Kind, Property, Schema
from graphalgo.store.connection import Store

Values = Sequence[object]
_VALUES_PER_STATEMENT = 2000  # many rows to a statement halve the time of an insert
_FEW_SCHEMAS = 16
_ROWS_PER_READ = 1024


def last_uuid(store: Store, kind: Kind) -> int:
    """The highest `_uuid` that was ever used."""
    return int(store.value("SELECT seq FROM sqlite_sequence WHERE name = ?", (f"{kind}s",)) or 0)


def count(store: Store, kind: Kind) -> int:
    return int(store.value(f"SELECT count(*) FROM {kind}s"))


def counts(store: Store, kind: Kind) -> dict[int, int]:
    """How many elements each schema has, by its id."""
    ids = [id_ for (id_,) in store.rows("SELECT id FROM schemas WHERE kind = ?", (kind,))]
    if len(ids) == 1:
        return {ids[0]: count(store, kind)}
    if len(ids) > _FEW_SCHEMAS:  # grouping sorts the rows, which takes as long as that many tests
        return dict(store.rows(f"SELECT _schema, count(*) FROM {kind}s GROUP BY 1"))
    each = ", ".join(f"count(*) FILTER (WHERE _schema = {id_})" for id_ in ids)
    return dict(zip(ids, store.rows(f"SELECT {each} FROM {kind}s")[0], strict=True))


def has_elements(store: Store, schema: Schema, holding: Property | None = None) -> bool:
    """Whether the schema has an element, or one with a value for the given property."""
    condition = f"AND {holding.sql('t')} IS NOT NULL" if holding else ""
    return bool(store.value(f"SELECT 1 FROM {schema.kind}s t WHERE _schema = ? {condition} LIMIT 1", (schema.id,)))


def find_nodes(store: Store, column: str, keys: Sequence[object]) -> Iterator[tuple[str, int, int]]:
    """`_id`, `_uuid` and schema id of the nodes whose `column` is among the keys."""
    return _among(store, f"SELECT _id, _uuid, _schema FROM nodes WHERE {column}", keys)


def find_edges(store: Store, uuids: Values) -> Iterator[tuple[int, int, int, int]]:
    """`_uuid`, schema id, `_from_uuid` and `_to_uuid` of those that exist."""
    return _among(store, "SELECT _uuid, _schema, _from_uuid, _to_uuid FROM edges WHERE _uuid", uuids)


def locate_nodes(store: Store, column: str, keys: Values) -> tuple[list[int], list[int], list[int]]:
    """Of the keys that are a node's `column`: their positions, and those nodes' `_uuid`s and schema ids."""
    lists = "json_group_array(given.column1), json_group_array(_uuid), json_group_array(_schema)"
    found: tuple[list[int], list[int], list[int]] = [], [], []
    for rows, bindings in as_values([range(len(keys)), keys]):
        sql = f"SELECT {lists} FROM ({rows}) given CROSS JOIN nodes ON {column} = given.column2"
        for numbers, text in zip(found, store.rows(sql, bindings)[0], strict=True):
            numbers += json.loads(text)
    return found


def has_node(store: Store, holding: Property, value: object, prefix: str) -> bool:
    """Whether a node has this value, and an `_id` that starts with the prefix."""
    sql = f"SELECT 1 FROM nodes t WHERE _id BETWEEN ? AND ? AND {holding.sql('t')} = ? LIMIT 1"
    return bool(store.value(sql, (prefix, f"{prefix}\U0010ffff", value)))


def existing(store: Store, kind: Kind, uuids: Values) -> set[int]:
    return {uuid for (uuid,) in _among(store, f"SELECT _uuid FROM {kind}s WHERE _uuid", uuids)}


def get_values(store: Store, source: Property, uuids: Values) -> dict[int, Any]:
    """By `_uuid`, for those of the elements that have one."""
    column = f't."{source.column}"'
    return dict(
        _among(store, f'SELECT _uuid, {column} FROM "{source.table}" t WHERE {column} NOTNULL AND _uuid', uuids)
    )


def read(store: Store, schemas: Sequence[Schema], columns: Sequence[Sequence[Property]]) -> Iterator[list[Any]]:
    """Batches of the schemas' elements in `_uuid` order: a node's `_id` or the `_uuid`s of an edge's ends, the
    schema's id, then a value for each column. A column is one property of each schema that has it.
    """
    values = [f"CASE t._schema {by_schema(properties)} END" for properties in columns]
    kind, chosen = schemas[0].kind, ", ".join(str(schema.id) for schema in schemas)
    wanted = ", ".join(["_id" if kind == "node" else "_from_uuid, _to_uuid", "_schema", *values])
    sql = f"SELECT {wanted} FROM {kind}s t WHERE _schema IN ({chosen}) ORDER BY _uuid"
    return store.batches(sql, size=_ROWS_PER_READ)


def by_schema(properties: Sequence[Property]) -> str:
    """The branches of a CASE on the schema of the row `t`."""
    return " ".join(f"WHEN {found.schema.id} THEN {found.sql('t')}" for found in properties)


def insert(store: Store, schema: Schema, system: Mapping[str, Values], properties: Mapping[Property, Values]) -> None:
    """Add elements, given as the values of each system column and property. Without `_uuid`s, they count on."""
    first = last_uuid(store, schema.kind) + 1
    columns = {**system, **{found.column: values for found, values in properties.items() if not found.apart}}
    _insert(store, "FAIL", f"{schema.kind}s", columns, {"_schema": schema.id})
    for found, values in properties.items():
        if found.apart:
            set_values(store, found, system.get("_uuid", range(first, first + len(values))), values)


def set_values(store: Store, target: Property, uuids: Values, values: Values) -> None:
    """Set one property of distinct elements that exist."""
    if target.apart:
        _insert(store, "REPLACE", target.table, {"_uuid": uuids, target.column: values}, {})
    else:
        _update(store, target.table, f'"{target.column}" = given.column2', [uuids, values])


def fill_in(store: Store, uuids: Values, values: Mapping[Property, Values]) -> None:
    """Set properties of elements of one kind that exist. Null leaves the stored value alone."""
    for target in (target for target in values if target.apart):
        given = {uuid: value for uuid, value in zip(uuids, values[target], strict=True) if value is not None}
        set_values(store, target, list(given), list(given.values()))
    if inline := [target for target in values if not target.apart]:
        changes = ", ".join(
            f'"{found.column}" = coalesce(given.column{at}, t."{found.column}")' for at, found in enumerate(inline, 2)
        )
        _update(store, inline[0].table, changes, [uuids, *(values[target] for target in inline)])


def clear_values(store: Store, target: Property) -> None:
    """In every schema that shares its column."""
    table, column = f'"{target.table}"', f'"{target.column}"'
    store.execute(f"DELETE FROM {table}" if target.apart else f"UPDATE {table} SET {column} = NULL")


def move_nodes(store: Store, uuids: Iterable[int], schema: Schema) -> None:
    store.execute_many(f"UPDATE OR FAIL nodes SET _schema = {schema.id} WHERE _uuid = ?", zip(uuids))


@contextmanager
def bulk(store: Store) -> Iterator[None]:
    """Count many changes as one revision. The triggers are lifted inside the transaction, so nobody sees them gone."""
    with without_triggers(store, "revise_*"):
        yield
    store.execute("UPDATE graph SET revision = revision + 1")


@contextmanager
def without_triggers(store: Store, pattern: str) -> Iterator[None]:
    triggers = store.rows("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND name GLOB ?", (pattern,))
    for name, _ in triggers:
        store.execute(f'DROP TRIGGER "{name}"')
    yield
    for _, definition in triggers:
        store.execute(definition)


def _among(store: Store, query: str, keys: Values) -> Iterator[Any]:
    """The rows of a query that ends with the column which must be among the keys."""
    for start in range(0, len(keys), _VALUES_PER_STATEMENT):
        chunk = keys[start : start + _VALUES_PER_STATEMENT]
        yield from store.rows(f"{query} IN ({_marks(len(chunk))})", chunk)


def _insert(store: Store, conflict: str, table: str, columns: Mapping[str, Values], fixed: Mapping[str, int]) -> None:
    """With FAIL, SQLite keeps no journal for each statement: on an error the whole transaction is undone anyway."""
    names = ", ".join(f'"{name}"' for name in (*columns, *fixed))
    for rows, bindings in as_values(list(columns.values()), fixed.values()):
        store.execute(f'INSERT OR {conflict} INTO "{table}" ({names}) {rows}', bindings)


def _update(store: Store, table: str, changes: str, columns: Sequence[Values]) -> None:
    """`changes` may read `given.column2` and so on. The first column has distinct `_uuid`s."""
    for rows, bindings in as_values(columns):
        sql = f"UPDATE OR FAIL {table} AS t SET {changes} FROM ({rows}) given WHERE t._uuid = given.column1"
        store.execute(sql, bindings)


def as_values(columns: Sequence[Values], fixed: Iterable[int] = ()) -> Iterator[tuple[str, list[object]]]:
    """The rows in pieces, each a VALUES clause and its bindings. Every row ends with the `fixed` numbers."""
    width = len(columns)
    row = f"({', '.join([_marks(width), *map(str, fixed)])})"
    step = max(_VALUES_PER_STATEMENT // width, 1)
    for start in range(0, len(columns[0]), step):
        count = min(step, len(columns[0]) - start)
        flat: list[object] = [None] * (count * width)
        for offset, column in enumerate(columns):
            flat[offset::width] = column[start : start + count]
        yield f"VALUES {', '.join([row] * count)}", flat


def _marks(count: int) -> str:
    return ", ".join("?" * count)
