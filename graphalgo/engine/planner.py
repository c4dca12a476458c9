"""Compiles a statement's clauses, one after another. Nothing runs meanwhile, so a late typo costs no training."""

from collections.abc import Sequence
from dataclasses import replace

from graphalgo.engine import clauses, feeds
from graphalgo.engine.commands import Command, command_of
from graphalgo.engine.context import Context
from graphalgo.engine.per_row import each_row
from graphalgo.engine.returns import Returned, returned, united
from graphalgo.engine.scope import Scope
from graphalgo.engine.searches import searched
from graphalgo.engine.stages import crossed
from graphalgo.engine.streams import Stream
from graphalgo.engine.values import Record
from graphalgo.errors import QueryError, located, quoted
from graphalgo.language import syntax


def plan(scope: Scope, body: Sequence[syntax.Clause], *, as_one: bool = False) -> list[Returned] | None:
    """What the clauses return. None if they have no `return`."""
    unions = [at for at, clause in enumerate(body) if isinstance(clause, syntax.Union)]
    if not unions:
        return _part(scope, body, as_one)
    result = None
    for start, stop in zip([-1, *unions], [*unions, len(body)], strict=True):
        side, union = Scope(scope.program, scope.streams), body[start if start >= 0 else stop]
        tables = _part(side, body[start + 1 : stop], as_one=True)
        if tables is None or side.steps:
            raise QueryError("each side of union must end with return, and change nothing", union.at)
        assert isinstance(union, syntax.Union)
        result = united(result, tables[0], union) if result else tables[0]
    return [result] if result else None


def _part(scope: Scope, body: Sequence[syntax.Clause], as_one: bool) -> list[Returned] | None:
    for position, clause in enumerate(body):
        later = body[position + 1 :]
        with located(clause.at):
            if isinstance(clause, syntax.Return):
                return returned(scope, clause, later, as_one=as_one)
            if isinstance(clause, syntax.Chain):
                _chain(scope, clause, later)
            elif isinstance(clause, syntax.Subquery):
                scope.put(_subquery(scope, clause))
            else:
                clauses.apply(scope, clause, later)
    return None


def _chain(scope: Scope, chain: syntax.Chain, later: Sequence[syntax.Clause]) -> None:
    command = command_of(chain)
    if chain.prefix == "try":
        raise QueryError("try stands before a statement of one command, such as create()")
    returns = bool(later) and isinstance(later[0], syntax.Return) and command.role == "change"
    if returns and chain.command.key == "delete":
        raise QueryError("what is deleted cannot be returned; return it in a statement before this one", later[0].at)
    if later and not chain.aliases and command.role != "search" and not returns:
        raise QueryError("this has no rows to work on; name them with as, or end the statement with ;", later[0].at)
    if command.role == "alone":
        raise QueryError(f"{chain.command.name.name}() is a statement of its own; end the one before with return or ;")
    if chain.command.key == "find" and not chain.aliases:
        chain = replace(chain, aliases=(syntax.Name(chain.methods[0].key, at=chain.at),))
    stream = scope.take(alias_readers(chain))
    scope.define(*(link.alias for link in (chain.command, *chain.methods)), *chain.aliases)
    if command.role == "search":
        scope.put(searched(stream, chain, command.function))
    elif command.role == "change":
        scope.put(changed := command.function(scope, scope.trained(stream), chain))
        scope.written.update(changed.aliases)
    else:
        _algorithm(scope, stream, chain, command)


def alias_readers(chain: syntax.Chain) -> syntax.Node:
    """The part of a chain that may mention aliases: all but an algorithm's name and a direction."""
    links = chain.methods if chain.command.key == "algo" else (chain.command, *chain.methods)
    return syntax.ListOf(tuple(link for link in links if link.key != "direction"), at=chain.at)


def at_row(row: Stream, chain: syntax.Chain) -> Context:
    """The context for a command that reads aliases as it runs. Whatever it may read is asked for now."""
    used = {name: row.aliases[name] for name in sorted(syntax.mentions(alias_readers(chain))) if name in row.aliases}
    for make in used.values():
        if isinstance(found := make(), Record):
            for name in found.names:
                found.field(name)
    return replace(row.program.context, row=replace(row, aliases=used))


def _algorithm(scope: Scope, stream: Stream, chain: syntax.Chain, command: Command) -> None:
    def results(context: Context) -> list[Stream]:
        made = command.function(context, chain)
        if len(chain.aliases) > len(made):
            count = (
                "one result, so it takes one alias" if len(made) == 1 else f"{len(made)} results, one for each alias"
            )
            raise QueryError(f"this command has {count}", chain.aliases[len(made)].at)
        return [feeds.of_rows(scope.program, rows, name.name) for rows, name in zip(made, chain.aliases, strict=False)]

    if not chain.aliases:
        raise QueryError("inside call or union, an algorithm needs an alias")
    if not stream.aliases:
        for result in results(scope.program.context):
            scope.put(result)
    elif len(chain.aliases) > 1:
        raise QueryError("an algorithm that runs for each row takes one alias", chain.aliases[1].at)
    else:
        runs = each_row(stream, lambda row: results(at_row(row, chain))[0], optional=False)
        scope.put(replace(runs, feeds=runs.feeds or 1))


def _subquery(scope: Scope, clause: syntax.Subquery) -> Stream:
    def run(row: Stream) -> Stream:
        inner = Scope(scope.program, [row] if row.aliases else [])
        tables = plan(inner, clause.clauses, as_one=True)
        if inner.steps:
            raise QueryError("call cannot change the graph; outside it, a change runs for each row too")
        if tables is None:
            raise QueryError("call needs a return, as its last clause")
        ending = next(one for one in clause.clauses if isinstance(one, syntax.Return))
        aliases = {}
        for item, key in zip(ending.items, tables[0].keys.values(), strict=False):
            bare = item.value.owner if isinstance(item.value, syntax.Selection) else item.value
            if not isinstance(name := item.alias or bare, syntax.Name) or tables[0].is_table:
                raise QueryError(f"call must return named values; give {quoted(item.text)} a name with as", item.at)
            if name.name not in row.aliases or name != bare:
                scope.define(name)
                aliases[name.name] = tables[0].stream.aliases[key]
        return replace(tables[0].stream, aliases=aliases)

    return each_row(scope.take(clause, combine=crossed), run, optional=clause.optional)
