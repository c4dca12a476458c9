"""The table of commands, and the checks that every chain passes."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from graphalgo.engine.arguments import check_methods
from graphalgo.errors import QueryError, unknown
from graphalgo.language import syntax


@dataclass(frozen=True)
class Command:
    """By its role, the function takes and gives:

    | search | a stream and the chain | the stream, extended |
    | change | the scope, a stream and the chain | the same; it adds its work to the scope's steps |
    | alone | the context and the chain | tables |
    | algo | the same | tables, or `Rows` for each alias |
    """

    role: Literal["search", "change", "alone", "algo"]
    target: str  # imported on first use, since some bring in large libraries
    methods: tuple[str, ...]

    @property
    def function(self) -> Any:
        module, name = self.target.split(".")
        return getattr(import_module(f"graphalgo.engine.{module}"), name)


def _both(*parts: str) -> tuple[str, ...]:
    return tuple(f"{kind}_{part}" for part in parts for kind in ("node", "edge"))


_KINDS, _PARTS = ("nodes", "edges"), ("schema", "property", "index")
COMMANDS = {
    "algo": Command("algo", "algo.algo", ("params", *_both("filter"), "write", "stream", "stats", "estimate")),
    "alter": Command("alone", "definitions.alter", (*_both("schema", "property"), "set")),
    "clear": Command("alone", "show.clear", ("task",)),
    "create": Command("alone", "definitions.create", _both(*_PARTS)),
    "delete": Command("change", "update.delete", (*_KINDS, "limit")),
    "drop": Command("alone", "definitions.drop", _both(*_PARTS)),
    "export": Command("alone", "export.export", _KINDS),
    "find": Command("search", "find.find", (*_KINDS, "limit")),
    "insert": Command("change", "insert.insert", ("overwrite", "into", *_KINDS)),
    "khop": Command("search", "khop.khop", ("src", "depth", "direction", *_both("filter"), "limit")),
    "load": Command("alone", "load.load", _KINDS),
    "LTE": Command("alone", "definitions.keep_in_memory", _both("property")),
    "n": Command("search", "paths.template", ("n", "e", "re", "le", "nf", "no_circle", "limit")),
    "show": Command("alone", "show.show", ("graph", *_PARTS, *_both(*_PARTS), "algo", "task")),
    "truncate": Command("alone", "definitions.truncate", ("graph", *_KINDS)),
    "UFE": Command("alone", "definitions.keep_in_memory", _both("property")),
    "update": Command("change", "update.update", (*_KINDS, "set", "limit")),
    "upsert": Command("change", "insert.insert", ("into", *_KINDS)),
}
_BY_KEY = {name.lower(): command for name, command in COMMANDS.items()}
_LEFT_OUT = {
    "stop": "stop() is not supported, since a task runs inside its statement; press Ctrl-C to stop that",
    "ab": "ab() is not supported; write a template, such as n({...}).e()[:3].n({...}), or use khop()",
}
_ONE_GRAPH = (
    "several graphsets in one file are not supported: a file is one graph, named 'default'; open another file for"
    " another graph, or empty this one with truncate().graph('default')"
)
_TAKING_ALIAS, _REPEATING = {"n", "e", "re", "le", "src"}, {"e", "re", "le", "nf"}


def command_of(chain: syntax.Chain) -> Command:
    """Refuses whatever the grammar lets through and the command would not read."""
    call = chain.command
    if call.key not in _BY_KEY:
        raise QueryError(_LEFT_OUT.get(call.key) or unknown("command", call.name.name, COMMANDS), call.at)
    command = _BY_KEY[call.key]
    if call.arguments and call.key not in ("algo", "n"):
        raise QueryError(f"{call.name.name}() takes no arguments", call.arguments[0].at)
    graphs = [method for method in chain.methods if method.key == "graph"]
    if graphs and call.key in ("create", "drop", "alter"):
        raise QueryError(_ONE_GRAPH, graphs[0].at)
    if chain.methods or call.key != "n":
        check_methods(chain, command.methods)
    for link in (call, *chain.methods):
        if link.alias and link.key not in _TAKING_ALIAS:
            raise QueryError(f"{link.name.name}() takes no alias inside its brackets; put it after them", link.alias.at)
        if link.repeat and link.key not in _REPEATING:
            raise QueryError(f"{link.name.name}() cannot be repeated; only an edge of a template can", link.repeat.at)
    if chain.prefix == "optional" and command.role != "search":
        raise QueryError("optional stands before find(), khop(), a template or call", chain.at)
    return command
