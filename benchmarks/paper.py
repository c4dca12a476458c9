"""The comparison of the NetSMF poster (Qiu and others, 2019): its Table 2 as Markdown, and its Figure 2 as a file."""

import argparse
import time
from pathlib import Path

from matplotlib.figure import Figure

import graphalgo
from benchmarks.datasets import DATA, Dataset, by_id
from benchmarks.programs import THREADS
from benchmarks.report import header, row

METHODS = {"LINE": "line", "DeepWalk": "deepwalk", "node2vec": "node2vec", "NetMF": "netmf", "NetSMF": "netsmf"}
# Each graph's title, the percentages of its labels to train on, and node2vec's p and q.
GRAPHS = {
    "blogcatalog": ("BlogCatalog", (10, 30, 50, 70, 90), {"p": 0.25, "q": 0.25}),
    "ppi": ("PPI", (10, 30, 50, 70, 90), {"p": 4, "q": 1}),
    "youtube_77k": ("YouTube, 77K nodes", (1, 3, 5, 7, 10), {"p": 0.25, "q": 0.25}),
}


def compare(name):
    """For each method: its seconds, and its micro- and macro-F1 at each percentage."""
    dataset, (_, percentages, bias) = Dataset(DATA / name), GRAPHS[name]
    with graphalgo.connect() as db:
        db.load_edges(dataset.edges)
        for method, algorithm in METHODS.items():
            started = time.perf_counter()
            result = db.algo(algorithm).params(bias if algorithm == "node2vec" else {}, threads=THREADS).run()
            seconds = time.perf_counter() - started
            yield method, seconds, [dataset.f1(by_id(result), percentage / 100) for percentage in percentages]


def warm_up():
    """Fill the compile cache."""
    with graphalgo.connect() as db:
        db.load_edges(Dataset(DATA / "cora").edges)
        for algorithm in METHODS.values():
            db.algo(algorithm).run()
        db.algo("netsmf").params(rounds=1).run()


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.paper", description=__doc__)
    parser.add_argument("plot", type=Path, help="the picture to write")
    plot = parser.parse_args().plot
    if not DATA.exists():
        parser.error(f"{DATA} is missing; set GRAPHALGO_DATA to the folder of labelled graphs")
    warm_up()
    figure = Figure((11, 6), layout="constrained")
    header("graph", "method", "seconds", "labels for training", "micro-F1", "macro-F1")
    for panels, (name, (title, percentages, _)) in zip(figure.subplots(2, len(GRAPHS)).T, GRAPHS.items(), strict=True):
        for (method, seconds, scores), marker in zip(compare(name), "osv^D", strict=True):
            row(title, method, seconds, f"{percentages[2]}%", *(f"{score:.1f}" for score in scores[2]))
            for panel, curve in zip(panels, zip(*scores, strict=True), strict=True):
                panel.plot(percentages, curve, marker=marker, markersize=4, label=method)
        panels[0].set(title=title, ylabel="micro-F1 (%)", xticks=percentages)
        panels[1].set(xlabel="labelled nodes used for training (%)", ylabel="macro-F1 (%)", xticks=percentages)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=len(METHODS), frameon=False)
    figure.savefig(plot, dpi=100)


if __name__ == "__main__":
    main()
