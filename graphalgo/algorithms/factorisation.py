"""What NetMF and NetSMF share: the way from a matrix (matrices.py) to vectors."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR, Job
from graphalgo.algorithms.factorisation_memory import least_on_worker
from graphalgo.algorithms.interface import NEGLIGIBLE
from graphalgo.algorithms.matrices import MatrixParams, is_empty, neighbours
from graphalgo.cluster import workers_for
from graphalgo.kernels import markov
from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.factors import svd
from graphalgo.kernels.factors.propagation import propagate
from graphalgo.kernels.factors.svd import Matrix
from graphalgo.kernels.factors.tall import Tall
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.panels import Panel, to_unit_length
from graphalgo.kernels.sampling import keys
from graphalgo.kernels.spool import Vectors
from graphalgo.kernels.team import Team
from graphalgo.kernels.workers import Workers

_FAINT = 1e-3  # a matrix with no larger entry is rounding noise
_RESIDUE = 1e-3  # of the usual row's length
_PIECE = 4096  # rows

# Makes the matrix of the renumbered graph, given each node's component and a random key. None if it is empty.
Build = Callable[[Workers, CSR, NDArray[np.int32], int], Matrix | None]


def embed(graph: CSR, params: MatrixParams, job: Job, build: Build, work: int, stages: int = 1) -> Vectors:
    """`build` takes so many `stages`. Progress is reported as a part of `work`."""
    matrix_key, svd_key = keys(params.seed, 2)
    with announcing_compilation(job.notice), workers_for(params.cluster, job.threads) as workers:
        workers.follow(lambda done: job.progress(int(done * work), work), stages + 1 + params.propagate)
        workers.require(least_on_worker(graph, params))
        nodes, linked = markov.heaviest_first(graph)
        components = markov.components(linked)
        matrix = None if is_empty(linked, params) else build(workers, linked, components, matrix_key)
        if not matrix or _largest(workers, matrix) < _FAINT:
            matrix = neighbours(workers, linked, params)
            advice = "the matrix of window: 1 is used instead" if _largest(workers, matrix) else "try a lower neg_num"
            job.notice(f"no pair of nodes meets over {params.neg_num:g} x as often as by chance; {advice}")
        vectors = svd.factorise(workers, matrix, params.dimension, svd_key)
        _share_out(components, vectors, job.notice)
        if params.propagate:
            vectors.edit(_to_unit_length)
        workers.secure(vectors.held)
        del matrix
        if params.propagate:
            vectors = svd.principal(propagate(linked, vectors), params.dimension, recycled=vectors)
            vectors.edit(_to_unit_length)
        return _deliver(vectors, nodes, workers.vectors(graph.n, params.dimension))


def _largest(workers: Workers, matrix: Matrix) -> float:
    return float(max(workers.get(workers.run(matrix.largest, [(held,) for held in matrix.held]))))


def _share_out(components: NDArray[np.int32], vectors: Tall, notice: Callable[[str], None]) -> None:
    """Components compete for the columns. Those that got none are left with the solver's residue, which is cleared."""
    if len(sizes := np.bincount(components)) == 1:
        return
    found = vectors.read(_squares, vectors.of_rows(components == sizes.argmax()))
    rows, columns, inner = zip(*found, strict=True)
    squares, totals, inside = np.concatenate(rows), np.sum(columns, axis=0), np.sum(inner, axis=0)
    if (residue := np.bincount(components, squares) / sizes < _RESIDUE**2 * squares.mean()).any():
        vectors.edit(_clear, vectors.of_rows(residue[components]))
    if 2 * (got := np.count_nonzero(2 * inside > totals)) < (used := np.count_nonzero(totals)) < sizes.max():
        notice(
            f"the graph has {len(sizes):,} components, and the largest got only {got} of the {used} columns;"
            " raise dimension, or use line or deepwalk"
        )


def _squares(team: Team, vectors: Panel, chosen: NDArray[np.bool_]) -> tuple[NDArray[np.float32], ...]:
    """Summed along each row, along each column, and along each column's chosen rows."""
    inside = np.einsum("ij,ij,i->j", vectors, vectors, chosen.astype(np.float32))
    return np.einsum("ij,ij->i", vectors, vectors), np.einsum("ij,ij->j", vectors, vectors), inside


def _clear(team: Team, vectors: Panel, rows: NDArray[np.bool_]) -> None:
    vectors[rows] = 0


def _to_unit_length(team: Team, vectors: Panel) -> None:
    team.map(lambda rows: to_unit_length(vectors[rows], NEGLIGIBLE), pieces(len(vectors), _PIECE))


def _extremes(team: Team, vectors: Panel) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    return team.map(lambda rows: (vectors[rows].min(axis=0), vectors[rows].max(axis=0)), pieces(len(vectors), _PIECE))


def _deliver(vectors: Tall, nodes: NDArray[np.int64], result: Vectors) -> Vectors:
    """Put the rows in their nodes' places, with the sign that makes each column's largest magnitude positive."""
    workers, dimension = vectors.workers, result.shape[1]
    lows, highs = np.concatenate(vectors.read(_extremes)).transpose(1, 0, 2)[..., :dimension]
    signs = np.where(highs.max(axis=0) < -lows.min(axis=0), np.float32(-1), np.float32(1))

    def place(values: Panel, homes: NDArray[np.int64], rows: slice) -> None:
        signed = np.zeros((rows.stop - rows.start, dimension), np.float32)
        signed[:, : len(signs)] += values[rows, :dimension] * signs  # the sum turns -0 into 0
        result[homes[rows]] = signed

    for homes, values in zip(vectors.of_rows(nodes), workers.get(vectors.held), strict=True):
        workers.map(partial(place, values, homes), pieces(len(homes), _PIECE))
    return result
