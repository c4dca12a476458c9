"""A connection to one graph."""

import os
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from graphalgo.engine.context import Monitor, Session
from graphalgo.engine.executor import execute
from graphalgo.engine.outline import SchemaOutline, outline
from graphalgo.engine.tables import Output
from graphalgo.errors import DataError, printable, reason
from graphalgo.fluent import AlgorithmCall, call
from graphalgo.formats.options import options_for
from graphalgo.graph import WEIGHT
from graphalgo.language import syntax
from graphalgo.language.parser import parse
from graphalgo.result import Result, RowStream
from graphalgo.store.connection import MEMORY
from graphalgo.store.migrate import open_store, remove_if_unused
from graphalgo.store.scratch import Scratch

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import csr_array

    from graphalgo.formats.maps.node_map import NodeMap

PathLike = str | os.PathLike[str]
_SHORT = 2000  # characters; a query that is no longer is parsed once, however often it runs


def connect(path: PathLike = MEMORY, *, create: bool = True, monitor: Monitor | None = None) -> "Database":
    """Open the graph in a file, or a new one in memory. `monitor` hears of progress and notices as they happen.

    >>> with connect() as db:
    ...     _ = db.load_edges([("a", "b"), ("b", "c")])
    ...     db.algo("line").params(dimension=4).run().to_numpy("embedding_result").shape
    (3, 4)
    """
    store = open_store(os.fspath(path), create=create)
    return Database(Session(store, Scratch(store), monitor or Monitor()))


class Script:
    """Statements that have been parsed, and can be run any number of times. `name` is what errors call the text."""

    def __init__(self, text: str, name: str | None = None) -> None:
        self.statements = parse(text, name)

    @classmethod
    def from_bytes(cls, data: bytes, name: str) -> Self:
        try:
            return cls(data.decode("utf-8-sig"), name)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise DataError(
                f"{printable(name)}, line {line}: this is not UTF-8 text; save the script as UTF-8"
            ) from None

    @classmethod
    def read(cls, path: PathLike) -> Self:
        try:
            return cls.from_bytes(Path(path).read_bytes(), os.fspath(path))
        except (OSError, ValueError) as error:
            raise DataError(f"{printable(os.fspath(path))}: cannot be read: {reason(error)}") from None


_recent_script = lru_cache(maxsize=128)(Script)


class Database:
    """Made by `connect`, for one thread. Keyword arguments of the query methods are the values of `$names`."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._session.kept.clear()
        self._session.store.close()

    def abandon(self) -> None:
        """Close, and remove the file if no connection has ever put anything in it."""
        remove_if_unused(self._session.store)
        self.close()

    def execute(self, script: Script, /, **parameters: object) -> Iterator[Output]:
        """Run one statement for each step of the iteration. Read its tables before taking the next."""
        for statement in script.statements:
            yield execute(self._session, statement, parameters)

    def query(self, text: str, /, **parameters: object) -> Result:
        """Run a statement. Of several, the last gives the result, and all give their notices."""
        return Result(*self._last(text, parameters))

    def stream(self, text: str, /, **parameters: object) -> RowStream:
        """Like `query`, with the rows made as they are asked for."""
        return RowStream(*self._last(text, parameters))

    def run_script(self, path: PathLike, /, **parameters: object) -> list[Result]:
        """Run a .gql file, and give each statement's result. It stops at the first error."""
        return [Result(*output) for output in self.execute(Script.read(path), **parameters)]

    def algo(self, name: str) -> AlgorithmCall:
        return AlgorithmCall(self._run, name)

    def load_edges(self, source: object, /, **options: object) -> Result:
        """Load a file, a table, a matrix, a networkx graph, or tuples or dicts. Write `from` as `from_`."""
        return self.load(None, source, **options)

    def load_nodes(self, source: object, /, **options: object) -> Result:
        return self.load(source, None, **options)

    def load(self, nodes: object, edges: object, /, **options: object) -> Result:
        """Load nodes and edges in one transaction. An option goes to both, unless it belongs to one kind."""
        given = {name.rstrip("_"): value for name, value in options.items()}
        parts = {"nodes": nodes, "edges": edges}
        methods = tuple(
            call(kind, {**(given if nodes is None or edges is None else options_for(kind, given)), "file": source})
            for kind, source in parts.items()
            if source is not None
        )
        return Result(*self._run(syntax.Statement((syntax.Chain(call("load"), methods),))))

    def to_scipy(
        self, *, weight: str | None = WEIGHT, schema: str | None = None, directed: bool = True
    ) -> tuple["csr_array", list[str]]:
        """The adjacency matrix as a `csr_array`, and the `_id` of each row. `schema` chooses the edges.

        An edge with no value for `weight` counts 1, and parallel edges are summed. If not `directed`, each edge stands
        on both sides of the diagonal.

        >>> with connect() as db:
        ...     _ = db.load_edges([("a", "b", 2.5)])
        ...     matrix, ids = db.to_scipy()
        >>> matrix.toarray().tolist(), ids
        ([[0.0, 2.5], [0.0, 0.0]], ['a', 'b'])
        """
        from graphalgo.engine.outgoing import to_scipy

        return to_scipy(self._session.store, weight, schema, directed=directed)

    def to_networkx(self, *, schema: str | None = None, directed: bool = True) -> "nx.MultiGraph":
        """A `MultiDiGraph`, or a `MultiGraph`, with properties as attributes. `schema` chooses the edges."""
        from graphalgo.engine.outgoing import to_networkx

        return to_networkx(self._session.store, schema, directed=directed)

    def plot(
        self, property: str = "vector", *, color: str | None = None, output: PathLike | None = None, seed: int = 0
    ) -> "NodeMap":
        """Lay a stored embedding out on a plane. `color` is a node property, and `output` a .png or .html file."""
        from graphalgo.engine.plot import plot

        return plot(self._session, property, color, None if output is None else os.fspath(output), seed)

    def outline(self) -> list[SchemaOutline]:
        """Each schema with its properties' types. Unlike `show().schema()` it counts nothing."""
        return outline(self._session)

    def _run(self, statement: syntax.Statement, /, **parameters: object) -> Output:
        return execute(self._session, statement, parameters)

    def _last(self, text: str, parameters: Mapping[str, object]) -> Output:
        last, notices = Output([], []), list[str]()
        script = _recent_script(text) if len(text) <= _SHORT else Script(text)
        for statement in script.statements:
            notices += last.notices
            del last  # or a write would first fetch all of its rows
            last = self._run(statement, **parameters)
        return Output(last.tables, notices + last.notices)
