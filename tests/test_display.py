"""Results on a screen and in a notebook."""

import io
import json
import random
from xml.etree import ElementTree

import numpy as np
import pytest
from rich.cells import cell_len
from support import graph, ring

import graphalgo
from graphalgo import LazyTable
from graphalgo.cli.output import FORMATS, Printer
from graphalgo.display.fitted import Fitted
from graphalgo.display.values import as_json
from graphalgo.errors import printable

VALUES = [None, 7, -1.5e-7, "", "東京" * 40, "a\nb\x1b", "x" * 5000, [1, [2]], list(range(99)), {"k": "v" * 50}]
VALUES.append(np.ones(128, np.float32))


def fitted(columns, rows, width, most_rows=None):
    table = Fitted(LazyTable.of_rows("", columns, rows), width, most_rows)
    return [*table.lines(), table.note()]


def test_no_line_is_wider_than_the_screen():
    rng = random.Random(0)
    for _ in range(300):
        width, columns = rng.randint(20, 150), [f"c{at}" * rng.randint(1, 9) for at in range(rng.randint(1, 14))]
        *lines, _ = fitted(columns, [rng.choices(VALUES, k=len(columns)) for _ in range(rng.randint(0, 9))], width)
        assert all(cell_len(line) <= width and line.isprintable() for line in lines)


def test_text_gives_way_and_numbers_do_not():
    assert fitted(["n", "text"], [(1.2345678901234e-15, "abcdefghij" * 3), (2, "")], 36) == [
        "                  n  text",
        "───────────────────  ───────────────",
        "1.2345678901234e-15  abcdefghijabcd…",
        "                  2",
        "2 rows, long values cut short",
    ]


def test_what_is_left_out_is_noted():
    columns = [f"column_{at}" for at in range(5)]
    assert fitted(columns, [range(5)] * 50, 30, 20)[-1] == (
        "first 20 of 50 rows, no room for 2 columns (column_3, column_4)"
    )
    assert fitted(columns, [range(5)], 30)[-2:] == ["column_4  4", "1 row"]


def test_an_endless_result_is_not_read_to_its_end():
    table = Fitted(LazyTable("", ("a",), iter(lambda: [[1] * 100], None)), 80, 3)
    assert (len(list(table.lines())), table.note()) == (5, "first 3 of over 10,000 rows")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (np.array([0.1, np.inf], np.float32), "[0.1,1e999]"),
        (np.arange(6).reshape(2, 3)[:, 0], "[0,3]"),
        ({"nodes": [{"null": -np.inf, "t": True}]}, '{"nodes":[{"null":-1e999,"t":true}]}'),
    ],
)
def test_json(value, text):
    assert as_json(value) == text


def test_a_notebook_shows_the_start_as_text():
    markup = "<script>alert(1)</script>&amp;"
    result = graph(ring(30), nodes=markup).algo("fastRP").run()
    page = ElementTree.fromstring(result._repr_html_())
    rows = [[cell.text for cell in row] for row in page.iter("tr")]
    assert (rows[0], rows[1][1], len(rows)) == (result.columns, markup, 21)
    assert rows[2][2].endswith("… 128 values]")
    assert [note.text for note in page.iter("small")] == [*result.notices, "first 20 of 31 rows"]
    assert repr(result).endswith("first 20 of 31 rows, long values cut short")


def test_a_notebook_shows_every_table_or_none(db):
    page = ElementTree.fromstring(db.query("show().schema()")._repr_html_())
    assert [caption.text for caption in page.iter("caption")] == ["_nodeSchema", "_edgeSchema"]
    assert repr(db.query("create().node_schema('a')")) == "done"
    assert repr(db.query("find().nodes() as n return n._id as id")) == "id\n──\n0 rows"


def test_a_path_shows_as_its_route():
    db = graph("a b / c b")
    assert "\na -> b <- c\n" in repr(db.query("n({_id == 'a'}).e()[2].n() as p return p"))
    assert '{"nodes":[1],"edges":[]}' in repr(db.query("return [{nodes: [1], edges: []}][0] as m"))


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("text", ["a'b\"c", '"); DROP TABLE nodes; --', "<b>&amp;[red]", "\x1b]0;x\x07\x9b2J\u202e"])
def test_ids_and_names_stay_text_in_every_output(db, monkeypatch, text):
    monkeypatch.setenv("NO_COLOR", "1")
    db.query("create().node_schema($t).node_property($t, $t, 'string', $t)", t=text)
    db.query("insert().into($t).nodes($node)", t=text, node={"_id": text, text: text})
    statement = f"find().nodes() as n return n{{*}}; return 1 as `{text}`; show().schema().property()"
    nodes = db.query("find().nodes() as n return n{*}")
    assert list(nodes) == [{"_uuid": 1, "_id": text, "_schema": text, text: text}]
    cells = ElementTree.fromstring(nodes._repr_html_()).iter("td")
    assert [cell.text for cell in cells] == ["1", *[printable(text)] * 3]

    shown = [repr(nodes), repr(db.query(statement))]
    for format_ in FORMATS:
        Printer(format_, screen := Screen()).run(db, graphalgo.Script(statement))
        shown.append(screen.getvalue())
    assert json.loads(shown[-1].splitlines()[0]) == nodes[0]
    for mistake in "insert().into($t).nodes({_id: $t})", "create().node_schema($t)", f"return `{text}`":
        with pytest.raises(graphalgo.Error) as raised:
            db.query(mistake, t=text)
        shown.append(str(raised.value))
    assert "".join("".join(shown).split()).isprintable()
