"""What a person waits for: the shell's prompt, and a map."""

import time
from statistics import median

import numpy as np

import graphalgo
from benchmarks.datasets import DATA, Dataset
from benchmarks.interfaces import LISTENING, terminal
from benchmarks.programs import GRAPHALGO, measure
from benchmarks.report import header, row

STARTS, NEIGHBOURS, SCORED_NODES, MOST_FOR_TSNE = 15, 10, 2000, 20_000


def _start(command, prompt, statement, folder):
    """Seconds until the prompt is drawn, until a key typed then is shown, and until a first answer."""
    started = time.perf_counter()
    with terminal(command, folder) as shell:
        shell.expect_exact(LISTENING)
        times = []
        for keys, awaited in ("", prompt), (statement, "271828"), ("\r", "543656"):
            shell.send(keys)
            shell.expect_exact(awaited)
            times.append(time.perf_counter() - started)
    return times


def prompt(options, folder):
    """Milliseconds from the start of the process, on a terminal: the median of 15 starts, taken in turns."""
    graphalgo.connect(folder / "graph.db").close()
    shells = {"graphalgo": ([GRAPHALGO, "shell", folder / "graph.db"], "graphalgo>", "return 271828 * 2")}
    if options.litecli:
        (folder / "plain.db").touch()
        shells["litecli"] = ([options.litecli, folder / "plain.db"], "plain.db>", "select 271828 * 2;")
    rounds = [[_start(*shell, folder) for shell in shells.values()] for _ in range(STARTS)]
    header("shell", "prompt", "typing shown", "first answer")
    for name, starts in zip(shells, zip(*rounds, strict=True), strict=True):
        row(name, *(round(1000 * median(times)) for times in zip(*starts, strict=True)))


def _faithfulness(vectors, points, labels):
    """In percent: nearest vectors that are also nearest points, and nearest points that share a label."""
    from sklearn.neighbors import NearestNeighbors

    labelled = np.flatnonzero([bool(own) for own in labels])
    asked = np.random.default_rng(0).permutation(labelled)[:SCORED_NODES]

    def nearest(rows, metric):
        found = NearestNeighbors(metric=metric).fit(rows).kneighbors(rows[asked], NEIGHBOURS + 1, False)
        return [
            [other for other in others if other != node][:NEIGHBOURS] for node, others in zip(asked, found, strict=True)
        ]

    true, mapped = nearest(vectors, "cosine"), nearest(points, "euclidean")
    kept = np.mean([len(set(one) & set(other)) for one, other in zip(true, mapped, strict=True)]) / NEIGHBOURS
    pairs = [(node, other) for node, others in zip(asked, mapped, strict=True) for other in others if labels[other]]
    return f"{100 * kept:.0f}", f"{100 * np.mean([bool(labels[node] & labels[other]) for node, other in pairs]):.0f}"


def maps(options, folder):
    """Maps of NetSMF's vectors. Ours is the whole `graphalgo plot` command; scikit-learn's is its layout alone."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE
    from sklearn.preprocessing import normalize

    header("graph", "layout", "seconds", "10 nearest kept, %", "10 nearest share a label, %")
    for name in "cora", "blogcatalog", "youtube_77k":
        dataset, path = Dataset(DATA / name), folder / f"{name}.db"
        with graphalgo.connect(path) as db:
            db.load(next(dataset.folder.glob("labels.tsv*")), dataset.edges, collect=["label"])
            db.algo("netsmf").write(db={"property": "vector", "type": "float[]"})
            drawn = db.plot("vector")
            nodes = db.query("find().nodes() as n return n{vector}")
        row_of = {id_: at for at, id_ in enumerate(nodes.to_numpy("_id"))}
        vectors = normalize(nodes.to_numpy("vector")[[row_of[id_] for id_ in drawn.ids]])
        labels = [dataset.labels.get(id_, set()) for id_ in drawn.ids]
        cost = measure(GRAPHALGO, "plot", path, "--color", "label", "-o", folder / "map.png")
        row(name, "graphalgo", cost.seconds, *_faithfulness(vectors, drawn.points, labels))
        for peer in [PCA(2), *[TSNE(n_jobs=-1, random_state=0)] * (len(vectors) <= MOST_FOR_TSNE)]:
            started = time.perf_counter()
            points = peer.fit_transform(vectors)
            row(name, type(peer).__name__, time.perf_counter() - started, *_faithfulness(vectors, points, labels))


JOBS = prompt, maps
