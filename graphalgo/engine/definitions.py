"""`create()`, `LTE()` and `UFE()`."""

from graphalgo.engine.arguments import arguments, check_methods, kind_of, refuse_alias, schemas, text
from graphalgo.engine.context import Context
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import located
from graphalgo.language import syntax
from graphalgo.language.constants import split_property
from graphalgo.store.catalog import Catalog
from graphalgo.store.types import TYPES, property_type


def create(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    known = ["node_schema", "edge_schema", "node_property", "edge_property"]
    check_methods(chain, known, later=["graph", "node_index", "edge_index"])
    refuse_alias(chain)
    with context.store.transaction(write=True):
        catalog = Catalog(context.store)
        for method in chain.methods:
            if method.key.endswith("schema"):
                name, *description = (text(context, argument) for argument in arguments(method, 1, 2))
                with located(method.arguments[0].at):
                    catalog.add_schema(kind_of(method), name, *description)
            else:
                _create_property(context, catalog, method)
    return []


def _create_property(context: Context, catalog: Catalog, method: syntax.Call) -> None:
    owners, name, *rest = arguments(method, 2, 4)
    with located(rest[0].at if rest else None):
        kind = property_type(text(context, rest[0])) if rest else TYPES["string"]
    description = text(context, rest[1]) if len(rest) > 1 else ""
    for schema in schemas(context, catalog, kind_of(method), owners):
        with located(name.at):
            catalog.add_property(schema, text(context, name), kind, description)


def keep_in_memory(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    """Sets or clears a flag. The projection itself is kept when an algorithm first reads it."""
    check_methods(chain, ["node_property", "edge_property"])
    refuse_alias(chain)
    keep = chain.command.key == "lte"
    with context.store.transaction(write=True):
        catalog = Catalog(context.store)
        for method in chain.methods:
            (reference,) = arguments(method, 1)
            with located(reference.at):
                for found in catalog.find(kind_of(method), *split_property(text(context, reference))):
                    catalog.mark(found, "lte", keep)
    if not keep:
        context.session.kept.clear()
    return []
