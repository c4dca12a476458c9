"""The stored graph on its way out: as tables for `export()`, as a scipy matrix, or as a networkx graph."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from graphalgo.engine.projection import rows_of
from graphalgo.errors import ParameterError
from graphalgo.formats.extras import extra
from graphalgo.formats.headers import Heading
from graphalgo.formats.writers import Table
from graphalgo.graph import WEIGHT
from graphalgo.store import arrays, elements
from graphalgo.store.catalog import DEFAULT_SCHEMA, Catalog, Kind, Property, Schema
from graphalgo.store.connection import Store

Columns = list[Sequence[Any]]


def table_of(store: Store, catalog: Catalog, kind: Kind, schema: str | None) -> Table:
    """One schema's elements, or all. Properties of one name and type share a column."""
    schemas = [catalog.schema(kind, schema)] if schema is not None else _in_use(store, catalog, kind)
    columns: dict[tuple[str, str], list[Property]] = {}
    for found in sorted((found for one in schemas for found in one.properties.values()), key=lambda found: found.id):
        columns.setdefault((found.name, found.type.name), []).append(found)
    headings = [Heading(role, role) for role in (["_id"] if kind == "node" else ["_from", "_to"])]
    headings.append(Heading("_schema", "_schema", schemas=tuple(one.name for one in schemas)))
    for (name, type_name), owners in columns.items():
        names = None if len(owners) == len(schemas) else tuple(found.schema.name for found in owners)
        headings.append(Heading(name, type=type_name, schemas=names))

    def batches() -> Iterator[Columns]:
        decoders = [{one.id: one.name for one in schemas}.get, *(owners[0].type.decode for owners in columns.values())]
        named = _naming(store) if kind == "edge" else lambda batch: batch
        for rows in elements.read(store, schemas, list(columns.values())):
            batch = named(list(zip(*rows, strict=True)))
            for at, decode in enumerate(decoders, len(batch) - len(decoders)):
                if decode:
                    batch[at] = [None if value is None else decode(value) for value in batch[at]]
            yield batch

    return Table(kind, headings, batches())


def _naming(store: Store) -> Callable[[Columns], Columns]:
    """Puts `_id`s for the ends of edges, and leaves out an edge whose end is gone."""
    (uuids,) = arrays.integers(store, "node", "_uuid")
    text = np.dtypes.StringDType()  # far less memory than Python's strings
    ids = np.fromiter(arrays.each_id(store), text, len(uuids))

    def named(batch: Columns) -> Columns:
        ends = np.array([rows_of(uuids, np.array(end)) for end in batch[:2]])
        whole = ends.min(axis=0) >= 0
        rest = batch[2:] if whole.all() else [list(compress(column, whole)) for column in batch[2:]]
        return [*ids[ends[:, whole]].tolist(), *rest]

    return named


def _in_use(store: Store, catalog: Catalog, kind: Kind) -> list[Schema]:
    """All but a default schema that holds nothing."""
    default, *others = catalog.schemas(kind).values()
    is_used = not others or default.properties or elements.has_elements(store, default)
    return [default, *others] if is_used else others


def to_scipy(store: Store, weight: str | None, schema: str | None, *, directed: bool) -> tuple[Any, list[str]]:
    from scipy import sparse

    with store.transaction(write=False):
        catalog = Catalog(store)
        ids, (uuids,) = arrays.node_ids(store), arrays.integers(store, "node", "_uuid")
        holders = _weights(catalog, weight, schema)
        edges = arrays.edges(store, [holders] if holders else [])
        source, target = rows_of(uuids, edges.sources), rows_of(uuids, edges.targets)
        wanted = (source >= 0) & (target >= 0)
        if schema is not None:
            wanted &= arrays.integers(store, "edge", "_schema")[0] == catalog.schema("edge", schema).id
    values = np.where(np.isnan(edges.values[0]), 1, edges.values[0]) if holders else np.ones(len(source))
    source, target, values = source[wanted], target[wanted], values[wanted]
    if not directed:
        back = source != target
        source, target = np.r_[source, target[back]], np.r_[target, source[back]]
        values = np.r_[values, values[back]]
    return sparse.csr_array((values, (source, target)), shape=(len(ids), len(ids))), ids


def _weights(catalog: Catalog, weight: str | None, schema: str | None) -> list[Property]:
    """The default need not exist."""
    held = [
        found for found in catalog.properties("edge") if found.name == weight and schema in (None, found.schema.name)
    ]
    if weight not in (None, WEIGHT):
        held = catalog.find("edge", schema, str(weight))
    for found in held:
        if found.type.family != "number":
            raise ParameterError(
                f"{found} is a {found.type.name}, not a number; weight=None counts the edges", "weight"
            )
    return held


def to_networkx(store: Store, schema: str | None, *, directed: bool) -> Any:
    networkx = extra("networkx", "to_networkx()")
    graph = networkx.MultiDiGraph() if directed else networkx.MultiGraph()
    with store.transaction(write=False):
        catalog = Catalog(store)
        graph.add_nodes_from(_with_attributes(table_of(store, catalog, "node", None)))
        graph.add_edges_from(_with_attributes(table_of(store, catalog, "edge", schema)))
    return graph


def _with_attributes(table: Table) -> Iterator[tuple[Any, ...]]:
    """Each element's ids, then its values by name, and its schema unless that is the default."""
    names = [heading.name for heading in table.headings[table.ids :]]
    for batch in table.batches:
        for row in zip(*batch, strict=True):
            values = zip(names, row[table.ids :], strict=True)
            attributes = {name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in values if v is not None}
            if attributes["_schema"] == DEFAULT_SCHEMA:
                del attributes["_schema"]
            yield *row[: table.ids], attributes
