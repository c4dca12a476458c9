"""LINE's own parameters, and the quality of its vectors."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from matrices import QUIET, communities
from support import cliques, cosine, embed, graph, read_vectors, ring, same

import graphalgo
from benchmarks.datasets import Dataset
from graphalgo.algorithms.line import Params, line
from graphalgo.kernels.skipgram import corpus, trainer

COMMON = "dimension: 20, train_total_num: 10, learning_rate: 0.01, min_learning_rate: 0.0001, neg_number: 5, limit: 100"


@pytest.fixture
def roads(db):
    db.load_edges(
        [(i, (i + 1) % 150, 1 + i % 4) for i in range(150)], schema="branch", columns=["_from", "_to", "distance"]
    )
    return db


def test_the_four_modes_as_ultipa_documents_them(roads):
    roads.query(
        f"algo(line).params({{{COMMON}, train_order: 1, resolution: 100}}).write({{file:{{filename: 'embeddings'}}}})"
    )
    assert np.shape(list(read_vectors("embeddings").values())) == (100, 20)

    weighted = f"algo(line).params({{edge_schema_property: '@branch.distance', {COMMON}"
    roads.query(weighted + ", train_order: 1}).write({db:{property: 'vector'}})")
    stored = roads.query("find().nodes() as n return n{*}")
    assert isinstance(stored[149]["vector"], str)

    direct = roads.query(weighted + ", train_order: 1}) as embeddings\nreturn embeddings")
    assert direct.columns == ["_uuid", "embedding_result"]
    assert direct.to_numpy("_uuid").tolist() == list(range(1, 101))
    assert direct.to_numpy("embedding_result").tobytes() == stored.to_numpy("vector")[:100].tobytes()

    streamed = list(roads.stream(weighted + ", train_order: 2}).stream() as embeddings\nreturn embeddings"))
    assert [len(row["embedding_result"]) for row in streamed] == [20] * 100
    assert streamed[0] != direct[0]


@pytest.mark.parametrize(
    ("name", "order", "floor"),
    [
        ("cora", 1, 77),
        ("cora", 2, 74),
        ("cora", 3, 75),
        ("wikipedia_pos", 1, 52.5),
        ("wikipedia_pos", 2, 57.5),
        ("blogcatalog", 1, 39.5),
    ],
)
def test_quality_with_the_defaults(db, data, name, order, floor):
    dataset = Dataset(data / name)
    db.load_edges(dataset.edges)
    assert dataset.micro_f1(embed(db, train_order=order)[0]) > floor


@pytest.mark.parametrize("order", [1, 2])
def test_weights_decide_who_is_close(db, order):
    """A complete graph, in which `rows` makes one split of the nodes heavy and `columns` another."""
    nodes = [(row, column) for row in range(2) for column in range(2) for _ in range(4)]
    db.load_edges(
        {"_from": i, "_to": j, "rows": 20 if a[0] == b[0] else 1, "columns": 20 if a[1] == b[1] else 1}
        for i, a in enumerate(nodes)
        for j, b in enumerate(nodes[:i])
    )
    for weight, near, far in (("rows", "4", "8"), ("columns", "8", "4")):
        vectors, _ = embed(db, edge_schema_property=weight, train_order=order, dimension=8, neg_num=1)
        assert cosine(vectors["0"], vectors[near]) > cosine(vectors["0"], vectors[far]) + 0.2


@pytest.mark.parametrize("order", [1, 2])
def test_depth_helps_on_a_sparse_graph(db, data, order):
    dataset = Dataset(data / "cora")
    db.load_edges(dataset.edges)
    plain, deep = (dataset.micro_f1(embed(db, train_order=order, depth=depth)[0]) for depth in (1, 5))
    assert deep > plain + 1


@pytest.mark.parametrize("depth", [1, 2])
def test_progress_never_falls_back(monkeypatch, depth):
    monkeypatch.setattr("graphalgo.kernels.team._REPORT_SECONDS", 0)
    monkeypatch.setattr(trainer, "_PIECE", 1)  # so that the result is copied in many steps
    heard, params = [], Params(samples=50_000, dimension=8, train_order=3, depth=depth)
    line(communities(600), params, replace(QUIET, progress=lambda done, total: heard.append(done / total)))
    assert heard == sorted(heard)
    assert heard[-1] == 1


def test_depth_draws_exactly_the_samples_on_any_threads(monkeypatch):
    lessons, train = [], trainer.Trainer.train
    monkeypatch.setattr(corpus, "_FEWEST_PAIRS", 10_000)
    monkeypatch.setattr(trainer.Trainer, "train", lambda *given: lessons.append(given[2]) or train(*given))
    db = graph(ring(1000))
    first = embed(db, depth=3, samples=123_457, dimension=8, threads=1)[0]
    assert sum(lesson.samples for lesson in lessons) == 123_457
    assert [lesson.last_rate for lesson in lessons[:-1]] == [lesson.first_rate for lesson in lessons[1:]] != []
    assert same(first, embed(db, depth=3, samples=123_457, dimension=8, threads=3)[0])


def test_second_order_joins_nodes_that_share_neighbours():
    db = graph(" / ".join(f"{side}{i} {side.upper()}{j}" for side in "ab" for i in range(4) for j in range(4)))
    vectors, _ = embed(db, train_order=2, dimension=16)
    assert cosine(vectors["a0"], vectors["a1"]) > 0.9 > 0.5 > cosine(vectors["a0"], vectors["A0"])


def test_both_orders_are_two_unit_halves():
    db = graph(cliques(), nodes="z")
    both, _ = embed(db, train_order=3, dimension=7)
    for order, half in ((1, slice(4)), (2, slice(4, 7))):
        alone = embed(db, train_order=order, dimension=len(both["a1"][half]))[0]["a1"]
        np.testing.assert_allclose(both["a1"][half], alone / np.linalg.norm(alone), atol=1e-6)
    assert not both["z"].any()
    assert abs(embed(db, train_order=3, dimension=1)[0]["a1"]).tolist() == [1]


def test_a_half_that_faded_is_not_blown_up():
    vectors, _ = embed(graph("a b"), train_order=3, dimension=8)
    assert not vectors["a"][:4].any()
    assert "2 nodes with edges came out as zeros" in embed(graph("a b"))[1][0]


@pytest.mark.parametrize(("dimension", "negatives"), [(2, 1), (17, 0), (100, 10), (300, 37)])
def test_any_dimension_and_number_of_negatives(dimension, negatives):
    vectors, _ = embed(graph(cliques()), dimension=dimension, neg_num=negatives)
    assert cosine(vectors["a1"], vectors["a2"]) > cosine(vectors["a1"], vectors["b1"])


@pytest.mark.parametrize("order", [1, 2])
def test_long_training_stays_finite_or_names_the_learning_rate(order):
    db = graph("a b 3 / b c 1 / c d 4", nodes="z")
    vectors, _ = embed(db, train_order=order, samples=10_000_000)
    assert np.isfinite(list(vectors.values())).all()
    assert not vectors["z"].any()
    with pytest.raises(graphalgo.AlgorithmError, match=r"learning_rate 0\.99"):
        embed(db, train_order=order, samples=10**12, learning_rate=0.99)


def test_too_little_training_is_noticed():
    assert "0.11 samples per edge" in embed(graph(cliques()), samples=10)[1][0]
    assert embed(graph(cliques()))[1] == []
    assert "2 nodes may keep the random start" in embed(graph("a b 1e9 / b c 1e9 / x y 1"))[1][1]


def test_the_budget(db):
    def work(db, **params):
        return db.algo("line").params(**params).estimate()[0]["work"]

    path = graph("a b / b c", nodes="z")
    assert work(path) == 10 * 500 * 3
    assert work(path, samples=4_294_967_297) == 4_294_967_297
    assert work(path, train_total_num=2, train_order=3) == 2 * 2 * 500 * 3
    db.load_edges((i, j) for i in range(600) for j in range(i))
    assert work(db, train_total_num=1) == 600 * 599


def test_spellings_and_resolution_change_nothing():
    db = graph(cliques())
    assert same(embed(db, neg_number=2, resolution=100)[0], embed(db, neg_num=2)[0])
    assert not same(embed(db, neg_num=2)[0], embed(db, neg_num=3)[0])
    assert not same(embed(db, min_learning_rate=0.01)[0], embed(db)[0])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"train_total_num": 100_001}, "give samples: 100001"),
        ({"samples": 2**63}, "samples must be"),
        ({"train_order": 4}, "one of 1, 2, 3"),
        ({"learning_rate": 1}, "below 1"),
        ({"learning_rate": float("nan")}, "above 0"),
        ({"learning_rate": 0.01, "min_learning_rate": 0.01}, "below learning_rate"),
        ({"neg_number": -1}, "neg_number must be"),
        ({"neg_num": 1, "neg_number": 1}, "given twice"),
        ({"resolution": 0}, "at least 1"),
        ({"dimension": 2.5}, "whole number"),
        ({"dimension": True}, "whole number"),
        ({"limit": -2}, "at least -1"),
    ],
)
def test_wrong_parameters(db, params, message):
    with pytest.raises(graphalgo.ParameterError, match=message):
        embed(db, **params)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_estimate_is_near_the_real_peak(order):
    call = graph(ring(40_000)).algo("line").params(train_order=order, samples=1000, limit=1)
    call.run()
    tracemalloc.start()
    call.run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert call.estimate()[0]["memory_bytes"] == pytest.approx(peak, rel=0.25)
