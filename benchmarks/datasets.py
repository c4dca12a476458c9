"""Labelled graphs, and the papers' way of scoring vectors on them. The tests use these too."""

import csv
import gzip
import os
import warnings
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from graphalgo.graph import CSR

DATA = Path(os.environ.get("GRAPHALGO_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()


@dataclass(frozen=True)
class Dataset:
    """A folder with edges.tsv (_from, _to and perhaps weight) and labels.tsv (_id, label), gzipped or not."""

    folder: Path

    @property
    def edges(self):
        return self._file("edges")

    def rows(self, name):
        path = self._file(name)
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            yield from csv.DictReader(file, delimiter="\t")

    @cached_property
    def labels(self):
        labels = defaultdict(set)
        for row in self.rows("labels"):
            labels[row["_id"]].add(row["label"])
        return dict(sorted(labels.items()))

    def micro_f1(self, vectors, splits=3):
        return self.f1(vectors, 0.5, splits)[0]

    def f1(self, vectors, share, splits=3):
        """Micro and macro, in percent. A share of the labelled nodes train one logistic regression for each label, on
        unit vectors. Each other node is then given as many of its likeliest labels as it truly has."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.metrics import f1_score
        from sklearn.multiclass import OneVsRestClassifier
        from sklearn.preprocessing import MultiLabelBinarizer, normalize

        absent = np.zeros(len(next(iter(vectors.values()))))
        features = normalize(np.array([vectors.get(node, absent) for node in self.labels], float))
        truth = MultiLabelBinarizer().fit_transform(self.labels.values())
        scores = []
        for seed in range(splits):
            order = np.random.default_rng(seed).permutation(len(truth))
            known, hidden = np.split(order, [int(share * len(order))])
            with warnings.catch_warnings(action="ignore"):  # a rare label may be absent from a split
                model = OneVsRestClassifier(LogisticRegression(solver="liblinear")).fit(features[known], truth[known])
            ranks = np.argsort(np.argsort(-model.predict_proba(features[hidden]), axis=1), axis=1)
            guesses = ranks < truth[hidden].sum(axis=1, keepdims=True)
            scores.append(
                [f1_score(truth[hidden], guesses, average=kind, zero_division=0) for kind in ("micro", "macro")]
            )
        return (100 * np.mean(scores, axis=0)).tolist()

    def score(self, result):
        """Micro-F1 of an algorithm's rows."""
        return self.micro_f1(by_id(result))

    @cached_property
    def numbered(self):
        """The ids of the nodes that have edges, and the graph on those: unweighted, and without loops."""
        edges = [(edge["_from"], edge["_to"]) for edge in self.rows("edges") if edge["_from"] != edge["_to"]]
        ids, ends = np.unique(np.array(edges, int), return_inverse=True)
        graph = CSR.from_edges(len(ids), *ends.reshape(-1, 2).T)
        return ids.astype(str), CSR(graph.indptr, graph.indices, np.ones(len(graph.indices)))

    def csr(self):
        return self.numbered[1]

    def score_file(self, path, separator=","):
        """Micro-F1 of a text file with an id and its vector on each line."""
        with Path(path).open(encoding="utf-8") as file:
            lines = [line.strip().split(separator) for line in file]
        return self.micro_f1({id_: np.array(rest, float) for id_, *rest in lines if len(rest) > 1})

    def _file(self, name):
        return next(self.folder.glob(f"{name}.tsv*"))


def write_power_law(path, nodes, each=3):
    """A file of so many weighted edges for `each` node. All have one, the other ends favour hubs, ids tell nothing."""
    rng = np.random.default_rng(0)
    drawn = (nodes * rng.random((2 * each - 1) * nodes) ** 3).astype(np.int64)
    ends = rng.permutation(nodes)[np.concatenate([np.arange(nodes), drawn]).reshape(2, -1)]
    table = pa.table([*rng.permutation(ends, axis=1), rng.integers(1, 4, each * nodes)], ["_from", "_to", "weight"])
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(delimiter="\t"))
    return path


def by_id(result):
    return dict(zip(result.to_numpy("_id"), result.to_numpy("embedding_result"), strict=True))


BLOG = Dataset(DATA / "blogcatalog")
