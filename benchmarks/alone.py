"""Ours alone: threads, shapes and start-up."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path
from statistics import median

import graphalgo
from benchmarks import programs
from benchmarks.datasets import BLOG
from benchmarks.programs import GRAPHALGO, ORDERS, SAMPLES, SEEDS, measure, typical
from benchmarks.report import header, row


def threads(options, folder):
    """BlogCatalog, 100M samples: training alone, median of 3, on idle cores and with one kept busy."""
    header("order", "other program", "threads", "seconds", "speed", "digest")
    with graphalgo.connect() as db:
        db.load_edges(BLOG.edges)

        def train(order, count):
            given = json.loads(programs.params(order, SAMPLES, threads=count))
            seconds = db.algo("line").params(given).write(file={"filename": folder / "v.npz"})[0]["engineTime"]
            return seconds, hashlib.sha256((folder / "v.npz").read_bytes()).hexdigest()[:8]

        for order in ORDERS:
            for load, counts in (("none", (1, 2, 3, 8)), ("busy", (1, 2))):
                with subprocess.Popen([sys.executable, "-c", "while True: pass" if load == "busy" else ""]) as other:
                    try:
                        runs = [{count: train(order, count) for count in counts} for _ in SEEDS]
                    finally:
                        other.kill()
                seconds = {count: median(run[count][0] for run in runs) for count in counts}
                for count in counts:
                    row(
                        order,
                        load,
                        count,
                        seconds[count],
                        seconds[1] / seconds[count],
                        " ".join({run[count][1] for run in runs}),
                    )


def shapes(options, folder):
    """BlogCatalog, second order, 30M samples: millions of samples a second, by dimension and negatives."""
    negatives = (0, 1, 5, 10, 20)
    header("dimension", *(f"neg_num {count}" for count in negatives))
    with graphalgo.connect() as db:
        db.load_edges(BLOG.edges)

        def rate(dimension, count):
            given = json.loads(programs.params(2, 30_000_000, dimension=dimension, neg_num=count, limit=0))
            return round(30 / db.algo("line").params(given).write(file={"filename": folder / "v"})[0]["engineTime"])

        for dimension in (20, 64, 100, 128, 256):
            row(dimension, *(rate(dimension, count) for count in negatives))


def startup(options, folder):
    """Whole processes, median of 11."""
    header("command", "seconds", "peak MB")
    stored, examples = folder / "roads.db", Path(__file__).parents[1] / "examples"
    measure(GRAPHALGO, "run", stored, examples / "communities.gql")
    example = (
        "algo(line).params({edge_schema_property: '@knows.strength', dimension: 20, train_total_num: 10,"
        " train_order: 1, learning_rate: 0.01, min_learning_rate: 0.0001, neg_number: 5, limit: 100}) as e return e"
    )
    for name, command in {
        "`sqlite-utils --help`": [Path(GRAPHALGO).with_name("sqlite-utils"), "--help"],
        "`graphalgo --help`": [GRAPHALGO, "--help"],
        "`python -c 'import numba'`": [sys.executable, "-c", "import numba"],
        "`graphalgo query`, LINE on a stored graph of 24 nodes": [GRAPHALGO, "query", stored, example],
        "`graphalgo run`, building that graph in memory first": [
            GRAPHALGO,
            "run",
            ":memory:",
            examples / "communities.gql",
        ],
    }.items():
        cost = typical([measure(*command) for _ in range(11)])
        row(name, cost.seconds, round(cost.megabytes))
    cost = measure("env", f"NUMBA_CACHE_DIR={folder / 'cache'}", GRAPHALGO, "query", stored, example)
    row("the same query with an empty compile cache, once", cost.seconds, round(cost.megabytes))
