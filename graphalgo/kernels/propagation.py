"""Spectral propagation: a filter on the graph's spectrum, applied to each column of an embedding.

Zhang, Dong, Wang, Tang and Ding, 2019. ProNE: Fast and Scalable Network Representation Learning.
"""

import numpy as np

from graphalgo.graph import CSR
from graphalgo.kernels import chain, svd
from graphalgo.kernels.panels import Panel, panel
from graphalgo.kernels.products import product
from graphalgo.kernels.team import Team

_MU, _THETA = 0.2, 0.5
_DEGREE = 5  # the filter is so smooth that this polynomial is within 0.001 of it; ProNE's own has degree 18


def propagate(team: Team, graph: CSR, vectors: Panel) -> Panel:
    """(A + I) g(P) vectors, where P is the walk on A + I, and g(x) = 1 - exp(θ - θ (1 - μ - x)² / 2).

    Each row of A is first scaled to a mean weight of 1, so that the weights' unit does not matter.
    """
    sizes = np.diff(graph.indptr) + 1.0
    steps = chain.with_diagonal(graph, chain.transitions(graph) * chain.along_edges(graph, 1 - 1 / sizes), 1 / sizes)
    points = np.cos(np.pi * (np.arange(_DEGREE + 1) + 0.5) / (_DEGREE + 1))  # Chebyshev's
    highest, *lower = np.polyfit(points, 1 - np.exp(_THETA - _THETA * (1 - _MU - points) ** 2 / 2), _DEGREE)
    here, spares = vectors, [panel(*vectors.shape), panel(*vectors.shape)]
    team.begin(passes=_DEGREE + 5)
    for coefficient in [*lower, 0]:  # Horner's rule
        product(team, steps, here, spares[0], vectors, coefficient / highest)
        here, spares = spares[0], spares[::-1]
    svd.scale_rows(team, here, highest * sizes)
    return here
