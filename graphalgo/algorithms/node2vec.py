"""DeepWalk and node2vec: word2vec's skip-gram, with random walks for sentences. DeepWalk is the case p = q = 1.

Perozzi, Al-Rfou and Skiena, 2014. DeepWalk: Online Learning of Social Representations.
Grover and Leskovec, 2016. node2vec: Scalable Feature Learning for Networks.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR, Algorithm, ChoiceParams, Estimate, Job, ParameterError, param, warm
from graphalgo.algorithms.random_walk import MAX_LENGTH, MAX_WALKS, BiasParams
from graphalgo.algorithms.training import TrainingParams, footprint, training, warm_bytes
from graphalgo.errors import counted
from graphalgo.kernels.sampling import keys
from graphalgo.kernels.skipgram import cells
from graphalgo.kernels.skipgram.corpus import Corpus, Shape
from graphalgo.kernels.skipgram.schedule import Lesson, Start
from graphalgo.kernels.skipgram.trainer import Trainer
from graphalgo.kernels.spool import Vectors
from graphalgo.kernels.walks import walker
from graphalgo.kernels.workers import Workers

_USUAL_RATE, _USUAL_ALPHA = 0.025, 0.001
_START_LENGTH = 0.2  # from word2vec's far shorter vectors, a good part of a single pass goes to growing them
_LARGEST_WALK = 1_000_000  # one thread cuts a walk into pairs, and does not stop for Ctrl-C
_LEAST_TRAINING = 10  # samples per node times the rate; below this the vectors are mostly their random start
_COUNTING = 20  # about how many times longer it takes to learn from a walk than to make it


@dataclass(frozen=True, kw_only=True)
class Params(BiasParams, ChoiceParams, TrainingParams):
    walk_length: int = param(80, ge=2, le=MAX_LENGTH, help="The nodes in a walk, counting its start.")
    walk_num: int = param(10, ge=1, le=MAX_WALKS, help="The walks from each node.")
    window_size: int = param(10, ge=1, le=1000, help="The farthest that two nodes of a pair are apart in a walk.")
    loop_num: int = param(1, ge=1, le=100_000, aliases=["loop_number"], help="Passes over the walks.")
    min_frequency: int = param(0, help="A node that the walks visit fewer times is left out, and gets zeros.")
    sub_sample_alpha: float | None = param(
        None,
        gt=-np.inf,
        lt=np.inf,
        help="Nodes with a share of the visits well above this are thinned; 0 or less for none."
        " Left out: 0.001, or 1 / connected nodes if that is more.",
    )
    buffer_size: int | None = param(None, help="Accepted, and without effect: walks are made as they are needed.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_rates(self.learning_rate or _USUAL_RATE)
        if self.walk_length * min(self.window_size, self.walk_length) > _LARGEST_WALK:
            raise ParameterError(f"walk_length times window_size may be {_LARGEST_WALK:,} at most", "window_size")


def node2vec(graph: CSR, params: Params, job: Job) -> Vectors:
    """
    >>> triangles = CSR.from_edges(6, [0, 1, 2, 3, 4, 5], [1, 2, 0, 4, 5, 3])
    >>> vectors = node2vec(triangles, Params(dimension=8), Job(1, lambda done, total: None, lambda text: None))
    >>> bool(vectors[0] @ vectors[1] > vectors[0] @ vectors[3])
    True
    """
    rate = params.first_rate(_USUAL_RATE, warm.gentleness(graph, job.start, job.notice))
    with training(job, params, rate) as workers:
        return _train(workers, graph, params, job, rate)


def _train(workers: Workers, graph: CSR, params: Params, job: Job, rate: float) -> Vectors:
    order_key, walk_key, start_key, lesson_key = keys(params.seed, 4)
    starts = np.arange(graph.n) if job.chosen is None else job.chosen
    starts = np.random.default_rng(order_key).permutation(starts[graph.connected[starts]])
    if not len(starts):
        return np.zeros((graph.n, params.dimension), np.float32)
    shape = Shape(len(starts) * params.walk_num, params.walk_length, params.window_size)
    whole = Lesson(shape.samples * params.loop_num, params.neg_num, rate, params.last_rate(rate), lesson_key)

    def report(loop: int, share: float) -> None:
        done = (1 + _COUNTING * (loop + share)) / (1 + _COUNTING * params.loop_num)
        job.progress(int(done * whole.samples), whole.samples)

    corpus = Corpus(walker(graph, starts, walk_key, p=params.p, q=params.q), shape, job.threads)
    visits = corpus.visits(lambda walks: report(0, (walks / shape.walks - 1) / _COUNTING))
    kept = _chances_of_staying(visits, _alpha(graph, params)) * (visits >= params.min_frequency)
    kept[visits * kept < 1] = 0
    if rare := np.count_nonzero(graph.connected & (kept == 0)):
        job.notice(f"the walks visit {counted(int(rare), 'node')} too seldom to learn from")
    if not kept.any():
        return np.zeros((graph.n, params.dimension), np.float32)
    blocks = cells.deal(visits * kept, cells.block_count(visits * kept), visits)
    start = Start(params.dimension, _START_LENGTH * (3 / params.dimension) ** 0.5, start_key)
    trainer = Trainer(
        workers, blocks, start, shared=False, given=None if job.start is None else warm.completed(graph, job.start)
    )
    samples = 0
    for loop in range(params.loop_num):
        lesson = whole.portion(loop, loop + 1, params.loop_num)
        samples += corpus.teach(trainer, blocks, kept, lesson, partial(report, loop), every_pair=True)
    if (each := samples / np.count_nonzero(kept)) * rate < _LEAST_TRAINING and job.start is None:
        job.notice(
            f"{each:,.0f} samples per node is too few to learn much at this learning_rate;"
            " the defaults give about 8,000. Raise walk_num, walk_length or loop_num"
        )
    del corpus
    return trainer.finish()


def estimate(graph: CSR, params: Params) -> Estimate:
    starts = params.chosen_count(graph.connected_count)
    shape = Shape(starts * params.walk_num, params.walk_length, params.window_size)
    memory = footprint(graph, params.dimension, shared=False, walks=shape) + warm_bytes(graph, params)
    return Estimate(memory, shape.samples * params.loop_num, "samples")


def resolve(graph: CSR, params: Params) -> Params:
    return replace(params, sub_sample_alpha=_alpha(graph, params)).with_rates(_USUAL_RATE)


def _alpha(graph: CSR, params: Params) -> float:
    """On a small graph every node has over a thousandth of the visits, and the usual value would thin them all."""
    if params.sub_sample_alpha is not None:
        return params.sub_sample_alpha
    return max(_USUAL_ALPHA, 1 / max(graph.connected_count, 1))


def _chances_of_staying(visits: NDArray[np.int64], alpha: float) -> NDArray[np.float64]:
    ratio = (min(alpha, 1) if alpha > 0 else 1) * visits.sum() / np.maximum(visits, 1)
    return np.where(visits > 0, np.minimum(np.sqrt(ratio) + ratio, 1), 0)


DEEPWALK = Algorithm("deepwalk", "Embeds nodes by their random walks.", Params, node2vec, estimate, resolve)
NODE2VEC = replace(DEEPWALK, name="node2vec", summary="Embeds nodes by walks that p and q steer near or far.")
