"""Runs graphalgo and its peers as whole processes, at the same settings."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

DIMENSION, NEGATIVES, LEARNING_RATE, THREADS = 128, 5, 0.025, 2
ORDERS, SEEDS, SAMPLES = (1, 2), range(3), 100_000_000
GRAPHALGO = str(Path(sys.executable).with_name("graphalgo"))

# A child's peak memory counts its parent's at the fork, so the parent is this small program.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def typical(costs):
    return Cost(median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def measure(*command):
    done = subprocess.run([sys.executable, "-S", "-c", _MEASURE, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def params(order, samples, **more):
    """As a UQL map, which JSON also is."""
    usual = {"dimension": DIMENSION, "neg_num": NEGATIVES, "learning_rate": LEARNING_RATE, "threads": THREADS}
    return json.dumps({**usual, "train_order": order, "samples": samples, **more})


def embed(dataset, output, order, samples, **more):
    return measure(GRAPHALGO, "embed", dataset.edges, "-o", output, "--params", params(order, samples, **more))


def warm_up(folder):
    """Fill the compile cache."""
    (folder / "warm.txt").write_text("1 2\n2 3\n")
    measure(GRAPHALGO, "embed", folder / "warm.txt", "-o", folder / "warm.csv")


def write_arcs(dataset, path, seed=None):
    """The peers' input: each edge in both directions, with a weight, and no loops.

    The authors' program has no seed, so a seed shuffles its input, which changes its start and its draws.
    """
    edges = [(row["_from"], row["_to"], row.get("weight", 1)) for row in dataset.rows("edges")]
    arcs = [f"{a} {b} {weight}\n" for u, v, weight in edges if u != v for a, b in ((u, v), (v, u))]
    if seed is not None:
        np.random.default_rng(seed).shuffle(arcs)
    path.write_text("".join(arcs))
    return path


def authors(binary, arcs, output, order, samples, *, text=True):
    options = {"train": arcs, "output": output, "binary": int(not text), "size": DIMENSION, "order": order}
    options |= {"negative": NEGATIVES, "samples": samples // 10**6, "rho": LEARNING_RATE, "threads": THREADS}
    return measure(binary, *(part for name, value in options.items() for part in (f"-{name}", value)))


def read_binary(path, wanted):
    """Vectors in word2vec's binary format, for the wanted ids."""
    data, vectors = Path(path).read_bytes(), {}
    at = data.index(b"\n") + 1
    while at < len(data):
        space = data.index(b" ", at)
        if (id_ := data[at:space].decode()) in wanted:
            vectors[id_] = np.frombuffer(data, np.float32, DIMENSION, space + 1)
        at = space + 4 * DIMENSION + 2
    return vectors
