"""Prints each benchmark as a Markdown table. A peer whose path is not given is left out."""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean, median

import graphalgo
from benchmarks import programs
from benchmarks.datasets import DATA, Dataset
from benchmarks.programs import GRAPHALGO, Cost, measure

ORDERS, SEEDS, SAMPLES = (1, 2), range(3), 100_000_000
# Millions of samples: about the default budget, up to 100.
BUDGETS = {"cora": 14, "email_eu_core": 5, "ppi": 19, "wikipedia_pos": 24, "blogcatalog": 100, "dblp": 100,
           "youtube_77k": 100}  # fmt: skip
BLOG = Dataset(DATA / "blogcatalog")


def row(*cells):
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def header(*names):
    row(*names)
    row(*["---"] * len(names))


def typical(costs):
    return Cost(median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def compare(order, ours, our_f1, theirs, their_f1):
    row(
        order, "graphalgo", ours.seconds, round(ours.megabytes), our_f1, theirs.seconds / ours.seconds if theirs else ""
    )
    if theirs:
        row(order, "authors' C++", theirs.seconds, round(theirs.megabytes), their_f1(), 1)


def speed(options, folder):
    """BlogCatalog, 100M samples, from the edge file to a text file; median of 3, taken in turns."""
    header("order", "program", "seconds", "peak MB", "micro-F1", "speed")
    arcs, ours, theirs = programs.write_arcs(BLOG, folder / "arcs"), folder / "ours", folder / "theirs"
    for order in ORDERS:
        mine, others = [], []
        for _ in SEEDS:
            mine.append(programs.embed(BLOG, ours, order, SAMPLES))
            others += [programs.authors(options.line, arcs, theirs, order, SAMPLES)] if options.line else []
        compare(
            order,
            typical(mine),
            BLOG.score_file(ours),
            others and typical(others),
            lambda: BLOG.score_file(theirs, " "),
        )


def large(options, folder):
    """The --large graph, 100M samples: stored graph to a float[] property, beside text to binary vectors."""
    if not options.large:
        print("Left out: give --large.")
        return
    dataset, loaded, stored, theirs = Dataset(options.large), folder / "loaded.db", folder / "run.db", folder / "theirs"
    header("order", "program", "seconds", "peak MB", "micro-F1", "speed")
    cost = measure(GRAPHALGO, "load", loaded, "--edges", dataset.edges)
    row("", "graphalgo load, once", cost.seconds, round(cost.megabytes), "", "")
    arcs = options.line and programs.write_arcs(dataset, folder / "arcs")
    for order in ORDERS:
        shutil.copy(loaded, stored)
        statement = (
            f"algo(line).params({programs.params(order, SAMPLES)}).write({{db: {{property: 'v', type: 'float[]'}}}})"
        )
        cost = measure(GRAPHALGO, "query", stored, statement)
        with graphalgo.connect(stored) as db:
            rows = db.query("find().nodes({_id in $ids}) as n return n._id as id, n.v as v", ids=list(dataset.labels))
        other = options.line and programs.authors(options.line, arcs, theirs, order, SAMPLES, text=False)
        score = dataset.micro_f1({found["id"]: found["v"] for found in rows})
        compare(order, cost, score, other, lambda: dataset.micro_f1(programs.read_binary(theirs, dataset.labels)))


def quality(options, folder):
    """Micro-F1, mean of 3 seeds: at the authors' learning rate, and at our default."""
    header("graph", "samples", "order", "authors' C++", "graphalgo", "difference", "graphalgo, default rate")
    output = folder / "vectors"
    for name, millions in BUDGETS.items():
        dataset, samples = Dataset(DATA / name), millions * 10**6
        for order in ORDERS:
            same, default, theirs = [], [], []
            for seed in SEEDS:
                for scores, rate in ((same, programs.LEARNING_RATE), (default, None)):
                    programs.embed(dataset, output, order, samples, seed=seed, learning_rate=rate)
                    scores.append(dataset.score_file(output))
                if options.line:
                    programs.authors(
                        options.line, programs.write_arcs(dataset, folder / "arcs", seed), output, order, samples
                    )
                    theirs.append(dataset.score_file(output, " "))
            gap = theirs and f"{mean(same) - mean(theirs):+.2f}"
            row(name, f"{millions}M", order, mean(theirs) if theirs else "", mean(same), gap or "", mean(default))


def grape(options, folder):
    """BlogCatalog: training time to reach the F1 that GRAPE has after 20 epochs; means of 3 seeds."""
    if not options.grape:
        print("Left out: give --grape.")
        return
    header("order", "program", "training seconds", "micro-F1", "share of GRAPE's time")
    arcs, output = programs.write_arcs(BLOG, folder / "arcs"), folder / "vectors"
    os.environ["RAYON_NUM_THREADS"] = str(programs.THREADS)
    with graphalgo.connect() as db:
        db.load_edges(BLOG.edges)

        def theirs(order, seed):
            measure(
                options.grape,
                Path(__file__).with_name("run_grape.py"),
                arcs,
                output,
                order,
                20,
                programs.DIMENSION,
                seed,
            )
            return float(Path(f"{output}.seconds").read_text()), BLOG.score_file(output)

        def ours(order, seed, samples):
            given = json.loads(programs.params(order, samples, seed=seed, learning_rate=None))
            return db.algo("line").params(given).write(file={"filename": output})[0]["engineTime"], BLOG.score_file(
                output
            )

        for order in ORDERS:
            limit, goal = map(mean, zip(*(theirs(order, seed) for seed in SEEDS), strict=True))
            row(order, "GRAPE, 20 epochs", limit, goal, 1)
            for millions in range(10, 100, 2):
                runs = [ours(order, seed, millions * 10**6) for seed in SEEDS]
                seconds, score = map(mean, zip(*runs, strict=True))
                if score >= goal:
                    break
            row(order, f"graphalgo, {millions}M samples", seconds, score, seconds / limit)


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


def main():
    benchmarks = {job.__name__: job for job in (startup, speed, large, threads, grape, quality)}
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(benchmarks)}; none runs all")
    parser.add_argument("--line", type=Path, help="the LINE authors' compiled program")
    parser.add_argument("--grape", type=Path, help="a Python that has ensmallen")
    parser.add_argument("--large", type=Path, help="a folder with edges.tsv and labels.tsv of a large graph")
    options = parser.parse_args()
    if set(options.names) - set(benchmarks):
        parser.error(f"choose from {', '.join(benchmarks)}")
    if not BLOG.folder.exists() and options.names != ["startup"]:
        parser.error(f"{BLOG.folder} is missing; set GRAPHALGO_DATA to the folder of labelled graphs")
    for name in options.names or benchmarks:
        print(f"\n## {name}\n\n{benchmarks[name].__doc__}\n")
        with tempfile.TemporaryDirectory() as folder:
            programs.warm_up(Path(folder))
            benchmarks[name](options, Path(folder))


if __name__ == "__main__":
    main()
