"""`algo(name).params({...})` and its modes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import registry
from graphalgo.engine import machine
from graphalgo.engine.arguments import arguments, check_methods, checked, pointing_into, refuse_alias, text
from graphalgo.engine.context import Context
from graphalgo.engine.rows import Rows
from graphalgo.engine.runner import Run
from graphalgo.engine.tables import Batch, LazyTable
from graphalgo.engine.writeback import write
from graphalgo.errors import QueryError, located
from graphalgo.language import syntax
from graphalgo.store.types import TYPES

_MODES = ["write", "stream", "estimate", "stats"]
_RESULT = {"_uuid": TYPES["int64"], "_id": TYPES["string"], "embedding_result": TYPES["float[]"]}
_ESTIMATE = {
    "algorithm": TYPES["string"],
    **dict.fromkeys(["nodes", "edges", "memory_bytes", "available_bytes", "work"], TYPES["int64"]),
    "work_unit": TYPES["string"],
}

Prepare = Callable[[bool], Run]  # given whether the nodes' ids will be needed


def algo(context: Context, chain: syntax.Chain) -> list[Rows] | list[LazyTable]:
    """Rows for each alias, or else the tables of a run that is over."""
    (name,) = arguments(chain.command, 1)
    with located(name.at):
        algorithm = registry.load(text(context, name))
    check_methods(chain, ["params", *_MODES], later=["node_filter", "edge_filter"])
    given, *modes = chain.methods
    if given.key != "params" or len(modes) > 1 or (modes and modes[0].key == "params"):
        raise QueryError(
            "algo() takes .params({...}), then at most one of .write(), .stream() and .estimate()", chain.at
        )
    (expression,) = arguments(given, 0, 1) or [syntax.MapOf((), at=given.at)]
    params = checked(context, algorithm.params, expression, "parameter")

    def prepare(with_ids: bool) -> Run:
        with pointing_into(expression):
            return Run.prepare(context, algorithm, params, with_ids=with_ids)

    mode = modes[0].key if modes else "return"
    if mode == "stats":
        raise QueryError(f"{algorithm.name} has no statistics; use .write(), .stream() or `as e return e`", modes[0].at)
    if mode == "write":
        refuse_alias(chain)
        return [write(context, algorithm, params, prepare, arguments(modes[0], 1)[0])]
    for method in modes:
        arguments(method, 0)
    if mode == "estimate":
        rows = _estimate(prepare)
        if not chain.aliases:
            return [LazyTable("_estimate", tuple(rows.types), rows.make(list(rows.types), slice(None)))]
        return [rows]
    if not chain.aliases:
        made = "vectors" if algorithm.embeds else "walks"
        raise QueryError(f"say where the {made} go: add .write({{...}}), or `as e return e`", chain.at)
    return [(_vectors if algorithm.embeds else _walks)(prepare)]


def _vectors(prepare: Prepare) -> Rows:
    def make(names: Sequence[str], window: slice) -> list[Batch]:
        run = prepare("_id" in names)
        columns: dict[str, Any] = {
            "_uuid": run.projection.uuids.copy(),  # the projection may be kept
            "_id": run.projection.ids,
            "embedding_result": run.vectors(),
        }
        return [[columns[name][run.shown][window] for name in names]]

    return Rows(_RESULT, make, shown=["_uuid", "embedding_result"])


def _walks(prepare: Prepare) -> Rows:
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


def _estimate(prepare: Prepare) -> Rows:
    def make(names: Sequence[str], window: slice) -> list[Batch]:
        run = prepare(False)
        graph, estimate = run.projection.graph, run.estimate()
        values = [run.algorithm.name, graph.n, graph.edges, estimate.memory, machine.available_memory()]
        values += [min(estimate.work, 2**63 - 1), estimate.unit]
        row = dict(zip(_ESTIMATE, values, strict=True))
        return [[[row[name]][window] for name in names]]

    return Rows(_ESTIMATE, make)
