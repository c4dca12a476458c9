"""Statements, beside the same queries in plain SQL and in Kuzu."""

import csv
import sqlite3
import subprocess
import timeit
import tracemalloc
from contextlib import closing
from functools import partial
from pathlib import Path

import graphalgo
from benchmarks.datasets import Dataset
from benchmarks.report import header, row

RUNS = 7
_NEXT_TO = "SELECT _to_uuid FROM edges WHERE _from_uuid IN {0} UNION SELECT _from_uuid FROM edges WHERE _to_uuid IN {0}"


def _seconds(work, runs=1):
    return min(timeit.repeat(work, number=1, repeat=runs))


def _cases(usual, hub):
    """Each in UQL, SQL and Cypher."""

    def two_hops(id_):
        return (
            f"khop().src({{_id == '{id_}'}}).depth(:2) as n return n._id",
            f"WITH source AS (SELECT _uuid FROM nodes WHERE _id = '{id_}'), one AS ({_NEXT_TO.format('source')})"
            f" SELECT _id FROM nodes WHERE _uuid IN (SELECT * FROM one UNION {_NEXT_TO.format('one')})"
            " AND _uuid NOT IN source",
            f"MATCH (a:node {{id: '{id_}'}})-[*1..2]-(b:node) WHERE a <> b RETURN DISTINCT b.id",
        )

    return {
        "lookup by `_id`": (
            f"find().nodes({{_id == '{usual}'}}) as n return n{{*}}",
            f"SELECT * FROM nodes WHERE _id = '{usual}'",
            f"MATCH (n:node {{id: '{usual}'}}) RETURN n",
        ),
        "2-hop `khop`": two_hops(usual),
        "2-hop `khop` from the largest hub": two_hops(hub),
        "2-edge template, counted": (
            f"n({{_id == '{hub}'}}).re().n().re().n() as p return count(p)",
            "SELECT count(*) FROM nodes n JOIN edges a ON a._from_uuid = n._uuid"
            f" JOIN edges b ON b._from_uuid = a._to_uuid AND b._uuid <> a._uuid WHERE n._id = '{hub}'",
            f"MATCH (:node {{id: '{hub}'}})-[]->()-[]->() RETURN count(*)",
        ),
        "filter on nodes": (
            "find().nodes({label == 3}) as n return n._id",
            "SELECT _id FROM nodes WHERE label = 3",
            "MATCH (n:node) WHERE n.label = 3 RETURN n.id",
        ),
        "filter, counted": (
            "find().nodes({label > 3 && _id contains '7'}) as n return count(n)",
            "SELECT count(*) FROM nodes WHERE label > 3 AND instr(_id, '7')",
            "MATCH (n:node) WHERE n.label > 3 AND n.id CONTAINS '7' RETURN count(*)",
        ),
        "`group by` on nodes": (
            "find().nodes() as n group by n.label return n.label, count(n)",
            "SELECT label, count(*) FROM nodes GROUP BY label",
            "MATCH (n:node) RETURN n.label, count(*)",
        ),
        "`group by` on edges, top 10": (
            "find().edges() as e group by e._to_uuid as node return node, count(e) as c order by c desc limit 10",
            "SELECT _to_uuid, count(*) AS c FROM edges GROUP BY 1 ORDER BY c DESC LIMIT 10",
            "MATCH ()-[]->(n:node) RETURN id(n), count(*) AS c ORDER BY c DESC LIMIT 10",
        ),
        "the first 5 nodes": (
            "find().nodes() as n return n limit 5",
            "SELECT _uuid, _id, _schema FROM nodes LIMIT 5",
            "MATCH (n:node) RETURN n LIMIT 5",
        ),
    }


def _kuzu_seconds(python, plain, folder, queries):
    tables = {"nodes.csv": "SELECT _id, label FROM nodes"}
    tables["edges.csv"] = (
        "SELECT a._id, b._id FROM edges, nodes a ON a._uuid = _from_uuid, nodes b ON b._uuid = _to_uuid"
    )
    for name, sql in tables.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(plain.execute(sql))
    script, paths = Path(__file__).with_name("run_kuzu_queries.py"), [folder / name for name in ("kuzu", *tables)]
    return list(map(float, subprocess.check_output([python, script, *paths, str(RUNS), *queries]).split()))


def querying(options, folder):
    """On the --large graph, in milliseconds, from the text to Python's rows: the best of seven, in turns. Plain SQL
    runs on the same file, with the same indexes."""
    if not options.large:
        return
    with graphalgo.connect(folder / "graph.db") as db, closing(sqlite3.connect(folder / "graph.db")) as plain:
        db.load(options.large / "labels.tsv", Dataset(options.large).edges)
        db.query("update().nodes({label is null}).set({label: _uuid % 50})")
        hub = db.query("algo(degree).params({order: 'desc', limit: 1}) as d return d._id")[0]["d._id"]
        cases = _cases(db.query("find().nodes(500000) as n return n._id")[0]["n._id"], hub)
        first = _seconds(partial(db.query, cases["2-hop `khop`"][0]))
        print(f"The first traversal builds its indexes: {first:.1f} s.\n")
        cypher = [texts[2] for texts in cases.values()]
        kuzu = _kuzu_seconds(options.kuzu, plain, folder, cypher) if options.kuzu else [None] * len(cases)
        header("query", "rows", "graphalgo", "plain SQL", "1.3 x that + 1", "Kuzu")
        for (name, (uql, sql, _)), theirs in zip(cases.items(), kuzu, strict=True):
            ours, floor = partial(db.query, uql), partial(lambda sql: plain.execute(sql).fetchall(), sql)
            assert len(ours()) == len(floor())
            times = [
                min(both) * 1e3 for both in zip(*((_seconds(ours), _seconds(floor)) for _ in range(RUNS)), strict=True)
            ]
            row(name, f"{len(floor()):,}", *times, 1.3 * times[1] + 1, theirs * 1e3 if theirs else "")
        tracemalloc.start()
        count = sum(1 for _ in db.stream("find().nodes() as n return n{*}"))
        print(f"\nStreaming {count:,} nodes holds {tracemalloc.get_traced_memory()[1] / 1e6:.2f} MB at most.")
        tracemalloc.stop()


def changing(options, folder):
    """In a new file, in seconds: a tenth of the size, and the whole."""

    def maps(db, count):
        rows = [{"_id": f"n{at}", "x": at} for at in range(count)]
        return partial(db.query, "insert().into(@default).nodes($rows)", rows=rows)

    def uncollected(db, count):
        text = "uncollect $xs as x upsert().into(@default).nodes({_id: 'n' + toString(x), x: x})"
        return partial(db.query, text, xs=list(range(count)))

    def script(db, count):
        lines = (
            f"insert().into(@default).nodes({{_id: 'n{at}'}})\nupdate().nodes({{_id == 'n{at}'}}).set({{x: {at}}})\n"
            for at in range(count // 2)
        )
        return partial(db.query, "".join(lines))

    header("work", "size", "a tenth", "whole")
    for name, prepare, size in (
        ("`insert` of maps through a `$parameter`", maps, 100_000),
        ("`upsert` for each row of an `uncollect`", uncollected, 100_000),
        ("a script of inserts and updates, each committed", script, 10_000),
    ):
        times = []
        for count in size // 10, size:
            with graphalgo.connect(folder / f"{prepare.__name__}{count}.db") as db:
                db.query("create().node_property(@default, 'x', int64)")
                times.append(_seconds(prepare(db, count)))
        row(name, f"{size:,}", *times)


JOBS = querying, changing
