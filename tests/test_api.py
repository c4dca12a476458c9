"""The Python interface."""

import inspect
from typing import Any

import numpy as np
import pytest
from support import graph, ids_of, write

import graphalgo
from graphalgo import fluent
from graphalgo.language.parser import parse


def test_a_result_converts():
    result = graph("a b / b c").query("algo(line).params({dimension: $d}) as e return e{*}", d=np.int64(4))
    matrix = result.to_numpy("embedding_result")
    assert (result.columns, len(result), matrix.dtype) == (["_uuid", "_id", "embedding_result"], 3, np.float32)
    assert result[-1] == {"_uuid": 3, "_id": "c", "embedding_result": matrix[2].tolist()}
    assert type(result[0]["_uuid"]) is int
    assert result.to_arrow().to_pylist() == list(result) == result[:]
    assert np.array_equal(np.stack(result.to_pandas()["embedding_result"]), matrix)
    with pytest.raises(graphalgo.QueryError, match="did you mean '_id'"):
        result.to_numpy("id")


def test_an_empty_result_keeps_its_columns(db):
    result = db.query("find().nodes() as n return n._id as id")
    assert (result.columns, list(result), list(result.to_pandas().columns)) == (["id"], [], ["id"])


def test_several_tables(db):
    assert [table.name for table in db.query("show().schema()").tables] == ["_nodeSchema", "_edgeSchema"]


def test_the_fluent_form_builds_what_the_parser_does():
    built = []
    call = fluent.AlgorithmCall(lambda statement: built.append(statement) or ([], []), "line").params(dimension=64)
    call.write(db={"property": "vector"}), call.run(), call.stream(), call.estimate()
    endings = [
        ".write({db: {property: 'vector'}})",
        " as walk return walk{*}",
        ".stream() as walk return walk{*}",
        ".estimate()",
    ]
    assert built == parse("\n".join(f"algo(line).params({{dimension: 64}}){ending}" for ending in endings))


def test_a_parameter_is_a_value_and_never_text_to_parse(db):
    sly = "'}) delete().nodes() //"
    db.query("insert().into(@default).nodes({_id: $text})", text=sly)
    assert db.query("find().nodes({_id in $ids}) as n return n._id as id", ids=[sly, *range(300_000)])[0] == {"id": sly}


def test_a_script_is_parsed_whole_then_stops_at_the_first_error(db):
    first = "\ufeffinsert().into(@default).nodes({_id: 'a'})\r\n"
    with pytest.raises(graphalgo.QueryError, match=r"job\.gql, line 2"):
        db.run_script(write(first + "find(", "job.gql"))
    assert ids_of(db) == []
    with pytest.raises(graphalgo.DataError) as raised:
        db.run_script(write(first + "insert().into(@default).nodes([{_id: 'b'}, {_id: 'a'}])\nreturn 1", "job.gql"))
    assert (raised.value.line, raised.value.column, ids_of(db)) == (2, 45, ["a"])
    assert [list(result) for result in db.run_script(write("return 1 as x return $y as y", "job.gql"), y=2)] == [
        [{"x": 1}],
        [{"y": 2}],
    ]


def test_a_monitor_hears_progress_up_to_the_true_total():
    heard = []

    class Impatient(graphalgo.Monitor):
        def progress(self, activity, done, total):
            heard.append((activity, done, total))
            if len(heard) == 2:
                raise KeyboardInterrupt

    db = graphalgo.connect(monitor=Impatient())
    db.load_edges([("a", "b"), ("b", "c")])
    with pytest.raises(KeyboardInterrupt):
        db.algo("line").params(samples=2**32 + 1).run()
    assert [(name, total) for name, _, total in heard] == [("line", 2**32 + 1)] * 3
    assert 0 < heard[1][1] < heard[2][1] == 2**32 + 1


def test_a_closed_database_says_so(db):
    db.close()
    with pytest.raises(graphalgo.StoreError, match="closed"):
        db.query("show().schema()")


def public_functions():
    for name in graphalgo.__all__:
        found = getattr(graphalgo, name)
        members = vars(found).items() if inspect.isclass(found) else [(name, found)]
        for own, member in members:
            function = inspect.unwrap(getattr(member, "fget", None) or getattr(member, "__func__", member))
            if inspect.isfunction(function) and not own.startswith("_"):
                yield function


def test_the_whole_api_is_typed():
    signatures = {function.__qualname__: inspect.signature(function) for function in public_functions()}
    assert {"connect", "Database.query", "AlgorithmCall.write", "NodeMap.save"} < set(signatures)
    for name, signature in signatures.items():
        given = [one.annotation for one in signature.parameters.values() if one.name not in ("self", "cls")]
        assert not {inspect.Signature.empty, Any} & {*given, signature.return_annotation}, name


def test_lists_of_labels_stay_lists_in_numpy(db):
    db.load_nodes([{"_id": "a", "tags": ["x", "y"]}, {"_id": "b"}, {"_id": "c", "tags": ["z"]}])
    result = db.query("find().nodes() as n return n.tags as tags")
    assert result.to_numpy("tags").tolist() == [["x", "y"], None, ["z"]]
    with pytest.raises(TypeError, match=r"to_numpy\('tags'\)"):
        result["tags"]
