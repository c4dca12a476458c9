"""FastRP: random vectors, averaged over each node's neighbours again and again.

With A the adjacency matrix scaled so that its rows sum to 1, L = diag(degree^beta) and R sparse and random:
N_1 = A L R, N_i = A N_(i-1), and the result is the weighted sum of the N_i, each with its rows scaled to unit length.

Chen, Sultan, Tian, Chen and Skiena, 2019. Fast and Accurate Network Embeddings via Very Sparse Random Projection.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import CSR, Algorithm, EmbeddingParams, Estimate, FeatureParams, Job, ParameterError, param
from graphalgo.algorithms.teams import team_for
from graphalgo.kernels import markov, products
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.panels import Panel, panel, row_width
from graphalgo.kernels.sampling import generator

MAX_STEPS = 1000
_MOST_WEIGHT = 1e9
_RANGE = 1e14  # rows' scales stay between this and its inverse, so that float32 holds their squares


@dataclass(frozen=True, kw_only=True)
class Params(FeatureParams, EmbeddingParams):
    iterationWeights: tuple[float, ...] = param((0.0, 1.0, 1.0), help="The weight of each step in the result.")
    normalizationStrength: float = param(
        0.0, ge=-100, le=100, help="The power of its degree that scales a node's start. Negative values damp hubs."
    )
    propertyDimension: int | None = param(None, ge=1, help="How many of the last columns start from the features.")

    def __post_init__(self) -> None:
        super().__post_init__()
        weights = self.iterationWeights
        if len(weights) > MAX_STEPS or not any(weights) or not all(0 <= weight <= _MOST_WEIGHT for weight in weights):
            raise ParameterError(
                f"iterationWeights must be up to {MAX_STEPS:,} numbers from 0 to {_MOST_WEIGHT:,.0f}, and not all 0",
                "iterationWeights",
            )
        if bool(self.node_schema_property) != bool(self.propertyDimension):
            given = "propertyDimension" if self.propertyDimension else "node_schema_property"
            raise ParameterError("give both node_schema_property and propertyDimension, or neither", given)
        if (self.propertyDimension or 0) > self.dimension:
            raise ParameterError(f"propertyDimension must be at most dimension, {self.dimension}", "propertyDimension")


def fastrp(graph: CSR, params: Params, job: Job) -> NDArray[np.float32]:
    """
    >>> triangles = CSR.from_edges(6, [0, 1, 2, 3, 4, 5], [1, 2, 0, 4, 5, 3])
    >>> vectors = fastrp(triangles, Params(dimension=8), Job(1, lambda done, total: None, lambda text: None))
    >>> bool(vectors[0] @ vectors[1] > vectors[0] @ vectors[3])
    True
    """
    weights = np.trim_zeros(params.iterationWeights, "b")
    blocks = products.split(graph.indptr, graph.indices, markov.transitions(graph))
    last, new = start(graph, params, job.features), panel(graph.n, params.dimension)
    result = np.zeros((graph.n, params.dimension), np.float32)

    def step(weight: float, block: products.Block) -> None:
        products.multiply(block, last, new)
        if weight:
            rows = slice(block.first, block.first + len(block.indptr) - 1)
            made = new[rows, : params.dimension]
            lengths = np.sqrt(np.einsum("ij,ij->i", made, made))
            result[rows] += made * (weight / np.where(lengths > 0, lengths, np.inf))[:, None]

    with announcing_compilation(job.notice), team_for(job) as team:
        products.multiply(blocks[0], last, new)  # compiles here, where Ctrl-C is heard
        team.begin(len(weights))
        for weight in weights:
            team.map(partial(step, weight), blocks)
            last, new = new, last
    return result


def start(graph: CSR, params: Params, features: NDArray[np.float64] | None) -> Panel:
    """L R, times a constant. Each feature is first scaled to a mean square of 1, as the random columns have."""
    rng = generator(params.seed)
    powers = params.normalizationStrength * np.log(np.where(graph.connected, graph.degrees, graph.degrees.max()))
    scales = _RANGE * np.maximum(np.exp(powers - powers.max()), _RANGE**-2)
    level, random = panel(graph.n, params.dimension), params.dimension - (params.propertyDimension or 0)
    if random:
        _scatter(level, random, scales, rng)
    if features is not None and params.propertyDimension:
        mixing = np.zeros((features.shape[1], params.propertyDimension))
        _scatter(mixing, params.propertyDimension, np.full(len(mixing), len(mixing) ** -0.5), rng)
        for feature, row in zip(features.T, mixing, strict=True):
            if largest := np.abs(feature).max():
                bounded = feature / largest
                column = (bounded * scales / np.sqrt(np.mean(bounded**2))).astype(np.float32)
                level[:, random + np.flatnonzero(row)] += np.outer(column, row[row != 0].astype(np.float32))
    return level


def _scatter(matrix: NDArray[np.floating], columns: int, scales: NDArray[np.float64], rng: np.random.Generator) -> None:
    """Make each entry of the first columns +-sqrt(s) times its row's scale with the chance 1 / s, for s = sqrt(rows).

    A row that gets none is given one, or small components and chains of a large graph would come out as zeros.
    """
    size, s = len(matrix) * columns, math.sqrt(len(matrix))
    places = np.cumsum(rng.geometric(1 / s, int(size / s + 8 * math.sqrt(size / s) + 8))) - 1
    rows, at = np.divmod(places[places < size], columns)
    empty = np.flatnonzero(np.bincount(rows, minlength=len(matrix)) == 0)
    rows, at = np.concatenate([rows, empty]), np.concatenate([at, rng.integers(columns, size=len(empty))])
    matrix[rows, at] = rng.choice([-math.sqrt(s), math.sqrt(s)], len(rows)) * scales[rows]


def estimate(graph: CSR, params: Params) -> Estimate:
    panels = 4 * graph.n * (2 * row_width(params.dimension) + params.dimension)
    work = 2 * graph.edges * params.dimension * len(params.iterationWeights)
    return Estimate(max(8 * graph.edges + panels, 32 * graph.edges), work, "multiplications")


FASTRP = Algorithm("fastRP", "Embeds nodes by averaging random vectors over neighbours.", Params, fastrp, estimate)
