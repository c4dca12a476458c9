"""NetSMF: U√Σ of a sparse estimate, from random walks, of the matrix that matrices.py states.

Qiu, Dong, Ma, Li, Wang, Wang and Tang, 2019. NetSMF: Large-Scale Network Embedding as Sparse Matrix Factorization.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from graphalgo.algorithms import (
    CSR,
    Algorithm,
    Estimate,
    Job,
    ParameterError,
    WorkerEstimate,
    factorisation,
    matrices,
    param,
)
from graphalgo.algorithms.factorisation_memory import Footprint, estimate_exact, exact_footprint, peak, worker_estimate
from graphalgo.algorithms.matrices import PROPAGATE_HELP, MatrixParams
from graphalgo.errors import counted
from graphalgo.kernels.factors import sparsifier
from graphalgo.kernels.factors.svd import Matrix
from graphalgo.kernels.spool import Vectors
from graphalgo.kernels.team import MOST_THREADS
from graphalgo.kernels.workers import Workers

MAX_SAMPLES = 10**15

# The exact matrix is the better buy on small graphs, and on larger ones the denser they are.
_SMALL, _NODES_PER_DEGREE, _LARGEST_EXACT = 4096, 256, 16_384
_MOST_EXACT_WORK = 10**11  # nodes x edges x window
# Sparse graphs need few rounds, and dense ones many.
_FEWEST_SAMPLES, _MOST_SAMPLES, _DEGREE_PER_ROUND = 2 * 10**7, 10**9, 3
_MOST_ROOM = 1 << 28  # entries


@dataclass(frozen=True, kw_only=True)
class Params(MatrixParams):
    propagate: bool = param(True, help=PROPAGATE_HELP)
    rounds: int | None = param(
        None,
        ge=1,
        le=MAX_SAMPLES,
        help="Draw rounds x window x edges path samples. Left out: chosen from the graph, or the matrix is exact.",
    )
    samples: int | None = param(None, ge=1, le=MAX_SAMPLES, help="The number of path samples, instead of rounds.")


def netsmf(graph: CSR, params: Params, job: Job) -> Vectors:
    """
    >>> triangles = CSR.from_edges(6, [0, 1, 2, 3, 4, 5], [1, 2, 0, 4, 5, 3])
    >>> vectors = netsmf(triangles, Params(dimension=2, rounds=100), Job(1, lambda done, total: None, lambda text: 0))
    >>> round(float(vectors[0] @ vectors[1]), 2), round(abs(float(vectors[0] @ vectors[3])), 2)
    (1.0, 0.0)
    """
    samples = resolve(graph, params).samples

    def build(workers: Workers, linked: CSR, components: object, key: int) -> Matrix:
        if not samples:
            job.notice("the matrix is exact, since that is cheap here; give rounds to sample it")
            return matrices.exact(workers, linked, params)
        counts = sparsifier.walk_counts(linked, samples, params.window)
        least = ", and a walk from every node" if 2 * samples < linked.n * params.window else ""
        rounds = samples / params.window / graph.edges
        job.notice(f"drawing {counted(samples, 'path sample')} (rounds: {rounds:g}){least}")
        walks = sparsifier.plan(linked, counts, params.window, params.neg_num, key)
        parts, shared = matrices.parts(workers, linked, params, int(walks.room.sum())), workers.put(walks)
        workers.begin(passes=1)
        return matrices.sparse(parts, workers.run(sparsifier.sample, [(shared, part) for part in parts]))

    return factorisation.embed(graph, params, job, build, samples or estimate_exact(graph, params).work)


def resolve(graph: CSR, params: Params) -> Params:
    """`samples` is left empty where the matrix will be exact."""
    if params.samples or not graph.edges or (not params.rounds and _prefers_exact(graph, params.window)):
        return params
    rounds = params.rounds or _rounds(graph, params.window)
    samples = rounds * params.window * graph.edges
    if samples > MAX_SAMPLES:
        raise ParameterError(
            f"rounds x window x edges is {samples:.3g}, and may be {MAX_SAMPLES:.0e} at most", "rounds"
        )
    return replace(params, rounds=rounds, samples=samples)


def _prefers_exact(graph: CSR, window: int) -> bool:
    n = graph.connected_count
    largest = min(max(_SMALL, _NODES_PER_DEGREE * 2 * graph.edges / n), _LARGEST_EXACT)
    return window == 1 or (n <= largest and n * graph.edges * window <= _MOST_EXACT_WORK)


def _rounds(graph: CSR, window: int) -> int:
    one, degree = window * graph.edges, 2 * graph.edges / graph.connected_count
    rounds = max(min(int(degree / _DEGREE_PER_ROUND), _MOST_SAMPLES // one), _FEWEST_SAMPLES // one, 1)

    def room() -> int:
        return int(sparsifier.most_entries(sparsifier.walk_counts(graph, rounds * one, window), window).sum())

    while rounds > 1 and room() > _MOST_ROOM:
        rounds = rounds * 3 // 4
    return rounds


def estimate(graph: CSR, params: Params) -> Estimate:
    params = _in_effect(graph, params)
    if not params.samples:
        return estimate_exact(graph, params)
    return Estimate(peak(graph, params, _footprint(graph, params, params.samples)), params.samples, "path samples")


def on_cluster(graph: CSR, params: Params) -> WorkerEstimate:
    params = _in_effect(graph, params)
    footprint = _footprint(graph, params, params.samples) if params.samples else exact_footprint(graph, params)
    return worker_estimate(graph, params, footprint)


def _in_effect(graph: CSR, params: Params) -> Params:
    """Those of the matrix that will be factorised."""
    params = resolve(graph, params)
    if not graph.edges or (params.samples and matrices.is_empty(graph, params)):
        return replace(params, window=1, rounds=None, samples=None)
    return params


def _footprint(graph: CSR, params: Params, samples: int) -> Footprint:
    counts, n = sparsifier.walk_counts(graph, samples, params.window), graph.connected_count
    kept = 8 * sparsifier.entries(graph, counts, params.window, params.neg_num) + 8 * n
    tables = 16 * graph.edges * graph.weighted
    # Each node has a count of walks, a room and a rarity, and two counters on every thread.
    building = tables + max(kept, tables) + n * (28 + 8 * min(params.threads or 1, MOST_THREADS))
    return Footprint(kept, building, shared=8 * graph.edges + tables + 28 * n)


def smaller(graph: CSR, params: Params) -> Iterator[tuple[str, int]]:
    """Fewer rounds, and then one round with fewer dimensions."""
    if not graph.edges or (params.window == 1 and not params.samples):
        return
    instead = "" if params.rounds or not params.samples else " in place of samples"
    most, one = _rounds(graph, params.window), params.window * graph.edges
    for rounds in [*(most // 3**power for power in range(most.bit_length()) if most // 3**power > 1), 1]:
        yield f"rounds: {rounds}{instead}", peak(graph, params, _footprint(graph, params, rounds * one))
    dimension, footprint = params.dimension, _footprint(graph, params, one)
    while dimension := dimension // 2:
        memory = peak(graph, replace(params, dimension=dimension), footprint)
        yield f"rounds: 1{instead}, dimension: {dimension}", memory


NETSMF = Algorithm(
    "netsmf",
    "Factorises a sparse sample of DeepWalk's matrix.",
    Params,
    netsmf,
    estimate,
    resolve,
    smaller=smaller,
    on_cluster=on_cluster,
)
