"""An algorithm is a parameter class, an estimate, and a function from a graph to vectors or to walks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphalgo.errors import ParameterError
from graphalgo.graph import CSR
from graphalgo.parameters import Checked, param

MAX_DIMENSION = 65_536
MAX_THREADS = 1024
NEGLIGIBLE = 1e-6  # a vector shorter than this is rounding noise


@dataclass(frozen=True, kw_only=True)
class GraphParams(Checked):
    """What every algorithm takes. The runner sees to the weights, the limit and the threads."""

    edge_schema_property: tuple[str, ...] | None = param(
        None,
        help="The edge properties whose sum is the weight. Left out: `weight` if the graph has it. `[]` is unweighted.",
    )
    limit: int = param(-1, ge=-1, lt=2**63, help="The most rows to return, stream or write to a file; -1 for all.")
    seed: int = param(0, ge=-(2**63), lt=2**63, help="The same seed gives the same bytes, on any number of threads.")
    threads: int | None = param(None, ge=1, le=MAX_THREADS, help="Left out: every core that the process may use.")
    device: str = param("cpu", choices=["cpu"], help="Where to compute.")


@dataclass(frozen=True, kw_only=True)
class EmbeddingParams(GraphParams):
    """An algorithm that takes these gives vectors. Any other gives `Walks`."""

    dimension: int = param(128, ge=1, le=MAX_DIMENSION, help="The length of each vector.")


@dataclass(frozen=True, kw_only=True)
class ChoiceParams(Checked):
    """For an algorithm that starts from chosen nodes. The runner finds them, as `Job.chosen`."""

    ids: tuple[str, ...] | None = param(None, help="The `_id` of each node to start from. Left out: all nodes.")
    uuids: tuple[int, ...] | None = param(None, help="The same, by `_uuid`.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ids is not None and self.uuids is not None:
            raise ParameterError("give ids or uuids, not both", "uuids")

    def chosen_count(self, otherwise: int) -> int:
        chosen = self.uuids if self.ids is None else self.ids
        return otherwise if chosen is None else len(chosen)


@dataclass(frozen=True, kw_only=True)
class FeatureParams(Checked):
    """For an algorithm that reads numbers on the nodes. The runner fetches them, as `Job.features`."""

    node_schema_property: tuple[str, ...] = param((), help="The numeric node properties to use as features.")


@dataclass(frozen=True)
class Estimate:
    memory: int  # the most bytes held at once, the result included and the graph not
    work: int
    unit: str  # what `work` counts, in the plural


@dataclass(frozen=True)
class Job:
    """What a running algorithm may use and say."""

    threads: int
    progress: Callable[[int, int], None]  # work done, and in all; call it about ten times a second
    notice: Callable[[str], None]
    chosen: NDArray[np.int32] | None = None  # the nodes that `ChoiceParams` name, in their order
    features: NDArray[np.float64] | None = None  # a row for each node, and a column for each property


@dataclass(frozen=True)
class Walks:
    """Walks that are made when they are asked for. They may take self-loops."""

    count: int
    make: Callable[[range], Iterator[NDArray[np.int32]]]  # those numbers, in batches of rows; -1 pads a short one


P = TypeVar("P", bound=GraphParams)


@dataclass(frozen=True)
class Algorithm(Generic[P]):
    name: str
    summary: str
    params: type[P]
    run: Callable[[CSR, P, Job], NDArray[np.floating] | Walks]  # vectors are a row for each node
    estimate: Callable[[CSR, P], Estimate]
    resolve: Callable[[CSR, P], P] = lambda graph, params: params  # fills in the defaults that depend on the graph
    # Settings to suggest when a run does not fit, best first, each with its bytes. Lower dimensions are tried after.
    smaller: Callable[[CSR, P], Iterable[tuple[str, int]]] = lambda graph, params: ()

    @property
    def embeds(self) -> bool:
        return issubclass(self.params, EmbeddingParams)
