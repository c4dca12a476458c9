"""The modes that give rows to a statement: direct return, streams, statistics and estimates."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import Table, Tables
from graphalgo.engine import machine
from graphalgo.engine.rows import Rows
from graphalgo.engine.runner import Run
from graphalgo.engine.tables import Batch
from graphalgo.formats.vectors import batches
from graphalgo.kernels.spool import Spool
from graphalgo.store.types import TYPES, PropertyType

_KINDS: dict[str, PropertyType | None] = {
    **TYPES,
    "node": TYPES["int64"],
    "nodes": TYPES["int64[]"],
    "vector": TYPES["float[]"],
    "label": None,
}
_ESTIMATE = {
    "algorithm": TYPES["string"],
    **dict.fromkeys(["nodes", "edges", "memory_bytes", "available_bytes", "work"], TYPES["int64"]),
    "work_unit": TYPES["string"],
}
_WORKERS = dict.fromkeys(["workers", "worker_memory_bytes", "worker_limit_bytes", "moved_bytes"], TYPES["int64"])

Prepare = Callable[[bool], Run]  # given whether the nodes' ids will be needed


def tables(prepare: Prepare, declared: Sequence[Table], *, together: bool = False) -> list[Rows]:
    """Each table's rows come from a run of their own, unless they are all made `together`."""

    def compute(wanted: Sequence[Table], with_ids: bool, most: int | None) -> tuple[Run, Tables]:
        run = prepare(with_ids).limited(most)
        return run, run.tables(wanted)

    shared = cache(lambda: compute(declared, True, None))
    return [_rows(table, (lambda *_: shared()) if together else partial(compute, [table])) for table in declared]


def _rows(table: Table, compute: Callable[[bool, int | None], tuple[Run, Tables]]) -> Rows:
    """Nodes are given by `_uuid`. Each such column has a twin with their `_id`s, which is shown only on request."""
    twins = {_twin(name): name for name in table.node_columns}
    types: dict[str, PropertyType | None] = {}
    for name, kind in table.columns.items():
        types[name] = _KINDS[kind]
        if name in table.node_columns:
            types[_twin(name)] = TYPES["string" if kind == "node" else "string[]"]

    def make(names: Sequence[str], window: slice) -> Iterable[Batch]:
        run, made = compute(any(name in twins for name in names), window.stop)
        columns = made[table.name]

        def column(name: str, rows: slice) -> Any:
            if name in twins:
                return as_ids(run, table.columns[twins[name]], columns[twins[name]][rows])
            if table.columns[name] == "nodes":
                return [run.projection.uuids[nodes] for nodes in columns[name][rows]]
            return run.projection.uuids[columns[name][rows]] if table.columns[name] == "node" else columns[name][rows]

        wanted = shown(run, table, made)[window]
        spools = [one for one in columns.values() if isinstance(one, Spool)]
        pieces = [wanted[batch] for batch in batches(len(wanted), spools[0].shape[1])] if spools else [wanted]
        return ([column(name, slice(piece.start, piece.stop)) for name in names] for piece in pieces)

    return Rows(types, make, shown=list(table.columns))


def _twin(name: str) -> str:
    """
    >>> _twin("_uuid"), _twin("uuids"), _twin("node1")
    ('_id', 'ids', 'node1_id')
    """
    return name.replace("uuid", "id") if "uuid" in name else f"{name}_id"


def row_count(table: Table, made: Tables) -> int:
    return len(next(iter(made[table.name].values())))


def shown(run: Run, table: Table, made: Tables) -> range:
    """The rows of a table that `limit` lets through."""
    return range(row_count(table, made))[slice(None) if table.statistics else run.shown]


def as_ids(run: Run, kind: str, column: Any) -> list[Any]:
    """A column of the kind `node` or `nodes`, by `_id`."""
    if kind == "nodes":
        return [as_ids(run, "node", nodes) for nodes in column]
    return list(map((run.projection.ids or []).__getitem__, np.asarray(column).tolist()))


def walks(prepare: Prepare) -> Rows:
    def make(names: Sequence[str], window: slice) -> Iterator[Batch]:
        run = prepare(False)
        walks, uuids = run.walks(), run.projection.uuids
        batches = walks.make(range(walks.count)[run.shown][window])
        return ([_as_uuids(paths, uuids)] * len(names) for paths in batches)

    return Rows({"walk": TYPES["int64[]"]}, make, bare=True)


def _as_uuids(paths: NDArray[np.int32], uuids: NDArray[np.int64]) -> Sequence[Any] | NDArray[np.int64]:
    """A matrix, unless the walks differ in length."""
    gapless = uuids[-1] - uuids[0] + 1 == len(uuids)
    named = np.add(paths, uuids[0], dtype=np.int64) if gapless else uuids[paths]
    if paths[:, -1].min() >= 0:
        return named
    return [walk[:length] for walk, length in zip(named, np.count_nonzero(paths >= 0, axis=1).tolist(), strict=True)]


def estimate(prepare: Prepare, *, on_cluster: bool) -> Rows:
    types = _ESTIMATE | _WORKERS if on_cluster else _ESTIMATE

    def make(names: Sequence[str], window: slice) -> list[Batch]:
        run = prepare(False)
        graph, arcs, estimate = run.projection.graph, run.projection.arcs, run.estimate()
        values = [run.algorithm.name, graph.n, len(arcs.source) if arcs else graph.edges]
        values += [min(estimate.memory, 2**63 - 1), machine.available_memory()]
        values += [min(estimate.work, 2**63 - 1), estimate.unit]
        if on_cluster and run.algorithm.on_cluster:
            values += astuple(run.algorithm.on_cluster(graph, run.params))
        row = dict(zip(types, values, strict=True))
        return [[[row[name]][window] for name in names]]

    return Rows(types, make)
