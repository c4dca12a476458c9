"""What an algorithm reads of the nodes: which are chosen, and their features. Call in the projection's transaction."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import ChoiceParams
from graphalgo.engine.context import Context
from graphalgo.engine.projection import numeric_terms, rows_of
from graphalgo.errors import DataError, ParameterError, counted, quoted
from graphalgo.store import arrays
from graphalgo.store.catalog import Catalog
from graphalgo.store.connection import Store


def chosen(store: Store, uuids: NDArray[np.int64], params: ChoiceParams) -> NDArray[np.int32] | None:
    """The row of each node that is named."""
    name, given = ("uuids", params.uuids) if params.ids is None else ("ids", params.ids)
    if given is None:
        return None
    possible = [uuid if 0 < uuid < 2**63 else 0 for uuid in params.uuids or ()]
    wanted = arrays.uuids_of(store, params.ids) if params.ids else possible
    rows = rows_of(uuids, np.array(wanted, np.int64))
    if len(missing := np.flatnonzero(rows < 0)):
        others = f" (and {len(missing) - 1:,} more)" if len(missing) > 1 else ""
        raise ParameterError(f"no node has the _{name[:-1]} {quoted(given[missing[0]])}{others}", name)
    return rows


def features(context: Context, references: Sequence[str]) -> NDArray[np.float64]:
    """A column for each property's name. A missing value is 0."""
    columns = []
    for term in numeric_terms(Catalog(context.store), "node", references):
        values = arrays.numbers(context.store, term)
        if len(wrong := np.flatnonzero(np.isinf(values))):
            node = arrays.node_ids(context.store)[wrong[0]]
            raise DataError(f"the node {quoted(node)} has an infinite {quoted(term[0].name)}; a feature must be finite")
        if missing := np.count_nonzero(np.isnan(values)):
            context.notice(f"took {quoted(term[0].name)} as 0 on {counted(int(missing), 'node')} with none")
        columns.append(np.nan_to_num(values, copy=False))
    return np.stack(columns, axis=1)
