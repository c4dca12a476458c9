"""The graph as algorithms see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

WEIGHT = "weight"  # the edge property that loading fills, and that algorithms read unless told otherwise

T = TypeVar("T", bound=np.generic)


@dataclass(frozen=True)
class CSR:
    """An undirected weighted graph on nodes 0..n-1, as a symmetric sparse matrix with read-only arrays.

    The neighbours of u are `indices[indptr[u]:indptr[u + 1]]`, ascending, without repeats. Only walks see
    loops, which stand once. Weights are positive and finite.
    """

    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    weights: NDArray[np.float64]
    loops: int = 0

    def __post_init__(self) -> None:
        for array in (self.indptr, self.indices, self.weights):
            array.flags.writeable = False  # one projection may serve many runs

    @classmethod
    def from_edges(cls, n: int, source: ArrayLike, target: ArrayLike, weights: ArrayLike = 1.0) -> Self:
        """Build from edges in either direction. Parallel edges are summed.

        >>> graph = CSR.from_edges(3, [0, 1, 1], [1, 0, 2], [1, 2, 4])
        >>> graph.edges, graph.degrees.tolist()
        (2, [3.0, 7.0, 4.0])
        """
        from scipy.sparse import coo_array

        u, v = np.asarray(source, np.int32), np.asarray(target, np.int32)
        w = np.broadcast_to(np.asarray(weights, np.float64), u.shape)
        if loops := len(np.unique(u[u == v])):
            w = np.where(u == v, w / 2, w)  # the sum below counts the diagonal twice
        upper = coo_array((w, (np.minimum(u, v), np.maximum(u, v))), shape=(n, n)).tocsr()
        both = upper + upper.T
        return cls(both.indptr.astype(np.int64), both.indices.astype(np.int32, copy=False), both.data, loops)

    @property
    def n(self) -> int:
        return len(self.indptr) - 1

    @property
    def edges(self) -> int:
        """How many pairs of nodes are joined."""
        return (len(self.indices) + self.loops) // 2

    @cached_property
    def connected(self) -> NDArray[np.bool_]:
        """Which nodes have an edge."""
        return np.diff(self.indptr) > 0

    @property
    def connected_count(self) -> int:
        return int(np.count_nonzero(self.connected))

    @cached_property
    def degrees(self) -> NDArray[np.float64]:
        """The summed weight of each node's edges."""
        return self.per_node(np.add)

    @cached_property
    def weighted(self) -> bool:
        """Whether the edges differ in weight."""
        return bool(len(self.weights) and self.weights.min() < self.weights.max())

    def to_scipy(self) -> Any:
        """A `csr_array` that shares the weights."""
        from scipy.sparse import csr_array

        return csr_array((self.weights, self.indices, self.indptr), shape=(self.n, self.n))

    def per_entry(self, of_nodes: NDArray[T]) -> NDArray[T]:
        """Each node's value, once for each entry in its row."""
        return np.repeat(of_nodes, np.diff(self.indptr))

    def per_node(self, combine: np.ufunc) -> NDArray[np.float64]:
        """The weights of each node's edges, combined; 0 if it has none."""
        combined = np.zeros(self.n)
        combined[self.connected] = combine.reduceat(self.weights, self.indptr[:-1][self.connected])
        return combined
