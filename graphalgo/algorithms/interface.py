"""An algorithm is a parameter class, an estimate, and a function from a graph to an array."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphalgo.graph import CSR
from graphalgo.parameters import Checked, param

MAX_DIMENSION = 65_536
MAX_THREADS = 1024
NEGLIGIBLE = 1e-6  # a vector shorter than this is rounding noise


@dataclass(frozen=True, kw_only=True)
class EmbeddingParams(Checked):
    """What every embedding takes. The runner sees to the weights, the limit and the threads."""

    edge_schema_property: tuple[str, ...] | None = param(
        None,
        help="The edge properties whose sum is the weight. Left out: `weight` if the graph has it. `[]` is unweighted.",
    )
    dimension: int = param(128, ge=1, le=MAX_DIMENSION, help="The length of each vector.")
    limit: int = param(-1, ge=-1, lt=2**63, help="The most rows to return, stream or write to a file; -1 for all.")
    seed: int = param(0, ge=-(2**63), lt=2**63, help="The same seed gives the same bytes, on any number of threads.")
    threads: int | None = param(None, ge=1, le=MAX_THREADS, help="Left out: every core that the process may use.")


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


P = TypeVar("P", bound=EmbeddingParams)


@dataclass(frozen=True)
class Algorithm(Generic[P]):
    name: str
    summary: str
    params: type[P]
    run: Callable[[CSR, P, Job], NDArray[np.floating]]  # one row of `dimension` values for each node
    estimate: Callable[[CSR, P], Estimate]
    resolve: Callable[[CSR, P], P] = lambda graph, params: params  # fills in the defaults that depend on the graph
