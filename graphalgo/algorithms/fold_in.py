"""Vectors for new nodes, from those of their neighbours.

The mean of a node's neighbours leans toward what all nodes share. So a linear map is fitted that takes this mean to the
node's own vector, on the nodes that have one, and the new nodes go through it.

Khodak, Saunshi, Liang, Ma, Stewart and Arora, 2018. A La Carte Embedding.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphalgo.algorithms import (
    CSR,
    Algorithm,
    Estimate,
    GraphParams,
    Job,
    Needs,
    StoredVectors,
    Tables,
    VectorParams,
    param,
)
from graphalgo.algorithms.interface import EMBEDDING
from graphalgo.errors import counted
from graphalgo.kernels.panels import to_unit_length
from graphalgo.kernels.sampling import generator
from graphalgo.kernels.team import SERIAL_BLAS

_EXAMPLES = 512  # the map is fitted on so many nodes, and a few more for each dimension
_RIDGE = 0.1  # how firmly the map is held to the identity, relative to what the examples say of a typical direction
_DAMPING = 1 / 3  # a neighbour counts by its edge's weight over this power of its degree

Rows = NDArray[np.floating]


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
    vectors = np.zeros((len(new), job.vectors.values.shape[1]), np.float32)
    if not len(new):
        job.notice("every node has a vector, so there is none to fold in")
    elif known.any():
        with SERIAL_BLAS.kept():  # for the same bytes on any number
            mapping = _fitted(graph, job.vectors, generator(params.seed))
            directions = _unit(_spread(graph, job.vectors, job)[np.searchsorted(np.flatnonzero(~known), new)] @ mapping)
        vectors[:] = directions * np.median(job.vectors.lengths[known])
    if lost := np.count_nonzero(~vectors.any(axis=1)):
        job.notice(f"gave zeros to {counted(int(lost), 'node')} with no path to a node that has a vector")
    return {EMBEDDING.name: {"_uuid": new, "embedding_result": vectors}}


def _unit(rows: Rows) -> Rows:
    to_unit_length(rows, float(np.finfo(rows.dtype).tiny))
    return rows


def _links(graph: CSR, nodes: NDArray[np.intp]) -> csr_array:
    """A row for each of the nodes, with how much each of its neighbours counts. It sums to 1."""
    rows = graph.to_scipy()[nodes]
    rows.data *= graph.degrees[rows.indices] ** -_DAMPING
    rows.data /= np.repeat(rows.sum(axis=1), np.diff(rows.indptr))
    return rows


def _sums(links: csr_array, vectors: StoredVectors) -> Rows:
    """Of the neighbours' directions."""
    lengths = vectors.lengths[links.indices]
    shares = (links.data / np.where(lengths > 0, lengths, np.inf)).astype(vectors.values.dtype)
    return np.array(csr_array((shares, links.indices, links.indptr), shape=links.shape) @ vectors.values, np.float64)


def _fitted(graph: CSR, vectors: StoredVectors, rng: np.random.Generator) -> Rows:
    old = np.flatnonzero(vectors.lengths)
    old = rng.choice(old, min(len(old), _EXAMPLES + 4 * vectors.values.shape[1]), replace=False)
    means = _unit(_sums(_links(graph, old), vectors))
    ridge = (1 + _RIDGE * len(old) / means.shape[1]) * np.eye(means.shape[1])
    return np.linalg.solve(means.T @ means + ridge, means.T @ vectors.units(old) + ridge)


def _spread(graph: CSR, vectors: StoredVectors, job: Job) -> Rows:
    """A mean for each node with no direction. Those with only such neighbours are reached in waves from the rest."""
    blank = np.flatnonzero(vectors.lengths == 0)
    links = _links(graph, blank)
    direct, among = _sums(links, vectors), links[:, blank]
    means = _unit(direct.copy())
    done = np.count_nonzero(means, axis=1) > 0
    wave, count = among[np.flatnonzero(done)], np.count_nonzero(done)
    while len(nodes := np.unique(wave.indices[~done[wave.indices]])):
        wave, count = among[nodes], count + len(nodes)
        means[nodes], done[nodes] = _unit(wave @ means), True
        job.progress(int(count), len(blank))
    return _unit(direct + among @ means)  # now that all have one, they heed each other too


FOLD_IN = Algorithm(
    "fold_in",
    "Gives vectors to the nodes that have none, from their neighbours'.",
    Params,
    fold_in,
    lambda graph, params: Estimate(48 * graph.edges, graph.n, "nodes", graph.n),
    tables=(replace(EMBEDDING, fills=True),),
)
