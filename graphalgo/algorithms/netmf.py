"""NetMF: U√Σ of the matrix that DeepWalk factorises, which matrices.py states.

The sum of powers in it is either exact, or taken over the top eigenpairs of D^-½ A D^-½ alone.

Qiu, Dong, Ma, Li, Wang and Tang, 2018. Network Embedding as Matrix Factorization.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR, Algorithm, Estimate, Job, factorisation, matrices, netsmf, param
from graphalgo.algorithms.factorisation_memory import Footprint, estimate_exact, peak
from graphalgo.algorithms.matrices import MatrixParams
from graphalgo.kernels import markov
from graphalgo.kernels.factors import eigenpairs, strips, svd
from graphalgo.kernels.factors.svd import Matrix
from graphalgo.kernels.panels import Panel
from graphalgo.kernels.spool import Vectors
from graphalgo.kernels.workers import Workers

_PASSES = 150  # about how many a search for eigenpairs takes


@dataclass(frozen=True, kw_only=True)
class Params(MatrixParams):
    rank: int = param(256, ge=0, lt=2**31, help="The eigenpairs that stand for the graph. 0 gives the exact matrix.")


def netmf(graph: CSR, params: Params, job: Job) -> Vectors:
    """
    >>> triangles = CSR.from_edges(6, [0, 1, 2, 3, 4, 5], [1, 2, 0, 4, 5, 3])
    >>> vectors = netmf(triangles, Params(dimension=2), Job(1, lambda done, total: None, lambda text: None))
    >>> round(float(vectors[0] @ vectors[1]), 2), round(abs(float(vectors[0] @ vectors[3])), 2)  # log 2, and 0
    (0.69, 0.0)
    """
    exact = _is_exact(graph, params)

    def build(workers: Workers, linked: CSR, components: NDArray[np.int32], key: int) -> Matrix | None:
        if exact:
            return matrices.exact(workers, linked, params)
        return _approximate(workers, linked, components, params, key)

    return factorisation.embed(graph, params, job, build, estimate(graph, params).work, stages=1 if exact else 2)


def _is_exact(graph: CSR, params: Params) -> bool:
    return not 0 < params.rank < graph.connected_count


def _approximate(
    workers: Workers, graph: CSR, components: NDArray[np.int32], params: Params, key: int
) -> Matrix | None:
    """Each component C has eigenpairs of its own, in the same columns, since there are no entries between two. The
    first adds vol(G) / (b vol(C)) to all of its entries."""
    count = params.rank - 1
    base = markov.rarities(np.bincount(components, graph.degrees), params.neg_num)
    parts = list(markov.parts(graph, components)) if len(base) > 1 else [(np.arange(graph.n), graph)]
    small = [(nodes, part) for nodes, part in parts if part.n <= eigenpairs.SMALL]
    factor, widest = np.zeros((graph.n, count), np.float32), [0]

    def place(nodes: NDArray[np.intp], values: NDArray[np.float64], vectors: Panel) -> None:
        vectors *= np.sqrt(np.mean(values[:, None] ** np.arange(1, params.window + 1), axis=1)).astype(np.float32)
        factor[nodes, : len(values)] = vectors
        widest.append(len(values))

    workers.begin(passes=_PASSES * (len(parts) - len(small)) + 1)
    workers.map(lambda one: place(one[0], *eigenpairs.top_of_small(one[1], count)), small)
    for nodes, part in parts:
        if part.n > eigenpairs.SMALL:
            place(nodes, *eigenpairs.top(workers, part, count, key))
    if not max(widest) and base.max() <= 1:  # the matrix is empty, and need not be made
        return None
    factor = factor[:, : max(widest)]
    svd.scale_rows(workers, factor, np.sqrt(markov.rarities(graph.degrees, params.neg_num)))
    return matrices.dense(workers, graph, params, strips.low_rank, factor, components, base[components])


def estimate(graph: CSR, params: Params) -> Estimate:
    if _is_exact(graph, params):
        return estimate_exact(graph, params)
    n = graph.connected_count
    entries, width = strips.floats(n), svd.basis_width(n, params.rank - 1 + eigenpairs.SPARE)
    # Two panels, and the graph's normalised weights with their copies for the filter.
    searching = 8 * n * width + 68 * graph.edges + svd.scratch(n, width, params.threads or 1)
    footprint = Footprint(4 * entries, 4 * n * params.rank + max(searching, 4 * entries))
    return Estimate(peak(graph, params, footprint), entries, "entries")


def smaller(graph: CSR, params: Params) -> Iterator[tuple[str, int]]:
    """The matrix is dense unless it is the exact one of a single step, so the usual way out is NetSMF."""
    if params.window == 1:
        yield "rank: 0", estimate_exact(graph, params).memory
    shared = {name: value for name, value in vars(params).items() if name not in ("rank", "propagate")}
    sampled = netsmf.resolve(graph, netsmf.Params(**shared))
    yield "algo(netsmf)", netsmf.estimate(graph, sampled).memory
    yield from ((f"algo(netsmf) with {setting}", memory) for setting, memory in netsmf.smaller(graph, sampled))


NETMF = Algorithm(
    "netmf", "Factorises DeepWalk's matrix, kept dense: for small graphs.", Params, netmf, estimate, smaller=smaller
)
