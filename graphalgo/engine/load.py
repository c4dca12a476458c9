"""`load().edges({...})` and `load().nodes({...})`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.engine.arguments import arguments, check_methods, pointing_into, refuse_alias, settings
from graphalgo.engine.context import Context
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import DataError, ParameterError, counted, quoted
from graphalgo.formats.columns import Column
from graphalgo.formats.elements import Elements, read_edges, read_nodes
from graphalgo.formats.options import EdgeOptions, NodeOptions
from graphalgo.graph import WEIGHT
from graphalgo.language import syntax
from graphalgo.store import elements
from graphalgo.store.catalog import DEFAULT_SCHEMA, Catalog, Kind, Property, Schema
from graphalgo.store.connection import Store
from graphalgo.store.types import TYPES

_SUMMARY = ("schema", "nodes", "updated", "edges")
_STORED_AS_READ = ("int64", "string")
_EDGES_PER_BATCH = 100_000


def load(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    """Every file is read before the write lock is taken, and all are stored in one transaction."""
    check_methods(chain, ["edges", "nodes"])
    refuse_alias(chain)
    parts = [_read(context, method) for method in chain.methods]
    rows = []
    with context.store.transaction(write=True), elements.bulk(context.store):
        for method, (options, found) in zip(chain.methods, parts, strict=True):
            with pointing_into(method.arguments[0]):
                loader = _Loader(context.store, Catalog(context.store), found)
                rows.append(loader.edges(options) if isinstance(options, EdgeOptions) else loader.nodes(options))
    for (_, found), (_, added, updated, edges) in zip(parts, rows, strict=True):
        counts = [counted(edges, "edge")] if found.nodes.shape[1] == 2 else [f"{updated:,} updated"]
        notes = f" ({'; '.join(dict.fromkeys(found.grid.notes))})" if found.grid.notes else ""
        context.notice(f"loaded {found.grid.origin}: {counted(added, 'new node')}, {counts[0]}{notes}")
    return [LazyTable.of_rows("_load", _SUMMARY, rows)]


def _read(context: Context, method: syntax.Call) -> tuple[EdgeOptions | NodeOptions, Elements]:
    (given,) = arguments(method, 1)
    with pointing_into(given):
        chosen = settings(context, given)
        source = chosen.pop("file", None)
        options = (EdgeOptions if method.key == "edges" else NodeOptions).from_map(chosen, "option")
        if source is None:
            raise ParameterError("the option file is missing")
        if isinstance(source, str | os.PathLike):
            context.session.inputs.add(Path(source).absolute())
        return options, read_edges(source, options) if isinstance(options, EdgeOptions) else read_nodes(source, options)


class _Loader:
    def __init__(self, store: Store, catalog: Catalog, found: Elements) -> None:
        self.store, self.catalog, self.found = store, catalog, found

    def edges(self, options: EdgeOptions) -> tuple[str, int, int, int]:
        schema = self._schema("edge", options.schema)
        if options.mode == "replace":
            self.found.grid.notes.append(f"in place of {counted(elements.delete_all(self.store, schema), 'edge')}")
        elif options.mode is None and elements.has_elements(self.store, schema):
            raise ParameterError(f"{schema} has edges already; give mode: 'append' or mode: 'replace'")
        uuids, homes = self._add_nodes(self._schema("node", None))
        ends = uuids[self.found.nodes]
        properties = {}
        for column in self.found.properties:
            # Whole weights today must not shut out fractions in the next file.
            target = self._property(schema, column.name, "double" if column.name == WEIGHT else column.inferred_type)
            properties[target] = self._encoded(column, target, column.values(target.type.name))
        for start in range(0, len(ends), _EDGES_PER_BATCH):
            rows = slice(start, start + _EDGES_PER_BATCH)
            columns = {"_from_uuid": ends[rows, 0].tolist(), "_to_uuid": ends[rows, 1].tolist()}
            elements.insert(self.store, schema, columns, {key: values[rows] for key, values in properties.items()})
        return schema.name, int(np.sum(homes == 0)), 0, len(ends)

    def nodes(self, options: NodeOptions) -> tuple[str, int, int, int]:
        schema = self._schema("node", options.schema)
        uuids, homes = self._add_nodes(schema)
        added = int(np.sum(homes == 0))
        homes[homes == 0] = schema.id
        if options.schema is not None:
            self._move(uuids, homes, schema)
        for home in np.unique(homes).tolist():
            rows = np.flatnonzero(homes[self.found.nodes[:, 0]] == home)
            for column in self.found.properties:
                self._set(self.catalog.by_id[home], column, rows, uuids, collect=column.name in options.collect)
        return schema.name, added, len(uuids) - added, 0

    def _schema(self, kind: Kind, name: str | None) -> Schema:
        name = DEFAULT_SCHEMA if name is None else name
        return self.catalog.schemas(kind).get(name) or self.catalog.add_schema(kind, name)

    def _property(self, schema: Schema, name: str, type_name: str) -> Property:
        found = schema.properties.get(name) or self.catalog.add_property(schema, name, TYPES[type_name])
        self.catalog.mark(found, "computed", False)
        return found

    def _add_nodes(self, schema: Schema) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The `_uuid` of each id, and the schema that it was in before: 0 if it is new."""
        ids, last = self.found.ids, elements.last_uuid(self.store, "node")
        known = {id_: rest for id_, *rest in elements.find_nodes(self.store, "_id", ids)} if last else {}
        uuids, homes = (
            np.array([known.get(id_, (0, 0)) for id_ in ids], np.int64).T
            if known
            else np.zeros((2, len(ids)), np.int64)
        )
        new = [id_ for id_ in ids if id_ not in known]
        elements.insert(self.store, schema, {"_id": new}, {})
        uuids[homes == 0] = last + 1 + np.arange(len(new))
        return uuids, homes

    def _move(self, uuids: NDArray[np.int64], homes: NDArray[np.int64], schema: Schema) -> None:
        """Nodes of the default schema, where loading edges puts them, move to the named one with their properties."""
        default = self._schema("node", None)
        if len(strays := np.flatnonzero((homes != schema.id) & (homes != default.id))):
            row = int(np.argmax(self.found.nodes[:, 0] == strays[0]))
            home = self.catalog.by_id[homes[strays[0]]]
            raise self.found.grid.error(
                row, f"{quoted(self.found.ids[strays[0]])} is a node of {home}, not of {schema}"
            )
        if not len(moving := uuids[homes != schema.id].tolist()):
            return
        for old in default.properties.values():
            new = schema.properties.get(old.name) or self.catalog.add_property(schema, old.name, old.type)
            if new.type != old.type:
                raise DataError(
                    f"nodes cannot move to {schema}: {old} is {old.type.name}, and {new} is {new.type.name}"
                )
            self.catalog.mark(
                new, "computed", old.computed and (new.computed or not elements.has_elements(self.store, schema, new))
            )
        elements.move_nodes(self.store, moving, schema)
        homes[:] = schema.id

    def _set(
        self, schema: Schema, column: Column, rows: NDArray[np.intp], uuids: NDArray[np.int64], *, collect: bool
    ) -> None:
        """Store one column for the nodes of one schema. An empty cell leaves the stored value alone."""
        target = self._property(
            schema, column.name, column.inferred_type.removesuffix("[]") + "[]" if collect else column.inferred_type
        )
        if collect and target.type.family != "list":
            raise ParameterError(f"{target} is {target.type.name}, so it cannot collect a list", "collect")
        read_as = target.type.name.removeprefix("set(").rstrip("[])") if collect else target.type.name
        values = column.values(read_as)
        merged: dict[int, Any] = {}
        first_rows: dict[int, int] = {}
        for row, uuid in zip(rows.tolist(), uuids[self.found.nodes[rows, 0]].tolist(), strict=True):
            if (value := values[row]) is None:
                continue
            first_rows.setdefault(uuid, row)
            if collect:
                merged.setdefault(uuid, []).append(value)
            elif merged.setdefault(uuid, value) != value:
                name = quoted(column.name)
                raise self.found.grid.error(
                    row, f"this id has another {name} above; to keep all, give collect: [{name}]"
                )
        stored = self._encoded(column, target, list(merged.values()), list(first_rows.values()))
        elements.set_values(self.store, target, list(merged), stored)

    def _encoded(
        self, column: Column, target: Property, values: list[Any], rows: Sequence[int] | None = None
    ) -> list[Any]:
        """The values as they are stored. `rows` are where they came from, if not one from each row."""
        name = target.type.name
        if (name in _STORED_AS_READ and name == column.inferred_type) or name == "double":
            return values
        stored: list[Any] = []
        try:
            for value in values:
                stored.append(target.type.encode(value))
        except DataError as error:
            raise self.found.grid.error(
                rows[len(stored)] if rows else len(stored), f"{target}: {error.message}"
            ) from None
        return stored
