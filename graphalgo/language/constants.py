"""Values that are known before a statement runs: literals, `$parameters`, and lists and maps of them."""

import re
from collections.abc import Callable, Mapping

from graphalgo.errors import QueryError, unknown
from graphalgo.language import syntax
from graphalgo.language.parser import parse_expression

_PROPERTY = re.compile(r"@(?:`([^`]+)`|([^.`]+))\.(?:`([^`]+)`|(.+))", re.DOTALL)


def constant(
    expression: syntax.Expression, parameters: Mapping[str, object], other: Callable[[syntax.Expression], object]
) -> object:
    """The value of an expression. `other` gives the value of each part that is not written out."""
    match expression:
        case syntax.Literal(value):
            return value
        case syntax.Parameter(name):
            if name not in parameters:
                raise QueryError(unknown("parameter", f"${name}", (f"${known}" for known in parameters)), expression.at)
            return parameters[name]
        case syntax.ListOf(items):
            return [constant(item, parameters, other) for item in items]
        case syntax.MapOf(entries):
            return {key.name: constant(value, parameters, other) for key, value in entries}
    return other(expression)


def unquoted(expression: syntax.Expression) -> str | None:
    """The string that `word`, `@schema` or `@schema.property` stands for in a setting."""
    match expression:
        case syntax.Name(name) | syntax.Schema(str(name)):
            return name
        case syntax.Member(syntax.Schema(None), syntax.Name(name)):
            return name
        case syntax.Member(syntax.Schema(str(schema)), syntax.Name(name)):
            return join_property(schema, name)
    return None


def join_property(schema: str, name: str) -> str:
    return f"@`{schema}`.{name}" if "." in schema else f"@{schema}.{name}"


def split_property(reference: str) -> tuple[str | None, str]:
    """The schema, if one is named, and the property.

    >>> split_property("@branch.distance"), split_property("distance")
    (('branch', 'distance'), (None, 'distance'))
    """
    if not (found := _PROPERTY.fullmatch(reference)):
        return None, reference
    return None if found[2] == "*" else found[1] or found[2], found[3] or found[4]


def parse_map(text: str, origin: str | None = None) -> dict[str, object]:
    """Read settings written as a UQL map. `origin` names the text in errors.

    >>> parse_map("{dimension: 64, edge_schema_property: @road.km}")
    {'dimension': 64, 'edge_schema_property': '@road.km'}
    """

    def word(expression: syntax.Expression) -> str:
        if (name := unquoted(expression)) is None:
            raise QueryError("expected a number, a string, a list or a map", expression.at)
        return name

    expression = parse_expression(text, origin)
    settings = constant(expression, {}, word) if isinstance(expression, syntax.MapOf) else None
    if not isinstance(settings, dict):
        raise QueryError("expected a map, such as {name: value}", expression.at)
    return settings
