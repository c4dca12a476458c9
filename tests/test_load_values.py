"""The types and values that loading gives a column."""

import random
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from support import edges_of, ids_of, write

import graphalgo
from graphalgo.formats.options import OptionNeededError


def test_types_are_inferred_from_the_whole_column_without_loss(db):
    rows = "".join(f"n{i},1,1,1,1,1\n" for i in range(300))
    db.load_nodes(write(f"id,whole,real,zip,long,word\n{rows}last,,0.5,007,{'9' * 20},null"))
    assert [row["type"] for row in db.query("show().node_property()")] == [
        "int64",
        "double",
        "string",
        "string",
        "string",
    ]
    last = db.query("find().nodes(301) as n return n{*}")[0]
    assert list(last.values())[3:] == [None, 0.5, "007", "9" * 20, "null"]


def test_declared_types_win(db):
    db.query(
        "create().node_property(@default, 'code', string).node_property(@default, 'n', int32)"
        ".node_property(@default, 'on', datetime)"
    )
    db.load_nodes(write("_id,code,n,on\na,12,007,2019-4-7"))
    assert list(db.query("find().nodes() as n return n{*}")[0].values())[3:] == ["12", 7, "2019-04-07 00:00:00"]
    with pytest.raises(graphalgo.DataError, match=r"line 3: @default\.n: 3000000000 is not a valid int32"):
        db.load_nodes(write("_id,n\nb,1\nc,3000000000"))
    assert ids_of(db) == ["a"]


def test_python_values_keep_their_types(db):
    db.load_edges(np.array([[1, 2]]))
    db.load_edges([(2, "x"), ("x", 10**30)], mode="append")
    assert ids_of(db) == ["1", "2", "x", str(10**30)]
    db.load_nodes(
        pd.DataFrame(
            {"id": [1, 2], "r": [0.5, np.nan], "at": datetime(2020, 1, 2), "v": list(np.eye(2, dtype="f4")), "ok": True}
        )
    )
    assert list(db.query("find().nodes(2) as n return n{*}")[0].values())[3:] == [
        None,
        "2020-01-02 00:00:00",
        [0, 1],
        1,
    ]
    with pytest.raises(graphalgo.DataError, match="row 2: the edge 'b' - 'c' has the weight nan"):
        db.load_edges([("a", "b", 1), ("b", "c", np.nan)], mode="append")


def test_a_comma_outside_a_file_of_semicolons_may_be_a_list(db):
    db.load_nodes(write("id\tlabels\na\t1,2\nb\t4,10"))
    assert db.query("find().nodes() as n return n{*}").to_numpy("labels").tolist() == ["1,2", "4,10"]
    assert "decimal commas in 'size'" in db.load_nodes(write("id;size\na;1,2")).notices[0]


def test_floats_as_ids_are_exact_or_refused(db):
    db.load_edges(np.array([[12345678901, 1e15, 0.5]]))
    assert ids_of(db) == ["12345678901", "1000000000000000"]
    with pytest.raises(graphalgo.DataError, match="a float cannot hold such an id"):
        db.load_edges(np.array([[1, 2**60, 0.5]]), mode="append")


@pytest.mark.usefixtures("small_blocks")
def test_late_rows_decide_types_and_meet_early_ones(db):
    rows = "".join(f"n{i};1;1;{i};{2**60 + 1};\n" for i in range(50))
    db.load_nodes(write(f"id;real;zip;tag;long;\n{rows}z;0,5;007;;0,5;late\nn0;1;;7;;"), collect=["tag"])
    first, *_, last = db.query("find().nodes() as n return n{*}")
    assert list(first.values())[3:] == [1.0, "1", [0, 7], str(2**60 + 1), None]
    assert list(last.values())[3:] == [0.5, "007", None, "0,5", "late"]
    with pytest.raises(OptionNeededError, match="line 52: this id has another 'real' above"):
        db.load_nodes(write(f"id;real;zip;tag2;long;\n{rows}n0;2;;;;"))


@pytest.mark.parametrize(
    ("text", "number"), [("1.234,5", 1234.5), ("1,234.5", 1234.5), ("1,234", 1.234), ("1\xa0234,5", 1234.5), (" 2 ", 2)]
)
def test_numbers_that_can_be_read_in_one_way_only(db, text, number):
    db.load_edges(write(f"from;to;weight\na;b;{text}"))
    assert edges_of(db, "weight") == [("a", "b", number)]


def test_a_column_of_numbers_may_have_groups_and_names_what_keeps_it_text(db):
    (notice,) = db.load_nodes(write("id;size;age\na;1.300,5;3\nb;1,5;n/a\nc;2;4")).notices
    assert db.query("find().nodes() as n return n{*}").to_numpy("size").tolist() == [1300.5, 1.5, 2]
    assert "'age' is read as text, since it holds 'n/a'" in notice


def test_numbers_too_long_for_their_type_stay_text(db):
    db.load_nodes(write(f"id,a,b,c\nx,{2**63 - 1},{2**63},0.12345678901234567891"))
    row = db.query("find().nodes() as n return n{*}")[0]
    assert list(row.values())[3:] == [2**63 - 1, str(2**63), "0.12345678901234567891"]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("odd", ["5", "07", "-1", "7.0", "9999999999", "x"])
def test_ids_that_are_numbers_until_one_is_not(db, odd):
    rng = random.Random(0)
    rows = [(str(rng.randrange(at + 1)), str(rng.randrange(3 * at + 1))) for at in range(200)]
    rows[120] = (odd, "7")
    db.load_edges(write("from,to\n" + "\n".join(map(",".join, rows))))
    assert edges_of(db) == rows
    assert ids_of(db) == list(dict.fromkeys(id_ for row in rows for id_ in row))
