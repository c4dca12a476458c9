"""k nearest neighbours: the nodes whose vectors have the highest cosine with a node's vote on its label."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from graphalgo.algorithms import CSR, Algorithm, Estimate, Job, LabelParams, Needs, ParameterError, Table, Tables, param
from graphalgo.algorithms.interface import labels_in
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.search.measures import COSINE
from graphalgo.kernels.search.nearest import nearest_to


@dataclass(frozen=True, kw_only=True)
class Params(LabelParams):
    id: str | None = param(None, help="The `_id` of the node to classify.")
    node_id: int | None = param(None, aliases=["uuid"], help="The same, by `_uuid`.")
    top_k: int = param(10, ge=1, lt=2**63, help="How many of the nearest nodes vote.")

    def needs(self) -> Needs:
        if not (node := self.named("id", "node_id")):
            raise ParameterError("name the node to classify: id for its _id, or node_id for its _uuid")
        return replace(super().needs(), chosen=node, candidates=True)


def knn(graph: CSR, params: Params, job: Job) -> Tables:
    assert job.vectors and job.labels and job.chosen is not None
    if not job.vectors.present[job.chosen[0]]:
        raise ParameterError("the node to classify has no vector; algo(fold_in) can give it one")
    allowed = job.vectors.present if job.candidates is None else job.vectors.present & job.candidates
    candidates, size = np.flatnonzero(allowed).astype(np.int32), min(params.top_k, graph.n)
    with announcing_compilation(job.notice):
        nearest = nearest_to(job.chosen, job.vectors.values, job.vectors.lengths, COSINE, candidates, size, -np.inf)
    # Of labels that tie, a Counter gives the one that it met first.
    vote = Counter(label for node in nearest.second.tolist() for label in labels_in(job.labels[node])).most_common(1)
    if not vote:
        job.notice("none of the nearest nodes has a label; node_filter() can keep the vote to those that have")
    label, count = vote[0] if vote else (None, 0)
    return {
        "vote": {"attribute_value": [label], "count": [count]},
        "neighbours": {"node": nearest.second, "similarity": nearest.scores},
    }


KNN = Algorithm(
    "knn",
    "Labels a node by a vote of the nodes with the nearest vectors.",
    Params,
    knn,
    lambda graph, params: Estimate(16 * graph.n + 24 * min(params.top_k, graph.n), graph.n, "pairs"),
    tables=(
        Table("vote", {"attribute_value": "label", "count": "int64"}, line="{attribute_value}"),
        Table("neighbours", {"node": "node", "similarity": "double"}, line="{node},{similarity}"),
    ),
)
