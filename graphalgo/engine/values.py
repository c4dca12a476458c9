"""Compiled expressions, and the things that an alias can stand for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from graphalgo.errors import QueryError, unknown
from graphalgo.store.catalog import Catalog, Kind, Property
from graphalgo.store.types import TYPES, PropertyType


@dataclass(frozen=True)
class Value:
    """SQL columns, and how to make one Python value of them. Operators work on `sql`."""

    sql: str
    type: PropertyType | None = None  # None where it is unknown or mixed
    columns: tuple[str, ...] | None = None  # if not just `sql`
    combine: Callable[[Sequence[Any]], object] | None = None
    aggregate: bool = False
    spells_vectors: bool = False  # a string property that a writeback filled

    @property
    def selected(self) -> tuple[str, ...]:
        return (self.sql,) if self.columns is None else self.columns

    def read(self, cells: Sequence[Any]) -> object:
        if self.combine:
            return self.combine(cells)
        return self.type.decode(cells[0]) if self.type and self.type.decode and cells[0] is not None else cells[0]


def read_all(values: Sequence[Value], cells: Sequence[Any]) -> list[object]:
    """The Python values, from a row that has each one's columns in turn."""
    results, start = [], 0
    for value in values:
        end = start + len(value.selected)
        results.append(value.read(cells[start:end]))
        start = end
    return results


def composite(parts: Sequence[Value], build: Callable[[list[object]], object], sql: str = "") -> Value:
    """A value that is put together in Python, such as a list. With no `sql`, operators refuse it."""
    columns = tuple(column for part in parts for column in part.selected)
    aggregate = any(part.aggregate for part in parts)
    return Value(sql, None, columns, lambda cells: build(read_all(parts, cells)), aggregate)


class Binding(Protocol):
    """What an alias stands for: something with named fields."""

    def field(self, name: str) -> Value: ...

    def names(self, *, everything: bool) -> list[str]:
        """The fields of `alias`, or of `alias{*}`."""


@dataclass(frozen=True)
class Record:
    """A row that a command made."""

    fields: Mapping[str, Value]
    shown: Sequence[str]

    def field(self, name: str) -> Value:
        if name not in self.fields:
            raise QueryError(unknown("column", name, self.fields))
        return self.fields[name]

    def names(self, *, everything: bool) -> list[str]:
        return list(self.fields if everything else self.shown)


@dataclass(frozen=True)
class Element:
    """A node or an edge, as a row of its table under an SQL alias."""

    kind: Kind
    table: str
    catalog: Catalog
    schemas: frozenset[str] | None = None  # where they are known, those that it can be in

    def field(self, name: str, schema: str | None = None) -> Value:
        system = self._system_fields()
        if name in system:
            return system[name]
        if schema is None and name not in (declared := {found.name for found in self.catalog.properties(self.kind)}):
            raise QueryError(unknown(f"{self.kind} property", name, [*sorted(declared), *system]))
        return self._property(self.catalog.find(self.kind, schema, name))

    def names(self, *, everything: bool) -> list[str]:
        properties = self.catalog.properties(self.kind) if everything else []
        own = (found.name for found in properties if self.schemas is None or found.schema.name in self.schemas)
        return [*self._system_fields(), *dict.fromkeys(own)]

    def is_in(self, schema: str) -> str:
        return f"{self.table}._schema = {self.catalog.schema(self.kind, schema).id}"

    def _system_fields(self) -> dict[str, Value]:
        number, string, table = TYPES["int64"], TYPES["string"], self.table
        fields = {"_uuid": Value(f"{table}._uuid", number)}
        if self.kind == "node":
            fields["_id"] = Value(f"{table}._id", string)
        else:
            ends = ("_from", "_to")
            fields |= {end: Value(f"(SELECT _id FROM nodes WHERE _uuid = {table}.{end}_uuid)", string) for end in ends}
            fields |= {f"{end}_uuid": Value(f"{table}.{end}_uuid", number) for end in ends}
        names = {key: schema.name for key, schema in self.catalog.by_id.items()}
        schema = Value(f"(SELECT name FROM schemas WHERE id = {table}._schema)", string)
        fields["_schema"] = replace(schema, columns=(f"{table}._schema",), combine=lambda cells: names[cells[0]])
        return fields

    def _property(self, properties: Sequence[Property]) -> Value:
        """Schemas that give one name different types have a column each, and an element fills at most one."""
        by_column = {found.column: found for found in properties}.values()
        columns = [Value(found.sql(self.table), found.type, spells_vectors=found.spells_vectors) for found in by_column]
        if len(columns) == 1:
            return columns[0]
        either = f"coalesce({', '.join(column.sql for column in columns)})"
        value = composite(columns, lambda values: next((value for value in values if value is not None), None), either)
        families = {found.type.family for found in properties}
        return replace(value, type=properties[0].type) if families in ({"string"}, {"number"}) else value
