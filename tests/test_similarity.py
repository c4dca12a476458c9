"""Similarity, knn and k-means against slow versions, and the vectors that are kept in memory."""

import sqlite3
from pathlib import Path

import numpy as np
import pytest
from sklearn.cluster import KMeans
from support import cliques, graph

import graphalgo
from graphalgo.engine import stored
from graphalgo.formats.vectors import as_text, from_text
from graphalgo.kernels.decimals import read_rows
from graphalgo.kernels.search.measures import COSINE, DISTANCE
from graphalgo.kernels.search.nearest import Search, nearest_to


def points(values, path=":memory:", type_="float[]", **more):
    """Nodes n0... with these vectors in `v`, and a list of values for each further property."""
    db = graphalgo.connect(path)
    db.query("create().node_property(@default, 'v', $type)", type=type_)
    for name, column in more.items():
        db.query("create().node_property(@default, $name, $type)", name=name, type=column.pop(0))
    rows = [
        {"_id": f"n{at}", "v": row, **{name: one[at] for name, one in more.items()}} for at, row in enumerate(values)
    ]
    db.query("insert().into(@default).nodes($rows)", rows=rows)
    return db


def pairs(call):
    return [(row["node1"] - 1, row["node2"] - 1, row["similarity"]) for row in call.run()]


def slow(kind, values):
    values = np.array(values, float)
    if kind.startswith("euclidean"):
        distances = np.linalg.norm(values[:, None] - values, axis=2)
        return distances if kind == "euclideanDistance" else 1 / (1 + distances)
    values = values - values.mean(axis=1, keepdims=True) * (kind == "pearson")
    units = values / np.linalg.norm(values, axis=1, keepdims=True).clip(1e-300)
    return units @ units.T


def selected(matrix, kind, top):
    sign = -1 if kind == "euclideanDistance" else 1
    rows = []
    for node, scores in enumerate(matrix):
        order = [at for at in np.argsort(-sign * scores.round(13), kind="stable") if at != node]
        rows += [(node, at, scores[at]) for at in order if sign < 0 or scores[at] > 0][:top]
    return rows


def assert_same(got, expected):
    assert [row[:2] for row in got] == [row[:2] for row in expected]
    np.testing.assert_allclose([row[2] for row in got], [row[2] for row in expected], atol=1e-12)


@pytest.mark.parametrize("kind", ["cosine", "pearson", "euclidean", "euclideanDistance"])
@pytest.mark.parametrize("offset", [0, 1000])  # with an offset, float32 products cannot tell the vectors apart
def test_vector_types_are_exact(kind, offset):
    values = (np.random.default_rng(0).normal(size=(331, 13)) + offset).astype(np.float32)
    values[5], values[7], values[8] = 0, values[9], values[9]
    call, matrix = points(values).algo("similarity").params(type=kind), slow(kind, values)
    assert_same(pairs(call), selected(matrix, kind, 10))
    assert pairs(call.params(threads=1)) == pairs(call.params(threads=3))
    assert_same(pairs(call.params(ids="n0")), selected(matrix[:1], kind, None))
    assert_same(pairs(call.params(limit=25)), selected(matrix, kind, 10)[:25])
    paired = [(a, b, matrix[a, b]) for a in (5, 2) for b in (3, 2, 0) if a != b]
    assert_same(pairs(call.params(uuids=[6, 3], ids2=["n3", "n2", "n0"])), paired)


@pytest.mark.parametrize("kind", ["jaccard", "overlap"])
@pytest.mark.parametrize("weighted", [False, True])
def test_set_types(db, kind, weighted):
    rng, n = np.random.default_rng(1), 40
    edges = np.column_stack([rng.integers(n - 1, size=(120, 2)), rng.integers(1, 5, 120)]).tolist()
    db.load_nodes(map(str, range(n)))
    db.load_edges(map(tuple, edges))
    weights, matrix = np.zeros((n, n)), np.zeros((n, n))
    for a, b, weight in edges:
        weights[[a, b], [b, a]] += weight * (a != b)
    for a, b in np.ndindex(n, n):
        both = np.delete((weights if weighted else np.sign(weights))[[a, b]], [a, b], axis=1)
        whole = both.max(axis=0).sum() if kind == "jaccard" else both.sum(axis=1).min()
        matrix[a, b] = whole and both.min(axis=0).sum() / whole
    call = db.algo("similarity").params(type=kind, edge_weight_property="weight" if weighted else [])
    assert_same(pairs(call.params(top_limit=-1)), selected(matrix, kind, None))
    assert_same(pairs(call.params(top_limit=3)), selected(matrix, kind, 3))
    assert_same(pairs(call.params(uuids=1, uuids2=range(1, n + 1))), [(0, b, matrix[0, b]) for b in range(1, n)])


@pytest.mark.parametrize("kind", ["cosine", "jaccard"])
def test_a_filter_narrows_the_candidates_alone(kind):
    db = graph(cliques(5))
    db.algo("netmf").params(dimension=4).write(db={"property": "v"})
    call = db.algo("similarity").params(ids="a1", type=kind)
    assert pairs(call.node_filter("_uuid > 3")) == [row for row in pairs(call) if row[1] > 2] != []


def test_vectors_come_from_any_property_that_holds_them():
    values = [[1, 2.5], [2, 1], None, [4, 0.5]]
    text = ["string", "1,2.5", "[2, 1]", "", "4,5e-1,"]
    db = points(values, text=text, wide=["double[]", *values], x=["int32", 1, 2, 3, 4], y=["double", 2.5, 1, None, 0.5])
    results = [db.algo("similarity").params(property=name).run() for name in ("v", "text", "wide", ["x", "y"])]
    for result in results:
        assert list(result) == list(results[0])
        assert len(result) == 6
        assert "left out 1 node with no vector" in result.notices
    db.algo("similarity").params(ids="n0", type="euclideanDistance", top_limit=1).write(file={"filename": "s"})
    assert Path("s").read_text() == f"n0,n1,{3.25**0.5}\n"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,2", "1,2,3"], "'n0' has 2 numbers, and the node 'n1' has 3"),
        (["1,2", "Bob"], "the node 'n1' has 'Bob' in 'v', which is no vector"),
        (["1,2", "1,nan"], "the node 'n1' has nan in 'v'"),
        ([None, None], "no node has a vector in 'v'"),
    ],
)
def test_what_is_no_vector_is_named(cells, message):
    with pytest.raises(graphalgo.DataError, match=message):
        points(cells, type_="string").algo("similarity").params(property="v").run()


def test_vectors_stay_in_memory_until_anything_changes(monkeypatch):
    db, reads, read = points([[1, 0], [1, 1], [0, 1]], "g.db"), [], stored._from_lists
    monkeypatch.setattr(stored, "_from_lists", lambda *given: reads.append(1) or read(*given))

    def nearest():
        return db.query("algo(similarity).params({ids: 'n0'}).stream() as s order by s.node2 return s.node2 as n")

    assert [row["n"] for row in nearest()] == [row["n"] for row in nearest()] == [2]
    assert len(reads) == 1
    with sqlite3.connect("g.db") as other:
        other.execute("UPDATE nodes_v SET v = ? WHERE _uuid = 3", [np.ones(2, np.float32).tobytes()])
    assert [row["n"] for row in nearest()] == [2, 3]
    db.load_nodes([{"_id": "n1", "v": [-1.0, 0.0]}])
    assert [row["n"] for row in nearest()] == [3]
    db.algo("fastRP").write(db={"property": "v", "overwrite": True})
    assert not nearest()


def test_vectors_in_memory_follow_every_statement():
    db = points([[1, 0], [1, 1], [0, 1]])
    ask = "algo(similarity).params({ids: 'n0'}) as s return s.node2_id as n"
    change = "update().nodes({_id == 'n2'}).set({v: [9, 1]})"

    def nearest():
        return [row["n"] for row in db.query(ask)]

    assert nearest() == ["n1"]
    with pytest.raises(graphalgo.Error, match="n0"):
        db.query(f"{change} as u insert().into(@default).nodes({{_id: 'n0'}}) as again return again")
    assert nearest() == ["n1"]
    db.query(change)
    assert nearest() == ["n2", "n1"]
    db.query("delete().nodes({_id == 'n1'})")
    assert nearest() == ["n2"]
    db.query("drop().node_property(@default.v); create().node_property(@default, 'v', 'float[]')")
    with pytest.raises(graphalgo.DataError, match="no node has a vector"):
        nearest()


def test_parameters_and_filters_may_come_from_earlier_rows():
    db = points([[1, 0], [1, 1], [0, 1], [-1, 3]])
    rows = db.query(
        "find().nodes({_uuid < 4}) as n"
        " algo(similarity).params({ids: n._id, top_limit: 1}).node_filter({_uuid > n._uuid}).stream() as s"
        " return n._id as a, s.node2_id as b"
    )
    assert [(row["a"], row["b"]) for row in rows] == [("n0", "n1"), ("n1", "n2"), ("n2", "n3")]


@pytest.mark.parametrize("measure", [COSINE, DISTANCE])
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e4, 1), (0, 1e-42), (0, 1.5e38)])
def test_the_rough_products_of_one_node_lose_no_neighbour(measure, offset, scale):
    whole = np.random.default_rng(3).integers(-2, 3, size=(5000, 8))  # with many ties
    whole[7] = 0
    values, everyone = (offset + scale * whole).astype(np.float32), np.arange(5000, dtype=np.int32)
    lengths = np.linalg.norm(values.astype(float), axis=1)
    for node in np.split(everyone[:10], 10):
        found = nearest_to(node, values, lengths, measure, everyone, 50, -np.inf)
        scores = Search(values, measure, everyone, 1, 50).scores(node)[0]
        scores[node] = -np.inf
        assert found.second.tolist() == (-scores).argsort(kind="stable")[:50].tolist()


def test_a_limit_clause_spares_the_rest_of_the_search(monkeypatch):
    db, searched, best = points(np.random.default_rng(0).normal(size=(3000, 4))), [], Search.best
    statement = "algo(similarity).params({threads: 1}) as s return s"
    everything = list(db.query(statement))
    monkeypatch.setattr(Search, "best", lambda own, nodes, *more: searched.extend(nodes) or best(own, nodes, *more))
    assert list(db.query(f"{statement} limit 5")) == everything[:5]
    assert list(db.query(f"{statement} skip 8 limit 5")) == everything[8:13]
    assert len(searched) < 3000


def test_knn_votes_and_lists_its_neighbours():
    values = [[1, 0], [9, 1], [8, 2], [7, 3], [6, 4], [5, 5], [-1, 0]]
    db = points(values, kind=["string", "own", None, "b", "a,a", "a,a", "b", "a,a"])
    call = db.algo("knn").params(node_id=1, target_schema_property="kind")
    votes = [tuple(call.params(top_k=k).run()[0].values()) for k in (1, 2, 4, 5, 99)]
    assert votes == [(None, 0), ("b", 1), ("a,a", 2), ("b", 2), ("a,a", 3)]
    vote, near = db.query("algo(knn).params({id: 'n0', label: kind, top_k: 2}) as v, n return v, n").tables
    assert (list(vote), [row["node"] for row in near]) == ([{"attribute_value": "b", "count": 1}], [2, 3])
    call.params(top_k=2).node_filter("_uuid > 5").write(file={"filename": "k"})
    assert Path("k").read_text() == f"b\nn5,{5 / 50**0.5}\nn6,-1.0\n"


@pytest.mark.parametrize("rounds", [1, 3, 100])
def test_k_means_has_scikit_learns_clusters(rounds):
    values = (np.random.default_rng(2).normal(size=(5000, 7)) + 50).astype(np.float32)
    call = points(values).algo("k_means").params(start_ids=range(1, 12), loop_num=rounds)
    labels = KMeans(11, init=values[:11], max_iter=rounds, tol=0).fit(values.astype(float)).labels_
    for threads in (1, 3):
        assert [row["uuids"] for row in call.params(threads=threads).run()] == [
            (np.flatnonzero(labels == label) + 1).tolist() for label in range(11)
        ]


def test_k_means_in_every_mode():
    db = points([[1, 0], [90, 1], [0, 1], [1, 0], None, [3, 80]])
    call = db.algo("k_means").params(start_ids=["n2", "n0", "n3"], distance_type=2, loop_num=1)
    assert next(call.params(loop_num=9).stream()) == {"community": 0, "uuids": [3, 6], "ids": ["n2", "n5"]}
    call.params(start_ids=[3, 1]).write(file={"filename": "c"}, db={"property": "c"})
    assert Path("c").read_text() == "0:n2,n5,\n1:n0,n1,n3,\n"
    assert [row["c"] for row in db.query("find().nodes() as n return n.c as c")] == [1, 1, 0, 1, None, 0]
    assert sorted(row["uuids"] for row in db.algo("k_means").params(k=3).run()) == [[1, 3, 4], [2], [6]]
    assert len(db.algo("k_means").run()) == 4  # there are no more distinct vectors
    for params, message in (
        ({"k": 6}, "only 5 nodes"),
        ({"start_ids": 5}, "no vector"),
        ({"k": 2, "start_ids": 1}, "k nodes"),
    ):
        with pytest.raises(graphalgo.ParameterError, match=message):
            db.algo("k_means").params(params).run()


@pytest.mark.parametrize("algorithm", ["similarity", "k_means", "fold_in", "degree"])
def test_a_graph_with_no_nodes_gives_no_rows(db, algorithm):
    db.query("create().node_property(@default, 'v', 'float[]')")
    db.algo(algorithm).write(file={"filename": "out"})
    assert (list(db.algo(algorithm).run()), Path("out").read_text()) == ([], "")


def test_of_identical_starts_only_the_first_takes_nodes():
    call = points([[0, 0], [0, 0], [4, 0], [5, 0], [99, 0]]).algo("k_means")
    rows = call.params(start_ids=[1, 2, 5]).run()
    assert [(row["community"], row["uuids"]) for row in rows] == [(0, [1, 2, 3, 4]), (2, [5])]


def test_a_node_that_has_lost_its_vector_keeps_no_old_community():
    db = points([[0, 0], [1, 0], [9, 0]])
    call = db.algo("k_means").params(start_ids=[1, 3])
    call.write(db={"property": "c"})
    db.query("update().nodes(2).set({v: null})")
    call.write(db={"property": "c"})
    assert [row["c"] for row in db.query("find().nodes() as n return n.c as c")] == [0, None, 1]


def test_the_quick_reader_gives_back_the_bits_that_were_written():
    rng = np.random.default_rng(0)
    anything = rng.integers(2**32, size=20_000, dtype=np.uint32).view(np.float32)
    usual = np.append(rng.normal(size=9998), [0.0, -0.0]).astype(np.float32).reshape(-1, 8)
    assert read_rows(b"\n".join([*as_text(usual), b""]), *usual.shape).tobytes() == usual.tobytes()
    for row in anything[np.isfinite(anything)][:19_000].reshape(-1, 10):
        [text] = as_text(row[None])
        assert from_text([text.decode()], row.dtype)[0].tobytes() == row.tobytes()


@pytest.mark.parametrize(
    "text",
    [
        "1,2",
        "1\n",
        "1,2,3\n",
        "1,2\n3,4\n",
        "1,\n\n",
        "-,2\n",
        ".,2\n",
        "1e,2\n",
        "1e99,2\n",
        "1..2,2\n",
        "nan,2\n",
        "16777217,2\n",
        "1" * 30 + ",2\n",
    ],
)
def test_the_quick_reader_leaves_anything_odd_to_the_general_one(text):
    assert read_rows(text.encode(), 1, 2) is None
