"""Reading the stored graph from SQLite's pages gives what its queries give."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import graphalgo
from graphalgo.kernels.pages import read_columns
from graphalgo.store import arrays
from graphalgo.store.catalog import Catalog
from graphalgo.store.pages import from_image

NUMBERS = [None, 0, 1, 0.1, -2.5e300, 2.0**63, *(sign * 2**bits for sign in (1, -1) for bits in range(0, 63, 3))]


@pytest.fixture(autouse=True)
def every_table_is_large(monkeypatch):
    monkeypatch.setattr(arrays, "_MANY_EDGES", 1)
    monkeypatch.setattr(arrays, "_MOST_BYTES_PER_EDGE", 10**9)


def mixed_store(db, page_size):
    """Rows that lack a later column, two schemas, gaps, long rowids, and text before the number."""
    rng, store = random.Random(0), db._session.store
    store.execute(f"PRAGMA page_size = {page_size}")
    store.execute("VACUUM")
    db.load_edges([(i, i + 1) for i in range(300)])
    for schema in "a", "b":
        rows = [(rng.randrange(999), "x", "é" * rng.randrange(150), rng.choice(NUMBERS)) for _ in range(4000)]
        db.query(f"create().edge_schema('{schema}').edge_property(@{schema}, 'note', string)")
        db.query(f"create().edge_property(@{schema}, 'size', double)")
        db.load_edges(rows, columns=["_from", "_to", "note", "size"], schema=schema)
    store.execute("DELETE FROM edges WHERE _uuid % 7 = 0")
    store.execute("UPDATE edges SET _uuid = _uuid + (1 << 62) WHERE _uuid % 11 = 0")
    return store


@pytest.mark.parametrize("page_size", [512, 16384, 65536])
def test_pages_and_queries_agree(page_size):
    with graphalgo.connect("graph.db") as db:
        store = mixed_store(db, page_size)
        with store.transaction(write=True):
            store.execute("UPDATE edges SET size = 77 WHERE _uuid % 5 = 0")  # not yet committed
            rows = store.rows("SELECT _to_uuid, _from_uuid, iif(_schema = 3, size, NULL) FROM edges ORDER BY _uuid")
            sources, targets, (sizes,) = arrays._edges_from_pages(store, [Catalog(store).find("edge", "a", "size")])
            np.testing.assert_array_equal([targets, sources, sizes], np.array(rows, float).T)


@pytest.mark.parametrize("row", [{"note": "x" * 100_000, "size": 3}, {"note": "x", "size": 2**64 - 1}])
def test_what_pages_cannot_give_is_read_by_a_query(db, row):
    db.load_edges([{"_from": "a", "_to": "b", **row}], columns=["_from", "_to", "note", "size:uint64"])
    store = db._session.store
    terms = [Catalog(store).find("edge", None, "size")]
    assert arrays._edges_from_pages(store, terms) is None
    assert arrays.edges(store, terms).values[0].tolist() == [float(row["size"])]


def test_a_damaged_image_is_refused():
    with graphalgo.connect("graph.db") as db:
        store = mixed_store(db, 512)
        image, rows = store.connection.serialize(), store.value("SELECT count(*) FROM edges")
        root = store.value("SELECT rootpage FROM sqlite_schema WHERE name = 'edges'")
    rng, refused = np.random.default_rng(0), 0
    for _ in range(100):
        damaged = np.frombuffer(image, np.uint8).copy()
        damaged[rng.integers(100, len(image), 200)] = rng.integers(256, size=200)
        refused += read_columns(from_image(damaged.tobytes(), 512), root, rows, [1, 2], [5]) is None
    assert refused > 50


def is_locked(path):
    """As another process finds it."""
    script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('BEGIN EXCLUSIVE')"
    return b"locked" in subprocess.run([sys.executable, "-c", script, path], capture_output=True, timeout=120).stderr


def test_a_file_too_large_to_copy_is_read_in_place_and_stays_locked(monkeypatch):
    monkeypatch.setattr(arrays, "_MOST_BYTES", 0)
    with graphalgo.connect("graph.db") as db:
        store = mixed_store(db, 512)
        with store.transaction(write=False):
            sources, targets, _ = arrays._edges_from_pages(store, [])
            assert is_locked("graph.db")
            rows = store.rows("SELECT _from_uuid, _to_uuid FROM edges ORDER BY _uuid")
        np.testing.assert_array_equal([sources, targets], np.transpose(rows))
        assert not is_locked("graph.db")


@pytest.mark.parametrize("change", ["in the log", "replaced"])
def test_the_file_is_read_only_if_it_is_what_queries_see(change):
    with graphalgo.connect("graph.db") as db:
        db.load_edges([("a", "b"), ("b", "c")])
        store, swap = db._session.store, "UPDATE edges SET _to_uuid = 1"
        shutil.copy("graph.db", "old.db")
        if change == "in the log":
            store.rows("PRAGMA journal_mode = wal")
        store.execute(swap)
        if change == "replaced":
            Path("old.db").replace("graph.db")
        with graphalgo.connect("graph.db"), store.transaction(write=False):
            assert arrays.edges(store, []).targets.tolist() == [1, 1]
