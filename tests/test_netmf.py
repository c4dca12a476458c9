"""NetMF against its formulas."""

import numpy as np
import pytest
from matrices import QUIET, communities, gram_error, netmf_matrix, trunc_log, u_root_sigma
from scipy.linalg import block_diag
from support import adjacency

from graphalgo.algorithms import CSR
from graphalgo.algorithms.netmf import Params, netmf
from graphalgo.kernels.factors import eigenpairs
from graphalgo.kernels.workers import Workers


def normalised(graph):
    return adjacency(graph) / np.sqrt(np.outer(graph.degrees, graph.degrees))


def approximate_matrix(graph, rank, window=10, negatives=1):
    values, vectors = np.linalg.eigh(normalised(graph))
    values, vectors = values[-rank:], vectors[:, -rank:] / np.sqrt(graph.degrees)[:, None]
    filtered = np.mean([values**power for power in range(1, window + 1)], axis=0).clip(0)
    return trunc_log(graph.degrees.sum() / negatives * (vectors * filtered) @ vectors.T)


def joined(*graphs):
    """Side by side, with no edge between them."""
    offsets = np.cumsum([0, *(graph.n for graph in graphs)])
    arcs = [
        (np.repeat(np.arange(graph.n), np.diff(graph.indptr)) + offset, graph.indices + offset, graph.weights / 2)
        for graph, offset in zip(graphs, offsets, strict=False)
    ]
    return CSR.from_edges(int(offsets[-1]), *np.hstack(arcs))


@pytest.mark.parametrize(
    ("n", "window", "negatives", "dimension", "spread"),
    [(30, 10, 1, 8, 1), (30, 1, 2.5, 30, 1), (300, 3, 0.5, 17, 1), (300, 10, 1, 32, 12), (600, 2, 1, 300, 1)],
)
def test_the_exact_result_matches_the_formula(n, window, negatives, dimension, spread):
    graph = communities(n, spread=spread)
    vectors = netmf(graph, Params(rank=0, window=window, neg_num=negatives, dimension=dimension), QUIET)
    assert gram_error(vectors, u_root_sigma(netmf_matrix(graph, window, negatives), dimension)) < 1e-3


@pytest.mark.parametrize(("n", "spread", "tolerance"), [(300, 1, 1e-3), (1000, 1, 0.03), (1000, 5, 0.03)])
def test_the_approximation_matches_the_formula(n, spread, tolerance):
    graph, rank = communities(n, groups=12, spread=spread), 12 if spread == 1 else 256
    vectors = netmf(graph, Params(rank=rank, dimension=12 if spread == 1 else 500, neg_num=0.8), QUIET)
    expected = u_root_sigma(approximate_matrix(graph, rank, negatives=0.8), vectors.shape[1])
    assert gram_error(vectors, expected) < tolerance


def test_a_rank_that_covers_the_graph_is_exact():
    graph = communities(40)
    assert np.array_equal(netmf(graph, Params(rank=40), QUIET), netmf(graph, Params(rank=0), QUIET))


@pytest.mark.parametrize("degree", [0, 6, 200])
def test_the_eigenpairs_match_lapack(degree):
    graph = communities(900, degree=degree, spread=0.3)
    with Workers(2) as team:
        values, vectors = eigenpairs.top(team, graph, 40, key=0)
    np.testing.assert_allclose(values, np.linalg.eigvalsh(normalised(graph))[-2:-42:-1], atol=2e-3)
    np.testing.assert_allclose(normalised(graph) @ vectors, vectors * values, atol=5e-3)


def test_every_component_has_the_whole_rank():
    parts = [communities(400), communities(300, seed=1), *[CSR.from_edges(9, range(8), range(1, 9))] * 20]
    graph = joined(*parts)
    own = [approximate_matrix(part, 6, negatives=part.degrees.sum() / graph.degrees.sum()) for part in parts]
    vectors = netmf(graph, Params(rank=6, dimension=500), QUIET)
    assert gram_error(vectors, u_root_sigma(block_diag(*own), 500)) < 0.03
