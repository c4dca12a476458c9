"""What an algorithm reads of the nodes. Use it in the projection's transaction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import Named, StoredVectors
from graphalgo.engine import stored
from graphalgo.engine.context import Context
from graphalgo.engine.projection import Projection, numeric_terms, rows_of
from graphalgo.errors import DataError, ParameterError, counted, quoted
from graphalgo.store import arrays
from graphalgo.store.catalog import Catalog
from graphalgo.store.types import PropertyType


@dataclass(frozen=True)
class NodeReader:
    """Everything that it gives is by the projection's rows."""

    context: Context
    catalog: Catalog
    projection: Projection

    def ids(self) -> list[str]:
        if self.projection.ids is None:
            self.projection.ids = self.projection.of_rows(arrays.node_ids(self.context.store))
        return self.projection.ids

    def rows(self, named: Named) -> NDArray[np.int32]:
        by_id = bool(named.names) and isinstance(named.names[0], str)
        store, given = self.context.store, named.names
        wanted = arrays.uuids_of(store, given) if by_id else [uuid if 0 < uuid < 2**63 else 0 for uuid in given]
        rows = rows_of(self.projection.uuids, np.array(wanted, np.int64))
        if len(missing := np.flatnonzero(rows < 0)):
            among = "" if self.projection.places is None else " that passes node_filter()"
            others = f" (and {len(missing) - 1:,} more)" if len(missing) > 1 else ""
            raise ParameterError(
                f"no node{among} has the {'_id' if by_id else '_uuid'} {quoted(given[missing[0]])}{others}",
                named.parameter,
            )
        return rows

    def features(self, named: Named) -> NDArray[np.float64]:
        """A column for each property's name. A missing value is 0."""
        columns = []
        for term in numeric_terms(self.catalog, "node", named):
            values, name = self.projection.of_rows(arrays.numbers(self.context.store, term)), quoted(term[0].name)
            if len(wrong := np.flatnonzero(np.isinf(values))):
                node = quoted(self.ids()[wrong[0]])
                raise DataError(f"the node {node} has an infinite {name}; a feature must be finite")
            if missing := np.count_nonzero(np.isnan(values)):
                self.context.notice(f"took {name} as 0 on {counted(int(missing), 'node')} with none")
            columns.append(np.nan_to_num(values, copy=False))
        return np.stack(columns, axis=1)

    def vectors(self, named: Named) -> StoredVectors:
        whole = stored.vectors(self.context.session, self.catalog, named)
        if self.projection.places is None:
            return whole
        return StoredVectors(self.projection.of_rows(whole.values), self.projection.of_rows(whole.present))

    def labels(self, named: Named) -> tuple[list[Any], PropertyType]:
        values, kind = stored.labels(self.context.session, self.catalog, named)
        return self.projection.of_rows(values), kind

    def start(self, named: Named, dimension: int) -> NDArray[np.float32]:
        """Zeros count as no vector: they are what a node got while it had no edge."""
        vectors = self.vectors(named)
        if len(vectors.values) and (width := vectors.values.shape[1]) != dimension:
            raise ParameterError(
                f"the vectors in {quoted(named.names[0])} have {counted(width, 'number')}, not {dimension:,};"
                f" give dimension: {width}",
                named.parameter,
            )
        start = vectors.values.astype(np.float32)
        start[vectors.lengths == 0] = np.nan
        return start
