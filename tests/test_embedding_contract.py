"""What goes wrong for users of embedding tools. Every case runs on every built-in algorithm.

A new algorithm needs only an entry in ENDLESS.
"""

import csv
import errno
import os
import signal
import sqlite3
import subprocess
import time
from functools import partial
from importlib.metadata import distribution
from itertools import combinations, pairwise, product
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import COMMAND, cliques, cosine, embed, graph, ids_of, read_vectors, ring, run, same, write

import graphalgo
from graphalgo.engine import machine

ENTRIES = distribution("graphalgo").entry_points.select(group="graphalgo.algorithms")
BUILT_IN = [entry.name for entry in ENTRIES if entry.load().embeds]
# Parameters under which a run on a ring of 8,000 nodes takes far more than a second of processor time.
ENDLESS = {
    "line": "{samples: 1000000000000, threads: 2}",
    "netmf": "{rank: 0, window: 1000, threads: 1}",
    "netsmf": "{samples: 1000000000000, threads: 2}",
    "deepwalk": "{walk_num: 1000000000, threads: 2}",
    "node2vec": "{walk_num: 1000, loop_num: 100000, p: 2, threads: 2}",
    "fastRP": f"{{dimension: 4096, iterationWeights: {[1] * 1000}, threads: 2}}",
}
TRIANGLES = "a b{0} / b c{0} / c a{0} / x y{0} / y z{0} / z x{0}"


@pytest.fixture(params=BUILT_IN)
def algorithm(request):
    return request.param


def mentions(notices, text):
    return sum(text in notice for notice in notices) == 1


def test_an_isolated_node_gets_zeros_and_a_sink_is_trained(algorithm):
    vectors, notices = embed(graph("a b / b c", nodes="a b c z"), algorithm, dimension=8)
    assert [(id_, bool(vector.any())) for id_, vector in vectors.items()] == [
        ("a", True),
        ("b", True),
        ("c", True),
        ("z", False),
    ]
    assert mentions(notices, "1 node with no edge")


def test_ids_that_look_like_numbers_stay_as_they_are(algorithm):
    edges = "007 7 / 7.0 1e3 / NA null / nan -1 / Bob bob / 99999999999999999999998 99999999999999999999999"
    db, ids = graphalgo.connect(), edges.replace("/", "").split()
    db.load_edges(write(edges.replace(" / ", "\n")))
    db.algo(algorithm).params(dimension=2).write(file={"filename": "v.csv"})
    assert ids_of(db) == [row["_id"] for row in db.algo(algorithm).stream()] == list(read_vectors("v.csv")) == ids


def test_every_vector_travels_with_its_id(algorithm):
    db = graph("10 2 / 2 1 / 1 10 / a b / b c / c a / gone a", nodes="10 2 z 1 gone b a c", path="g.db")
    with sqlite3.connect("g.db") as other:
        other.execute("DELETE FROM nodes WHERE _id = 'gone'")
    streamed, _ = embed(db, algorithm, dimension=8)
    db.algo(algorithm).params(dimension=8).write(file={"filename": "v.csv"}, db={"property": "v"})
    stored = {
        row["_id"]: np.array(row["v"].split(","), np.float32) for row in db.query("find().nodes() as n return n{v}")
    }
    assert list(streamed) == ["10", "2", "z", "1", "b", "a", "c"]
    assert [id_ for id_, vector in streamed.items() if not vector.any()] == ["z"]
    assert same(streamed, stored)
    assert same(streamed, read_vectors("v.csv"))
    assert cosine(stored["10"], stored["1"]) > cosine(stored["10"], stored["b"])


def test_a_zero_weight_is_no_edge(algorithm):
    vectors, notices = embed(graph("a b 1 / b c 0"), algorithm, dimension=8)
    assert not vectors["c"].any()
    assert mentions(notices, "1 edge of weight 0")
    assert mentions(notices, "1 node with no edge")


@pytest.mark.parametrize("weight", ["-2", "nan", "inf", "1e999", "heavy"])
def test_a_bad_weight_is_an_error_that_names_the_edge(algorithm, weight):
    with pytest.raises(graphalgo.DataError, match="'b' - 'c'"):
        graph(f"a b 1 / b c {weight}").algo(algorithm).write(file={"filename": "v.csv"})
    assert not Path("v.csv").exists()


@pytest.mark.parametrize("weight", [" 1e300", " 1e-300", " 1.7e308", " 5e-324"])
def test_extreme_weights_give_ordinary_vectors(algorithm, weight):
    vectors, _ = embed(graph(TRIANGLES.format(weight)), algorithm, dimension=8)
    assert all(1e-3 < np.linalg.norm(vector) < 1e3 for vector in vectors.values())


def test_weights_far_apart_stay_finite(algorithm):
    vectors, _ = embed(graph("a b 1e300 / b c 1e300 / x y 1e-300"), algorithm, dimension=8)
    assert np.isfinite(list(vectors.values())).all()


def test_a_missing_weight_is_one_and_is_counted(algorithm):
    vectors, notices = embed(graph("a b 3 / b c"), algorithm, dimension=8)
    assert same(vectors, embed(graph("a b 3 / b c 1"), algorithm, dimension=8)[0])
    assert mentions(notices, "weight 1 to 1 edge")


@pytest.mark.parametrize(
    ("parallel", "summed"),
    [("a b 1 / a b 2 / b a 4 / b c 1", "a b 7 / b c 1"), ("a b / a b / b a / b c", "a b 3 / b c 1")],
)
def test_parallel_edges_are_summed(algorithm, parallel, summed):
    vectors, notices = embed(graph(parallel), algorithm, dimension=8)
    assert same(vectors, embed(graph(summed), algorithm, dimension=8)[0])
    assert mentions(notices, "2 parallel edges")


def test_weights_are_checked_before_they_are_summed(algorithm):
    with pytest.raises(graphalgo.DataError, match="'a' - 'b'"):
        embed(graph("a b 2 / a b -1"), algorithm)


def test_self_loops_are_left_out(algorithm):
    vectors, notices = embed(graph("a a 1 / a b 1 / s s 1"), algorithm, dimension=8)
    assert np.isfinite(list(vectors.values())).all()
    assert not vectors["s"].any()
    assert mentions(notices, "2 self-loops")


def test_a_seed_gives_the_same_bytes_in_any_process_on_any_threads(algorithm):
    edges = write(ring(2000).replace(" / ", "\n"))

    def output(seed, threads):
        params = f"{{dimension: 16, seed: {seed}, threads: {threads}}}"
        environment = {"PYTHONHASHSEED": str(threads), "OPENBLAS_NUM_THREADS": str(threads)}
        assert (
            run("embed", edges, "-o", "v.csv", "--algorithm", algorithm, "--params", params, **environment).returncode
            == 0
        )
        return Path("v.csv").read_bytes()

    first = output(1, 1)
    assert first == output(1, 2) == output(1, 7)
    assert output(0, 2) == output(0, 2) != first


@pytest.mark.parametrize("dimension", [8, 3, 1])
def test_the_width_is_always_as_asked(algorithm, dimension):
    vectors, _ = embed(graph("a b / b c"), algorithm, dimension=dimension)
    assert np.shape(list(vectors.values())) == (3, dimension)


def test_graphs_without_edges_or_nodes(algorithm, db):
    vectors, notices = embed(db, algorithm)
    assert vectors == {}
    assert mentions(notices, "no nodes")
    assert db.algo(algorithm).write(file={"filename": "v.csv"}, db={"property": "v"})[0]["status"] == "done"
    db.load_nodes(["alone"])
    vectors, notices = embed(db, algorithm, dimension=2)
    assert vectors["alone"].tolist() == [0, 0]
    assert mentions(notices, "1 node with no edge")
    with pytest.raises(graphalgo.ParameterError, match="dimension"):
        embed(db, algorithm, dimension=0)


def test_separate_components(algorithm):
    vectors, _ = embed(graph(TRIANGLES.format("")), algorithm, dimension=8)
    assert cosine(vectors["a"], vectors["b"]) > cosine(vectors["a"], vectors["x"])
    vectors, notices = embed(graph(" / ".join(f"a{i} b{i}" for i in range(200))), algorithm, dimension=8)
    faded = sum(np.linalg.norm(vector) < 1e-6 for vector in vectors.values())
    assert len(vectors) == 400
    assert not faded or mentions(notices, f"{faded} node")


def test_a_hub_costs_memory_in_proportion_to_its_edges_or_is_refused(algorithm, db, monkeypatch):
    db.load_edges(("hub", leaf) for leaf in range(100_000))
    assert db.algo(algorithm).estimate()[0]["memory_bytes"] < 1e9 or algorithm == "netmf"  # its matrix is dense
    monkeypatch.setattr(machine, "available_memory", lambda: 60_000_000)
    with pytest.raises(graphalgo.AlgorithmError, match=r"would need about \d+\.\d\d GB .* would fit"):
        embed(db, algorithm)


def test_awkward_ids_read_back_from_the_file(algorithm, db):
    ids = ["New York", "a,b", 'say "hi"', "東京", " leading", "two\nlines", "cr\r", "=1+1"]
    db.load_edges(pairwise(ids))
    db.algo(algorithm).params(dimension=4).write(file={"filename": "v.csv"})
    with Path("v.csv").open(newline="", encoding="utf-8") as file:
        assert [(row[0], len(row)) for row in csv.reader(file)] == [(id_, 5) for id_ in ids]


def test_a_full_disk_leaves_the_old_file(algorithm, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    db = graph("a b / b c")
    write("old", "v.csv")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(graphalgo.DataError, match="No space left"):
        db.algo(algorithm).write(file={"filename": "v.csv"})
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"v.csv": "old", "edges.txt": "a b\nb c"}


def test_the_defaults_find_structure(algorithm):
    vectors, _ = embed(graph(cliques()), algorithm)
    inside = [
        cosine(vectors[f"{side}{i}"], vectors[f"{side}{j}"]) for side in "ab" for i, j in combinations(range(10), 2)
    ]
    across = [cosine(vectors[f"a{i}"], vectors[f"b{j}"]) for i, j in product(range(10), repeat=2)]
    assert np.mean(inside) > np.mean(across) + 0.3


def compute_for(process, seconds):
    """Until it ends or has had so much more of a processor. Unlike the clock, that stands still on a busy machine."""
    watched = psutil.Process(process.pid)
    enough = watched.cpu_times().user + seconds
    while process.poll() is None and watched.cpu_times().user < enough:
        time.sleep(0.01)


def test_ctrl_c_stops_the_work_and_changes_nothing(algorithm):
    db = graph("a b / b c", path="g.db")
    db.algo(algorithm).params(dimension=4).write(file={"filename": "v.csv"}, db={"property": "v"})
    before = Path("v.csv").read_bytes(), list(db.query("find().nodes() as n return n{*}"))
    db.load_edges(pairwise([*range(8000), 0]), schema="ring")
    db.load_nodes(["z"])  # its notice tells us when the run is about to start
    statement = (
        f"algo({algorithm}).params({ENDLESS[algorithm]}).write({{file: {{filename: 'v.csv'}}, db: {{property: 'v'}}}})"
    )
    hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job's children would ignore it
    command = [*COMMAND, "query", "g.db", statement]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear) as process:
        try:
            assert "1 node" in process.stderr.readline()
            compute_for(process, 1)
            process.send_signal(signal.SIGINT)
            compute_for(process, 2)
            assert process.returncode == 130
        finally:
            process.kill()
        assert "Traceback" not in process.stderr.read()
    assert (Path("v.csv").read_bytes(), list(db.query("find().nodes() as n return n{*} limit 3"))) == before
    assert [task["status"] for task in db.query("show().task()")] == ["done", "stopped"]


def test_there_are_no_statistics(algorithm, db):
    with pytest.raises(graphalgo.QueryError, match="has no statistics"):
        db.query(f"algo({algorithm.upper()}).params({{}}).stats() as s return s")
    with pytest.raises(graphalgo.QueryError, match="has no statistics"):
        db.algo(algorithm).stats()
