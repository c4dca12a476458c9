"""What needs more than a small machine: a GPU, or many cores."""

from statistics import mean

import graphalgo
from benchmarks.datasets import BLOG, DATA, Dataset
from benchmarks.peers import BUDGETS
from benchmarks.programs import DIMENSION, ORDERS, SAMPLES, SEEDS
from benchmarks.report import header, row
from graphalgo.engine import machine

_GPU_SAMPLES = 2_000_000_000


def _seconds(call, folder):
    """The algorithm from the graph's arrays to checked vectors: its tables and all copies to and from a GPU count."""
    return call.params(limit=0).write(file={"filename": folder / "none"})[0]["engineTime"]


def _has_gpu():
    try:
        return machine.available_gpu_memory()
    except graphalgo.Error as error:
        print(f"Left out: {error}")
        return False


def gpu(options, folder):
    """The --large graph on the GPU: LINE with 2,000M samples, and walks with the defaults."""
    if not options.large:
        print("Left out: give --large.")
    if not options.large or not _has_gpu():
        return
    header("algorithm", "negatives", "seconds", "M samples/s", "GB/s of rows")
    with graphalgo.connect() as db:
        db.load_edges(Dataset(options.large).edges)
        line = db.algo("line").params(device="cuda", samples=_GPU_SAMPLES)
        _seconds(line.params(samples=10**6), folder)
        for order in ORDERS:
            for negatives in (1, 5):
                seconds = _seconds(line.params(train_order=order, neg_num=negatives), folder)
                moved = (2 + negatives / 4) * DIMENSION * 4 * 2  # a tile has 16 rows for 64 negatives; read and written
                rate = _GPU_SAMPLES / seconds
                row(f"LINE, order {order}", negatives, seconds, round(rate / 1e6), round(rate * moved / 1e9))
        for name, bias in (("deepwalk", 1), ("node2vec", 0.25)):
            call = db.algo(name).params(device="cuda", p=bias, q=bias)
            _seconds(call.params(uuids=1), folder)
            row(f"{name}, p = q = {bias}", 5, _seconds(call, folder), "", "")


def gpu_quality(options, folder):
    """Micro-F1 with the defaults, mean of 3 seeds: on the GPU, and how far that is from the CPU's."""
    if not _has_gpu():
        return
    cases = {"LINE, order 1": ("line", {}), "LINE, order 2": ("line", {"train_order": 2}), "DeepWalk": ("deepwalk", {})}
    cases["node2vec, p = q = 0.25"] = "node2vec", {"p": 0.25, "q": 0.25}
    header("graph", *cases)
    for name in BUDGETS:
        dataset, cells = Dataset(DATA / name), []
        with graphalgo.connect() as db:
            db.load_edges(dataset.edges)
            for algorithm, given in cases.values():
                on_gpu, on_cpu = (
                    mean(
                        dataset.score(db.algo(algorithm).params(given, device=device, seed=seed).run())
                        for seed in SEEDS
                    )
                    for device in ("cuda", "cpu")
                )
                cells.append(f"{on_gpu:.1f} ({on_gpu - on_cpu:+.1f})")
        row(name, *cells)


def cores(options, folder):
    """LINE in first order, 100M samples, by threads: seconds, and the speed beside one thread's."""
    counts = [count for count in (1, 2, 4, 8, 16, 32, 64) if count <= machine.cores()]
    header("graph", *counts)
    for dataset in [BLOG, *([Dataset(options.large)] if options.large else [])]:
        with graphalgo.connect() as db:
            db.load_edges(dataset.edges)
            call = db.algo("line").params(samples=SAMPLES)
            _seconds(call.params(samples=10**6), folder)
            times = [_seconds(call.params(threads=count), folder) for count in counts]
        row(dataset.folder.name, *(f"{seconds:.1f} ({times[0] / seconds:.1f}x)" for seconds in times))
