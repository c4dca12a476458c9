"""What the algorithms that train a skip-gram model share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

from graphalgo.algorithms import CSR, AlgorithmError, Job, ParameterError, WarmParams, param
from graphalgo.cluster import workers_for
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.panels import row_width
from graphalgo.kernels.skipgram import cells, groups, trainer
from graphalgo.kernels.skipgram.corpus import Shape
from graphalgo.kernels.skipgram.schedule import DivergedError, Lesson
from graphalgo.kernels.walks import walker_bytes
from graphalgo.kernels.workers import Workers

_BLOCKS_BYTES, _DEALING_BYTES = 30, 50  # for each node: what `cells.Blocks` holds, and what making it takes besides


@dataclass(frozen=True, kw_only=True)
class TrainingParams(WarmParams):
    learning_rate: float | None = param(
        None, gt=0, lt=1, help="The rate at the start. Left out: 0.025, or less from a warm start."
    )
    min_learning_rate: float | None = param(
        None, gt=0, lt=1, help="The rate at the end; it falls linearly. Left out: learning_rate / 10,000."
    )
    neg_num: int = param(5, ge=0, le=1000, aliases=["neg_number"], help="Negative samples for each positive one.")
    resolution: int = param(1, ge=1, help="Accepted, and without effect: alias sampling is exact.")

    def check_rates(self, first: float) -> None:
        if self.min_learning_rate is not None and self.min_learning_rate >= first:
            raise ParameterError(f"min_learning_rate must be below learning_rate, {first}", "min_learning_rate")

    def first_rate(self, usual: float, part: float) -> float:
        """Unless one is given, it is a part of the usual rate, or all of that if the last would be above it."""
        rate = self.learning_rate or round(usual * part, 6)
        return rate if rate > (self.min_learning_rate or 0) else usual

    def with_rates(self, usual: float) -> Self:
        """The default rate of a warm start depends on the stored vectors, and is left empty."""
        if self.warm_start and not self.learning_rate:
            return self
        first = self.learning_rate or usual
        return replace(self, learning_rate=first, min_learning_rate=self.last_rate(first) or None)

    def last_rate(self, first: float) -> float:
        return self.min_learning_rate or float(f"{first / 10_000:.12g}")


@contextmanager
def training(job: Job, params: TrainingParams, rate: float) -> Iterator[Workers]:
    try:
        with announcing_compilation(job.notice), workers_for(params.cluster, job.threads) as workers:
            yield workers
    except DivergedError:
        raise AlgorithmError(f"training diverged at learning_rate {rate}; try a lower one") from None


def footprint(graph: CSR, dimension: int, *, shared: bool, walks: Shape | None, remote: bool = False) -> int:
    """The most bytes that one model takes in this process. It learns from edges or `walks`."""
    if walks:
        pairs, sorting = walker_bytes(graph) + walks.bytes(graph.n), 8 * graph.edges
    else:
        pairs, sorting = _edge_bytes(graph), 16 * graph.edges
    matrix, result = 4 * graph.connected_count * row_width(dimension), 4 * graph.n * dimension
    learning = matrix + max(result, 0 if shared else matrix)  # the contexts are freed before the result is made
    if remote:  # it takes a group or two at a time
        learning = 2 * min(matrix // groups.FEWEST, groups.LARGEST) + 24 * graph.n
    return _BLOCKS_BYTES * graph.n + pairs + max(sorting + _DEALING_BYTES * graph.n, learning)


def warm_bytes(graph: CSR, params: TrainingParams) -> int:
    """The completed start, and its copy in the order of the rows."""
    return 8 * graph.n * params.dimension if params.warm_start else 0


def demands(
    workers: Workers, graph: CSR, lesson: Lesson, dimension: int, *, shared: bool, walks: Shape | None
) -> tuple[int, int]:
    """The most bytes that one model takes on a worker, and those that it moves. docs/cluster.md explains the sums."""
    rows, blocks, width = graph.connected_count, cells.block_count(graph.degrees), row_width(dimension)
    row_bytes, tables, pairs, lessons = 4 * width * (2 - shared), 20 * graph.n, _edge_bytes(graph), 1
    if walks:
        lessons = -(-walks.walks // walks.chunk(graph.n))
        lesson, pairs = lesson.portion(0, 1, lessons), 4 * lesson.samples // lessons
    count, matrix, spare = groups.count(workers, blocks, rows, row_bytes), rows * row_bytes, workers.count > 1
    holders = min(workers.count, max(count // 2, 1))
    sweeps = trainer.sweep_count(lesson, rows, blocks, width / blocks**2, shared=shared)
    steps = groups.step_count(count, sweeps, remote=True)
    crossing, legs = groups.crossings(count, workers.count), (steps - 1) // trainer.leg(steps)
    moved = matrix * ((steps - 1) * crossing + spare * legs * (1 - crossing)) + spare * pairs + tables * (holders - 1)
    memory = (matrix * (1 + 2 * spare) + pairs * (1 + spare)) // holders + 3 * matrix // count + tables
    return memory, int(lessons * moved + (lessons - 1) * spare * matrix)


def _edge_bytes(graph: CSR) -> int:
    return (16 if graph.weighted else 8) * graph.edges
