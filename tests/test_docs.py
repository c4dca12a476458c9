"""The manual's examples run, and it names everything that users can type."""

import re

import pytest
from support import ROOT

from graphalgo.algorithms import EmbeddingParams, registry
from graphalgo.cli.main import cli
from graphalgo.engine.targets import FileTarget, PropertyTarget
from graphalgo.formats.options import EdgeOptions, NodeOptions
from graphalgo.parameters import declared

PAGES = {page.stem: page.read_text("utf-8") for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
PAGE_OF = {"deepwalk": "node2vec", "random_walk": "walks", "random_walk_node2vec": "walks"}
PAGE_OF |= dict.fromkeys(["knn", "k_means"], "similarity") | dict.fromkeys(["classify", "predict_links"], "evaluation")
PAGE_OF |= {"fold_in": "new-nodes"}


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if re.search("```(gql|python)", text)])
def test_the_examples_run(db, page):
    db.run_script(ROOT / "examples/communities.gql")
    examples = re.findall(r"```(gql|python)\n(.*?)```", PAGES[page], re.DOTALL)
    assert examples
    for language, code in examples:
        if language == "gql":
            db.query(code)
        else:
            exec(code, {"__name__": __name__})


def names(*classes):
    return {name for cls in classes for parameter in declared(cls) for name in (parameter.name, *parameter.aliases)}


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("algorithms", names(EmbeddingParams, FileTarget, PropertyTarget)),
        ("loading", names(EdgeOptions, NodeOptions)),
        *(
            (PAGE_OF.get(name, name.lower()), names(registry.load(name).params) - names(EmbeddingParams))
            for name in registry.names()
        ),
    ],
)
def test_every_parameter_is_documented(page, expected):
    assert {name for name in expected if f"`{name}`" not in PAGES[page]} == set()


def test_every_command_and_option_is_documented():
    for name, command in cli.commands.items():
        assert command.help
        assert f"`graphalgo {name} " in PAGES["command-line"]
        assert all(option.opts[0] in PAGES["command-line"] for option in command.params if option.opts[0][0] == "-")
