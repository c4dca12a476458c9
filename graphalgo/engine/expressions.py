"""The one expression evaluator: compiles to SQLite, with every user's value bound."""

import json
import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from graphalgo.engine.values import Binding, Element, Value, composite
from graphalgo.errors import QueryError, located, quoted, unknown
from graphalgo.language import syntax
from graphalgo.language.constants import constant
from graphalgo.parameters import is_list
from graphalgo.store.types import TYPES, PropertyType

_NUMBER, _STRING = TYPES["double"], TYPES["string"]
_ARITHMETIC = {
    "+": "({} + {})",
    "-": "({} - {})",
    "*": "({} * {})",
    "/": "(CAST({} AS REAL) / {})",
    "%": "({0} - {1} * CAST(CAST({0} AS REAL) / {1} AS INTEGER))",  # SQLite's own % drops the fractions first
    "negate": "(- {})",
}
_COMPARISONS = {"==": "=", "!=": "<>", "<": "<", ">": ">", "<=": "<=", ">=": ">="}
_LOGIC = {"&&": " AND ", "||": " OR ", "xor": " <> "}
_AGGREGATES = ("count", "sum", "avg", "min", "max")
_LONGEST_SQL = 2_000_000
_VARIABLE = object()


@dataclass(frozen=True)
class Compiler:
    parameters: Mapping[str, object]
    aliases: dict[str, Binding | Value] = field(default_factory=dict)
    bound: dict[str, object] = field(default_factory=dict)
    aggregates: list[str] = field(default_factory=list)  # those compiled so far
    this: Element | None = None  # what a filter is tested on

    def bind(self, value: object) -> str:
        name = f"v{len(self.bound)}"
        self.bound[name] = value
        return f":{name}"

    def value(self, expression: syntax.Expression) -> Value:
        with located(expression.at):
            if (known := self._known(expression)) is not _VARIABLE:
                return self._constant(known)
            if fields := self.fields(expression):
                key = fields["_uuid"].sql if "_uuid" in fields else ""  # where it is compared, an element is its _uuid
                return composite(list(fields.values()), lambda values: dict(zip(fields, values, strict=True)), key)
            before = len(self.aggregates)
            value = self._compile(expression)
            if len(value.sql) > _LONGEST_SQL:  # some operators spell an operand twice
                raise QueryError("this expression is too large")
            return replace(value, aggregate=True) if len(self.aggregates) > before else value

    def scalar(self, expression: syntax.Expression) -> Value:
        """A value that operators can work on."""
        value = self.value(expression)
        if not value.sql:
            raise QueryError("a list or a map cannot stand here", expression.at)
        return value

    def condition(self, expression: syntax.Expression) -> str:
        """What a filter or `where` tests on each row."""
        value = self.scalar(expression)
        if value.aggregate:
            raise QueryError("an aggregate cannot stand in a condition", expression.at)
        return _truth(value)

    def fields(self, expression: syntax.Expression) -> dict[str, Value] | None:
        """The columns that an element or a row spreads into. None for any other expression."""
        if isinstance(expression, syntax.Selection):
            if expression.names is None and isinstance(whole := self._alias(expression.owner), Value):
                return {expression.owner.name: whole}
            owner = self._owner(expression.owner)
            fields = {name: owner.field(name) for name in owner.names(everything=expression.names is None)}
            return fields | {name.name: self._field(owner, name) for name in expression.names or ()}
        if isinstance(expression, syntax.Name) and (alias := self._alias(expression)) and not isinstance(alias, Value):
            return {name: alias.field(name) for name in alias.names(everything=False)}
        return None

    def _known(self, expression: syntax.Expression) -> object:
        """The value of a constant, or _VARIABLE."""
        variables: list[syntax.Expression] = []
        value = constant(expression, self.parameters, variables.append)
        return _VARIABLE if variables else value

    def _constant(self, value: object) -> Value:
        if value is None:
            return Value("NULL")
        if kind := _type_of(value):
            return Value(self.bind(kind.encode(value)), kind)
        _check_items(value)
        return composite([], lambda _: value)

    def _compile(self, expression: syntax.Expression) -> Value:
        match expression:
            case syntax.Name(name):
                if isinstance(alias := self._alias(expression), Value):
                    return alias
                if self.this:
                    return self.this.field(name)
                raise QueryError(unknown("alias", name, self.aliases))
            case syntax.Schema(name) if self.this:
                return Value(f"({self.this.is_in(name)})" if name else "1", _NUMBER)
            case syntax.Member(syntax.Schema(name), member) if self.this:
                with located(expression.owner.at):
                    belongs = self.this.is_in(name) if name else "1"
                with located(member.at):
                    value = self.this.field(member.name, name)
                return Value(f"(CASE WHEN {belongs} THEN {value.sql} END)", value.type)
            case syntax.Member(syntax.Name() as owner, member):
                return self._field(self._owner(owner), member)
            case syntax.ListOf(items):
                return composite([self.value(item) for item in items], list)
            case syntax.MapOf(entries):
                keys = [key.name for key, _ in entries]
                return composite(
                    [self.value(item) for _, item in entries], lambda all_: dict(zip(keys, all_, strict=True))
                )
            case syntax.Operation(operator, operands):
                return self._operation(operator, operands)
            case syntax.Call(name, arguments):
                return self._aggregate(expression.key, arguments)
        raise QueryError(f"{quoted(expression.text)} cannot stand here")

    def _alias(self, name: syntax.Name) -> Binding | Value | None:
        return self.this if name.name == "this" and self.this else self.aliases.get(name.name)

    def _owner(self, name: syntax.Name) -> Binding:
        alias = self._alias(name)
        if alias is None:
            raise QueryError(unknown("alias", name.name, self.aliases), name.at)
        if isinstance(alias, Value):
            raise QueryError(f"{quoted(name.name)} is a single value, and has no properties", name.at)
        return alias

    def _field(self, owner: Binding, name: syntax.Name) -> Value:
        with located(name.at):
            return owner.field(name.name)

    def _operation(self, operator: str, operands: Sequence[syntax.Expression]) -> Value:
        if operator == "!":
            return Value(f"(NOT {_truth(self.scalar(operands[0]))})", _NUMBER)
        if operator in _LOGIC:
            truths = [_truth(self.scalar(operand)) for operand in operands]
            terms = [f"(NOT {truth})" for truth in truths] if operator == "xor" else truths
            return Value(_balanced(_LOGIC[operator], terms), _NUMBER)
        if operator in _ARITHMETIC:
            return self._arithmetic(operator, [self.scalar(operand) for operand in operands])
        test = self._test(operator, self.scalar(operands[0]), operands)
        # `@paper.year > 2010` is false, not null, for what is no paper.
        owners = [operand.owner for operand in operands if isinstance(operand, syntax.Member)]
        schemas = [self.condition(owner) for owner in owners if isinstance(owner, syntax.Schema)]
        return Value(f"({' AND '.join([*schemas, test])})", _NUMBER)

    def _arithmetic(self, operator: str, values: Sequence[Value]) -> Value:
        families = {value.type.family for value in values if value.type}
        if operator == "+" and families == {"string"}:
            return Value(f"({values[0].sql} || {values[1].sql})", _STRING)
        if families - {"number"}:
            raise QueryError(f"arithmetic needs numbers, not a {min(families - {'number'})}")
        return Value(_ARITHMETIC[operator].format(*(value.sql for value in values)), _NUMBER)

    def _test(self, operator: str, left: Value, operands: Sequence[syntax.Expression]) -> str:
        if operator.startswith("is"):
            return f"{left.sql} {operator.upper()}"
        if operator in ("in", "nin"):
            return f"{left.sql} {'NOT IN' if operator == 'nin' else 'IN'} ({self._members(left, operands[1])})"
        if operator in ("<>", "<=>"):
            ends = self._items(operands[1])
            if ends is None or len(ends) != 2:
                raise QueryError(f"{operator} means 'between' and needs [low, high]; 'not equal' is !=", operands[1].at)
            low, high = (self._comparable(end, left) for end in ends)
            below = "<" if operator == "<>" else "<="
            return f"{_compared(low, below, left)} AND {_compared(left, below, high)}"
        right = self._comparable(operands[1], left)
        if operator == "contains":
            if any(value.type and value.type.family != "string" for value in (left, right)):
                raise QueryError("contains works on strings; for a list, write value in list")
            return f"instr({left.sql}, {right.sql}) > 0"
        if right.type and right.type.family == "time":
            left = self._comparable(operands[0], right)
        return _compared(left, _COMPARISONS[operator], right)

    def _comparable(self, expression: syntax.Expression, other: Value) -> Value:
        """A constant that meets a time is read as a time."""
        if other.type and other.type.family == "time" and (known := self._known(expression)) is not _VARIABLE:
            with located(expression.at):
                return Value(self.bind(other.type.encode(known)), other.type)
        return self.scalar(expression)

    def _items(self, expression: syntax.Expression) -> Sequence[syntax.Expression] | None:
        if isinstance(expression, syntax.ListOf):
            return expression.items
        known = self._known(expression)
        return [syntax.Literal(item, at=expression.at) for item in known] if is_list(known) else None

    def _members(self, left: Value, expression: syntax.Expression) -> str:
        if (items := self._items(expression)) is None:
            stored = self.scalar(expression)
            if not stored.type or stored.type.family != "list" or stored.type.affinity != "TEXT":
                raise QueryError("in needs a list on its right, other than a float[]", expression.at)
            return f"SELECT value FROM json_each(coalesce({stored.sql}, '[null]'))"
        values = [self._known(item) for item in items]
        if any(value is _VARIABLE or (isinstance(value, float) and math.isinf(value)) for value in values):
            return ", ".join(self._comparable(item, left).sql for item in items)
        # One bound value however long the list is: SQLite limits how many there may be.
        kinds = [left.type if left.type and left.type.family == "time" else _type_of(value) for value in values]
        if any(kind is None and value is not None for kind, value in zip(kinds, values, strict=True)):
            raise QueryError("a list or a map cannot stand in this list", expression.at)
        encoded = [kind and kind.encode(value) for kind, value in zip(kinds, values, strict=True)]
        return f"SELECT +value FROM json_each({self.bind(json.dumps(encoded, ensure_ascii=False))})"

    def _aggregate(self, name: str, arguments: Sequence[syntax.Expression]) -> Value:
        if name == "table":
            raise QueryError("table() must be the only item of return")
        if name not in _AGGREGATES:
            raise QueryError(unknown("function", name, [*_AGGREGATES, "table"]))
        if len(arguments) != 1:
            raise QueryError(f"{name}() takes one argument")
        value = self.scalar(arguments[0])
        if value.aggregate:
            raise QueryError("an aggregate cannot stand inside another")
        if name in ("sum", "avg"):
            self._arithmetic("negate", [value])
        kind: PropertyType | None = value.type if name in ("min", "max") else _NUMBER
        self.aggregates.append(name)
        return Value(f"{name}({value.sql})", kind)


def _type_of(value: object) -> PropertyType | None:
    """None for what SQLite cannot hold as one value."""
    if isinstance(value, numbers.Integral | np.bool_):
        return TYPES["uint64" if int(value) >= 2**63 else "int64"]
    kinds = ((numbers.Real, "double"), (str, "string"), (date, "datetime"))
    return next((TYPES[name] for python, name in kinds if isinstance(value, python)), None)


def _check_items(value: object) -> None:
    """A list or a map never reaches SQLite, but what it holds must fit a type all the same."""
    for item in value.values() if isinstance(value, Mapping) else value if is_list(value) else ():
        if kind := _type_of(item):
            kind.encode(item)
        else:
            _check_items(item)


def _truth(value: Value) -> str:
    family = value.type and value.type.family
    return "0" if family == "list" else f"(substr({value.sql}, 1, 1) <> '0')" if family == "string" else value.sql


def _compared(left: Value, operator: str, right: Value) -> str:
    """Types that SQLite holds in different forms are brought to one."""
    names = {value.type.name for value in (left, right) if value.type}

    def side(value: Value) -> str:
        if names == {"datetime", "timestamp"} and value.type is TYPES["timestamp"]:
            return f"datetime({value.sql}, 'unixepoch')"
        return f"({value.sql} + 0)" if "uint64" in names and names & {"float", "double"} else value.sql

    return f"{side(left)} {operator} {side(right)}"


def _balanced(operator: str, terms: Sequence[str]) -> str:
    """Joined as a tree: SQLite limits an expression's depth."""
    if len(terms) == 1:
        return terms[0]
    half = len(terms) // 2
    return f"({_balanced(operator, terms[:half])}{operator}{_balanced(operator, terms[half:])})"
