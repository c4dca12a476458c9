"""An algorithm is a parameter class, an estimate, and a function from a graph to vectors, walks or tables."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms.params import EmbeddingParams, RunParams
from graphalgo.graph import CSR
from graphalgo.kernels.spool import Spool

NEGLIGIBLE = 1e-6  # a vector shorter than this is rounding noise


@dataclass(frozen=True)
class Estimate:
    memory: int  # the most bytes held at once, the result included and the graph not
    work: int
    unit: str  # what `work` counts, in the plural
    vectors: int = 0  # besides `memory`, it holds so many rows like those of `Job.vectors`


@dataclass(frozen=True)
class WorkerEstimate:
    """A run on a cluster. `Estimate.memory` is then what the calling process holds."""

    workers: int
    memory: int  # the most bytes that one worker holds; it spills to disk what is over its limit
    limit: int  # of the smallest worker
    moved: int  # bytes, from worker to worker


class Arcs(NamedTuple):
    """Edges as they are stored: directed, with loops and parallel ones. Weights may be negative."""

    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weights: NDArray[np.float64] | None


@dataclass(frozen=True)
class StoredVectors:
    """They may serve many runs, so they are read-only."""

    values: NDArray[Any]  # float32 or float64: a finite row for each node, zeros where it has none
    present: NDArray[np.bool_]  # which nodes have one

    def __post_init__(self) -> None:
        self.values.flags.writeable = self.present.flags.writeable = False

    @cached_property
    def lengths(self) -> NDArray[np.float64]:
        lengths: NDArray[np.float64] = np.sqrt(np.einsum("ij,ij->i", self.values, self.values, dtype=np.float64))
        return lengths

    def units(self, nodes: NDArray[np.intp] | slice) -> NDArray[np.float64]:
        """A copy of these rows, at unit length. Zeros stay zeros."""
        lengths = self.lengths[nodes]
        units: NDArray[np.float64] = self.values[nodes] / np.where(lengths > 0, lengths, 1)[:, None]
        return units


def labels_in(value: object) -> list[Any]:
    """The distinct labels in one of `Job.labels`. Empty text is none."""
    return [label for label in dict.fromkeys(value if isinstance(value, list) else [value]) if label not in (None, "")]


@dataclass(frozen=True)
class Job:
    """What a running algorithm may use and say. From `chosen` on, it has what the parameters' `needs` name."""

    threads: int
    progress: Callable[[int, int], None]  # work done, and in all; call it about ten times a second
    notice: Callable[[str], None]
    chosen: NDArray[np.int32] | None = None  # nodes, in the order given
    features: NDArray[np.float64] | None = None  # a row for each node, and a column for each property
    start: NDArray[np.float32] | None = None  # vectors to continue from: a row for each node, NaN where it has none
    others: NDArray[np.int32] | None = None  # a second group of nodes
    candidates: NDArray[np.bool_] | None = None  # which nodes pass the node filter, if there is one
    vectors: StoredVectors | None = None
    labels: Sequence[Any] | None = None  # for each node a value, a list of values, or None
    ids: Sequence[str] | None = None
    arcs: Arcs | None = None
    wanted: Collection[str] = ()  # the names of the tables that will be read; the others may be left out


@dataclass(frozen=True)
class Walks:
    """Walks that are made when they are asked for. They may take self-loops."""

    count: int
    make: Callable[[range], Iterator[NDArray[np.int32]]]  # those numbers, in batches of rows; -1 pads a short one


@dataclass(frozen=True)
class Table:
    """Declares rows that an algorithm gives.

    A column's kind is a property type, such as `int64` or `double`, or else `node`, `nodes` (an array of them in
    each row), `vector` (the column is a float32 matrix) or `label` (values like those of `Job.labels`).
    """

    name: str
    columns: Mapping[str, str]  # each with its kind
    line: str = ""  # a row in a file, as in "{_uuid},{degree}"; with none, the table is left out of files
    stored: str = ""  # the column that property writeback stores on each row's nodes
    otherwise: object = None  # what it stores on the nodes with no row, unless the table `fills`
    fills: bool = False  # it is meant for nodes that lack a value: the others keep theirs, which may be the user's own
    statistics: bool = False  # it is what .stats() gives and a task records

    @property
    def has_vectors(self) -> bool:
        return "vector" in self.columns.values()

    @property
    def node_columns(self) -> list[str]:
        return [name for name, kind in self.columns.items() if kind in ("node", "nodes")]


Columns = Mapping[str, Any]  # a list or an array for each column of a table
Tables = Mapping[str, Columns]  # by name
EMBEDDING = Table("vectors", {"_uuid": "node", "embedding_result": "vector"}, stored="embedding_result")

P = TypeVar("P", bound=RunParams)


@dataclass(frozen=True)
class Algorithm(Generic[P]):
    """It gives a vector for each node if it takes `EmbeddingParams`, else its `tables` if it has any, else `Walks`."""

    name: str
    summary: str
    params: type[P]
    run: Callable[[CSR, P, Job], NDArray[np.floating] | Spool | Walks | Tables]
    estimate: Callable[[CSR, P], Estimate]
    resolve: Callable[[CSR, P], P] = lambda graph, params: params  # fills in the defaults that depend on the graph
    # Settings to suggest when a run does not fit, best first, each with its bytes. Lower dimensions are tried after.
    smaller: Callable[[CSR, P], Iterable[tuple[str, int]]] = lambda graph, params: ()
    on_cluster: Callable[[CSR, P], WorkerEstimate] | None = None  # given if `run` heeds `cluster`
    tables: tuple[Table, ...] = ()  # one for each alias; a stream has the first

    @property
    def embeds(self) -> bool:
        return issubclass(self.params, EmbeddingParams)
