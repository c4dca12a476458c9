"""The objects that a statement is made of. Places take no part in equality."""

from dataclasses import dataclass, field

from graphalgo.errors import Place


@dataclass(frozen=True)
class Node:
    at: Place | None = field(default=None, kw_only=True, compare=False, repr=False)

    @property
    def text(self) -> str:
        """This piece as the user wrote it."""
        return self.at.text if self.at else ""


class Expression(Node):
    pass


@dataclass(frozen=True)
class Literal(Expression):
    value: object


@dataclass(frozen=True)
class Parameter(Expression):
    """`$name`"""

    name: str


@dataclass(frozen=True)
class Name(Expression):
    name: str


@dataclass(frozen=True)
class Schema(Expression):
    """`@name`, or `@*` with no name."""

    name: str | None


@dataclass(frozen=True)
class Member(Expression):
    """`owner.name`. In `x.@` the name is `_schema`."""

    owner: Expression
    member: Name


@dataclass(frozen=True)
class Selection(Expression):
    """`owner{a, b}`, or `owner{*}` with no names."""

    owner: Name
    names: tuple[Name, ...] | None


@dataclass(frozen=True)
class ListOf(Expression):
    items: tuple[Expression, ...]


@dataclass(frozen=True)
class MapOf(Expression):
    entries: tuple[tuple[Name, Expression], ...]


@dataclass(frozen=True)
class Filter(Expression):
    """`{condition}`"""

    condition: Expression


@dataclass(frozen=True)
class Operation(Expression):
    """An operator, in lower case, with its operands. `&&` and `||` may have more than two."""

    operator: str
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Call(Expression):
    """A command, a method or a function."""

    name: Name
    arguments: tuple[Expression, ...] = ()

    @property
    def key(self) -> str:
        """The name as it is looked up: letter case does not matter."""
        return self.name.name.lower()


class Clause(Node):
    pass


@dataclass(frozen=True)
class Chain(Clause):
    """`command().method()... as alias`"""

    command: Call
    methods: tuple[Call, ...]
    aliases: tuple[Name, ...] = ()


@dataclass(frozen=True)
class Item(Node):
    value: Expression
    alias: Name | None = None


@dataclass(frozen=True)
class Return(Clause):
    items: tuple[Item, ...]


@dataclass(frozen=True)
class Where(Clause):
    condition: Expression


@dataclass(frozen=True)
class OrderBy(Clause):
    keys: tuple[tuple[Expression, bool], ...]  # true for descending


@dataclass(frozen=True)
class Skip(Clause):
    count: Expression


@dataclass(frozen=True)
class Limit(Clause):
    count: Expression


@dataclass(frozen=True)
class Statement(Node):
    clauses: tuple[Clause, ...]
