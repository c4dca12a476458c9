"""Indexes: those that users make on properties, the two that traversals need, and that of the ids."""

from collections.abc import Iterator
from contextlib import contextmanager

from graphalgo.errors import QueryError
from graphalgo.store.catalog import Catalog, Property
from graphalgo.store.connection import Store

_IDS = "node_ids"
_ADJACENCY = {"out_edges": "_from_uuid, _to_uuid", "in_edges": "_to_uuid, _from_uuid"}
_SORTERS = 2


def has_adjacency(store: Store) -> bool:
    sql = "SELECT count(*) = 2 FROM sqlite_schema WHERE type = 'index' AND name IN (?, ?)"
    return bool(store.value(sql, tuple(_ADJACENCY)))


def build_adjacency(store: Store) -> None:
    """They take longer than the load itself and embeddings need neither, so they wait for the first traversal."""
    with store.transaction(write=True):
        for name, columns in _ADJACENCY.items():
            _create(store, f"CREATE INDEX IF NOT EXISTS {name} ON edges ({columns})")


def drop_adjacency(store: Store) -> None:
    for name in _ADJACENCY:
        store.execute(f"DROP INDEX IF EXISTS {name}")


@contextmanager
def ids_indexed_last(store: Store) -> Iterator[None]:
    """Building the index anew is faster than keeping it up. It needs a transaction that looks no node up by its id."""
    definition = store.value("SELECT sql FROM sqlite_schema WHERE name = ?", (_IDS,))
    store.execute(f"DROP INDEX {_IDS}")
    yield
    _create(store, definition)


def add(store: Store, catalog: Catalog, target: Property) -> None:
    """Schemas that share a column share its index."""
    if target.has_index:
        raise QueryError(f"{target} has an index already")
    _create(store, f'CREATE INDEX IF NOT EXISTS "{_name(target)}" ON "{target.table}" ("{target.column}")')
    catalog.mark(target, "has_index", True)


def drop(store: Store, catalog: Catalog, target: Property) -> None:
    if not target.has_index:
        raise QueryError(f"{target} has no index")
    if not any(other.has_index for other in catalog.sharing(target)):
        store.execute(f'DROP INDEX "{_name(target)}"')
    catalog.mark(target, "has_index", False)


def size(store: Store, target: Property) -> int:
    """How many values the index has of the property's own schema."""
    sql = f"SELECT count({target.sql('t')}) FROM {target.schema.kind}s t WHERE _schema = ?"
    return int(store.value(sql, (target.schema.id,)))


def _create(store: Store, definition: str) -> None:
    """Only here does SQLite sort on threads: elsewhere the order of equal keys could matter."""
    store.execute(f"PRAGMA threads = {_SORTERS}")
    try:
        with store.caching(0):  # it sorts runs of this size, and short ones stay in the processor's cache
            store.execute(definition)
    finally:
        store.execute("PRAGMA threads = 0")


def _name(target: Property) -> str:
    return f"index_{target.schema.kind}s_{target.column}"
