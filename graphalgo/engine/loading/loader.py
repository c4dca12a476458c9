"""What storing nodes and storing edges share: schemas, properties, values and `_uuid`s."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphalgo.errors import DataError, QueryError, quoted
from graphalgo.formats.columns import Column, Unreadable
from graphalgo.formats.elements import Elements, Rows
from graphalgo.formats.headers import element_type
from graphalgo.formats.options import OptionNeededError
from graphalgo.formats.sheet import Array
from graphalgo.store import elements, indexes
from graphalgo.store.catalog import DEFAULT_SCHEMA, Catalog, Kind, Property, Schema
from graphalgo.store.connection import Store
from graphalgo.store.types import PropertyType, property_type

Positions = NDArray[np.intp]
Values = dict[Property, list[Any]]


@dataclass
class Group:
    """The rows of a batch that go into one schema, with their values."""

    schema: Schema
    rows: Positions
    values: Values

    def keep(self, wanted: NDArray[np.bool_]) -> "Group":
        return self if wanted.all() else self.take(np.flatnonzero(wanted))

    def take(self, positions: Positions) -> "Group":
        kept = positions.tolist()
        values = {target: [column[at] for at in kept] for target, column in self.values.items()}
        return Group(self.schema, self.rows[positions], values)


class Loader(ABC):
    def __init__(self, store: Store, kind: Kind, found: Elements, schema: str | None) -> None:
        self.store, self.kind, self.found = store, kind, found
        self.catalog = Catalog(store)
        self.schemas: dict[str, Schema] = {}  # those that the load has come to
        self._chosen_schema = schema
        self._targets: dict[tuple[Schema, Column], Property] = {}
        self._used_before = elements.last_uuid(store, kind)
        self._keeps_uuids = found.least_uuid is not None and (
            found.least_uuid > self._used_before or found.declares_uuids
        )
        if found.least_uuid is not None and not self._keeps_uuids:
            found.sheet.notes.append("_uuid ignored, since those were used already")

    def run(self, progress: Callable[[int], None]) -> None:
        """`progress` hears of each batch's size."""
        listed = self.found.schemas
        for name in [self._chosen_schema or DEFAULT_SCHEMA] if listed is None else listed:
            schema = self.schema(name)
            # Nodes that name no schema may all be in other ones, and then the default gains no property.
            if listed or self.kind == "edge" or self._chosen_schema or not self.found.count:
                for column in self.found.columns:
                    if column.belongs_to(name):
                        self.target(schema, column)
        has_nodes = elements.last_uuid(self.store, "node")
        with nullcontext() if has_nodes else indexes.ids_indexed_last(self.store), self.found.rows() as batches:
            for batch in batches:
                self.store_batch(batch)
                progress(len(batch.lines))

    @abstractmethod
    def store_batch(self, batch: Rows) -> None: ...

    def schema(self, name: str) -> Schema:
        if name not in self.schemas:
            self.schemas[name] = self.catalog.schemas(self.kind).get(name) or self.catalog.add_schema(self.kind, name)
        return self.schemas[name]

    def named_schemas(self, batch: Rows) -> NDArray[np.int64]:
        """The id of the schema that each row is meant for."""
        otherwise = self._chosen_schema or DEFAULT_SCHEMA
        if batch.schemas.null_count == len(batch.lines):
            return np.full(len(batch.lines), self.schema(otherwise).id)
        coded = batch.schemas.fill_null(otherwise).dictionary_encode()
        codes, ids = coded.indices.to_numpy(), list[int]()
        for name in coded.dictionary.to_pylist():
            try:
                ids.append(self.schema(name).id)
            except QueryError as error:
                raise self.found.faults.error(batch.lines[np.argmax(codes == len(ids))], error.message) from None
        of_rows: NDArray[np.int64] = np.take(ids, codes)
        return of_rows

    def new_type(self, column: Column) -> str:
        return column.type

    def target(self, schema: Schema, column: Column) -> Property:
        if (schema, column) not in self._targets:
            if any(other.name == column.name and home == schema for home, other in self._targets):
                raise OptionNeededError(
                    f"{self.found.faults.origin}: two columns named {quoted(column.name)} are meant for {schema};"
                    " rename them with columns:"
                )
            found = schema.properties.get(column.name) or self._added(schema, column)
            declared = None if column.heading.is_bare else column.heading.type
            if _holds_text(declared) and not _holds_text(found.type.name):
                raise OptionNeededError(
                    f"{self.found.faults.origin}: the column {quoted(column.name)} is declared {declared}, and {found}"
                    f" is {found.type.name}; rename it or change its type with columns:"
                )
            self.catalog.mark(found, "computed", False)
            self._targets[schema, column] = found
        return self._targets[schema, column]

    def _added(self, schema: Schema, column: Column) -> Property:
        try:
            return self.catalog.add_property(schema, column.name, property_type(self.new_type(column)))
        except QueryError as error:
            raise OptionNeededError(
                f"{self.found.faults.origin}: {error.message}; to change a heading, give columns:"
            ) from None

    def cell_type(self, target: Property) -> PropertyType:
        """What one cell of the property's column holds."""
        return target.type

    def groups(self, batch: Rows, schema_ids: NDArray[np.int64], wanted: NDArray[np.bool_]) -> list[Group]:
        """The wanted rows by schema, with their values as they are stored. Bad rows are rejected."""
        return [
            self._group(batch, self.catalog.by_id[key], np.flatnonzero(wanted & (schema_ids == key)))
            for key in pc.unique(pa.array(schema_ids[wanted])).to_pylist()
        ]

    def _group(self, batch: Rows, schema: Schema, rows: Positions) -> Group:
        values: Values = {}
        problems: dict[int, Unreadable] = {}
        for column, cells in zip(self.found.columns, batch.cells, strict=True):
            cells = cells if len(rows) == len(cells) else cells.take(rows)
            if column.belongs_to(schema.name) or cells.null_count < len(cells):
                target = self.target(schema, column)
                values[target] = _stored(column, cells, target, self.cell_type(target), problems)
        return self.without(batch, Group(schema, rows, values), problems)

    def without(self, batch: Rows, group: Group, problems: dict[int, Unreadable]) -> Group:
        """Reject the rows at these positions in the group."""
        good = np.ones(len(group.rows), bool)
        for at, problem in sorted(problems.items()):
            self.found.faults.reject(batch.lines[group.rows[at]], problem.cause, asks=problem.asks)
            good[at] = False
        return group.keep(good)

    def insert(
        self, batch: Rows, groups: list[Group], system: Callable[[Positions], dict[str, Any]]
    ) -> NDArray[np.int64]:
        """Add the groups' rows in the batch's order. Gives each row's `_uuid`, or 0."""
        uuids = np.zeros(len(batch.lines), np.int64)
        rows = np.sort(np.concatenate([np.empty(0, np.intp), *(group.rows for group in groups)]))
        if self._keeps_uuids:
            uuids[rows] = self._chosen_uuids(batch, rows)
        else:
            uuids[rows] = elements.last_uuid(self.store, self.kind) + 1 + np.arange(len(rows))
        for group in groups:
            columns = system(group.rows)
            if self._keeps_uuids or len(groups) > 1:
                columns["_uuid"] = uuids[group.rows].tolist()
            elements.insert(self.store, group.schema, columns, group.values)
        return uuids

    def _chosen_uuids(self, batch: Rows, rows: Positions) -> list[int]:
        chosen: list[int] = batch.uuids.take(rows).to_pylist()
        taken = elements.existing(self.store, self.kind, chosen)
        for line, uuid in zip(batch.lines[rows].tolist(), chosen, strict=True):
            if uuid is None or uuid <= self._used_before or uuid in taken:
                message = f"_uuid is {quoted(uuid)}, and must be a new number above {self._used_before:,}"
                raise self.found.faults.ask(line, f"{message}; to leave it out, give columns: with '_ignore'")
            taken.add(uuid)
        return chosen


def _holds_text(type_name: str | None) -> bool:
    return type_name is not None and (element_type(type_name) or type_name) in ("string", "text")


def _stored(
    column: Column, cells: Array, target: Property, type_: PropertyType, problems: dict[int, Unreadable]
) -> list[Any]:
    values, are_sure = column.values(cells, type_.name)
    if are_sure:
        return values
    for at, value in enumerate(values):
        try:
            if isinstance(value, Unreadable):
                problems.setdefault(at, value)
            elif type_.name == "float[]" and isinstance(value, np.ndarray):
                values[at] = value.astype("<f4", copy=False).tobytes()
            else:
                values[at] = type_.encode(value)
        except DataError as error:
            problems.setdefault(at, Unreadable(f"{target}: {error.message}"))
    return values
