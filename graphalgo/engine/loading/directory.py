"""The nodes that a load's ids stand for."""

import numpy as np
import pyarrow.compute as pc

from graphalgo.formats.sheet import ROWS_PER_BATCH, Array
from graphalgo.store import elements
from graphalgo.store.connection import Store

_INDEX_BYTES = 24  # for each id beside its text, on pages that are partly filled


class Directory:
    """By an id's position in the load: its node's `_uuid` and schema id, or zeros while there is no such node."""

    def __init__(self, store: Store, *, by_uuid: bool = False) -> None:
        self.uuids, self.homes = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self._store, self._by_uuid = store, by_uuid
        self._stored = elements.last_uuid(store, "node")

    def look_up(self, ids: Array) -> None:
        """Those that have come since the last call."""
        known = len(self.uuids)
        if len(ids) == known:
            return
        self.uuids, self.homes = (np.pad(array, (0, len(ids) - known)) for array in (self.uuids, self.homes))
        if not self._stored:
            return
        # Ids arrive in no order, and are stored three times as fast if their whole index stays in memory.
        self._store.cache(ids.nbytes + _INDEX_BYTES * (len(ids) + min(self._stored, 10 * len(ids))))
        order = known + pc.sort_indices(ids[known:]).to_numpy().astype(np.intp)  # the index's own
        for start in range(0, len(order), ROWS_PER_BATCH):
            piece = order[start : start + ROWS_PER_BATCH]
            keys = ids.take(piece).to_numpy(zero_copy_only=False).tolist()
            found, uuids, homes = elements.locate_nodes(self._store, "_uuid" if self._by_uuid else "_id", keys)
            self.uuids[piece[found]], self.homes[piece[found]] = uuids, homes
