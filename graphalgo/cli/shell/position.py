"""Where the cursor stands in a statement that is half typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphalgo import Token

_CLOSERS = {")": "(", "]": "[", "}": "{"}


@dataclass
class Bracket:
    """One that is open."""

    mark: str
    call: str = ""  # the name before a parenthesis, in lower case
    key: str | None = None  # in a map, the one whose value is being typed
    keys: dict[str, str] = field(default_factory=dict)  # those typed so far, with the first word of each value


@dataclass
class Position:
    command: str = ""  # of the latest chain, in lower case
    algorithm: str = ""
    brackets: list[Bracket] = field(default_factory=list)  # outermost first, from the chain's own
    aliases: dict[str, str] = field(default_factory=dict)  # each with "node", "edge", or "" if that is not known
    kind: str = ""  # of the elements that the latest method is about

    @classmethod
    def after(cls, tokens: Sequence["Token"], commands: Sequence[str]) -> "Position":
        position, names = cls(), {command.lower() for command in commands}
        texts = ["", "", *(token.text for token in tokens)]
        for earlier, previous, token in zip(texts, texts[1:], tokens, strict=False):
            if token.kind == "mark":
                position._mark(token.text, previous.lower(), earlier, names)
            else:
                position._word(bare(token.text), previous.lower())
            if token.text == ":" and position.brackets and position.brackets[-1].key is None:
                position.brackets[-1].key = bare(previous)
        return position

    def _mark(self, mark: str, previous: str, earlier: str, commands: set[str]) -> None:
        if mark == "(" and not self.brackets:
            if earlier != "." and previous in commands:
                self.command, self.algorithm, self.kind = previous, "", ""
            self.kind = _kind_of(previous) or self.kind
        if mark == "{" and previous == "call":
            return  # the clauses inside are like any others
        if mark in _CLOSERS.values():
            self.brackets.append(Bracket(mark, previous if mark == "(" else ""))
        elif self.brackets and self.brackets[-1].mark == _CLOSERS.get(mark):
            self.brackets.pop()
        elif mark == "," and self.brackets:
            self.brackets[-1].key = None
        elif mark == ";":
            self.command, self.brackets, self.aliases = "", [], {}

    def _word(self, word: str, previous: str) -> None:
        inner = self.brackets[-1] if self.brackets else None
        if previous == "as":
            self.aliases[word] = "" if self.command == "algo" else self.kind
        elif inner and inner.call == "algo":
            self.algorithm = word
        elif inner and inner.key is not None:
            inner.keys.setdefault(inner.key, word)

    @property
    def method(self) -> str:
        """The call of the chain that the cursor is in."""
        return self.brackets[0].call if self.brackets else ""

    @property
    def maps(self) -> list[Bracket]:
        return [bracket for bracket in self.brackets if bracket.mark == "{"]


def bare(word: str) -> str:
    return word.strip("`'\"")


def _kind_of(method: str) -> str:
    if method.startswith("node") or method in ("n", "nf", "src", "khop"):
        return "node"
    return "edge" if method.startswith("edge") or method in ("e", "le", "re") else ""
