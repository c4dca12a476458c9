"""Reads the values of a node property as they are stored."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.store.catalog import Property
from graphalgo.store.connection import Store
from graphalgo.store.types import PropertyType

_ROWS = 256  # their vectors stay in the processor's cache


def batches(
    store: Store, properties: Sequence[Property]
) -> Iterator[tuple[PropertyType, NDArray[np.int64], Sequence[Any]]]:
    """A type, some nodes' `_uuid`s and their values, none of which is null. The properties share a name."""
    for found, schemas in _columns(properties):
        joined = f'JOIN "{found.table}" own USING (_uuid)' if found.apart else ""
        value = f'{"own" if found.apart else "t"}."{found.column}"'
        sql = f"SELECT t._uuid, {value} FROM nodes t {joined} WHERE t._schema IN ({schemas}) AND {value} IS NOT NULL"
        for batch in store.batches(sql, size=_ROWS):
            uuids, values = zip(*batch, strict=True)
            yield found.type, np.array(uuids, np.int64), values


def holders(store: Store, found: Property) -> NDArray[np.int64]:
    """The `_uuid` of each node of the property's schema that has a value."""
    sql = f"SELECT _uuid FROM nodes t WHERE _schema = ? AND {found.sql('t')} IS NOT NULL"
    return np.array(store.rows(sql, (found.schema.id,)), np.int64).reshape(-1)


def _columns(properties: Sequence[Property]) -> Iterator[tuple[Property, str]]:
    """One property for each column, with the ids of the schemas that share it."""
    for found in {(found.table, found.column): found for found in properties}.values():
        sharing = (other for other in properties if (other.table, other.column) == (found.table, found.column))
        yield found, ", ".join(str(other.schema.id) for other in sharing)
