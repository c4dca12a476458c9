"""Ours beside other programs."""

import json
import os
import shutil
from pathlib import Path
from statistics import mean

import graphalgo
from benchmarks import programs
from benchmarks.datasets import BLOG, DATA, Dataset
from benchmarks.programs import GRAPHALGO, ORDERS, SAMPLES, SEEDS, measure, typical
from benchmarks.report import header, row

# Millions of samples: about the default budget, up to 100.
BUDGETS = {"cora": 14, "email_eu_core": 5, "ppi": 19, "wikipedia_pos": 24, "blogcatalog": 100, "dblp": 100,
           "youtube_77k": 100}  # fmt: skip


def compare(order, ours, our_f1, theirs, their_f1):
    row(
        order, "graphalgo", ours.seconds, round(ours.megabytes), our_f1, theirs.seconds / ours.seconds if theirs else ""
    )
    if theirs:
        row(order, "authors' C++", theirs.seconds, round(theirs.megabytes), their_f1(), 1)


def speed(options, folder):
    """BlogCatalog, 100M samples, from the edge file to a text file; ours is the median of 3."""
    header("order", "program", "seconds", "peak MB", "micro-F1", "speed")
    arcs, ours, theirs = programs.write_arcs(BLOG, folder / "arcs"), folder / "ours", folder / "theirs"
    for order in ORDERS:
        mine = typical([programs.embed(BLOG, ours, order, SAMPLES) for _ in SEEDS])
        other = options.line and programs.authors(options.line, arcs, theirs, order, SAMPLES)
        compare(order, mine, BLOG.score_file(ours), other, lambda: BLOG.score_file(theirs, " "))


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
    """Micro-F1, mean of 3 seeds."""
    header("graph", "samples", "order", "authors' C++", "graphalgo", "difference")
    output = folder / "vectors"
    for name, millions in BUDGETS.items():
        dataset, samples = Dataset(DATA / name), millions * 10**6
        for order in ORDERS:
            ours, theirs = [], []
            for seed in SEEDS:
                programs.embed(dataset, output, order, samples, seed=seed)
                ours.append(dataset.score_file(output))
                if options.line:
                    programs.authors(
                        options.line, programs.write_arcs(dataset, folder / "arcs", seed), output, order, samples
                    )
                    theirs.append(dataset.score_file(output, " "))
            gap = theirs and f"{mean(ours) - mean(theirs):+.2f}"
            row(name, f"{millions}M", order, mean(theirs) if theirs else "", mean(ours), gap or "")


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
