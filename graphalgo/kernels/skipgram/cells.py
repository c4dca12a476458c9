"""Deals the nodes into blocks and the edges into cells, with the tables that draw from each."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphalgo.graph import CSR
from graphalgo.kernels.jit import kernel
from graphalgo.kernels.sampling import alias_tables, below, mix

NOISE_POWER = 0.75
_MOST_BLOCKS = 128


class Blocks(NamedTuple):
    """The nodes that have an edge, renumbered as rows so that each block is contiguous."""

    rows: NDArray[np.int32]  # of each node; -1 if it has no edge
    bounds: NDArray[np.int64]
    by_degree: NDArray[np.int64]  # an alias table for each block
    by_noise: NDArray[np.int64]
    shares: NDArray[np.float64]  # [i, j]: the chance that a node is from block i and its negative from block j
    crowding: float  # the largest share of its block's draws that one node gets


class Pairs(NamedTuple):
    """Pairs of rows to attract. Cell i * blocks + j, with i <= j, has those between blocks i and j."""

    ends: NDArray[np.int32]  # two for each pair; the first is in the lower block
    bounds: NDArray[np.int64]
    by_weight: NDArray[np.int64]  # an alias table for each cell
    shares: NDArray[np.float64]  # [i, j]: the chance that a pair runs from block i to block j


def block_count(degrees: NDArray[np.float64]) -> int:
    """A power of two that depends on the graph alone. Half as many threads can work at once.

    Blocks that are too small cost quality, and a hub's block holds the others up, so beyond the four that two
    threads need there are no more than either allows.
    """
    nodes = np.count_nonzero(degrees)
    if nodes < 512:
        return 1
    most = min((nodes / 1700) ** 2, np.sqrt(nodes) / 3, degrees.sum() / degrees.max() / 2, _MOST_BLOCKS)
    return 1 << int(np.log2(max(most, 4)))


def deal(degrees: NDArray[np.float64], count: int, visits: NDArray[np.int64] | None = None) -> Blocks:
    """Like cards, heaviest first and back and forth, so that the blocks weigh about the same.

    Negatives are drawn by a power of the degrees, or of the `visits` if those are given.
    """
    nodes = np.flatnonzero(degrees)
    nodes = nodes[np.argsort(-degrees[nodes], kind="stable")]
    seat = np.arange(len(nodes)) % (2 * count)
    block = np.minimum(seat, 2 * count - 1 - seat).astype(np.uint16)
    nodes = nodes[np.argsort(block, kind="stable")]
    bounds = np.concatenate([[0], np.cumsum(np.bincount(block))])
    rows = np.full(len(degrees), -1, np.int32)
    rows[nodes] = np.arange(len(nodes))
    mass = np.maximum(degrees[nodes] / degrees.max(), np.finfo(float).tiny)
    noise: NDArray[np.float64] = (mass if visits is None else visits[nodes].astype(np.float64)) ** NOISE_POWER
    block_mass, block_noise = np.add.reduceat(mass, bounds[:-1]), np.add.reduceat(noise, bounds[:-1])
    shares = np.outer(block_mass / mass.sum(), block_noise / noise.sum())
    tables = alias_tables(mass, bounds), alias_tables(noise, bounds)
    return Blocks(rows, bounds, *tables, shares, float(1 / block_mass[0]))


def seats(blocks: Blocks) -> NDArray[np.int32]:
    """Each node's row and block."""
    block_of_row = np.repeat(np.arange(len(blocks.shares), dtype=np.int32), np.diff(blocks.bounds))
    return np.stack([blocks.rows, block_of_row[blocks.rows]], axis=1)


def shares(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    """`Pairs.shares`, from the weight in each cell."""
    both: NDArray[np.float64] = (totals + totals.T) / (2 * totals.sum())
    return both


def edge_pairs(graph: CSR, blocks: Blocks, key: int) -> Pairs:
    """Each edge once, to be drawn in either direction."""
    count, seated = len(blocks.shares), seats(blocks)
    bounds, filled = np.zeros((2, count * count + 1), np.int64)
    ends, weights, totals = np.empty(2 * graph.edges, np.int32), np.empty(graph.edges), np.zeros((count, count))
    _sort_into_cells(graph.indptr, graph.indices, graph.weights, seated, key, bounds, filled, ends, weights, totals)
    return Pairs(ends, bounds, alias_tables(weights, bounds), shares(totals))


@kernel
def _sort_into_cells(
    indptr: NDArray[np.int64],
    indices: NDArray[np.int32],
    values: NDArray[np.float64],
    seats: NDArray[np.int32],  # each node's row and block
    key: int,
    bounds: NDArray[np.int64],
    filled: NDArray[np.int64],
    ends: NDArray[np.int32],
    weights: NDArray[np.float64],
    totals: NDArray[np.float64],
) -> None:
    count = len(totals)
    for placing in range(2):  # the first pass counts
        for u in range(len(indptr) - 1):
            for edge in range(indptr[u], indptr[u + 1]):
                v = indices[edge]
                if v > u:
                    break
                i, j = min(seats[u, 1], seats[v, 1]), max(seats[u, 1], seats[v, 1])
                cell = i * count + j
                if not placing:
                    bounds[cell + 1] += 1
                    continue
                slot = bounds[cell] + filled[cell]
                filled[cell] += 1
                # Within one block the order is arbitrary, or the heavier end would always come first.
                swap = mix(key, ~edge) & 1 if i == j else np.int64(seats[u, 1] > seats[v, 1])
                ends[2 * slot + swap], ends[2 * slot + 1 - swap] = seats[u, 0], seats[v, 0]
                weights[slot] = values[edge]
                totals[i, j] += values[edge]
        for cell in range(0 if placing else count * count):
            bounds[cell + 1] += bounds[cell]
    for cell in range(count * count):
        for slot in range(bounds[cell], bounds[cell + 1]):
            other = bounds[cell] + below(slot - bounds[cell] + 1, mix(key, slot))
            weights[slot], weights[other] = weights[other], weights[slot]
            for end in range(2):
                ends[2 * slot + end], ends[2 * other + end] = ends[2 * other + end], ends[2 * slot + end]
