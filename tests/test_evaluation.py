"""Classification, link prediction and folding in."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score
from support import adjacency, cliques, cosine, graph, random_graph, ring

import graphalgo
from benchmarks.datasets import Dataset
from benchmarks.using import folded
from graphalgo.algorithms import predict_links
from graphalgo.kernels.search.overlaps import count_common


def column(db, name):
    return {row["id"]: row["v"] for row in db.query(f"find().nodes() as n return n._id as id, n.{name} as v")}


@pytest.mark.parametrize("name", ["cora", "email_eu_core", "ppi"])
def test_classify_agrees_with_scikit_learn(db, data, name):
    dataset = Dataset(data / name)
    db.load_edges(dataset.edges)
    db.load_nodes({"_id": node, "label": sorted(labels)} for node, labels in dataset.labels.items())
    db.algo("fastRP").params(dimension=32).write(db={"property": "v", "type": "float[]"})
    call = db.algo("classify").params(train_ratio=[0.1, 0.5], splits=2)
    rows = list(call.run())
    assert rows == list(call.params(threads=1).stats())
    for row in rows:
        expected = dataset.f1(column(db, "v"), row["train_ratio"], 2)
        assert [100 * row["micro_f1"], 100 * row["macro_f1"]] == pytest.approx(expected, abs=0.3)


@pytest.mark.parametrize("wrap", [lambda label: label, lambda label: [label]])
def test_classify_labels_the_rest(wrap):
    db = graph(cliques(), nodes="z")
    db.load_nodes({"_id": f"{side}{at}", "label": wrap(side)} for side in "ab" for at in range(9))
    db.algo("netmf").params(dimension=2).write(db={"property": "v"})
    before = column(db, "label")
    for _ in range(2):  # its own predictions are replaced without asking, and are not taken for vectors
        db.algo("classify").write(db={"property": "guess"})
    assert column(db, "guess") == dict.fromkeys(before) | {"a9": wrap("a"), "b9": wrap("b")}
    [task] = db.algo("classify").params(train_ratio=0.7).write(file={"filename": "p"}, db={"property": "label"})
    assert task["result"]["micro_f1"] == 1 > 0.5 >= task["result"]["baseline_micro_f1"]
    assert column(db, "label") == before | {"a9": wrap("a"), "b9": wrap("b")}
    assert Path("p").read_text().replace(",\n", "\n") == "a9,a\nb9,b\n"
    with pytest.raises(graphalgo.ParameterError, match="none to learn from"):
        db.algo("classify").params(train_ratio=0.01).run()


@pytest.mark.parametrize("score", ["learned", "cosine", "dot"])
def test_a_random_graph_with_copies_of_its_edges_leaks_nothing(db, score):
    edges = np.random.default_rng(0).integers(1500, size=(12_000, 2)).tolist()
    db.load_edges([*map(tuple, edges), *((b, a) for a, b in edges), *map(tuple, edges)])
    call = db.algo("predict_links").params(params={"dimension": 32, "window": 2}, score=score)
    [row] = call.run()
    # 2,400 pairs of each kind: 0.035 is four standard errors.
    assert [row[name] for name in ("auc", "average_precision", "baseline_auc")] == pytest.approx([0.5] * 3, abs=0.035)
    assert [row] == list(call.params(threads=1).stats())


def test_links_inside_communities_are_found(db):
    ends = np.random.default_rng(0).integers(20, size=(3000, 3))
    db.load_edges((20 * group + a, 20 * group + b) for group, a, b in ends.tolist())
    [row] = db.algo("predict_links").params(algorithm="fastRP", test_ratio=0.1).run()
    assert min(row["auc"], row["average_precision"], row["baseline_auc"]) > 0.9


def test_ranking_scores_and_common_neighbours():
    rng, network = np.random.default_rng(0), random_graph(30, 120)
    (first, second), counts, joined = rng.integers(31, size=(2, 200)), np.empty(200, np.int64), rng.random(200) < 0.4
    count_common(network.indptr, network.indices, first, second, counts)
    links = np.sign(adjacency(network))
    assert counts.tolist() == (links @ links)[first, second].tolist()
    expected = roc_auc_score(joined, counts), average_precision_score(joined, counts)
    assert predict_links.ranking_scores(counts, joined) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("edges", "params", "message"),
    [
        ("a b", {}, "at least 2 edges"),
        ("a b / b c / c a", {}, "every two nodes are joined"),
        (ring(9), {"algorithm": "degree"}, "no embedding"),
        (ring(9), {"params": {"dimesnion": 2}}, "did you mean 'dimension'"),
    ],
)
def test_links_that_cannot_be_judged(edges, params, message):
    with pytest.raises(graphalgo.Error, match=message):
        graph(edges).algo("predict_links").params(params).run()


@pytest.mark.parametrize("type_", ["string", "float[]"])
def test_fold_in_fills_only_the_gaps(type_):
    db = graph(cliques(), nodes="z")
    db.algo("netmf").params(dimension=4).write(db={"property": "v", "type": type_})
    before = column(db, "v")
    db.load_edges([("x", "a1"), ("x", "a2"), ("y", "x"), ("far", "y"), ("p", "q"), ("z", "b1")], mode="append")
    call = db.algo("fold_in")
    assert call.run().to_numpy("_id").tolist() == ["x", "y", "far", "p", "q"]
    call.write(db={"property": "v"})
    assert before.items() < column(db, "v").items()
    assert not call.run()
    call.params(refill_zeros=True).write(db={"property": "v"})
    vectors = dict(zip(column(db, "v"), db.query("find().nodes() as n return n.v as v").to_numpy("v"), strict=True))
    for node, near, far in ("x", "a5", "b5"), ("far", "a5", "b5"), ("z", "b5", "a5"):
        assert cosine(vectors[node], vectors[near]) > cosine(vectors[node], vectors[far]) + 0.5
    assert not vectors["p"].any()


def test_fold_in_leaves_the_vectors_of_a_schema_that_it_did_not_read():
    db = graph(cliques())
    db.load_nodes(["ann"], schema="user")
    db.load_edges([("ann", "a1")], mode="append")
    db.algo("netmf").params(dimension=4).write(db={"property": "v"})
    with pytest.raises(graphalgo.ParameterError, match=r"would replace the vectors in @user\.v"):
        db.algo("fold_in").params(property="@default.v").write(db={"property": "v"})


def test_folding_in_is_nearly_as_good_as_retraining(data):
    ours, retrained, *_ = folded(Dataset(data / "cora"), "netsmf", 3)
    assert ours > retrained - 3
