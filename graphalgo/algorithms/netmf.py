"""NetMF: U√Σ of the matrix that DeepWalk factorises, which factorisation.py states.

The sum of powers in it is either exact, or taken over the top eigenpairs of D^-½ A D^-½ alone.

Qiu, Dong, Ma, Li, Wang and Tang, 2018. Network Embedding as Matrix Factorization.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR, Algorithm, Estimate, Job, factorisation, netsmf, param
from graphalgo.algorithms.factorisation import Footprint, Matrix, MatrixParams
from graphalgo.kernels import chain, spectrum, strips, svd
from graphalgo.kernels.team import Team


@dataclass(frozen=True, kw_only=True)
class Params(MatrixParams):
    rank: int = param(256, ge=0, lt=2**31, help="The eigenpairs that stand for the graph. 0 gives the exact matrix.")


def netmf(graph: CSR, params: Params, job: Job) -> NDArray[np.float32]:
    """
    >>> triangles = CSR.from_edges(6, [0, 1, 2, 3, 4, 5], [1, 2, 0, 4, 5, 3])
    >>> vectors = netmf(triangles, Params(dimension=2), Job(1, lambda done, total: None, lambda text: None))
    >>> round(float(vectors[0] @ vectors[1]), 2), round(abs(float(vectors[0] @ vectors[3])), 2)  # log 2, and 0
    (0.69, 0.0)
    """

    def build(team: Team, linked: CSR, key: int) -> Matrix:
        return factorisation.exact(team, linked, params) if exact else _approximate(team, linked, params, key)

    exact = _is_exact(graph, params)
    return factorisation.embed(graph, params, job, build, estimate(graph, params).work, stages=1 if exact else 2)


def _is_exact(graph: CSR, params: Params) -> bool:
    return not 0 < params.rank < factorisation.linked_nodes(graph)


def _approximate(team: Team, graph: CSR, params: Params, key: int) -> Matrix:
    """The eigenvalue 1 counts once towards the rank, and adds vol(G) / (b vol(C)) within each component C."""
    components = chain.components(graph)
    values, factor = spectrum.top(team, graph, components, params.rank - 1, key)
    base = chain.rarities(np.bincount(components, graph.degrees), params.neg_num)
    if not len(values) and base.max() <= 1:  # the matrix is empty, and need not be made
        return Matrix(lambda dense, out: out.fill(0), 0)
    factor *= np.sqrt(np.mean(values[:, None] ** np.arange(1, params.window + 1), axis=1)).astype(np.float32)
    svd.scale_rows(team, factor, np.sqrt(chain.rarities(graph.degrees, params.neg_num)))
    return factorisation.dense(team, strips.low_rank(team, factor, components, base[components]))


def estimate(graph: CSR, params: Params) -> Estimate:
    if _is_exact(graph, params):
        return factorisation.estimate_exact(graph, params)
    n = factorisation.linked_nodes(graph)
    entries, width = strips.floats(n), svd.basis_width(n, params.rank - 1 + spectrum.SPARE)
    footprint = Footprint(4 * entries, 4 * n * width + max(4 * n * width + 68 * graph.edges, 4 * entries))
    memory = factorisation.peak(graph, params, footprint) + svd.scratch(n, width, params.threads or 1)
    return Estimate(memory, entries, "entries")


def smaller(graph: CSR, params: Params) -> Iterator[tuple[str, int]]:
    """No setting makes the dense matrix smaller, so the way out is NetSMF."""
    shared = {name: value for name, value in vars(params).items() if name not in ("rank", "propagate")}
    sampled = netsmf.resolve(graph, netsmf.Params(**shared))
    yield "algo(netsmf)", netsmf.estimate(graph, sampled).memory
    yield from ((f"algo(netsmf) with {setting}", memory) for setting, memory in netsmf.smaller(graph, sampled))


NETMF = Algorithm(
    "netmf", "Factorises DeepWalk's matrix, kept dense: for small graphs.", Params, netmf, estimate, smaller=smaller
)
