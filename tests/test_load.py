"""Files as people save them, and Python objects."""

import csv
import gzip
import io
import random

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import edges_of, ids_of, run, write

import graphalgo
from graphalgo.formats.options import OptionNeededError
from graphalgo.store import indexes

CLEAN = [("a", "b", 1.5), ("b", "C#", 2.0), ("C#", "a", 3.0)]


@pytest.mark.parametrize(
    "content",
    [
        "_from,_to,weight\na,b,1.5\nb,C#,2\nC#,a,3\n",
        "a\tb\t1.5\nb\tC#\t2\nC#\ta\t3",
        "  a   b 1.5 \nb  C#  2\n\nC# a 3\n",
        "# note\n% another, with a comma\n#\na b 1.5\n# in between\nb C# 2\nC# a 3",
        "#unspaced comment of many words\na b 1.5\nb C# 2\nC# a 3",
        "#source,target,weight\na,b,1.5\nb,C#,2\nC#,a,3",
        '\ufeff"Source","Target","Weight"\r\n"a","b",1.5\r\n\r\nb,"C#",2\r\nC#,a,3',
        "src|dst|weight\ra|b|1.5\rb|C#|2\rC#|a|3\r",
        "source;target;weight\na;b;1,5\nb;C#;2\nC#;a;3\n",
        "Our roads, 2026\n\nFROM,TO,WEIGHT\na,b,1.5\n,,\nb,C#,2\nC#,a,3\n,,\n",
        "sep=;\nfrom;to;weight;\na;b;1.5;\nb;C#;2;\nC#;a;3;\n",
        "Our roads,,\n\none,other,weight\na,b,1.5\nb,C#,2\nC#,a,3",
        "# from to length\na b 1.5\nb C# 2\nC# a 3",
        "# when\tsource\ttarget\tweight\n9\ta\tb\t1.5\n9\tb\tC#\t2\n9\tC#\ta\t3",
        "sep=;\na;b;1.5\nb;C#;2\nC#;a;3",
        "weight,target,source\n1.5,b,a\n2,C#,b\n3,a,C#",
        "source, target, weight\na, b, 1.5\nb, C#, 2\nC#, a, 3",
        'source, target, weight\na,"b", 1.5\nb, C#,2\nC#, a, 3',
        "from,to,weight\na,b,1.5\nfrom,to,weight\nb,C#,2\nC#,a,3",
        "one,other,Weight\na,b,15e-1\nb,C#,+2\nC#,a,3.",
    ],
)
def test_every_spelling_gives_the_same_edges(db, content):
    db.load_edges(write(content))
    assert edges_of(db, "weight") == CLEAN


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('\ufeff"_from","_to"\r\na,b\r\n\r\n"c, d",a', [("a", "b"), ("c, d", "a")]),
        ("# note\na\tb", [("a", "b")]),
        ("a   b", [("a", "b")]),
        ("New York,Los Angeles\nLos Angeles,Reno", [("New York", "Los Angeles"), ("Los Angeles", "Reno")]),
        ('"New  York" b\nb c', [("New  York", "b"), ("b", "c")]),
        ('a,"one\n# two"\n"# 3",a', [("a", "one\n# two"), ("# 3", "a")]),
        ("#python,#java\n#java,go\ngo,#python", [("#python", "#java"), ("#java", "go"), ("go", "#python")]),
        ("a\u2028b,c\u00a0d", [("a\u2028b", "c\u00a0d")]),
        ("http://a:long,http://b", [("http://a:long", "http://b")]),
        ("hub 1\nhub 2", [("hub", "1"), ("hub", "2")]),
        ("left right\n1 2\n2 3", [("1", "2"), ("2", "3")]),
        ("go from\nfrom to\nto go", [("go", "from"), ("from", "to"), ("to", "go")]),
        ("source,target\n", []),
        ("# Source Target\n1 2", [("1", "2")]),
        ("% bip unweighted\n1 1\n1 2", [("left:1", "right:1"), ("left:1", "right:2")]),
    ],
)
def test_ids_come_through_whole(db, content, expected):
    db.load_edges(write(content))
    assert edges_of(db) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\nc\nd,e", "edges.txt, line 2: expected 2 fields, found 1\n  c"),
        ("# note\n\na,b\nb,c,d,e\nc,a", "line 4: expected 2 fields, found 4"),
        ('a,b\nb,"c\nd,e\n', 'line 2: a quote opens and never closes\n  b,"c'),
        (b"a,b\nb,caf\xe9\n", "line 2: this is not utf-8 text"),
        ('from,to\n"x\ny",b\n,\nb,\n', "line 5: _to is empty"),
        ("a b 1\nb c \x1b[2J", r"line 2: the edge 'b' - 'c' has the weight '\x1b[2J'"),
        ("a\tb\t1,234\nb\tc\t5", "line 1: 'weight' is '1,234', and its comma"),
        ("a b 1,5\nb c 2,5", "give delimiter:"),
        ("a b 1700000000\nb c 1700000060", "looks like timestamps"),
        ("a b 1 x\nb c 2 y", "4 columns and no header"),
        ("him her\na b\nb c\nc a", "give header: true or header: false"),
        ("#x y\na b\nb a", "give comments: true or false"),
        ("year,u,v,n\n1,2,3,4\n5,6,7,8", "Give from: and to: from among year, u, v, n"),
        ("from,to,x,x\na,b,1,2", "two columns are named 'x'"),
        ("_from,_to,n:int32\na,b,1\nb,c,x", "line 3: 'n' must be a number, not 'x'\n  b,c,x"),
        ("", "edges.txt: it is empty"),
        ("a,b\nb,c".encode("utf-16-le"), "give encoding: 'utf-16-le'"),
        ("# nothing\n\n", "edges.txt: it is empty"),
        ("1 2\n2 1 3\n3 1 2 4\n4 1 2 3 5\n5", "give format: 'adjlist'"),
        ("[[1,2],\n[2,3]]", "looks like JSON"),
        ("(1, 2)\n(2, 3)", "looks like JSON"),
        ("target,weight\na,1", "which columns hold the ids"),
        ("a\nb", "an edge needs two ids"),
        ("%%MatrixMarket matrix coordinate pattern\n2 2 1\n1 2", "cannot be read as Matrix Market"),
    ],
)
def test_a_bad_or_ambiguous_file_names_the_cause_and_loads_nothing(db, content, message):
    with pytest.raises(graphalgo.DataError) as raised:
        db.load_edges(write(content), schema="new")
    assert message in str(raised.value)
    assert [(row["name"], row["totalEdges"]) for row in db.query("show().edge_schema()")] == [("default", 0)]
    assert ids_of(db) == []


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("him her\na b\nb a", {"header": True}, [("a", "b"), ("b", "a")]),
        ("from to\na b", {"header": False}, [("from", "to"), ("a", "b")]),
        ("x,a,y,b", {"from_": 4, "to": 2}, [("b", "a")]),
        ("n,Who,Whom,m\n1,a,b,2", {"from": "who", "to": "Whom"}, [("a", "b")]),
        ("9 a b", {"columns": ["_ignore", "_to", "_from"]}, [("b", "a")]),
        (",a,b,c,", {"from_": 2, "to": 3}, [("a", "b")]),
        ("a,b,,5", {"columns": ["_from", "_to", "_ignore", "weight"]}, [("a", "b")]),
        ("a:b c", {"delimiter": ":"}, [("a", "b c")]),
        ("1 1", {"from_prefix": "u", "to_prefix": "i"}, [("u1", "i1")]),
        ("#x y\na b", {"comments": True}, [("a", "b")]),
        ("# y\na b", {"comments": False}, [("#", "y"), ("a", "b")]),
        ("é\tü".encode("utf-16"), {"encoding": "utf-16"}, [("é", "ü")]),
    ],
)
def test_options_settle_what_a_file_leaves_open(db, content, options, expected):
    db.load_edges(write(content), **options)
    assert edges_of(db) == expected


def test_gzip_whole_and_cut_short(db):
    packed = gzip.compress(b"".join(b"%d %d\n" % (i, i + 1) for i in range(5000)))
    with pytest.raises(graphalgo.DataError, match=r"cut\.gz: cannot be read"):
        db.load_edges(write(packed[:-500], "cut.gz"))
    result = db.load_edges(write(packed, "whole.gz"))
    assert result[0] == {"schema": "default", "nodes": 5001, "updated": 0, "edges": 5000}
    assert "separated by spaces; no header" in result.notices[0]


def test_quoted_line_breaks_in_a_large_file(db):
    db.load_edges(write("from,to\n" + "".join(f'"{i}\n{"x" * 50}",hub\n' for i in range(40_000))))
    assert db.query("find().edges({_to == 'hub' && _from contains '\\n'}) as e return count(e) as n")[0]["n"] == 40_000


def test_loading_edges_twice_needs_a_mode(db):
    db.load_edges([("a", "b", 1)])
    with pytest.raises(OptionNeededError, match="mode: 'append' or mode: 'replace'"):
        db.load_edges([("a", "b", 1)])
    db.load_edges([("b", "c", 0.5)], mode="append")
    assert edges_of(db, "weight") == [("a", "b", 1), ("b", "c", 0.5)]
    db.load_edges([("c", "a")], mode="replace")
    assert edges_of(db, "_uuid") == [("c", "a", 3)]


def test_nodes_are_updated_collected_and_moved_out_of_the_default_schema(db):
    db.load_edges([("a", "b")])
    db.load_nodes([{"_id": "a", "age": 3}])
    labels = write("_id\tlabel\na\t1\nc\t2\na\t3\n")
    with pytest.raises(graphalgo.DataError, match=r"line 4: .* collect: \['label'\]"):
        db.load_nodes(labels)
    assert db.load_nodes(labels, schema="person", collect=["label"])[0] == {
        "schema": "person",
        "nodes": 1,
        "updated": 1,
        "edges": 0,
    }
    db.load_nodes([{"_id": "c", "age": 9}])
    found = db.query("find().nodes() as n return n._id, n.@, n.age, n.label")
    assert [tuple(row.values()) for row in found] == [
        ("a", "person", 3, [1, 3]),
        ("b", "default", None, None),
        ("c", "person", 9, [2]),
    ]
    with pytest.raises(graphalgo.DataError, match="'a' is a node of @person, not of @robot"):
        db.load_nodes(["a"], schema="robot")


@pytest.mark.parametrize(
    "source",
    [
        CLEAN,
        [dict(zip(("target", "source", "weight"), (v, u, w), strict=True)) for u, v, w in CLEAN],
        pd.DataFrame(CLEAN),
        pd.DataFrame(CLEAN, columns=["u", "v", "weight"]).set_index(["u", "v"]),
        pd.DataFrame(CLEAN, columns=["src", "dst", "Weight"]).astype({"src": "category"}),
        pa.Table.from_pandas(pd.DataFrame(CLEAN, columns=["_from", "_to", "weight"])),
    ],
)
def test_python_objects(db, source):
    db.load_edges(source)
    assert edges_of(db, "weight") == CLEAN


def test_choosing_the_id_columns_keeps_the_weight(db):
    db.load_edges(write("5 a b"), from_=3, to=2)
    assert edges_of(db, "weight") == [("b", "a", 5)]


def test_a_name_is_not_taken_for_the_id(db):
    assert "ids from 'user_id'" in db.load_nodes(write("user_id,name\na,Ann")).notices[0]
    assert ids_of(db) == ["a"]


def test_only_a_system_column_that_is_left_out_is_called_ignored(db):
    (notice,) = db.load_nodes(write("_uuid,_schema\n7,x"), id="_uuid", schema="s").notices
    assert notice.endswith("ids from '_uuid'; _schema ignored)")


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("seed", range(10))
def test_batches_give_what_the_csv_module_reads(db, seed):
    rng = random.Random(seed)
    words = ["a", "b,c", 'say "x"', "two\nlines", "\r\n", "# no comment", " ", "é", "\ufeffz", "x" * 150]
    rows = [(rng.choice(words) + str(rng.randrange(9)), str(rng.randrange(50)), rng.choice(words)) for _ in range(150)]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([("from", "to", "note"), *rows])
    lines = len(io.StringIO(text.getvalue(), newline="").readlines())
    with pytest.raises(graphalgo.DataError, match=f"line {lines + 2}: _to is empty\n  last,,"):
        db.load_edges(write(text.getvalue() + "\nlast,,\n"))
    db.load_edges(write(text.getvalue()))
    assert edges_of(db, "note") == rows
    assert ids_of(db) == list(dict.fromkeys(id_ for row in rows for id_ in row[:2]))


@pytest.mark.usefixtures("small_blocks")
def test_a_header_of_words_is_asked_about_however_long_the_file(db):
    ring = "".join(f"n{i},n{(i + 1) % 100}\n" for i in range(100))
    with pytest.raises(OptionNeededError, match="line 1: this may be a header"):
        db.load_edges(write(f"him,her\n{ring}"))
    assert db.load_edges(write(f"him,her\n{ring}her,n1"))[0]["edges"] == 102


def test_bad_rows_can_be_skipped_and_are_listed(db):
    content = 'from,to,weight,n:int32\na,b,1,1\nshort\nq,,1,1\nr,s,heavy,1\nt,u,1,x\nv,"w,1,1\nb,c,2,2\n'
    result = db.load_edges(write(content), on_error="skip")
    assert result[0] == {"schema": "default", "nodes": 3, "updated": 0, "edges": 2, "skipped": 5}
    assert "5 bad rows skipped" in result.notices[0]
    assert [notice.split(":")[0] for notice in result.notices[1:]] == [
        f"skipped edges.txt, line {n}" for n in range(3, 8)
    ]
    assert result.notices[1].endswith("\n  short")
    assert ids_of(db) == ["a", "b", "c"]


def test_standard_input_and_open_files(db):
    done = run("load", "graph.db", "--edges", "-", stdin="a b\nb\n")
    assert "line 2: expected 2 fields, found 1\n  b" in done.stderr
    db.load_edges(io.StringIO("a é"))
    db.load_edges(io.BytesIO(gzip.compress(b"b c")), mode="append")
    assert edges_of(db) == [("a", "é"), ("b", "c")]


def test_a_large_load_leaves_traversals_right(db):
    hop = "khop().src({_id == '0'}).depth(1) as n return n._id as id"
    db.load_edges([(0, 1)])
    assert [row["id"] for row in db.query(hop)] == ["1"]
    db.load_edges(np.arange(120_000).reshape(2, -1).T, mode="append")
    assert not indexes.has_adjacency(db._session.store)
    assert {row["id"] for row in db.query(hop)} == {"1", "60000"}


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("type_name", ["int64[]", "uint64[]", "double[]", "float[]", "string[]", "set(int32)"])
def test_collecting_and_updating_in_batches_match_a_plain_loop(db, type_name):
    rng = random.Random(0)
    db.query(f"create().node_property(@default, 'tags', '{type_name}')")
    db.load_nodes([{"_id": f"n{i}", "a": 9, "b": 9} for i in range(10)])
    rows = [(f"n{rng.randrange(20)}", *(rng.choice([None, None, 1, 2]) for _ in range(3))) for _ in range(200)]
    expected, skipped = {}, 0
    for id_, tag, *cells in rows:
        tags, held = expected.setdefault(id_, ([], [None, None]))
        if any(old and new and old != new for old, new in zip(held, cells, strict=True)):
            skipped += 1
            continue
        held[:] = [old or new for old, new in zip(held, cells, strict=True)]
        if tag and not (type_name.startswith("set") and tag in tags):
            tags.append(str(tag) if type_name == "string[]" else tag)
    text = "id,tags,a,b\n" + "\n".join(",".join(str(cell or "") for cell in row) for row in rows)
    assert db.load_nodes(write(text), collect=["tags"], on_error="skip")[0]["skipped"] == skipped
    for row in db.query("find().nodes() as n return n{*}"):
        tags, held = expected[row["_id"]]
        before = 9 if int(row["_id"][1:]) < 10 else None
        assert (row["tags"], row["a"], row["b"]) == (tags or None, *(value or before for value in held))
