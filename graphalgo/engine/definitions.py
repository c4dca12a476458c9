"""`create()`, `alter()`, `drop()`, `truncate()`, `LTE()` and `UFE()`."""

from dataclasses import dataclass

from graphalgo.engine.arguments import arguments, checked, kind_of, refuse_alias, schemas, text
from graphalgo.engine.context import Context
from graphalgo.engine.tables import LazyTable
from graphalgo.engine.update import deletion
from graphalgo.errors import QueryError, located, quoted
from graphalgo.language import syntax
from graphalgo.language.constants import split_property
from graphalgo.parameters import Checked, param
from graphalgo.store import changes, indexes
from graphalgo.store.catalog import DEFAULT_SCHEMA, SYSTEM_PROPERTIES, Catalog, Property, Schema
from graphalgo.store.types import TYPES, PropertyType, property_type

GRAPH = "default"


@dataclass(frozen=True, kw_only=True)
class Alteration(Checked):
    name: str | None = param(None, help="The new name.")
    description: str | None = param(None, help="The new description.")


def create(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    refuse_alias(chain)
    with context.store.transaction(write=True):
        catalog = Catalog(context.store)
        for method in chain.methods:
            if method.key.endswith("schema"):
                name, *description = (text(context, argument) for argument in arguments(method, 1, 2))
                with located(method.arguments[0].at):
                    catalog.add_schema(kind_of(method), name, *description)
            elif method.key.endswith("property"):
                _create_property(context, catalog, method)
            else:
                for found in _properties(context, catalog, method):
                    with located(method.at):
                        indexes.add(context.store, catalog, found)
                catalog = Catalog(context.store)  # it knows what it has added, but not what it has marked
    return []


def _create_property(context: Context, catalog: Catalog, method: syntax.Call) -> None:
    owners, name, *rest = arguments(method, 2, 4)
    kind = _type_named(context, rest[0]) if rest else TYPES["string"]
    description = text(context, rest[1]) if len(rest) > 1 else ""
    for schema in schemas(context, catalog, kind_of(method), owners):
        with located(name.at):
            catalog.add_property(schema, text(context, name), kind, description)


def _type_named(context: Context, given: syntax.Expression) -> PropertyType:
    """Without quotes, `set(string)` parses as a call."""
    with located(given.at):
        return property_type(given.text if isinstance(given, syntax.Call) else text(context, given))


def alter(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    refuse_alias(chain)
    if [method.key == "set" for method in chain.methods] != [False, True]:
        raise QueryError("alter() takes a schema or a property, then .set({name: ..., description: ...})", chain.at)
    method, setting = chain.methods
    store, (given,) = context.store, arguments(setting, 1)
    new = checked(context, Alteration, given, "setting")
    if new == Alteration():
        raise QueryError("set() needs a name or a description", given.at)
    with store.transaction(write=True), located(given.at):
        catalog = Catalog(store)
        for target in _targets(context, catalog, method):
            if new.description is not None:
                changes.describe(store, target, new.description)
            if new.name is not None and new.name != target.name:
                if isinstance(target, Schema):
                    changes.rename_schema(store, catalog, target, new.name)
                else:
                    changes.rename_property(store, Catalog(store), target, new.name)
    return []


def drop(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    refuse_alias(chain)
    store, deleted = context.store, []
    with store.transaction(write=True):
        for method in chain.methods:
            catalog = Catalog(store)
            for target in _targets(context, catalog, method):
                with located(method.at):
                    if isinstance(target, Schema):
                        deleted.append(changes.drop_schema(store, catalog, target))
                    elif method.key.endswith("property"):
                        changes.drop_property(store, catalog, target)
                    else:
                        indexes.drop(store, catalog, target)
    if deleted:
        context.notice(deletion(*map(sum, zip(*deleted, strict=True))))
    return []


def truncate(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    refuse_alias(chain)
    graph, *parts = chain.methods
    if graph.key != "graph" or any(part.key == "graph" for part in parts):
        raise QueryError(
            f"truncate() takes .graph('{GRAPH}'), then perhaps .nodes(@schema) or .edges(@schema)", chain.at
        )
    check_graph(context, arguments(graph, 1)[0])
    with context.store.transaction(write=True):
        catalog = Catalog(context.store)
        chosen = [schemas(context, catalog, kind_of(part), arguments(part, 1)[0]) for part in parts]
        deleted = [changes.empty(context.store, catalog, schema) for some in chosen for schema in some]
        deleted = deleted if parts else [changes.clear(context.store, catalog)]
    context.notice(deletion(*map(sum, zip(*deleted, strict=True))))
    return []


def check_graph(context: Context, given: syntax.Expression) -> None:
    if (name := text(context, given)) != GRAPH:
        raise QueryError(f"there is no graph {quoted(name)}: a file is one graph, named '{GRAPH}'", given.at)


def keep_in_memory(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    refuse_alias(chain)
    keep = chain.command.key == "lte"
    with context.store.transaction(write=True):
        catalog = Catalog(context.store)
        for method in chain.methods:
            for found in _properties(context, catalog, method):
                catalog.mark(found, "lte", keep)
    if not keep:
        context.session.kept.clear()
    elif weights := [text(context, method.arguments[0]) for method in chain.methods if kind_of(method) == "edge"]:
        from graphalgo.engine import projection  # slow to import

        projection.keep(context.session, weights)
    return []


def _targets(context: Context, catalog: Catalog, method: syntax.Call) -> list[Schema] | list[Property]:
    """What is to be altered or dropped. `@*` leaves the default schema out."""
    if not method.key.endswith("schema"):
        return _properties(context, catalog, method)
    (given,) = arguments(method, 1)
    named = schemas(context, catalog, kind_of(method), given)
    if not (others := [schema for schema in named if schema.name != DEFAULT_SCHEMA]):
        raise QueryError(f"@{DEFAULT_SCHEMA} cannot be altered or dropped; truncate() empties it", given.at)
    return others


def _properties(context: Context, catalog: Catalog, method: syntax.Call) -> list[Property]:
    (reference,) = arguments(method, 1)
    with located(reference.at):
        schema, name = split_property(text(context, reference))
        if name in SYSTEM_PROPERTIES:
            raise QueryError(f"{name} is a system property, and needs no definition or index")
        return catalog.find(kind_of(method), schema, name)
