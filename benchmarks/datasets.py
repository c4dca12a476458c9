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
        """In percent. Half of the labelled nodes train one logistic regression for each label, on unit vectors.
        Each other node is then given as many of its likeliest labels as it truly has."""
        from sklearn.linear_model import LogisticRegression
        from sklearn.multiclass import OneVsRestClassifier
        from sklearn.preprocessing import MultiLabelBinarizer, normalize

        absent = np.zeros(len(next(iter(vectors.values()))))
        features = normalize(np.array([vectors.get(node, absent) for node in self.labels], float))
        truth = MultiLabelBinarizer().fit_transform(self.labels.values())
        scores = []
        for seed in range(splits):
            order = np.random.default_rng(seed).permutation(len(truth))
            known, hidden = order[: len(order) // 2], order[len(order) // 2 :]
            with warnings.catch_warnings(action="ignore"):  # a rare label may be absent from a split
                model = OneVsRestClassifier(LogisticRegression(solver="liblinear")).fit(features[known], truth[known])
            ranked = np.argsort(-model.predict_proba(features[hidden]), axis=1)
            # With as many guesses as true labels, precision, recall and F1 are one number.
            hits = sum(row[best[: row.sum()]].sum() for row, best in zip(truth[hidden], ranked, strict=True))
            scores.append(hits / truth[hidden].sum())
        return 100 * float(np.mean(scores))

    def score(self, result):
        """Micro-F1 of an algorithm's rows."""
        return self.micro_f1(dict(zip(result.to_numpy("_id"), result.to_numpy("embedding_result"), strict=True)))

    def csr(self):
        """Unweighted, and without loops."""
        ends = np.array(
            [(edge["_from"], edge["_to"]) for edge in self.rows("edges") if edge["_from"] != edge["_to"]], int
        )
        ids, ends = np.unique(ends, return_inverse=True)
        graph = CSR.from_edges(len(ids), *ends.reshape(-1, 2).T)
        return CSR(graph.indptr, graph.indices, np.ones(len(graph.indices)))

    def score_file(self, path, separator=","):
        """Micro-F1 of a text file with an id and its vector on each line."""
        with Path(path).open(encoding="utf-8") as file:
            lines = [line.strip().split(separator) for line in file]
        return self.micro_f1({id_: np.array(rest, float) for id_, *rest in lines if len(rest) > 1})

    def _file(self, name):
        return next(self.folder.glob(f"{name}.tsv*"))


BLOG = Dataset(DATA / "blogcatalog")
