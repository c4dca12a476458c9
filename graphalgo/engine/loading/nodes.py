"""Stores nodes: adds the new ones, and updates and moves those that exist."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.engine.loading.directory import Directory
from graphalgo.engine.loading.loader import Group, Loader
from graphalgo.errors import DataError, ParameterError, quoted, unknown
from graphalgo.formats.columns import Column, Unreadable
from graphalgo.formats.elements import Elements, Rows
from graphalgo.formats.headers import element_type
from graphalgo.formats.options import NodeOptions
from graphalgo.store import elements
from graphalgo.store.catalog import DEFAULT_SCHEMA, Property, Schema
from graphalgo.store.connection import Store
from graphalgo.store.types import TYPES, PropertyType


class NodeLoader(Loader):
    def __init__(self, store: Store, found: Elements, options: NodeOptions) -> None:
        super().__init__(store, "node", found, options.schema)
        names = [column.name for column in found.columns]
        for name in options.collect:
            if name not in names and found.count:
                raise ParameterError(unknown("column", name, names), "collect")
        self.added = 0
        scalars = {column.name for column in found.columns if not element_type(column.type)}
        self._collected = scalars.intersection(options.collect)
        self._nodes = Directory(store)
        self._default = self.catalog.schema("node", DEFAULT_SCHEMA)
        self._seen = np.zeros(0, bool)  # which nodes have had a row, and below, a value for each property
        self._filled = dict.fromkeys(names, self._seen)

    @property
    def updated(self) -> int:
        return int(self._seen.sum()) - self.added

    def new_type(self, column: Column) -> str:
        return f"{column.type}[]" if column.name in self._collected else column.type

    def cell_type(self, target: Property) -> PropertyType:
        if target.name not in self._collected:
            return target.type
        if not (element := element_type(target.type.name)):
            raise ParameterError(f"{target} is {target.type.name}, so it cannot collect a list", "collect")
        return TYPES[element]

    def store_batch(self, batch: Rows) -> None:
        self._nodes.look_up(batch.ids)
        if more := len(batch.ids) - len(self._seen):
            self._seen = np.pad(self._seen, (0, more))
            self._filled = {name: np.pad(flags, (0, more)) for name, flags in self._filled.items()}
        nodes, new = batch.nodes[:, 0], []
        for group in self.groups(batch, *self._homes(batch)):
            self._move(nodes[group.rows], group.schema)
            group = self._one_row_each(batch, group)
            self._seen[nodes[group.rows]] = True
            for target, values in group.values.items():
                self._filled[target.name][nodes[group.rows]] |= _given(values)
            uuids = self._nodes.uuids[nodes[group.rows]]
            old = np.flatnonzero(uuids)
            old = old[np.argsort(uuids[old])]  # the table's own order, in which each page is visited once
            elements.fill_in(self.store, uuids[old].tolist(), group.take(old).values)
            new.append(group.keep(uuids == 0))
        uuids = self.insert(batch, new, lambda rows: {"_id": batch.ids.take(nodes[rows]).to_pylist()})
        for group in new:
            self._nodes.uuids[nodes[group.rows]] = uuids[group.rows]
            self._nodes.homes[nodes[group.rows]] = group.schema.id
            self.added += len(group.rows)

    def _homes(self, batch: Rows) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Each row's schema, and whether it may be there. A node leaves only the default one, where edges put it."""
        named, default = self.named_schemas(batch), self._default.id
        nodes, of_row = np.unique(batch.nodes[:, 0], return_inverse=True)
        homes = self._nodes.homes[nodes]
        homes[homes == 0] = default
        claims = np.flatnonzero((named != default) & (homes[of_row] == default))[::-1]  # the first is assigned last
        homes[of_row[claims]] = named[claims]
        fits = (named == default) | (named == homes[of_row])
        for row in np.flatnonzero(~fits).tolist():
            id_, home = batch.ids[batch.nodes[row, 0]].as_py(), self.catalog.by_id[homes[of_row[row]]]
            message = f"{quoted(id_)} is a node of {home}, not of {self.catalog.by_id[named[row]]}"
            self.found.faults.reject(batch.lines[row], message)
        return homes[of_row], fits

    def _move(self, nodes: NDArray[np.int32], schema: Schema) -> None:
        """Nodes of the default schema take along the properties in which they have values."""
        nodes = nodes[self._nodes.homes[nodes] == self._default.id]
        if schema == self._default or not (uuids := self._nodes.uuids[nodes].tolist()):
            return
        for old in self._default.properties.values():
            if not elements.get_values(self.store, old, uuids):
                continue
            new = schema.properties.get(old.name) or self.catalog.add_property(schema, old.name, old.type)
            if new.type != old.type:
                raise DataError(
                    f"{self.found.faults.origin}: nodes cannot move to {schema}: {old} is {old.type.name}, and {new}"
                    f" is {new.type.name}"
                )
            is_computed = old.computed and (new.computed or not elements.has_elements(self.store, schema, new))
            if new.name not in self._filled:
                self.catalog.mark(new, "computed", is_computed)
        elements.move_nodes(self.store, uuids, schema)
        self._nodes.homes[nodes] = schema.id

    def _one_row_each(self, batch: Rows, group: Group) -> Group:
        """Merge each node's rows, those of earlier batches too. Two values for one property are a bad row."""
        nodes = batch.nodes[group.rows, 0]
        if not self._collected and not self._seen[nodes].any() and np.diff(np.sort(nodes)).all():
            return group
        held = {target: self._earlier(target, nodes) for target in group.values}
        single = {target: values for target, values in held.items() if target.name not in self._collected}
        group = self.without(batch, group, _clashes(group, nodes.tolist(), single))
        nodes = batch.nodes[group.rows, 0]
        firsts = np.sort(np.unique(nodes, return_index=True)[1])
        order, merged = nodes[firsts].tolist(), {}
        for target, values in group.values.items():
            given = _given(values)
            pairs = zip(nodes[given].tolist(), compress(values, given.tolist()), strict=True)
            found = dict(pairs) if target in single else _lists(target.type, pairs, held[target])
            merged[target] = list(map(found.get, order))
        return Group(group.schema, group.rows[firsts], merged)

    def _earlier(self, target: Property, nodes: NDArray[np.int32]) -> dict[int, Any]:
        """What earlier batches stored for these nodes."""
        nodes = np.unique(nodes[self._filled[target.name][nodes]])
        by_uuid = dict(zip(self._nodes.uuids[nodes].tolist(), nodes.tolist(), strict=True))
        return {by_uuid[uuid]: value for uuid, value in elements.get_values(self.store, target, list(by_uuid)).items()}


def _given(values: list[Any]) -> NDArray[np.bool_]:
    return np.array([value is not None for value in values], bool) if None in values else np.ones(len(values), bool)


def _clashes(group: Group, nodes: list[int], held: dict[Property, dict[int, Any]]) -> dict[int, Unreadable]:
    """The rows that give their node another value than it has. A row that is left out gives it none."""
    suspects: set[int] = set()
    for target, earlier in held.items():
        first, cells = earlier.copy(), zip(nodes, group.values[target], strict=True)
        suspects.update(node for node, value in cells if value is not None and first.setdefault(node, value) != value)
    problems = {}
    for at in (at for at, node in enumerate(nodes) if node in suspects) if suspects else ():
        given = {target: value for target in held if (value := group.values[target][at]) is not None}
        if clash := next((one for one, value in given.items() if held[one].get(nodes[at], value) != value), None):
            name = quoted(clash.name)
            problems[at] = Unreadable(f"this id has another {name} above; to keep all, give collect: [{name}]", True)
        else:
            for target, value in given.items():
                held[target][nodes[at]] = value
    return problems


def _lists(type_: PropertyType, pairs: Iterable[tuple[int, Any]], earlier: dict[int, Any]) -> dict[int, Any]:
    """Each node's stored list: the earlier one, and then its items, which are given as they are stored alone."""
    lists: defaultdict[int, list[Any]] = defaultdict(list)
    if type_.affinity == "TEXT" and type_.name.endswith("[]") and type_.name != "uint64[]":
        # Such a list is the JSON of those very items, so it grows as text.
        spell = str if "int" in type_.name else json.JSONEncoder(ensure_ascii=False).encode
        for node, item in pairs:
            lists[node].append(spell(item))
        starts = {node: f"{text[:-1]}, " for node, text in earlier.items()}
        return {node: f"{starts.get(node, '[')}{', '.join(items)}]" for node, items in lists.items()}
    for node, stored in earlier.items():
        lists[node] += list(_decoded(type_, stored))
    for node, item in pairs:
        lists[node].append(_decoded(type_.item or type_, item))
    return {node: type_.encode(items) for node, items in lists.items()}


def _decoded(type_: PropertyType, stored: object) -> Any:
    return type_.decode(stored) if type_.decode else stored
