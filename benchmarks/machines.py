"""What needs a machine with many cores."""

import graphalgo
from benchmarks.datasets import BLOG, Dataset
from benchmarks.programs import SAMPLES
from benchmarks.report import header, row
from graphalgo.engine import machine


def _seconds(call, folder):
    """The algorithm from the graph's arrays to checked vectors, its tables included."""
    return call.params(limit=0).write(file={"filename": folder / "none"})[0]["engineTime"]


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
