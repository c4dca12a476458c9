"""What the algorithms that train a skip-gram model share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from graphalgo.algorithms import CSR, AlgorithmError, EmbeddingParams, Job, ParameterError, param
from graphalgo.kernels import devices
from graphalgo.kernels.corpus import Shape
from graphalgo.kernels.schedule import DivergedError
from graphalgo.kernels.walks import walker_bytes

DEVICES = ("cpu", "cuda")
_BLOCKS, _DEALING = 38, 50  # bytes for each node: what `cells.Blocks` holds, and what making it takes besides

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class TrainingParams(EmbeddingParams):
    min_learning_rate: float | None = param(
        None, gt=0, lt=1, help="The rate at the end; it falls linearly. Left out: learning_rate / 10,000."
    )
    neg_num: int = param(5, ge=0, le=1000, aliases=["neg_number"], help="Negative samples for each positive one.")
    resolution: int = param(1, ge=1, help="Accepted, and without effect: alias sampling is exact.")

    def check_rates(self, first: float) -> None:
        if self.min_learning_rate is not None and self.min_learning_rate >= first:
            raise ParameterError(f"min_learning_rate must be below learning_rate, {first}", "min_learning_rate")

    def last_rate(self, first: float) -> float:
        return self.min_learning_rate or float(f"{first / 10_000:.12g}")


def trained(params: TrainingParams, job: Job, rate: float, train: Callable[[devices.Device], T]) -> T:
    """Call `train` with the device. What it holds there ends with the call."""
    try:
        with devices.device(params.device, job.threads).working(job.notice) as device:
            return train(device)
    except DivergedError:
        raise AlgorithmError(f"training diverged at learning_rate {rate}; try a lower one") from None


def footprint(
    graph: CSR, params: TrainingParams, dimension: int, *, shared: bool, walks: Shape | None
) -> tuple[int, int]:
    """The most bytes that one model takes on the machine, and on the GPU. It learns from edges or `walks`."""
    device, rows = devices.device(params.device, 1), int(graph.connected.sum())
    result, tables = 4 * graph.n * dimension, _BLOCKS * graph.n
    if walks:
        pairs, sorting = walker_bytes(graph) + walks.bytes(device.chunk_pairs(graph.n)), 8 * graph.edges
    else:
        pairs, sorting = (16 if graph.weighted else 8) * graph.edges, 16 * graph.edges
    preparing = sorting + _DEALING * graph.n
    matrices = device.trainer_bytes(rows, dimension, shared=shared)
    if not device.apart:  # the contexts are freed before the result is made
        finishing = device.trainer_bytes(rows, dimension, shared=True) + result
        return tables + pairs + max(preparing, matrices, finishing), 0
    copied = 24 * graph.edges + 40 * graph.n if walks else 0  # the graph, and each node's seat and visits
    return tables + (walker_bytes(graph) if walks else pairs) + max(preparing, result), matrices + pairs + copied
