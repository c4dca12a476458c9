"""The file: its format, its types, and other programs' use of it."""

import gzip
import sqlite3
import threading
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import pytest
from support import ROOT, graph, ids_of, ring, write

import graphalgo
from graphalgo.store import migrate

VALUES = {
    "int32": -(2**31),
    "uint32": 2**32 - 1,
    "int64": -(2**63),
    "uint64": 2**64 - 1,
    "float": 0.4,
    "double": 0.1 + 0.2,
    "string": "007",
    "text": "it's\0\n\U0001f600",
    "datetime": "2019-04-07 08:30:00.000001",
    "timestamp": 1554625800,
    "float[]": [0.5, -2.0],
    "uint64[]": [2**64 - 1, None],
    "set(string)": ["b", "a"],
}


def test_every_type_reads_back_after_reopening():
    with graphalgo.connect("g.db") as db:
        for name in VALUES:
            db.query("create().node_property(@default, $name, $name).edge_property(@default, $name, $name)", name=name)
        db.query("insert().into(@default).nodes($node)", node={"_id": "a", **VALUES})
        db.query("insert().into(@default).edges($edge)", edge={"_from": "a", "_to": "a", **VALUES})
    with graphalgo.connect("g.db") as db:
        for kind in ("nodes", "edges"):
            row = db.query(f"find().{kind}({{uint64 > 9223372036854775807 && float == 0.4}}) as x return x{{*}}")[0]
            assert {name: row[name] for name in VALUES} == VALUES


@pytest.mark.parametrize(
    ("type_", "value"),
    [("int32", 2**31), ("uint64", -1), ("int64", 1.5), ("int64", "1"), ("double", float("nan")), ("float", 1e39),
     ("string", 1), ("datetime", "07/04/2019"), ("datetime", "2019-2-30"), ("float[]", [1, None]), ("string[]", "ab")],
)  # fmt: skip
def test_a_value_that_does_not_fit_is_refused(db, type_, value):
    db.query("create().node_property(@default, 'p', $type)", type=type_)
    with pytest.raises(graphalgo.DataError, match=r"item 2: p: .* is not a valid"):
        db.query("insert().into(@default).nodes($nodes)", nodes=[{"_id": "a"}, {"p": value}])
    assert ids_of(db) == []


def test_names_stay_text_and_keep_their_case(db):
    node = {
        name: name for name in ["Name", "name", 'x"; DROP TABLE nodes; --', "名前", "__uuid", "rowid", "a b", "a_b"]
    }
    for name in node:
        db.query("create().node_property(@default, $name)", name=name)
    db.query("insert().into(@default).nodes($node)", node=node)
    assert db.query("find().nodes(1) as n return n{*}")[0].items() > node.items()


def test_other_programs_read_ordinary_tables():
    graph("a b 2", path="g.db").close()
    with sqlite3.connect("g.db") as other:
        query = "SELECT n._id, e.weight FROM edges e JOIN nodes n ON n._uuid = e._to_uuid"
        assert other.execute(query).fetchall() == [("b", 2)]
        assert other.execute("PRAGMA user_version").fetchone() == (1,)
        assert other.execute("PRAGMA foreign_key_check").fetchall() == []
    assert sorted(path.name for path in Path().iterdir()) == ["edges.txt", "g.db"]


def test_a_uuid_is_never_used_again():
    db = graph("a b", path="g.db")
    with sqlite3.connect("g.db") as other:
        other.execute("DELETE FROM nodes WHERE _id = 'b'")
    assert db.query("insert().into(@default).nodes({_id: 'c'}) as n return n")[0]["_uuid"] == 3


@pytest.mark.parametrize(
    ("ours", "sql", "message"),
    [
        (False, "CREATE TABLE mine (x)", "belongs to another program"),
        (True, "PRAGMA user_version = 99", "format is 99"),
        (False, None, "not a graphalgo database"),
    ],
)
def test_a_foreign_or_newer_file_is_refused_untouched(ours, sql, message):
    if ours:
        graphalgo.connect("g.db").close()
    if sql:
        sqlite3.connect("g.db").executescript(sql)
    else:
        write("a,b\n" * 100, "g.db")
    before = Path("g.db").read_bytes()
    with pytest.raises(graphalgo.StoreError, match=message):
        graphalgo.connect("g.db")
    assert Path("g.db").read_bytes() == before


def test_migrations_run_in_order_and_all_or_none(monkeypatch):
    graph("a b", path="g.db").close()
    before, later = Path("g.db").read_bytes(), [*migrate.migrations(), "UPDATE nodes SET _id = upper(_id);"]
    monkeypatch.setattr(migrate, "migrations", lambda: [*later, "UPDATE missing SET x = 1;"])
    with pytest.raises(graphalgo.StoreError):
        graphalgo.connect("g.db")
    assert Path("g.db").read_bytes() == before
    monkeypatch.setattr(migrate, "migrations", lambda: [*later, "UPDATE nodes SET _id = _id || 'x';"])
    assert ids_of(graphalgo.connect("g.db")) == ids_of(graphalgo.connect("g.db")) == ["Ax", "Bx"]


def test_a_writer_waits_for_another():
    db = graph("a b", path="g.db")
    other = sqlite3.connect("g.db", check_same_thread=False)
    other.execute("INSERT INTO nodes (_id) VALUES ('first')")
    threading.Timer(0.6, other.commit).start()
    db.load_nodes(["second"])
    assert ids_of(db) == ["a", "b", "first", "second"]


@pytest.mark.parametrize("change", ["insert().into(@default).nodes({})", "create().edge_schema('a')"])
def test_abandoning_a_file_spares_what_another_connection_put_in_it(change):
    db = graphalgo.connect("g.db")
    with graphalgo.connect("g.db") as other:
        other.query(change)
    db.abandon()
    assert Path("g.db").exists()


def test_a_stream_does_not_see_writes_made_while_it_is_read():
    db = graph(" / ".join(f"{i} {i + 1}" for i in range(600)))
    for row in db.stream("find().nodes() as n return n"):
        if row["_uuid"] == 1:
            with pytest.raises(graphalgo.DataError):
                db.load_nodes([{"_id": "0", "x": 1}, {"_id": "0", "x": 2}])
        db.load_nodes([f"copy of {row['_id']}"], schema="copy")
    assert len(ids_of(db)) == 2 * 601


def test_a_file_of_format_1_opens_whole(db):
    Path("old.db").write_bytes(gzip.decompress((ROOT / "tests/stored/format1.db.gz").read_bytes()))
    db.run_script(ROOT / "tests/stored/format1.gql")
    with graphalgo.connect("old.db") as old:
        for text in [
            "show().schema().property().index()",
            "find().nodes() as n find().edges() as e return n{*}, e{*}",
            "insert().into(@thing).nodes({}) as n khop().src(1).depth(1) as m return n._uuid, m._id",
        ]:
            assert list(map(list, old.query(text).tables)) == list(map(list, db.query(text).tables))
        assert [(task["name"], task["status"]) for task in old.query("show().task()")] == [("degree", "done")]


@pytest.mark.parametrize("emptying", [".graph('default')", ".graph('default').nodes(@default)"])
def test_emptying_whole_tables_keeps_their_triggers_and_uuids(emptying):
    db = graph("a b / b c", path="g.db")
    db.query("algo(fastRP).params({dimension: 2}).write({db: {property: 'v'}})")
    with closing(sqlite3.connect("g.db")) as plain:
        definitions = set(plain.execute("SELECT sql FROM sqlite_schema"))
        assert db.query(f"truncate(){emptying}").notices == ["deleted 3 nodes and 2 edges"]
        assert set(plain.execute("SELECT sql FROM sqlite_schema")) == definitions
        assert plain.execute("SELECT count(*) FROM nodes_v").fetchone() == (0,)
    assert db.query("insert().into(@default).nodes({}) as n return n._uuid as uuid")[0] == {"uuid": 4}


def test_a_large_update_reads_every_old_value_before_it_writes_one(db):
    db.load_nodes([{"_id": str(at), "x": at} for at in range(5000)])
    db.query("find().nodes() as a update().nodes(a._uuid % 5000 + 1).set({x: a.x})")
    assert db.query("find().nodes() as n return n.x as x").to_numpy("x").tolist() == [4999, *range(4999)]
    with pytest.raises(graphalgo.DataError, match="_uuid 4500"):
        db.query("update().nodes().set({x: case when _uuid == 4500 then 0.5 else 0 end})")
    assert db.query("find().nodes(1) as n return n.x as x")[0] == {"x": 4999}


@pytest.mark.parametrize("schemas", [1, 3, 20])
def test_elements_are_counted_by_schema(db, schemas):
    db.load_nodes(["a"])
    for at in range(1, schemas):
        db.load_nodes([f"{at} {one}" for one in range(at + 1)], schema=f"s{at}")
    assert [row["totalNodes"] for row in db.query("show().node_schema()")] == list(range(1, schemas + 1))


def test_any_id_reaches_an_algorithm_and_an_export_as_it_is(db):
    ids = ["a\0b", "\0", 'q"\\', "\x1f\u2028", "\U0001f600", "[1]", "007"]
    db.load_edges(list(pairwise(ids)))
    assert db.algo("degree").run().to_numpy("_id").tolist() == ids
    assert list(db.to_networkx().edges()) == list(pairwise(ids))


def test_an_export_leaves_out_an_edge_whose_end_another_program_deleted():
    db = graph("a b 1 / b c 2 / c d 3", path="g.db")
    with closing(sqlite3.connect("g.db", isolation_level=None)) as plain:
        plain.execute("DELETE FROM nodes WHERE _id = 'b'")
        assert list(db.to_networkx().edges(data="weight")) == [("c", "d", 3)]
        plain.execute("DELETE FROM nodes WHERE _id = 'c'")
        assert db.query("export().edges({file: 'e.csv'})")[0]["edges"] == 0
    assert len(Path("e.csv").read_text().splitlines()) == 1


def test_the_index_of_ids_is_back_after_a_first_load():
    graph(ring(9), path="g.db").close()
    with closing(sqlite3.connect("g.db")) as plain, pytest.raises(sqlite3.IntegrityError):
        plain.execute("INSERT INTO nodes (_id) VALUES ('n0')")


def test_a_wide_level_of_khop_is_searched_whole(db):
    db.load_edges([edge for at in range(10_500) for edge in [("hub", f"a{at}"), (f"a{at}", f"b{at % 10_400}")]])
    found = db.query("khop().src(1).depth(2) as n return n._id as id").to_numpy("id")
    assert found.tolist() == [f"b{at}" for at in range(10_400)]
