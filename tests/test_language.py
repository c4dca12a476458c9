"""Each `language/*.gql` against the `.out` beside it. Blank lines part its scripts, which share one graph."""

import contextlib
import io
import random
import re

import pytest
from support import ROOT

import graphalgo
from graphalgo.cli.output import Printer
from graphalgo.engine.vocabulary import vocabulary

CASES = sorted((ROOT / "tests/language").glob("*.gql"))


def scripts(case):
    return case.read_text("utf-8").strip().split("\n\n")


def transcript(db, case):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        for text in scripts(case):
            print(re.sub(r"(?m)^", "> ", text))
            try:
                Printer("table").run(db, graphalgo.Script(text))
            except graphalgo.Error as error:
                print(f"error: {error}")
            print()
    return output.getvalue()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_transcript(db, case):
    assert transcript(db, case) == case.with_suffix(".out").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "complete"),
    [
        ("", True),
        ("return 'a", False),
        ("/* soon", False),
        ("algo(line).params({", False),
        ("algo(line).params({})", False),
        ("insert().into(@a)", False),
        ("create()", False),
        ("create().node_schema('a')", True),
        ("find().nodes();", True),
        ("return ?", True),
    ],
)
def test_when_a_shell_should_run_what_was_typed(text, complete):
    assert graphalgo.is_complete(text) == complete


def test_depth_is_limited_and_length_is_not(db):
    for deep in "[" * 60 + "]" * 60, "[" * 10**7, "1 + " * 10**7, "case when " * 10**6:
        with pytest.raises(graphalgo.QueryError, match="nested more than 50"):
            db.query(f"return {deep}")
    assert db.query("return " + " || ".join(f"{i} == 1500" for i in range(2000)) + " as x")[0] == {"x": 1}


def test_a_mangled_statement_gives_a_result_or_an_error_of_ours(db):
    rng = random.Random(0)
    texts = [re.findall(r"\w+|'[^']*'|\S", text) for case in CASES for text in scripts(case)]
    words, answered = [word for text in texts for word in text], 0
    transcript(db, ROOT / "tests/language/find.gql")
    for _ in range(3000):
        text = list(rng.choice(texts))
        at = rng.randrange(len(text))
        text[at : at + rng.randint(0, 2)] = rng.choices(words, k=rng.randint(0, 1))
        with contextlib.suppress(graphalgo.Error):
            list(db.query(re.sub(r"(?<=[=<>!&|$@]) (?=[=>&|])", "", " ".join(text))))
            answered += 1
    assert 50 < answered < 2900


def test_the_manual_names_every_command_method_and_function():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md")).replace("edge_", "node_")
    words = vocabulary()
    methods = [method.replace("edge_", "node_") for methods in words.commands.values() for method in methods]
    assert [
        name for name in (*words.commands, *methods, *words.functions) if not re.search(rf"\b{name}[(`]", manual)
    ] == []
