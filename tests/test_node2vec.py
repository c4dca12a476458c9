"""DeepWalk's and node2vec's own parameters, and the quality of their vectors."""

import tracemalloc

import numpy as np
import pytest
from support import cliques, embed, graph, ring, same

import graphalgo
from benchmarks.datasets import Dataset
from graphalgo.kernels.skipgram import corpus


@pytest.mark.parametrize(
    ("name", "algorithm", "params", "floor"),
    [("cora", "deepwalk", {}, 77.5), ("ppi", "deepwalk", {}, 22.5), ("cora", "node2vec", {"p": 0.25, "q": 0.25}, 77.5)],
)
def test_quality(db, data, name, algorithm, params, floor):
    dataset = Dataset(data / name)
    db.load_edges(dataset.edges)
    assert dataset.micro_f1(embed(db, algorithm, **params)[0]) > floor


def test_each_parameter_takes_effect_and_the_idle_ones_do_not():
    db = graph(cliques())
    usual = embed(db, "node2vec", dimension=8)[0]
    assert same(usual, embed(db, "deepwalk", dimension=8, buffer_size=1000, resolution=100, neg_number=5)[0])
    changes = {"p": 2, "q": 2, "walk_length": 9, "walk_num": 3, "window_size": 2, "loop_number": 2, "neg_num": 0}
    for name, value in (changes | {"learning_rate": 0.1, "min_learning_rate": 0.01, "sub_sample_alpha": 1e-3}).items():
        assert not same(usual, embed(db, "node2vec", dimension=8, **{name: value})[0]), name


@pytest.mark.parametrize("params", [{"ids": ["a"]}, {"uuids": [1, 6], "min_frequency": 200, "walk_num": 10}])
def test_nodes_that_are_visited_too_seldom_get_zeros(params):
    db = graph("a b / b c / x y", nodes="a b c x y z")
    vectors, notices = embed(db, "deepwalk", dimension=4, **{"walk_num": 20} | params)
    assert vectors["b"].any()
    assert not vectors["x"].any()
    assert any("too seldom" in notice for notice in notices)


@pytest.mark.parametrize("params", [{"min_frequency": 10**30}, {"ids": []}, {"sub_sample_alpha": 1e-300}])
def test_with_nothing_to_learn_from_all_get_zeros_and_a_notice(params):
    vectors, notices = embed(graph("a b / b c"), "deepwalk", dimension=4, **params)
    assert not np.any(list(vectors.values()))
    assert any("3 nodes" in notice for notice in notices)


@pytest.mark.parametrize("params", [{"walk_length": 1}, {"walk_length": 100_000, "window_size": 11}])
def test_walks_with_no_pairs_or_too_many_are_refused(params):
    with pytest.raises(graphalgo.ParameterError, match="walk_length"):
        embed(graph("a b"), "deepwalk", **params)


def test_too_little_training_is_noticed():
    db = graph(ring(2000))
    assert embed(db, "deepwalk", dimension=4)[1] == []
    for params in ({"walk_length": 10, "walk_num": 1}, {"sub_sample_alpha": 1e-6}, {"learning_rate": 1e-4}):
        assert "too few to learn much" in embed(db, "deepwalk", dimension=4, **params)[1][0]


def test_many_chunks_give_the_same_bytes_on_any_threads(monkeypatch):
    monkeypatch.setattr(corpus, "_FEWEST_PAIRS", 100_000)
    db = graph(ring(3000))
    first, *others = (embed(db, "node2vec", dimension=8, walk_num=2, q=2, threads=count)[0] for count in (1, 2, 5))
    assert all(same(first, other) for other in others)


def test_memory_does_not_grow_with_the_walks_and_is_near_the_estimate():
    call, peaks = graph(ring(5000)).algo("deepwalk").params(dimension=16, neg_num=0, limit=1), []
    call.params(walk_num=1).run()
    for count in (2, 10):
        tracemalloc.start()
        call.params(walk_num=count).run()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]
    assert call.estimate()[0]["memory_bytes"] == pytest.approx(peaks[1], rel=0.3)
