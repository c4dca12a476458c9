"""The matrix that DeepWalk factorises, in the forms that NetMF and NetSMF keep it in.

With P = D⁻¹A, a window T and b negatives, the matrix is log max(1, vol(G) / (b T) (P + P² + ... + P^T) D⁻¹).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from graphalgo.algorithms import CSR, EmbeddingParams, param
from graphalgo.kernels import markov, products
from graphalgo.kernels.factors import strips, svd, tall
from graphalgo.kernels.factors.svd import Matrix
from graphalgo.kernels.factors.tall import Part
from graphalgo.kernels.panels import Panel
from graphalgo.kernels.products import Block, Rows
from graphalgo.kernels.team import Team
from graphalgo.kernels.workers import Held, Workers

PROPAGATE_HELP = "Smooth the vectors over the graph afterwards, as ProNE does, and give them unit length."


@dataclass(frozen=True, kw_only=True)
class MatrixParams(EmbeddingParams):
    window: int = param(10, ge=1, le=1000, help="The longest walk that relates two nodes. 1 gives LINE's matrix.")
    neg_num: float = param(
        1, ge=0.001, le=10**6, aliases=["neg_number"], help="Keep the pairs that meet over so many times chance."
    )
    propagate: bool = param(False, help=PROPAGATE_HELP)


def parts(workers: Workers, graph: CSR, params: MatrixParams, entries: int | None) -> list[Part]:
    """How to cut the rows of a sparse matrix with at most so many entries. A dense one, with none, is kept whole."""
    width = svd.search_width(graph.n, params.dimension)
    count = 1 if entries is None else tall.part_count(workers, 8 * entries + 4 * graph.n * width)
    return tall.cut(graph.indptr, width, count)


def sparse(cut: Sequence[Part], blocks: Sequence[Held]) -> Matrix:
    return Matrix(cut, blocks, _sparse_product, _largest_in_blocks)


def _sparse_product(team: Team, out: Panel, blocks: Sequence[Block], dense: Sequence[Panel]) -> None:
    products.product(team, blocks, products.stack(dense), out)


def _largest_in_blocks(team: Team, blocks: Sequence[Block]) -> float:
    return max(team.map(lambda block: float(block.values.max(initial=0)), blocks))


def dense(
    workers: Workers, graph: CSR, params: MatrixParams, make: Callable[..., strips.Strips], *given: object
) -> Matrix:
    """What `make(team, *given)` makes, on one worker."""
    workers.begin(passes=1)
    return Matrix(parts(workers, graph, params, None), workers.run(make, [given]), strips.product, _largest_in_strips)


def _largest_in_strips(team: Team, half: strips.Strips) -> float:
    return float(max(team.map(np.max, half)))


def exact(workers: Workers, graph: CSR, params: MatrixParams) -> Matrix:
    if params.window == 1:
        return neighbours(workers, graph, params)
    return dense(workers, graph, params, strips.exact, workers.put(graph), params.window, params.neg_num)


def neighbours(workers: Workers, graph: CSR, params: MatrixParams) -> Matrix:
    """With a window of 1, the only entries are the edges'."""
    workers.begin(passes=1)
    logs = np.log(graph.degrees)
    values = np.log(graph.weights) - graph.per_entry(logs) - logs[graph.indices]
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
    return params.window % 2 == 0 and params.neg_num >= 1 and markov.alternates(graph)
