"""Degree: how many edges each node has, or their summed weight. A self-loop counts once in and once out."""

from dataclasses import dataclass, replace

import numpy as np

from graphalgo.algorithms import CSR, Algorithm, ChoiceParams, Estimate, Job, Needs, Table, Tables, param


@dataclass(frozen=True, kw_only=True)
class Params(ChoiceParams):
    edge_schema_property: tuple[str, ...] = param((), help="The edge properties to sum. Left out: each edge counts 1.")
    direction: str | None = param(None, choices=["in", "out"], help="The edges to count. Left out: both kinds.")
    order: str | None = param(None, choices=["asc", "desc"], help="Sorts the rows by degree, before `limit`.")

    def needs(self) -> Needs:
        return replace(super().needs(), edges="directed", weights=self.named("edge_schema_property"))


def degree(graph: CSR, params: Params, job: Job) -> Tables:
    assert job.arcs
    source, target, weights = job.arcs
    ends = {"in": [target], "out": [source], None: [source, target]}[params.direction]
    nodes = np.arange(graph.n) if job.chosen is None else np.array(list(dict.fromkeys(job.chosen.tolist())), np.int32)
    degrees = np.sum([np.bincount(end, weights, graph.n)[nodes] for end in ends], axis=0)
    total = degrees.sum().item()
    if params.order:
        order = np.argsort(degrees if params.order == "asc" else -degrees, kind="stable")
        nodes, degrees = nodes[order], degrees[order]
    return {
        "degrees": {"_uuid": nodes, "degree": degrees},
        "totals": {"total_degree": [total], "average_degree": [total / len(nodes) if len(nodes) else None]},
    }


DEGREE = Algorithm(
    "degree",
    "Counts each node's edges, or sums their weights.",
    Params,
    degree,
    lambda graph, params: Estimate(48 * graph.n, params.chosen_count(graph.n), "nodes"),
    tables=(
        Table("degrees", {"_uuid": "node", "degree": "double"}, line="{_uuid},{degree}", stored="degree", otherwise=0),
        Table("totals", {"total_degree": "double", "average_degree": "double"}, statistics=True),
    ),
)
