"""Vectors for new nodes, from those of their neighbours.

The mean of a node's neighbours leans toward what all nodes share. So a linear map is fitted that takes this mean to the
node's own vector, on the nodes that have one, and the new nodes go through it.

Khodak, Saunshi, Liang, Ma, Stewart and Arora, 2018. A La Carte Embedding.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from graphalgo.algorithms import CSR, Algorithm, Estimate, GraphParams, Job, Needs, Tables, VectorParams, param
from graphalgo.algorithms.interface import EMBEDDING
from graphalgo.errors import counted

_EXAMPLES = 4096  # the most nodes that the map is fitted on
RIDGE = 0.1
POWER = 0.5


@dataclass(frozen=True, kw_only=True)
class Params(VectorParams, GraphParams):
    refill_zeros: bool = param(False, help="Also fold in the nodes whose vector is zeros, from when they had no edge.")

    def needs(self) -> Needs:
        return replace(super().needs(), edges="undirected")


def fold_in(graph: CSR, params: Params, job: Job) -> Tables:
    assert job.vectors
    known = job.vectors.lengths > 0
    new = np.flatnonzero(~(known if params.refill_zeros else job.vectors.present))
    if not params.refill_zeros and (stale := np.count_nonzero(job.vectors.present & ~known & graph.connected)):
        job.notice(f"kept the zeros of {counted(int(stale), 'node')} with edges; refill_zeros: true would replace them")
    if not len(new):
        job.notice("every node has a vector, so there is none to fold in")
        return {EMBEDDING.name: {"_uuid": new, "embedding_result": job.vectors.values[new].astype(np.float32)}}
    damped = graph.weights * graph.degrees[graph.indices] ** -POWER
    links = csr_array((damped, graph.indices, graph.indptr), shape=(graph.n, graph.n))
    units = job.vectors.units(slice(None))
    with threadpool_limits(1):  # for the same bytes on any number
        mapping = _fitted(links, units, known, np.random.default_rng(params.seed % 2**64))
        means = _spread(links, units, known)[new]
        vectors = _unit(means @ mapping)
    if lost := np.count_nonzero(~vectors.any(axis=1)):
        job.notice(f"gave zeros to {counted(int(lost), 'node')} with no path to a node that has a vector")
    usual = np.median(job.vectors.lengths[known]) if known.any() else 0
    return {EMBEDDING.name: {"_uuid": new, "embedding_result": (vectors * usual).astype(np.float32)}}


def _unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-300)


def _fitted(links, units, known, rng):
    old = np.flatnonzero(known)
    old = rng.choice(old, min(len(old), _EXAMPLES), replace=False)
    means = _unit(links[old] @ units)
    d = units.shape[1]
    ridge = (RIDGE * len(old) / d + 1) * np.eye(d)
    return np.linalg.solve(means.T @ means + ridge, means.T @ units[old] + ridge)


def _spread(links, units, known):
    done = known.copy()
    wave = np.flatnonzero(~known)
    wave = wave[links[wave] @ known > 0]
    while len(wave):
        rows = links[wave]
        units[wave], done[wave] = _unit(rows @ units), True
        wave = np.unique(rows.indices[~done[rows.indices]])
    return units


FOLD_IN = Algorithm(
    "fold_in",
    "Gives vectors to the nodes that have none, from their neighbours'.",
    Params,
    fold_in,
    lambda graph, params: Estimate(48 * graph.edges, graph.n, "nodes", 4 * graph.n),
    tables=(replace(EMBEDDING, fills=True),),
)
