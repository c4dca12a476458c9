"""NetSMF and NetMF, beside other programs and alone."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np
from scipy import sparse

import graphalgo
from benchmarks.datasets import BLOG, DATA, Dataset, write_power_law
from benchmarks.programs import DIMENSION, GRAPHALGO, SEEDS, THREADS, measure, typical
from benchmarks.report import header, row

GRAPHS = "cora", "email_eu_core", "ppi", "wikipedia_pos", "blogcatalog", "dblp"
ROUNDS = {"ppi": (1000, 50), "blogcatalog": (100, 10)}  # and after how many the authors' program merges its samples
LIGHTNE_RATIOS = 0.125, 0.25, 1  # its samples, in units of window x n ln n


@dataclass(frozen=True)
class Numbered:
    """The peers' view of a graph: the nodes that have edges, numbered from 0, with no weights or loops."""

    dataset: Dataset
    ids: np.ndarray
    adjacency: sparse.csr_array

    @classmethod
    def of(cls, dataset):
        ids, graph = dataset.numbered
        return cls(dataset, ids, graph.to_scipy())

    def write_arcs(self, path):
        np.savetxt(path, np.column_stack(self.adjacency.nonzero()), "%d")
        return path

    def write_ligra(self, path):
        numbers = [len(self.ids), self.adjacency.nnz, *self.adjacency.indptr[:-1], *self.adjacency.indices]
        path.write_text("\n".join(map(str, ["AdjacencyGraph", *numbers])))
        return path

    def score(self, vectors):
        return self.dataset.micro_f1(dict(zip(self.ids.tolist(), vectors, strict=True)))


def _embed(edges, folder, algorithm, runs, given):
    """The cost from the edge file to a file of vectors."""
    output, params = folder / "ours.npz", json.dumps({"threads": THREADS, **given})
    command = GRAPHALGO, "embed", edges, "-o", output, "--algorithm", algorithm, "--params", params
    return typical([measure(*command) for _ in range(runs)])


def _ours(dataset, folder, algorithm, runs=3, **given):
    return _embed(dataset.edges, folder, algorithm, runs, given), _score(dataset, folder / "ours.npz")


def _score(dataset, path):
    with np.load(path) as file:
        return dataset.micro_f1(dict(zip(file["_id"].tolist(), file["embedding_result"], strict=True)))


def _show(graph, program, cost, score):
    row(graph, program, cost.seconds, round(cost.megabytes), score)


def _start(folder):
    _warm_up(folder)
    header("graph", "program", "seconds", "peak MB", "micro-F1")


def _warm_up(folder):
    """Fill the compile cache."""
    (folder / "ring.txt").write_text("".join(f"{node} {(node + 1) % 600}\n" for node in range(600)))
    _embed(folder / "ring.txt", folder, "netmf", 1, {})
    _embed(folder / "ring.txt", folder, "netsmf", 1, {"rounds": 1})


def netsmf(options, folder):
    """Equal rounds, as whole processes. Ours is the median of 3; the authors' program runs once, at rank 256."""
    _start(folder)
    (folder / "log").write_text("log4j.rootLogger=OFF\n")
    for name, (rounds, merging) in ROUNDS.items():
        dataset, label = Dataset(DATA / name), f"{name}, {rounds} rounds"
        _show(label, "graphalgo", *_ours(dataset, folder, "netsmf", rounds=rounds))
        _show(label, "graphalgo, no propagation", *_ours(dataset, folder, "netsmf", rounds=rounds, propagate=False))
        if options.netsmf:
            graph, output = Numbered.of(dataset), folder / "theirs"
            flags = {"filename": graph.write_arcs(folder / "arcs"), "output_svd": output, "log4cxx": folder / "log"}
            flags |= {"rounds": rounds, "check_point": merging, "rank": 256}
            flags |= {"num_threads_sampling": THREADS, "num_threads_svd": THREADS}
            cost = measure(options.netsmf, *(f"-{flag}={value}" for flag, value in flags.items()))
            vectors = np.loadtxt(f"{output}.U") * np.sqrt(np.loadtxt(f"{output}.S"))
            _show(label, "authors' C++", cost, graph.score(vectors[:, :DIMENSION]))


def netmf(options, folder):
    """BlogCatalog, as whole processes. Ours is the median of 3; the recipe runs once."""
    _start(folder)
    _show("blogcatalog", "graphalgo", *_ours(BLOG, folder, "netmf"))
    graph, output = Numbered.of(BLOG), folder / "theirs.npy"
    recipe = sys.executable, Path(__file__).with_name("run_netmf.py"), graph.write_arcs(folder / "arcs")
    cost = measure("env", f"OPENBLAS_NUM_THREADS={THREADS}", *recipe, output, DIMENSION)
    _show("blogcatalog", "the authors' recipe", cost, graph.score(np.load(output)))


def lightne(options, folder):
    """YouTube, 77K nodes, as whole processes, at several budgets. Medians of 3."""
    _start(folder)
    dataset = Dataset(DATA / "youtube_77k")
    _show("youtube_77k", "graphalgo, rounds: 1", *_ours(dataset, folder, "netsmf", rounds=1))
    _show("youtube_77k", "graphalgo", *_ours(dataset, folder, "netsmf"))
    graph, output = Numbered.of(dataset), folder / "theirs"
    threads = [f"{name}_THREADS={THREADS}" for name in ("NUM", "OMP_NUM", "MKL_NUM")]
    for ratio in LIGHTNE_RATIOS if options.lightne else ():
        flags = {"walklen": 10, "rounds": 1, "rank": 256, "dim": DIMENSION, "pro_out": output}
        flags |= {"sample_ratio": ratio, "mem_ratio": ratio}
        command = options.lightne, "-s", *(part for flag, value in flags.items() for part in (f"-{flag}", value))
        cost = typical([measure("env", *threads, *command, graph.write_ligra(folder / "graph")) for _ in range(3)])
        vectors = np.fromfile(output, np.float32).reshape(-1, DIMENSION)
        _show("youtube_77k", f"LightNE, sample_ratio {ratio}", cost, graph.score(vectors))


def netsmf_large(options, folder):
    """The --large graph, as whole processes, one run each. LINE gets the samples that take at least as long."""
    if not options.large:
        print("Left out: give --large.")
        return
    _start(folder)
    dataset = Dataset(options.large)
    limit, score = _ours(dataset, folder, "netsmf", runs=1)
    _show("large", "netsmf", limit, score)
    for order in (1, 2):
        for millions in range(100, 1000, 50):
            cost, score = _ours(dataset, folder, "line", runs=1, train_order=order, samples=millions * 10**6)
            if cost.seconds >= limit.seconds:
                break
        _show("large", f"line, order {order}, {millions}M samples", cost, score)


def netsmf_growth(options, folder):
    """Random power-law graphs, the second and third with ten times the edges. Whole processes, and `engineTime`."""
    _warm_up(folder)
    header("nodes", "edges", "params", "seconds", "of which netsmf", "peak MB", "estimated MB")
    for nodes, each in (10**5, 3), (10**6, 3), (10**5, 30):
        edges, count = write_power_law(folder / "edges.tsv", nodes, each), nodes * each
        with graphalgo.connect() as db:
            db.load_edges(edges)
            for given in ({}, {"rounds": 1}):
                call = db.algo("netsmf").params(**given, threads=THREADS)
                alone = call.write(file={"filename": folder / "v.npz"})[0]["engineTime"]
                cost, estimate = _embed(edges, folder, "netsmf", 1, given), call.estimate()[0]["memory_bytes"]
                row(nodes, count, given, cost.seconds, alone, round(cost.megabytes), round(estimate / 1e6))


def factorisers(options, folder):
    """Micro-F1 with and without propagation, and the seconds from arrays to arrays with it; means of 3 seeds."""
    _warm_up(folder)
    header("graph", "algorithm", "seconds", "plain", "propagated")
    for name in GRAPHS:
        dataset, output = Dataset(DATA / name), folder / "v.npz"
        with graphalgo.connect() as db:
            db.load_edges(dataset.edges)
            for algorithm in ("netsmf",) if name == "dblp" else ("netsmf", "netmf"):
                seconds, scores = [], {False: [], True: []}
                for propagate in scores:
                    for seed in SEEDS:
                        call = db.algo(algorithm).params(propagate=propagate, seed=seed, threads=THREADS)
                        seconds.append(call.write(file={"filename": output})[0]["engineTime"])
                        scores[propagate].append(_score(dataset, output))
                row(name, algorithm, mean(seconds[len(SEEDS) :]), mean(scores[False]), mean(scores[True]))


JOBS = netsmf, netmf, lightne, netsmf_large, netsmf_growth, factorisers
