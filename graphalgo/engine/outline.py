"""The names that a graph defines. Unlike `show().schema()` this counts nothing, so it is immediate on any graph."""

from typing import NamedTuple

from graphalgo.engine.context import Session
from graphalgo.store.catalog import Catalog, Kind


class SchemaOutline(NamedTuple):
    kind: Kind
    name: str
    properties: dict[str, str]  # the name of each one's type


def outline(session: Session) -> list[SchemaOutline]:
    """An editor calls this between keystrokes, so it does not wait for another program's lock."""
    with session.store.impatient(True):
        schemas = Catalog(session.store).by_id.values()
    return [
        SchemaOutline(schema.kind, schema.name, {name: found.type.name for name, found in schema.properties.items()})
        for schema in schemas
    ]
