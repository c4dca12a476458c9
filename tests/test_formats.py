"""Published files, and each format beside delimited text."""

import bz2
import gzip
import json
import lzma
import random
import sys
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
from scipy import sparse
from support import edges_of, ids_of, write

import graphalgo
from graphalgo.formats.options import OptionNeededError

EDGES = [("007", "b", 1.5), ("b", "é", 2.0), ("é", "007", 3.0)]
FRAME = pd.DataFrame(EDGES, columns=["Source", "Target", "Weight"])
TEXT = FRAME.to_csv(index=False).encode()


def nodes_of(db, *properties):
    rows = db.query("find().nodes() as n return n{*}")
    return [tuple(row[name] for name in ("_id", *properties)) for row in rows]


def types_of(db, kind="node"):
    return {row["name"]: row["type"] for row in db.query(f"show().{kind}_property()")}


@pytest.mark.parametrize(
    ("name", "tables", "options", "expected"),
    [  # nodes, edges, distinct undirected pairs, self-loops
        ("as20graph.txt", [], {}, (6474, 26_467, 13_895, 1323)),
        ("out.opsahl-powergrid", [], {}, (4941, 6594, 6594, 0)),
        ("chesapeake.mtx", [], {}, (39, 170, 170, 0)),
        ("networks-id-3books.csv", [], {"from": "IdSource", "to": "IdTarget"}, (73, 1444, 1444, 0)),
        ("networks-id-3books.csv", ["ontology.csv"], {"from": "IdSource", "to": "IdTarget"}, (75, 1444, 1444, 0)),
        ("football.graphml", [], {}, (115, 613, 613, 0)),
        ("celegansneural.gml", [], {}, (297, 2359, 2148, 0)),
        ("karate.adjlist", [], {}, (34, 156, 78, 0)),
        ("stock_concept.csv", [], {}, (2879, 9442, 9442, 0)),
        ("stock_concept.csv", ["stock.csv", "concept.csv"], {}, (3351, 9442, 9442, 0)),
        ("routes.dat.gz", [], {"from": 3, "to": 5}, (3425, 67_663, 19_257, 1)),
        ("netscience.csv", [], {}, (1461, 5484, 2742, 0)),
        ("blogcatalog.mat", [], {}, (10_312, 333_983, 333_983, 0)),
    ],
)
def test_published_files(db, data, name, tables, options, expected):
    for table in tables:
        db.load_nodes(data / "raw" / table)
    edges = db.load_edges(data / "raw" / name, **options)[0]["edges"]
    matrix, ids = db.to_scipy(weight=None, directed=False)
    assert (len(ids), edges, sparse.triu(matrix).nnz, np.count_nonzero(matrix.diagonal())) == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("networks-id-3books.csv", "Give from: and to: from among IdSource, IdTarget, Weight, Type"),
        ("routes.dat.gz", r"3: 'AER', 4: '2965', 5: 'KZN'.*give from: and to: by number"),
    ],
)
def test_published_files_that_are_ambiguous(db, data, name, message):
    with pytest.raises(OptionNeededError, match=message):
        db.load_edges(data / "raw" / name)


def test_the_labels_of_a_matlab_file(db, data):
    db.load_nodes(data / "raw" / "blogcatalog.mat")
    assert sum(len(groups) for _, groups in nodes_of(db, "group")) == 14_476


def zipped(name):
    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("edges.csv", TEXT)


def network():
    return nx.from_pandas_edgelist(FRAME.rename(columns=str.lower), edge_attr=True, create_using=nx.DiGraph)


WRITERS = {
    "e.csv.gz": lambda name: write(gzip.compress(TEXT), name),
    "e.csv.bz2": lambda name: write(bz2.compress(TEXT), name),
    "e.csv.xz": lambda name: write(lzma.compress(TEXT), name),
    "e.csv.zst": lambda name: write(pa.compress(TEXT, "zstd", asbytes=True), name),
    "e.zip": zipped,
    "e.parquet": FRAME.set_axis([5, 3, 9]).to_parquet,
    "e.jsonl": lambda name: FRAME.to_json(name, orient="records", lines=True),
    "e.xlsx": lambda name: FRAME.to_excel(name, index=False, startrow=2, startcol=1),
    "e.graphml": lambda name: nx.write_graphml(network(), name),
    "e.graphml.gz": lambda name: nx.write_graphml(network(), name),
    "e.gml": lambda name: nx.write_gml(network(), name),
    "e.edgelist": lambda name: nx.write_edgelist(network(), name),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_edges_whatever_its_name(db, name):
    WRITERS[name](name)
    for path in [name] if name == "e.zip" else [name, write(Path(name).read_bytes(), "nameless")]:
        db.load_edges(path, mode="replace")
        assert edges_of(db, "weight") == EDGES
        assert types_of(db, "edge") == {"weight": "double"}


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_of_any_format_loads_or_is_refused_clearly(name):
    WRITERS[name](name)
    whole, rng, refused = Path(name).read_bytes(), random.Random(0), 0
    for _ in range(15):
        at = rng.randrange(len(whole))
        with graphalgo.connect() as db:
            try:
                db.load_edges(write(whole[:at] + whole[at + rng.choice([1, 5, len(whole)]) :], name))
            except graphalgo.Error:
                refused += 1
                assert ids_of(db) == []
    assert refused


def test_typed_headers(db):
    header = "doi:_id,year:int32,topics:string[],scratch:_ignore,code,v:float[],on:datetime,seen:set(int64)"
    db.load_nodes(write(f'{header}\np1,2015,"[graphs,,null]",x,7,"[0.5, 1]",2019-4-7,"[2,2]"\np2,,[],y,,,,'))
    assert nodes_of(db, "year", "topics", "code", "v", "on", "seen") == [
        ("p1", 2015, ["graphs", None, "null"], "7", [0.5, 1], "2019-04-07 00:00:00", [2]),
        ("p2", None, [], None, None, None, None),
    ]
    assert "scratch" not in types_of(db)
    with pytest.raises(graphalgo.Error, match=r"'decimal\(8,2\)' is not supported"):
        db.load_nodes(write('_id,"fee:decimal(8,2)"\np1,1.50'))


def test_a_folder_of_files_that_are_joined_by_uuid(db):
    write("name:_id,key:_uuid\na,10\nb,5", "person.node.csv")
    write("one:_from_uuid,other:_to_uuid\n10,5\n5,11", "knows.edge.csv")
    with pytest.raises(graphalgo.DataError, match="line 3: no node has the _uuid '11'"):
        db.load(".", ".")
    assert [row["schema"] for row in db.load(".", ".", on_error="skip")] == ["person", "knows"]
    assert edges_of(db, "_from_uuid") == [("a", "b", 10)]
    with pytest.raises(OptionNeededError, match="line 2: _uuid is 7, and must be a new number above 10"):
        db.load_nodes(write("name:_id,key:_uuid\nc,7"))


def test_neo4j_headers(db):
    db.load_nodes(write("id:ID,born:int,tags:string[],ok:boolean,:LABEL,x:IGNORE\nk,1964,a;b c,true,Actor;Person,1"))
    db.load_edges(write(":START_ID,role,:END_ID,:TYPE\nk,Neo,m,ACTED_IN\nk,,m,LIKES\nm,,k,ACTED_IN"))
    assert nodes_of(db, "_schema", "born", "tags", "ok", "labels")[0] == (
        "k",
        "Actor",
        1964,
        ["a", "b c"],
        1,
        ["Actor", "Person"],
    )
    assert edges_of(db, "_schema") == [("k", "m", "ACTED_IN"), ("k", "m", "LIKES"), ("m", "k", "ACTED_IN")]


def test_id_spaces_are_never_merged(db):
    db.load_nodes(write(":ID(User)\n1\n2"))
    db.load_nodes(write(":ID(Item)\n1\n9"))
    db.load_edges(write(":START_ID(User),:END_ID(Item)\n1,1\n2,9"))
    db.load_edges(write(":START_ID(A),:END_ID(B)\nx,x"), mode="append")
    assert edges_of(db) == [("1", "Item:1"), ("2", "Item:9"), ("A:x", "B:x")]
    assert len(ids_of(db)) == 6
    db.load_nodes(write(":ID(Shop)\ns"))
    with pytest.raises(OptionNeededError, match="'2' is an id in the space 'Shop' and in another; give prefix:"):
        db.load_nodes(write(":ID(Shop)\n2"))


def test_konect_columns(db):
    db.load_edges(write("% asym positive\n% 2 2 2\n1 2\t3 1700000000 \n2  1 1 1700000060\n"))
    assert edges_of(db, "weight", "timestamp") == [("1", "2", 3, 1700000000), ("2", "1", 1, 1700000060)]


def test_an_adjacency_list_keeps_lone_nodes(db):
    db.load_edges(write("#made by hand\r\nlone\r\na  b\tC#\r\n\r\nb a \r\n", "g.adjlist"))
    assert (ids_of(db), edges_of(db)) == (["lone", "a", "b", "C#"], [("a", "b"), ("a", "C#"), ("b", "a")])


def test_json_lines_keep_their_values(db):
    rows = [{"id": 2**70, "on": "2020-01-02", "n": 1}, {"id": "b", "n": 0.5, "late": [1], "map": {"k": None}}]
    db.load_nodes(write("\n\n".join(map(json.dumps, rows)), "n.jsonl"))
    assert nodes_of(db, "on", "n", "late", "map") == [
        (str(2**70), "2020-01-02", 1, None, None),
        ("b", None, 0.5, [1], '{"k": null}'),
    ]
    with pytest.raises(graphalgo.DataError, match=r"line 2: each line must be one JSON object.*\n  {oops"):
        db.load_nodes(write('{"id": 1}\n{oops', "n.jsonl"))


def test_a_workbook_with_a_title_and_several_sheets(db):
    book = openpyxl.Workbook()
    for title, rows in {
        "Read me": [["Roads"]],
        "2025": [["Roads in 2025"], [], ["FROM", "To", "km"], [1, 2.0, 0.5], [], [2, "007", 4]],
        "Nodes": [["id", "name"], [1, "One"]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("roads.xlsx")
    db.load("roads.xlsx", "roads.xlsx")
    assert edges_of(db, "km") == [("1", "2", 0.5), ("2", "007", 4)]
    assert nodes_of(db, "name")[0] == ("1", "One")
    book.copy_worksheet(book["2025"]).append([3, None, 1])
    book.save("roads.xlsx")
    with pytest.raises(OptionNeededError, match="Give sheet: from among Read me, 2025, Nodes, 2025 Copy"):
        db.load_edges("roads.xlsx")
    with pytest.raises(graphalgo.DataError, match="row 7: _to is empty\n  3, , 1"):
        db.load_edges("roads.xlsx", sheet="2025 Copy", mode="append")


SYMMETRIC = np.array([[0, 2, 0], [2, 0, 0], [0, 0, 0]])


@pytest.mark.parametrize("matrix", [SYMMETRIC, sparse.csr_array(SYMMETRIC), sparse.lil_matrix(SYMMETRIC)])
def test_a_symmetric_matrix_stores_each_edge_once_and_every_node(db, matrix):
    db.load_edges(matrix)
    assert (ids_of(db), edges_of(db, "weight")) == (["0", "1", "2"], [("0", "1", 2)])
    assert (db.to_scipy(directed=False)[0].toarray() == SYMMETRIC).all()


def test_other_matrices(db):
    square = np.array([[0, 1, 5], [1, 2, 5], [2, 0, 5]])
    with pytest.raises(OptionNeededError, match="give format: 'matrix' or format: 'rows'"):
        db.load_edges(square)
    assert db.load_edges(square, format="rows")[0]["edges"] == 3
    db.load_edges(square, format="matrix", mode="replace")
    assert (db.to_scipy()[0].toarray() == square).all()
    db.load_edges(sparse.csr_array([[True, False]]), mode="replace")
    assert (edges_of(db), ids_of(db)[3:]) == ([("row:0", "column:0")], ["row:0", "column:0", "column:1"])
    db.load_edges(nx.to_pandas_adjacency(network()), mode="replace")
    assert edges_of(db, "weight") == EDGES


def test_matrix_files(db):
    write("%%MatrixMarket matrix coordinate real general\r\n% note\r\n3 3 2\r\n1 2 0.5\r\n2 2 4", "m.mtx")
    db.load_edges("m.mtx")
    assert (ids_of(db), edges_of(db, "weight")) == (["1", "2", "3"], [("1", "2", 0.5), ("2", "2", 4)])
    scipy.io.savemat("m.mat", {"Problem": {"name": "x", "A": sparse.csc_array(SYMMETRIC), "id": 7}})
    db.load_edges("m.mat", mode="replace")
    assert edges_of(db, "weight") == [("0", "1", 2)]
    scipy.io.savemat("m.mat", {"one": SYMMETRIC, "other": np.eye(2)})
    with pytest.raises(OptionNeededError, match="Give variable: from among one, other"):
        db.load_edges("m.mat")
    assert db.load_edges("m.mat", variable="other", mode="replace")[0]["edges"] == 2


def test_networkx_graphs_in_and_out(db):
    graph = nx.MultiGraph([("a", "b", {"weight": 2.0}), ("a", "b", {"source": "web", "dc:text": 1})])
    graph.add_node("lone", age=3, tags=["x"], _schema="person")
    assert db.load_edges(graph)[0] == {"schema": "default", "nodes": 3, "updated": 0, "edges": 2}
    assert nx.utils.graphs_equal(db.to_networkx(directed=False), graph)
    assert db.to_scipy()[0][0, 1] == 3
    with pytest.raises(graphalgo.DataError, match="two nodes are both '1' as text"):
        db.load_edges(nx.Graph([(1, "1")]))


def test_gml_with_repeated_edges_and_labels(db):
    edge = "edge [ source 1 target 2 value 3 ]"
    write(f'Creator "graph [" graph [ node [ id 1 label "é" ] node [ id 2 label "é" ] {edge} {edge} ]', "g.gml")
    db.load_edges("g.gml")
    assert (edges_of(db, "weight"), nodes_of(db, "label")) == ([("1", "2", 3)] * 2, [("1", "é"), ("2", "é")])


def test_graphml_defaults(db):
    graph = nx.Graph([("a", "b"), ("b", "c", {"weight": 5.0})], edge_default={"weight": 2.0})
    nx.write_graphml(graph, "g.graphml")
    db.load_edges("g.graphml")
    assert edges_of(db, "weight") == [("a", "b", 2), ("b", "c", 5)]


def test_an_option_of_another_format_is_refused(db):
    with pytest.raises(graphalgo.ParameterError, match="sheet does not apply to the format text"):
        db.load_edges(write("a b"), sheet="one")


def test_a_missing_extra_gives_the_install_command(db, monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(graphalgo.Error, match="pip install"):
        db.load_edges(write("graph [ ]", "g.gml"))
