"""Spells a chain that was built in Python, for the task record."""

import json

from graphalgo.language import syntax


def render(node: syntax.Node) -> str:
    """The text that the user wrote, or else text that means the same.

    >>> render(syntax.MapOf(((syntax.Name("dimension"), syntax.Literal(64)),)))
    '{dimension: 64}'
    """
    if node.at:
        return node.text
    match node:
        case syntax.Statement(clauses):
            return " ".join(map(render, clauses))
        case syntax.Chain(command, methods):
            return ".".join(map(render, (command, *methods)))
        case syntax.Call(name, arguments):
            return f"{render(name)}({', '.join(map(render, arguments))})"
        case syntax.MapOf(entries):
            return "{" + ", ".join(f"{render(key)}: {render(value)}" for key, value in entries) + "}"
        case syntax.Name(name):
            return name if name.isidentifier() else f"`{name}`"
        case syntax.Literal(value):
            return json.dumps(
                value,
                ensure_ascii=False,
                default=lambda other: other.tolist() if hasattr(other, "tolist") else str(other),
            )
    raise TypeError(node)
