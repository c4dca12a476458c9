"""Ours alone: threads, shapes, modes and start-up."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path
from statistics import median

import graphalgo
from benchmarks import programs
from benchmarks.datasets import BLOG, DATA, Dataset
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


def modes(options, folder):
    """cnr2000 (326K nodes, 2.8M edges), 1M samples, so that what is timed is everything but training."""
    header("job", "seconds", "peak MB")
    edges, stored = Dataset(DATA / "cnr2000_unlabelled").edges, folder / "graph.db"
    algo = f"algo(line).params({programs.params(1, 10**6)})"

    def query(ending, *more):
        return [GRAPHALGO, "query", stored, algo + ending, *more]

    def python(code):
        return [sys.executable, "-c", f"import graphalgo; db = graphalgo.connect({str(stored)!r}); {code}"]

    for name, command in {
        "`load`": [GRAPHALGO, "load", stored, "--edges", edges],
        "`.estimate()`": query(".estimate()"),
        "file writeback, csv": query(f".write({{file: {{filename: '{folder / 'v.csv'}'}}}})"),
        "file writeback, npz": query(f".write({{file: {{filename: '{folder / 'v.npz'}'}}}})"),
        "property writeback, `string`": query(".write({db: {property: 's'}})"),
        "property writeback, `float[]`": query(".write({db: {property: 'f', type: 'float[]'}})"),
        "direct return, as a table": query(" as e return e"),
        "direct return, as jsonl": query(" as e return e", "--format", "jsonl"),
        "stream through `where`, as csv": query(".stream() as e where e._uuid > 0 return e", "--format", "csv"),
        "Python, `to_numpy`": python(f"db.query({algo + ' as e return e'!r}).to_numpy('embedding_result')"),
        "Python, a stream of dicts": python(f"sum(1 for _ in db.stream({algo + '.stream() as e return e'!r}))"),
        "Python, the `float[]` back to numpy": python("db.query('find().nodes() as n return n{f}').to_numpy('f')"),
        "Python, the `string` back to numpy": python("db.query('find().nodes() as n return n{s}').to_numpy('s')"),
    }.items():
        cost = measure(*command)
        row(name, cost.seconds, round(cost.megabytes))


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
