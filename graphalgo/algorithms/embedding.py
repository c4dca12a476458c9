"""What holds for the result of every embedding."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR, Algorithm, AlgorithmError, EmbeddingParams, Job
from graphalgo.algorithms.interface import NEGLIGIBLE
from graphalgo.errors import counted


def embed(algorithm: Algorithm[Any], graph: CSR, params: EmbeddingParams, job: Job) -> NDArray[np.float32]:
    """A finite row for each node, and zeros for one with no edge."""
    shape = (graph.n, params.dimension)
    if not graph.edges:
        return np.zeros(shape, np.float32)
    vectors = np.require(np.asarray(algorithm.run(graph, params, job)), np.float32, ["C", "W"])
    if vectors.shape != shape:
        raise AlgorithmError(f"{algorithm.name} gave an array of shape {vectors.shape}, not {shape}")
    vectors[~graph.connected] = 0
    squares = np.einsum("ij,ij->i", vectors, vectors)
    if not np.isfinite(squares).all():
        raise AlgorithmError(f"{algorithm.name} gave values that are not finite")
    if faded := np.count_nonzero(squares[graph.connected] < NEGLIGIBLE**2):
        job.notice(f"{counted(int(faded), 'node')} with edges came out as zeros, or nearly so")
    return vectors
