"""Run by a peer's own Python, on a file of tab-separated edges: fastnode2vec's vectors, or the time of walks alone."""

import sys
import time
from pathlib import Path

WALKS, LENGTH, WINDOW, DIMENSION, THREADS = 10, 80, 10, 128, 2


def fastnode2vec(edges, output, bias):
    from fastnode2vec import Graph, Node2Vec

    graph = Graph(map(str.split, Path(edges).read_text().splitlines()), directed=False, weighted=False, verbose=False)
    model = Node2Vec(graph, dim=DIMENSION, walk_length=LENGTH, window=WINDOW, p=bias, q=bias, workers=THREADS)
    model.train(epochs=WALKS, verbose=False)
    model.wv.save_word2vec_format(output)


def pecanpy(edges, output, bias):
    """Its compiled loop alone: not its tables, nor its turning of the walks into lists of ids."""
    import numpy as np
    from numba_progress import ProgressBar
    from pecanpy import pecanpy

    graph = (pecanpy.FirstOrderUnweighted if bias == 1 else pecanpy.PreComp)(p=bias, q=bias, workers=THREADS)
    graph.read_edg(edges, weighted=False, directed=False)
    graph._preprocess_transition_probs()
    starts = np.random.default_rng(0).permutation(np.arange(graph.num_nodes * WALKS, dtype=np.uint32) // WALKS)
    steps = graph.get_has_nbrs(), graph.get_move_forward()
    with ProgressBar(total=len(starts), disable=True) as progress:
        record(output, lambda: graph._random_walks(len(starts), LENGTH - 1, 0, starts, *steps, progress))


def grape(edges, output, bias):
    """With its default, which looks at no more than 100 neighbours of a node."""
    from ensmallen import Graph

    columns = {"sources_column_number": 0, "destinations_column_number": 1}
    graph = Graph.from_csv(directed=False, edge_path=edges, edge_list_header=False, verbose=False, **columns)
    biases = {"return_weight": 1 / bias, "explore_weight": 1 / bias}
    record(output, lambda: graph.complete_walks(walk_length=LENGTH, iterations=WALKS, **biases))


def record(output, walk):
    Path(output).write_text(str(best_seconds(walk)))


def best_seconds(job, runs=3):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    name, edges, output, bias = sys.argv[1:]
    globals()[name](edges, output, float(bias))
