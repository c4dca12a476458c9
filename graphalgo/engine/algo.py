"""`algo(name).params({...})` and its modes."""

from collections.abc import Callable, Sequence
from typing import Any

from graphalgo.algorithms import registry
from graphalgo.engine import machine
from graphalgo.engine.arguments import arguments, check_methods, checked, pointing_into, refuse_alias, text
from graphalgo.engine.context import Context
from graphalgo.engine.expressions import Compiler
from graphalgo.engine.runner import Run
from graphalgo.engine.streams import Rows, Stream
from graphalgo.engine.tables import LazyTable
from graphalgo.engine.writeback import write
from graphalgo.errors import QueryError, located
from graphalgo.language import syntax
from graphalgo.store.types import TYPES

_MODES = ["write", "stream", "estimate", "stats"]
_RESULT = {"_uuid": TYPES["int64"], "_id": TYPES["string"], "embedding_result": TYPES["float[]"]}
_ESTIMATE = {"algorithm": TYPES["string"], "work_unit": TYPES["string"]}
_ESTIMATE_COLUMNS = ("algorithm", "nodes", "edges", "memory_bytes", "available_bytes", "work", "work_unit")

Prepare = Callable[[bool], Run]  # given whether the nodes' ids will be needed


def algo(context: Context, compiler: Compiler, chain: syntax.Chain) -> Stream | list[LazyTable]:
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
        return [write(context, algorithm.name, params, prepare, arguments(modes[0], 1)[0])]
    for method in modes:
        arguments(method, 0)
    if mode == "estimate":
        rows = _estimate(prepare)
        if not chain.aliases:
            return [LazyTable("_estimate", _ESTIMATE_COLUMNS, [rows.make(_ESTIMATE_COLUMNS)])]
        return rows.stream(context)
    if not chain.aliases:
        raise QueryError("say where the vectors go: add .write({...}), or `as e return e`", chain.at)
    return _vectors(prepare).stream(context)


def _vectors(prepare: Prepare) -> Rows:
    def make(names: Sequence[str]) -> list[Any]:
        run = prepare("_id" in names)
        columns: dict[str, Any] = {
            "_uuid": run.projection.uuids.copy(),  # the projection may be kept
            "_id": run.projection.ids,
            "embedding_result": run.compute(),
        }
        return [columns[name][run.shown] for name in names]

    return Rows(_RESULT, make, shown=["_uuid", "embedding_result"])


def _estimate(prepare: Prepare) -> Rows:
    def make(names: Sequence[str]) -> list[Any]:
        run = prepare(False)
        graph, estimate = run.projection.graph, run.estimate()
        row = (
            run.algorithm.name,
            graph.n,
            graph.edges,
            estimate.memory,
            machine.available_memory(),
            estimate.work,
            estimate.unit,
        )
        return [[row[_ESTIMATE_COLUMNS.index(name)]] for name in names]

    return Rows({name: _ESTIMATE.get(name, TYPES["int64"]) for name in _ESTIMATE_COLUMNS}, make)
