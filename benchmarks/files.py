"""Loading, exporting, and reading the stored graph into arrays, on the large graph."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

import graphalgo
from benchmarks.datasets import Dataset
from benchmarks.programs import GRAPHALGO, measure
from benchmarks.report import header, row

RUNS = 3
_VECTORS = "fractions, beside stored vectors"
_TABS = pyarrow.csv.ParseOptions(delimiter="\t")


def _best(costs):
    return min(cost.seconds for cost in costs), round(max(cost.megabytes for cost in costs))


def _fresh(folder):
    shutil.rmtree(folder / "store", ignore_errors=True)
    (folder / "store").mkdir()
    return folder / "store" / "graph.db"


def _write(table, path, copies=1):
    plain = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with path.open("wb") as file:
        if table.num_columns > 1:
            file.write("\t".join(table.column_names).encode() + b"\n")
        for _ in range(copies):
            pyarrow.csv.write_csv(table, file, plain)
    return path


def loading(options, folder):
    """From text to a durable file, as whole processes: the best of three, in turns. Kuzu is given a file of the
    distinct ids as well, made beforehand, while graphalgo finds them in the edges."""
    if not options.large:
        return
    numbers = pyarrow.csv.read_csv(Dataset(options.large).edges, parse_options=_TABS)
    ends = [pc.binary_replace_slice(numbers[end].cast(pa.string()), 0, 0, "user-") for end in ("_from", "_to")]
    words = pa.table([*ends, numbers["weight"]], numbers.column_names)
    header("ids", "edges", "graphalgo s", "MB", "Kuzu's key", "Kuzu s", "MB", "ratio")
    for name, table, copies, keys in (
        ("numbers", numbers, 1, ["STRING", "INT64"]),
        ("words", words, 1, ["STRING"]),
        ("numbers", numbers, 4, ["STRING"]),
    ):
        edges = _write(table, folder / "edges.tsv", copies)
        ids = pc.unique(pa.chunked_array(table["_from"].chunks + table["_to"].chunks))
        nodes = _write(pa.table({"id": ids}), folder / "nodes.csv")
        ours, theirs = [], {key: [] for key in keys if options.kuzu}
        for _ in range(RUNS if copies == 1 else 1):
            ours.append(measure(GRAPHALGO, "load", _fresh(folder), "--edges", edges))
            for key, costs in theirs.items():
                script = Path(__file__).with_name("run_kuzu_copy.py")
                costs.append(measure(options.kuzu, script, _fresh(folder), nodes, edges, key))
        peers = [(key, *_best(costs), _best(ours)[0] / _best(costs)[0]) for key, costs in theirs.items()]
        for peer in peers or [[""] * 4]:
            row(name, f"{len(table) * copies:,}", *_best(ours), *peer)


def _seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def projecting(options, folder):
    """From the stored graph to the CSR that an algorithm gets, timed as `estimate()`, beside `fetchall` of the ends
    and the weight: the best of three, in turns."""
    if not options.large:
        return
    path, estimate = folder / "graph.db", "algo(fastRP).params({}).estimate()"
    header("weights", "to CSR s", "fetchall s", "ratio", "kept by LTE() s")
    with graphalgo.connect(path) as db, closing(sqlite3.connect(path, isolation_level=None)) as plain:
        db.load_edges(Dataset(options.large).edges)
        for name, weight in ("whole", "weight"), ("fractions", "weight + 1.0 / (_uuid + 2)"), (_VECTORS, "weight"):
            if name == _VECTORS:
                db.algo("fastRP").params(dimension=128).write(db={"property": "vector", "type": "float[]"})
            plain.execute(f"UPDATE edges SET weight = {weight}")
            ours, theirs = [], []
            for _ in range(RUNS):
                ours.append(_seconds(lambda: db.query(estimate)))
                theirs.append(_seconds(plain.execute("SELECT _from_uuid, _to_uuid, weight FROM edges").fetchall))
            db.query(f"LTE().edge_property(@default.weight); {estimate}")
            row(name, min(ours), min(theirs), min(ours) / min(theirs), f"{_seconds(lambda: db.query(estimate)):.3f}")
            db.query("UFE().edge_property(@default.weight)")


def exporting(options, folder):
    """The edges out to a file, and that file into a new database, as whole processes."""
    if not options.large:
        return
    measure(GRAPHALGO, "load", folder / "graph.db", "--edges", Dataset(options.large).edges)
    header("format", "export s", "MB", "load s", "MB")
    for file in folder / "edges.csv", folder / "edges.parquet":
        out = measure(GRAPHALGO, "query", folder / "graph.db", f"export().edges({{file: '{file}'}})")
        row(file.suffix[1:], *_best([out]), *_best([measure(GRAPHALGO, "load", _fresh(folder), "--edges", file)]))


JOBS = loading, projecting, exporting
