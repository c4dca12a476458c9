"""The commands, as real processes."""

import csv
import io
import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
from support import COMMAND, ROOT, graph, read_vectors, ring, run, write

import graphalgo

AWKWARD = ["a,b", 'say "hi"', "two\nlines", "東京", "\x1b[2J", "=SUM(A1)", "-1"]


def test_embed():
    done = run("embed", write("a;b\nb;c"), "-o", "v.csv", "--params", "{dimension: 3}", "--options", "{delimiter: ';'}")
    assert (done.returncode, done.stdout) == (0, "")
    assert "3 new nodes, 2 edges (separated by semicolons; no header" in done.stderr
    assert [len(vector) for vector in read_vectors("v.csv").values()] == [3, 3, 3]


def test_load_gives_each_file_its_options_and_is_all_or_nothing():
    edges, nodes = write("a b"), write("id,label\na,x\na,y", "nodes.csv")
    assert run("load", "g.db", "--edges", edges, "--nodes", nodes).returncode == 1
    assert not list(Path().glob("g.db*"))
    graphalgo.connect("g.db").close()
    assert run("load", "g.db", "--edges", edges, "--nodes", nodes).returncode == 1
    assert run("query", "g.db", "find().nodes() return nodes", "--format", "json").stdout == "[]\n"
    assert (
        run(
            "load", "g.db", "--edges", edges, "--nodes", nodes, "--options", "{collect: label, mode: append}"
        ).returncode
        == 0
    )
    assert (
        run("query", "g.db", "find().nodes(1) as n return n.label", "--format", "jsonl").stdout
        == '{"n.label":["x","y"]}\n'
    )


def test_a_load_does_not_inherit_the_journal_of_a_removed_database():
    write("left by a crash", "g.db-journal")
    assert run("load", "g.db", "--edges", write("a b")).returncode == 0
    assert not Path("g.db-journal").exists()


def test_formats_keep_text_as_text():
    db = graph("", path="g.db")
    db.load_nodes(AWKWARD)

    def output(format_):
        return run("query", "g.db", "find().nodes() as n return n._id as id, null as gap", "--format", format_).stdout

    rows = [{"id": id_, "gap": None} for id_ in AWKWARD]
    assert json.loads(output("json")) == list(map(json.loads, output("jsonl").splitlines())) == rows
    cells = [["id", "gap"], *([id_.replace("=", "'="), ""] for id_ in AWKWARD)]
    assert (
        list(csv.reader(io.StringIO(output("csv"))))
        == list(csv.reader(io.StringIO(output("tsv")), delimiter="\t"))
        == cells
    )
    assert output("table").splitlines()[4:7] == [r"two\nlines  null", "東京        null", r"\x1b[2J     null"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["query", "typo.db", "show().schema()"], 1, "typo.db: no such database"),
        (["run", "new.db", "missing.gql"], 1, "missing.gql: cannot be read"),
        (["run", "no/folder.db", "-"], 1, "cannot be opened"),
        (["embed", "missing.csv", "-o", "v.csv"], 1, "missing.csv: cannot be read: No such file"),
        (["embed", "e", "-o", "v", "--params", "dimension=3"], 1, "--params, line 1, column 10"),
        (["query", ":memory:", "return " + "1 + " * 30 + "x" * 5000 + " ?" + "y" * 5000], 1, "unexpected '?'"),
        (["embed", "missing.csv", "-o", "v", "--params", "{dimenson: 3}"], 1, "did you mean 'dimension'"),
        (["embed", "missing.csv", "-o", "v", "--algorithm", "lime"], 1, "did you mean 'line'"),
        (["embed", "missing.csv", "-o", "no/v.csv"], 1, "its folder does not exist"),
        (["plot", "typo.db", "-o", "map.png"], 1, "typo.db: no such database"),
        (["load", "new.db", "--edges", "-", "--nodes", "-"], 2, "not both"),
        (["load", "new.db", "--edges", "missing.csv"], 1, "missing.csv: cannot be read"),
        (["load", "no/new.db", "--edges", "-"], 1, "no/new.db: cannot be opened"),
        (["embed", "e"], 2, "Missing option"),
        (["load", "new.db"], 2, "give --edges"),
        (["load", "new.db", "--edges", "a", "--edges", "b"], 2, "give one file"),
    ],
)
def test_mistakes_are_short_and_leave_nothing(arguments, status, message):
    done = run(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert len(done.stderr) < 400
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("command", [["run", ":memory:", "-"], ["shell"]])
def test_a_script_on_standard_input(command):
    done = run(*command, "--format", "csv", stdin="return 1 as a\nreturn 2 as b\nreturn c\nreturn 4")
    assert (done.returncode, done.stdout) == (1, "a\n1\n\nb\n2\n")
    assert done.stderr.startswith("error: <stdin>, line 3, column 8: unknown alias 'c'")


def test_piped_input_may_hold_the_shells_commands():
    lines = ["\ufeff// set up", ".format jsonl", "return 1 as a", ".schema", ".quit", "return 2 as b"]
    done = run("shell", stdin="\r\n".join(lines))
    assert (done.returncode, done.stderr) == (0, "")
    assert list(map(str.rstrip, done.stdout.splitlines())) == ['{"a":1}', "@default  0 nodes", "@default  0 edges"]


@pytest.mark.parametrize(
    ("last", "message"), [("return ?", "<stdin>, line 4, column 8"), (".shcema", "did you mean '.schema'")]
)
def test_piped_input_is_read_whole_before_it_runs(last, message):
    done = run("shell", "g.db", stdin=f"return 1\n\n.format csv\n{last}")
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert not Path("g.db").exists()


def test_a_closed_pipe_ends_quietly():
    graph(ring(20_000), path="g.db")
    command = [*COMMAND, "query", "g.db", "find().edges() as e return e", "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    assert "embed" in done.stdout
    assert not any(name in done.stderr for name in ("numpy", "lark", "sqlite_utils", "rich"))


def test_only_the_first_run_compiles_and_it_says_so(tmp_path):
    arguments = ["embed", write("a b\nb c"), "-o", "v.csv", "--params"]
    assert "compiling" in run(*arguments, "{}", NUMBA_CACHE_DIR=str(tmp_path)).stderr
    again = run(*arguments, "{dimension: 20, neg_num: 2, train_order: 3}", NUMBA_CACHE_DIR=str(tmp_path))
    assert again.returncode == 0
    assert "compiling" not in again.stderr


def test_infinity_is_a_number_in_json():
    statement = "return 1e999 as up, [-1e999, null] as down"
    for format_ in "json", "jsonl":
        text = run("query", ":memory:", statement, "--format", format_).stdout
        assert '{"up":1e999,"down":[-1e999,null]}' in text
    assert json.loads(text) == {"up": math.inf, "down": [-math.inf, None]}


def test_a_formula_in_a_column_name_stays_text():
    assert run("query", ":memory:", "return -1 as `=A1`", "--format", "csv").stdout == "'=A1\n-1\n"


def test_the_demo_finds_the_clubs():
    assert run("run", "g.db", ROOT / "examples/communities.gql").returncode == 0
    shown = subprocess.run([sys.executable, ROOT / "examples/nearest.py", "g.db"], capture_output=True, text=True)
    assert "For 24 of 24 members" in shown.stdout
    Path("out").mkdir()
    assert (
        run(
            "run",
            "own.db",
            write("load().edges({file: 'edges.txt'})", "load.gql"),
            ROOT / "examples/embed.gql",
            stdin=write("a b"),
        ).returncode
        == 0
    )
    assert list(read_vectors("out/vectors.csv")) == ["a", "b"]


def test_standard_input_to_standard_output_does_not_replace_its_file():
    with Path(write("kept\n", "log")).open("a") as log:
        subprocess.run([*COMMAND, "embed", "-", "-o", "-"], input=b"a b", stdout=log, check=True)
    assert [line[:2] for line in Path("log").read_text().splitlines()] == ["ke", "a,", "b,"]
