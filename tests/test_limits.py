"""Past a limit, the command refuses with little work and in little memory."""

import gzip
import os
import resource
import subprocess
import sys

import pytest
from support import COMMAND, write

import graphalgo
from graphalgo.formats.inputs import MAX_LINE

MANY = 10**6
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # each has buffers that count against the cap
STATEMENTS = {
    "a script may have 50,000,000": lambda: " " * 50_000_001,
    "200 clauses": lambda: "with 1 as a " * MANY,
    "nested more than 50": lambda: "return " + "(" * MANY,
    "a chain may have 5,000": lambda: "n()" + ".e().n()" * MANY,
    "a template may have 30 edges": lambda: "n().e()[1000000000].n() as p return p",
    "1 to 128 characters": lambda: f"create().node_schema('{'x' * MANY}')",
    "at most 65,536": lambda: "algo(line).params({dimension: 1e9}) as e return e",
    "at most 1,000,000,000,000,000": lambda: "algo(line).params({samples: 1e30}) as e return e",
    "100,000 at most": lambda: "algo(line).params({train_total_num: 1e8}) as e return e",
}
FILES = {
    "line 2: a line may have 20,000,000": (
        "e.csv.gz",
        lambda: gzip.compress(b"a,b\n") + gzip.compress(b"x" * MANY) * 2000,
    ),
    "2,000 columns": ("e.csv", lambda: "a," * MANY),
    "500,000,000 rows": ("e.mtx", lambda: "%%MatrixMarket matrix coordinate real general\n900000000 9 1\n1 2 1\n"),
    "declares 9,000,000,000": ("e.mtx", lambda: "%%MatrixMarket matrix coordinate real general\n9 9 9000000000\n1 2 1"),
}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")


def capped(script):
    """With 1 GB, and far less processor time than going through any of these inputs would take."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [*COMMAND, "run", ":memory:", write(script, "s.gql")]
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    assert done.returncode == 1
    assert done.stderr.startswith("error: ")
    assert len(done.stderr) < 1000
    return done.stderr


@pytest.mark.parametrize("message", STATEMENTS)
def test_a_statement_past_a_limit(message):
    assert message in capped(STATEMENTS[message]())


@pytest.mark.parametrize("message", FILES)
def test_a_file_past_a_limit(message):
    name, content = FILES[message]
    assert message in capped(f"load().edges({{file: '{write(content(), name)}'}})")


def test_the_longest_line_loads(db):
    db.load_nodes(write(f"_id,text\r\na,{'x' * (MAX_LINE - 2)}\r\nb,y\r\n", "n.csv"))
    assert len(db.query("find().nodes(1) as n return n.text as text")[0]["text"]) == MAX_LINE - 2
    with pytest.raises(graphalgo.DataError, match="line 2: a line may have"):
        db.load_nodes(write(f"_id,text\r\na,{'x' * (MAX_LINE - 1)}\r\nb,y\r\n", "n.csv"))


def test_many_short_chains_are_not_one_long_one():
    assert len(graphalgo.Script("show().graph()\n" * 5002).statements) == 5002
