"""Random walks, in rounds of one from each start. node2vec's kind remembers its last node, and p and q steer it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR, Algorithm, ChoiceParams, Estimate, GraphParams, Job, Walks, param
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.sampling import keys
from graphalgo.kernels.team import in_pieces
from graphalgo.kernels.walks import walk, walker, walker_bytes
from graphalgo.parameters import Checked

MAX_LENGTH, MAX_WALKS = 100_000, 10**9
_FIRST_BATCH, _LARGEST_BATCH = 2**12, 2**21  # steps; batches grow, so that the first rows come at once


@dataclass(frozen=True, kw_only=True)
class BiasParams(Checked):
    p: float = param(1.0, gt=0, help="A step back to the last node is weighted by 1 / p.")
    q: float = param(1.0, gt=0, help="A step to a node that is no neighbour of the last is weighted by 1 / q.")


@dataclass(frozen=True, kw_only=True)
class Params(ChoiceParams, GraphParams):
    walk_length: int = param(1, ge=1, le=MAX_LENGTH, help="The nodes in a walk, counting its start.")
    walk_num: int = param(1, ge=1, le=MAX_WALKS, help="The walks from each start.")


@dataclass(frozen=True, kw_only=True)
class BiasedParams(BiasParams, Params):
    pass


def random_walk(graph: CSR, params: Params, job: Job) -> Walks:
    """
    >>> walks = random_walk(CSR.from_edges(3, [0], [1]), Params(walk_length=3), Job(1, print, lambda text: None))
    >>> next(walks.make(range(walks.count))).tolist()
    [[0, 1, 0], [1, 0, 1], [2, -1, -1]]
    """
    starts = np.arange(graph.n) if job.chosen is None else job.chosen
    if params.walk_length == 1:
        job.notice("walk_length is 1, so each walk is only its start")
    bias = params if isinstance(params, BiasParams) else BiasParams()
    (key,) = keys(params.seed, 1)
    with announcing_compilation(job.notice):
        tables = walker(graph, starts, key, p=bias.p, q=bias.q)
        walk(0, 0, tables, 0, np.empty((0, 1), np.int32))  # compiles while the statement can still say so

    def make(numbers: range) -> Iterator[NDArray[np.int32]]:
        steps = _FIRST_BATCH
        while numbers:
            batch = numbers[: max(steps // params.walk_length, 1)]
            paths = np.empty((len(batch), params.walk_length), np.int32)
            in_pieces(job.threads, walk, len(batch), tables, batch.start, paths)
            yield paths
            numbers, steps = numbers[len(batch) :], min(4 * steps, _LARGEST_BATCH)

    return Walks(len(starts) * params.walk_num, make)


def estimate(graph: CSR, params: Params) -> Estimate:
    steps = params.chosen_count(graph.n) * params.walk_num * params.walk_length
    return Estimate(walker_bytes(graph) + 32 * min(steps, _LARGEST_BATCH), steps, "steps")


RANDOM_WALK = Algorithm("random_walk", "Walks along edges, chosen by weight.", Params, random_walk, estimate)
RANDOM_WALK_NODE2VEC = replace(
    RANDOM_WALK, name="random_walk_node2vec", summary="Walks that p and q steer near or far.", params=BiasedParams
)
