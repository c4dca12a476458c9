"""NetSMF's sampling, and the choice of how much of it to do."""

import numpy as np
import pytest
from matrices import QUIET, communities, error, full, gram_error, netmf_matrix, trunc_log, u_root_sigma
from support import adjacency, cliques, embed, graph, ring, same

import graphalgo
from graphalgo.algorithms import CSR
from graphalgo.algorithms.netsmf import Params, netsmf, resolve
from graphalgo.kernels.factors import sparsifier, tall
from graphalgo.kernels.team import Team

WINDOW = 4


def ours(csr, samples, seed):
    with Team(2) as team:
        walks = sparsifier.plan(csr, sparsifier.walk_counts(csr, samples, WINDOW), WINDOW, 1, seed)
        return full(csr.n, sparsifier.sample(team, walks, *tall.cut(csr.indptr, 16)))


def published(csr, samples, seed):
    """The paper's Algorithms 1 and 2, with an array element for each sample."""
    rng, weights = np.random.default_rng(seed), adjacency(csr)
    degrees = weights.sum(axis=1)
    chances = np.cumsum(weights / degrees[:, None], axis=1)

    def walk(nodes, lengths):
        for step in range(WINDOW):
            (moving,) = np.nonzero(lengths > step)
            onward = np.argmax(rng.random((len(moving), 1)) < chances[nodes[moving]], axis=1)
            z[moving] += 2 / weights[nodes[moving], onward]
            nodes[moving] = onward

    u, v = rng.choice(np.argwhere(np.triu(weights)), samples).T
    r = rng.integers(1, WINDOW + 1, samples)
    k, z = rng.integers(1, r + 1), 2 / weights[u, v]
    walk(u, k - 1)
    walk(v, r - k)
    sampled = np.zeros_like(weights)
    np.add.at(sampled, (u, v), 2 * r * csr.edges / (samples * z))
    sampled = sampled + sampled.T
    laplacian = np.diag(sampled.sum(axis=1)) - sampled
    return trunc_log(degrees.sum() * (np.diag(degrees) - laplacian) / np.outer(degrees, degrees))


@pytest.mark.parametrize("spread", [0, 1])
def test_both_samplers_converge_as_the_root_of_the_samples(spread):
    csr = communities(30, spread=spread)
    exact, errors = netmf_matrix(csr, WINDOW), {}
    for sampler in (ours, published):
        errors[sampler] = [
            np.mean([error(sampler(csr, samples, seed), exact) for seed in range(3)]) for samples in (50_000, 800_000)
        ]
        assert errors[sampler][0] / errors[sampler][1] == pytest.approx(4, rel=0.25)
    assert errors[ours][1] < errors[published][1] < 0.06


def test_rows_with_few_samples_are_unbiased():
    """With a tiny neg_num nothing is truncated, so the logarithm can be undone."""
    csr, negatives = communities(100), 1e-3
    counts, total = sparsifier.walk_counts(csr, 500, WINDOW), np.zeros((100, 100))
    assert counts.max() * WINDOW < csr.n
    for seed in range(2000):
        logs = full(100, [sparsifier.Sampler(sparsifier.plan(csr, counts, WINDOW, negatives, seed)).rows(0, 100)])
        total += np.exp(logs) * (logs > 0)
    exact = netmf_matrix(csr, WINDOW, negatives)
    assert error(total / 2000, np.exp(exact) * (exact > 0)) < 0.06


def test_rows_longer_than_a_slice_lose_no_sample():
    pairs = CSR.from_edges(4, [0, 2], [1, 3])
    expected = np.kron(np.eye(2), np.full((2, 2), np.log(2)))
    np.testing.assert_allclose(ours(pairs, 5_000_008, seed=0), expected, atol=1e-6)


def test_many_rounds_give_netmf():
    csr = communities(200)
    vectors = netsmf(csr, Params(rounds=10_000, dimension=4, propagate=False, neg_num=0.9), QUIET)
    assert gram_error(vectors, u_root_sigma(netmf_matrix(csr, negatives=0.9), 4)) < 0.02


def test_the_budget():
    def estimate(**params):
        (row,) = graph("a b / c d", nodes="z").algo("netsmf").params(**params).estimate()
        return row["work"], row["work_unit"]

    assert estimate(rounds=7, window=3) == (7 * 3 * 2, "path samples")
    assert estimate(samples=4_294_967_297, rounds=1) == (4_294_967_297, "path samples")
    assert estimate() == (16, "entries")
    with pytest.raises(graphalgo.ParameterError, match="rounds x window x edges is 2e"):
        estimate(rounds=10**15)


def test_a_star_is_estimated_as_the_matrix_that_stands_in_for_its_own():
    call = graph(" / ".join(f"hub {leaf}" for leaf in range(5000)), nodes="z").algo("netsmf")
    assert call.params(rounds=1000).estimate()[0]["memory_bytes"] == call.params(window=1).estimate()[0]["memory_bytes"]


def test_the_choice_is_reported_and_can_be_repeated():
    assert any("the matrix is exact" in notice for notice in embed(graph(cliques()), "netsmf")[1])
    db = graph(ring(5000))
    chosen, notices = embed(db, "netsmf", dimension=4)
    assert "drawing 20,000,000 path samples (rounds: 400)" in notices
    assert same(chosen, embed(db, "netsmf", dimension=4, rounds=400)[0])
    assert same(chosen, embed(db, "netsmf", dimension=4, samples=20_000_000)[0])


def test_dense_graphs_get_more_rounds_and_large_ones_fewer():
    def rounds(n, degree):
        return resolve(communities(n, degree=degree), Params()).rounds

    assert rounds(8000, 60) is None
    assert rounds(17_000, 100) > rounds(17_000, 20) > rounds(600_000, 2) == 1
