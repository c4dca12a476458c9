"""`insert()`, `insert().overwrite()` and `upsert()`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from graphalgo.engine.arguments import arguments, evaluate, kind_of, one_alias, schemas
from graphalgo.engine.insert_maps import Maps
from graphalgo.engine.program import decoded
from graphalgo.engine.scope import Scope
from graphalgo.engine.streams import JOIN, Draft, Key, Stream
from graphalgo.engine.values import Type, Value
from graphalgo.errors import DataError, QueryError, quoted, unknown
from graphalgo.language import syntax
from graphalgo.parameters import as_list
from graphalgo.store import changes, elements
from graphalgo.store.catalog import SYSTEM_FIELDS, Catalog, Schema
from graphalgo.store.connection import Store

Mode = Literal["insert", "overwrite", "upsert"]


def insert(scope: Scope, stream: Stream, chain: syntax.Chain) -> Stream:
    program, context, mode = scope.program, scope.program.context, _mode(chain)
    *_, into, method = (method for method in chain.methods if method.key != "overwrite")
    (target,), (given,), kind = arguments(into, 1), arguments(method, 1), kind_of(method)
    if target == syntax.Schema(None):
        raise QueryError("an element goes into one schema, not @*", target.at)
    (planned,) = schemas(context, program.catalog, kind, target)
    per_row = bool(stream.aliases)
    stream = scope.pin(stream) if per_row or scope.streams else stream
    value = scope.compiler(stream).value(given) if per_row else None
    links: list[str] = []  # the table of each element's row and _uuid

    def write(draft: Draft) -> None:
        if value:
            rows = list(stream.rows([stream.order[0].sql, value.sql]))
            givens = decoded(value.type, (cell for _, cell in rows))
            lists = [(row, as_list(some)) for (row, _), some in zip(rows, givens, strict=True)]
        else:
            lists = [(1, as_list(evaluate(context, given)))]
        catalog = Catalog(program.store)
        maps = Maps([one for _, some in lists for one in some], given)
        uuids = _write(program.store, catalog, schemas(context, catalog, kind, target)[0], maps, mode)
        if chain.aliases:
            links.append(draft.table(2, zip((row for row, some in lists for _ in some), uuids, strict=True)))

    scope.steps.append(write)
    if not chain.aliases:
        return stream
    link = program.name()
    tables = (lambda draft: f"{JOIN}{links[0]} {link}", *stream.tables)
    same_row = [f"{key.sql} = {link}.c0" for key in stream.order]
    written = Stream(program, stream.aliases, tables, tuple(same_row), (Key(f"{link}._row"),))
    return written.named(one_alias(chain), Value(f"{link}.c1", Type(kind, schemas=frozenset([planned.name]))))


def _mode(chain: syntax.Chain) -> Mode:
    keys, command = [method.key for method in chain.methods], chain.command.key
    if overwrites := "overwrite" in keys[:2]:
        arguments(chain.methods[keys.index("overwrite")], 0)
        keys.remove("overwrite")
    if keys not in (["into", "nodes"], ["into", "edges"]):
        raise QueryError(f"{command}() takes .into(@schema), then .nodes(...) or .edges(...)", chain.at)
    return "upsert" if command == "upsert" else "overwrite" if overwrites else "insert"


@dataclass
class _Places:
    """Which element each map is about."""

    maps: Maps
    last: int  # the highest _uuid so far
    uuids: list[int] = field(default_factory=list)
    new: list[int] = field(default_factory=list)  # the maps that make an element
    known: list[int] = field(default_factory=list)  # and those that change one

    def make(self, chosen: int | None) -> int:
        uuid = self.last + 1 if chosen is None else chosen
        if not self.last < uuid < 2**63:
            self.refuse(
                f"_uuid {uuid} cannot be used: it must be above {self.last}, the highest so far, and below 2^63",
                "_uuid",
            )
        self.new.append(len(self.uuids))
        self.uuids.append(uuid)
        self.last = uuid
        return uuid

    def change(self, uuid: int) -> None:
        self.known.append(len(self.uuids))
        self.uuids.append(uuid)

    def refuse(self, message: str, name: str) -> None:
        raise self.maps.blame(DataError(message), len(self.uuids), name)


def _write(store: Store, catalog: Catalog, schema: Schema, maps: Maps, mode: Mode) -> list[int]:
    """The maps take effect in order. Gives the `_uuid` of each."""
    allowed = [*schema.properties, *(name for name in SYSTEM_FIELDS[schema.kind] if name != "_schema")]
    names = dict.fromkeys(name for row in maps.rows for name in row)
    for name in names:
        if name not in allowed:
            index = next(index for index, row in enumerate(maps.rows) if name in row)
            raise maps.blame(QueryError(unknown(f"{schema} property", str(name), allowed)), index, name)
    places = _Places(maps, elements.last_uuid(store, schema.kind))
    system = (_place_nodes if schema.kind == "node" else _place_edges)(store, catalog, schema, places, mode)
    given = [found for name, found in schema.properties.items() if name in names]
    values = {found: maps.column(found.name, found.type.encode) for found in given}
    for found in given:
        catalog.mark(found, "computed", False)
    with changes.changing(store, len(maps.rows)):
        new = {found: [column[row] for row in places.new] for found, column in values.items()}
        elements.insert(store, schema, {"_uuid": [places.uuids[row] for row in places.new], **system}, new)
        for found in schema.properties.values() if places.known else ():
            rows = [row for row in places.known if mode == "overwrite" or found.name in maps.rows[row]]
            last = {places.uuids[row]: values[found][row] if found in values else None for row in rows}
            elements.set_values(store, found, list(last), list(last.values()))
    return places.uuids


def _check_match(
    places: _Places, catalog: Catalog, schema: Schema, home: int, what: str, name: str, mode: Mode
) -> None:
    if mode == "insert":
        places.refuse(f"{what} exists already; upsert() or insert().overwrite() would change it", name)
    if home != schema.id:
        places.refuse(f"{what} exists in {catalog.by_id[home]}, not in {schema}", name)


def _place_nodes(
    store: Store, catalog: Catalog, schema: Schema, places: _Places, mode: Mode
) -> dict[str, Sequence[object]]:
    """Gives the system columns of the new ones."""
    ids, chosen = places.maps.ids("_id"), places.maps.uuids("_uuid")
    found = [*_nodes(store, "_id", ids), *_nodes(store, "_uuid", chosen)]
    by_id, homes = {id_: uuid for id_, uuid, _ in found}, {uuid: home for _, uuid, home in found}
    new_ids = []
    for id_, uuid in zip(ids, chosen, strict=True):
        match = uuid if id_ is None else by_id.get(id_)
        if match in homes:
            name = "_uuid" if id_ is None else "_id"
            what = f"a node with the {name} {quoted(uuid if id_ is None else id_)}"
            _check_match(places, catalog, schema, homes[match], what, name, mode)
        if id_ is not None and uuid not in (None, match) and (match or uuid in homes):
            places.refuse(
                f"the _id {quoted(id_)} and the _uuid {uuid} must both be new, or name the same node", "_uuid"
            )
        if match in homes:
            places.change(match)
            continue
        uuid = places.make(uuid)
        new_ids.append(id_ if id_ is not None else f"_node{uuid}")
        by_id[new_ids[-1]], homes[uuid] = uuid, schema.id
    made_up = {new_ids[at]: row for at, row in enumerate(places.new) if ids[row] is None}
    for taken in [*(id_ for id_, _, _ in _nodes(store, "_id", list(made_up))), *(made_up.keys() & set(ids))]:
        raise places.maps.blame(
            DataError(f"this node needs an _id, since {quoted(taken)} is taken"), made_up[taken], ""
        )
    return {"_id": new_ids}


def _place_edges(
    store: Store, catalog: Catalog, schema: Schema, places: _Places, mode: Mode
) -> dict[str, Sequence[object]]:
    maps = places.maps
    chosen, sources, targets = maps.uuids("_uuid"), _ends(store, maps, "_from"), _ends(store, maps, "_to")
    known = {uuid: rest for uuid, *rest in elements.find_edges(store, list(filter(None, chosen)))}
    for uuid, source, target in zip(chosen, sources, targets, strict=True):
        if uuid in known:
            home, *ends = known[uuid]
            _check_match(places, catalog, schema, home, f"an edge with the _uuid {uuid}", "_uuid", mode)
            if source not in (None, ends[0]) or target not in (None, ends[1]):
                places.refuse(f"the edge with the _uuid {uuid} has other ends, and those cannot change", "_uuid")
            places.change(uuid)
        elif source is None or target is None:
            end = "_from" if source is None else "_to"
            places.refuse(f"an edge needs {end} or {end}_uuid", end)
        else:
            known[places.make(uuid)] = [schema.id, source, target]
    return {"_from_uuid": [sources[row] for row in places.new], "_to_uuid": [targets[row] for row in places.new]}


def _nodes(store: Store, column: str, keys: Sequence[object]) -> list[tuple[str, int, int]]:
    return list(elements.find_nodes(store, column, list(set(keys) - {None})))


def _ends(store: Store, maps: Maps, end: str) -> list[int | None]:
    ids, uuids = maps.ids(end), maps.uuids(f"{end}_uuid")
    by_id = {id_: uuid for id_, uuid, _ in _nodes(store, "_id", ids)}
    existing = {uuid for _, uuid, _ in _nodes(store, "_uuid", uuids)}
    for index, (id_, uuid) in enumerate(zip(ids, uuids, strict=True)):
        if id_ is not None and id_ not in by_id:
            raise maps.blame(DataError(f"no node has the _id {quoted(id_)}"), index, end)
        if uuid is not None and uuid not in existing:
            raise maps.blame(DataError(f"no node has the _uuid {uuid}"), index, f"{end}_uuid")
        if id_ is not None and uuid not in (None, by_id[id_]):
            raise maps.blame(DataError(f"{end} and {end}_uuid name different nodes"), index, end)
    return [uuid if id_ is None else by_id[id_] for id_, uuid in zip(ids, uuids, strict=True)]
