"""Cuts text into the grammar's terminals without parsing it, for an editor: the text may be wrong or half typed."""

import re
from functools import cache
from typing import Literal, NamedTuple

from lark import Lark

from graphalgo.language.grammar import grammar_text

Kind = Literal["keyword", "name", "string", "number", "parameter", "comment", "mark"]

_KINDS: dict[str, Kind] = {
    "NAME": "name",
    "QUOTED_NAME": "name",
    "STRING": "string",
    "NUMBER": "number",
    "PARAMETER": "parameter",
}
_UNCLOSED: list[tuple[str, Kind]] = [(r"(?s:['\"].*)", "string"), (r"(?s:/\*.*)", "comment"), (r"`.*", "name")]
_KEY_END = re.compile(r"\s*:")


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    closed: bool = True  # false for a string, comment or quoted name that lacks its end

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokens(text: str) -> list[Token]:
    """All of the text but its white space.

    >>> [token.kind for token in tokens("return n.limit // why")]
    ['keyword', 'name', 'mark', 'name', 'comment']
    """
    pattern, groups = _scanner()
    found: list[Token] = []
    for match in pattern.finditer(text):
        if match[0].isspace():
            continue
        kind, closed = groups[match.lastgroup]
        if kind == "mark" and match[0][0].isalpha():
            is_name = (found and found[-1].text in (".", "@")) or _KEY_END.match(text, match.end())
            kind = "name" if is_name else "keyword"
        found.append(Token(kind, match[0], match.start(), closed))
    return found


@cache
def _scanner() -> tuple[re.Pattern[str], dict[str | None, tuple[Kind, bool]]]:
    """One expression, with a group for each terminal in the order in which Lark's lexer tries them."""
    grammar = Lark(grammar_text(), parser=None, lexer="basic")
    kinds: dict[str, Kind] = _KINDS | dict.fromkeys(grammar.ignore_tokens, "comment")
    terminals = sorted(grammar.terminals, key=lambda terminal: (-terminal.priority, -terminal.pattern.max_width))
    choices: list[tuple[str, Kind, bool]] = [
        (terminal.pattern.to_regexp(), kinds.get(terminal.name, "mark"), True) for terminal in terminals
    ]
    choices += [(expression, kind, False) for expression, kind in _UNCLOSED]
    choices.append((r"\d\w*|.", "mark", True))
    pattern = re.compile("|".join(f"(?P<t{index}>{expression})" for index, (expression, *_) in enumerate(choices)))
    return pattern, {f"t{index}": (kind, closed) for index, (_, kind, closed) in enumerate(choices)}
