"""A third party's algorithm."""

from dataclasses import dataclass

import numpy as np

from graphalgo.algorithms import Algorithm, EmbeddingParams, Estimate, param


@dataclass(frozen=True, kw_only=True)
class Params(EmbeddingParams):
    scale: float = param(1.0, gt=0, help="Multiplies every value.")


def powers(graph, params, job):
    return params.scale * graph.degrees[:, None] ** np.arange(params.dimension)


def estimate(graph, params):
    return Estimate(memory=8 * graph.n * params.dimension, work=graph.n, unit="nodes")


POWERS = Algorithm("powers", "The powers of each node's degree.", Params, powers, estimate)
