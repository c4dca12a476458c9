"""Every statement and algorithm, through every interface, at every size; and vectors written as text."""

import shutil
import subprocess
from pathlib import Path

import graphalgo
from benchmarks import tour
from benchmarks.datasets import DATA, Dataset, write_power_law
from benchmarks.interfaces import INTERFACES, PHASES, timed
from benchmarks.report import header, row

NODES = {"tiny": 100, "cnr2000": 325_557, "1M": 10**6, "10M": 10**7}
_WARMING = 40_000  # nodes: enough for every kernel to be compiled


def _tour(interface, statements, folder):
    folder.mkdir()
    graphalgo.connect(folder / "graph.db").close()
    timings = {name: timed(interface, folder, statement) for name, statement in statements.items()}
    shutil.rmtree(folder)
    return timings


def everywhere(options, folder):
    """Seconds of a whole process through each interface, one run each; then the first one's phases and memory."""
    interfaces, first = options.interface or list(INTERFACES), {}
    _tour("query", tour.statements(write_power_law(folder / "edges.tsv", _WARMING), _WARMING), folder / "compiling")
    for graph in options.graph or NODES:
        nodes = NODES[graph]
        made = graph != "cnr2000"
        edges = write_power_law(folder / "edges.tsv", nodes) if made else Dataset(DATA / "cnr2000_unlabelled").edges
        tours = [_tour(interface, tour.statements(edges, nodes), folder / "tour") for interface in interfaces]
        first[graph] = tours[0]
        tenth = first.get("1M") if graph == "10M" else None
        print(f"\n### {graph}\n")
        header("job", *interfaces, *PHASES, "MB", *["times 1M's seconds", "times its MB"] * bool(tenth))
        for name, one in tours[0].items():
            growth = (one.seconds / tenth[name].seconds, one.megabytes / tenth[name].megabytes) if tenth else ()
            row(
                name, *(timings[name].seconds for timings in tours), *one.phases.values(), round(one.megabytes), *growth
            )


def writing(options, folder):
    """1M vectors of 128 as text: the seconds of the write alone, and the memory beyond a run that writes none."""
    header("writer", "seconds", "more MB", "times gensim's speed")
    theirs = None
    if options.gensim:
        script = Path(__file__).with_name("run_gensim.py")
        theirs = float(subprocess.check_output([options.gensim, script, folder / "theirs", str(10**6), "128"]))
        row("gensim's `save_word2vec_format`", theirs, "", 1)
    with graphalgo.connect(folder / "graph.db") as db:
        db.load_edges(write_power_law(folder / "edges.tsv", 10**6))
    line = "algo(line).params({samples: 10000000%s}).write({%s})"
    bare = timed("query", folder, line % (", limit: 0", "file: {filename: 'none'}"))
    for name, target in {
        "a `csv` file": "file: {filename: 'v.csv'}",
        "a `word2vec` file": "file: {filename: 'v.txt', format: 'word2vec'}",
        "a `string` property": "db: {property: 'v'}",
        "the same property again": "db: {property: 'v'}",
    }.items():
        one = timed("query", folder, line % ("", target))
        seconds = one.phases["write"]
        row(name, seconds, round(one.megabytes - bare.megabytes), theirs / seconds if theirs else "")


JOBS = everywhere, writing
