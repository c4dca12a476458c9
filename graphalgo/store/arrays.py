"""Reads the stored graph into arrays. Call inside one transaction, so that the arrays agree."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from graphalgo.errors import DataError
from graphalgo.store import elements
from graphalgo.store.catalog import Kind, Property
from graphalgo.store.connection import Store

_CHUNK = 20_000
_MANY_EDGES = 500_000  # from here on, reading pages repays the import of numba
_SOME_EDGES = 100_000  # and from here on it pays if numba is there already
_MOST_BYTES_PER_EDGE, _MOST_BYTES = 128, 1 << 30


class Edges(NamedTuple):
    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    values: list[NDArray[np.float64]]


def integers(store: Store, kind: Kind, *columns: str) -> list[NDArray[np.int64]]:
    """Columns of integers, in `_uuid` order."""
    if columns == ("_uuid",):  # most often they have no gaps
        count = elements.count(store, kind)
        first, last = (store.value(f"SELECT {end}(_uuid) FROM {kind}s") for end in ("min", "max"))
        if count and last - first + 1 == count:
            return [first + np.arange(count)]
    return _from_text(store, kind, *columns)


def edges(store: Store, terms: Sequence[Sequence[Property]]) -> Edges:
    """Every edge's two ends by `_uuid`, and the `numbers` for each term."""
    if found := _edges_from_pages(store, terms):
        return found
    sources, targets = integers(store, "edge", "_from_uuid", "_to_uuid")
    return Edges(sources, targets, [numbers(store, term) for term in terms])


def _edges_from_pages(store: Store, terms: Sequence[Sequence[Property]]) -> Edges | None:
    """Several times as fast as any query. Where it takes a copy of the database, that must be small."""
    rows = elements.count(store, "edge")
    properties = [found for term in terms for found in term]
    enough = rows >= _MANY_EDGES or (rows >= _SOME_EDGES and "numba" in sys.modules)
    if not enough or any(found.apart for found in properties):
        return None
    from graphalgo.kernels.pages import read_columns
    from graphalgo.store.pages import pages_of

    positions = dict(store.rows("SELECT name, cid FROM pragma_table_info('edges')"))
    root = store.value("SELECT rootpage FROM sqlite_schema WHERE name = 'edges'")
    system = [positions[name] for name in ("_from_uuid", "_to_uuid", "_schema")]
    wanted = sorted({positions[found.column] for found in properties})
    pages, columns = pages_of(store, min(_MOST_BYTES_PER_EDGE * rows, _MOST_BYTES)), None
    with suppress(OSError):  # a query will then say what is wrong
        columns = pages and read_columns(pages, root, rows, system, wanted)
    if columns is None:
        return None
    (sources, targets, schemas), reals = columns
    values = [np.full(rows, np.nan) for _ in terms]
    for term, own in zip(terms, values, strict=True):
        for found in term:
            np.copyto(own, reals[wanted.index(positions[found.column])], where=schemas == found.schema.id)
    return Edges(sources, targets, values)


def _chunks(store: Store, kind: Kind, joining: str, columns: Sequence[str]) -> Iterator[Sequence[str]]:
    """Expressions on the row `t`, in `_uuid` order. An aggregate joins many values of each into one text, which is
    several times as fast to parse as they are to fetch."""
    named = ", ".join(f"{column} AS c{at}" for at, column in enumerate(columns))
    joined = ", ".join(f"{joining}(c{at})" for at in range(len(columns)))
    chunk = f"SELECT _uuid, {named} FROM {kind}s t WHERE _uuid > ? ORDER BY _uuid LIMIT {_CHUNK}"
    last = -(2**63)
    while (row := store.rows(f"SELECT max(_uuid), {joined} FROM ({chunk})", (last,))[0])[0] is not None:
        last = row[0]
        yield row[1:]


def _from_text(store: Store, kind: Kind, *columns: str) -> list[NDArray[np.int64]]:
    parts = [[np.empty(0, np.int64)] for _ in columns]
    for texts in _chunks(store, kind, "group_concat", columns):
        for part, text in zip(parts, texts, strict=True):
            part.append(np.fromstring(text, np.int64, sep=","))
    return [np.concatenate(part) for part in parts]


def numbers(store: Store, properties: Sequence[Property]) -> NDArray[np.float64]:
    """Each element's value of whichever of the properties its schema has, in `_uuid` order. NaN stands for none."""
    kind = properties[0].schema.kind
    value = f"CASE _schema {elements.by_schema(properties)} END"
    # The values are often counts. SQLite's text would round a fraction, so those take the slow way.
    count = f"CASE {value} WHEN CAST({value} AS INTEGER) THEN CAST({value} AS INTEGER) ELSE -1 END"
    if not store.value(f"SELECT min(c) < 0 FROM (SELECT {count} AS c FROM {kind}s t LIMIT 1000)"):
        (counts,) = _from_text(store, kind, count)
        if counts.min(initial=0) >= 0:
            return counts.astype(np.float64)
    try:
        return np.fromiter(_column(store, f"SELECT {value} FROM {kind}s t ORDER BY _uuid"), np.float64)
    except ValueError as error:
        raise DataError(f"another program has stored something that is no number in {properties[0]}: {error}") from None


def node_ids(store: Store) -> list[str]:
    return list(each_id(store))


def each_id(store: Store) -> Iterator[str]:
    """In `_uuid` order."""
    return chain.from_iterable(orjson.loads(text) for (text,) in _chunks(store, "node", "json_group_array", ["_id"]))


def uuids_of(store: Store, ids: Sequence[str]) -> list[int]:
    """Each node's `_uuid`, or 0 if there is no such node."""
    return [store.value("SELECT _uuid FROM nodes WHERE _id = ?", (id_,)) or 0 for id_ in ids]


def edge_at(store: Store, position: int) -> tuple[int, str, str]:
    """`_uuid`, `_from` and `_to` of the edge at a position in those arrays."""
    ends = ", ".join(f"(SELECT _id FROM nodes WHERE _uuid = t.{end})" for end in ("_from_uuid", "_to_uuid"))
    [(uuid, source, target)] = store.rows(f"SELECT _uuid, {ends} FROM edges t ORDER BY 1 LIMIT 1 OFFSET ?", (position,))
    return uuid, source, target


def _column(store: Store, sql: str) -> Iterator[Any]:
    return chain.from_iterable(chain.from_iterable(store.batches(sql)))
