"""Text to syntax objects, through Lark."""

import re
from contextvars import ContextVar
from functools import cache
from itertools import groupby
from types import SimpleNamespace
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from graphalgo.errors import Place, QueryError, quoted
from graphalgo.language import syntax
from graphalgo.language.diagnose import diagnose
from graphalgo.language.grammar import lalr_parser
from graphalgo.language.nesting import LimitError, Nesting, check_depth
from graphalgo.language.statements import Splitter, UnfinishedError, is_whole

MAX_CHARACTERS = 50_000_000
_MAX_DIGITS = 400
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}


def parse(text: str, file: str | None = None) -> list[syntax.Statement]:
    """The statements of a script. `file` names it in errors."""
    return _Builder(text, file).script().statements()


def parse_expression(text: str, file: str | None = None) -> syntax.Expression:
    return _Builder(text, file).expression()


def is_complete(text: str) -> bool:
    """Whether a shell should run this text now. False if only more lines could make a statement of it.

    >>> is_complete("find().nodes() as n"), is_complete("find().nodes() as n return n")
    (False, True)
    """
    try:
        script = _Builder(text, None).script()
    except UnfinishedError:
        return False
    except QueryError:
        return True
    return script.is_closed or is_whole(script.statements()[-1])


@cache
def _lark() -> Lark:
    # Each clause is built as soon as it is whole, so a long script is never one tree, and fails at its first mistake.
    steps: Any = SimpleNamespace(step=lambda parts: _BUILDER.get().take(*parts))
    return lalr_parser(start=["script", "expr"], propagate_positions=True, postlex=Nesting(), transformer=steps)


_BUILDER: ContextVar["_Builder"] = ContextVar("builder")


class _Builder:
    """Turns Lark's trees into syntax objects. The methods after `build` are the rules of the grammar."""

    def __init__(self, text: str, file: str | None) -> None:
        self._text, self._file, self._splitter = text, file, Splitter()

    def script(self) -> Splitter:
        self._parse("script")
        return self._splitter

    def expression(self) -> syntax.Expression:
        expression: syntax.Expression = self.build(self._parse("expr"), 0)
        return expression

    def take(self, clause: Tree[Token] | None = None) -> None:
        self._splitter.add(self.build(clause, 1) if clause else None)

    def _parse(self, start: str) -> Tree[Token]:
        text, file = self._text, self._file
        if len(text) > MAX_CHARACTERS:
            raise QueryError(f"a script may have {MAX_CHARACTERS:,} characters; put data in a file and load() it")
        before = _BUILDER.set(self)
        try:
            return _lark().parse(text, start)
        except UnexpectedInput as error:
            raise diagnose(error, text, file) from None
        except LimitError as error:
            raise QueryError(error.message, Place(text, file, error.position, error.position)) from None
        finally:
            _BUILDER.reset(before)

    def build(self, tree: Tree[Token], depth: int) -> Any:
        at = None if tree.meta.empty else Place(self._text, self._file, tree.meta.start_pos, tree.meta.end_pos)
        check_depth(depth, at)
        parts = [self.build(child, depth + 1) if isinstance(child, Tree) else child for child in tree.children]
        return getattr(self, tree.data)(at, *parts)

    def chain(self, at: Place, prefix: Token | None, command: syntax.Call, *rest: Any) -> object:
        return syntax.Chain(command, rest[:-1], rest[-1] or (), prefix and prefix.lower(), at=at)

    def link(self, at: Place, name: syntax.Name, *rest: Any) -> object:
        return syntax.Call(name, rest[:-2], *rest[-2:], at=at)

    def repeat(self, at: Place, shortest: Token | None, count: syntax.Expression) -> object:
        if shortest:
            raise QueryError(
                "shortest-path templates are not supported; use khop(), which finds nodes by their shortest distance,"
                " or a range, as in n(...).e()[:4].n(...).limit(1), which gives a shortest path",
                at,
            )
        return count

    def aliases(self, at: Place, *names: syntax.Name) -> object:
        return names

    def alias(self, at: Place, name: syntax.Name) -> object:
        return name

    def return_(self, at: Place, distinct: Token | None, items: tuple[syntax.Item, ...]) -> object:
        return syntax.Return(items, distinct is not None, at=at)

    def with_(self, at: Place, distinct: Token | None, items: tuple[syntax.Item, ...]) -> object:
        return syntax.With(items, distinct is not None, at=at)

    def group_by(self, at: Place, items: tuple[syntax.Item, ...]) -> object:
        return syntax.GroupBy(items, at=at)

    def uncollect(self, at: Place, items: tuple[syntax.Item, ...]) -> object:
        return syntax.Uncollect(items, at=at)

    def items(self, at: Place, *items: syntax.Item) -> object:
        return items

    def item(self, at: Place, value: syntax.Expression, alias: syntax.Name | None) -> object:
        return syntax.Item(value, alias, at=at)

    def union(self, at: Place, keep_all: Token | None) -> object:
        return syntax.Union(keep_all is not None, at=at)

    def subquery(self, at: Place, prefix: Token | None, *clauses: syntax.Clause) -> object:
        if prefix and prefix.type == "TRY":
            raise QueryError("try cannot stand before call", at)
        return syntax.Subquery(clauses, prefix is not None, at=at)

    def where(self, at: Place, condition: syntax.Expression) -> object:
        return syntax.Where(condition, at=at)

    def order_by(self, at: Place, *keys: tuple[syntax.Expression, bool]) -> object:
        return syntax.OrderBy(keys, at=at)

    def sort_key(self, at: Place, key: syntax.Expression, direction: Token | None) -> object:
        return key, direction is not None and direction.type == "DESC"

    def skip(self, at: Place, count: syntax.Expression) -> object:
        return syntax.Skip(count, at=at)

    def limit(self, at: Place, count: syntax.Expression) -> object:
        return syntax.Limit(count, at=at)

    def alternatives(self, at: Place, result: syntax.Expression, *rest: Any) -> object:
        """`||` and `xor` share a level. A run of one of them is one operation, so that a long one is not deep."""
        runs = groupby(zip(rest[::2], rest[1::2], strict=True), lambda step: step[0].lower())
        for depth, (operator, run) in enumerate(runs):
            check_depth(depth, at)
            result = syntax.Operation(operator, (result, *(operand for _, operand in run)), at=at)
        return result

    def all(self, at: Place, *operands: syntax.Expression) -> object:
        return syntax.Operation("&&", operands, at=at)

    def binary(self, at: Place, left: syntax.Expression, operator: Token, right: syntax.Expression) -> object:
        return syntax.Operation("nin" if operator.type == "NOT_IN" else operator.lower(), (left, right), at=at)

    def is_null(self, at: Place, operand: syntax.Expression, negated: Token | None) -> object:
        return syntax.Operation("is not null" if negated else "is null", (operand,), at=at)

    def unary(self, at: Place, operator: Token, operand: syntax.Expression) -> object:
        if operator == "-" and isinstance(operand, syntax.Literal) and isinstance(operand.value, int | float):
            return syntax.Literal(-operand.value, at=at)
        return syntax.Operation("negate" if operator == "-" else "!", (operand,), at=at)

    def member(self, at: Place, owner: syntax.Expression, member: syntax.Name) -> object:
        return syntax.Member(owner, member, at=at)

    def own_schema(self, at: Place) -> object:
        return syntax.Name("_schema", at=at)

    def index(self, at: Place, owner: syntax.Expression, position: syntax.Expression) -> object:
        return syntax.Index(owner, position, at=at)

    def range(self, at: Place, low: syntax.Expression | None, high: syntax.Expression | None) -> object:
        return syntax.Range(low, high, at=at)

    def selection(self, at: Place, owner: syntax.Name, names: Any, *edge_names: Any) -> object:
        return syntax.Selection(owner, names, edge_names, at=at)

    def shown(self, at: Place, *names: syntax.Name | Token) -> object:
        return None if names and isinstance(names[0], Token) else names

    def star(self, at: Place, star: Token) -> object:
        return syntax.Literal("*", at=at)

    def case(self, at: Place, subject: syntax.Expression | None, *rest: Any) -> object:
        return syntax.Case(subject, rest[:-1], rest[-1], at=at)

    def branch(self, at: Place, test: syntax.Expression, value: syntax.Expression) -> object:
        return test, value

    def reduce(self, at: Place, total: syntax.Name, start: syntax.Expression, item: syntax.Name, *rest: Any) -> object:
        return syntax.Reduce(total, start, item, *rest[1:], at=at)

    def number(self, at: Place, digits: Token) -> object:
        if len(digits) > _MAX_DIGITS:
            raise QueryError("this number is too long", at)
        return syntax.Literal(int(digits) if digits.isdigit() else float(digits), at=at)

    def string(self, at: Place, text: Token) -> object:
        return syntax.Literal(_unescape(text), at=at)

    def true(self, at: Place) -> object:
        return syntax.Literal(True, at=at)

    def false(self, at: Place) -> object:
        return syntax.Literal(False, at=at)

    def null(self, at: Place) -> object:
        return syntax.Literal(None, at=at)

    def parameter(self, at: Place, name: Token) -> object:
        return syntax.Parameter(name[1:], at=at)

    def schema(self, at: Place, name: syntax.Name | Token) -> object:
        return syntax.Schema(name.name if isinstance(name, syntax.Name) else None, at=at)

    def list_of(self, at: Place, *items: syntax.Expression) -> object:
        return syntax.ListOf(items, at=at)

    def map_of(self, at: Place, *entries: tuple[syntax.Name, syntax.Expression]) -> object:
        seen: set[str] = set()
        for key, _ in entries:
            if key.name in seen:
                raise QueryError(f"{quoted(key.name)} is given twice", key.at)
            seen.add(key.name)
        return syntax.MapOf(entries, at=at)

    def entry(self, at: Place, key: syntax.Name, value: syntax.Expression) -> object:
        return key, value

    def key(self, at: Place, text: Token) -> object:
        return syntax.Name(_unescape(text), at=at)

    def filter(self, at: Place, condition: syntax.Expression) -> object:
        return syntax.Filter(condition, at=at)

    def call(self, at: Place, name: syntax.Name, distinct: Token | None, *arguments: syntax.Expression) -> object:
        """`count(distinct x)` is `count(dedup(x))`."""
        if distinct:
            arguments = (syntax.Call(syntax.Name("dedup", at=at), arguments, at=at),)
        return syntax.Call(name, arguments, at=at)

    def name(self, at: Place, name: Token) -> object:
        return syntax.Name(name.strip("`"), at=at)


def _unescape(literal: str) -> str:
    """Unknown escapes stay as they are, for regular expressions."""
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), literal[1:-1])
