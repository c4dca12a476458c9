"""Degree, and through it the modes of tables and the filters."""

from pathlib import Path

import numpy as np
import pytest
from support import cliques, embed, graph, read_vectors, same

import graphalgo


@pytest.fixture
def db():
    return graph("a b 2 / a b 3 / c a -1 / b b 0.5", nodes="a b c z")


def degrees(call):
    return {row["_id"]: row["degree"] for row in call.run()}


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, {"a": 3, "b": 4, "c": 1, "z": 0}),
        ({"direction": "in"}, {"a": 1, "b": 3, "c": 0, "z": 0}),
        ({"direction": "out", "order": "asc"}, {"z": 0, "b": 1, "c": 1, "a": 2}),
        ({"edge_schema_property": "weight", "order": "desc", "limit": 2}, {"b": 6, "a": 4}),
        ({"ids": ["z", "a", "z"]}, {"z": 0, "a": 3}),
    ],
)
def test_rows(db, params, expected):
    assert list(degrees(db.algo("degree").params(params)).items()) == list(expected.items())


def test_statistics_heed_ids_and_not_limit(db):
    assert list(db.algo("degree").params(limit=0).stats()) == [{"total_degree": 8, "average_degree": 2}]
    assert list(db.algo("degree").params(ids=["a", "z"]).stats()) == [{"total_degree": 3, "average_degree": 1.5}]
    assert list(graphalgo.connect().algo("degree").stats()) == [{"total_degree": 0, "average_degree": None}]


def test_a_second_alias_has_the_statistics(db):
    top, totals = db.query("algo(degree).params({order: desc, limit: 1}) as top, totals return top, totals").tables
    assert (list(top), totals[0]["total_degree"]) == ([{"_uuid": 2, "degree": 4}], 8)


def test_writeback(db):
    db.load_nodes(["x,y"], schema="other")
    [task] = db.algo("degree").params(order="desc").write(file={"filename": "d"}, db={"property": "d"})
    assert Path("d").read_text() == 'b,4\na,3\nc,1\nz,0\n"x,y",0\n'
    assert (task["result"]["total_degree"], task["result"]["nodes"], task["result"]["rows"]) == (8, 5, 5)
    assert [row["d"] for row in db.query("find().nodes() as n return n.d as d")] == [3, 4, 1, 0, 0]
    assert {row["type"] for row in db.query("show().node_property()")} == {"double"}
    with pytest.raises(graphalgo.ParameterError, match="type must be 'double'"):
        db.algo("degree").write(db={"property": "e", "type": "string"})


def test_nodes_outside_ids_get_zero_and_those_outside_a_filter_keep_theirs(db):
    def written(call):
        call.write(db={"property": "d"})
        return [row["d"] for row in db.query("find().nodes() as n return n.d as d")]

    assert written(db.algo("degree").params(ids="b")) == [0, 4, 0, 0]
    assert written(db.algo("degree")) == [3, 4, 1, 0]
    assert written(db.algo("degree").params(ids="c").node_filter([1, 3])) == [0, 4, 1, 0]
    db.query("update().nodes({_id == 'z'}).set({d: 7})")
    with pytest.raises(graphalgo.ParameterError, match="overwrite: true"):
        written(db.algo("degree").params(ids="b"))


def test_a_run_for_each_row_of_a_filtered_stream(db):
    rows = db.query(
        "find().nodes({@default}) as n call { with n algo(degree).params({ids: n._id}).stream() as d"
        " return d.degree as degree } return degree"
    )
    assert [row["degree"] for row in rows] == [3, 4, 1, 0]


def test_a_repeated_filter_follows_changes_and_parameters():
    db, other = graphalgo.connect("g.db"), graphalgo.connect("g.db")
    db.load_nodes([{"_id": "a", "x": 1}, {"_id": "b", "x": 2}])
    call = db.algo("degree")
    assert [list(degrees(call.node_filter(text))) for text in ("x == 1", "x == 1", "x == 2")] == [["a"], ["a"], ["b"]]
    other.query("update().nodes({_id == 'a'}).set({x: 2})")
    assert list(degrees(call.node_filter("x == 2"))) == ["a", "b"]
    db.query("update().nodes({_id == 'b'}).set({x: 1})")
    assert list(degrees(call.node_filter("x == 2"))) == ["a"]
    assert [list(degrees(call.node_filter("x == $x", x=x))) for x in (1, 2)] == [["b"], ["a"]]


def test_filters(db):
    call = db.algo("degree")
    assert degrees(call.node_filter("_id != $out", out="b")) == {"a": 1, "c": 1, "z": 0}
    assert degrees(call.edge_filter("{weight > 1}")) == {"a": 2, "b": 2, "c": 0, "z": 0}
    assert degrees(call.node_filter([1, 2]).edge_filter("weight < 3")) == {"a": 1, "b": 3}
    assert degrees(call.node_filter("_id == 'nobody'")) == {}
    with pytest.raises(graphalgo.ParameterError, match=r"no node that passes node_filter\(\) has the _id 'c'"):
        call.params(ids="c").node_filter([1]).run()


@pytest.mark.parametrize("algorithm", ["line", "netsmf", "fastRP"])
def test_a_filtered_embedding_is_that_of_the_subgraph(algorithm):
    db = graph("out a0 / " + cliques(4) + " / a1 b1 -5")
    call = db.algo(algorithm).params(dimension=4).node_filter("_id != 'out'").edge_filter("weight is null")
    call.write(file={"filename": "v"})
    assert same(read_vectors("v"), embed(graph(cliques(4)), algorithm, dimension=4)[0])


def test_filtered_walks_stay_inside(db):
    call = db.algo("random_walk").params(walk_length=3, edge_schema_property=[]).node_filter([1, 3])
    assert [row["walk"] for row in call.run()] == [[1, 3, 1], [3, 1, 3]]


def test_other_nodes_keep_their_property_and_its_protection():
    db = graph("a b / b c")
    db.load_nodes([{"_id": "c", "v": "mine"}])
    db.algo("line").params(dimension=2).node_filter([1, 2]).write(db={"property": "v"})
    a, _, c = (row["v"] for row in db.query("find().nodes() as n return n.v as v"))
    assert (len(np.array(a.split(","), float)), c) == (2, "mine")
    with pytest.raises(graphalgo.ParameterError, match="overwrite: true"):
        db.algo("line").write(db={"property": "v"})
