"""The limit on how deep an expression may nest."""

from collections.abc import Iterator

from lark import Token
from lark.lark import PostLex

from graphalgo.errors import Place, QueryError

MAX_DEPTH = 50
TOO_DEEP = f"this is nested more than {MAX_DEPTH} levels deep, counting each operator as one"
_OPENING, _CLOSING = {"LPAR", "LSQB", "LBRACE", "_CASE"}, {"RPAR", "RSQB", "RBRACE", "_END"}
_OPERATORS, _OPERANDS = {"PLUS", "MINUS", "STAR", "DIVIDES", "BANG"}, {"NAME", "NUMBER", "STRING", "DOT"}


class TooDeepError(Exception):
    """Holds the position."""


class Nesting(PostLex):
    """Stops at once what is plainly too deep, which Lark would first parse to its end. The exact count follows."""

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        operators = [0]  # in a row, inside each open bracket
        for token in stream:
            if token.type in _OPENING:
                operators.append(0)
            elif token.type in _CLOSING and len(operators) > 1:
                operators.pop()
            elif token.type not in _OPERANDS:
                operators[-1] = operators[-1] + 1 if token.type in _OPERATORS else 0
            if len(operators) + operators[-1] > 4 * MAX_DEPTH:
                raise TooDeepError(token.start_pos)
            yield token


def check_depth(depth: int, at: Place | None) -> None:
    if depth > MAX_DEPTH:
        raise QueryError(TOO_DEEP, at)
