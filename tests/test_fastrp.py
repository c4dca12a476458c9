"""FastRP against its formula in scipy."""

import numpy as np
import pytest
from scipy.sparse import csr_array, diags_array
from support import adjacency, cosine, embed, graph, random_graph, ring

import graphalgo
from benchmarks.datasets import Dataset
from graphalgo.algorithms import Job
from graphalgo.algorithms.fastrp import Params, fastrp, start


@pytest.mark.parametrize(("weights", "beta"), [((0, 1, 1), 0), ((1,), 0.5), ((0.2, 0, 1, 4, 0), -0.9)])
@pytest.mark.parametrize("dimension", [5, 128, 200])
def test_the_formula(weights, beta, dimension):
    network = random_graph(3000, 30_000)
    random = start(network, Params(dimension=dimension), None)[:, :dimension].astype(float)
    degrees = np.maximum(network.degrees, 1e-9)
    step, level = (
        diags_array(1 / degrees) @ csr_array(adjacency(network)),
        diags_array((degrees / degrees.sum()) ** beta) @ random,
    )
    expected = np.zeros_like(random)
    for weight in weights:
        level = step @ level
        expected += weight * level / np.maximum(np.linalg.norm(level, axis=1, keepdims=True), 1e-300)
    params = Params(dimension=dimension, iterationWeights=weights, normalizationStrength=beta)
    np.testing.assert_allclose(fastrp(network, params, Job(2, lambda *_: None, print)), expected, atol=2e-4)


def test_the_start_is_sparse_and_even():
    random = start(random_graph(2499, 9000), Params(dimension=512), None)
    values, counts = np.unique(random, return_counts=True)
    assert (values / values.max()).tolist() == [-1, 0, 1]
    np.testing.assert_allclose(counts / random.size, [0.01, 0.98, 0.01], rtol=0.03)


def test_no_node_of_a_long_chain_comes_out_as_zeros():
    vectors, notices = embed(graph(ring(20_000)), "fastRP")
    assert all(vector.any() for vector in vectors.values())
    assert notices == []


@pytest.mark.parametrize("beta", [-100, -1, 100])
def test_degrees_far_apart_do_not_underflow(beta):
    vectors, _ = embed(graph("a b 1e25 / b c 1e25 / x y 1 / y z 1"), "fastRP", normalizationStrength=beta)
    assert all(np.linalg.norm(vector) > 0.5 for vector in vectors.values())


def test_quality(db, data):
    dataset = Dataset(data / "blogcatalog")
    db.load_edges(dataset.edges)
    assert dataset.micro_f1(embed(db, "fastRP")[0]) > 31


@pytest.fixture
def pairs():
    """a and b are alike in their features, and x is not. m has none."""
    db = graph("a1 a2 / b1 b2 / x1 x2 / m1 m2")
    features = {"a": (1e200, 0), "b": (1e200, 0), "x": (0, 3)}
    db.load_nodes(
        {"_id": f"{name}{i}", "size": size, "age": age, "name": name}
        for name, (size, age) in features.items()
        for i in "12"
    )
    return db


def test_the_last_columns_start_from_the_features(pairs):
    vectors, notices = embed(
        pairs, "fastRP", dimension=100, node_schema_property=["size", "@default.age"], propertyDimension=60
    )
    assert cosine(vectors["a1"][40:], vectors["b1"][40:]) > 0.999
    assert abs(cosine(vectors["a1"][:40], vectors["b1"][:40])) < 0.6
    assert abs(cosine(vectors["a1"][40:], vectors["x1"][40:])) < 0.6
    assert not vectors["m1"][40:].any()
    assert "took 'age' as 0 on 2 nodes with none" in notices


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"node_schema_property": "age"}, "or neither"),
        ({"propertyDimension": 3}, "or neither"),
        ({"node_schema_property": "age", "propertyDimension": 129}, "at most dimension"),
        ({"node_schema_property": "name", "propertyDimension": 3}, "not a number"),
        ({"node_schema_property": "aeg", "propertyDimension": 3}, "did you mean 'age'"),
        *(({"iterationWeights": weights}, "iterationWeights must") for weights in ([], [0], [1, -1], [np.nan])),
    ],
)
def test_mistakes(pairs, params, message):
    with pytest.raises(graphalgo.ParameterError, match=message):
        embed(pairs, "fastRP", **params)
