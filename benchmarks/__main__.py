"""Prints each benchmark as a Markdown table. A peer whose path is not given is left out."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import (
    alone,
    cluster,
    everywhere,
    factorisation,
    files,
    interactive,
    interfaces,
    machines,
    peers,
    programs,
    queries,
    using,
    walking,
)
from benchmarks.datasets import BLOG


def main():
    jobs = peers.speed, peers.large, peers.grape, peers.quality, alone.threads, alone.shapes, alone.startup
    jobs += factorisation.JOBS
    jobs += walking.node2vec, walking.walks, walking.depth, walking.fastrp
    jobs += (machines.cores, *files.JOBS, *queries.JOBS, *using.JOBS, *interactive.JOBS, *cluster.JOBS)
    jobs += everywhere.JOBS
    benchmarks = {job.__name__: job for job in jobs}
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(benchmarks)}; none runs all")
    parser.add_argument("--line", type=Path, help="the LINE authors' compiled program")
    parser.add_argument("--grape", type=Path, help="a Python that has ensmallen")
    parser.add_argument("--netsmf", type=Path, help="the NetSMF authors' compiled program")
    parser.add_argument("--lightne", type=Path, help="the compiled LightNE")
    parser.add_argument("--pecanpy", type=Path, help="a Python that has PecanPy and fastnode2vec")
    parser.add_argument("--kuzu", type=Path, help="a Python that has kuzu")
    parser.add_argument("--faiss", type=Path, help="a Python that has faiss-cpu and scikit-learn")
    parser.add_argument("--litecli", type=Path, help="the litecli command")
    parser.add_argument("--large", type=Path, help="a folder with edges.tsv and labels.tsv of a large graph")
    parser.add_argument("--gensim", type=Path, help="a Python that has gensim")
    parser.add_argument("--graph", nargs="+", choices=everywhere.NODES, help="for `everywhere`; left out, all")
    parser.add_argument("--interface", nargs="+", choices=interfaces.INTERFACES, help="the same")
    options = parser.parse_args()
    if set(options.names) - set(benchmarks):
        parser.error(f"choose from {', '.join(benchmarks)}")
    needs_no_data = {"startup", "prompt", "changing", "nearest", "k_means", "writing"}
    if options.graph and "cnr2000" not in options.graph:
        needs_no_data.add("everywhere")
    if not BLOG.folder.exists() and not set(options.names or benchmarks) <= needs_no_data:
        parser.error(f"{BLOG.folder} is missing; set GRAPHALGO_DATA to the folder of labelled graphs")
    for name in options.names or benchmarks:
        print(f"\n## {name}\n\n{benchmarks[name].__doc__}\n")
        with tempfile.TemporaryDirectory() as folder:
            programs.warm_up(Path(folder))
            benchmarks[name](options, Path(folder))


if __name__ == "__main__":
    main()
