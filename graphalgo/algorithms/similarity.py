"""Similarity: how alike nodes are, by their vectors or by their neighbours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphalgo.algorithms import (
    CSR,
    Algorithm,
    ChoiceParams,
    Estimate,
    Job,
    Named,
    Needs,
    ParameterError,
    Table,
    Tables,
    VectorParams,
    param,
)
from graphalgo.algorithms.teams import team_for
from graphalgo.errors import counted
from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.jit import announcing_compilation
from graphalgo.kernels.search.measures import COSINE, DISTANCE, PEARSON
from graphalgo.kernels.search.nearest import Advance, Nodes, Search, nearest_to
from graphalgo.kernels.search.overlaps import Overlaps
from graphalgo.kernels.search.ranking import Pairs

_MEASURES = {"cosine": COSINE, "pearson": PEARSON, "euclidean": DISTANCE, "euclideanDistance": DISTANCE}
_SETS = ("jaccard", "overlap")
_USUAL_TOP = 10
_BLOCK, _BLOCK_PAIRS = 256, 1 << 19  # the most nodes in a block, and the most pairs that it keeps
_ALONE = 1 << 25  # a search that costs less is over before threads would help
_ABOVE_ZERO = float(np.finfo(np.float64).tiny)


@dataclass(frozen=True, kw_only=True)
class Params(ChoiceParams, VectorParams):
    ids2: tuple[str, ...] | None = param(None, help="A second group, by `_id`: each of the first meets each of these.")
    uuids2: tuple[int, ...] | None = param(None, help="The same, by `_uuid`.")
    type: str = param("cosine", choices=[*_MEASURES, *_SETS], help="The measure. The last two compare neighbours.")
    edge_weight_property: tuple[str, ...] = param((), help="The edges' weight, for jaccard and overlap.")
    top_limit: int | None = param(
        None, ge=-1, lt=2**63, help="The most rows for each node; -1 for all. Left out: all with `ids`, or else 10."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        unused = "node_schema_property" if self.type in _SETS else "edge_weight_property"
        if getattr(self, unused):
            compared = "neighbours" if self.type in _SETS else "vectors"
            raise ParameterError(f"{self.type} compares {compared}, so it takes no {unused}", unused)

    def needs(self) -> Needs:
        needs = replace(super().needs(), others=self.named("ids2", "uuids2"), candidates=True)
        if self.type not in _SETS:
            return needs
        weights = Named("edge_weight_property", self.edge_weight_property)
        return replace(needs, edges="undirected", weights=weights, vectors=None)

    def kept(self, candidates: int) -> int:
        """The most rows that one node can have."""
        top = self.top_limit
        if self.named("ids2", "uuids2"):
            return candidates
        if top is None:
            top = -1 if self.named("ids", "uuids") else _USUAL_TOP
        return min(most for most in (top, self.limit, candidates) if most >= 0)


def similarity(graph: CSR, params: Params, job: Job) -> Tables:
    nodes, candidates = _groups(graph, job)
    size = params.kept(len(candidates))
    if job.others is not None and params.top_limit not in (None, -1):
        job.notice("top_limit does not apply to a second group; use `order by` and `limit`")
    found = [Pairs(nodes[:0], nodes[:0], np.empty(0))]
    if size and len(nodes):
        with announcing_compilation(job.notice):
            found += _search(graph, params, job, nodes, candidates, size)
    first, second, scores = map(np.concatenate, zip(*found, strict=True))
    if _MEASURES.get(params.type) == DISTANCE:
        scores = np.sqrt(np.abs(scores))
    scores = 1 / (1 + scores) if params.type == "euclidean" else scores
    return {"pairs": {"node1": first, "node2": second, "similarity": scores}}


def _groups(graph: CSR, job: Job) -> tuple[Nodes, Nodes]:
    """The nodes that are asked about, and those that they meet."""
    everyone = np.arange(graph.n, dtype=np.int32)
    nodes, candidates = (everyone if group is None else group for group in (job.chosen, job.others))
    if job.candidates is not None:
        candidates = candidates[job.candidates[candidates]]
    if job.vectors is None or (present := job.vectors.present).all():
        return nodes, candidates
    named = nodes if job.others is None else np.union1d(nodes, candidates)
    if absent := np.count_nonzero(~present[named]):
        job.notice(f"left out {counted(int(absent), 'node')} with no vector")
    return nodes[present[nodes]], candidates[present[candidates]]


def _search(graph: CSR, params: Params, job: Job, nodes: Nodes, candidates: Nodes, size: int) -> list[Pairs]:
    search: Search | Overlaps
    floor = -np.inf if _MEASURES.get(params.type) == DISTANCE else _ABOVE_ZERO
    if job.vectors and len(nodes) == 1 and job.others is None:
        return [
            nearest_to(nodes, job.vectors.values, job.vectors.lengths, _MEASURES[params.type], candidates, size, floor)
        ]
    if job.vectors:
        search = Search(job.vectors.values, _MEASURES[params.type], candidates, len(nodes), size)
    else:
        sets = graph if params.edge_weight_property else replace(graph, weights=np.ones(len(graph.indices)))
        search = Overlaps(sets, candidates, jaccard=params.type == "jaccard")

    def compare(some: Nodes, advance: Advance) -> Pairs:
        if job.others is None:
            return search.best(some, size, floor, advance)
        first, second = np.repeat(some, len(candidates)), np.tile(candidates, len(some))
        distinct = first != second
        return Pairs(first[distinct], second[distinct], search.scores(some).ravel()[distinct])

    blocks = [nodes[piece] for piece in pieces(len(nodes), min(max(_BLOCK_PAIRS // size, 1), _BLOCK))]
    if len(blocks) == 1 and search.cost(nodes) < _ALONE:
        return [compare(nodes, lambda done: None)]
    compare(nodes[:1], lambda done: None)  # compiles here, where Ctrl-C is heard
    return _until_limit(job, compare, blocks, params.limit)


def _until_limit(
    job: Job, compare: Callable[[Nodes, Advance], Pairs], blocks: Sequence[Nodes], limit: int
) -> list[Pairs]:
    found, rows, waves = list[Pairs](), 0, pieces(len(blocks), len(blocks) if limit < 0 else 2 * job.threads)
    with team_for(job) as team:
        team.begin(len(waves))
        for wave in waves:
            found += team.map(lambda block: compare(block, team.advance), blocks[wave])
            rows += sum(len(pairs.first) for pairs in found[wave])
            if 0 <= limit <= rows:
                break
    return found


def estimate(graph: CSR, params: Params) -> Estimate:
    second = params.named("ids2", "uuids2")
    asked, candidates = params.chosen_count(graph.n), len(second.names) if second else graph.n
    rows = asked * params.kept(candidates)
    if params.type in _SETS and not second:
        rows = min(rows, int((np.diff(graph.indptr) ** 2).sum()))
    if params.limit >= 0:
        rows = min(rows, params.limit + 2 * (params.threads or 1) * max(_BLOCK_PAIRS, candidates))
    scratch = 8 * len(graph.indices) + 20 * graph.n * (params.threads or 1) if params.type in _SETS else 0
    return Estimate(48 * rows + scratch, asked * candidates, "pairs", vectors=candidates if asked > 1 else 0)


SIMILARITY = Algorithm(
    "similarity",
    "Finds the most alike nodes, or compares given ones.",
    Params,
    similarity,
    estimate,
    smaller=lambda graph, params: [
        (f"top_limit: {_USUAL_TOP}", estimate(graph, replace(params, top_limit=_USUAL_TOP)).memory)
    ],
    tables=(
        Table("pairs", {"node1": "node", "node2": "node", "similarity": "double"}, line="{node1},{node2},{similarity}"),
    ),
)
