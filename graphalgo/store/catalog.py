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
SYSTEM_FIELDS: dict[Kind, tuple[str, ...]] = {
    "node": ("_uuid", "_id", "_schema"),
    "edge": ("_uuid", "_from", "_to", "_from_uuid", "_to_uuid", "_schema"),
}
SYSTEM_PROPERTIES = frozenset(SYSTEM_FIELDS["node"] + SYSTEM_FIELDS["edge"])
MAX_NAME = 128
_FIELDS = "schema, name, type, table_name, column_name, description"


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
    table: str  # these two are generated, so they are safe inside double quotes
    column: str
    description: str
    lte: bool = False
    computed: bool = False
    has_index: bool = False

    def __str__(self) -> str:
        return f"{self.schema}.{excerpt(self.name)}"

    @property
    def apart(self) -> bool:
        """Whether the values have a table of their own."""
        return self.table != f"{self.schema.kind}s"

    @property
    def spells_vectors(self) -> bool:
        return self.type.name == "string" and (self.apart or self.computed)

    @property
    def holds_vectors(self) -> bool:
        return self.spells_vectors or self.type.name == "float[]"

    def sql(self, alias: str) -> str:
        """The value for the element whose row has this SQL alias."""
        if self.apart:
            return f'(SELECT own."{self.column}" FROM "{self.table}" own WHERE own._uuid = {alias}._uuid)'
        return f'{alias}."{self.column}"'


class Catalog:
    """The definitions as they stand when it is made. To change them, make it inside the write transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store
        with store.transaction(write=False):
            schemas = store.rows("SELECT id, kind, name, description FROM schemas ORDER BY id")
            properties = store.rows(f"SELECT id, {_FIELDS}, lte, computed, has_index FROM properties ORDER BY id")
        self.by_id = {row[0]: Schema(*row) for row in schemas}
        for key, schema_id, name, type_name, *rest in properties:
            schema = self.by_id[schema_id]
            schema.properties[name] = Property(key, schema, name, TYPES[type_name], *rest)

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

    def sharing(self, found: Property) -> list[Property]:
        """The properties of other schemas whose values are in the same column, as they stand now."""
        others = (other for other in Catalog(self._store).properties(found.schema.kind) if other.id != found.id)
        return [other for other in others if (other.table, other.column) == (found.table, found.column)]

    def check_unused(self, kind: Kind, name: str) -> None:
        check_name(name)
        if name in self.schemas(kind):
            raise QueryError(f"the {kind} schema {quoted(name)} exists already")

    def add_schema(self, kind: Kind, name: str, description: str = "") -> Schema:
        self.check_unused(kind, name)
        key = self._store.value(
            "INSERT INTO schemas (kind, name, description) VALUES (?, ?, ?) RETURNING id", (kind, name, description)
        )
        self.by_id[key] = Schema(key, kind, name, description)
        return self.by_id[key]

    def add_property(
        self, schema: Schema, name: str, type_: PropertyType, description: str = "", *, vectors: bool = False
    ) -> Property:
        table, column = self.column_for(schema, name, type_, vectors=vectors)
        key = self._store.value(
            f"INSERT INTO properties ({_FIELDS}) VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
            (schema.id, name, type_.name, table, column, description),
        )
        schema.properties[name] = Property(key, schema, name, type_, table, column, description)
        return schema.properties[name]

    def column_for(self, schema: Schema, name: str, type_: PropertyType, *, vectors: bool) -> tuple[str, str]:
        """The table and the column for a new property.

        Vectors are kept apart from their nodes: they are written five times as fast, and slow no other query.
        """
        check_name(name)
        if name in schema.properties:
            raise QueryError(f"the property {schema.properties[name]} exists already")
        twins = (other for other in self.properties(schema.kind) if (other.name, other.type) == (name, type_))
        if twin := next(twins, None):
            return twin.table, twin.column
        return self._add_column(schema.kind, name, type_, apart=vectors or type_.name == "float[]")

    def mark(self, marked: Property, flag: Literal["lte", "computed", "has_index"], value: bool) -> None:
        self._store.execute(f"UPDATE properties SET {flag} = ? WHERE id = ?", (value, marked.id))

    def _add_column(self, kind: Kind, name: str, type_: PropertyType, *, apart: bool) -> tuple[str, str]:
        """The table and the column, named as near to the property as is safe. SQLite's names ignore case."""
        taken = {found.column.lower() for found in self.properties(kind)}
        stem = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "property"
        candidates = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        column = next(candidate for candidate in candidates if candidate.lower() not in taken)
        if not apart:
            self._store.execute(f'ALTER TABLE {kind}s ADD COLUMN "{column}" {type_.affinity}')
            return f"{kind}s", column
        table = f"{kind}s_{column}"
        self._store.execute(
            f'CREATE TABLE "{table}" (_uuid INTEGER PRIMARY KEY REFERENCES {kind}s, "{column}" {type_.affinity})'
        )
        self._store.execute(
            f'CREATE TRIGGER "forget_{table}" AFTER DELETE ON {kind}s'
            f' BEGIN DELETE FROM "{table}" WHERE _uuid = old._uuid; END'
        )
        return table, column


def check_name(name: str) -> None:
    if name in SYSTEM_PROPERTIES:
        raise QueryError(f"{quoted(name)} is a system property; choose another name")
    if not 0 < len(name) <= MAX_NAME or "`" in name:
        raise QueryError(f"{quoted(name)} cannot be a name: use 1 to {MAX_NAME} characters, and no backtick")
