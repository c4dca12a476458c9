"""Checks the methods of a chain and evaluates their arguments."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import TypeVar

from graphalgo.engine.calls import check_count
from graphalgo.engine.context import Context
from graphalgo.engine.expressions import Compiler
from graphalgo.engine.program import Program, decoded
from graphalgo.errors import ParameterError, QueryError, listed, located, quoted, unknown
from graphalgo.language import syntax
from graphalgo.language.constants import constant, unquoted
from graphalgo.parameters import Checked
from graphalgo.store.catalog import Catalog, Kind, Schema

C = TypeVar("C", bound=Checked)
UNNAMED = "`"  # an alias that no statement can spell


def check_methods(chain: syntax.Chain, known: Collection[str]) -> None:
    """The chain has a method, and each is known."""
    command = chain.command.name.name
    if not chain.methods:
        raise QueryError(f"{command}() needs a method: {listed(known)}", chain.at)
    for method in chain.methods:
        if method.key not in known:
            raise QueryError(unknown(f"{command}() method", method.name.name, known), method.at)


def arguments(call: syntax.Call, least: int, most: int | None = None) -> tuple[syntax.Expression, ...]:
    check_count(call.name.name, len(call.arguments), least, least if most is None else most, call.at)
    return call.arguments


def evaluate(context: Context, expression: syntax.Expression, *, words: bool = False) -> object:
    """The value of an expression that reads no element. With `words`, an unquoted name is a string, or an alias."""
    aliases = context.row.aliases if context.row else {}

    def compute(part: syntax.Expression) -> object:
        if is_constant(context, part):
            if words and (word := unquoted(part)) is not None:
                return word
            if isinstance(part, syntax.Name):
                raise QueryError(f"{quoted(part.name)} is not a value; put it in quotes", part.at)
        program = Program(context)
        value = Compiler(program, aliases).value(part)
        return decoded(value.type, [context.store.value(f"SELECT {value.sql}", program.bound)])[0]

    return constant(expression, context.parameters, compute)


def is_constant(context: Context, node: syntax.Node) -> bool:
    """Whether it mentions no alias. If it does, it has a value only while a row is being worked on."""
    return not context.row or syntax.mentions(node).isdisjoint(context.row.aliases)


def text(context: Context, expression: syntax.Expression) -> str:
    value = evaluate(context, expression, words=True)
    if not isinstance(value, str):
        raise QueryError(f"expected a name or a string, not {quoted(value)}", expression.at)
    return value


def whole_number(context: Context, expression: syntax.Expression, least: int) -> int:
    if names := syntax.mentions(expression):
        raise QueryError(f"expected a number or a $parameter; {quoted(min(names))} cannot stand here", expression.at)
    value = evaluate(context, expression)
    if not isinstance(value, Integral) or not least <= int(value) < 2**63:
        raise QueryError(f"expected a whole number of at least {least}, not {quoted(value)}", expression.at)
    return int(value)


def bounds(context: Context, expression: syntax.Expression) -> tuple[int, int]:
    """The ends of `3`, `:3` or `2:3`."""
    low, high = (expression.low, expression.high) if isinstance(expression, syntax.Range) else (expression, expression)
    if high is None:
        raise QueryError("a range needs its upper end, as in 2:5", expression.at)
    least = whole_number(context, low, 0) if low else 1
    return least, whole_number(context, high, least)


def settings(context: Context, expression: syntax.Expression) -> dict[str, object]:
    value = evaluate(context, expression, words=True)
    if not isinstance(value, Mapping):
        raise QueryError(f"expected a map, such as {{name: value}}, not {quoted(value)}", expression.at)
    return {str(name): setting for name, setting in value.items()}


def entry(expression: syntax.Expression, name: str) -> tuple[syntax.Expression, syntax.Expression]:
    """The key and the value of a map's entry, for errors to point at. Failing that, the whole expression twice."""
    entries = expression.entries if isinstance(expression, syntax.MapOf) else ()
    return next(((key, value) for key, value in entries if key.name == name), (expression, expression))


@contextmanager
def pointing_into(expression: syntax.Expression) -> Iterator[None]:
    """Point an error about a parameter at its entry in this map."""
    with located(expression.at):
        try:
            yield
        except ParameterError as error:
            error.place = error.place or entry(expression, error.name)[0].at
            raise


def checked(context: Context, cls: type[C], expression: syntax.Expression, noun: str) -> C:
    with pointing_into(expression):
        return cls.from_map(settings(context, expression), noun)


def refuse_alias(chain: syntax.Chain) -> None:
    if chain.aliases:
        last = chain.methods[-1] if chain.methods else chain.command
        raise QueryError(f"{last.name.name}() ends the statement, and takes no alias", chain.aliases[0].at)


def one_alias(chain: syntax.Chain) -> str:
    if len(chain.aliases) > 1:
        raise QueryError("this command has one result, so it takes one alias", chain.aliases[1].at)
    return chain.aliases[0].name if chain.aliases else UNNAMED


def kind_of(method: syntax.Call) -> Kind:
    """Which kind of element `nodes()`, `edge_schema()` and the like are about."""
    return "node" if method.key.startswith("node") else "edge"


def schemas(context: Context, catalog: Catalog, kind: Kind, expression: syntax.Expression) -> list[Schema]:
    """The schema that `@name` stands for, or all of them for `@*`."""
    if expression in (syntax.Schema(None), syntax.Literal("*")):
        return list(catalog.schemas(kind).values())
    with located(expression.at):
        return [catalog.schema(kind, text(context, expression))]
