"""Reads and writes nodes and edges in bulk. Values are in their stored form, and writes need a transaction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from graphalgo.store.catalog import Kind, Property, Schema
from graphalgo.store.connection import Store

_VALUES_PER_STATEMENT = 2000  # many rows to a statement halve the time of an insert


def last_uuid(store: Store, kind: Kind) -> int:
    """The highest `_uuid` that was ever used."""
    return int(store.value("SELECT seq FROM sqlite_sequence WHERE name = ?", (f"{kind}s",)) or 0)


def counts(store: Store, kind: Kind) -> dict[int, int]:
    """How many elements each schema has, by its id."""
    return dict(store.rows(f"SELECT _schema, count(*) FROM {kind}s GROUP BY 1"))


def has_elements(store: Store, schema: Schema, holding: Property | None = None) -> bool:
    """Whether the schema has an element, or one with a value for the given property."""
    condition = f'AND t."{holding.column}" IS NOT NULL' if holding else ""
    return bool(store.value(f"SELECT 1 FROM {schema.kind}s t WHERE _schema = ? {condition} LIMIT 1", (schema.id,)))


def find_nodes(store: Store, column: str, keys: Sequence[object]) -> Iterator[tuple[str, int, int]]:
    """`_id`, `_uuid` and schema id of the nodes whose `column` is among the keys."""
    for start in range(0, len(keys), _VALUES_PER_STATEMENT):
        chunk = keys[start : start + _VALUES_PER_STATEMENT]
        yield from store.rows(f"SELECT _id, _uuid, _schema FROM nodes WHERE {column} IN ({_marks(len(chunk))})", chunk)


def insert(store: Store, schema: Schema, columns: Mapping[str, Sequence[object]]) -> None:
    """Add elements, given as one sequence of values for each column."""
    width, values = len(columns), list(columns.values())
    names = ", ".join(f'"{name}"' for name in columns)
    step = max(_VALUES_PER_STATEMENT // width, 1)
    for start in range(0, len(values[0]), step):
        count = min(step, len(values[0]) - start)
        flat: list[object] = [None] * (count * width)
        for offset, column in enumerate(values):
            flat[offset::width] = column[start : start + count]
        rows = ", ".join([f"({schema.id}, {_marks(width)})"] * count)
        # OR FAIL spares SQLite a journal for each statement: the whole transaction is undone on an error anyway.
        store.execute(f"INSERT OR FAIL INTO {schema.kind}s (_schema, {names}) VALUES {rows}", flat)


def update_nodes(store: Store, column: str, values: Iterable[tuple[object, int]]) -> int:
    """Set one column from (value, `_uuid`) pairs. Returns how many of the nodes exist."""
    return store.execute_many(f'UPDATE OR FAIL nodes SET "{column}" = ? WHERE _uuid = ?', values)


def clear_nodes_after(store: Store, column: str, uuid: int) -> None:
    store.execute(f'UPDATE nodes SET "{column}" = NULL WHERE _uuid > ?', (uuid,))


def delete_all(store: Store, schema: Schema) -> None:
    store.execute(f"DELETE FROM {schema.kind}s WHERE _schema = ?", (schema.id,))


@contextmanager
def bulk(store: Store) -> Iterator[None]:
    """Count many changes as one revision. The triggers are lifted inside the transaction, so nobody sees them gone."""
    triggers = store.rows("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger' AND name GLOB 'revise_*'")
    for name, _ in triggers:
        store.execute(f'DROP TRIGGER "{name}"')
    yield
    for _, definition in triggers:
        store.execute(definition)
    store.execute("UPDATE graph SET revision = revision + 1")


def _marks(count: int) -> str:
    return ", ".join("?" * count)
