"""What is exported loads back equal."""

import csv
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from support import edges_of, ids_of, write

import graphalgo
from graphalgo.store.types import TYPES

TEXTS = [
    "",
    " ",
    "=1+1",
    "'=1",
    "'",
    "\t@SUM(1)",
    "-5",
    "007",
    'a,"b"',
    "x\r\ny\rz\n",
    "# no",
    "null",
    "東京<&>",
    "_id",
]
SAMPLES = {
    "int32": [-(2**31), 0],
    "uint32": [2**32 - 1],
    "int64": [-(2**63), 2**63 - 1],
    "uint64": [2**64 - 1, 1],
    "float": [0.1, 3.4e38, 1e-45, float("inf")],
    "double": [0.1 + 0.2, 1e-320, -1e300, float("-inf"), 2.0],
    "string": TEXTS,
    "text": ["x" * 200_000, ""],
    "datetime": ["0001-01-01", "2019-04-07 08:30:00.000001"],
    "timestamp": [-1, 1700000000],
}
FILES = ["csv", "tsv", "csv.gz", "parquet", "graphml"]


def samples(type_name):
    if type_name in SAMPLES:
        return [*SAMPLES[type_name], None]
    items = SAMPLES[type_name.removeprefix("set(").rstrip("[])")]
    return [items, items[:1], [], None, *([] if type_name == "float[]" else [[None]])]


def fill(db):
    """Two schemas of each kind, with their rows interleaved, an empty third, and one name of two types."""
    for kind in "node", "edge":
        db.query(f"create().{kind}_schema('a').{kind}_schema('=b, c').{kind}_schema('empty')")
        for name in TYPES:
            db.query(f"create().{kind}_property(@a, 'of {name}', '{name}')")
        db.query(
            f"create().{kind}_property(@a, 'Weight', string).{kind}_property(@`=b, c`, 'Weight', int32)"
            f".{kind}_property(@empty, '=x:int32', text).{kind}_property(@a, 'key', string)"
        )
    rows = [{f"of {name}": samples(name)[at % len(samples(name))] for name in TYPES} for at in range(len(TEXTS))]
    for id_, row in zip(TEXTS, rows, strict=True):
        db.query("insert().into(@a).nodes($row)", row={"_id": id_ or "first", "Weight": "x", **row})
        db.query("insert().into(@`=b, c`).nodes($row)", row={"_id": f"{id_}lone", "Weight": 1})
    for id_, row in zip(reversed(TEXTS), rows, strict=True):
        db.query("insert().into(@a).edges($row)", row={"_from": id_ or "first", "_to": "007", "key": "k", **row})
        db.query("insert().into(@`=b, c`).edges({_from: '007', _to: '007', Weight: 2})")


def contents(db):
    """Elements in order, and each schema's properties."""
    found = []
    for kind in "node", "edge":
        rows = [row for table in db.query(f"find().{kind}s() as x return x{{*}}").tables for row in table]
        found.append([{name: value for name, value in row.items() if not name.endswith("_uuid")} for row in rows])
        found.append({row["name"] for row in db.query(f"show().{kind}_schema()")})
        found.append({(row["schema"], row["name"], row["type"]) for row in db.query(f"show().{kind}_property()")})
    return found


@pytest.mark.parametrize("ending", FILES)
def test_every_type_and_schema_loads_back_equal(db, ending):
    fill(db)
    result = db.query(f"export().nodes({{file: 'n.{ending}'}}).edges({{file: 'e.{ending}'}})")
    assert (result[0]["nodes"], result[1]["edges"]) == (2 * len(TEXTS), 2 * len(TEXTS))
    with graphalgo.connect() as back:
        back.load(None if ending == "graphml" else f"n.{ending}", f"e.{ending}")
        assert contents(back) == contents(db)


@pytest.mark.parametrize("ending", FILES)
def test_an_empty_graph_keeps_its_properties(db, ending):
    db.query("create().node_property(@default, 'n', int32).edge_property(@default, 'on', datetime)")
    db.query(f"export().nodes({{file: 'n.{ending}'}}).edges({{file: 'e.{ending}'}})")
    with graphalgo.connect() as back:
        back.load(f"n.{ending}", f"e.{ending}")
        assert contents(back) == contents(db)


def test_a_bad_row_added_by_hand_leaves_empty_strings_as_they_are(db):
    db.load_nodes([{"_id": "a", "note": ""}, {"_id": "b", "note": None}])
    db.query("export().nodes({file: 'n.csv'})")
    with graphalgo.connect() as back:
        back.load_nodes(write(Path("n.csv").read_bytes() + b"short\n"), on_error="skip")
        assert contents(back) == contents(db)


def test_formulas_are_neutralised_and_restored_only_in_our_own_files(db):
    db.load_edges(write("from,to\n=A1,'=B1\n-5,+cmd|x"))
    assert ids_of(db) == ["=A1", "'=B1", "-5", "+cmd|x"]
    db.query("export().edges({file: 'e.csv'})")
    rows = list(csv.reader(Path("e.csv").read_text().splitlines()))
    assert [row[:2] for row in rows] == [["_from", "_to"], ["'=A1", "''=B1"], ["-5", "'+cmd|x"]]


def test_other_programs_read_the_files_and_one_schema_can_be_chosen(db):
    db.load_edges([("a", "b", 2)], schema="road")
    db.load_edges([("b", "c")], schema="rail")
    db.query("export().edges({file: 'e.parquet', schema: 'road'}).edges({file: 'e.graphml', schema: @road})")
    assert pd.read_parquet("e.parquet").to_dict("records") == [
        {"_from": "a", "_to": "b", "_schema": "road", "weight": 2}
    ]
    assert list(nx.read_graphml("e.graphml").edges(data="weight")) == [("a", "b", 2)]
    db.load_edges("e.parquet", schema="copy")
    assert edges_of(db, "_schema", "weight")[-1] == ("a", "b", "copy", 2)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("export().edges({file: 'graph.db'})", "is a database"),
        ("export().edges({file: 'edges.txt'})", "is a file that was loaded"),
        ("export().nodes({file: 'old.graphml', format: 'csv'}).edges({file: 'no/e.csv'})", "its folder does not exist"),
        ("export().nodes({file: 'old.graphml'}).edges({file: './old.graphml'})", "named twice"),
        ("export().edges({file: 'e.xlsx'})", "give format:"),
        ("export().edges({file: 'e.csv', schema: 'defualt'})", "did you mean 'default'"),
        ("export().edges({file: 'old.graphml'})", r"GraphML cannot hold the character '\\x01'"),
    ],
)
def test_a_refused_export_changes_no_file(statement, message):
    with graphalgo.connect("graph.db") as db:
        db.load_edges(write("a b\x01"))
        write("old", "old.graphml")
        before = {path: path.read_bytes() for path in Path().iterdir()}
        with pytest.raises(graphalgo.Error, match=message):
            db.query(statement)
        assert {path: path.read_bytes() for path in Path().iterdir()} == before
