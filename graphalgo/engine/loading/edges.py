"""Stores edges, and the end nodes that they need."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphalgo.engine.loading.directory import Directory
from graphalgo.engine.loading.loader import Loader
from graphalgo.errors import quoted
from graphalgo.formats.elements import Elements, Rows
from graphalgo.formats.options import EdgeOptions, OptionNeededError
from graphalgo.store import changes, elements
from graphalgo.store.catalog import DEFAULT_SCHEMA, Schema
from graphalgo.store.connection import Store


class EdgeLoader(Loader):
    def __init__(self, store: Store, found: Elements, options: EdgeOptions) -> None:
        super().__init__(store, "edge", found, options.schema)
        self.new_nodes = self.added = self.replaced = 0
        self._mode = options.mode
        self._nodes = Directory(store, by_uuid=found.joins_by_uuid)

    def schema(self, name: str) -> Schema:
        """`mode` applies to each schema when the load first comes to it."""
        is_first = name not in self.schemas
        schema = super().schema(name)
        if is_first and self._mode == "replace":
            self.replaced += changes.empty(self.store, self.catalog, schema)[1]
        elif is_first and self._mode is None and elements.has_elements(self.store, schema):
            raise OptionNeededError(f"{schema} has edges already; give mode: 'append' or mode: 'replace'")
        return schema

    def store_batch(self, batch: Rows) -> None:
        self._nodes.look_up(batch.ids)
        groups = self.groups(batch, self.named_schemas(batch), self._joinable(batch))
        kept = np.zeros(len(batch.lines), bool)
        for group in groups:
            kept[group.rows] = True
        self._add_ends(batch, (batch.nodes if kept.all() else batch.nodes[kept]).ravel())
        sources, targets = self._nodes.uuids[batch.nodes.T]
        self.insert(
            batch, groups, lambda rows: {"_from_uuid": sources[rows].tolist(), "_to_uuid": targets[rows].tolist()}
        )
        self.added += int(kept.sum())

    def _joinable(self, batch: Rows) -> NDArray[np.bool_]:
        """A node can be made from an `_id`, but not from a `_uuid`."""
        joinable = np.ones(len(batch.lines), bool)
        if self.found.joins_by_uuid:
            absent = self._nodes.uuids[batch.nodes] == 0
            for row in np.flatnonzero(absent.any(axis=1)).tolist():
                uuid = batch.ids[batch.nodes[row][absent[row]][0]].as_py()
                self.found.faults.reject(batch.lines[row], f"no node has the _uuid {quoted(uuid)}")
                joinable[row] = False
        return joinable

    def _add_ends(self, batch: Rows, ends: NDArray[np.int32]) -> None:
        new = pc.unique(pa.array(ends[self._nodes.uuids[ends] == 0])).to_numpy()
        self._nodes.uuids[new] = elements.last_uuid(self.store, "node") + 1 + np.arange(len(new))
        ids = batch.ids.take(new).to_numpy(zero_copy_only=False).tolist()
        elements.insert(self.store, self.catalog.schema("node", DEFAULT_SCHEMA), {"_id": ids}, {})
        self.new_nodes += len(new)
