"""An algorithm from another distribution gets every mode through the entry point."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, graph, run, write

CALL = "algo(Powers).params({dimension: 3, scale: 0.5})"
EXPECTED = [[0.5, 1, 2], [0.5, 1.5, 4.5], [0.5, 0.5, 0.5], [0, 0, 0]]


@pytest.fixture
def query(tmp_path):
    """Lays the plugin out as pip would, and runs statements in a process that can see it."""
    record = tmp_path / "site" / "powers-1.0.dist-info"
    record.mkdir(parents=True)
    shutil.copy(ROOT / "tests/plugin/powers.py", record.parent)
    write("Metadata-Version: 2.1\nName: powers\nVersion: 1.0\n", record / "METADATA")
    write("[graphalgo.algorithms]\npowers = powers:POWERS\nbroken = absent:NOTHING\n", record / "entry_points.txt")
    graph("a b 2 / b c 1", nodes="a b c z", path="g.db")

    def query(statement):
        done = run("query", "g.db", statement, "--format", "jsonl", PYTHONPATH=str(record.parent))
        return done.stderr if done.returncode else list(map(json.loads, done.stdout.splitlines()))

    return query


def test_every_mode(query):
    assert [row["embedding_result"] for row in query(f"{CALL} as e return e")] == EXPECTED
    assert query(f"{CALL}.stream() as e where e._id == 'b' return e.embedding_result as v") == [{"v": EXPECTED[1]}]
    assert (
        query(f"{CALL}.write({{file: {{filename: 'v.csv'}}, db: {{property: 'v', type: 'float[]'}}}})")[0]["status"]
        == "done"
    )
    assert Path("v.csv").read_text().splitlines()[:2] == ["a,0.5,1.0,2.0", "b,0.5,1.5,4.5"]
    assert [row["v"] for row in query("find().nodes() as n return n{v}")] == EXPECTED
    assert query(f"{CALL}.estimate() as e return e.memory_bytes as m, e.work_unit as u") == [{"m": 96, "u": "nodes"}]


def test_it_is_listed_checked_and_guarded(query):
    listed = {row["name"]: row for row in query("show().algo()")}
    assert listed["powers"]["param"]["scale"] == {
        "accepts": "a number, above 0",
        "default": 1.0,
        "help": "Multiplies every value.",
    }
    assert "did you mean 'scale'" in query("algo(powers).params({scael: 2}) as e return e")
    assert "not finite" in query("algo(powers).params({dimension: 200}) as e return e")
    assert "cannot be loaded from absent:NOTHING" in query("algo(broken).params({}) as e return e")


def test_the_command_line_spares_pandas_unless_a_plugin_asks():
    write("a b\n")
    script = """
import sys, atexit, graphalgo.cli.main as cli

@atexit.register
def as_a_plugin():
    print("pandas" in sys.modules)
    import pandas, pyarrow
    print(pyarrow.table(pandas.DataFrame({"x": [7]})).to_pandas().x[0])

sys.argv[1:] = "query", ":memory:", "load().edges({file: 'edges.txt'})"
cli.main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split()[-2:] == ["False", "7"], done.stderr
