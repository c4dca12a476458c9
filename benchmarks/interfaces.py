"""Runs one statement in a process of its own, in each way that a user can, and splits its time into phases."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pexpect

from benchmarks.run_phases import PLACES

PHASES = list(PLACES)
LISTENING = "\x1b[?2004h"  # prompt_toolkit turns bracketed paste on as it draws
_COMMAND = [sys.executable, str(Path(__file__).with_name("run_phases.py")), "phases.json"]


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    phases: dict


def terminal(command, folder):
    environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "XDG_CONFIG_HOME": str(folder)}
    program, *arguments = map(str, command)
    shell = pexpect.spawn(program, arguments, cwd=folder, env=environment, encoding="utf-8", timeout=None)
    shell.delaybeforesend = shell.delayafterread = None
    shell.ptyproc.delayafterclose = 0
    return shell


def _program(folder, *arguments):
    with (folder / "rows.csv").open("w") as rows:
        done = subprocess.run([*_COMMAND, *arguments], cwd=folder, stdout=rows, stderr=subprocess.PIPE, text=True)
    return done.returncode and (done.stderr or f"exit status {done.returncode}")


def _script(folder, statement):
    (folder / "job.gql").write_text(statement)
    return _program(folder, "run", "graph.db", "job.gql", "--format", "csv")


def _shell(folder, statement):
    with terminal([*_COMMAND, "shell", "graph.db"], folder) as shell:
        shell.expect_exact(LISTENING)
        shell.send(f"\x1b[200~.output rows.csv\n{statement};\n.quit\x1b[201~\r")
        failed = shell.expect_exact([pexpect.EOF, "error:"])
        return failed and shell.readline()


# Each gives what went wrong, if anything did.
INTERFACES = {
    "Python": lambda folder, statement: _program(folder, "python", "graph.db", statement),
    "query": lambda folder, statement: _program(folder, "query", "graph.db", statement, "--format", "csv"),
    "run": _script,
    "shell": _shell,
}


def timed(interface, folder, statement):
    """On graph.db in the folder. Rows go to a file as CSV, or in Python into a result."""
    (folder / "rows.csv").unlink(missing_ok=True)
    started = time.perf_counter()
    if failure := INTERFACES[interface](folder, statement):
        sys.exit(f"{statement} failed through {interface}:\n{failure}")
    seconds = time.perf_counter() - started
    phases, megabytes = json.loads((folder / "phases.json").read_text())
    phases["start-up"] += seconds - sum(phases.values())  # the interpreter's own start and end
    return Timing(seconds, megabytes, phases)
