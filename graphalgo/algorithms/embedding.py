"""What holds for the result of every embedding."""

from typing import Any

import numpy as np

from graphalgo.algorithms import (
    CSR,
    Algorithm,
    AlgorithmError,
    EmbeddingParams,
    GraphParams,
    Job,
    ParameterError,
    RunParams,
)
from graphalgo.algorithms.interface import NEGLIGIBLE
from graphalgo.errors import counted
from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.spool import Spool, Vectors

_ROWS = 4096


def check_cluster(algorithm: Algorithm[Any], params: RunParams) -> None:
    if isinstance(params, GraphParams) and params.cluster is not None and not algorithm.on_cluster:
        raise ParameterError(f"{algorithm.name} has no cluster form; line and netsmf have", "cluster")


def embed(algorithm: Algorithm[Any], graph: CSR, params: EmbeddingParams, job: Job) -> Vectors:
    """A finite row for each node, and zeros for one with no edge."""
    shape = (graph.n, params.dimension)
    if not graph.edges:
        return np.zeros(shape, np.float32)
    made = algorithm.run(graph, params, job)
    vectors = made if isinstance(made, Spool) else np.require(np.asarray(made), np.float32, ["C", "W"])
    if vectors.shape != shape:
        raise AlgorithmError(f"{algorithm.name} gave an array of shape {vectors.shape}, not {shape}")
    if not isinstance(vectors, Spool):
        vectors[~graph.connected] = 0
    blocks = (vectors[rows] for rows in pieces(graph.n, _ROWS))
    squares = np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])
    if not np.isfinite(squares).all():
        raise AlgorithmError(f"{algorithm.name} gave values that are not finite")
    if faded := np.count_nonzero(squares[graph.connected] < NEGLIGIBLE**2):
        job.notice(f"{counted(int(faded), 'node')} with edges came out as zeros, or nearly so")
    return vectors
