"""From the stored graph to the one that an algorithm sees: the rules for filters, weights, loops and parallel edges."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import Named, Needs
from graphalgo.algorithms.interface import Arcs
from graphalgo.engine.context import Session
from graphalgo.errors import DataError, ParameterError, QueryError, counted, listed, quoted
from graphalgo.graph import CSR, WEIGHT
from graphalgo.language.constants import join_property, split_property
from graphalgo.store import arrays
from graphalgo.store.catalog import Catalog, Kind, Property
from graphalgo.store.connection import Store

_SAFE_EXPONENT = 64  # weights beyond 2^±64 are rescaled, so that sums and float32 copies stay in range
_NEGLIGIBLE = 1e-300

Terms = list[list[Property]]  # of a sum: for each name, the property in the schemas that it is taken from


class Part(NamedTuple):
    """The `_uuid`s that pass the filters, ascending. None lets all pass."""

    nodes: NDArray[np.int64] | None = None
    edges: NDArray[np.int64] | None = None


@dataclass
class Projection:
    graph: CSR
    uuids: NDArray[np.int64]  # of each row, ascending
    places: NDArray[np.int32] | None  # of each row among all the nodes, unless it has them all
    revision: int
    weighted_by: tuple[str, ...] = ()
    notices: list[str] = field(default_factory=list)
    arcs: Arcs | None = None
    ids: list[str] | None = field(default=None, repr=False)
    values: dict[object, Any] = field(default_factory=dict, repr=False)  # of node properties, as they were...
    version: object = None  # ...at this version of the store

    def of_rows(self, values: Any) -> Any:
        """Of a list or an array with an item for each node of the whole graph, the items of ours."""
        if self.places is None:
            return values
        return values[self.places] if isinstance(values, np.ndarray) else [values[at] for at in self.places.tolist()]


def project(session: Session, catalog: Catalog, needs: Needs, part: Part) -> Projection:
    """Call inside a transaction. The bare nodes are always kept for the next run, and the edges if LTE() says so."""
    store, revision, version = session.store, session.store.revision, session.store.version
    session.kept = {key: kept for key, kept in session.kept.items() if kept.revision == revision}
    for kept in session.kept.values():
        if kept.version != version:
            kept.version, kept.values = version, {}
    terms = [] if needs.edges == "none" else _weight_terms(catalog, needs.weights)
    used = [found for term in terms for found in term]
    whole = part.nodes is None and part.edges is None
    key = (needs.edges, needs.weights is None, *(found.id for found in used))
    if whole and key in session.kept:
        return session.kept[key]
    projection = _nodes(store, part.nodes, revision)
    if needs.edges != "none":
        _add_edges(projection, store, terms, needs, part.edges)
    marked = all(found.lte for found in used) and any(found.lte for found in catalog.properties("edge"))
    # A revision that is undone will be counted again, for other changes.
    if whole and (marked or needs.edges == "none") and not store.writing:
        session.kept[key], projection.version = projection, version
    return projection


def keep(session: Session, references: Sequence[str]) -> None:
    """Read the graph as an embedding weighted by each of these edge properties would. They are marked already."""
    for reference in references:
        weights = None if split_property(reference)[1] == WEIGHT else Named("", (reference,))
        # A property that is no good as a weight is refused when it is used as one.
        with suppress(ParameterError, DataError), session.store.transaction(write=False):
            project(session, Catalog(session.store), Needs("undirected", weights), Part())


def default_weight_notices(catalog: Catalog, projection: Projection) -> list[str]:
    """What to tell a user who has named no weight."""
    if projection.weighted_by:
        return [f"edges are weighted by {listed(projection.weighted_by)}"]
    numeric = dict.fromkeys(found.name for found in catalog.properties("edge") if found.type.family == "number")
    return [f"edges are unweighted; edge_schema_property could name {listed(numeric)}"] if numeric else []


def _weight_terms(catalog: Catalog, weights: Named | None) -> Terms:
    default = (WEIGHT,) if any(found.name == WEIGHT for found in catalog.properties("edge")) else ()
    return numeric_terms(catalog, "edge", weights or Named("edge_schema_property", default))


def properties_named(catalog: Catalog, kind: Kind, named: Named) -> list[Property]:
    try:
        found = [one for reference in named.names for one in catalog.find(kind, *split_property(reference))]
    except QueryError as error:
        raise ParameterError(error.message, named.parameter) from None
    return list(dict.fromkeys(found))


def numeric_terms(catalog: Catalog, kind: Kind, named: Named) -> Terms:
    terms = dict[str, list[Property]]()
    for found in properties_named(catalog, kind, named):
        if found.type.family != "number":
            hint = f"; {named.parameter}: [] is unweighted" if kind == "edge" else ""
            raise ParameterError(f"{found} is a {found.type.name}, not a number{hint}", named.parameter)
        terms.setdefault(found.name, []).append(found)
    return list(terms.values())


def _nodes(store: Store, passing: NDArray[np.int64] | None, revision: int) -> Projection:
    (uuids,) = arrays.integers(store, "node", "_uuid")
    places = None if passing is None else rows_of(uuids, passing)
    uuids = uuids if passing is None else passing
    edgeless = CSR(np.zeros(len(uuids) + 1, np.int64), np.empty(0, np.int32), np.empty(0))
    return Projection(edgeless, uuids, places, revision)


def _add_edges(
    projection: Projection, store: Store, terms: Terms, needs: Needs, passing: NDArray[np.int64] | None
) -> None:
    stored = arrays.edges(store, terms)
    source, target = rows_of(projection.uuids, stored.sources), rows_of(projection.uuids, stored.targets)
    outside, directed = (source < 0) | (target < 0), needs.edges == "directed"
    keep = np.ones(len(source), bool) if projection.places is None else ~outside
    if passing is not None:
        keep &= np.isin(arrays.integers(store, "edge", "_uuid")[0], passing)

    def leave_out(unfit: NDArray[np.bool_], noun: str, reason: str = "") -> None:
        if count := int(np.count_nonzero(unfit & keep)):
            projection.notices.append(f"left out {counted(count, noun)}{reason}")
            keep[unfit] = False

    leave_out(outside, "edge", " with an end that is no longer a node")
    values = None
    if terms:
        projection.weighted_by = tuple(join_property(one.schema.name, one.name) for term in terms for one in term)
        for term, weights in zip(terms, stored.values, strict=True):
            _check_weights(store, term[0], weights, keep, signed=directed)
        values = np.stack(stored.values)
        missing = np.all(np.isnan(values), axis=0) & keep
        if needs.weights:
            leave_out(missing, "edge", f" with no value for {needs.weights.parameter}")
        elif missing.any():
            projection.notices.append(f"gave the weight 1 to {counted(int(missing.sum()), 'edge')} with none")
            values[:, missing] = 1
        values[np.isnan(values)] = 0
        if not directed:
            leave_out(np.count_nonzero(values, axis=0) == 0, "edge", " of weight 0")
    if needs.edges == "undirected":
        leave_out(source == target, "self-loop")
    del stored  # its memory serves what follows
    if not keep.all():
        source, target, values = source[keep], target[keep], None if values is None else values.compress(keep, axis=1)
    if directed:
        projection.arcs = Arcs(source, target, None if values is None else values.sum(axis=0))
        return
    projection.graph = CSR.from_edges(len(projection.uuids), source, target, 1.0 if values is None else _summed(values))
    if merged := len(source) - projection.graph.edges:
        projection.notices.append(f"summed {counted(merged, 'parallel edge')} into another; direction is ignored")


def rows_of(uuids: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.int32]:
    """The position of each wanted `_uuid`, or -1."""
    if not len(uuids):
        return np.full(len(wanted), -1, np.int32)
    if int(uuids[-1]) - int(uuids[0]) + 1 == len(uuids):  # most often they have no gaps
        rows: NDArray[np.int32] = (wanted - uuids[0]).astype(np.int32)
        rows[(wanted < uuids[0]) | (wanted > uuids[-1])] = -1
        return rows
    if uuids[0] > 0 and uuids[-1] < 16 * len(wanted):  # a table is several times as fast as a search
        table = np.full(uuids[-1] + 2, -1, np.int32)
        table[uuids] = np.arange(len(uuids))
        return table.take(wanted, mode="clip")
    near = np.searchsorted(uuids, wanted).clip(0, len(uuids) - 1)
    return np.where(uuids[near] == wanted, near, -1).astype(np.int32)


def _check_weights(
    store: Store, weight: Property, values: NDArray[np.float64], used: NDArray[np.bool_], *, signed: bool
) -> None:
    if len(wrong := np.flatnonzero(used & (np.isinf(values) | ((values < 0) & (not signed))))):
        uuid, source, target = arrays.edge_at(store, int(wrong[0]))
        others = f" (and {len(wrong) - 1:,} more)" if len(wrong) > 1 else ""
        raise DataError(
            f"the edge {quoted(source)} - {quoted(target)} (_uuid {uuid}) has {quoted(weight.name)}"
            f" {values[wrong[0]]:g}{others}; a weight must be finite{'' if signed else ' and not negative'}"
        )


def _summed(values: NDArray[np.float64]) -> NDArray[np.float64]:
    _, exponent = math.frexp(values.max(initial=0))
    if abs(exponent) > _SAFE_EXPONENT:
        values = np.ldexp(values, -exponent)
    total: NDArray[np.float64] = values.sum(axis=0)
    return total.clip(_NEGLIGIBLE)
