"""Nothing is lost: when a process is killed, a disk is full, or several programs use one file."""

import os
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from soak import seeds
from support import COMMAND, graph, read_vectors, ring

import graphalgo

NODES = 4000
EMBED = "algo(fastRP).params({dimension: $turn % 2 + 32})"
# Each is run over and over. Beside it is what tells its states apart, and the states that it may be found in.
WORK = {
    "load": (
        "load().edges({file: 'edges.txt', header: false, mode: 'append'})",
        f"find().edges() as e return count(e) % {NODES}",
        [[0]],
    ),
    "update": ("update().nodes().set({x: $turn % 2})", "find().nodes() as n return distinct n.x", [[0], [1]]),
    "property": (
        EMBED + ".write({db: {property: 'v', type: 'float[]'}})",
        "find().nodes() as n return distinct size(n.v)",
        [[32], [33]],
    ),
    "file": (EMBED + ".write({file: {filename: 'v.csv'}})", "find().nodes() as n return count(n)", [[NODES]]),
}
REPEAT = """
import itertools, sys, time, graphalgo
db = graphalgo.connect("g.db")
for turn in itertools.count():
    started = time.perf_counter()
    db.query(sys.argv[1], turn=turn)
    if turn == 1:
        print(time.perf_counter() - started, flush=True)
"""


def column(db, text):
    return [next(iter(row.values())) for row in db.query(text)]


def is_sound(path):
    with closing(sqlite3.connect(path)) as plain:
        triggers = plain.execute("SELECT count(*) FROM sqlite_schema WHERE name GLOB 'revise_*'").fetchone()
        return plain.execute("PRAGMA integrity_check").fetchall() == [("ok",)] and triggers >= (6,)


@pytest.fixture
def stored():
    with graph(ring(NODES), path="g.db") as db:
        db.query("create().node_property(@default, 'x', int64) update().nodes().set({x: 0})")


@pytest.mark.parametrize("work", WORK)
def test_a_killed_statement_leaves_all_or_nothing(stored, work):
    statement, question, states = WORK[work]
    for seed in seeds(2, 50):
        with subprocess.Popen([sys.executable, "-c", REPEAT, statement], stdout=subprocess.PIPE) as child:
            time.sleep(2 * float(child.stdout.readline()) * random.Random(seed).random())
            child.kill()
        with graphalgo.connect("g.db") as db:
            assert column(db, question) in states
            assert {task["status"] for task in db.query("show().task()")} <= {"done"}
        assert is_sound("g.db")
        assert len(list(Path().glob(".graphalgo-*"))) <= 1
        if work == "file":
            widths = [len(vector) for vector in read_vectors("v.csv").values()]
            assert widths in ([32] * NODES, [33] * NODES)


def test_only_a_dead_writer_loses_its_draft(stored):
    script = "import pathlib, graphalgo.formats.atomic as a\nwith a.replacing(pathlib.Path('a')): print(); input()"
    write = "export().nodes({file: 'nodes.csv'})"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", script], **pipes) as child, graphalgo.connect("g.db") as db:
        child.stdout.readline()
        db.query(write)
        assert len(list(Path().glob(".graphalgo-*"))) == 1
        child.kill()
        child.wait()
        db.query(write)
    assert list(Path().glob(".graphalgo-*")) == []


@pytest.mark.parametrize(
    "statement",
    [
        "load().edges({file: 'edges.txt', header: false, from_prefix: 'a', to_prefix: 'b', schema: 'more'})",
        "algo(fastRP).params({}).write({db: {property: 'v'}})",
        "algo(fastRP).params({}).write({file: {filename: 'v.csv'}})",
    ],
)
def test_a_full_disk_is_an_error_that_changes_nothing(stored, statement):
    """A limit on the size of files stands in for the disk."""
    everything, room = "show().property() find().nodes() as n return n{*}", Path("g.db").stat().st_size + 40_000
    Path("v.csv").write_text("old")
    with graphalgo.connect("g.db") as db:
        db.algo("fastRP").run()  # so that the child need not write compiled code
        before = list(db.query(everything))
        done = subprocess.run(
            [*COMMAND, "query", "g.db", statement],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 1
        assert "disk" in done.stderr or "too large" in done.stderr
        assert list(db.query(everything)) == before
    assert is_sound("g.db")
    assert Path("v.csv").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["edges.txt", "g.db", "v.csv"]


def unprivileged(statement):
    """Root may write anywhere, unless it gives that right up."""
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("root needs util-linux's setpriv to be kept from writing")
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    return subprocess.run(
        [*prefix, *COMMAND, "query", "in/g.db", statement], capture_output=True, text=True, timeout=120
    )


@pytest.mark.parametrize("locked", ["in", "in/g.db"])
def test_a_read_only_graph_can_be_read_and_embedded_but_not_changed(locked):
    Path("in").mkdir()
    graph(ring(9), path="in/g.db").close()
    before = Path("in/g.db").read_bytes()
    Path(locked).chmod(0o555)
    for change in "delete().nodes()", "algo(line).params({samples: 1e15}).write({db: {property: 'v'}})":
        done = unprivileged(change)
        assert (done.returncode, "read-only" in done.stderr) == (1, True)
    assert unprivileged("n(1).e().n() as p return count(p)").stdout.split()[-1] == "2"
    assert unprivileged("algo(fastRP).params({}).write({file: {filename: 'v.csv'}})").returncode == 0
    assert len(read_vectors("v.csv")) == 9
    assert Path("in/g.db").read_bytes() == before
    Path(locked).chmod(0o755)


@pytest.mark.parametrize("locked", ["out", "out/v.csv"])
def test_a_read_only_output_is_found_before_training(locked):
    for folder in "in", "out":
        Path(folder).mkdir()
    graph(ring(9), path="in/g.db").close()
    Path("out/v.csv").write_text("old")
    Path(locked).chmod(0o555)
    done = unprivileged("algo(line).params({samples: 1e15}).write({file: {filename: 'out/v.csv'}})")
    assert (done.returncode, "cannot write out/v.csv" in done.stderr) == (1, True)
    assert [path.read_text() for path in Path("out").iterdir()] == ["old"]
    Path(locked).chmod(0o755)


@pytest.mark.parametrize("kept", [0.001, 0.5, 0.95])
def test_a_truncated_file_is_refused_untouched(stored, kept):
    os.truncate("g.db", int(kept * Path("g.db").stat().st_size))
    before = Path("g.db").read_bytes()
    with pytest.raises(graphalgo.StoreError, match="damaged or cut short"), graphalgo.connect("g.db") as db:
        db.query("insert().into(@default).nodes({})")
    assert Path("g.db").read_bytes() == before


WORKER = """
import sys, graphalgo
db, own = graphalgo.connect("g.db"), sys.argv[1]
for turn in range(int(sys.argv[2])):
    db.query("update().nodes(1).set({x: x + 1})")
    db.query("insert().into(@default).nodes({_id: $id})", id=(id_ := f"{own} {turn}"))
    db.query("insert().into(@default).edges({_from: $id, _to: 'n0'})", id=id_)
    assert db.algo("degree").params(ids=id_).run()[0]["degree"] == 1, "the projection is stale"
    db.query("algo(fastRP).params({dimension: 4}).write({db: {property: 'v'}})")
    next(db.stream("n().e().n() as p return p"))
"""


def test_four_processes_lose_no_write(stored):
    turns = len(seeds(4, 100))
    children = [subprocess.Popen([sys.executable, "-c", WORKER, name, str(turns)]) for name in "abcd"]
    assert [child.wait() for child in children] == [0] * 4
    with graphalgo.connect("g.db") as db:
        assert column(db, "find().nodes(1) as n return n.x") == [4 * turns]
        assert column(db, "find().edges() as e return count(e)") == [NODES + 4 * turns]
    assert is_sound("g.db")


THREADS_AND_FORKS = """
import concurrent.futures, multiprocessing, graphalgo

def count_and_embed(_=None):
    with graphalgo.connect("g.db") as db:
        db.query("update().nodes(1).set({x: x + 1})")
        return db.algo("line").params(samples=10_000, dimension=8).run().to_numpy("embedding_result").tobytes()

expected = count_and_embed()
with concurrent.futures.ThreadPoolExecutor(3) as threads:
    assert set(threads.map(count_and_embed, range(6))) == {expected}
with multiprocessing.get_context("fork").Pool(2) as children:
    assert set(children.map(count_and_embed, range(2))) == {expected}
"""


def test_threads_and_forked_children_use_connections_of_their_own(stored):
    subprocess.run([sys.executable, "-c", THREADS_AND_FORKS], check=True, timeout=300)
    assert column(graphalgo.connect("g.db"), "find().nodes(1) as n return n.x") == [9]


INTERRUPTED = """
import signal, sys, graphalgo
db = graphalgo.connect("g.db")
db.query("insert().into(@default).edges($loops) n(1).e().n() as p return p", loops=[{"_from": "n0", "_to": "n0"}] * 30)
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    db.query(sys.argv[1])
except KeyboardInterrupt:
    print(db.query("find().nodes() as n return sum(n.x) as x")[0]["x"])
"""


@pytest.mark.parametrize(
    "runaway",
    [
        "update().nodes({_id + 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!' =~ '(a+)+$'}).set({x: 1})",
        "n(1).e()[20].n() as p return count(p)",
        "find().nodes() as a find().nodes() as b find().nodes() as c with a, b, c return count(c)",
        "find().nodes() as a find().nodes() as b with a, b khop().src(b).depth(9999) as c return c",
    ],
)
def test_a_runaway_statement_can_be_stopped(stored, runaway):
    done = subprocess.run([sys.executable, "-c", INTERRUPTED, runaway], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("0\n", "")
