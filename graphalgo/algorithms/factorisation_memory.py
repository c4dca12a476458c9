"""The memory that NetMF and NetSMF take, in this process and on a cluster."""

from typing import NamedTuple

from graphalgo.algorithms import CSR, Estimate, WorkerEstimate
from graphalgo.algorithms.matrices import MatrixParams
from graphalgo.cluster import workers_for
from graphalgo.kernels.factors import strips, svd, tall
from graphalgo.kernels.factors.propagation import PANELS
from graphalgo.kernels.panels import row_width
from graphalgo.kernels.simd import LINE


class Footprint(NamedTuple):
    """A matrix's bytes."""

    kept: int
    building: int  # the most that is held while it is made, itself included
    shared: int = 0  # what each worker needs in order to make its part
    whole: bool = False  # one worker has it all


def exact_footprint(graph: CSR, params: MatrixParams) -> Footprint:
    n, arcs = graph.connected_count, 2 * graph.edges
    if params.window == 1:
        return Footprint(4 * arcs, 32 * arcs)
    kept, scratch = 4 * strips.floats(n), 8 * n * strips.WALKED * min(params.threads or 1, n // strips.SIDE + 1)
    return Footprint(kept, max(kept + 4 * arcs + scratch, 20 * arcs), 12 * arcs + 8 * n, whole=True)


def estimate_exact(graph: CSR, params: MatrixParams) -> Estimate:
    entries = 2 * graph.edges if params.window == 1 else strips.floats(graph.connected_count)
    return Estimate(peak(graph, params, exact_footprint(graph, params)), entries, "entries")


def peak(graph: CSR, params: MatrixParams, matrix: Footprint) -> int:
    """The most bytes that `factorisation.embed` holds at once in this process."""
    n, arcs, result = graph.connected_count, 2 * graph.edges, 4 * graph.n * params.dimension
    if not n:
        return result
    width = svd.search_width(n, params.dimension)
    vectors, scratch = 4 * n * width, svd.scratch(n, width, params.threads or 1)
    if params.cluster is not None:  # it prepares what the workers share, and then takes a part or two at a time
        preparing = max(2 * matrix.shared, 32 * arcs if params.window == 1 else 22 * arcs)
        return 12 * arcs + 32 * n + scratch + max(preparing, min(result, 2 * tall.LARGEST_PART))
    phases = [matrix.building, matrix.kept + 2 * vectors + scratch, vectors + result]
    if params.propagate:  # while its matrix is made, and while it is used
        phases += [vectors + 22 * arcs, vectors + 8 * arcs + 8 * n * min(row_width(params.dimension), width) + scratch]
    return 12 * arcs + 32 * n + max(phases)  # with the renumbered graph


def worker_estimate(graph: CSR, params: MatrixParams, matrix: Footprint) -> WorkerEstimate:
    """docs/cluster.md explains the sums."""
    n = max(graph.connected_count, 1)
    width = svd.search_width(n, params.dimension)
    basis, vectors = 4 * n * width, 4 * n * min(row_width(params.dimension), width)
    walk = _walk_bytes(graph) * params.propagate
    with workers_for(params.cluster, params.threads or 1) as workers:
        holders = 1 if matrix.whole else min(workers.count, tall.share_count(n, width))
        strip_count = 1 if matrix.whole else len(tall.strips(workers, width, 4 * n))
    spare = workers.count > 1
    product = basis * (max(holders - 1, spare) + (spare and strip_count > 1))
    moved = svd.product_count(n, width) * product + spare * vectors + matrix.shared * max(holders - 1, spare)
    if params.propagate:
        moved += 2 * vectors * (workers.count - 1) // workers.count + walk * (workers.count - 1)
    factorising = (matrix.kept + basis * (2 + spare)) // holders + basis // strip_count
    filtering = vectors * (1 + spare) // holders + (PANELS + 1) * vectors // min(workers.count, width // LINE) + walk
    memory = matrix.shared + max(factorising, filtering * params.propagate)
    return WorkerEstimate(workers.count, memory, workers.limit, moved)


def least_on_worker(graph: CSR, params: MatrixParams) -> int:
    """The bytes that a worker cannot spill, with the narrowest strips."""
    strip = 4 * LINE * graph.connected_count
    return _walk_bytes(graph) + strip * (PANELS + 1 if params.propagate else 1)


def _walk_bytes(graph: CSR) -> int:
    return 16 * (graph.edges + graph.connected_count)
