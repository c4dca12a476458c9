"""`show()`: schemas, properties, algorithms and tasks."""

from dataclasses import MISSING

from graphalgo.algorithms import registry
from graphalgo.engine.arguments import arguments, check_methods, evaluate, kind_of, refuse_alias, schemas, text
from graphalgo.engine.context import Context
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import AlgorithmError, QueryError, located, unknown
from graphalgo.language import syntax
from graphalgo.parameters import declared
from graphalgo.store import elements, tasks
from graphalgo.store.catalog import KINDS, Catalog, Kind, Schema

_METHODS = ["schema", "node_schema", "edge_schema", "property", "node_property", "edge_property", "algo", "task"]


def show(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    check_methods(chain, _METHODS, later=["graph", "index", "node_index", "edge_index"])
    refuse_alias(chain)
    return [table for method in chain.methods for table in _show(context, method)]


def _show(context: Context, method: syntax.Call) -> list[LazyTable]:
    if method.key == "algo":
        return [_algorithms(context, method)]
    if method.key == "task":
        return [_tasks(context, method)]
    catalog = Catalog(context.store)
    both = "_" not in method.key
    which = (*arguments(method, 0, 0 if both else 1), syntax.Schema(None))[0]
    describe = _schemas if method.key.endswith("schema") else _properties
    return [
        describe(context, kind, schemas(context, catalog, kind, which))
        for kind in (KINDS if both else [kind_of(method)])
    ]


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


def _tasks(context: Context, method: syntax.Call) -> LazyTable:
    given = [evaluate(context, argument, words=True) for argument in arguments(method, 0, 2)]
    with located(method.at):
        match [None if value == "*" else value for value in given]:
            case [int(key)] if 0 <= key < 2**63:
                rows = tasks.read(context.store, key, None, None)
            case [] | [None]:
                rows = tasks.read(context.store, None, None, None)
            case [str() | None as name, str() | None as status]:
                if status and status not in tasks.STATUSES:
                    raise QueryError(unknown("status", status, tasks.STATUSES))
                rows = tasks.read(context.store, None, name, status)
            case _:
                raise QueryError("task() takes an id, or an algorithm and a status, with '*' for any")
    return LazyTable.of_rows("_task", tasks.COLUMNS, rows)
