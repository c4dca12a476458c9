"""The limits on how deep an expression may nest, and on how long a chain may be."""

from collections.abc import Iterator
from dataclasses import dataclass

from lark import Token
from lark.lark import PostLex

from graphalgo.errors import Place, QueryError

MAX_DEPTH, MAX_METHODS = 50, 5000
_TOO_LONG = f"a chain may have {MAX_METHODS:,} methods or names after its first"
_TOO_DEEP = f"this is nested more than {MAX_DEPTH} levels deep, counting each operator as one"
_OPENING, _CLOSING = {"LPAR", "LSQB", "LBRACE", "_CASE"}, {"RPAR", "RSQB", "RBRACE", "_END"}
_OPERATORS, _OPERANDS = {"PLUS", "MINUS", "STAR", "DIVIDES", "BANG"}, {"NAME", "NUMBER", "STRING"}


@dataclass
class LimitError(Exception):
    message: str
    position: int


@dataclass
class _Runs:
    """How many have come in a row, inside one pair of brackets."""

    operators: int = 0
    dots: int = 0


class Nesting(PostLex):
    """Stops at once what is plainly too much, which Lark would first parse to its end. The exact depth follows."""

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        levels, last = [_Runs()], ""
        for token in stream:
            kind, runs = token.type, levels[-1]
            if kind in _OPENING:
                levels.append(_Runs())
            elif kind in _CLOSING and len(levels) > 1:
                levels.pop()
            elif kind == "DOT":
                runs.dots += 1
            elif last != "DOT":
                runs.dots = 0
                if kind not in _OPERANDS:
                    runs.operators = runs.operators + 1 if kind in _OPERATORS else 0
            too_deep, last = len(levels) + runs.operators > 4 * MAX_DEPTH, kind
            if too_deep or runs.dots > MAX_METHODS:
                raise LimitError(_TOO_DEEP if too_deep else _TOO_LONG, token.start_pos or 0)
            yield token


def check_depth(depth: int, at: Place | None) -> None:
    if depth > MAX_DEPTH:
        raise QueryError(_TOO_DEEP, at)
