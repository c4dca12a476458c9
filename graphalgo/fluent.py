"""Builds from Python the same statements that the parser builds from text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from graphalgo.engine.tables import Output
from graphalgo.language import syntax
from graphalgo.result import Result, RowStream


@dataclass(frozen=True)
class AlgorithmCall:
    """`db.algo("line").params(dimension=64)`, then one of the modes."""

    _execute: Callable[[syntax.Statement], Output] = field(repr=False)
    name: str
    given: Mapping[str, object] = field(default_factory=dict)

    def params(self, given: Mapping[str, object] | None = None, /, **more: object) -> "AlgorithmCall":
        """The call with these parameters added."""
        return replace(self, given={**self.given, **(given or {}), **more})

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
        """A row for each node: `_uuid`, `_id` and `embedding_result`. For walks, one column: `walk`."""
        return Result(*self._run(returning=True))

    def stream(self) -> RowStream:
        """The same rows, one at a time."""
        return RowStream(*self._run(call("stream"), returning=True))

    def _run(self, *modes: syntax.Call, returning: bool = False) -> Output:
        alias = syntax.Name("walk")  # it names a column only where a row is a single value
        command = syntax.Call(syntax.Name("algo"), (syntax.Name(self.name),))
        chain = syntax.Chain(command, (call("params", self.given), *modes), (alias,) if returning else ())
        ending = syntax.Return((syntax.Item(syntax.Selection(alias, None)),))
        return self._execute(syntax.Statement((chain, ending) if returning else (chain,)))


def call(name: str, *arguments: object) -> syntax.Call:
    return syntax.Call(syntax.Name(name), tuple(map(_expression, arguments)))


def _expression(value: object) -> syntax.Expression:
    if isinstance(value, dict):
        return syntax.MapOf(tuple((syntax.Name(str(key)), _expression(item)) for key, item in value.items()))
    return syntax.Literal(value)
