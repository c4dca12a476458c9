"""Spectral propagation: a filter on the graph's spectrum, applied to each column of an embedding.

Zhang, Dong, Wang, Tang and Ding, 2019. ProNE: Fast and Scalable Network Representation Learning.
"""

import numpy as np

from graphalgo.graph import CSR
from graphalgo.kernels import markov
from graphalgo.kernels.factors import svd
from graphalgo.kernels.factors.tall import Tall
from graphalgo.kernels.panels import Panel, panel
from graphalgo.kernels.products import Rows, product, split
from graphalgo.kernels.team import Team

PANELS = 3
_MU, _THETA = 0.2, 0.5
_DEGREE = 5  # the filter is so smooth that this polynomial is within 0.001 of it; ProNE's own has degree 18
_POINTS = np.cos(np.pi * (np.arange(_DEGREE + 1) + 0.5) / (_DEGREE + 1))  # Chebyshev's


def propagate(graph: CSR, vectors: Tall) -> Tall:
    """(A + I) g(P) vectors, where P is the walk on A + I, and g(x) = 1 - exp(θ - θ (1 - μ - x)² / 2).

    Each row of A is first scaled to a mean weight of 1, so that the weights' unit does not matter.
    """
    sizes = np.diff(graph.indptr) + 1.0
    walk = markov.with_diagonal(graph, markov.transitions(graph) * graph.per_entry(1 - 1 / sizes), 1 / sizes)
    vectors.workers.begin(passes=_DEGREE + 7)
    return vectors.by_columns(_filter, vectors.workers.put(walk), panels=PANELS, passes=_DEGREE + 2)


def _filter(team: Team, vectors: Panel, walk: Rows) -> Panel:
    highest, *lower = np.polyfit(_POINTS, 1 - np.exp(_THETA - _THETA * (1 - _MU - _POINTS) ** 2 / 2), _DEGREE)
    steps, here, spares = split(*walk), vectors, [panel(*vectors.shape, zeroed=False) for _ in range(2)]
    for coefficient in [*lower, 0]:  # Horner's rule
        product(team, steps, here, spares[0], vectors, coefficient / highest)
        here, spares = spares[0], spares[::-1]
    svd.scale_rows(team, here, highest * np.diff(walk.indptr))
    return here
