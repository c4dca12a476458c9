"""Runs one statement: its command, then the clauses that follow."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from graphalgo.engine.context import Context, Session
from graphalgo.engine.expressions import Compiler
from graphalgo.engine.streams import ONE_ROW, Rows, returned, shape
from graphalgo.engine.tables import LazyTable, Output
from graphalgo.errors import AlgorithmError, QueryError, located, unknown
from graphalgo.language import syntax

# A command either runs and gives its tables, or gives a stream for later clauses.
Command = Callable[..., Any]

# Each is imported when it is first used, since some bring in large libraries.
COMMANDS = {
    "algo": "algo.algo",
    "create": "definitions.create",
    "export": "export.export",
    "find": "find.find",
    "insert": "insert.insert",
    "load": "load.load",
    "LTE": "definitions.keep_in_memory",
    "show": "show.show",
    "UFE": "definitions.keep_in_memory",
}
_LATER = {"alter", "clear", "delete", "drop", "khop", "n", "stop", "truncate", "update", "upsert"}


def execute(session: Session, statement: syntax.Statement, parameters: Mapping[str, object]) -> Output:
    context = Context(session, statement, parameters)
    with located(statement.at):
        try:
            return Output(_run(context), context.notices)
        except MemoryError:
            raise AlgorithmError("out of memory") from None


def _run(context: Context) -> list[LazyTable]:
    compiler = Compiler(context.parameters)
    first, *clauses = context.statement.clauses
    if isinstance(first, syntax.Chain):
        if clauses and not first.aliases and first.command.key != "find":
            raise QueryError(
                "this has no rows to work on; name them with as, or end the statement with ;", clauses[0].at
            )
        command = _command(first.command)
        stream = command(context, *([compiler] if first.command.key in ("find", "insert") else []), first)
        if isinstance(stream, list):
            if not stream or isinstance(stream[0], LazyTable):
                return list(stream)
            stream = Rows(**vars(stream[0])).stream(context)
        if len(first.aliases) > 1:
            raise QueryError("this command has one result, so it takes one alias", first.aliases[1].at)
        alias = first.aliases[0].name if first.aliases else stream.default_alias
        if alias and stream.binding:
            compiler.aliases[alias] = stream.binding
    elif isinstance(first, syntax.Return):
        stream, clauses, alias = ONE_ROW, [first, *clauses], None
    else:
        raise QueryError("a statement starts with a command, such as find(), or with return", first.at)

    for position, clause in enumerate(clauses):
        if isinstance(clause, syntax.Return):
            return [returned(context, compiler, stream, clause, clauses[position + 1 :])]
        stream = shape(context, compiler, stream, clause)
    raise QueryError(f"this statement needs a return, as in: return {alias}")


def _command(call: syntax.Call) -> Command:
    if call.key in _LATER:
        raise QueryError(f"{call.name.name}() is not supported yet", call.at)
    target = next((target for name, target in COMMANDS.items() if name.lower() == call.key), None)
    if target is None:
        raise QueryError(unknown("command", call.name.name, COMMANDS), call.at)
    if call.arguments and call.key != "algo":
        raise QueryError(f"{call.name.name}() takes no arguments", call.arguments[0].at)
    module, function = target.split(".")
    command: Command = getattr(import_module(f"graphalgo.engine.{module}"), function)
    return command
