"""Colours what is typed."""

from collections.abc import Callable

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.lexers import Lexer, SimpleLexer
from prompt_toolkit.styles import Style

import graphalgo
from graphalgo.cli.shell.commands import Typed
from graphalgo.cli.shell.completion import LONGEST_ASSISTED

# The terminal's own sixteen colours suit its background, light or dark.
STYLE = Style.from_dict(
    {
        "keyword": "ansimagenta bold",
        "call": "ansiblue bold",
        "string": "ansigreen",
        "number": "ansicyan",
        "parameter": "ansiyellow",
        "schema": "ansiyellow",
        "comment": "ansibrightblack italic",
        "prompt": "bold",
        "prompt-continuation": "ansibrightblack",
        "bottom-toolbar": "noreverse ansibrightblack",
    }
)


class Highlighter(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        text = document.text
        if len(text) > LONGEST_ASSISTED or Typed.on(text):
            return SimpleLexer().lex_document(document)
        lines = list(split_lines(_fragments(text)))
        return lambda number: lines[number] if number < len(lines) else []


def _fragments(text: str) -> StyleAndTextTuples:
    fragments: StyleAndTextTuples = []
    done = 0
    for token in graphalgo.tokens(text):
        style: str = token.kind
        if token.text == "@" or (token.kind == "name" and text.endswith("@", 0, token.start)):
            style = "schema"
        elif token.kind == "name" and text.startswith("(", token.end):
            style = "call"
        fragments += [("", text[done : token.start]), (f"class:{style}", token.text)]
        done = token.end
    return [*fragments, ("", text[done:])]
