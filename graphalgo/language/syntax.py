"""The objects that a statement is made of. Places take no part in equality."""

from collections.abc import Iterator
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
    """`owner{a, b}`, where None stands for `{*}`. A path may have a second group, for its edges."""

    owner: Name
    names: tuple[Name, ...] | None
    edge_names: tuple[tuple[Name, ...] | None, ...] = ()


@dataclass(frozen=True)
class Range(Expression):
    """`low:high`"""

    low: Expression | None
    high: Expression | None


@dataclass(frozen=True)
class Index(Expression):
    """`owner[position]`, or a slice if that is a `Range`."""

    owner: Expression
    position: Expression


@dataclass(frozen=True)
class Case(Expression):
    subject: Expression | None
    branches: tuple[tuple[Expression, Expression], ...]
    otherwise: Expression | None


@dataclass(frozen=True)
class Reduce(Expression):
    """`reduce(total = start, item in items | step)`"""

    total: Name
    start: Expression
    item: Name
    items: Expression
    step: Expression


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
    alias: Name | None = None  # as in `n({...} as who)`
    repeat: Expression | None = None  # as in `e()[2:3]`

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
    prefix: str | None = None  # "optional" or "try"


@dataclass(frozen=True)
class Item(Node):
    value: Expression
    alias: Name | None = None


@dataclass(frozen=True)
class Return(Clause):
    items: tuple[Item, ...]
    distinct: bool = False


@dataclass(frozen=True)
class With(Clause):
    items: tuple[Item, ...]
    distinct: bool = False


@dataclass(frozen=True)
class GroupBy(Clause):
    items: tuple[Item, ...]


@dataclass(frozen=True)
class Uncollect(Clause):
    items: tuple[Item, ...]


@dataclass(frozen=True)
class Union(Clause):
    all: bool


@dataclass(frozen=True)
class Subquery(Clause):
    """`call { ... }`"""

    clauses: tuple[Clause, ...]
    optional: bool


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


_LABELS = {"at", "name", "member", "names", "edge_names", "alias", "aliases", "total", "item"}


def within(*nodes: object) -> Iterator[Node]:
    """The nodes and all that they hold, but for the names that are no values: keys, methods, new aliases."""
    for node in nodes:
        if isinstance(node, tuple):
            yield from within(*node)
        elif isinstance(node, MapOf):
            yield from within(*(value for _, value in node.entries))
        elif isinstance(node, Node) and not isinstance(node, Literal):
            yield node
            yield from within(*(part for name, part in vars(node).items() if name not in _LABELS))


def mentions(*nodes: object) -> set[str]:
    """The names that could be aliases."""
    return {node.name for node in within(*nodes) if isinstance(node, Name)}
