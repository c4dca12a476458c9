"""Where one statement ends and the next begins."""

from collections.abc import Sequence
from dataclasses import replace

from graphalgo.errors import QueryError
from graphalgo.language.syntax import (
    Chain,
    Clause,
    GroupBy,
    Limit,
    OrderBy,
    Return,
    Skip,
    Statement,
    Union,
    Where,
    mentions,
)

MAX_CLAUSES = 200
# Commands whose rows exist only for later clauses, and the methods that make such a chain stand alone after all.
_FEEDING_COMMANDS = {"find", "khop", "n", "algo"}
_FINAL_METHODS = {"write", "estimate", "stats"}
_LEADING_METHODS = {"into", "overwrite"}
_NEEDING_SET = {"update", "alter"}
# These never open a statement. So `delete().nodes() where ...` is one mistake, and not a deletion and then a mistake.
_FOLLOWERS = (Where, GroupBy, OrderBy, Skip, Limit)


class UnfinishedError(QueryError):
    """The text stops in the middle of a statement."""


class Splitter:
    """Groups clauses into statements as they come."""

    def __init__(self) -> None:
        self._groups: list[list[Clause]] = [[]]

    def add(self, clause: Clause | None) -> None:
        """None stands for a semicolon."""
        groups = self._groups
        if clause is None or (_has_ended(groups[-1]) and not _goes_on(groups[-1], clause)):
            groups.append([])
        if clause is not None:
            if len(groups[-1]) == MAX_CLAUSES:
                raise QueryError(f"a statement may have {MAX_CLAUSES} clauses; end statements with ;", clause.at)
            groups[-1].append(clause)

    @property
    def is_closed(self) -> bool:
        """Whether nothing has come since the last semicolon, or at all."""
        return not self._groups[-1]

    def statements(self) -> list[Statement]:
        return [_statement(group) for group in self._groups if group]


def is_whole(statement: Statement) -> bool:
    """Whether the statement could run without another clause or method, or never could."""
    if isinstance(statement.clauses[0], (*_FOLLOWERS, Union)):
        return True
    if isinstance(last := statement.clauses[-1], Chain):
        methods = [method.key for method in last.methods]
        if (
            not methods
            or methods[-1] in _LEADING_METHODS
            or (last.command.key in _NEEDING_SET and "set" not in methods)
        ):
            return False
    return _has_ended(statement.clauses)


def _goes_on(ended: Sequence[Clause], clause: Clause) -> bool:
    """A `return` of earlier aliases could only fail by itself, after the change before it had been made."""
    if isinstance(clause, Return) and isinstance(ended[-1], Chain) and len(ended) > 1:
        return bool(mentions(clause))
    return isinstance(clause, (*_FOLLOWERS, Union))


def _has_ended(clauses: Sequence[Clause]) -> bool:
    last = next((clause for clause in reversed(clauses) if not isinstance(clause, _FOLLOWERS)), None)
    if isinstance(last, Chain) and not last.aliases:
        return last.command.key not in _FEEDING_COMMANDS or any(call.key in _FINAL_METHODS for call in last.methods)
    return isinstance(last, Return)


def _statement(clauses: Sequence[Clause]) -> Statement:
    first, last = clauses[0].at, clauses[-1].at
    return Statement(tuple(clauses), at=first and last and replace(first, end=last.end))
