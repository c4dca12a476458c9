"""DeepWalk, node2vec, walks, LINE's depth and FastRP, beside their peers."""

import json
import os
from collections import deque
from pathlib import Path
from statistics import mean

import numpy as np
from scipy import sparse

import graphalgo
from benchmarks.datasets import BLOG, DATA, Dataset
from benchmarks.programs import DIMENSION, GRAPHALGO, SAMPLES, SEEDS, THREADS, measure, typical
from benchmarks.report import header, row
from benchmarks.run_walkers import LENGTH, WALKS, best_seconds
from graphalgo.algorithms import Job
from graphalgo.algorithms import fastrp as fast
from graphalgo.algorithms.random_walk import BiasedParams, random_walk

YOUTUBE = Dataset(DATA / "youtube_77k")
_PEER = Path(__file__).with_name("run_walkers.py")
_JOB = Job(THREADS, lambda done, total: None, lambda text: None)


def _plain_edges(dataset, folder):
    (folder / "plain.edg").write_text("".join(f"{edge['_from']}\t{edge['_to']}\n" for edge in dataset.rows("edges")))
    os.environ["RAYON_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = str(THREADS)
    return folder / "plain.edg"


def node2vec(options, folder):
    """10 walks of 80, window 10, whole processes from the edge file to a text file. Ours is the median of 3 seeds."""
    header("graph", "p = q", "program", "seconds", "peak MB", "micro-F1", "times our time")
    output = folder / "vectors"
    for dataset, bias in ((BLOG, 0.25), (BLOG, 1), (YOUTUBE, 1)):
        edges, costs, scores = _plain_edges(dataset, folder), [], []
        for seed in SEEDS:
            given = json.dumps({"p": bias, "q": bias, "seed": seed, "threads": THREADS})
            costs.append(measure(GRAPHALGO, "embed", edges, "-o", output, "--algorithm", "node2vec", "--params", given))
            scores.append(dataset.score_file(output))
        ours, case = typical(costs), (dataset.folder.name, str(bias))
        row(*case, "graphalgo", ours.seconds, round(ours.megabytes), mean(scores), 1)
        if not options.pecanpy:
            continue
        mode = "FirstOrderUnweighted" if bias == 1 else "SparseOTF"
        flags = ["--input", edges, "--output", output, "--mode", mode, "--p", bias, "--q", bias, "--workers", THREADS]
        peers = {"PecanPy": [options.pecanpy.with_name("pecanpy"), *flags]}
        if bias != 1:
            peers["fastnode2vec"] = [options.pecanpy, _PEER, "fastnode2vec", edges, output, bias]
        for name, command in peers.items():
            cost = measure(*command)
            score = dataset.score_file(output, " ")
            row(*case, name, cost.seconds, round(cost.megabytes), score, cost.seconds / ours.seconds)


def walks(options, folder):
    """10 walks of 80 from each node, from a graph in memory to arrays: millions of steps a second, best of 3."""
    peers = {"pecanpy": options.pecanpy, "grape": options.grape}
    header("graph", "p = q", "graphalgo", "PecanPy", "GRAPE")
    for dataset in (BLOG, YOUTUBE):
        edges, graph = _plain_edges(dataset, folder), dataset.csr()
        millions = graph.n * WALKS * (LENGTH - 1) / 1e6
        for bias in (1, 0.25, 4):

            def walk(graph=graph, bias=bias):
                made = random_walk(graph, BiasedParams(walk_length=LENGTH, walk_num=WALKS, p=bias, q=bias), _JOB)
                deque(made.make(range(made.count)), 0)

            rates = [round(millions / best_seconds(walk), 1)]
            for name, python in peers.items():
                python and measure(python, _PEER, name, edges, folder / "seconds", bias)
                rates.append(round(millions / float((folder / "seconds").read_text()), 1) if python else "")
            row(dataset.folder.name, str(bias), *map(str, rates))


def depth(options, folder):
    """LINE's micro-F1 by `depth`, at 100M samples."""
    depths = (1, 2, 5, 10)
    header("graph", "order", *(f"depth {steps}" for steps in depths))
    for dataset in (Dataset(DATA / "dblp"), YOUTUBE):
        with graphalgo.connect() as db:
            db.load_edges(dataset.edges)
            for order in (1, 2):
                call = db.algo("line").params(train_order=order, samples=SAMPLES)
                row(dataset.folder.name, order, *(dataset.score(call.params(depth=steps).run()) for steps in depths))


def fastrp(options, folder):
    """cnr2000, from arrays to an array, best of 3."""
    header("program", "seconds", "times our time")
    graph = Dataset(DATA / "cnr2000_unlabelled").csr()

    def plain():
        rng, s = np.random.default_rng(0), graph.n**0.5
        adjacency = sparse.csr_array((graph.weights.astype(np.float32), graph.indices, graph.indptr))
        step = sparse.diags_array(1 / np.maximum(adjacency.sum(axis=1), 1e-30)) @ adjacency
        level = sparse.random_array((graph.n, DIMENSION), density=1 / s, format="csr", dtype=np.float32, rng=rng)
        level.data = np.copysign(np.float32(s**0.5), level.data - 0.5)
        level, result = (step @ level).toarray(), 0  # the first step has the weight 0, and is sparse
        for _ in range(2):
            level = step @ level
            result += level / np.maximum(np.linalg.norm(level, axis=1, keepdims=True), 1e-30)

    ours, theirs = best_seconds(lambda: fast.fastrp(graph, fast.Params(), _JOB)), best_seconds(plain)
    row("graphalgo", ours, 1)
    row("scipy, in float32", theirs, theirs / ours)
