"""Files and objects that could be misread: each gives the right graph, or an error that names the cause."""

import bz2
import io
import lzma
import tempfile
import zipfile
from datetime import date, datetime
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from support import edges_of, ids_of, write

import graphalgo
from graphalgo import DataError, OptionNeededError
from graphalgo.formats import inputs


def lines(text, name="edges.txt"):
    return write(text.replace(" / ", "\n"), name)


def values_of(db, name):
    return [row[name] for row in db.query("find().nodes() as n return n{*}")]


@pytest.fixture(params=[1 << 20, 12], ids=["whole", "in blocks"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(inputs, "BLOCK_CHARACTERS", request.param)


RDF = "dbr:Circle\tdbr:Shape / dbr:Square\tdbr:Shape / schema:name\tschema:Text / dbr:Cube\tdbr:Shape"


@pytest.mark.parametrize(
    ("content", "options", "count"),
    [
        ("AL,FL / AL,GA / FL,GA / ID,MT / NV,OR / OR,WA", {}, 6),
        ("cat dog / dog bone / start end / bone cat", {}, 4),
        ("a b 1 / start end / a c / b c", {}, 4),
        ("a,b, / c,d, / start,end, / a,d,1", {}, 4),
        (RDF, {}, 4),
        (RDF, {"columns": ["_from", "_to"]}, 4),
        ("reporter,partner / DE,FR / ID,MY / JP,US", {"header": True}, 3),
        ("Roads of Kent in 2026 / from to / a b", {}, 1),
        ("Roads of Kent / from to weight / a b 1", {}, 1),
        ("Road network / from to / 1 2", {}, 1),
        ("Road network / from to / a b", {"from": "from", "to": "to"}, 1),
        ("Roads;; / Kent;2026; / ;; / From;To;Weight / a;b;1", {}, 1),
        ("Roads / one,other / a,b", {"header": True}, 1),
        ("Roads / from,to / a,b / from,to / b,c", {}, 2),
        ("a b x / c d 1 / e f 2", {"columns": ["_from", "_to", "lab"], "header": False}, 3),
        ("u v lab / c d 1 / e f 2", {"columns": ["_from", "_to", "lab"]}, 2),
        ("u v n / c d 1 / e f 2", {"columns": ["_from", "_to", "weight"]}, 2),
    ],
)
def test_only_a_title_and_a_header_are_left_out(db, content, options, count):
    assert db.load_edges(lines(content), **options)[0]["edges"] == count


def test_a_node_may_be_called_id(db):
    db.load_nodes(lines("code,name / DE,Germany / FR,France / ID,Indonesia / JP,Japan"), header=True)
    assert ids_of(db) == ["DE", "FR", "ID", "JP"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Road network / from to / a b", {}, "line 2: this may be a header below a title"),
        ("a b x / c d 1 / e f 2", {"columns": ["_from", "_to", "lab"]}, "give header: true or header: false"),
        ("source,target,from,to / a,b,2001,2002", {}, "Give from: and to:"),
        ("source,target,from / a,b,2001", {}, "Give from: and to:"),
        ("person1,person2,start,end / a,b,5,9", {}, "Give from: and to:"),
        ("from,to,person1,person2 / 2001-01-02,2002-01-02,a,b", {}, "Give from: and to:"),
        ("from;to;weight / a;b;1.200 / b;c;950", {}, "line 2: .* give decimal:"),
        ("from;to;n:int32 / a;b;1.000", {}, "line 2: .* give decimal:"),
        ("from;to;n / a;b;1.200 / a;b;1,200", {}, "line 2: .* give decimal:"),
        (
            "from;to;weight / a;b;1,5 / b;c;2.5 / c;d;3,5",
            {},
            "line 3: 'weight' is '2.5', and the column also holds '1,5'",
        ),
        ("from;to;weight / a;b;2.5", {"decimal": ","}, "the decimal mark is ','"),
        ("from,to,a`b / a,b,1", {}, "edges.txt: 'a`b' cannot be a name"),
    ],
)
def test_what_can_be_read_in_two_ways_is_asked_about(db, content, options, message):
    with pytest.raises(OptionNeededError, match=message):
        db.load_edges(lines(content), **options)


@pytest.mark.parametrize(
    "content", ["source,target,start,end / a,b,2001,2002", "from,to,source / a,b,web", "block,hash,from,to / 1,x,a,b"]
)
def test_usual_names_beside_others(db, content):
    db.load_edges(lines(content))
    assert edges_of(db) == [("a", "b")]


def test_an_unknown_header_above_text_is_pointed_out(db):
    with pytest.raises(DataError, match="give header: true, with from: and to:"):
        db.load_edges(lines("protein1,protein2,source / a,b,biogrid"))


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize(
    ("delimiter", "cells", "options", "expected"),
    [
        (";", "1.200 1.234.567 2.500,75", {}, [1200, 1234567, 2500.75]),
        (";", "1.200 7 1,5", {}, [1200, 7, 1.5]),
        (";", "1,200 1,234.5", {}, [1200, 1234.5]),
        (";", "1.200 0.5", {}, [1.2, 0.5]),
        (";", "1.200 950", {"decimal": ","}, [1200, 950]),
        (";", "1.200 950", {"decimal": "."}, [1.2, 950]),
        ("\t", "1,200 950", {"decimal": "."}, [1200, 950]),
        ("\t", "1,5 2", {"decimal": ","}, [1.5, 2]),
        ("\t", "1.200 950", {}, [1.2, 950]),
        (",", "1.10 2.50 3 3.0", {}, [1.1, 2.5, 3, 3]),
        (",", "0.01 3.2e-150 5e-324 1e5", {}, [0.01, 3.2e-150, 5e-324, 1e5]),
        (",", "0.5 inf", {}, [0.5, np.inf]),
        (",", f"{0.1:.18e} 1", {}, [0.1, 1]),
        (",", "1.10 2.5 3.5 1.1", {}, None),
        (",", "1e5 2E10 123", {}, None),
        (",", "0.5 1e999", {}, None),
        (",", "1.23456789012345678901234e5", {}, None),
        (",", "1.234.567 1.200", {}, None),
        (";", "1,5 2.5", {}, None),
        ("\t", "1,200 950", {}, None),
    ],
)
def test_a_whole_column_decides_what_its_numbers_are(db, delimiter, cells, options, expected):
    rows = [f"n{at}{delimiter}{cell}" for at, cell in enumerate(cells.split())]
    db.load_nodes(write("\n".join([f"id{delimiter}x", *rows])), **options)
    assert values_of(db, "x") == (expected or cells.split())


def test_declared_text_does_not_become_a_number(db):
    db.load_nodes([{"id": "a", "x": 1}])
    with pytest.raises(OptionNeededError, match=r"declared string, and @default\.x is int64"):
        db.load_nodes(lines("id,x:string / c,007"))
    db.load_nodes(lines("id:_id,x / c,7"))
    assert values_of(db, "x") == [1, 7]


def test_times_beside_other_values(db):
    day, noon = date(2020, 1, 1), datetime(2020, 1, 1, 12)
    db.load_nodes([{"id": "a", "x": day, "y": day, "z": [day, noon]}, {"id": "b", "x": noon, "y": 20}])
    assert values_of(db, "x") == values_of(db, "z")[0] == ["2020-01-01 00:00:00", "2020-01-01 12:00:00"]
    assert values_of(db, "y") == ["2020-01-01", "20"]


def as_parquet(frame):
    frame.to_parquet("frame.parquet")
    return "frame.parquet"


@pytest.mark.parametrize("saved", [pd.DataFrame, as_parquet, pa.Table.from_pandas])
def test_an_index_that_is_data_comes_first(db, saved):
    ages = pd.DataFrame({"age": [30, 40]})
    for index in ["ann", "bob"], pd.Index([7, 9], name="person"), pd.RangeIndex(2, name="person"):
        db.load_nodes(saved(ages.set_axis(index)))
    assert (ids_of(db), values_of(db, "age")) == (["ann", "bob", "7", "9", "0", "1"], [30, 40] * 3)
    for index in [101, 7], range(1, 3):
        with pytest.raises(OptionNeededError, match="if the index does, give it a name"):
            db.load_nodes(saved(ages.set_axis(index)))
    db.load_edges(saved(pd.DataFrame({"u": [1, 1, 2], "v": [2, 2, 3]}).groupby(["u", "v"]).size().to_frame("n")))
    assert edges_of(db, "n") == [("1", "2", 2), ("2", "3", 1)]
    db.load_edges(saved(pd.DataFrame({"u": [1, 2], "v": [2, 3], "weight": [None, 2]}, [8, 3])), mode="replace")
    assert edges_of(db, "weight") == [("1", "2", None), ("2", "3", 2)]


def test_a_series_is_ids_or_values_by_id(db):
    db.load_nodes(pd.Series({"a": 1, "b": 2}))
    db.load_nodes(pd.Series(["c"]))
    assert (ids_of(db), values_of(db, "value")) == (["a", "b", "c"], [1, 2, None])


def test_the_keys_of_a_multigraph_are_no_weights(db):
    graph = nx.MultiGraph([(1, 2), (1, 2, {"weight": 5})])
    db.load_edges(graph.edges)
    assert list(db.query("show().edge_property()")) == []
    db.load_edges(graph.edges(keys=True, data=True), mode="replace")
    assert edges_of(db, "weight") == [("1", "2", None), ("1", "2", 5)]


def test_formulas_without_values_and_errors_as_ids(db):
    book = openpyxl.Workbook()
    for row in ["from", "to", "weight"], ["a", "b", 1], ["b", "c"], ["c", "d", "=1+1"], ["d", "#REF!", 2]:
        book.active.append(row)
    book.active["C3"].number_format = "0.0"  # so that the file lists this empty cell
    book.save("e.xlsx")
    _, formula, error = db.load_edges("e.xlsx", on_error="skip").notices
    assert "row 4: a formula has no stored value" in formula
    assert "row 5: _to is the spreadsheet's error #REF!" in error
    assert edges_of(db, "weight") == [("a", "b", 1), ("b", "c", None)]


def graphml(inside):
    key = '<key id="w" for="edge" attr.name="weight" attr.type="double"/>'
    return write(f'<graphml>{key}<graph edgedefault="undirected">{inside}</graph></graphml>', "g.graphml")


def test_graphml_keeps_parallel_edges_and_nested_nodes(db):
    edges = "".join(f'<edge {id_} source="b" target="a"/>' for id_ in ("", 'id="0"', 'id="1"', 'id="01"'))
    db.load_edges(graphml(f'<node id="a"><graph><node id="inner"/></graph></node>{edges}'))
    assert (ids_of(db), edges_of(db)) == (["a", "inner", "b"], [("b", "a")] * 4)


@pytest.mark.parametrize(
    ("inside", "message"),
    [
        ("</graph><graph>", "must hold one graph, and this holds 2"),
        ('<edge source="a"/>', "edge 1: _to is empty"),
        ('<edge source="a" target="b"><data key="w">x</data></edge>', "edge 1: 'a' - 'b' has a value .* 'x'"),
    ],
)
def test_bad_graphml(db, inside, message):
    with pytest.raises(DataError, match=message):
        db.load_edges(graphml(inside))


def test_ids_that_look_like_numbers_keep_their_spelling(db):
    db.load_nodes(write("graph [ node [ id 1 label 007 ] node [ id 2 label 7 ] ]", "g.gml"))
    db.load_nodes(lines('{"id": 1.10, "og:text": "x"} / {"id": 1.1} / {"id": 7.0}', "n.jsonl"))
    assert (ids_of(db), values_of(db, "og:text")) == (["007", "7", "1.10", "1.1"], [None, None, "x", None])


@pytest.mark.parametrize(("kind", "value"), [("real", "1,5"), ("integer", "1.7"), ("real", "1.0D+03")])
def test_matrix_market_values_are_read_whole(db, kind, value):
    with pytest.raises(DataError, match="line 3: expected a row, a column and a"):
        db.load_edges(lines(f"%%MatrixMarket matrix coordinate {kind} general / 3 3 1 / 1 2 {value}"))


def test_nan_leaves_a_matrix_symmetric(db):
    db.load_edges(lines("%%MatrixMarket matrix coordinate real symmetric / 3 3 2 / 2 1 nan / 3 2 1"), on_error="skip")
    assert edges_of(db) == [("2", "3")]


def test_booleans_are_a_matrix_and_never_ids(db):
    assert db.load_edges(np.eye(4, 3, dtype=bool))[0]["nodes"] == 7
    with pytest.raises(DataError, match="the rows: _from must be text or a number, not bool"):
        db.load_edges([(True, False)], mode="append")


def test_what_networkx_and_neo4j_write(db):
    graph = nx.Graph([("a", "b", {"weight": np.float64(2), "ok": np.True_})])
    nx.write_multiline_adjlist(graph, "g.adjlist")
    with pytest.raises(DataError, match="multiline lists cannot be read"):
        db.load_edges("g.adjlist")
    nx.write_edgelist(graph, "g.edgelist")
    db.load_edges("g.edgelist")
    assert edges_of(db, "weight", "ok") == [("a", "b", 2, 1)]
    db.load_nodes(lines(":ID,at:datetime / a,2020-01-02T03:04:05+01:00[Europe/Berlin]"))
    assert values_of(db, "at")[0] == "2020-01-02 02:04:05"


def test_any_open_file_and_a_nameless_archive(db):
    with tempfile.NamedTemporaryFile("w+") as file:
        file.write("a,b\n")
        file.seek(0)
        db.load_edges(file)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("e.csv", "b,c")
    db.load_edges(io.BytesIO(packed.getvalue()), mode="append")
    assert edges_of(db) == [("a", "b"), ("b", "c")]


def test_bad_rows_alone_replace_nothing(db):
    db.load_edges([("a", "b")])
    with pytest.raises(DataError, match=r"every row is bad, so no edge was replaced; .* line 2"):
        db.load_edges(lines("from,to,weight / a,c,x"), mode="replace", on_error="skip")
    assert edges_of(db) == [("a", "b")]


@pytest.mark.usefixtures("any_blocks")
def test_a_weight_may_first_come_late(db):
    db.load_edges(write("b c\n" * 300 + "c d 2\n" * 9))
    assert edges_of(db, "weight") == [("b", "c", None)] * 300 + [("c", "d", 2)] * 9


@pytest.mark.usefixtures("any_blocks")
def test_a_row_of_totals_is_asked_about(db):
    table = lines("id,sales / a,1 / b,2 / Total,3")
    with pytest.raises(OptionNeededError, match=r"line 4: .* give totals: true"):
        db.load_nodes(table)
    db.load_nodes(table, totals=True)
    assert ids_of(db) == ["a", "b"]
    db.load_nodes(table, totals=False)
    assert ids_of(db) == ["a", "b", "Total"]


def test_an_export_is_what_its_name_says(db):
    db.load_edges([("a", "b")])
    for name, module in ("o.csv.bz2", bz2), ("o.csv.xz", lzma):
        db.query("export().edges({file: $name})", name=name)
        assert module.decompress(Path(name).read_bytes()).startswith(b"_from,_to")
    for name in "-", "o.csv.zst":
        with pytest.raises(graphalgo.ParameterError):
            db.query("export().edges({file: $name, format: 'csv'})", name=name)
        assert not Path(name).exists()
