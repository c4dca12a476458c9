"""LINE: vectors whose dot products tell edges from chance.

For each edge (u, v), drawn in proportion to its weight, and for negatives n, drawn in proportion to degree^0.75,
ascend log sigmoid(u.v') + sum of log sigmoid(-u.n'). In first order v' is v's own vector, so neighbours end up
close. In second order it is a separate context vector, so nodes with the same neighbours do.

Tang, Qu, Wang, Zhang, Yan and Mei, 2015. LINE: Large-scale Information Network Embedding.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR, Algorithm, Estimate, Job, ParameterError, WorkerEstimate, param, warm
from graphalgo.algorithms.interface import NEGLIGIBLE
from graphalgo.algorithms.training import TrainingParams, demands, footprint, training, warm_bytes
from graphalgo.cluster import workers_for
from graphalgo.errors import counted
from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.panels import to_unit_length
from graphalgo.kernels.sampling import keys
from graphalgo.kernels.skipgram import cells
from graphalgo.kernels.skipgram.corpus import Corpus, Shape
from graphalgo.kernels.skipgram.schedule import Lesson, Start
from graphalgo.kernels.skipgram.trainer import Trainer
from graphalgo.kernels.spool import Vectors
from graphalgo.kernels.walks import walker
from graphalgo.kernels.workers import Workers

MAX_ITERATIONS = 100_000
_ITERATIONS = 10
_USUAL_RATE, _HIGHEST_RATE = 0.0175, 0.05
_SAMPLES_PER_NODE, _SAMPLES_PER_EDGE = 500, 2  # in one iteration, whichever gives more
_TOO_FEW = 10  # a budget under this part of one iteration leaves mostly noise
_LENGTHS = {1: 2, 2: 4}  # about those of trained vectors, by order
_PIECE = 1 << 18  # floats
_WALK_LENGTH = 40  # at least; for `depth`


@dataclass(frozen=True, kw_only=True)
class Params(TrainingParams):
    train_order: int = param(
        1, choices=[1, 2, 3], help="1: neighbours are close. 2: nodes with the same neighbours are. 3: both, joined."
    )
    train_total_num: int = param(
        _ITERATIONS, ge=1, help="Iterations, each of max(500 x connected nodes, 2 x edges) samples."
    )
    samples: int | None = param(None, ge=1, le=10**15, help="The exact number of edge samples, instead of iterations.")
    learning_rate: float | None = param(
        None,
        gt=0,
        lt=1,
        help="The rate at the start. Left out: 0.0175, or up to 0.05 on less than the default budget;"
        " less from a warm start.",
    )
    depth: int = param(1, ge=1, le=40, help="Over 1, pairs come from walks of up to so many steps, not from edges.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.train_total_num > MAX_ITERATIONS:
            raise ParameterError(
                f"train_total_num counts iterations, and may be {MAX_ITERATIONS:,} at most;"
                f" for a number of edge samples, give samples: {self.train_total_num}",
                "train_total_num",
            )
        self.check_rates(self.learning_rate or _USUAL_RATE)


def line(graph: CSR, params: Params, job: Job) -> Vectors:
    """
    >>> triangles = CSR.from_edges(6, [0, 1, 2, 3, 4, 5], [1, 2, 0, 4, 5, 3])
    >>> vectors = line(triangles, Params(dimension=8), Job(1, lambda done, total: None, lambda text: None))
    >>> bool(vectors[0] @ vectors[1] > vectors[0] @ vectors[3])
    True
    """
    if (part := warm.gentleness(graph, job.start, job.notice)) == 1:
        _warn_of_too_few(graph, _samples(graph, params), job.notice)
    params = replace(params, learning_rate=params.first_rate(_rates(graph, params)[0], part))
    with training(job, params, _rates(graph, params)[0]) as workers:
        halves = _train(workers, graph, params, job)
        if params.train_order != 3:
            return halves[0]
        joined, faded = workers.vectors(graph.n, params.dimension), np.zeros(len(halves), np.int64)
    for rows in pieces(graph.n, _PIECE // params.dimension):
        parts = [half[rows] for half in halves]
        faded += [np.count_nonzero(to_unit_length(part, NEGLIGIBLE)[graph.connected[rows]]) for part in parts]
        joined[np.arange(rows.start, rows.stop)] = np.hstack(parts)
    for count in faded[faded > 0].tolist():
        job.notice(f"one half of the vector came out as zeros for {counted(count, 'node')} with edges")
    return joined


def _train(workers: Workers, graph: CSR, params: Params, job: Job) -> list[Vectors]:
    samples, parts = _samples(graph, params), _parts(params)
    pair_key, *model_keys = keys(params.seed, 5)
    blocks = cells.deal(graph.degrees, cells.block_count(graph.degrees))
    source: Corpus | cells.Pairs
    if walks := _walks(graph, params):
        # A walk that starts by degree stands on each node by degree at every step, as the ends of an edge do.
        starts = np.random.default_rng(pair_key).permutation(np.flatnonzero(graph.connected))
        source = Corpus(walker(graph, starts, pair_key, start_weights=graph.degrees[starts]), walks, job.threads)
    else:
        source = cells.edge_pairs(graph, blocks, pair_key)

    def train(part: int, order: int, dimension: int) -> Vectors:
        def report(done: float) -> None:
            job.progress(part * samples + int(done), len(parts) * samples)

        start = Start(dimension, 0.5 / dimension, model_keys[order - 1])
        trainer = Trainer(workers, blocks, start, shared=order == 1, given=_given(graph, params, job, order))
        lesson = Lesson(samples, params.neg_num, *_rates(graph, params), model_keys[order + 1])
        if isinstance(source, Corpus):
            source.teach(trainer, blocks, np.ones(graph.n), lesson, lambda share: report(share * samples))
        else:
            trainer.train(source, lesson, report)
        return trainer.finish()

    return [train(part, *model) for part, model in enumerate(parts)]


def _given(graph: CSR, params: Params, job: Job, order: int) -> NDArray[np.float32] | None:
    """A half was stored at unit length, and gets back about the length that training gives."""
    if job.start is None:
        return None
    if params.train_order != 3:
        return warm.completed(graph, job.start)
    half = warm.completed(graph, np.hsplit(job.start, [_parts(params)[0][1]])[order - 1])
    to_unit_length(half, NEGLIGIBLE)
    half *= _LENGTHS[order]
    return half


def estimate(graph: CSR, params: Params) -> Estimate:
    parts, result = _parts(params), 4 * graph.n * params.dimension
    remote = params.cluster is not None
    memory = footprint(graph, parts[0][1], shared=params.train_order == 1, walks=_walks(graph, params), remote=remote)
    if len(parts) > 1 and not remote:  # the first half waits for the second, and then both are joined
        memory += result
    return Estimate(memory + warm_bytes(graph, params), _samples(graph, params) * len(parts), "samples")


def on_cluster(graph: CSR, params: Params) -> WorkerEstimate:
    lesson, walks = Lesson(_samples(graph, params), params.neg_num, *_rates(graph, params), 0), _walks(graph, params)
    with workers_for(params.cluster, params.threads or 1) as workers:
        each = [
            demands(workers, graph, lesson, dimension, shared=order == 1, walks=walks) if graph.edges else (0, 0)
            for order, dimension in _parts(params)
        ]
    memories, moved = zip(*each, strict=True)
    return WorkerEstimate(workers.count, max(memories), workers.limit, sum(moved))


def resolve(graph: CSR, params: Params) -> Params:
    return replace(params, samples=_samples(graph, params) or None).with_rates(_rates(graph, params)[0])


def _iteration(graph: CSR) -> int:
    return max(_SAMPLES_PER_NODE * graph.connected_count, _SAMPLES_PER_EDGE * graph.edges)


def _samples(graph: CSR, params: Params) -> int:
    return params.samples or params.train_total_num * _iteration(graph)


def _rates(graph: CSR, params: Params) -> tuple[float, float]:
    """A short run needs longer steps to get anywhere; a long one ends better on short ones."""
    shortfall = _ITERATIONS * _iteration(graph) / max(_samples(graph, params), 1)
    first = params.learning_rate or round(min(_USUAL_RATE * max(shortfall, 1) ** 0.5, _HIGHEST_RATE), 4)
    return first, params.last_rate(first)


def _walks(graph: CSR, params: Params) -> Shape | None:
    """As many as it takes for each pair to be drawn once in each direction."""
    if params.depth == 1:
        return None
    one = Shape(1, max(_WALK_LENGTH, 2 * params.depth), params.depth)
    return replace(one, walks=math.ceil(_samples(graph, params) / (2 * one.pairs_per_walk)))


def _parts(params: Params) -> list[tuple[int, int]]:
    """The order and the dimension of each model to train."""
    if params.train_order != 3:
        return [(params.train_order, params.dimension)]
    halves = [(1, (params.dimension + 1) // 2), (2, params.dimension // 2)]
    return [(order, dimension) for order, dimension in halves if dimension]


def _warn_of_too_few(graph: CSR, samples: int, notice: Callable[[str], None]) -> None:
    if samples * _TOO_FEW < _iteration(graph):
        notice(
            f"{counted(samples, 'sample')}, or {samples / graph.edges:.3g} samples per edge, is too few to learn much;"
            f" the default for this graph is {_ITERATIONS * _iteration(graph):,}"
        )
    elif rare := np.count_nonzero(graph.degrees[graph.connected] * samples < graph.degrees.sum()):
        notice(f"{counted(int(rare), 'node')} may keep the random start: such light edges are drawn less than once")


LINE = Algorithm(
    "line", "Embeds nodes by first- or second-order proximity.", Params, line, estimate, resolve, on_cluster=on_cluster
)
