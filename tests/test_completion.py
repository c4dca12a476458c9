"""What the shell offers, and how it reads half-typed text."""

import random
from contextlib import closing

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from support import ROOT, write

import graphalgo
from graphalgo.cli.shell.commands import COMMANDS, Typed
from graphalgo.cli.shell.completion import ShellCompleter
from graphalgo.cli.shell.connection import Connection
from graphalgo.cli.shell.highlighting import Highlighter
from graphalgo.cli.shell.state import State
from graphalgo.cli.shell.steps import pieces


@pytest.fixture(scope="module")
def state():
    with closing(Connection(":memory:")) as connection:
        connection.wait()
        connection.open().query(
            "create().node_schema('paper').edge_schema('cites').node_schema('co-author')"
            ".node_property(@paper, 'year', int32).node_property(@paper, 'page count', int32)"
            ".edge_property(@cites, 'years_apart', int32)"
        )
        yield State(connection, "table")


def completed(state, text):
    found = ShellCompleter(state).get_completions(Document(text), CompleteEvent(completion_requested=True))
    return [one.text for one in found]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fin", ["find("]),
        ("find().", ["edges(", "limit(", "nodes("]),
        ("find().nodes() as n\nRET", ["return"]),
        ("find().nodes() as ", []),
        ("find().nodes({@p", ["paper"]),
        ("find().edges({@", ["cites", "default"]),
        ("find().nodes({@c", ["`co-author`"]),
        ("find().nodes({@paper.", ["`page count`", "year"]),
        ("find().edges({years", ["years_apart"]),
        ("find().nodes() as n return n.ye", ["year"]),
        ("find().nodes() as n return n.`page c", ["`page count`"]),
        ("find().edges() as e return e{ye", ["years_apart"]),
        ("find().nodes() as n return coun", ["count("]),
        ("n().re()[2].no", ["no_circle("]),
        ("find().nodes() as n call { with n khop().de", ["depth("]),
        ("algo(nets", ["netsmf"]),
        ("algo(LINE).params({train_", ["train_order: ", "train_total_num: "]),
        ("algo(line).params({train_order: 2, /* why */ train_", ["train_total_num: "]),
        ("algo(netsmf).params({propagate: ", ["false", "true"]),
        ("algo(line).params({edge_schema_property: '", ["years_apart"]),
        ("algo(similarity).params({prop", ["property: "]),
        ("algo(classify).params({label: 'ye", ["year"]),
        ("algo(predict_links).params({algorithm: 'line', params: {train_o", ["train_order: "]),
        ("algo(lime).params({", []),
        ("algo(line).params({}).write({db: {pr", ["property: "]),
        ("algo(line).params({}).write({file: {format: 'w", ["word2vec"]),
        ("load().edges({from_", ["from_prefix: "]),
        ("load().edges({file: 'edg", ["es.txt"]),
        ("create().node_property(@paper, 'x', doub", ["'double[]'", "double"]),
        ("return 'fin", []),
        ("// fin", []),
        (".sc", [".schema"]),
        (".format js", ["json", "jsonl"]),
        (".help nets", ["netsmf"]),
        (".read edg", ["es.txt"]),
    ],
)
def test_completions(state, text, expected):
    write("a b")
    assert sorted(completed(state, text)) == expected


def test_any_start_of_any_statement_is_coloured_whole_and_completed(state):
    scripts = [path.read_text("utf-8") for path in sorted((ROOT / "tests/language").glob("*.gql"))]
    statements, rng = [text for script in scripts for text in script.split("\n\n")], random.Random(0)
    for statement in rng.choices(statements, k=400):
        document = Document(statement[: rng.randint(0, len(statement))])
        line = Highlighter().lex_document(document)
        assert ["".join(text for _, text in line(at)) for at in range(document.line_count)] == document.lines
        assert all(isinstance(text, str) for text in completed(state, document.text))


def test_tokens():
    found = graphalgo.tokens("return {limit: $n, `a b`: 1.5e3} /* c */ 'open")
    kinds = "keyword mark name mark parameter mark name mark number mark comment string"
    assert [token.kind for token in found] == kinds.split()
    assert [token.text for token in found if not token.closed] == ["'open"]


def test_a_command_does_not_interrupt_a_statement():
    assert list(pieces("show()\n.schema()\n.schema x\n\nexit")) == [
        (0, "show()\n.schema()"),
        (2, Typed(".schema", "x")),
        (4, Typed(".quit", "")),
    ]
    assert list(pieces("return 'a\n.quit\n'")) == [(0, "return 'a\n.quit\n'")]


def test_every_command_is_documented():
    page = (ROOT / "docs/command-line.md").read_text("utf-8")
    assert [name for name in COMMANDS if f"`{name}" not in page] == []
