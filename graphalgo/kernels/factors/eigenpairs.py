"""The top eigenpairs of D^-½ A D^-½, by subspace iteration with a Chebyshev filter.

A connected graph has the eigenvalue 1 once, with a known vector, which is kept out of the search.

Zhou, Saad, Tiago and Chelikowsky, 2006. Self-consistent-field calculations using Chebyshev-filtered subspace iteration.
"""

import math

import numpy as np
from numpy.typing import NDArray

from graphalgo.graph import CSR
from graphalgo.kernels import markov
from graphalgo.kernels.factors import svd, tall
from graphalgo.kernels.panels import Panel, narrowed, panel
from graphalgo.kernels.products import product, split
from graphalgo.kernels.team import Team
from graphalgo.kernels.workers import Workers

SMALL = 256  # nodes, for `top_of_small`
SPARE = 32  # columns beyond those wanted
_GAIN = 2e4  # the most that one filter favours a direction; float32 still holds the others
_HIGHEST_DEGREE, _MOST_FILTERS = 50, 20
_SETTLED = 1e-3  # the change of any eigenvalue from one filter to the next, as a part of their distance from 1
_SMALLEST = 1e-4


def top(team: Workers, graph: CSR, count: int, key: int) -> tuple[NDArray[np.float64], Panel]:
    """A connected graph's largest `count` eigenvalues after 1, falling, and their unit vectors; only positive ones."""
    roots = np.sqrt(graph.degrees)
    values = graph.weights / graph.per_entry(roots) / roots[graph.indices]
    matrix = split(graph.indptr, graph.indices, values.astype(np.float32))
    width = svd.basis_width(graph.n, count + SPARE)
    basis, image = panel(graph.n, width), panel(graph.n, width)
    deflation, (part,) = _Deflation(graph, width), tall.cut(graph.indptr, width)

    def ritz_pairs() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        product(team, matrix, basis, image)
        found, axes = np.linalg.eigh(np.sum(svd.inner(team, basis, part, image), axis=0))
        return found[::-1], axes[:, ::-1]

    if width >= graph.n:
        np.fill_diagonal(basis, 1)
        deflation.apply(team, basis)
        found, axes = ritz_pairs()
    else:
        svd.randomise(team, basis, part, key)
        deflation.apply(team, basis)
        found = np.zeros(width)
        for _ in range(_MOST_FILTERS):
            basis, image = _filter(team, graph, values, max(found[-1], 0), basis, image)
            deflation.apply(team, basis)
            svd.orthonormalise(tall.Tall.around(team, [part], basis))
            before, (found, axes) = found, ritz_pairs()
            if np.abs(found.clip(0) - before.clip(0))[:count].max(initial=0) <= _SETTLED * (1 - found[count]):
                break
    found = found[:count][found[:count] > _SMALLEST]
    # From the image and not the basis: there a very light node's entries are as small as they should be.
    vectors = narrowed(basis, len(found))
    svd.transform(team, vectors, image, part, axes[:, : len(found)] / found)
    return found, vectors


def top_of_small(graph: CSR, count: int) -> tuple[NDArray[np.float64], Panel]:
    """The same, directly."""
    matrix, roots = np.zeros((graph.n, graph.n)), np.sqrt(graph.degrees)
    matrix[graph.per_entry(np.arange(graph.n)), graph.indices] = graph.weights
    matrix = matrix / roots / roots[:, None]
    found, axes = np.linalg.eigh(matrix - np.outer(roots, roots) / graph.degrees.sum())
    kept = np.flatnonzero(found > _SMALLEST)[::-1][:count]
    return found[kept], (matrix @ axes[:, kept] / found[kept]).astype(np.float32)


def _filter(
    team: Team, graph: CSR, values: NDArray[np.float64], cut: float, basis: Panel, spare: Panel
) -> tuple[Panel, Panel]:
    """Apply the polynomial that stays within ±1 from -1 to `cut`, and rises fastest above. Gives the panel that has
    the result, and the other."""
    radius, centre = (cut + 1) / 2, (cut - 1) / 2
    rise = math.acosh(max((1 - centre) / radius, 1 + 1e-9))
    doubled = split(*markov.with_diagonal(graph, values * (2 / radius), -2 * centre / radius))
    product(team, doubled, basis, spare)
    for degree in range(1, min(int(math.acosh(_GAIN) / rise), _HIGHEST_DEGREE)):
        product(team, doubled, spare, basis, basis, -2 if degree == 1 else -1)  # each is twice Chebyshev's
        basis, spare = spare, basis
    return spare, basis


class _Deflation:
    """Takes the eigenvector of 1 out of a panel."""

    def __init__(self, graph: CSR, width: int) -> None:
        vector = np.sqrt(graph.degrees / graph.degrees.sum()).astype(np.float32)
        self._gather = split(np.array([0, graph.n]), np.arange(graph.n, dtype=np.int32), vector)
        self._spread = split(np.arange(graph.n + 1), np.zeros(graph.n, np.int32), -vector)
        self._parts = panel(1, width)

    def apply(self, team: Team, basis: Panel) -> None:
        product(team, self._gather, basis, self._parts)
        product(team, self._spread, self._parts, basis, basis)
