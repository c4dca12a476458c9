"""The shell as a process on a terminal, read from the screen that a user would see."""

import os
import signal
import sqlite3
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pexpect
import pyte
import pytest
from support import COMMAND, graph, ring, write

from graphalgo.cli.shell.interrupts import stoppable

UP, TAB, ALT_ENTER, CTRL_C, CTRL_D = "\x1b[A", "\t", "\x1b\r", "\x03", "\x04"
LISTENING = "\x1b[?2004h"  # prompt_toolkit turns bracketed paste on for each prompt
DEADLINE = 120


class Terminal:
    def __init__(self, *arguments, **environment):
        self.screen, self.raw = pyte.Screen(80, 200), ""
        self._stream = pyte.Stream(self.screen)
        usual = {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "PYTHONUTF8": "1"}
        inherited = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "NO_COLOR")}
        self.process = pexpect.spawn(
            COMMAND[0],
            [*COMMAND[1:], "shell", *arguments],
            env=inherited | usual | environment,
            encoding="utf-8",
            dimensions=(200, 80),
        )

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def until(self, condition):
        deadline = time.monotonic() + DEADLINE
        while not condition():
            assert time.monotonic() < deadline, self.text
            try:
                output = self.process.read_nonblocking(65536, 1)
            except pexpect.TIMEOUT:
                continue
            self.raw += output
            self._stream.feed(output)

    def see(self, text):
        self.until(lambda: text in self.text)

    def next_prompt(self, keys):
        prompts = self.raw.count(LISTENING)
        self.process.send(keys)
        self.until(lambda: self.raw.count(LISTENING) > prompts and self.text.endswith("graphalgo>"))

    def enter(self, keys):
        """What is on the screen, from these keys to the next prompt."""
        start = self.text.count("\n")
        self.next_prompt(keys + "\r")
        return "\n".join(self.text.split("\n")[start:-1])

    def status(self):
        self.process.expect(pexpect.EOF, timeout=DEADLINE)
        return self.process.wait()


@pytest.fixture
def terminal():
    def start(*arguments, **environment):
        started = Terminal(*arguments, **environment)
        stack.callback(started.process.close, force=True)
        started.see("graphalgo>")
        return started

    with ExitStack() as stack:
        yield start


def test_editing_and_history(terminal):
    graph("a b / b c", path="g.db")
    shell = terminal("g.db")
    assert "333\n1 row\ntime: " in shell.enter("find().nodes() as n\rreturn count(n) * 111")
    assert "333" in shell.enter(UP)
    assert "42" in shell.enter(f"return 6{ALT_ENTER} * 7")
    assert "did you mean 'schema'" in shell.enter("show().shcema()")
    assert "a\n1\n" in shell.enter("\x1b[200~.format csv\n\nreturn 1\n as a\n.timer off\x1b[201~")
    shell.next_prompt("find(" + CTRL_C)
    shell.process.send(CTRL_D)
    assert shell.status() == 0

    (history,) = Path().rglob("history")
    assert history.stat().st_mode & 0o777 == 0o600
    history.chmod(0o644)
    shell = terminal("g.db")
    shell.enter("return 5")
    assert history.stat().st_mode & 0o777 == 0o600
    assert "count(n) * 111" in history.read_text()


def test_colours_and_completion(terminal):
    shell = terminal()
    shell.process.send("return 'x'")
    shell.until(lambda: [shell.screen.buffer[1][at].fg for at in (11, 19)] == ["magenta", "green"])
    shell.next_prompt(CTRL_C)
    shell.process.send("algo(line).params({dim")
    shell.see("The length of each vector. Default: 128")
    shell.process.send(TAB)
    shell.see("{dimension:")


def test_tab_completes_however_soon_it_is_pressed(terminal):
    shell = terminal()
    shell.process.send(".sch" + TAB)
    shell.see("> .schema")
    assert "0 nodes" in shell.enter("")


def test_a_paste_keeps_its_tabs_and_its_line_numbers(terminal):
    shell = terminal()
    assert "42" in shell.enter(f"return{TAB}6 * 7")
    assert "line 3, column 8" in shell.enter("\x1b[200~return 1\n.timer off\nreturn c\x1b[201~")
    assert "..." not in shell.enter("return " + "1 + " * 30 + "1")  # a line that wraps is still one line


def test_a_terminal_without_unicode_gets_its_tables(terminal):
    assert "42\n1 row" in terminal(PYTHONIOENCODING="ascii").enter("return 6 * 7")


def test_tables_fit_and_show_control_characters(terminal):
    db = graph(ring(300), nodes="\x1b[2J\x07", path="g.db")
    db.load_nodes([{"_id": "n0", "story": "long " * 100}])
    shell = terminal("g.db")
    shown = shell.enter("find().nodes() as n return n._id, n.story")
    assert "\\x1b[2J\\x07" in shown
    assert "\x07" not in shell.raw
    assert "first 40 of 301 rows, long values cut short" in shown
    assert len(shown.splitlines()) == 45
    shell.enter(".rows 2")
    assert "first 2 of 301 rows; see .rows all" in shell.enter("find().nodes() as n return n._uuid")
    shell.enter(".format jsonl")
    assert '{"a":"\\u009b"}' in shell.enter("\x1b[200~return '\x9b' as a\x1b[201~")


def test_commands(terminal):
    graph("a b 2 / b c 3", path="g.db")
    shell = terminal("g.db")
    assert all(word in shell.enter(".help") for word in (".output [FILE]", "netsmf"))
    assert "train_order: 1" in shell.enter(".help line")
    assert "from_prefix" in shell.enter(".help load")
    assert "did you mean 'line'" in shell.enter(".help lime")
    assert "did you mean '.schema'" in shell.enter(".shcema")
    assert "@default  2 edges  weight" in shell.enter(".schema")
    shell.enter(".timer off")
    assert shell.enter(f".read {write('return 7 as a', 'my job.gql')}").endswith("7\n1 row")
    assert "cannot be read" in shell.enter(".read missing.gql")
    shell.process.send(".quit\r")
    assert shell.status() == 0


def test_output_goes_whole_to_a_file_and_replaces_none_unasked(terminal):
    graph(ring(50), path="g.db")
    shell = terminal("g.db")
    shell.enter(".output ids.csv")
    assert "n49" not in shell.enter("find().nodes() as n return n._id as id")
    assert "on the screen" in shell.enter(".output")
    assert "exists" in shell.enter(".output ids.csv")
    assert "is the database" in shell.enter(".output --replace g.db")
    assert "cannot write" in shell.enter(".output no/folder.txt")
    assert Path("ids.csv").read_text().split() == ["id", *(f"n{at}" for at in range(50))]
    shell.enter(".output --replace ids.csv")
    shell.enter("return 1 as a")
    assert Path("ids.csv").read_text() == "a\n1\n"


def test_ctrl_c_stops_the_statement_and_keeps_the_shell(terminal):
    graph("a b / b c", path="g.db")
    shell = terminal("g.db")
    shell.process.send("algo(line).params({samples: 1e12}) as e return e\r")
    shell.see("of 1,000,000,000,000")
    shell.next_prompt(CTRL_C)
    assert "stopped" in shell.text
    assert "… 128 values]\n3 rows" in shell.enter("algo(line).params({}) as e return e")


def test_a_signal_at_the_prompt_keeps_the_shell(terminal):
    shell = terminal()
    shell.process.kill(signal.SIGINT)
    assert "42" in shell.enter("return 6 * 7")


def test_a_second_ctrl_c_spares_the_tidying_up():
    tidied = []
    with pytest.raises(KeyboardInterrupt), stoppable():
        try:
            signal.raise_signal(signal.SIGINT)
        finally:
            signal.raise_signal(signal.SIGINT)
            tidied.append(True)
    assert tidied


def test_an_unexpected_fault_keeps_the_shell(terminal):
    write("import graphalgo\ngraphalgo.Database.execute = lambda *_: 1 / 0", "sitecustomize.py")
    shell = terminal(PYTHONPATH=str(Path.cwd()))
    assert "error: unexpected ZeroDivisionError" in shell.enter("return 1")


def test_a_file_that_is_refused_ends_the_shell(terminal):
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("CREATE TABLE t (a)")
    shell = terminal("other.db")
    shell.see("not a graphalgo database")
    assert shell.status() == 1


def test_a_dumb_terminal_gets_no_styles(terminal):
    shell = terminal(TERM="dumb")
    shell.process.send("return 6 * 7\r")
    shell.see("42\n1 row")
    assert "\x1b[0m" not in shell.raw


def test_ctrl_c_waits_for_an_import_to_end(monkeypatch):
    write("import signal\nsignal.raise_signal(signal.SIGINT)\nwhole = True", "interrupted.py")
    monkeypatch.syspath_prepend(Path.cwd())
    with pytest.raises(KeyboardInterrupt), stoppable():
        __import__("interrupted")
        for _ in range(12_000):
            time.sleep(0.01)
    assert sys.modules.pop("interrupted").whole
