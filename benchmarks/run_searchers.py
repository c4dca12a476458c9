"""Times one peer on saved vectors, and saves its answer: PEER VECTORS OUTPUT QUERIES THREADS."""

import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

TOP = 11  # each node finds itself too


def with_faiss(vectors, queries):
    import faiss

    started = time.perf_counter()
    faiss.normalize_L2(vectors)
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    return index.search(vectors[:queries], TOP)[1], time.perf_counter() - started


def with_sklearn(vectors, queries):
    """Its Euclidean search is its fastest, and ranks unit vectors as the cosine does."""
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import normalize

    started = time.perf_counter()
    vectors = normalize(vectors)
    search = NearestNeighbors(n_neighbors=TOP, algorithm="brute").fit(vectors)
    return search.kneighbors(vectors[:queries])[1], time.perf_counter() - started


if __name__ == "__main__":
    peer, source, output, queries, threads = sys.argv[1:]
    __import__(peer)
    with threadpool_limits(int(threads)):
        found, seconds = {"faiss": with_faiss, "sklearn": with_sklearn}[peer](np.load(source), int(queries))
    np.save(output, found[:, 1:])
    print(seconds)
