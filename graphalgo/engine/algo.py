"""`algo(name).params({...})`, its filters and its modes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import Algorithm, Needs, registry
from graphalgo.engine import algo_rows, filters
from graphalgo.engine.arguments import (
    arguments,
    checked,
    is_constant,
    kind_of,
    pointing_into,
    refuse_alias,
    text,
)
from graphalgo.engine.context import Context
from graphalgo.engine.projection import Part, project
from graphalgo.engine.rows import Rows
from graphalgo.engine.runner import Run, tables_of
from graphalgo.engine.tables import LazyTable
from graphalgo.engine.writeback import write
from graphalgo.errors import QueryError, located
from graphalgo.language import syntax
from graphalgo.store.catalog import Catalog, Kind

_FILTERS = ["node_filter", "edge_filter"]
_MODES = ["write", "stream", "stats", "estimate"]


@dataclass(frozen=True)
class _Request:
    """A chain without its mode. It may mention aliases, so it is evaluated anew for each run."""

    context: Context
    algorithm: Algorithm[Any]
    given: syntax.Expression
    filters: Sequence[syntax.Call]

    def params(self) -> Any:
        return checked(self.context, self.algorithm.params, self.given, "parameter")

    def prepare(self, with_ids: bool) -> Run:
        context, params = self.context, self.params()
        with context.store.transaction(write=False):
            passing = {
                kind_of(method): _passing(context, kind_of(method), given)
                for method in self.filters
                for given in method.arguments
            }
            with pointing_into(self.given):
                part = Part(passing.get("node"), passing.get("edge"))
                return Run.prepare(context, self.algorithm, params, part, with_ids=with_ids)


def _passing(context: Context, kind: Kind, given: syntax.Expression) -> NDArray[np.int64]:
    """The last filter's `_uuid`s are kept while the file is unchanged, if nothing but its text decides them."""
    varies = any(isinstance(part, syntax.Parameter | syntax.Call) for part in syntax.within(given))
    if varies or not is_constant(context, given):
        return filters.matching(context, kind, given)
    kept, key = project(context.session, Catalog(context.store), Needs(), Part()).values, f"{kind} filter"
    if key not in kept or kept[key][0] != repr(given):  # as objects, 1, 1.0 and true would be equal
        kept[key] = repr(given), filters.matching(context, kind, given)
    uuids: NDArray[np.int64] = kept[key][1]
    return uuids


def algo(context: Context, chain: syntax.Chain) -> list[Rows] | list[LazyTable]:
    """Rows for each alias, or else the tables of a run that is over."""
    request, mode = _parts(context, chain)
    algorithm, tables = request.algorithm, tables_of(request.algorithm)
    if mode and mode.key == "write":
        refuse_alias(chain)
        return [write(context, algorithm, request.params(), request.prepare, arguments(mode, 1)[0])]
    params = request.params() if is_constant(context, request.given) else None
    if mode:
        arguments(mode, 0)
    if mode and mode.key == "estimate":
        on_cluster = getattr(params, "cluster", None) is not None
        return _alone(chain, "_estimate", algo_rows.estimate(request.prepare, on_cluster=on_cluster))
    if mode and mode.key == "stats":
        if statistics := [table for table in tables if table.statistics]:
            return _alone(chain, "_stats", algo_rows.tables(request.prepare, statistics)[0])
        raise QueryError(f"{algorithm.name} has no statistics; use .write(), .stream() or `as e return e`", mode.at)
    if not chain.aliases:
        made = tables[0].name if tables else "walks"
        raise QueryError(f"say where the {made} go: add .write({{...}}), or `as e return e`", chain.at)
    if not tables:
        return [algo_rows.walks(request.prepare)]
    together = len(chain.aliases) > 1 and all(is_constant(context, one) for one in (request.given, *request.filters))
    return algo_rows.tables(request.prepare, tables[:1] if mode else tables, together=together)


def _parts(context: Context, chain: syntax.Chain) -> tuple[_Request, syntax.Call | None]:
    (name,) = arguments(chain.command, 1)
    with located(name.at):
        algorithm = registry.load(text(context, name))
    given, *rest = chain.methods
    mode = rest.pop() if rest and rest[-1].key in _MODES else None
    if given.key != "params" or len(rest) > len({method.key for method in rest} & set(_FILTERS)):
        raise QueryError(
            "algo() takes .params({...}), then perhaps .node_filter() and .edge_filter(),"
            " then at most one of .write(), .stream(), .stats() and .estimate()",
            chain.at,
        )
    for method in rest:
        arguments(method, 0, 1)
    (expression,) = arguments(given, 0, 1) or [syntax.MapOf((), at=given.at)]
    return _Request(context, algorithm, expression, rest), mode


def _alone(chain: syntax.Chain, name: str, rows: Rows) -> list[Rows] | list[LazyTable]:
    """Rows that need no alias: without one, they are the statement's result."""
    if chain.aliases:
        return [rows]
    return [LazyTable(name, tuple(rows.types), rows.make(list(rows.types), slice(None)))]
