"""The runner: weights, writeback targets, tasks and kept projections."""

import gzip
import sqlite3
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest
from support import cliques, embed, graph, read_vectors, same, write

import graphalgo
from graphalgo.engine import machine, projection
from graphalgo.engine.runner import Run
from graphalgo.store import arrays
from graphalgo.store.catalog import Catalog


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(Run, "vectors", lambda run: pytest.fail("training began"))


@pytest.fixture
def two_schemas(db):
    db.load_edges([{"_from": "a", "_to": "b", "km": 1, "toll": 2}, {"_from": "b", "_to": "c", "km": 4}], schema="road")
    db.load_edges([{"_from": "c", "_to": "d", "km": 0.5, "line": "x"}], schema="rail")
    return db


@pytest.mark.parametrize(
    ("given", "equal"),
    [
        ("'km'", "a b 1 / b c 4 / c d 0.5"),
        ("km", "a b 1 / b c 4 / c d 0.5"),
        ("@road.km", "a b 1 / b c 4 / c d 0"),
        ("['@road.km', @road.toll]", "a b 3 / b c 4 / c d 0"),
        ("[km, toll, @road.km]", "a b 3 / b c 4 / c d 0.5"),
        ("toll", "a b 2 / b c 0 / c d 0"),
        ("[]", "a b / b c / c d"),
    ],
)
def test_weights_are_summed_from_the_named_properties(two_schemas, given, equal):
    result = two_schemas.query(f"algo(line).params({{edge_schema_property: {given}, dimension: 4}}) as e return e")
    assert (
        result.to_numpy("embedding_result").tobytes()
        == np.array(list(embed(graph(equal), dimension=4)[0].values())).tobytes()
    )


def test_edges_without_the_named_property_are_counted(two_schemas):
    assert embed(two_schemas)[1][0] == "edges are unweighted; edge_schema_property could name km, toll"
    assert (
        embed(two_schemas, edge_schema_property="toll")[1][0]
        == "left out 2 edges with no value for edge_schema_property"
    )


@pytest.mark.parametrize(
    ("given", "message"), [("kms", "did you mean 'km'"), ("@raod.km", "did you mean 'road'"), ("line", "not a number")]
)
def test_a_wrong_weight_property(two_schemas, given, message):
    with pytest.raises(graphalgo.ParameterError, match=message):
        embed(two_schemas, edge_schema_property=given)


def test_every_file_format_holds_the_same_numbers():
    db = graph(cliques())
    vectors, _ = embed(db, dimension=5)
    for name, format_ in (
        ("v.csv", None),
        ("v.csv.gz", None),
        ("v.txt", "word2vec"),
        ("v", "npz"),
        ("v.parquet", None),
    ):
        db.algo("line").params(dimension=5).write(file={"filename": Path(name), "format": format_})
    assert same(read_vectors("v.csv"), vectors)
    assert gzip.decompress(Path("v.csv.gz").read_bytes()) == Path("v.csv").read_bytes()
    assert Path("v.txt").read_text() == "20 5\n" + Path("v.csv").read_text().replace(",", " ")
    for table in (np.load("v"), pyarrow.parquet.read_table("v.parquet").to_pydict()):
        assert same(dict(zip(table["_id"], np.array(table["embedding_result"], np.float32), strict=True)), vectors)
    digits = Path("v.csv").read_text().split("\n")[0].split(",")[1:]
    assert [float(text) for text in digits] == [float(str(value)) for value in vectors["a0"]]  # the shortest


def test_replacing_a_file_keeps_its_permissions_and_links():
    Path(write("old", "real.csv")).chmod(0o600)
    Path("link.csv").symlink_to("real.csv")
    graph("a b / b c").algo("line").write(file={"filename": "link.csv"})
    assert Path("link.csv").is_symlink()
    assert list(read_vectors("real.csv")) == ["a", "b", "c"]
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        (".write({file: {filename: 'missing/v.csv'}})", "folder does not exist"),
        (".write({file: {filename: '.'}})", "is a folder"),
        (".write({file: {filename: './g.db'}})", "is a database"),
        (".write({file: {filename: 'other.db'}})", "is a database"),
        (".write({file: {filename: 'edges.txt'}})", "a file that was loaded"),
        (".write({file: {filename: 'v', format: 'word2vec'}})", "cannot hold the id 'New York'"),
        (".write({file: {name: 'v'}})", "did you mean 'filename'"),
        (".write({})", "needs file"),
        (".write({db: {property: '_id'}})", "system property"),
        (".write({db: {property: 'name'}})", "overwrite: true"),
        (".write({db: {property: 'size', overwrite: true}})", "a type cannot change"),
        (" as e return e.embeding_result", "did you mean 'embedding_result'"),
        (".stream() as e where e._uuid > $least return e", r"\$least"),
        (" as e", "needs a return"),
    ],
)
def test_mistakes_are_found_before_training(no_training, ending, message):
    db = graph("a b", path="g.db")
    graphalgo.connect("other.db").close()
    db.load_nodes([{"_id": "New York", "name": "NY", "size": 8}])
    with pytest.raises(graphalgo.Error, match=message):
        db.query(f"algo(line).params({{}}){ending}")


@pytest.mark.parametrize("declared", [None, "string", "float[]"])
@pytest.mark.parametrize("type_", ["string", "float[]"])
def test_property_writeback_covers_every_node_of_every_schema(declared, type_):
    db = graph("a b / b c")
    db.load_nodes(["z"], schema="other")
    if declared:
        db.query("create().node_property(@other, 'v', $type)", type=declared)
    call = db.algo("line").params(dimension=3, limit=1)
    if declared not in (None, type_):
        with pytest.raises(graphalgo.ParameterError, match="type cannot change"):
            call.write(db={"property": "v", "type": type_})
        return
    call.params(seed=1).write(db={"property": "v", "type": type_})
    call.write(db={"property": "v"})  # an algorithm's own values are replaced without asking
    stored = db.query("find().nodes() as n return n{v}")
    assert isinstance(stored[0]["v"], str if type_ == "string" else list)
    assert stored.to_numpy("v").tobytes() == call.params(limit=-1).run().to_numpy("embedding_result").tobytes()


def test_a_value_from_the_user_protects_the_property():
    db = graph("a b / b c")
    db.algo("line").write(db={"property": "v"})
    db.query("insert().into(@default).nodes({_id: 'mine', v: 'precious'})")
    with pytest.raises(graphalgo.ParameterError, match="overwrite: true"):
        db.algo("line").write(db={"property": "v"})
    db.algo("line").params(dimension=2).write(db={"property": "v", "overwrite": True})
    assert db.query("find().nodes({_id == 'mine'}) as n return n.v as v")[0]["v"] == "0.0,0.0"


def test_nodes_that_come_and_go_during_training_get_no_wrong_vector(monkeypatch):
    db, compute = graph("a b / b c", path="g.db"), Run.vectors
    expected, _ = embed(db, dimension=2)

    def meddling(run):
        with sqlite3.connect("g.db", timeout=0) as other:  # no lock is held
            other.executescript("DELETE FROM nodes WHERE _id IN ('a', 'c'); INSERT INTO nodes (_id) VALUES ('new')")
        return compute(run)

    monkeypatch.setattr(Run, "vectors", meddling)
    task = db.algo("line").params(dimension=2).write(db={"property": "v", "type": "float[]"})[0]
    assert task["result"]["nodes"] == 1
    assert {row["_id"]: row["v"] for row in db.query("find().nodes() as n return n{v}")} == {
        "b": expected["b"].tolist(),
        "new": None,
    }


def test_tasks_keep_what_is_needed_to_repeat_a_run():
    db = graph("a b 2 / b c")
    returned = db.algo("LINE").params(dimension=2, seed=7).write(file={"filename": "v.csv"})[0]
    first = Path("v.csv").read_bytes()
    with pytest.raises(graphalgo.AlgorithmError):
        db.query("algo(line).params({learning_rate: 0.99}).write({file: {filename: 'v.csv'}})")
    done, failed = db.query("show().task()")
    assert (done["id"], done["name"], done["seed"], done["status"]) == (returned["id"], "line", 7, "done")
    assert done["params"]["samples"] == 15_000
    assert done["result"]["weighted_by"] == ["@default.weight"]
    assert 0 <= done["engineTime"] <= done["totalTime"]
    assert done["revision"] == failed["revision"] > 0
    assert "diverged" in failed["result"]["error"]
    assert list(db.query("show().task('*', 'failed')")) == list(db.query("show().task(2)")) == [failed]
    for again in (
        lambda: db.query(done["statement"]),
        lambda: db.algo("line").params(done["params"]).write(file={"filename": "v.csv"}),
    ):
        Path("v.csv").unlink()
        again()
        assert Path("v.csv").read_bytes() == first


def test_lte_keeps_a_projection_until_any_program_changes_the_graph(monkeypatch):
    db, reads, read = graph("a b 1 / b c 2", path="g.db"), [], projection._add_edges
    monkeypatch.setattr(projection, "_add_edges", lambda *given, **named: reads.append(1) or read(*given, **named))
    db.query("LTE().edge_property(@default.weight)")
    assert len(reads) == 1
    before, _ = embed(db)
    db.algo("line").write(db={"property": "v"})
    assert same(embed(db)[0], before)
    assert len(reads) == 1
    with sqlite3.connect("g.db") as other:
        other.execute("UPDATE edges SET weight = 9 WHERE _uuid = 1")
    assert not same(embed(db)[0], before)
    db.query("UFE().edge_property(@default.weight)")
    embed(db), embed(db)
    assert len(reads) == 4


def test_streams_may_be_open_together_while_the_graph_changes():
    db = graph(" / ".join(f"n{i} n{i + 1}" for i in range(600)))
    statement = (
        "algo(line).params({dimension: 2, samples: 99999}).stream() as e where e._uuid > $above return e._uuid as u"
    )
    one, other = db.stream(statement, above=0), db.stream(statement, above=100)
    db.load_edges([("x", "y")], mode="append")
    assert [row["u"] for row in other] == list(range(101, 602))
    assert len(list(db.stream(statement, above=600))) == 3
    assert len(list(one)) == 601


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/box/job",
            {
                "box/memory.max": "3000",
                "box/memory.stat": "anon 1000\nfile 900",
                "box/job/memory.max": "max",
                "box/cpu.max": "50000 100000",
            },
        ),
        (
            "4:memory:/\n3:cpu,cpuacct:/",
            {
                "memory/memory.limit_in_bytes": "3000",
                "memory/memory.stat": "total_rss 1000",
                "cpu,cpuacct/cpu.cfs_quota_us": "100000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
            },
        ),
    ],
)
def test_a_container_limits_memory_and_cores(tmp_path, monkeypatch, membership, files):
    for name, content in {"membership": membership, **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        write(content, name)
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    assert (machine.available_memory(), machine.cores()) == (2000, 1)


@pytest.mark.parametrize("last", [7.0, 0.1 + 0.2, 1e30, None])
def test_weights_are_read_exactly_wherever_the_first_odd_one_stands(db, last):
    weights = [*range(1, 1500), last]
    db.load_edges((i, i + 1, weight) for i, weight in enumerate(weights))
    read = arrays.numbers(db._session.store, Catalog(db._session.store).properties("edge"))
    np.testing.assert_array_equal(read, np.array(weights, float))
