"""Runs one statement."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from typing import TypeVar

from graphalgo.engine import results
from graphalgo.engine.arguments import is_constant
from graphalgo.engine.commands import command_of
from graphalgo.engine.context import Context, Session
from graphalgo.engine.per_row import RowAtHand
from graphalgo.engine.planner import alias_readers, at_row, plan
from graphalgo.engine.program import Program
from graphalgo.engine.scope import Scope
from graphalgo.engine.streams import Draft, Stream
from graphalgo.engine.tables import LazyTable, Output
from graphalgo.errors import AlgorithmError, DataError, QueryError, StoreError, located, quoted
from graphalgo.language import syntax
from graphalgo.store import indexes
from graphalgo.store.connection import ROOMY

T = TypeVar("T")


def execute(session: Session, statement: syntax.Statement, parameters: Mapping[str, object]) -> Output:
    context = Context(session, statement, parameters)
    with located(statement.at):
        try:
            session.store.cache(0)
            return Output(_run(context, statement.clauses), context.notices)
        except MemoryError:
            raise AlgorithmError("out of memory") from None
        except RecursionError:
            raise QueryError("this statement is too complex; split it up") from None


def _run(context: Context, clauses: Sequence[syntax.Clause]) -> list[LazyTable]:
    scope, last = Scope(Program(context)), clauses[-1]
    if isinstance(last, syntax.Chain):
        command = command_of(last)
        if last.prefix == "try" and len(clauses) == 1:
            return _tried(context, replace(last, prefix=None))
        if command.role == "alone" and len(clauses) == 1:
            return list(command.function(context, last))
        if command.role == "algo" and not last.aliases:
            plan(scope, clauses[:-1])
            return _for_each_row(scope, last, command.function)
    returned = plan(scope, clauses)
    if returned is None:
        _check_ending(scope, last)
    starts = [results.planned(table) for table in returned or ()]
    return _carry_out(scope, lambda: [start(bool(scope.steps)) for start in starts])


def _tried(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    try:
        return _run(context, [chain])
    except (QueryError, DataError) as error:
        context.notice(f"nothing was changed: {error.message}")
        return []


def _check_ending(scope: Scope, last: syntax.Clause) -> None:
    """A statement with no return ends with a change. A stream that it ignores is a mistake, and a costly one."""
    if not (isinstance(last, syntax.Chain) and command_of(last).role == "change"):
        names = list(scope.streams[-1].own_names)
        raise QueryError("this statement needs a return" + "".join(f", as in: return {name}" for name in names[-1:]))
    _refuse_unused([stream for stream in scope.streams[:-1] if stream.aliases.keys().isdisjoint(scope.written)], last)


def _refuse_unused(streams: Sequence[Stream], last: syntax.Chain) -> None:
    if unused := [name for stream in streams for name in stream.own_names]:
        raise QueryError(
            f"this makes no use of {quoted(unused[0])}; mention it, or end the statement before with ;", last.at
        )


def _for_each_row(
    scope: Scope, chain: syntax.Chain, run: Callable[[Context, syntax.Chain], list[LazyTable]]
) -> list[LazyTable]:
    """An algorithm that ends the statement. It takes its own transactions."""
    stream = scope.take(alias_readers(chain))
    if scope.steps:
        raise QueryError("an algorithm cannot write in a statement that changes the graph; end that with ;", chain.at)
    _refuse_unused(scope.streams, chain)
    if not stream.aliases:
        return run(scope.program.context, chain)
    row = RowAtHand(stream)
    context, tables = at_row(row.stream, chain), []
    rows = _carry_out(scope, lambda: list(row.outer.rows(row.columns)))
    if len(rows) > 1 and chain.methods[-1].key == "write" and is_constant(context, chain.methods[-1]):
        raise QueryError(
            f"this would run for each of {len(rows):,} rows, and each run would replace what the last one wrote;"
            " collect() them into one list first",
            chain.at,
        )
    for cells in rows:
        row.take(cells)
        tables += run(context, chain)
    return tables


def _carry_out(scope: Scope, read: Callable[[], T]) -> T:
    """Make the changes, then read. A failure in any row undoes them."""
    program, context = scope.program, scope.program.context
    if program.traverses and not indexes.has_adjacency(context.store):
        try:
            context.store.check_writable()
            indexes.build_adjacency(context.store)
        except StoreError as error:
            context.notice(f"traversals are slow without indexes, which cannot be built: {error.message}")
    with ExitStack() as stack:
        draft = Draft(program, stack)
        for step in scope.before:
            step(draft)
        if program.jumps or program.traverses or scope.steps:
            context.store.cache(ROOMY)  # until the next statement, since the rows are read later
        with context.store.transaction(write=True) if scope.steps else nullcontext():
            notices = [step(draft) for step in scope.steps]
            result = read()
    for notice in filter(None, notices):
        context.notice(notice)
    return result
