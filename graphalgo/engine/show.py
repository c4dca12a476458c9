"""`show()`: the graph, schemas, properties, indexes, algorithms and tasks. And `clear()`, for tasks."""

from dataclasses import MISSING

from graphalgo.algorithms import registry
from graphalgo.engine.arguments import arguments, evaluate, kind_of, refuse_alias, schemas, text
from graphalgo.engine.context import Context
from graphalgo.engine.definitions import GRAPH, check_graph
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import AlgorithmError, QueryError, counted, unknown
from graphalgo.language import syntax
from graphalgo.parameters import declared
from graphalgo.store import elements, indexes, tasks
from graphalgo.store.catalog import KINDS, Catalog, Kind, Schema


def show(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    refuse_alias(chain)
    return [table for method in chain.methods for table in _show(context, method)]


def _show(context: Context, method: syntax.Call) -> list[LazyTable]:
    if method.key == "algo":
        return [_algorithms(context, method)]
    if method.key == "task":
        return [LazyTable.of_rows("_task", tasks.COLUMNS, tasks.read(context.store, *_which_tasks(context, method, 0)))]
    if method.key == "graph":
        return [_graph(context, method)]
    catalog = Catalog(context.store)
    both = "_" not in method.key
    which = (*arguments(method, 0, 0 if both else 1), syntax.Schema(None))[0]
    describe = {"schema": _schemas, "property": _properties, "index": _indexes}[method.key.split("_")[-1]]
    return [
        describe(context, kind, schemas(context, catalog, kind, which))
        for kind in (KINDS if both else [kind_of(method)])
    ]


def clear(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    refuse_alias(chain)
    chosen = [_which_tasks(context, method, 1) for method in chain.methods]
    with context.store.transaction(write=True):
        count = sum(tasks.clear(context.store, *which) for which in chosen)
    context.notice(f"cleared {counted(count, 'task')}")
    return []


def _graph(context: Context, method: syntax.Call) -> LazyTable:
    for given in arguments(method, 0, 1):
        check_graph(context, given)
    totals = (elements.count(context.store, kind) for kind in KINDS)
    columns = ("id", "name", "totalNodes", "totalEdges", "description", "status")
    return LazyTable.of_rows("_graph", columns, [(0, GRAPH, *totals, "", "MOUNTED")])


def _indexes(context: Context, kind: Kind, shown: list[Schema]) -> LazyTable:
    indexed = (found for schema in shown for found in schema.properties.values() if found.has_index)
    rows = [(one.name, one.name, one.schema.name, "done", indexes.size(context.store, one)) for one in indexed]
    return LazyTable.of_rows(f"_{kind}Index", ("name", "properties", "schema", "status", "size"), rows)


def _schemas(context: Context, kind: Kind, shown: list[Schema]) -> LazyTable:
    counts = elements.counts(context.store, kind)
    rows = [
        (
            schema.name,
            counts.get(schema.id, 0),
            schema.description,
            [{"name": name, "type": found.type.name} for name, found in schema.properties.items()],
        )
        for schema in shown
    ]
    return LazyTable.of_rows(f"_{kind}Schema", ("name", f"total{kind.title()}s", "description", "properties"), rows)


def _properties(context: Context, kind: Kind, shown: list[Schema]) -> LazyTable:
    columns = ("name", "type", "lte", "read", "write", "schema", "description", "extra", "encrypt")
    rows = [
        (found.name, found.type.name, int(found.lte), 1, 1, schema.name, found.description, "", "")
        for schema in shown
        for found in schema.properties.values()
    ]
    return LazyTable.of_rows(f"_{kind}Property", columns, rows)


def _algorithms(context: Context, method: syntax.Call) -> LazyTable:
    rows = []
    for name in [text(context, argument) for argument in arguments(method, 0, 1)] or registry.names():
        try:
            algorithm = registry.load(name)
        except AlgorithmError as error:  # one broken plugin does not hide the rest
            context.notice(error.message)
            continue
        parameters = {
            one.name: {
                "accepts": one.accepts,
                "default": None if one.default is MISSING else one.default,
                "help": one.help,
            }
            for one in declared(algorithm.params)
        }
        rows.append((algorithm.name, parameters, algorithm.summary))
    return LazyTable.of_rows("_algoList", ("name", "param", "detail"), rows)


def _which_tasks(context: Context, method: syntax.Call, least: int) -> tuple[int | None, str | None, str | None]:
    """An id, an algorithm and a status, with None for any."""
    given = [evaluate(context, argument, words=True) for argument in arguments(method, least, 2)]
    match [None if value == "*" else value for value in given if value is not None]:
        case [int(key)] if 0 <= key < 2**63 and len(given) == 1:
            return key, None, None
        case [] | [None] if given in ([], ["*"]):
            return None, None, None
        case [str() | None as name, str() | None as status]:
            if status is not None and status not in tasks.STATUSES:
                raise QueryError(unknown("status", status, tasks.STATUSES), method.at)
            return None, name, status
    raise QueryError("task() takes an id, or an algorithm and a status, with '*' for any", method.at)
