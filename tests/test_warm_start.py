"""LINE, DeepWalk and node2vec, continued from stored vectors."""

import numpy as np
import pytest
from support import cliques, cosine, embed, graph, same

import graphalgo
from benchmarks.datasets import Dataset

WAYS = pytest.mark.parametrize(
    ("algorithm", "params"),
    [("line", {}), ("line", {"train_order": 2}), ("line", {"train_order": 3}), ("node2vec", {"q": 2})],
    ids=["first order", "second order", "both orders", "node2vec"],
)


def stored(db, algorithm, **params):
    db.algo(algorithm).params(**params).write(db={"property": "vector", "type": "float[]"})
    return {row["_id"]: np.array(row["vector"]) for row in db.query("find().nodes() as n return n{*}")}


@WAYS
def test_new_nodes_are_as_good_as_from_scratch_and_old_ones_stay(db, data, algorithm, params):
    cora = Dataset(data / "cora")
    edges = [(edge["_from"], edge["_to"]) for edge in cora.rows("edges")]
    new = set(list(cora.labels)[::7])
    db.load_edges([edge for edge in edges if new.isdisjoint(edge)])
    old = stored(db, algorithm, **params)
    db.load_edges([edge for edge in edges if not new.isdisjoint(edge)], mode="append")
    warm, cold = (embed(db, algorithm, **params, **more)[0] for more in ({"warm_start": "vector"}, {}))
    assert np.mean([cosine(vector, warm[id_]) for id_, vector in old.items()]) > 0.97
    # Each gap varies by about a point with the seed, and with the width of the processor's registers.
    assert cora.micro_f1(warm | old) > cora.micro_f1(cold) - 3.5  # the new vectors serve beside the old ones


@WAYS
def test_a_new_node_starts_among_its_neighbours(algorithm, params):
    db = graph(cliques())
    old = stored(db, algorithm, **params, dimension=9)
    db.load_edges([("new", "b3"), ("new", "b4"), ("newer", "new"), ("x", "y")], mode="append")
    brief = params | {"dimension": 9, "learning_rate": 1e-7, "warm_start": "vector"}
    vectors, notices = embed(db, algorithm, **brief, threads=1)
    assert notices == ["continuing from the vectors of 20 nodes; 4 with edges had none"]
    assert cosine(vectors["newer"], old["b3"] + old["b4"]) > 0.8
    assert cosine(vectors["a1"], old["a1"]) > 0.999
    assert vectors["x"].any()
    assert same(vectors, embed(db, algorithm, **brief, threads=3)[0])


@pytest.mark.parametrize("algorithm", ["line", "deepwalk"])
def test_another_width_is_refused(algorithm):
    db = graph(cliques())
    stored(db, algorithm, dimension=4)
    with pytest.raises(graphalgo.ParameterError, match="have 4 numbers, not 128; give dimension: 4"):
        embed(db, algorithm, warm_start="vector")


def test_huge_vectors_do_not_diverge(db):
    db.load_nodes([{"_id": "a", "vector": [1e30, 0.0]}, {"_id": "b", "vector": [0.0, -1e30]}])
    db.load_edges([("a", "b"), ("b", "c")])
    vectors, _ = embed(db, dimension=2, train_order=2, warm_start="vector")
    assert cosine(vectors["a"], np.array([1, 0])) > 0.9
