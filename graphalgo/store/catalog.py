"""Schemas and their properties."""

import itertools
import re
from dataclasses import dataclass, field
from typing import Literal

from graphalgo.errors import QueryError, excerpt, quoted, unknown
from graphalgo.store.connection import Store
from graphalgo.store.types import TYPES, PropertyType

Kind = Literal["node", "edge"]
KINDS: tuple[Kind, ...] = ("node", "edge")
DEFAULT_SCHEMA = "default"
SYSTEM_PROPERTIES = ("_uuid", "_id", "_from", "_to", "_from_uuid", "_to_uuid", "_schema")
MAX_NAME = 128


@dataclass(frozen=True)
class Schema:
    id: int
    kind: Kind
    name: str
    description: str
    properties: dict[str, "Property"] = field(default_factory=dict, compare=False, repr=False)

    def __str__(self) -> str:
        return f"@{excerpt(self.name)}"

    def property(self, name: str) -> "Property":
        if name not in self.properties:
            raise QueryError(unknown(f"{self} property", name, self.properties))
        return self.properties[name]


@dataclass(frozen=True)
class Property:
    id: int
    schema: Schema
    name: str
    type: PropertyType
    column: str  # generated, so safe inside double quotes
    description: str
    lte: bool = False
    computed: bool = False

    def __str__(self) -> str:
        return f"{self.schema}.{excerpt(self.name)}"


class Catalog:
    """The definitions as they stand when it is made. To change them, make it inside the write transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.transaction(write=False):
            schemas = store.rows("SELECT id, kind, name, description FROM schemas ORDER BY id")
            properties = store.rows(
                "SELECT id, schema, name, type, column_name, description, lte, computed FROM properties ORDER BY id"
            )
        self.by_id = {row[0]: Schema(*row) for row in schemas}
        for key, schema_id, name, type_name, column, description, lte, computed in properties:
            schema = self.by_id[schema_id]
            schema.properties[name] = Property(
                key, schema, name, TYPES[type_name], column, description, bool(lte), bool(computed)
            )

    def schemas(self, kind: Kind) -> dict[str, Schema]:
        return {schema.name: schema for schema in self.by_id.values() if schema.kind == kind}

    def schema(self, kind: Kind, name: str) -> Schema:
        schemas = self.schemas(kind)
        if name not in schemas:
            raise QueryError(unknown(f"{kind} schema", name, schemas))
        return schemas[name]

    def properties(self, kind: Kind) -> list[Property]:
        return [found for schema in self.schemas(kind).values() for found in schema.properties.values()]

    def find(self, kind: Kind, schema: str | None, name: str) -> list[Property]:
        """The property of one schema, or of each schema that has it. There is at least one."""
        if schema is not None:
            return [self.schema(kind, schema).property(name)]
        everything = self.properties(kind)
        if matches := [found for found in everything if found.name == name]:
            return matches
        raise QueryError(unknown(f"{kind} property", name, (found.name for found in everything)))

    def add_schema(self, kind: Kind, name: str, description: str = "") -> Schema:
        check_name(name)
        if name in self.schemas(kind):
            raise QueryError(f"the {kind} schema {quoted(name)} exists already")
        key = self._store.value(
            "INSERT INTO schemas (kind, name, description) VALUES (?, ?, ?) RETURNING id", (kind, name, description)
        )
        self.by_id[key] = Schema(key, kind, name, description)
        return self.by_id[key]

    def add_property(self, schema: Schema, name: str, type_: PropertyType, description: str = "") -> Property:
        check_name(name)
        if name in schema.properties:
            raise QueryError(f"the property {schema.properties[name]} exists already")
        twins = (other for other in self.properties(schema.kind) if (other.name, other.type) == (name, type_))
        twin = next(twins, None)
        column = twin.column if twin else self._add_column(schema.kind, name, type_)
        key = self._store.value(
            "INSERT INTO properties (schema, name, type, column_name, description) VALUES (?, ?, ?, ?, ?) RETURNING id",
            (schema.id, name, type_.name, column, description),
        )
        schema.properties[name] = Property(key, schema, name, type_, column, description)
        return schema.properties[name]

    def mark(self, marked: Property, flag: Literal["lte", "computed"], value: bool) -> None:
        self._store.execute(f"UPDATE properties SET {flag} = ? WHERE id = ?", (value, marked.id))

    def _add_column(self, kind: Kind, name: str, type_: PropertyType) -> str:
        """Named as near to the property as is safe. SQLite's names ignore case."""
        taken = {row[0].lower() for row in self._store.rows("SELECT name FROM pragma_table_info(?)", (f"{kind}s",))}
        stem = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "property"
        candidates = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        column = next(candidate for candidate in candidates if candidate.lower() not in taken)
        self._store.execute(f'ALTER TABLE {kind}s ADD COLUMN "{column}" {type_.affinity}')
        return column


def check_name(name: str) -> None:
    if name in SYSTEM_PROPERTIES:
        raise QueryError(f"{quoted(name)} is a system property; choose another name")
    if not 0 < len(name) <= MAX_NAME or "`" in name:
        raise QueryError(f"{quoted(name)} cannot be a name: use 1 to {MAX_NAME} characters, and no backtick")
