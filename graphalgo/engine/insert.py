"""`insert().into(@schema).nodes(...)` and `.edges(...)`."""

import numbers
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from typing import TypeVar

from graphalgo.engine.arguments import arguments, check_methods, entry, evaluate, kind_of, schemas
from graphalgo.engine.context import Context
from graphalgo.engine.expressions import Compiler
from graphalgo.engine.streams import ROW, Stream
from graphalgo.engine.tables import LazyTable
from graphalgo.engine.values import Element
from graphalgo.errors import DataError, Error, QueryError, quoted, unknown
from graphalgo.language import syntax
from graphalgo.parameters import as_list
from graphalgo.store import elements
from graphalgo.store.catalog import Catalog, Schema
from graphalgo.store.connection import Store
from graphalgo.store.types import TYPES

T = TypeVar("T")
_SYSTEM = {"node": ["_uuid", "_id"], "edge": ["_uuid", "_from", "_to", "_from_uuid", "_to_uuid"]}
_BULK = 500  # rows from which lifting the triggers pays


def insert(context: Context, compiler: Compiler, chain: syntax.Chain) -> Stream | list[LazyTable]:
    check_methods(chain, ["into", "nodes", "edges"], later=["overwrite"])
    if [method.key for method in chain.methods] not in (["into", "nodes"], ["into", "edges"]):
        raise QueryError("insert() takes .into(@schema), then .nodes(...) or .edges(...)", chain.at)
    into, method = chain.methods
    (target,), (given,), kind = arguments(into, 1), arguments(method, 1), kind_of(method)
    if target == syntax.Schema(None):
        raise QueryError("an element goes into one schema, not @*", target.at)
    maps = _Maps.of(context, given)

    def run(stack: ExitStack | None = None) -> str:
        with context.store.transaction(write=True):
            catalog = Catalog(context.store)
            (schema,) = schemas(context, catalog, kind, target)
            before = elements.last_uuid(context.store, kind)
            _insert(context.store, catalog, schema, maps, before)
            after = elements.last_uuid(context.store, kind)
        return f"(SELECT * FROM {kind}s WHERE _uuid > {before} AND _uuid <= {after})"

    if not chain.aliases:
        run()
        return []
    catalog = Catalog(context.store)
    (schema,) = schemas(context, catalog, kind, target)
    return Stream(run, Element(kind, ROW, catalog, frozenset([schema.name])), order=(f"{ROW}._uuid",), writes=True)


@dataclass(frozen=True)
class _Maps:
    """The elements as given, with the text that errors point at."""

    rows: Sequence[Mapping[str, object]]
    given: syntax.Expression

    @classmethod
    def of(cls, context: Context, given: syntax.Expression) -> "_Maps":
        value = evaluate(context, given)
        maps = cls(as_list(value), given)
        for index, row in enumerate(maps.rows):
            if not isinstance(row, Mapping):
                raise maps.blame(QueryError(f"expected a map, such as {{_id: 'a'}}, not {quoted(row)}"), index, "")
        return maps

    def blame(self, error: Error, index: int, name: str) -> Error:
        written = self.given.items[index] if isinstance(self.given, syntax.ListOf) else self.given
        counted_out = len(self.rows) > 1 and written is self.given
        return type(error)(
            f"item {index + 1:,}: {error.message}" if counted_out else error.message, entry(written, name)[0].at
        )

    def column(self, name: str, convert: Callable[[object], T]) -> list[T | None]:
        values: list[T | None] = []
        try:
            for row in self.rows:
                values.append(None if (value := row.get(name)) is None else convert(value))
        except Error as error:
            raise self.blame(DataError(f"{name}: {error.message}"), len(values), name) from None
        return values


def _insert(store: Store, catalog: Catalog, schema: Schema, maps: _Maps, last_uuid: int) -> None:
    known = [*schema.properties, *_SYSTEM[schema.kind]]
    names = dict.fromkeys(name for row in maps.rows for name in row)
    for name in names:
        if name not in known:
            index = next(index for index, row in enumerate(maps.rows) if name in row)
            raise maps.blame(QueryError(unknown(f"{schema} property", str(name), known)), index, name)
    uuids = _uuids(maps, last_uuid)
    columns: dict[str, Sequence[object]] = {"_uuid": uuids}
    if schema.kind == "node":
        columns["_id"] = _new_ids(store, maps, uuids)
    else:
        columns |= {f"{end}_uuid": _ends(store, maps, end) for end in ("_from", "_to")}
    given = [schema.properties[name] for name in names if name in schema.properties]
    properties = {found: maps.column(found.name, found.type.encode) for found in given}
    for found in given:
        catalog.mark(found, "computed", False)
    with elements.bulk(store) if len(uuids) >= _BULK else nullcontext():
        elements.insert(store, schema, columns, properties)


def _uuids(maps: _Maps, last: int) -> list[int]:
    uuids = []
    for index, chosen in enumerate(maps.column("_uuid", _uuid)):
        uuid = last + 1 if chosen is None else chosen
        if not last < uuid < 2**63:
            message = f"_uuid {uuid} cannot be used: it must be above {last}, the highest so far, and below 2^63"
            raise maps.blame(DataError(message), index, "_uuid")
        uuids.append(last := uuid)
    return uuids


def _new_ids(store: Store, maps: _Maps, uuids: Sequence[int]) -> list[str]:
    ids = [f"_node{uuid}" if id_ is None else id_ for id_, uuid in zip(maps.column("_id", _id), uuids, strict=True)]
    taken = {id_ for id_, _, _ in elements.find_nodes(store, "_id", ids)}
    for index, id_ in enumerate(ids):
        if id_ in taken:
            raise maps.blame(DataError(f"a node with the _id {quoted(id_)} exists already"), index, "_id")
        taken.add(id_)
    return ids


def _ends(store: Store, maps: _Maps, end: str) -> list[int]:
    ids, uuids = maps.column(end, _id), maps.column(f"{end}_uuid", _uuid)
    by_id = {id_: uuid for id_, uuid, _ in elements.find_nodes(store, "_id", list(set(ids) - {None}))}
    existing = {uuid for _, uuid, _ in elements.find_nodes(store, "_uuid", list(set(uuids) - {None}))}
    found = []
    for index, (id_, uuid) in enumerate(zip(ids, uuids, strict=True)):
        if id_ is not None and id_ not in by_id:
            raise maps.blame(DataError(f"no node has the _id {quoted(id_)}"), index, end)
        if uuid is not None and uuid not in existing:
            raise maps.blame(DataError(f"no node has the _uuid {uuid}"), index, f"{end}_uuid")
        named = by_id[id_] if id_ is not None else uuid
        if named is None or uuid not in (None, named):
            raise maps.blame(DataError(f"an edge needs {end} or {end}_uuid, and the two must agree"), index, end)
        found.append(named)
    return found


def _id(value: object) -> str:
    return str(value if isinstance(value, numbers.Integral) else TYPES["string"].encode(value))


def _uuid(value: object) -> int:
    return int(str(TYPES["int64"].encode(value)))
