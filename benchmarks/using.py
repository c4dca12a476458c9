"""The algorithms that read stored vectors."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import graphalgo
from benchmarks.datasets import DATA, Dataset
from benchmarks.programs import DIMENSION, THREADS
from benchmarks.report import header, row

NODES, QUERIES, CLUSTERS, ROUNDS, NEW_SHARE = 100_000, 10_000, 50, 20, 0.05
TYPES = "string", "float[]"


def _timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def _best(runs, *works):
    """The last result and the least time of each. They take turns."""
    turns = [[_timed(work) for work in works] for _ in range(runs)]
    return [(own[-1][0], min(seconds for _, seconds in own)) for own in zip(*turns, strict=True)]


def _stored(folder):
    """Vectors around 200 centres, and a database file that has them."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(200, DIMENSION))
    vectors = (centres[rng.integers(200, size=NODES)] + rng.normal(size=(NODES, DIMENSION))).astype(np.float32)
    db = graphalgo.connect(folder / "vectors.db")
    db.query("create().node_property(@default, 'vector', 'float[]')")
    db.query(
        "insert().into(@default).nodes($rows)", rows=[{"_id": str(at), "vector": v} for at, v in enumerate(vectors)]
    )
    return vectors, db


def nearest(options, folder):
    """The ten nearest of 100,000 vectors by cosine, for 10,000 nodes and for one. Best of 3, and of 50."""
    vectors, db = _stored(folder)
    np.save(folder / "vectors.npy", vectors)
    call = db.algo("similarity").params(uuids=range(1, QUERIES + 1), top_limit=10, threads=THREADS)
    _, first = _timed(call.run)
    [(result, ours)] = _best(3, call.run)
    header("program", "seconds", "ours is faster by", "same neighbours, %")
    row("graphalgo, first time in a process", first, "", "")
    row("graphalgo", ours, "", "")
    for peer, python in {"sklearn": sys.executable, "faiss": getattr(options, "faiss", None)}.items():
        if python:
            program = Path(__file__).with_name("run_searchers.py")
            command = [python, program, peer, folder / "vectors.npy", folder / "found.npy", str(QUERIES), str(THREADS)]
            seconds = min(float(subprocess.check_output(command)) for _ in range(3))
            same = np.load(folder / "found.npy").ravel() == result.to_numpy("node2") - 1
            row(peer, seconds, seconds / ours, 100 * same.mean())

    statement = "algo(similarity).params({ids: $id, property: 'vector', top_limit: 10}) as s return s"
    with threadpool_limits(THREADS):
        [(_, product)] = _best(50, lambda: vectors @ vectors[7])
    time.sleep(0.5)  # BLAS's threads spin for a while
    [(_, one)] = _best(50, lambda: db.query(statement, id="7"))
    print()
    header("one node, ms", "numpy's matrix times vector, ms")
    row(1000 * one, 1000 * product)


def k_means(options, folder):
    """50 clusters of 100,000 vectors, from the same start, in up to 20 rounds. Best of 5."""
    from sklearn.cluster import KMeans

    vectors, db = _stored(folder)
    call = db.algo("k_means").params(start_ids=range(1, CLUSTERS + 1), loop_num=ROUNDS, threads=THREADS)
    peer = KMeans(CLUSTERS, init=vectors[:CLUSTERS], max_iter=ROUNDS, tol=0)
    with threadpool_limits(THREADS):
        (result, ours), (_, theirs) = _best(5, call.run, lambda: peer.fit(vectors))
    same = sum(np.count_nonzero(peer.labels_[np.array(one["uuids"]) - 1] == one["community"]) for one in result)
    header("graphalgo, s", "scikit-learn, s", "rounds", "nodes in the same cluster")
    row(ours, theirs, peer.n_iter_, f"{same:,}")


def folded(dataset, algorithm, draws):
    """The new nodes' micro-F1, folded in and retrained; then the seconds for each, by type. The old nodes teach."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.preprocessing import MultiLabelBinarizer, normalize

    db = graphalgo.connect()
    db.load_edges(dataset.edges)
    ids = db.query("find().nodes() as n return n._id as id").to_numpy("id")
    truth = MultiLabelBinarizer().fit_transform([dataset.labels.get(node, ()) for node in ids])
    embedding = db.algo(algorithm).params(threads=THREADS)

    def taken():
        """The stored vectors. They are dropped, so that the graph has one embedding at a time."""
        features = normalize(db.query("find().nodes() as n return n.vector as v").to_numpy("v"))
        db.query("drop().node_property(@default.vector)")
        return features

    def micro_f1(features, new):
        model = OneVsRestClassifier(LogisticRegression(solver="liblinear")).fit(features[~new], truth[~new])
        guesses = (-model.decision_function(features[new])).argsort().argsort() < truth[new].sum(axis=1)[:, None]
        return 100 * (guesses & truth[new]).sum() / truth[new].sum()

    def trial(draw):
        new = np.random.default_rng(10 + draw).random(len(ids)) < NEW_SHARE
        target = {"property": "vector", "type": TYPES[draw % 2]}
        _, retraining = _timed(lambda: embedding.write(db=target))
        retrained = micro_f1(taken(), new)
        embedding.node_filter((np.flatnonzero(~new) + 1).tolist()).write(db=target)
        _, seconds = _timed(lambda: db.algo("fold_in").write(db=target))
        return micro_f1(taken(), new), retrained, seconds, retraining

    ours, theirs, seconds, retraining = zip(*map(trial, range(draws)), strict=True)
    return (
        float(np.mean(ours)),
        float(np.mean(theirs)),
        [(min(seconds[at::2]), min(retraining[at::2])) for at in (0, 1)],
    )


def fold_in(options, folder):
    """With 5% of the nodes new: their mean micro-F1, and the best time of the whole statement beside retraining's."""
    header("graph", "embedding", "folded in", "retrained", *(f"{name}, ms" for name in TYPES))
    for name, draws in ("cora", 10), ("blogcatalog", 4):
        for algorithm in ("line", "netsmf", "deepwalk"):
            ours, theirs, seconds = folded(Dataset(DATA / name), algorithm, draws)
            row(name, algorithm, ours, theirs, *(f"{1000 * one:,.0f} of {1000 * whole:,.0f}" for one, whole in seconds))


def links(options, folder):
    """AUC of link prediction with a fifth of the edges hidden, by each way of scoring a pair."""
    scores = "learned", "cosine", "dot"
    header("graph", "embedding", *scores, "common neighbours")
    for name in ("cora", "ppi"):
        db = graphalgo.connect()
        db.load_edges(Dataset(DATA / name).edges)
        for algorithm in ("line", "netsmf", "deepwalk"):
            rows = [db.algo("predict_links").params(algorithm=algorithm, score=score).run()[0] for score in scores]
            row(name, algorithm, *(one["auc"] for one in rows), rows[0]["baseline_auc"])


JOBS = nearest, k_means, fold_in, links
