"""k-means: each node joins its nearest centroid, each centroid moves to the mean of its nodes, and so on.

Lloyd, 1982. Least Squares Quantization in PCM.
Arthur and Vassilvitskii, 2007. k-means++: The Advantages of Careful Seeding.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import (
    CSR,
    Algorithm,
    Estimate,
    Job,
    Needs,
    ParameterError,
    Table,
    Tables,
    VectorParams,
    param,
)
from graphalgo.algorithms.teams import team_for
from graphalgo.errors import counted, quoted
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.sampling import generator
from graphalgo.kernels.search.centroids import MOST_CENTROIDS, cluster
from graphalgo.kernels.search.measures import COSINE, DISTANCE
from graphalgo.kernels.search.nearest import Nodes, Search

_USUAL_K = 8
_SAMPLE, _SAMPLE_PER_CLUSTER = 2000, 8  # the nodes among which starts are drawn


@dataclass(frozen=True, kw_only=True)
class Params(VectorParams):
    k: int | None = param(
        None, ge=1, le=MOST_CENTROIDS, help="How many clusters. Left out: one for each of start_ids, or 8."
    )
    loop_num: int = param(100, ge=1, le=10**9, aliases=["loop_number"], help="The most rounds.")
    start_ids: tuple[int, ...] | tuple[str, ...] | None = param(
        None, help="The nodes where the centroids start, by `_uuid` or `_id`. Left out: random ones, far apart."
    )
    distance_type: int = param(1, choices=[1, 2], help="1: Euclidean. 2: cosine.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.start_ids is not None and len(self.start_ids) != self.clusters:
            raise ParameterError(
                f"start_ids must name k nodes, {self.clusters:,}, not {len(self.start_ids):,}", "start_ids"
            )

    def needs(self) -> Needs:
        return replace(super().needs(), chosen=self.named("start_ids"))

    @property
    def clusters(self) -> int:
        return self.k or len(self.start_ids or ()) or _USUAL_K


def k_means(graph: CSR, params: Params, job: Job) -> Tables:
    assert job.vectors
    values, nodes = job.vectors.values, np.flatnonzero(job.vectors.present).astype(np.int32)
    if absent := graph.n - len(nodes):
        job.notice(f"left out {counted(absent, 'node')} with no vector")
    if (params.k or 0) > len(nodes):
        raise ParameterError(f"k is {params.k:,}, but only {counted(len(nodes), 'node')} can be clustered")
    if job.chosen is not None and params.start_ids and not (fit := job.vectors.present[job.chosen]).all():
        raise ParameterError(f"the node {quoted(params.start_ids[fit.argmin()])} of start_ids has no vector")
    if not len(nodes):
        return {"clusters": {"community": np.empty(0, np.int64), "uuids": []}}
    measure = DISTANCE if params.distance_type == 1 else COSINE
    with announcing_compilation(job.notice), team_for(job) as team:
        starts = _far_apart(values, measure, nodes, params) if job.chosen is None else job.chosen
        distinct = np.sort(np.unique(values[starts], axis=0, return_index=True)[1])  # the others stay empty
        labels, stable = cluster(team, values, measure, nodes, starts[distinct], params.loop_num)
    if not stable:
        job.notice(f"some nodes were still changing clusters after {counted(params.loop_num, 'round')}")
    communities, sizes = np.unique(labels, return_counts=True)
    members = np.split(nodes[np.argsort(labels, kind="stable")], np.cumsum(sizes)[:-1])
    return {"clusters": {"community": distinct[communities], "uuids": members}}


def _far_apart(values: NDArray[Any], measure: int, nodes: Nodes, params: Params) -> Nodes:
    """Each is drawn by its squared distance from those before; of a few draws, the one that covers most is kept."""
    rng, count = generator(params.seed), min(params.clusters, len(nodes))
    sample = rng.choice(nodes, min(_SAMPLE + _SAMPLE_PER_CLUSTER * count, len(nodes)), replace=False)
    search, starts = Search(values, measure, sample, 1, 1), list[int]()
    gaps, drawn = np.full(len(sample), np.inf), sample[:1]
    while True:
        after = np.minimum(gaps, (measure == COSINE) - search.scores(drawn))
        best = after.sum(axis=1).argmin()
        starts.append(drawn[best])
        if len(starts) == count or not (gaps := after[best]).any():
            return np.array(starts, np.int32)
        drawn = rng.choice(sample, 2 + int(np.log(count)), p=gaps / gaps.sum())


K_MEANS = Algorithm(
    "k_means",
    "Groups nodes into k clusters by their vectors.",
    Params,
    k_means,
    lambda graph, params: Estimate(
        32 * graph.n, graph.n * params.clusters * params.loop_num, "pairs", graph.n + 16 * min(params.clusters, graph.n)
    ),
    tables=(
        Table("clusters", {"community": "int64", "uuids": "nodes"}, line="{community}:{uuids}", stored="community"),
    ),
)
