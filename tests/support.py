"""What several test files share."""

import csv
import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np

import graphalgo
from graphalgo.graph import CSR

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "graphalgo"]


def run(*arguments, stdin="", **environment):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | environment,
        timeout=120,
    )


def write(content, name="edges.txt"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def graph(edges, nodes="", path=":memory:"):
    """A database of edges such as "a b 2 / b c 1", after nodes such as "a b c z"."""
    db = graphalgo.connect(path)
    if nodes:
        db.load_nodes(nodes.split())
    db.load_edges(write(edges.replace(" / ", "\n")), header=False)
    return db


def cliques(size=10):
    """Two cliques, of the nodes a0... and b0..., joined by one edge."""
    inside = [f"{side}{i} {side}{j}" for side in "ab" for i, j in combinations(range(size), 2)]
    return " / ".join([*inside, "a0 b0"])


def ring(size):
    return " / ".join(f"n{i} n{(i + 1) % size}" for i in range(size))


def random_graph(nodes, edges, seed=0):
    """Weighted, and with one more node that has no edge."""
    rng = np.random.default_rng(seed)
    source, step = rng.integers(nodes, size=edges), rng.integers(1, nodes, size=edges)
    return CSR.from_edges(nodes + 1, source, (source + step) % nodes, rng.uniform(0.2, 3, edges) ** 2)


def adjacency(network):
    weights = np.zeros((network.n, network.n))
    weights[np.repeat(np.arange(network.n), np.diff(network.indptr)), network.indices] = network.weights
    return weights


def embed(db, algorithm="line", **params):
    """The vectors by id, and the notices."""
    result = db.algo(algorithm).params(**params).run()
    return {row["_id"]: np.array(row["embedding_result"], np.float32) for row in result}, result.notices


def read_vectors(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return {row[0]: np.array(row[1:], np.float32) for row in csv.reader(file)}


def cosine(one, other):
    return float(one @ other / np.linalg.norm(one) / np.linalg.norm(other))


def same(vectors, others):
    return list(vectors) == list(others) and all(vectors[id_].tobytes() == others[id_].tobytes() for id_ in vectors)


def edges_of(db, *properties):
    return [
        tuple(row[name] for name in ("_from", "_to", *properties))
        for row in db.query("find().edges() as e return e{*}")
    ]


def ids_of(db):
    return [row["_id"] for row in db.query("find().nodes() as n return n")]
