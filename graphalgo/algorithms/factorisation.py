"""What NetMF and NetSMF share: the way from a matrix (matrices.py) to vectors, and the memory that it takes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR, Estimate, Job, WorkerEstimate
from graphalgo.algorithms.interface import NEGLIGIBLE
from graphalgo.algorithms.matrices import MatrixParams, is_empty, neighbours
from graphalgo.cluster import workers_for
from graphalgo.kernels import chain, strips, svd, tall
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.panels import Panel, pieces, row_width, to_unit_length
from graphalgo.kernels.propagation import PANELS, propagate
from graphalgo.kernels.sampling import keys
from graphalgo.kernels.simd import LINE
from graphalgo.kernels.spool import Vectors
from graphalgo.kernels.svd import Matrix
from graphalgo.kernels.tall import Tall
from graphalgo.kernels.team import Team
from graphalgo.kernels.workers import Workers

_FAINT = 1e-3  # a matrix with no larger entry is rounding noise
_RESIDUE = 1e-3  # of the usual row's length
_PIECE = 4096  # rows

Build = Callable[[Workers, CSR, int], Matrix | None]  # of the renumbered graph, from a random key; None if empty


class Footprint(NamedTuple):
    """A matrix's bytes."""

    kept: int
    building: int  # the most that is held while it is made, itself included
    shared: int = 0  # what each worker needs in order to make its part
    whole: bool = False  # one worker has it all


def embed(graph: CSR, params: MatrixParams, job: Job, build: Build, work: int, stages: int = 1) -> Vectors:
    """`build` takes so many `stages`. Progress is reported as a part of `work`."""
    matrix_key, svd_key = keys(params.seed, 2)
    with announcing_compilation(job.notice), workers_for(params.cluster, job.threads) as workers:
        workers.follow(lambda done: job.progress(int(done * work), work), stages + 1 + params.propagate)
        workers.require(_least(graph, params))
        nodes, linked = chain.heaviest_first(graph)
        matrix = None if is_empty(linked, params) else build(workers, linked, matrix_key)
        if not matrix or _largest(workers, matrix) < _FAINT:
            matrix = neighbours(workers, linked, params)
            advice = "the matrix of window: 1 is used instead" if _largest(workers, matrix) else "try a lower neg_num"
            job.notice(f"no pair of nodes meets over {params.neg_num:g} x as often as by chance; {advice}")
        vectors = svd.factorise(workers, matrix, params.dimension, svd_key)
        _share_out(linked, vectors, job.notice)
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


def _share_out(graph: CSR, vectors: Tall, notice: Callable[[str], None]) -> None:
    """Components compete for the columns. Those that got none are left with the solver's residue, which is cleared."""
    labels = chain.components(graph)
    if len(sizes := np.bincount(labels)) == 1:
        return
    found = vectors.read(_squares, vectors.of_rows(labels == sizes.argmax()))
    rows, columns, inner = zip(*found, strict=True)
    squares, totals, inside = np.concatenate(rows), np.sum(columns, axis=0), np.sum(inner, axis=0)
    if (residue := np.bincount(labels, squares) / sizes < _RESIDUE**2 * squares.mean()).any():
        vectors.edit(_clear, vectors.of_rows(residue[labels]))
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


def linked_nodes(graph: CSR) -> int:
    return int(np.count_nonzero(graph.connected))


def exact_footprint(graph: CSR, params: MatrixParams) -> Footprint:
    n, arcs = linked_nodes(graph), 2 * graph.edges
    if params.window == 1:
        return Footprint(4 * arcs, 32 * arcs)
    kept, scratch = 4 * strips.floats(n), 8 * n * strips.WALKED * min(params.threads or 1, n // strips.SIDE + 1)
    return Footprint(kept, max(kept + 4 * arcs + scratch, 20 * arcs), 12 * arcs + 8 * n, whole=True)


def estimate_exact(graph: CSR, params: MatrixParams) -> Estimate:
    entries = 2 * graph.edges if params.window == 1 else strips.floats(linked_nodes(graph))
    return Estimate(peak(graph, params, exact_footprint(graph, params)), entries, "entries")


def peak(graph: CSR, params: MatrixParams, matrix: Footprint) -> int:
    """The most bytes that `embed` holds at once in this process."""
    n, arcs, result = linked_nodes(graph), 2 * graph.edges, 4 * graph.n * params.dimension
    if not n:
        return result
    width = svd.basis_width(n, params.dimension + svd.SPARE)
    vectors, scratch = 4 * n * width, svd.scratch(n, width, params.threads or 1)
    if params.cluster is not None:  # it prepares what the workers share, and then takes a part or two at a time
        preparing = max(2 * matrix.shared, 32 * arcs if params.window == 1 else 22 * arcs)
        return 12 * arcs + 32 * n + scratch + max(preparing, min(result, 2 * tall.LARGEST_PART))
    phases = [matrix.building, matrix.kept + 2 * vectors + scratch, vectors + result]
    if params.propagate:  # while its matrix is made, and while it is used
        phases += [vectors + 22 * arcs, vectors + 8 * arcs + 8 * n * min(row_width(params.dimension), width) + scratch]
    return 12 * arcs + 32 * n + max(phases)  # with the renumbered graph


def on_cluster(graph: CSR, params: MatrixParams, matrix: Footprint) -> WorkerEstimate:
    """docs/cluster.md explains the sums."""
    n = max(linked_nodes(graph), 1)
    width = svd.basis_width(n, params.dimension + svd.SPARE)
    basis, vectors = 4 * n * width, 4 * n * min(row_width(params.dimension), width)
    walk = _walk_bytes(graph) * params.propagate
    with workers_for(params.cluster, params.threads or 1) as workers:
        holders = 1 if matrix.whole else min(workers.count, tall.share_count(n, width))
        strips_ = 1 if matrix.whole else len(tall.strips(workers, width, 4 * n))
    spare = workers.count > 1
    product = basis * (max(holders - 1, spare) + (spare and strips_ > 1))
    moved = svd.product_count(n, width) * product + spare * vectors + matrix.shared * max(holders - 1, spare)
    if params.propagate:
        moved += 2 * vectors * (workers.count - 1) // workers.count + walk * (workers.count - 1)
    factorising = (matrix.kept + basis * (2 + spare)) // holders + basis // strips_
    filtering = vectors * (1 + spare) // holders + (PANELS + 1) * vectors // min(workers.count, width // LINE) + walk
    memory = matrix.shared + max(factorising, filtering * params.propagate)
    return WorkerEstimate(workers.count, memory, workers.limit, moved)


def _least(graph: CSR, params: MatrixParams) -> int:
    """The bytes that a worker cannot spill, with the narrowest strips."""
    strip = 4 * LINE * linked_nodes(graph)
    return _walk_bytes(graph) + strip * (PANELS + 1 if params.propagate else 1)


def _walk_bytes(graph: CSR) -> int:
    return 16 * (graph.edges + linked_nodes(graph))
