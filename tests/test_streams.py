"""What streams and results hold, and what they show while the graph changes."""

import gc
import sqlite3
import weakref

import pytest
from support import graph, ring

import graphalgo
from graphalgo.engine.runner import Run

EMBEDDING = "algo(fastRP).params({dimension: 2}).stream() as e"


@pytest.fixture
def no_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.fixture
def matrices(monkeypatch):
    """A weak reference to each embedding that is computed."""
    made, compute = [], Run.vectors

    def watched(run):
        made.append(weakref.ref(vectors := compute(run)))
        return vectors

    monkeypatch.setattr(Run, "vectors", watched)
    return made


@pytest.mark.usefixtures("no_collector")
@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "find().nodes() as n return n",
        "find().nodes() as n optional n(n).e().n(as m) return n, m",
        "find().nodes() as a find().edges() as b return [a._id, b._from]",
        "find().nodes() as n return n._id as x union find().edges() as e return e._to as x",
        f"{EMBEDDING} return e",
        f"{EMBEDDING} find().nodes(e) as n return n._id, e.embedding_result",
        f"{EMBEDDING} order by e._id find().nodes(e) as n return n._id, e.embedding_result",
    ],
)
def test_a_stream_that_is_left_half_way_frees_what_it_held(matrices, text, closed):
    db = graph(ring(3000), path="g.db")
    rows = db.stream(text)
    next(rows)
    if closed:
        rows.close()
    else:
        del rows
    sqlite3.connect("g.db", timeout=0).executescript("BEGIN EXCLUSIVE; COMMIT")
    store = db._session.store
    scratch = store.rows("SELECT name FROM scratch.sqlite_schema")
    assert not any(store.rows(f"SELECT 1 FROM scratch.{table}") for (table,) in scratch)
    assert [matrix() for matrix in matrices] == [None] * (EMBEDDING in text)


@pytest.mark.usefixtures("no_collector")
def test_a_dropped_result_frees_its_vectors(matrices):
    result = graph(ring(10)).algo("fastRP").run()
    assert result.tables == [result]
    del result
    assert [matrix() for matrix in matrices] == [None]


def test_rows_keep_to_their_nodes_when_another_program_changes_them_during_training(monkeypatch):
    db, compute = graph("a b / b c / c d / b d", path="g.db"), Run.vectors
    db.query("create().node_property(@default, 'v', 'float[]')")
    expected = {row["_id"]: row["embedding_result"] for row in db.query(f"{EMBEDDING} return e{{*}}")}

    def meddling(run):
        with sqlite3.connect("g.db", timeout=0) as other:
            other.executescript("DELETE FROM nodes WHERE _id IN ('a', 'd'); INSERT INTO nodes (_id) VALUES ('d')")
        return compute(run)

    monkeypatch.setattr(Run, "vectors", meddling)
    db.query(f"{EMBEDDING} update().nodes(e).set({{v: e.embedding_result}})")
    stored = {row["_id"]: row["v"] for row in db.query("find().nodes() as n return n{v}")}
    assert stored == {"b": expected["b"], "c": expected["c"], "d": None}


@pytest.mark.parametrize(
    "text",
    [
        "n().e().n() as p return p",
        "find().nodes() as n return [n]",
        "find().nodes() as n call { with n n(n).e().n(as m) return m._id as other limit 1 } return other",
        "algo(degree).params() as d find().nodes(d._uuid) as n return n._id",
    ],
)
def test_a_stream_shows_the_graph_from_before_a_write(text):
    db = graph(ring(2000))
    expected, rows = list(db.query(text)), db.stream(text)
    first = next(rows)
    assert db.query("delete().nodes()").notices == ["deleted 2,000 nodes and 2,000 edges"]
    assert [first, *rows] == expected


def test_an_error_in_a_later_row_goes_to_the_stream_and_not_to_a_write():
    db = graph(ring(1000), nodes=" ".join([*(f"n{i}" for i in range(1000)), "("]))
    rows = db.stream("find().nodes() as n return 'n1' =~ n._id")
    next(rows)
    assert db.query("delete().edges()").notices == ["deleted 0 nodes and 1,000 edges"]
    with pytest.raises(graphalgo.QueryError, match="no regular expression"):
        list(rows)


def test_a_stream_does_not_end_quietly_after_an_interrupted_write(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    db = graph(ring(1000))
    rows = db.stream("find().nodes() as n return [n]")
    next(rows)
    monkeypatch.setattr(db._session.store, "rows", interrupted)
    with pytest.raises(KeyboardInterrupt):
        db.query("truncate().graph('default')")
    with pytest.raises(graphalgo.QueryError, match="lost its remaining rows"):
        list(rows)


def test_a_write_does_not_fetch_the_unwanted_rows_of_the_statement_before(monkeypatch):
    db, looked_up = graph(ring(2000)), []
    rows = db._session.store.rows
    monkeypatch.setattr(db._session.store, "rows", lambda *given: looked_up.append(given) or rows(*given))
    result = db.query("find().nodes() as n return [n]; truncate().graph('default')")
    assert result.notices == ["deleted 2,000 nodes and 2,000 edges"]
    assert len(looked_up) < 1000
