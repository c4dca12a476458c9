"""Removes elements, and renames or drops definitions. Each needs a write transaction, and outdates the catalog."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from graphalgo.store import elements, indexes
from graphalgo.store.catalog import Catalog, Kind, Property, Schema
from graphalgo.store.connection import ROOMY, Store

BULK = 500  # rows from which lifting the triggers pays


def changing(store: Store, count: int) -> AbstractContextManager[None]:
    """For a change to so many elements."""
    return elements.bulk(store) if count >= BULK else nullcontext()


def delete(store: Store, kind: Kind, uuids: Sequence[int]) -> tuple[int, int]:
    """Returns how many nodes and edges went. A node takes its edges along."""
    if kind == "node" and 0 < len(uuids) < BULK:
        indexes.build_adjacency(store)  # or each such statement of a script would read all edges
    with changing(store, len(uuids)):
        return _delete(store, kind, "SELECT value FROM json_each(?1)", json.dumps(list(uuids)))


def empty(store: Store, catalog: Catalog, schema: Schema) -> tuple[int, int]:
    """The same, for all elements of a schema."""
    with elements.bulk(store), store.caching(ROOMY):
        if store.value(f"SELECT 1 FROM {schema.kind}s WHERE _schema <> ? LIMIT 1", (schema.id,)):
            return _delete(store, schema.kind, f"SELECT _uuid FROM {schema.kind}s WHERE _schema = ?1", schema.id)
        edges = _clear(store, catalog, "edge")
        return _clear(store, catalog, "node") if schema.kind == "node" else 0, edges


def clear(store: Store, catalog: Catalog) -> tuple[int, int]:
    """The same, for all elements."""
    with elements.bulk(store):
        return _clear(store, catalog, "node"), _clear(store, catalog, "edge")


def _clear(store: Store, catalog: Catalog, kind: Kind) -> int:
    """With no condition and no trigger, SQLite frees whole pages and looks at no row."""
    count = elements.count(store, kind)
    with elements.without_triggers(store, f"forget_{kind}s_*"):
        for table in sorted({f"{kind}s", *(found.table for found in catalog.properties(kind))}):
            store.execute(f'DELETE FROM "{table}"')
    return count


def _delete(store: Store, kind: Kind, chosen: str, binding: object) -> tuple[int, int]:
    ends = f"_uuid IN ({chosen})" if kind == "edge" else f"_from_uuid IN ({chosen}) OR _to_uuid IN ({chosen})"
    edges = store.execute(f"DELETE FROM edges WHERE {ends}", (binding,)).rowcount
    nodes = store.execute(f"DELETE FROM nodes WHERE _uuid IN ({chosen})", (binding,)).rowcount if kind == "node" else 0
    return nodes, edges


def drop_schema(store: Store, catalog: Catalog, schema: Schema) -> tuple[int, int]:
    deleted = empty(store, catalog, schema)
    for found in schema.properties.values():
        drop_property(store, catalog, found)
    store.execute("DELETE FROM schemas WHERE id = ?", (schema.id,))
    return deleted


def drop_property(store: Store, catalog: Catalog, target: Property) -> None:
    with elements.bulk(store):
        _vacate(store, catalog, target)
    store.execute("DELETE FROM properties WHERE id = ?", (target.id,))


def describe(store: Store, target: Schema | Property, description: str) -> None:
    table = "schemas" if isinstance(target, Schema) else "properties"
    store.execute(f"UPDATE {table} SET description = ? WHERE id = ?", (description, target.id))


def rename_schema(store: Store, catalog: Catalog, schema: Schema, name: str) -> None:
    catalog.check_unused(schema.kind, name)
    with elements.bulk(store):
        store.execute("UPDATE schemas SET name = ? WHERE id = ?", (name, schema.id))


def rename_property(store: Store, catalog: Catalog, old: Property, name: str) -> None:
    """The values move, since a column belongs to a name and a type, whichever schemas have them."""
    table, column = catalog.column_for(old.schema, name, old.type, vectors=old.apart)
    new, own = replace(old, name=name, table=table, column=column, has_index=False), f"t._schema = {old.schema.id}"
    with elements.bulk(store):
        if new.apart:
            values = f"SELECT _uuid, {old.sql('t')} FROM {old.schema.kind}s t WHERE {own}"
            store.execute(f'INSERT OR REPLACE INTO "{table}" {values}')
        else:
            store.execute(f'UPDATE {table} AS t SET "{column}" = {old.sql("t")} WHERE {own}')
        _vacate(store, catalog, old)
    sql = "UPDATE properties SET name = ?, table_name = ?, column_name = ? WHERE id = ?"
    store.execute(sql, (name, table, column, old.id))
    if old.has_index:
        indexes.add(store, catalog, new)


def _vacate(store: Store, catalog: Catalog, target: Property) -> None:
    """Remove the values and the index, and the column unless another schema has a use for it."""
    if target.has_index:
        indexes.drop(store, catalog, target)
    table, column = f'"{target.table}"', f'"{target.column}"'
    if catalog.sharing(target):
        own = f"_uuid IN (SELECT _uuid FROM {target.schema.kind}s WHERE _schema = {target.schema.id})"
        store.execute(f"UPDATE {table} SET {column} = NULL WHERE {own}")
    elif target.apart:
        store.execute(f'DROP TRIGGER "forget_{target.table}"')
        store.execute(f"DROP TABLE {table}")
    else:
        store.execute(f"ALTER TABLE {table} DROP COLUMN {column}")
