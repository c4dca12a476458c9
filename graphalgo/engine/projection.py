"""From the stored graph to the one that an algorithm sees: the rules for weights, loops and parallel edges."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from graphalgo.engine.context import Session
from graphalgo.errors import DataError, ParameterError, QueryError, counted, listed, quoted
from graphalgo.graph import CSR, WEIGHT
from graphalgo.language.constants import join_property, split_property
from graphalgo.store import arrays
from graphalgo.store.catalog import Catalog, Kind, Property
from graphalgo.store.connection import Store

_SAFE_EXPONENT = 64  # weights beyond 2^±64 are rescaled, so that sums and float32 copies stay in range
_NEGLIGIBLE = 1e-300


@dataclass
class Projection:
    graph: CSR
    uuids: NDArray[np.int64]  # of each row, ascending
    revision: int
    weighted_by: tuple[str, ...]
    notices: list[str]
    ids: list[str] | None = field(default=None, repr=False)


def project(session: Session, references: Sequence[str] | None, *, with_ids: bool, loops: bool) -> Projection:
    """`references` name the weights; None asks for the default. Ids are read along, so that they match the rows."""
    store = session.store
    with store.transaction(write=False):
        catalog, revision = Catalog(store), store.revision
        terms = _weight_terms(catalog, references)
        used = [found for term in terms for found in term]
        key = (references is None, loops, *(found.id for found in used))
        session.kept = {other: kept for other, kept in session.kept.items() if kept.revision == revision}
        projection = session.kept.get(key) or _read(store, terms, revision, by_default=references is None, loops=loops)
        numeric = dict.fromkeys(found.name for found in catalog.properties("edge") if found.type.family == "number")
        if references is None and numeric and not terms:
            projection.notices.insert(0, f"edges are unweighted; edge_schema_property could name {listed(numeric)}")
        if used and all(found.lte for found in used):
            session.kept[key] = projection
        if with_ids and projection.ids is None:
            projection.ids = arrays.node_ids(store)
    return projection


def _weight_terms(catalog: Catalog, references: Sequence[str] | None) -> list[list[Property]]:
    """The terms of the sum."""
    if references is None:
        references = [WEIGHT] if any(found.name == WEIGHT for found in catalog.properties("edge")) else []
    return numeric_terms(catalog, "edge", references)


def numeric_terms(catalog: Catalog, kind: Kind, references: Sequence[str]) -> list[list[Property]]:
    """For each property's name, the property in the schemas that it is taken from."""
    parameter, terms = f"{kind}_schema_property", dict[str, list[Property]]()
    try:
        properties = [found for reference in references for found in catalog.find(kind, *split_property(reference))]
    except QueryError as error:
        raise ParameterError(error.message, parameter) from None
    for found in dict.fromkeys(properties):
        if found.type.family != "number":
            hint = f"; {parameter}: [] is unweighted" if kind == "edge" else ""
            raise ParameterError(f"{found} is a {found.type.name}, not a number{hint}", parameter)
        terms.setdefault(found.name, []).append(found)
    return list(terms.values())


def _read(store: Store, terms: list[list[Property]], revision: int, *, by_default: bool, loops: bool) -> Projection:
    (uuids,) = arrays.integers(store, "node", "_uuid")
    source, target = (rows_of(uuids, ends) for ends in arrays.integers(store, "edge", "_from_uuid", "_to_uuid"))
    names = tuple(join_property(found.schema.name, found.name) for term in terms for found in term)
    notices = [f"edges are weighted by {listed(names)}"] if terms and by_default else []
    values = np.stack([_checked_weights(store, term) for term in terms]) if terms else np.ones((1, len(source)))
    missing = np.all(np.isnan(values), axis=0)
    if by_default and missing.any():
        notices.append(f"gave the weight 1 to {counted(int(missing.sum()), 'edge')} with none")
        values[:, missing], missing = 1, np.zeros_like(missing)
    values = np.nan_to_num(values, copy=False)

    keep = np.ones(len(source), bool)
    for unfit, noun, reason in (
        ((source < 0) | (target < 0), "edge", " with an end that is no longer a node"),
        (missing, "edge", " with no value for edge_schema_property"),
        (~values.any(axis=0), "edge", " of weight 0"),
        ((source == target) & (not loops), "self-loop", ""),
    ):
        if count := int(np.count_nonzero(unfit & keep)):
            notices.append(f"left out {counted(count, noun)}{reason}")
            keep &= ~unfit

    graph = CSR.from_edges(len(uuids), source[keep], target[keep], _summed(values.compress(keep, axis=1)))
    if merged := int(keep.sum()) - graph.edges:
        notices.append(f"summed {counted(merged, 'parallel edge')} into another; direction is ignored")
    return Projection(graph, uuids, revision, names, notices)


def rows_of(uuids: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.int32]:
    """The position of each wanted `_uuid`, or -1."""
    if not len(uuids):
        return np.full(len(wanted), -1, np.int32)
    gapless = uuids[-1] - uuids[0] + 1 == len(uuids)
    rows = (wanted - uuids[0] if gapless else np.searchsorted(uuids, wanted)).clip(0, len(uuids) - 1)
    return np.where(uuids[rows] == wanted, rows, -1).astype(np.int32)


def _checked_weights(store: Store, term: Sequence[Property]) -> NDArray[np.float64]:
    values = arrays.numbers(store, term)
    if len(wrong := np.flatnonzero((values < 0) | np.isinf(values))):
        uuid, source, target = arrays.edge_at(store, int(wrong[0]))
        others = f" (and {len(wrong) - 1:,} more)" if len(wrong) > 1 else ""
        raise DataError(
            f"the edge {quoted(source)} - {quoted(target)} (_uuid {uuid}) has {quoted(term[0].name)}"
            f" {values[wrong[0]]:g}{others}; a weight must be finite and not negative"
        )
    return values


def _summed(values: NDArray[np.float64]) -> NDArray[np.float64]:
    _, exponent = math.frexp(values.max(initial=0))
    if abs(exponent) > _SAFE_EXPONENT:
        values = np.ldexp(values, -exponent)
    total: NDArray[np.float64] = values.sum(axis=0)
    return total.clip(_NEGLIGIBLE)
