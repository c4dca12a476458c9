"""What NetMF and NetSMF share: the matrix that DeepWalk factorises, and the way from it to vectors.

With P = D⁻¹A, a window T and b negatives, the matrix is log max(1, vol(G) / (b T) (P + P² + ... + P^T) D⁻¹).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR, EmbeddingParams, Estimate, Job, param
from graphalgo.algorithms.interface import NEGLIGIBLE
from graphalgo.kernels import chain, products, strips, svd
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.panels import Panel, pieces, row_width, to_unit_length
from graphalgo.kernels.products import Block
from graphalgo.kernels.propagation import propagate
from graphalgo.kernels.sampling import keys
from graphalgo.kernels.team import Team

PROPAGATE_HELP = "Smooth the vectors over the graph afterwards, as ProNE does, and give them unit length."
_FAINT = 1e-3  # a matrix with no larger entry is rounding noise
_RESIDUE = 1e-3  # of the usual row's length
_PIECE = 4096  # rows


@dataclass(frozen=True, kw_only=True)
class MatrixParams(EmbeddingParams):
    window: int = param(10, ge=1, le=1000, help="The longest walk that relates two nodes. 1 gives LINE's matrix.")
    neg_num: float = param(
        1, ge=0.001, le=10**6, aliases=["neg_number"], help="Keep the pairs that meet over so many times chance."
    )
    propagate: bool = param(False, help=PROPAGATE_HELP)


class Matrix(NamedTuple):
    times: svd.Times
    largest: float  # of its entries


class Footprint(NamedTuple):
    """A matrix's bytes."""

    kept: int
    building: int  # the most that is held while it is made, itself included


def sparse(team: Team, blocks: list[Block]) -> Matrix:
    largest = team.map(lambda block: block.values[block.indptr[0] : block.indptr[-1]].max(initial=0), blocks)
    return Matrix(partial(products.product, team, blocks), float(max(largest)))


def dense(team: Team, half: strips.Strips) -> Matrix:
    return Matrix(partial(strips.product, team, half), float(max(team.map(np.max, half))))


def exact(team: Team, graph: CSR, params: MatrixParams) -> Matrix:
    if params.window == 1:
        return _neighbours(team, graph, params.neg_num)
    return dense(team, strips.exact(team, graph, params.window, params.neg_num))


def _neighbours(team: Team, graph: CSR, negatives: float) -> Matrix:
    """With a window of 1, the only entries are the edges'."""
    team.begin(passes=1)
    logs = np.log(graph.degrees)
    values = np.log(graph.weights) - chain.along_edges(graph, logs) - logs[graph.indices]
    values = np.maximum(values + np.log(graph.degrees.sum() / negatives), 0)
    return sparse(team, products.split(graph.indptr, graph.indices, values.astype(np.float32)))


def is_empty(graph: CSR, params: MatrixParams) -> bool:
    """In a star, a walk of even length is everywhere exactly as often as chance has it. A sample would be noise."""
    return params.window % 2 == 0 and params.neg_num >= 1 and chain.alternates(graph)


def embed(
    graph: CSR, params: MatrixParams, job: Job, build: Callable[[Team, CSR, int], Matrix], work: int, stages: int = 1
) -> NDArray[np.float32]:
    """`build` makes the matrix of the renumbered graph from a random key, in so many `stages`. Progress is reported
    as a part of `work`."""
    matrix_key, svd_key = keys(params.seed, 2)
    team = Team(job.threads, lambda done: job.progress(int(done * work), work), stages + 1 + params.propagate)
    with announcing_compilation(job.notice), team:
        nodes, linked = chain.heaviest_first(graph)
        matrix = None if is_empty(linked, params) else build(team, linked, matrix_key)
        if not matrix or matrix.largest < _FAINT:
            matrix = _neighbours(team, linked, params.neg_num)
            advice = "the matrix of window: 1 is used instead" if matrix.largest else "try a lower neg_num"
            job.notice(f"no pair of nodes meets over {params.neg_num:g} x as often as by chance; {advice}")
        vectors = svd.factorise(team, matrix.times, linked.n, params.dimension, svd_key)
        del matrix
        _share_out(linked, vectors, job.notice)
        if params.propagate:
            _to_unit_length(team, vectors)
            vectors = svd.principal(team, propagate(team, linked, vectors), params.dimension, recycled=vectors)
            _to_unit_length(team, vectors)
        result = np.zeros((graph.n, params.dimension), np.float32)
        _deliver(team, vectors[:, : params.dimension], nodes, result)
    return result


def _share_out(graph: CSR, vectors: Panel, notice: Callable[[str], None]) -> None:
    """Components compete for the columns. Those that got none are left with the solver's residue, which is cleared."""
    labels = chain.components(graph)
    if len(sizes := np.bincount(labels)) == 1:
        return
    squares = np.einsum("ij,ij->i", vectors, vectors)
    vectors[(np.bincount(labels, squares) / sizes < _RESIDUE**2 * squares.mean())[labels]] = 0
    totals = np.einsum("ij,ij->j", vectors, vectors)
    inside = np.einsum("ij,ij,i->j", vectors, vectors, (labels == sizes.argmax()).astype(np.float32))
    if 2 * (got := np.count_nonzero(2 * inside > totals)) < (used := np.count_nonzero(totals)) < sizes.max():
        notice(
            f"the graph has {len(sizes):,} components, and the largest got only {got} of the {used} columns;"
            " raise dimension, or use line or deepwalk"
        )


def _to_unit_length(team: Team, vectors: Panel) -> None:
    team.map(lambda rows: to_unit_length(vectors[rows], NEGLIGIBLE), pieces(len(vectors), _PIECE))


def _deliver(team: Team, vectors: Panel, nodes: NDArray[np.int64], result: Panel) -> None:
    """Put the rows in their nodes' places, with the sign that makes each column's largest magnitude positive."""

    def place(rows: slice) -> None:
        result[nodes[rows], : len(signs)] = vectors[rows] * signs + np.float32(0)  # the sum turns -0 into 0

    parts = pieces(len(vectors), _PIECE)
    lows, highs = zip(
        *team.map(lambda rows: (vectors[rows].min(axis=0), vectors[rows].max(axis=0)), parts), strict=True
    )
    signs = np.where(np.max(highs, axis=0) < -np.min(lows, axis=0), np.float32(-1), np.float32(1))
    team.map(place, parts)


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
