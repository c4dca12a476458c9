"""Neo4j's id spaces. Equal ids in two spaces are two nodes, and an `_id` is unique in the whole graph.

So a node keeps its space in a property. Its id stays as it is, unless the space, when it first comes, has an id that
another has too. Then all of its ids, in that file and in later ones, begin with its name.
"""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from graphalgo.errors import quoted
from graphalgo.formats.elements import Elements
from graphalgo.formats.options import OptionNeededError
from graphalgo.formats.sheet import TEXT
from graphalgo.store import elements
from graphalgo.store.catalog import Catalog
from graphalgo.store.connection import Store
from graphalgo.store.types import TYPES

SPACE = "id_space"


def keep_apart(store: Store, found: Elements) -> None:
    """Choose the prefixes that the user has not."""
    spaces, unused = found.spaces, []
    for role, space in enumerate(spaces):
        if space and not found.prefixes[role]:
            if not _has_nodes(store, space, ""):
                unused.append(role)
            elif _has_nodes(store, space, f"{space}:"):
                found.prefixes[role] = f"{space}:"
    for role in [role for role in unused if _shared_id(store, found, role) is not None]:
        found.prefixes[role] = f"{spaces[role]}:"
    for role, space in enumerate(spaces):
        if space and (shared := _shared_id(store, found, role)) is not None:
            option = "prefix" if len(spaces) == 1 else ("from_prefix", "to_prefix")[role]
            raise OptionNeededError(
                f"{found.faults.origin}: {quoted(shared)} is an id in the space {quoted(space)} and in another;"
                f" give {option}: here and wherever this space is loaded"
            )
        if space and found.prefixes[role] == f"{space}:":
            found.sheet.notes.append(f"ids of the space {quoted(space)} begin with {quoted(found.prefixes[role])}")


def record_spaces(store: Store, found: Elements) -> None:
    catalog = Catalog(store)
    for role, space in enumerate(found.spaces):
        for home, uuids in _stored_nodes(store, found, role) if space else ():
            schema = catalog.by_id[home]
            target = schema.properties.get(SPACE) or catalog.add_property(schema, SPACE, TYPES["string"])
            unmarked = list(uuids.keys() - elements.get_values(store, target, list(uuids)).keys())
            elements.set_values(store, target, unmarked, [space] * len(unmarked))


def _has_nodes(store: Store, space: str, prefix: str) -> bool:
    marks = (found for found in Catalog(store).properties("node") if found.name == SPACE)
    return any(elements.has_node(store, found, space, prefix) for found in marks)


def _shared_id(store: Store, found: Elements, role: int) -> str | None:
    """One of the role's ids that another space has, in this file or in the graph."""
    spaces, catalog = found.spaces, Catalog(store)
    if len(set(spaces)) > 1:
        own, other = (pc.unique(pa.chunked_array(found.ids_of(side), TEXT)) for side in (role, 1 - role))
        if len(shared := own.filter(pc.is_in(own, other))):
            return str(shared[0].as_py())
    if not any(mark.name == SPACE for mark in catalog.properties("node")):
        return None
    for home, uuids in _stored_nodes(store, found, role):
        if mark := catalog.by_id[home].properties.get(SPACE):
            for uuid, space in elements.get_values(store, mark, list(uuids)).items():
                if space != spaces[role]:
                    return uuids[uuid]
    return None


def _stored_nodes(store: Store, found: Elements, role: int) -> Iterator[tuple[int, dict[int, str]]]:
    """A schema's id, and the `_id` by `_uuid` of some of the role's nodes that are in it."""
    for ids in found.ids_of(role):
        homes: dict[int, dict[int, str]] = {}
        for id_, uuid, home in elements.find_nodes(store, "_id", ids.to_pylist()):
            homes.setdefault(home, {})[uuid] = id_
        yield from homes.items()
