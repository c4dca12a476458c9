"""Vectors and labels that are stored on the nodes, with a row for each node of the whole graph."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import Named, Needs, StoredVectors
from graphalgo.engine.context import Session
from graphalgo.engine.projection import Part, numeric_terms, project, properties_named, rows_of
from graphalgo.errors import DataError, ParameterError, listed, quoted
from graphalgo.formats.vectors import from_text
from graphalgo.store import arrays, columns
from graphalgo.store.catalog import Catalog, Property
from graphalgo.store.connection import Store
from graphalgo.store.types import PropertyType

T = TypeVar("T")
_LARGEST = 1e60  # the product of two squared lengths is then finite


def vectors(session: Session, catalog: Catalog, named: Named) -> StoredVectors:
    """From one property that holds vectors, or from numeric ones. Call inside a transaction."""
    properties = properties_named(catalog, "node", named) or _the_embedding(catalog, named.parameter)
    if len({found.name for found in properties}) > 1 or properties[0].type.family == "number":
        terms = numeric_terms(catalog, "node", named)
        if len(terms) < 2:
            raise ParameterError(f"{properties[0]} is one number; a vector needs two or more", named.parameter)
        return _kept(session, catalog, "vectors", properties, lambda uuids: _from_numbers(session.store, terms))
    for found in properties:
        if not (found.type.family == "string" or (found.type.item and found.type.item.family == "number")):
            raise ParameterError(f"{found} is a {found.type.name}, which holds no vector", named.parameter)
    return _kept(session, catalog, "vectors", properties, lambda uuids: _from_lists(session.store, properties, uuids))


def labels(session: Session, catalog: Catalog, named: Named) -> tuple[list[Any], PropertyType]:
    """With their type. Call inside a transaction."""
    properties = properties_named(catalog, "node", named)
    for found in properties:
        if found.holds_vectors:
            raise ParameterError(f"{found} holds vectors, not labels", named.parameter)

    def read(uuids: NDArray[np.int64]) -> list[Any]:
        found: list[Any] = [None] * len(uuids)
        for kind, owners, values in columns.batches(session.store, properties):
            decoded = map(kind.decode, values) if kind.decode else values
            for row, value in zip(rows_of(uuids, owners).tolist(), decoded, strict=True):
                found[row] = value
        return found

    return _kept(session, catalog, "labels", properties, read), properties[0].type


def _kept(
    session: Session, catalog: Catalog, role: str, properties: list[Property], read: Callable[[NDArray[np.int64]], T]
) -> T:
    """What `read` gives for all the `_uuid`s. It stays in memory until anything in the file changes."""
    nodes = project(session, catalog, Needs(), Part())
    key = (role, *(found.id for found in properties))
    if key not in nodes.values:
        nodes.values[key] = read(nodes.uuids)
    value: T = nodes.values[key]
    return value


def _the_embedding(catalog: Catalog, parameter: str) -> list[Property]:
    found = [one for one in catalog.properties("node") if one.holds_vectors]
    if len(names := dict.fromkeys(one.name for one in found)) == 1:
        return found
    if names:
        raise ParameterError(f"say which vectors to use: property may be {listed(map(quoted, names))}", parameter)
    raise ParameterError(
        "no embedding is stored; write one with algo(netsmf).params({}).write({db: {property: 'vector'}}),"
        f" or name numeric properties in {parameter}",
        parameter,
    )


def _from_numbers(store: Store, terms: list[list[Property]]) -> StoredVectors:
    values = np.stack([arrays.numbers(store, term) for term in terms], axis=1)
    present = ~np.isnan(np.abs(values).sum(axis=1))
    values[~present] = 0
    for term, column in zip(terms, values.T, strict=True):
        _check_finite(store, term[0], column[:, None], np.arange(len(values)))
    return StoredVectors(values, present)


def _from_lists(store: Store, properties: Sequence[Property], uuids: NDArray[np.int64]) -> StoredVectors:
    name = quoted(properties[0].name)
    narrow = all(found.type.name in ("string", "text", "float[]") for found in properties)
    values, present = np.empty((len(uuids), 0), np.float32 if narrow else np.float64), np.zeros(len(uuids), bool)
    for kind, owners, cells in columns.batches(store, properties):
        rows = rows_of(uuids, owners)
        try:
            numbers, lengths = _parsed(kind, cells, values.dtype)
        except ValueError:
            at = next(at for at, cell in enumerate(cells) if not _is_vector(kind, cell))
            raise DataError(f"{_node(store, rows[at])} has {quoted(cells[at])} in {name}, which is no vector") from None
        rows, lengths = rows[lengths > 0], lengths[lengths > 0]
        if not len(rows):
            continue
        if not values.shape[1]:
            first, values = rows[0], np.zeros((len(uuids), lengths[0]), values.dtype)
        if len(odd := np.flatnonzero(lengths != values.shape[1])):
            raise DataError(
                f"the vectors in {name} differ in length: {_node(store, first)} has {values.shape[1]:,} numbers,"
                f" and {_node(store, rows[odd[0]])} has {lengths[odd[0]]:,}"
            )
        block = numbers.reshape(len(rows), -1)
        _check_finite(store, properties[0], block, rows)
        values[rows], present[rows] = block, True
    if not len(uuids):
        return StoredVectors(np.empty((0, 1), values.dtype), present)
    if not present.any():
        raise DataError(f"no node has a vector in {name}")
    return StoredVectors(values, present)


def _parsed(kind: PropertyType, cells: Sequence[Any], dtype: np.dtype[Any]) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """All the numbers, and how many each cell has."""
    if set(map(type, cells)) != {bytes if kind.name == "float[]" else str}:  # another program may store anything
        raise ValueError
    if kind.name != "float[]":
        return from_text(cells, dtype)
    lengths, rest = np.divmod(np.fromiter(map(len, cells), np.int64), 4)
    if rest.any():
        raise ValueError
    return np.frombuffer(b"".join(cells), "<f4"), lengths


def _is_vector(kind: PropertyType, cell: object) -> bool:
    try:
        _parsed(kind, [cell], np.dtype(np.float64))
    except ValueError:
        return False
    return True


def _check_finite(store: Store, found: Property, block: NDArray[Any], rows: NDArray[Any]) -> None:
    fit = np.isfinite(block) if block.dtype == np.float32 else np.abs(block) < _LARGEST
    if not fit.all():
        at, column = np.argwhere(~fit)[0]
        raise DataError(
            f"{_node(store, rows[at])} has {block[at, column]:g} in {quoted(found.name)};"
            f" the numbers of a vector must be finite, and within ±{_LARGEST:g}"
        )


def _node(store: Store, row: int) -> str:
    return f"the node {quoted(arrays.node_ids(store)[row])}"
