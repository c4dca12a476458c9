"""Link prediction: hide some edges, embed the rest, and see if the vectors tell the hidden edges from absent ones.

The graph has one edge for each pair of nodes that are joined, so hiding it hides all parallel and reverse copies.

Grover and Leskovec, 2016. node2vec: Scalable Feature Learning for Networks.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import (
    CSR,
    Algorithm,
    AlgorithmError,
    EmbeddingParams,
    Estimate,
    Job,
    Needs,
    ParameterError,
    RunParams,
    Table,
    Tables,
    param,
    registry,
)
from graphalgo.algorithms.embedding import check_cluster, embed
from graphalgo.algorithms.interface import NEGLIGIBLE
from graphalgo.algorithms.teams import team_for
from graphalgo.errors import QueryError, counted
from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.logistic import Regression, logits
from graphalgo.kernels.panels import to_unit_length
from graphalgo.kernels.sampling import generator
from graphalgo.kernels.search.overlaps import count_common
from graphalgo.kernels.team import Team

_EXAMPLES = 20_000  # the most edges that the classifier learns from
_BLOCK = 4096  # pairs
_DENSE = 4  # with fewer pairs than so many for each edge, the absent ones are listed, not drawn

Keys = NDArray[np.int64]  # pairs of nodes u < v, as u * n + v


@dataclass(frozen=True, kw_only=True)
class Params(RunParams):
    algorithm: str = param("netsmf", help="The embedding to judge.")
    params: dict[str, object] | None = param(None, help="Its parameters.")
    test_ratio: float = param(0.2, gt=0, lt=1, help="The share of the edges to hide.")
    score: str = param(
        "learned",
        choices=["learned", "cosine", "dot"],
        help="How two vectors score a pair. `learned` is a logistic regression on their elementwise product.",
    )

    def embedding(self) -> tuple[Algorithm[Any], EmbeddingParams]:
        try:
            algorithm = registry.load(self.algorithm)
        except QueryError as error:
            raise ParameterError(error.message, "algorithm") from None
        if not algorithm.embeds:
            raise ParameterError(f"{algorithm.name} is no embedding", "algorithm")
        try:
            params = algorithm.params.from_map({"seed": self.seed, "threads": self.threads, **(self.params or {})})
            check_cluster(algorithm, params)
        except ParameterError as error:
            raise ParameterError(f"in the params of {algorithm.name}: {error.message}", "params") from None
        if params.needs().start:
            raise ParameterError("stored vectors may have seen the hidden edges, so leave out warm_start", "params")
        return algorithm, params

    def needs(self) -> Needs:
        return self.embedding()[1].needs()


def predict_links(graph: CSR, params: Params, job: Job) -> Tables:
    if graph.edges < 2:
        raise AlgorithmError(f"predict_links needs at least 2 edges, and the graph has {counted(graph.edges, 'edge')}")
    rng = generator(params.seed, 1)  # apart from the embedding's own draws
    source = graph.per_entry(np.arange(graph.n))
    upper = source < graph.indices
    edges, weights = (source * graph.n + graph.indices)[upper], graph.weights[upper]
    hidden = rng.permutation(len(edges)) < min(max(round(params.test_ratio * len(edges)), 1), len(edges) - 1)
    pairs, joined = _beside_absent(graph.n, edges[hidden], edges, rng)
    rest = CSR.from_edges(graph.n, *np.divmod(edges[~hidden], graph.n), weights[~hidden])
    if cut_off := np.count_nonzero(graph.connected & ~rest.connected):
        job.notice(f"all the edges of {counted(int(cut_off), 'node')} are hidden, so they have zeros")

    algorithm, inner = params.embedding()
    vectors = np.asarray(embed(algorithm, rest, algorithm.resolve(rest, inner), job))
    with announcing_compilation(job.notice), team_for(job, 2) as team:
        team.begin(1)
        scores = _scores(team, vectors, pairs, edges[~hidden], params.score, rng)
        team.begin(1)
        common = _common_neighbours(team, rest, pairs)
    row = *ranking_scores(scores, joined), *ranking_scores(common, joined), int(hidden.sum())
    return {"scores": {name: [value] for name, value in zip(_SCORES.columns, row, strict=True)}}


def _beside_absent(n: int, some: Keys, edges: Keys, rng: np.random.Generator) -> tuple[Keys, NDArray[np.bool_]]:
    """`some` edges, then as many random pairs that are none of the ascending `edges`; and which are the former."""

    def absent(keys: Keys) -> Keys:
        return keys.compress(edges[np.searchsorted(edges, keys).clip(max=len(edges) - 1)] != keys)

    if n * (n - 1) // 2 <= _DENSE * len(edges):
        found = absent(np.flatnonzero(np.triu(np.ones((n, n), bool), 1)))
    else:
        found = np.empty(0, np.int64)
        while len(found) < len(some):
            low, high = np.sort(rng.integers(n, size=(2, len(some) + 16)), axis=0)
            found = np.sort(np.concatenate([found, (low * n + high)[low < high]]))
            found = absent(found[np.diff(found, prepend=-1) > 0])
    if not len(found):
        raise AlgorithmError("every two nodes are joined, so there is no absent edge to tell the hidden ones from")
    pairs = np.concatenate([some, rng.permutation(found)[: len(some)]])
    return pairs, np.arange(len(pairs)) < len(some)


def _scores(
    team: Team, vectors: NDArray[np.float32], pairs: Keys, seen: Keys, score: str, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Nothing here knows which edges are hidden: `seen` are the others."""
    n, dimension = vectors.shape

    def products(keys: Keys) -> Any:
        return vectors[keys // n] * vectors[keys % n]

    if score == "cosine":
        to_unit_length(vectors, NEGLIGIBLE)
    weights = np.append(np.ones(dimension), 0)[:, None]
    if score == "learned":
        examples, joined = _beside_absent(n, rng.choice(seen, min(len(seen), _EXAMPLES), replace=False), seen, rng)
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors).mean()) or 1
        weights = Regression(products(examples)).fit(joined[:, None])
    return np.concatenate(
        team.map(lambda some: logits(products(pairs[some]), weights)[:, 0], pieces(len(pairs), _BLOCK))
    )


def _common_neighbours(team: Team, graph: CSR, pairs: Keys) -> NDArray[np.int64]:
    (first, second), counts = np.divmod(pairs, graph.n), np.empty(len(pairs), np.int64)

    def count(some: slice) -> None:
        count_common(graph.indptr, graph.indices, first[some], second[some], counts[some])

    count(slice(0))  # compiles here, where Ctrl-C is heard
    team.map(count, pieces(len(pairs), _BLOCK))
    return counts


def ranking_scores(scores: NDArray[Any], joined: NDArray[np.bool_]) -> tuple[float, float]:
    """The area under the ROC curve, and the average precision. Pairs that tie are taken together.

    >>> ranking_scores(np.array([2, 1, 1, 0]), np.array([True, True, False, False]))[0]
    0.875
    """
    levels, level = np.unique(-scores, return_inverse=True)
    hits, misses = (np.bincount(level[kind], minlength=len(levels)) for kind in (joined, ~joined))
    found = np.cumsum(hits)
    area = (misses * (found - hits / 2)).sum() / (hits.sum() * misses.sum())
    return float(area), float((hits * (found / np.cumsum(hits + misses))).sum() / hits.sum())


def estimate(graph: CSR, params: Params) -> Estimate:
    algorithm, inner = params.embedding()
    training = algorithm.estimate(graph, algorithm.resolve(graph, inner))
    judging = 4 * inner.dimension * (graph.n + 8 * min(graph.edges, _EXAMPLES)) + 24 * inner.dimension**2
    return Estimate(max(training.memory, judging) + 100 * graph.edges, training.work, training.unit)


_SCORES = Table(
    "scores",
    {
        **dict.fromkeys(["auc", "average_precision", "baseline_auc", "baseline_average_precision"], "double"),
        "test_edges": "int64",
    },
    line="{auc},{average_precision},{baseline_auc},{baseline_average_precision},{test_edges}",
    statistics=True,
)
PREDICT_LINKS = Algorithm(
    "predict_links",
    "Scores how well an embedding finds edges that were hidden from it.",
    Params,
    predict_links,
    estimate,
    tables=(_SCORES,),
)
