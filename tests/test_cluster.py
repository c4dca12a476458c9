"""LINE and NetSMF on a real scheduler and real worker processes."""

import json
import socket
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import psutil
import pytest
from distributed import get_task_stream
from matrices import QUIET, communities
from support import cliques, embed, graph, read_vectors, ring, same, write

import graphalgo
from benchmarks.loopback import DEADLINE, loopback, wait_until
from graphalgo.algorithms import CSR
from graphalgo.algorithms.line import LINE
from graphalgo.algorithms.netsmf import NETSMF
from graphalgo.cluster import connection, local, remote, workers_for
from graphalgo.kernels import spool, team
from graphalgo.kernels.skipgram import corpus, groups, trainer
from graphalgo.kernels.spool import Spool

NETWORK = communities(6000)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """Dask looks for spare copies to drop far more often than it usually does. One worker has two threads, and one
    spills all that it has."""
    eager = {"DASK_DISTRIBUTED__SCHEDULER__ACTIVE_MEMORY_MANAGER__INTERVAL": "100ms"}
    with loopback(tmp_path_factory.mktemp("cluster"), **eager) as started:
        started.add_workers(1, threads=2)
        started.add_workers(1, DASK_DISTRIBUTED__WORKER__MEMORY__TARGET="0.00001")
        yield started


@pytest.fixture
def cluster(running, monkeypatch):
    """Three workers. Whatever a test does, it must leave nothing on them."""
    monkeypatch.setattr(team, "_REPORT_SECONDS", 0)
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 120)
    running.add_workers(3 - sum(process.poll() is None for process in running.workers.values()))
    yield running
    wait_until(lambda: not running.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))
    left = lambda dask_worker: len(dask_worker.state.tasks) + len(dask_worker.data)  # noqa: E731
    wait_until(lambda: not any(running.client.run(left).values()))


def bytes_of(algorithm, network, job=QUIET, **params):
    return np.asarray(algorithm.run(network, algorithm.params(**params), job)).tobytes()


def scattered_pairs():
    """Many components, and nodes with no edge."""
    ends = np.random.default_rng(0).integers(5000, size=(2, 2500))
    return CSR.from_edges(5000, *ends[:, ends[0] != ends[1]])


@pytest.mark.parametrize(
    ("algorithm", "network", "params"),
    [
        (NETSMF, NETWORK, {"rounds": 2, "dimension": 40}),
        (NETSMF, NETWORK, {"window": 1, "dimension": 8, "propagate": False}),
        (NETSMF, scattered_pairs(), {"rounds": 2, "dimension": 8}),
        (NETSMF, communities(700), {"dimension": 8}),
        (NETSMF, communities(20), {"rounds": 9}),
        (LINE, NETWORK, {"samples": 300_000, "dimension": 20}),
        (LINE, scattered_pairs(), {"samples": 20_000, "dimension": 7, "train_order": 3}),
        (LINE, communities(20), {"samples": 2000, "train_order": 2}),
    ],
    ids=["sampled", "window 1", "components", "exact", "tiny", "first order", "both orders", "one block"],
)
def test_the_bytes_are_those_of_one_machine(cluster, algorithm, network, params):
    assert bytes_of(algorithm, network, cluster=cluster.address, **params) == bytes_of(algorithm, network, **params)


def test_a_warm_start_is_sent_to_the_workers(cluster):
    start = np.random.default_rng(0).normal(size=(NETWORK.n, 8)).astype(np.float32)
    start[::3] = np.nan
    job, params = replace(QUIET, start=start), {"samples": 10_000, "dimension": 8}
    assert bytes_of(LINE, NETWORK, job, cluster=cluster.client, **params) == bytes_of(LINE, NETWORK, job, **params)


def test_pairs_from_walks_come_a_chunk_at_a_time(cluster, monkeypatch):
    monkeypatch.setattr(corpus, "_FEWEST_PAIRS", 1)
    network, params = communities(600), {"samples": 30_000, "depth": 2, "dimension": 8}
    assert bytes_of(LINE, network, cluster=cluster.client, **params) == bytes_of(LINE, network, **params)


@pytest.mark.parametrize(("algorithm", "params"), [(NETSMF, {"rounds": 1}), (LINE, {"samples": 30_000})])
def test_small_workers_take_smaller_pieces(cluster, monkeypatch, algorithm, params):
    monkeypatch.setattr(remote, "_UNSPILLED", 0)
    monkeypatch.setattr(remote, "_LEAST_ROOM", 800_000)
    params = params | {"dimension": 64}
    assert bytes_of(algorithm, NETWORK, cluster=cluster.client, **params) == bytes_of(algorithm, NETWORK, **params)


@pytest.mark.parametrize(
    ("algorithm", "params", "share", "first", "usual"),
    [
        (NETSMF, {"rounds": 2, "dimension": 8}, 0.5, "randomise", "sparse_product"),
        (NETSMF, {"rounds": 2, "dimension": 8}, 0.7, "randomise", "sparse_product"),
        (LINE, {"samples": 300_000, "dimension": 8, "train_order": 2}, 0.6, "begin", "meet"),
    ],
    ids=["factorising", "propagating", "training"],
)
def test_a_killed_worker_costs_only_the_last_steps(cluster, algorithm, params, share, first, usual):
    client, killed = cluster.client, []

    def kill_a_worker(done, total):
        if done > share * total and not killed:
            made = {address: [key for key in keys if "graphalgo" in key] for address, keys in client.has_what().items()}
            busiest = max(made, key=lambda address: sum(key.split("-")[0].islower() for key in made[address]))
            killed.append(cluster.workers[cluster.present()[busiest]["name"]])
            killed[0].kill()
            killed[0].wait()

    with get_task_stream(client) as stream:
        found = bytes_of(algorithm, NETWORK, replace(QUIET, progress=kill_a_worker), cluster=client, **params)
    assert killed
    assert found == bytes_of(algorithm, NETWORK, **params)
    runs = Counter(task["key"] for task in stream.data)
    assert {count for key, count in runs.items() if key.startswith(f"graphalgo_{first}-")} == {1}
    repeats = [count - 1 for key, count in runs.items() if key.startswith(f"graphalgo_{usual}-")]
    assert sum(repeats) < len(repeats) / 2


@pytest.mark.parametrize(("algorithm", "params"), [(NETSMF, {"samples": 10**14}), (LINE, {"samples": 10**14})])
def test_ctrl_c_stops_the_tasks_that_are_running(cluster, algorithm, params):
    def interrupt(done, total):
        if any(cluster.client.run(lambda dask_worker: len(dask_worker.active_keys)).values()):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bytes_of(algorithm, communities(100), replace(QUIET, progress=interrupt), cluster=cluster.client, **params)


@pytest.mark.parametrize(("algorithm", "params"), [(NETSMF, {"rounds": 1}), (LINE, {"samples": 100_000})])
def test_progress_rises_to_the_end(cluster, algorithm, params):
    heard = []
    job = replace(QUIET, progress=lambda done, total: heard.append(done / total))
    bytes_of(algorithm, NETWORK, job, cluster=cluster.client, dimension=8, **params)
    assert heard == sorted(heard)
    assert np.diff([0, *heard, 1]).max() < 0.35
    assert heard[-1] <= 1


def test_the_scheduler_forgets_steps_that_are_secure(cluster, monkeypatch):
    monkeypatch.setattr(trainer, "_LONGEST_LEG", 3)

    def meetings(dask_scheduler):
        return sum(key.startswith("graphalgo_meet-") for key in dask_scheduler.tasks)

    def check(done, total):
        if done > 0.9 * total:
            wait_until(lambda: cluster.client.run_on_scheduler(meetings) <= 4 * 3 * 2)  # of 8 sweeps x 3 x 2
            checked.append(done)

    checked = []
    bytes_of(
        LINE, communities(600), replace(QUIET, progress=check), cluster=cluster.client, samples=38_000, dimension=8
    )
    assert checked


def test_divergence_on_a_worker_is_the_usual_error(cluster):
    with pytest.raises(graphalgo.AlgorithmError, match=r"diverged at learning_rate 0\.99"):
        embed(graph("a b 3 / b c 1 / c d 4"), samples=10**12, learning_rate=0.99, cluster=cluster.client)


def test_every_mode_reads_the_result_a_block_at_a_time(cluster, monkeypatch):
    db = graph(ring(300), nodes="z")
    call = db.algo("netsmf").params(dimension=8, cluster=cluster.client)
    expected, _ = embed(db, "netsmf", dimension=8)
    monkeypatch.delattr(Spool, "__array__")
    (task,) = call.write(file={"filename": "v.csv"}, db={"property": "vector", "type": "float[]"})
    assert cluster.address in json.dumps(task["params"])
    assert same(read_vectors("v.csv"), expected)
    stored = db.query("find().nodes() as n return n{vector}").to_numpy("vector")
    assert np.array_equal(stored, list(expected.values()))
    assert np.array_equal([row["embedding_result"] for row in call.stream()], stored)
    assert cluster.client.status == "running"


@pytest.mark.parametrize("name", ["line", "netsmf"])
def test_the_estimate_is_for_each_worker(cluster, name):
    call = graph(ring(20_000)).algo(name)
    (alone,), (spread,) = call.estimate(), call.params(cluster=cluster.address).estimate()
    assert (spread["workers"], spread["worker_limit_bytes"], spread["work"]) == (3, 8 * 10**9, alone["work"])
    assert spread["memory_bytes"] < alone["memory_bytes"]
    assert 4 * 128 * 20_000 / 3 < spread["worker_memory_bytes"] < spread["moved_bytes"]


@pytest.mark.parametrize("name", ["line", "netsmf"])
def test_workers_that_are_too_small_are_refused(cluster, monkeypatch, name):
    monkeypatch.setattr(remote, "_LIBRARIES", 7 * 10**9)
    with pytest.raises(graphalgo.AlgorithmError, match=r"limit of at least 8\.75 GB, and one has 8\.00 GB"):
        embed(graph(cliques()), name, cluster=cluster.client)


@pytest.mark.parametrize(
    ("version", "message"), [(None, "has no graphalgo"), ("0.0.1", r"has graphalgo 0\.0\.1, and the client has")]
)
def test_a_worker_needs_the_same_graphalgo(cluster, version, message):
    name, odd = "graphalgo.cluster.task", min(cluster.present())

    def pretend():
        import types

        sys.modules["real task"] = __import__(name, fromlist=["release"])
        sys.modules[name] = version and types.SimpleNamespace(release=lambda: version)

    cluster.client.run(pretend, workers=[odd])
    try:
        with pytest.raises(graphalgo.AlgorithmError, match=f"the worker {odd} {message}"):
            embed(graph(cliques()), cluster=cluster.address)
    finally:
        cluster.client.run(lambda: sys.modules.update({name: sys.modules.pop("real task")}), workers=[odd])


def test_a_local_cluster_listens_on_loopback_alone_and_ends_with_the_run():
    me = psutil.Process()
    before = me.children(recursive=True)
    with workers_for("local", 2) as workers:
        started = [child for child in me.children(recursive=True) if child not in before]
        listening = [one for process in [me, *started] for one in process.net_connections() if one.status == "LISTEN"]
        assert workers.count == 2
        assert {one.laddr.ip for one in listening} == {"127.0.0.1"}
    assert [process.is_running() for process in started] == [False, False]


def test_a_script_with_no_main_guard_can_start_a_local_cluster():
    write(cliques().replace(" / ", "\n"))
    script = """import graphalgo
print("once")
with graphalgo.connect() as db:
    db.load_edges("edges.txt")
    db.query("algo(line).params({cluster: 'local', threads: 1, samples: 5000}).write({file: {filename: 'v.csv'}})")
"""
    done = subprocess.run([sys.executable, write(script, "job.py")], capture_output=True, text=True, timeout=DEADLINE)
    assert (done.returncode, done.stdout, done.stderr) == (0, "once\n", "")
    assert same(read_vectors("v.csv"), embed(graph(cliques()), samples=5000)[0])


@pytest.mark.parametrize("silent", [False, True])
def test_an_unreachable_scheduler(monkeypatch, silent):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if silent:
            held.listen()
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(graphalgo.AlgorithmError, match=f"no Dask scheduler could be reached at '{address}'"):
            embed(graph(cliques()), cluster=address)


def test_tls_needs_a_certificate(cluster):
    with pytest.raises(graphalgo.AlgorithmError, match="this client has no certificate"):
        embed(graph(cliques()), cluster=cluster.address.replace("tcp:", "tls:"))


def test_a_scheduler_without_workers(monkeypatch):
    monkeypatch.setattr(connection, "_FIRST_WORKER_SECONDS", 0.1)
    with local.started(0) as empty, pytest.raises(graphalgo.AlgorithmError, match="has no workers"):
        embed(graph(cliques()), cluster=empty)


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("netmf", "local", "netmf has no cluster form"),
        ("deepwalk", "local", "deepwalk has no cluster form"),
        ("line", "", "must be 'local' or like"),
        ("line", "tcp://127.0.0.1", "must be 'local' or like"),
        ("line", 4, "cluster must be"),
    ],
)
def test_wrong_clusters(name, given, message):
    with pytest.raises(graphalgo.ParameterError, match=message):
        embed(graph(cliques()), name, cluster=given)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(graphalgo.Error, match=r"pip install .dask\[distributed\]"):
        embed(graph(cliques()), cluster="local")


@pytest.mark.parametrize("count", [4, 8, 64])
def test_all_groups_meet_and_each_place_keeps_one(count):
    seated = groups.seatings(count)
    assert sorted(meeting for step in seated for meeting in step) == list(combinations(range(count), 2))
    for before, after in pairwise(seated):
        assert sorted(group for meeting in after for group in meeting) == list(range(count))
        assert all(set(one) & set(other) for one, other in zip(before, after, strict=True))


def test_a_spool_gives_back_its_rows_in_order(monkeypatch):
    monkeypatch.setattr(spool, "_SHELF_BYTES", 100)
    rng, found, expected = np.random.default_rng(0), Spool(100, 3), np.zeros((100, 3), np.float32)
    for rows in np.array_split(rng.permutation(100)[:80], 7):
        found[rows] = expected[rows] = rng.random((len(rows), 3), np.float32)
    for rows in (slice(None), slice(7, 61), slice(99, 200), slice(5, 5), slice(0, 8)):
        assert np.array_equal(found[rows], expected[rows])
