"""What NetMF and NetSMF share: the SVD, propagation, memory, progress and quality."""

import re
import time
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from matrices import QUIET, communities, error, gram_error, u_root_sigma
from scipy.special import iv
from support import adjacency, cosine, embed, graph, ring

import graphalgo
from benchmarks.datasets import Dataset
from graphalgo.algorithms.netmf import NETMF
from graphalgo.algorithms.netsmf import NETSMF
from graphalgo.engine import machine
from graphalgo.kernels import team
from graphalgo.kernels.factors import sparsifier, svd, tall
from graphalgo.kernels.factors.propagation import propagate
from graphalgo.kernels.panels import panel
from graphalgo.kernels.team import Team
from graphalgo.kernels.workers import Workers

WAYS = pytest.mark.parametrize(
    ("algorithm", "params"),
    [(NETSMF, {"rounds": 3}), (NETSMF, {}), (NETSMF, {"window": 1}), (NETMF, {"rank": 64})],
    ids=["sampled", "exact", "window 1", "eigenpairs"],
)


def factorised(eigenvalues, dimension):
    n = len(eigenvalues)
    axes, _ = np.linalg.qr(np.random.default_rng(0).standard_normal((n, n)))
    matrix = (axes * eigenvalues) @ axes.T
    whole = svd.Matrix(tall.cut(np.arange(n + 1), n), [matrix], lambda _, out, a, b: np.matmul(a, *b, out=out), np.max)
    with Workers(2) as workers:
        (found,) = svd.factorise(workers, whole, dimension, key=0).held
    return found, u_root_sigma(matrix, dimension)


@pytest.mark.parametrize(("n", "dimension"), [(100, 20), (700, 1), (700, 21)])
def test_the_svd_matches_lapack(n, dimension):
    found, expected = factorised((-1) ** np.arange(n) / np.arange(1, n + 1), dimension)
    signs = np.sign(np.sum(found[:, :dimension] * expected, axis=0))
    np.testing.assert_allclose(found[:, :dimension] * signs, expected, atol=1e-4)
    assert not found[:, dimension:].any()


@pytest.mark.parametrize("n", [100, 700])
def test_columns_beyond_the_rank_are_zeros(n):
    found, expected = factorised(np.pad([1000, -3, 0.5], (0, n - 3)), 10)
    assert found.any(axis=0).tolist() == [True] * 3 + [False] * 13
    assert gram_error(found, expected) < 1e-4


@pytest.mark.parametrize("spread", [0, 1])
def test_propagation_matches_prones_series(spread):
    csr, vectors = communities(200, spread=spread), panel(200, 16)
    vectors[:] = np.random.default_rng(0).standard_normal((200, 16))
    looped = adjacency(csr) * (np.diff(csr.indptr) / csr.degrees)[:, None] + np.eye(200)
    shifted = (1 - 0.2) * np.eye(200) - looped / looped.sum(axis=1, keepdims=True)
    argument = shifted @ shifted / 2 - np.eye(200)
    terms = [vectors, argument @ vectors]
    while len(terms) < 10:
        terms.append(2 * argument @ terms[-1] - terms[-2])
    series = sum((-1) ** order * (2 if order else 1) * iv(order, 0.5) * term for order, term in enumerate(terms))
    with Workers(2) as workers:
        (found,) = propagate(csr, tall.Tall.around(workers, tall.cut(csr.indptr, 16), vectors)).held
    assert error(found, looped @ (vectors - series)) < 2e-3


@WAYS
@pytest.mark.parametrize("propagated", [False, True])
def test_signs_are_fixed_and_threads_change_nothing(algorithm, params, propagated):
    csr, params = communities(3000, degree=24), algorithm.params(**params, dimension=20, propagate=propagated)
    first, *others = (algorithm.run(csr, params, replace(QUIET, threads=threads)) for threads in (1, 2, 5))
    assert all(other.tobytes() == first.tobytes() for other in others)
    assert (first.max(axis=0) > -first.min(axis=0)).all()
    assert np.allclose(np.linalg.norm(first, axis=1), 1) == propagated


@WAYS
def test_the_unit_of_the_weights_does_not_matter(algorithm, params):
    csr, params = communities(300), algorithm.params(**params, dimension=4, propagate=True)
    heavier = replace(csr, weights=csr.weights * 1e12)
    assert gram_error(algorithm.run(heavier, params, QUIET), algorithm.run(csr, params, QUIET)) < 1e-3


@pytest.mark.parametrize("algorithm", ["netmf", "netsmf"])
def test_an_empty_matrix_is_explained(algorithm):
    star = graph(" / ".join(f"hub {leaf}" for leaf in range(5000)))
    vectors, notices = embed(star, algorithm, dimension=4)
    assert cosine(vectors["1"], vectors["4000"]) > 0.99
    assert any("the matrix of window: 1 is used instead" in notice for notice in notices)
    vectors, notices = embed(star, algorithm, dimension=4, neg_num=50)
    assert not np.any(list(vectors.values()))
    assert any("try a lower neg_num" in notice for notice in notices)


def test_components_without_a_dimension_stay_zero():
    pairs = graph(" / ".join(f"a{i} b{i} {1 + i}" for i in range(100)))
    vectors, notices = embed(pairs, "netsmf", dimension=8)
    assert {id_ for id_, vector in vectors.items() if vector.any()} == {f"{side}{i}" for side in "ab" for i in range(8)}
    assert any(notice.startswith("184 nodes with edges came out as zeros") for notice in notices)


def test_the_residue_in_such_components_is_not_blown_up(db, data):
    db.load_edges(Dataset(data / "cora").edges)
    plain, propagated = (embed(db, "netsmf", dimension=64, propagate=flag)[0] for flag in (False, True))
    faint = [id_ for id_, vector in plain.items() if np.linalg.norm(vector) < 1e-3]
    assert len(faint) > 50
    assert not np.any([propagated[id_] for id_ in faint])


@pytest.mark.parametrize("algorithm", ["netmf", "netsmf"])
def test_a_crowded_out_main_component_is_noticed(algorithm):
    cliques = (f"{clique}.{i} {clique}.{j}" for clique in range(30) for i in range(20) for j in range(i))
    _, notices = embed(graph(" / ".join([ring(100), *cliques])), algorithm, dimension=16)
    assert any("31 components, and the largest got only" in notice for notice in notices)


@pytest.mark.parametrize(
    ("algorithm", "n", "params"),
    [
        (NETSMF, 20_000, {"rounds": 4, "dimension": 16}),
        (NETSMF, 60_000, {"rounds": 1}),
        (NETSMF, 60_000, {"window": 1, "propagate": False}),
        (NETMF, 5000, {"rank": 0}),
        (NETMF, 5000, {"rank": 100, "dimension": 16}),
    ],
)
def test_the_estimate_is_near_the_real_peak(algorithm, n, params, monkeypatch):
    monkeypatch.setattr(sparsifier, "_ARENA", 1 << 19)  # tracemalloc would count pages that are never touched
    csr, params = communities(n), algorithm.params(**params, threads=1)
    algorithm.run(communities(600), params, QUIET)  # compiles
    estimate = algorithm.estimate(csr, params).memory
    tracemalloc.start()
    algorithm.run(csr, params, replace(QUIET, threads=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert estimate == pytest.approx(peak, rel=0.25)


@pytest.mark.parametrize(
    ("algorithm", "params", "advice"),
    [("netsmf", {"rounds": 100_000, "window": 100}, r"rounds: \d+"), ("netmf", {}, r"algo\(netsmf\)")],
)
def test_a_refusal_names_what_would_fit(algorithm, params, advice, monkeypatch):
    monkeypatch.setattr(machine, "available_memory", lambda: 14_000_000)
    db = graph(ring(10_000))
    with pytest.raises(graphalgo.AlgorithmError, match=f"{advice}.* would fit") as refusal:
        embed(db, algorithm, **params, threads=1)
    settings = {name: int(value) for name, value in re.findall(r"(\w+): (\d+)", str(refusal.value))}
    assert len(embed(db, "netsmf", **params | settings, threads=1)[0]) == 10_000


@WAYS
def test_every_phase_reports_progress_and_can_be_stopped(algorithm, params, monkeypatch):
    monkeypatch.setattr(team, "_REPORT_SECONDS", 1e-6)
    csr, params, heard = communities(700), algorithm.params(**params, dimension=8, propagate=True), []
    advance = Team.advance

    def advance_until_heard(self, done):
        """However the threads are scheduled, no step goes unreported."""
        advance(self, done)
        enough = len(heard) + 2
        while len(heard) < enough:
            time.sleep(1e-5)

    with monkeypatch.context() as patch:
        patch.setattr(Team, "advance", advance_until_heard)
        algorithm.run(csr, params, replace(QUIET, progress=lambda done, total: heard.append(done / total)))
    assert heard == sorted(heard)
    assert np.diff([0, *heard, 1]).max() < 0.35
    assert heard[-1] <= 1
    for limit in (0.1, 0.4, 0.6, 0.9):

        def interrupt(done, total, limit=limit):
            if done / total > limit:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            algorithm.run(csr, params, replace(QUIET, progress=interrupt))


@pytest.mark.parametrize(
    ("name", "algorithm", "params", "floor"),
    [
        ("cora", "netmf", {}, 81),
        ("cora", "netsmf", {"rounds": 10}, 80),
        ("email_eu_core", "netsmf", {}, 71),
        ("ppi", "netsmf", {}, 24),
    ],
)
def test_quality(db, data, name, algorithm, params, floor):
    dataset = Dataset(data / name)
    db.load_edges(dataset.edges)
    assert dataset.micro_f1(embed(db, algorithm, **params)[0]) > floor
