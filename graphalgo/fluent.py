"""Builds from Python the same statements that the parser builds from text."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from graphalgo.engine.tables import Output
from graphalgo.language import syntax
from graphalgo.language.parser import parse_expression
from graphalgo.result import Result, RowStream


@dataclass(frozen=True)
class AlgorithmCall:
    """`db.algo("line").params(dimension=64)`, then one of the modes."""

    _execute: Callable[..., Output] = field(repr=False)
    name: str
    given: Mapping[str, object] = field(default_factory=dict)
    filters: Mapping[str, syntax.Expression] = field(default_factory=dict)  # by method
    values: Mapping[str, object] = field(default_factory=dict)  # of the `$names` in them

    def params(self, given: Mapping[str, object] | None = None, /, **more: object) -> "AlgorithmCall":
        """The call with these parameters added."""
        return replace(self, given={**self.given, **(given or {}), **more})

    def node_filter(self, condition: str | Iterable[int], /, **values: object) -> "AlgorithmCall":
        """The call on the nodes that pass a filter, such as `"year > $least"`, or on those with the given `_uuid`s."""
        return self._filtered("node_filter", condition, values)

    def edge_filter(self, condition: str | Iterable[int], /, **values: object) -> "AlgorithmCall":
        """The same for edges."""
        return self._filtered("edge_filter", condition, values)

    def write(self, **targets: Mapping[str, object]) -> Result:
        """Write `file={"filename": ...}`, `db={"property": ...}` or both. Gives the task's row."""
        return Result(*self._run(call("write", targets)))

    def estimate(self) -> Result:
        """The memory and work that a run would take."""
        return Result(*self._run(call("estimate")))

    def stats(self) -> Result:
        """An algorithm's statistics. Embeddings have none."""
        return Result(*self._run(call("stats"), returning=True))

    def run(self) -> Result:
        """The rows with all their columns: for an embedding `_uuid`, `_id` and `embedding_result`, for walks `walk`."""
        return Result(*self._run(returning=True))

    def stream(self) -> RowStream:
        """The same rows, one at a time."""
        return RowStream(*self._run(call("stream"), returning=True))

    def _filtered(self, method: str, condition: str | Iterable[int], values: Mapping[str, object]) -> "AlgorithmCall":
        if isinstance(condition, str):
            given = parse_expression(condition if condition.lstrip().startswith("{") else f"{{{condition}}}")
        else:
            given = syntax.Literal(list(condition))
        return replace(self, filters={**self.filters, method: given}, values={**self.values, **values})

    def _run(self, *modes: syntax.Call, returning: bool = False) -> Output:
        alias = syntax.Name("walk")  # it names a column only where a row is a single value
        command = syntax.Call(syntax.Name("algo"), (syntax.Name(self.name),))
        filters = (syntax.Call(syntax.Name(method), (given,)) for method, given in self.filters.items())
        chain = syntax.Chain(command, (call("params", self.given), *filters, *modes), (alias,) if returning else ())
        ending = syntax.Return((syntax.Item(syntax.Selection(alias, None)),))
        return self._execute(syntax.Statement((chain, ending) if returning else (chain,)), **self.values)


def call(name: str, *arguments: object) -> syntax.Call:
    return syntax.Call(syntax.Name(name), tuple(map(_expression, arguments)))


def _expression(value: object) -> syntax.Expression:
    if isinstance(value, dict):
        return syntax.MapOf(tuple((syntax.Name(str(key)), _expression(item)) for key, item in value.items()))
    return syntax.Literal(value)
