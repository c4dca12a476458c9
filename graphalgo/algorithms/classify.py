"""Node classification, as the DeepWalk and NetSMF papers judge vectors.

A random share of the labelled nodes trains one logistic regression for each label, on vectors of unit length. Each
other node is given as many of its likeliest labels as it truly has.

Tang and Liu, 2009. Relational Learning via Latent Social Dimensions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphalgo.algorithms import (
    CSR,
    Algorithm,
    Estimate,
    Job,
    LabelParams,
    Needs,
    ParameterError,
    StoredVectors,
    Table,
    Tables,
    param,
)
from graphalgo.algorithms.interface import Columns, labels_in
from graphalgo.algorithms.teams import team_for
from graphalgo.errors import counted, quoted
from graphalgo.kernels.cuts import pieces
from graphalgo.kernels.logistic import Regression, logits, probabilities
from graphalgo.kernels.sampling import generator
from graphalgo.kernels.team import Team

MAX_LABELS = 10_000
_TOGETHER = 16  # the most labels that are fitted at once
_SCORES = 1 << 18  # in a block of nodes
_MEASURES = ("micro_f1", "macro_f1", "baseline_micro_f1", "baseline_macro_f1")

Nodes = NDArray[np.intp]


@dataclass(frozen=True, kw_only=True)
class Params(LabelParams):
    train_ratio: tuple[float, ...] = param(
        (0.5,), help="The share of the labelled nodes to learn from, or a list of shares, each of which gets a row."
    )
    splits: int = param(3, ge=1, le=1000, help="How many random splits are averaged.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.train_ratio or not all(0 < ratio < 1 for ratio in self.train_ratio):
            raise ParameterError("train_ratio must be above 0 and below 1, or a list of such numbers", "train_ratio")

    def needs(self) -> Needs:
        return replace(super().needs(), ids=True)


@dataclass(frozen=True)
class _Examples:
    vectors: StoredVectors
    names: list[Any]  # of the labels
    truth: csr_array  # a row for each node, and a column for each label
    team: Team

    def fit(self, nodes: Nodes) -> NDArray[np.float64]:
        regression, truth = Regression(self.vectors.units(nodes)), self.truth[nodes].tocsc()
        groups = pieces(len(self.names), min(-(-len(self.names) // 4), _TOGETHER))
        weights = np.hstack(
            self.team.map(lambda some: regression.fit(truth[:, some].toarray(), self.team.advance), groups)
        )
        weights[-1, np.diff(truth.indptr) == 0] = -np.inf  # a label that it has never seen
        return weights

    def blocks(self, nodes: Nodes) -> list[Nodes]:
        return [nodes[piece] for piece in pieces(len(nodes), _SCORES // max(len(self.names), 64))]


def classify(graph: CSR, params: Params, job: Job) -> Tables:
    assert job.vectors and job.labels is not None and job.ids is not None
    names, truth = _truth(job.labels, params)
    # In the order of their ids, so that a seed splits them alike however they were loaded.
    labelled = np.array(sorted(np.flatnonzero(np.diff(truth.indptr)).tolist(), key=job.ids.__getitem__))
    if absent := np.count_nonzero(~job.vectors.present[labelled]):
        job.notice(f"took zeros for {counted(int(absent), 'labelled node')} with no vector")
    made = {}
    with team_for(job) as team:
        team.begin(2 * len(params.train_ratio) * params.splits + 2 * ("predictions" in job.wanted))
        examples = _Examples(job.vectors, names, truth, team)
        if "scores" in job.wanted:
            means = [_mean_scores(examples, labelled, ratio, params) for ratio in params.train_ratio]
            made["scores"] = {"train_ratio": params.train_ratio, **dict(zip(_MEASURES, np.array(means).T, strict=True))}
        if "predictions" in job.wanted:
            several = isinstance(job.labels[labelled[0]], list)
            made["predictions"] = dict(_predictions(examples, labelled, job, several=several))
    return made


def _truth(values: Sequence[Any], params: Params) -> tuple[list[Any], csr_array]:
    own = [() if value is None else labels_in(value) for value in values]
    names = sorted({label for labels in own for label in labels}, key=str)
    if not 2 <= len(names) <= MAX_LABELS:
        raise ParameterError(
            f"{quoted(params.label)} has {counted(len(names), 'distinct value')}; classify needs 2 to {MAX_LABELS:,}"
        )
    column = {name: at for at, name in enumerate(names)}
    indices, indptr = [column[label] for labels in own for label in labels], np.cumsum([0, *map(len, own)])
    return names, csr_array((np.ones(len(indices), bool), indices, indptr), shape=(len(own), len(names)))


def _mean_scores(examples: _Examples, labelled: Nodes, ratio: float, params: Params) -> NDArray[np.float64]:
    if not (count := int(ratio * len(labelled))):
        raise ParameterError(f"train_ratio {ratio} of {counted(len(labelled), 'labelled node')} is none to learn from")
    orders = (generator(params.seed + split) for split in range(params.splits))
    splits = (np.split(rng.permutation(labelled), [count]) for rng in orders)
    return np.array(np.mean([_scores(examples, *split) for split in splits], axis=0))


def _scores(examples: _Examples, known: Nodes, hidden: Nodes) -> list[float]:
    """The baseline ranks the labels of every node by how many of the known nodes have them."""
    weights, popularity = examples.fit(known), examples.truth[known].sum(axis=0)

    def tally(nodes: Nodes) -> NDArray[np.int64]:
        truth = examples.truth[nodes].toarray()
        scores = logits(examples.vectors.units(nodes), weights), popularity[None]
        guesses = [(-one).argsort(axis=1, kind="stable").argsort(axis=1) < truth.sum(axis=1)[:, None] for one in scores]
        return np.array([[2 * (guess & truth).sum(axis=0), guess.sum(axis=0) + truth.sum(axis=0)] for guess in guesses])

    tallies = np.sum(examples.team.map(tally, examples.blocks(hidden)), axis=0)
    return [f1 for hits, tries in tallies for f1 in (hits.sum() / tries.sum(), np.mean(hits / tries.clip(1)))]


def _predictions(examples: _Examples, labelled: Nodes, job: Job, *, several: bool) -> Columns:
    """The likeliest label. If nodes may have `several`, a list of it and of all that are more likely than not."""
    unlabelled = np.diff(examples.truth.indptr) == 0
    nodes, weights = np.flatnonzero(unlabelled & (examples.vectors.lengths > 0)), examples.fit(labelled)
    if blank := np.count_nonzero(unlabelled) - len(nodes):
        job.notice(f"predicted nothing for {counted(int(blank), 'node')} with no vector, or one of zeros")
    elif not len(nodes):
        job.notice("every node has a label, so there is none to predict")

    def predict(some: Nodes) -> list[tuple[Any, float]]:
        chances = probabilities(logits(examples.vectors.units(some), weights))
        orders, counts = (-chances).argsort(axis=1, kind="stable"), (chances > 0.5).sum(axis=1).clip(1)
        lists = ([examples.names[at] for at in order[:count]] for order, count in zip(orders, counts, strict=True))
        return list(zip(lists if several else (one[0] for one in lists), chances.max(axis=1).tolist(), strict=True))

    rows = [row for block in examples.team.map(predict, examples.blocks(nodes)) for row in block]
    return {"_uuid": nodes, "label": [label for label, _ in rows], "probability": [chance for _, chance in rows]}


CLASSIFY = Algorithm(
    "classify",
    "Scores how well vectors predict labels, and labels the nodes that have none.",
    Params,
    classify,
    lambda graph, params: Estimate(200 * graph.n, len(params.train_ratio) * params.splits, "splits", 4 * graph.n),
    tables=(
        Table("scores", dict.fromkeys(["train_ratio", *_MEASURES], "double"), statistics=True),
        Table(
            "predictions",
            {"_uuid": "node", "label": "label", "probability": "double"},
            line="{_uuid},{label}",
            stored="label",
            fills=True,
        ),
    ),
)
