"""What the algorithms that train a skip-gram model share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from graphalgo.algorithms import CSR, AlgorithmError, EmbeddingParams, Job, ParameterError, param
from graphalgo.cluster import workers_for
from graphalgo.kernels.corpus import Shape
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.panels import row_width
from graphalgo.kernels.schedule import DivergedError
from graphalgo.kernels.walks import walker_bytes
from graphalgo.kernels.workers import Workers

_BLOCKS, _DEALING = 30, 50  # bytes for each node: what `cells.Blocks` holds, and what making it takes besides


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


@contextmanager
def training(job: Job, params: TrainingParams, rate: float) -> Iterator[Workers]:
    try:
        with announcing_compilation(job.notice), workers_for(params.cluster, job.threads) as workers:
            yield workers
    except DivergedError:
        raise AlgorithmError(f"training diverged at learning_rate {rate}; try a lower one") from None


def footprint(graph: CSR, dimension: int, *, shared: bool, walks: Shape | None) -> int:
    """The most bytes that one model takes. It learns from edges or `walks`."""
    if walks:
        pairs, sorting = walker_bytes(graph) + walks.bytes(graph.n), 8 * graph.edges
    else:
        pairs, sorting = (16 if graph.weighted else 8) * graph.edges, 16 * graph.edges
    matrix, result = 4 * int(graph.connected.sum()) * row_width(dimension), 4 * graph.n * dimension
    trainer = matrix + max(result, 0 if shared else matrix)  # the contexts are freed before the result is made
    return _BLOCKS * graph.n + pairs + max(sorting + _DEALING * graph.n, trainer)
