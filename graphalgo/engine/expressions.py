"""The one expression evaluator: compiles to SQLite, with every user's value bound."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from graphalgo.engine import calls, comparisons, fields, operators
from graphalgo.engine.program import Program, list_from
from graphalgo.engine.values import ANY, NUMBER, Aliases, Binding, Record, Type, Value, alias_key, list_of
from graphalgo.errors import Place, QueryError, located, quoted, unknown
from graphalgo.language import syntax
from graphalgo.language.constants import constant

_LOGIC = {"&&": "AND", "||": "OR", "xor": "<>"}
_LONGEST_SQL = 2_000_000


@dataclass(frozen=True)
class Compiler:
    program: Program
    aliases: Aliases = field(default_factory=dict)
    this: Value | None = None  # what a filter is tested on

    def binding(self, expression: syntax.Expression) -> Binding:
        """Like `value`, but a command's row stays a row."""
        for key in (alias_key(expression), (expression.text,)):
            if key in self.aliases:
                return self.aliases[key]()
        with located(expression.at):
            found = self._compile(expression)
            if isinstance(found, Value) and len(found.sql) > _LONGEST_SQL:  # some operators spell an operand twice
                raise QueryError("this expression is too large")
            return found

    def value(self, expression: syntax.Expression) -> Value:
        return as_value(self.program, self.binding(expression))

    def condition(self, expression: syntax.Expression) -> str:
        """What a filter or `where` tests on each row."""
        with located(expression.at):
            return operators.truth(self.program, self.value(expression))

    def _compile(self, expression: syntax.Expression) -> Binding:
        program, at = self.program, expression.at
        variables: list[syntax.Expression] = []
        known = constant(expression, program.context.parameters, variables.append)
        if not variables:
            return program.constant(known)
        match expression:
            case syntax.Name(name):
                if self.this:
                    return self.this if name == "this" else fields.field(program, self.this, name)
                raise QueryError(unknown("alias", name, (key for key in self.aliases if isinstance(key, str))))
            case syntax.Schema(name) if self.this:
                return Value(fields.is_in(program, self.this, name) if name else "TRUE", NUMBER)
            case syntax.Member(syntax.Schema() as schema) if self.this:
                belongs, value = self.condition(schema), self._operand(expression)
                return Value(f"(CASE WHEN {belongs} THEN {value.sql} END)", value.type)
            case syntax.Member(owner, name):
                return self._member(self.binding(owner), name)
            case syntax.Selection():
                return self._selection(expression)
            case syntax.Index(owner, syntax.Range(low, high)):
                first, last = (self.value(end) if end else program.constant(n) for end, n in ((low, 0), (high, -1)))
                return calls.sliced(program, self.value(owner), first, last, at)
            case syntax.Index(owner, position):
                return calls.index(program, self.value(owner), self.value(position), at)
            case syntax.ListOf(items):
                values, kind = fields.alike(program, [self.value(item) for item in items])
                return program.python(list_from, values, list_of(kind))
            case syntax.MapOf(entries):
                return fields.map_of(program, {key.name: self.value(item) for key, item in entries})
            case syntax.Operation(operator, operands):
                return self._operation(operator, operands, at)
            case syntax.Case():
                return self._case(expression)
            case syntax.Reduce():
                return self._reduce(expression)
            case syntax.Call(name, arguments):
                _refuse_clause_words(expression)
                return calls.call(program, name.name, [self.value(argument) for argument in arguments], at)
        hint = "; a schema is tested in a filter, or as n.@ == 'name'" if isinstance(expression, syntax.Schema) else ""
        raise QueryError(f"{quoted(expression.text)} cannot stand here{hint}")

    def _member(self, owner: Binding, name: syntax.Name) -> Value:
        with located(name.at):
            if isinstance(owner, Value):
                return calls.member(self.program, owner, name.name, name.at)
            if name.name not in owner.names:
                raise QueryError(unknown("column", name.name, owner.names))
            return owner.field(name.name)

    def _selection(self, selection: syntax.Selection) -> Binding:
        owner, names = self.binding(selection.owner), selection.names
        if isinstance(owner, Value) and owner.type.family == "path":
            groups = (names, *(selection.edge_names or [names]))
            shared = not selection.edge_names
            parts = tuple(self._showing(*pair, shared=shared) for pair in zip(owner.type.parts, groups, strict=True))
            if stray := next(
                (name for name in names or () if all(name.name not in part.shown for part in parts)), None
            ):
                self._showing(owner.type.parts[0], [stray])
            return replace(owner, type=replace(owner.type, parts=parts))
        if selection.edge_names:
            raise QueryError("only a path takes two groups of properties")
        if isinstance(owner, Record):
            for name in names or ():
                self._member(owner, name)
            more = owner.names if names is None else [*owner.shown, *(name.name for name in names)]
            return replace(owner, shown=list(dict.fromkeys(more)))
        if owner.type.is_element:
            return replace(owner, type=self._showing(owner.type, names))
        if owner.type.item.is_element:
            return replace(owner, type=list_of(self._showing(owner.type.item, names)))
        if names is not None:
            raise QueryError(f"{quoted(selection.owner.name)} is {owner.type}, and has no properties")
        return owner

    def _showing(self, element: Type, names: Sequence[syntax.Name] | None, *, shared: bool = False) -> Type:
        """`shared` names are for a path's nodes and edges at once, so each kind takes those that it has."""
        if names is None:
            return replace(element, shown=fields.all_properties(self.program, element))
        declared = fields.all_properties(self.program, Type(element.family))
        for name in () if shared else names:
            self._member(Value("NULL", element), name)
        return replace(element, shown=tuple(dict.fromkeys(name.name for name in names if name.name in declared)))

    def _operand(self, expression: syntax.Expression) -> Value:
        """`@paper.year` as the bare column, which an index can serve. The caller tests the schema."""
        match expression:
            case syntax.Member(syntax.Schema(schema), name) if self.this:
                with located(name.at):
                    return fields.field(self.program, self.this, name.name, schema)
        return self.value(expression)

    def _operation(self, operator: str, operands: Sequence[syntax.Expression], at: Place | None) -> Value:
        if operator == "!":
            return Value(f"(NOT {self.condition(operands[0])})", NUMBER)
        if operator in _LOGIC:
            truths = [self.condition(operand) for operand in operands]
            terms = [f"(NOT {truth})" for truth in truths] if operator == "xor" else truths
            return Value(operators.balanced(_LOGIC[operator], terms), NUMBER)
        if operator in operators.ARITHMETIC:
            return operators.arithmetic(self.program, operator, [self.value(operand) for operand in operands], at)
        # `@paper.year > 2010` is false, not null, for what is no paper.
        owners = [operand.owner for operand in operands if isinstance(operand, syntax.Member)]
        schemas = [self.condition(owner) for owner in owners if isinstance(owner, syntax.Schema)]
        return Value(operators.balanced("AND", [*schemas, self._test(operator, operands, at)]), NUMBER)

    def _test(self, operator: str, operands: Sequence[syntax.Expression], at: Place | None) -> str:
        program, left = self.program, self._operand(operands[0])
        if operator.startswith("is"):
            return f"({left.sql} {operator.upper()})"
        if operator in ("<>", "<=>"):
            return comparisons.between(
                program, left, self._ends(operator, operands[1]), inclusive=operator == "<=>", at=at
            )
        right = self._operand(operands[1])
        if operator in ("in", "nin"):
            return f"({'NOT ' * (operator == 'nin')}{comparisons.is_member(program, left, right, at)})"
        if operator == "contains":
            return operators.has_text(program, left, right, at)
        if operator == "=~":
            return operators.matches(program, left, right, at)
        if self.this and self.this.row and not (left.node and right.node):
            # An _id that is known before the search is better left as it is, for an index on the other side.
            left, right = (
                replace(side, looked_up=side.looked_up and depends_on(side.sql, self.this)) for side in (left, right)
            )
        return comparisons.compare(program, left, operator, right, at)

    def _ends(self, operator: str, given: syntax.Expression) -> list[Value]:
        if isinstance(given, syntax.ListOf) and len(given.items) == 2:
            return [self.value(item) for item in given.items]
        ends = self.value(given)
        miscounted = isinstance(given, syntax.ListOf) or (ends.known and ends.type.parts and len(ends.known[0]) != 2)
        if miscounted or ends.type.family not in ("list", "any"):
            raise QueryError(f"{operator} means 'between' and needs [low, high]; 'not equal' is !=", given.at)
        return [calls.index(self.program, ends, self.program.constant(place), given.at) for place in (0, 1)]

    def _case(self, case: syntax.Case) -> Value:
        tests = [
            self.condition(syntax.Operation("==", (case.subject, test), at=test.at) if case.subject else test)
            for test, _ in case.branches
        ]
        given = [*(value for _, value in case.branches), case.otherwise or syntax.Literal(None)]
        (*values, otherwise), kind = fields.alike(self.program, [self.value(value) for value in given])
        branches = " ".join(f"WHEN {test} THEN {value.sql}" for test, value in zip(tests, values, strict=True))
        return Value(f"(CASE {branches} ELSE {otherwise.sql} END)", kind)

    def _reduce(self, reduce: syntax.Reduce) -> Value:
        """A recursive query with a row for each item. The list waits in Python meanwhile."""
        program, table, at = self.program, self.program.name(), reduce.at
        for name in (reduce.total, reduce.item):
            if name.name in self.aliases or reduce.total == reduce.item:
                raise QueryError(f"the alias {quoted(name.name)} is defined twice", name.at)
        items, start = calls.expect(program, self.value(reduce.items), "list", "reduce()", at), self.value(reduce.start)
        kind = Type(start.type.family) if start.type.family in ("number", "string") else ANY
        inner = {
            reduce.total.name: lambda: Value(f"{table}.total", kind),
            reduce.item.name: lambda: Value(f"{table}.item", items.type.item),
        }
        step = replace(self, aliases={**self.aliases, **inner}).value(reduce.step)
        if kind == ANY:
            start, step = fields.loosened(program, start), fields.loosened(program, step)
        else:
            step = calls.expect(program, step, kind.family, f"a reduce() that starts with {kind}", at)
        waiting: list[Any] = []

        def begin(given: list[Any] | None) -> int | None:
            waiting[:] = given or []
            return None if given is None else len(given)

        def upcoming(rest: str) -> str:
            return program.python(lambda n: waiting[-n] if n else None, [Value(rest, NUMBER)], items.type.item).sql

        count = program.python(begin, [replace(items, known=())], NUMBER).sql
        return Value(
            f"(WITH RECURSIVE {table} (rest, item, total) AS (SELECT n, {upcoming('n')}, {start.sql} FROM"
            f" (SELECT {count} AS n) UNION ALL SELECT rest - 1, {upcoming('rest - 1')}, {step.sql} FROM {table}"
            f" WHERE rest > 0) SELECT total FROM {table} WHERE rest = 0)",
            kind,
        )


def depends_on(sql: str, element: Value) -> bool:
    """Whether the SQL depends on an element whose row is joined."""
    return re.search(rf"\b{element.row}\.", sql) is not None


def as_value(program: Program, binding: Binding) -> Value:
    """A command's row is a map."""
    return binding if isinstance(binding, Value) else fields.map_of(program, fields.spread(program, binding) or {})


def _refuse_clause_words(call: syntax.Call) -> None:
    """The clauses that take these have dealt with them before an expression is compiled."""
    if call.key in calls.AGGREGATES:
        raise QueryError(
            f"{call.key}() cannot stand here; give it a name in `with` first, as in: with count(n) as total"
        )
    if call.key == "dedup":
        raise QueryError("distinct and dedup() must take a whole item of with or return, or an aggregate's argument")
    if call.key == "table":
        raise QueryError("table() must be a whole item of return")
