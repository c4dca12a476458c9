"""LINE and NetSMF on Dask workers, beside the same runs in one process."""

import hashlib
import json
from pathlib import Path
from statistics import mean
from unittest import mock

import graphalgo
from benchmarks.datasets import DATA, Dataset
from benchmarks.loopback import loopback
from benchmarks.programs import GRAPHALGO, ORDERS, SAMPLES, SEEDS, THREADS, measure
from benchmarks.report import header, row
from graphalgo.kernels.skipgram import trainer

ROUNDS = 150
VISITS = 32, 64, 128


def _stored(dataset, folder):
    path = folder / f"{dataset.folder.name}.db"
    measure(GRAPHALGO, "load", path, "--edges", dataset.edges)
    return path


def _run(stored, algorithm, params):
    """The cost from the stored graph to a file, and the file's digest."""
    output = stored.with_suffix(".npz")
    statement = f"algo({algorithm}).params({json.dumps(params)}).write({{file: {{filename: '{output}'}}}})"
    cost = measure(GRAPHALGO, "query", stored, statement)
    with output.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    output.unlink()
    return cost, digest


def _moved(cluster):
    """The bytes that workers have received from each other since this was last asked."""

    def received(dask_worker):
        log = dask_worker.transfer_incoming_log
        return sum(log.pop()["total"] for _ in range(len(log)))

    return sum(cluster.client.run(received).values())


def _peak(process):
    """In MB, on Linux."""
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def _estimate(stored, algorithm, params):
    with graphalgo.connect(stored) as db:
        return db.algo(algorithm).params(params).estimate()[0]


def _speed(options, folder, jobs):
    if not options.large:
        return
    stored = _stored(Dataset(options.large), folder)
    header("job", "2 threads, s", "2 workers, s", "ratio", "same bytes", "GB moved", "by the formula")
    with loopback(folder) as cluster:
        cluster.add_workers(THREADS)
        for name, (algorithm, params) in jobs.items():
            ways = params | {"threads": THREADS}, params | {"threads": THREADS, "cluster": cluster.address}
            runs = [[_run(stored, algorithm, way) for way in ways] for _ in range(2)]
            alone, spread = (min(cost.seconds for cost, _ in way) for way in zip(*runs, strict=True))
            same = len({digest for both in runs for _, digest in both}) == 1
            expected = _estimate(stored, algorithm, ways[1])["moved_bytes"]
            row(name, alone, spread, spread / alone, same, _moved(cluster) / len(runs) / 1e9, expected / 1e9)


def cluster_netsmf(options, folder):
    """The large graph, as whole processes from the stored graph to an npz file: the better of 2 runs."""
    _speed(options, folder, {"NetSMF": ("netsmf", {})})


def cluster_line(options, folder):
    """The same for LINE, with 100M samples."""
    _speed(
        options, folder, {f"order {order}": ("line", {"samples": SAMPLES, "train_order": order}) for order in ORDERS}
    )


def _memory(dataset, params, folder):
    header("one process", "limit", "largest worker", "client", "estimate", "same bytes", "GB moved", "by the formula")
    stored, params = _stored(dataset, folder), params | {"threads": THREADS}
    alone, expected = _run(stored, "netsmf", params)
    with loopback(folder) as cluster:
        cluster.add_workers(4, memory=f"{alone.megabytes / 3:.0f}MB")
        params |= {"cluster": cluster.address}
        (client, digest), estimate = _run(stored, "netsmf", params), _estimate(stored, "netsmf", params)
        peaks = alone.megabytes, alone.megabytes / 3, max(map(_peak, cluster.workers.values())), client.megabytes
        moved = _moved(cluster) / 1e9, estimate["moved_bytes"] / 1e9
        row(*map(round, peaks), estimate["worker_memory_bytes"] // 10**6, digest == expected, *moved)
    print(f"\nIt took {alone.seconds:.0f} s in one process, and {client.seconds:.0f} s on the workers.")


def cluster_memory(options, folder):
    """NetSMF of the large graph on 4 workers, each limited to a third of the peak of one process. Sizes in MB."""
    if options.large:
        _memory(Dataset(options.large), {}, folder)


def cluster_sparsifier(options, folder):
    """The same for YouTube's 77K nodes, with so many rounds that the sparsifier is most of the memory."""
    _memory(Dataset(DATA / "youtube_77k"), {"rounds": ROUNDS}, folder)


def cluster_visits(options, folder):
    """F1 of LINE when a sweep gives each node more samples than usual, so that fewer bytes would move."""
    header("graph", "order", "usual", *VISITS)
    for name, samples, seeds in (("cora", None, SEEDS), ("dblp", SAMPLES, SEEDS[:1])):
        dataset = Dataset(DATA / name)
        with graphalgo.connect() as db:
            db.load_edges(dataset.edges)
            for order in ORDERS:
                calls = [db.algo("line").params(train_order=order, samples=samples, seed=seed) for seed in seeds]
                scores = [mean(dataset.score(call.run()) for call in calls)]
                for visit in VISITS:
                    with mock.patch.object(trainer, "sweep_count", _sweeps_of(visit)):
                        scores.append(mean(dataset.score(call.run()) for call in calls))
                row(name, order, *(f"{score:.1f}" for score in scores))


def _sweeps_of(visit):
    return lambda lesson, rows, *_, **__: round(lesson.samples / (visit * rows))


JOBS = cluster_netsmf, cluster_line, cluster_memory, cluster_sparsifier, cluster_visits
