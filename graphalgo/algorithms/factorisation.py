"""What NetMF and NetSMF share: the matrix that DeepWalk factorises, and the way from it to vectors.

With P = D⁻¹A, a window T and b negatives, the matrix is log max(1, vol(G) / (b T) (P + P² + ... + P^T) D⁻¹).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR, EmbeddingParams, Estimate, Job, param
from graphalgo.algorithms.interface import NEGLIGIBLE
from graphalgo.cluster import workers_for
from graphalgo.kernels import chain, products, strips, svd, tall
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.panels import Panel, pieces, row_width, to_unit_length
from graphalgo.kernels.products import Block, Rows
from graphalgo.kernels.propagation import propagate
from graphalgo.kernels.sampling import keys
from graphalgo.kernels.spool import Vectors
from graphalgo.kernels.svd import Matrix
from graphalgo.kernels.tall import Part, Tall
from graphalgo.kernels.team import Team
from graphalgo.kernels.workers import Held, Workers

PROPAGATE_HELP = "Smooth the vectors over the graph afterwards, as ProNE does, and give them unit length."
_FAINT = 1e-3  # a matrix with no larger entry is rounding noise
_RESIDUE = 1e-3  # of the usual row's length
_PIECE = 4096  # rows

Build = Callable[[Workers, CSR, int], Matrix | None]  # of the renumbered graph, from a random key; None if empty


@dataclass(frozen=True, kw_only=True)
class MatrixParams(EmbeddingParams):
    window: int = param(10, ge=1, le=1000, help="The longest walk that relates two nodes. 1 gives LINE's matrix.")
    neg_num: float = param(
        1, ge=0.001, le=10**6, aliases=["neg_number"], help="Keep the pairs that meet over so many times chance."
    )
    propagate: bool = param(False, help=PROPAGATE_HELP)


class Footprint(NamedTuple):
    """A matrix's bytes."""

    kept: int
    building: int  # the most that is held while it is made, itself included


def parts(workers: Workers, graph: CSR, params: MatrixParams, entries: int | None) -> list[Part]:
    """How to cut the rows of a sparse matrix with at most so many entries. A dense one, with none, is kept whole."""
    width = svd.basis_width(graph.n, params.dimension + svd.SPARE)
    count = 1 if entries is None else tall.part_count(workers, 8 * entries + 4 * graph.n * width)
    return tall.cut(graph.indptr, width, count)


def sparse(cut: Sequence[Part], blocks: Sequence[Held]) -> Matrix:
    return Matrix(cut, blocks, _sparse_product, _largest_in_blocks)


def _sparse_product(team: Team, out: Panel, blocks: Sequence[Block], dense: Sequence[Panel]) -> None:
    products.product(team, blocks, products.stack(dense), out)


def _largest_in_blocks(team: Team, blocks: Sequence[Block]) -> float:
    return max(team.map(lambda block: block.values[block.indptr[0] : block.indptr[-1]].max(initial=0), blocks))


def dense(workers: Workers, graph: CSR, params: MatrixParams, make: Callable[..., strips.Strips], *given: object) -> Matrix:
    """What `make(team, *given)` makes, on one worker."""
    workers.begin(passes=1)
    return Matrix(parts(workers, graph, params, None), workers.run(make, [given]), strips.product, _largest_in_strips)


def _largest_in_strips(team: Team, half: strips.Strips) -> float:
    return float(max(team.map(np.max, half)))


def exact(workers: Workers, graph: CSR, params: MatrixParams) -> Matrix:
    if params.window == 1:
        return _neighbours(workers, graph, params)
    return dense(workers, graph, params, strips.exact, workers.put(graph), params.window, params.neg_num)


def _neighbours(workers: Workers, graph: CSR, params: MatrixParams) -> Matrix:
    """With a window of 1, the only entries are the edges'."""
    workers.begin(passes=1)
    logs = np.log(graph.degrees)
    values = np.log(graph.weights) - chain.along_edges(graph, logs) - logs[graph.indices]
    values = np.maximum(values + np.log(graph.degrees.sum() / params.neg_num), 0).astype(np.float32)
    cut, held = parts(workers, graph, params, len(values)), []
    for place, part in enumerate(cut):
        indptr = graph.indptr[part.first : part.rows.stop + 1]
        own = slice(indptr[0], indptr[-1])
        held.append(workers.put(Rows(indptr - indptr[0], graph.indices[own], values[own]), place))
    return Matrix(cut, held, _rows_product, _largest_in_rows)


def _rows_product(team: Team, out: Panel, rows: Rows, dense: Sequence[Panel]) -> None:
    _sparse_product(team, out, products.split(*rows), dense)


def _largest_in_rows(team: Team, rows: Rows) -> float:
    return float(rows.values.max())


def is_empty(graph: CSR, params: MatrixParams) -> bool:
    """In a star, a walk of even length is everywhere exactly as often as chance has it. A sample would be noise."""
    return params.window % 2 == 0 and params.neg_num >= 1 and chain.alternates(graph)


def embed(graph: CSR, params: MatrixParams, job: Job, build: Build, work: int, stages: int = 1) -> Vectors:
    """`build` takes so many `stages`. Progress is reported as a part of `work`."""
    matrix_key, svd_key = keys(params.seed, 2)
    with announcing_compilation(job.notice), workers_for(params.cluster, job.threads) as workers:
        workers.follow(lambda done: job.progress(int(done * work), work), stages + 1 + params.propagate)
        nodes, linked = chain.heaviest_first(graph)
        matrix = None if is_empty(linked, params) else build(workers, linked, matrix_key)
        if not matrix or _largest(workers, matrix) < _FAINT:
            matrix = _neighbours(workers, linked, params)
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
        signed = values[rows, :dimension] * signs + np.float32(0)  # the sum turns -0 into 0
        result[homes[rows]] = np.pad(signed, ((0, 0), (0, dimension - len(signs)))) if len(signs) < dimension else signed

    for homes, values in zip(vectors.of_rows(nodes), workers.get(vectors.held), strict=True):
        workers.map(partial(place, values, homes), pieces(len(homes), _PIECE))
    return result


def linked_nodes(graph: CSR) -> int:
    return int(np.count_nonzero(graph.connected))


def estimate_exact(graph: CSR, params: MatrixParams) -> Estimate:
    n, arcs = linked_nodes(graph), 2 * graph.edges
    if params.window == 1:
        return Estimate(peak(graph, params, Footprint(4 * arcs, 32 * arcs)), arcs, "entries")
    entries = strips.floats(n)
    scratch = 8 * n * strips.WALKED * min(params.threads or 1, n // strips.SIDE + 1)
    footprint = Footprint(4 * entries, max(4 * entries + 4 * arcs + scratch, 20 * arcs))
    return Estimate(peak(graph, params, footprint), entries, "entries")


def peak(graph: CSR, params: MatrixParams, matrix: Footprint) -> int:
    """The most bytes that `embed` holds at once."""
    n, arcs, result = linked_nodes(graph), 2 * graph.edges, 4 * graph.n * params.dimension
    if not n:
        return result
    width = svd.basis_width(n, params.dimension + svd.SPARE)
    vectors, scratch = 4 * n * width, svd.scratch(n, width, params.threads or 1)
    phases = [matrix.building, matrix.kept + 2 * vectors + scratch, vectors + result]
    if params.propagate:  # while its matrix is made, and while it is used
        phases += [vectors + 22 * arcs, vectors + 8 * arcs + 8 * n * min(row_width(params.dimension), width) + scratch]
    return 12 * arcs + 32 * n + max(phases)  # with the renumbered graph
