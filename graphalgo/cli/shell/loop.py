"""Reads, runs and prints, until the user leaves."""

import signal
from contextlib import closing, suppress

import graphalgo
from graphalgo.cli.shell import steps
from graphalgo.cli.shell.connection import Connection
from graphalgo.cli.shell.interrupts import handling, stoppable
from graphalgo.cli.shell.prompt import Prompt
from graphalgo.cli.shell.state import State
from graphalgo.cli.style import say, say_error
from graphalgo.errors import printable


def interact(path: str, format_: str) -> None:
    graph = "A graph in memory, gone when you leave" if path == ":memory:" else f"The graph in {printable(path)}"
    say(f"{graph}. Type .help for help, .quit to leave.")
    # At the prompt Ctrl-C is a key. As a signal, it is heard only while something runs.
    with handling(signal.SIG_IGN), closing(State(Connection(path), format_)) as state, suppress(EOFError):
        prompt = Prompt(state)
        while not state.is_over:
            if not (text := prompt.read()):
                continue
            try:
                with stoppable():
                    state.connection.wait()
                    _run(state, text)
            except KeyboardInterrupt:
                say("\nstopped", fg="red")


def _run(state: State, text: str) -> None:
    try:
        steps.run(state, steps.parsed(text, graphalgo.Script))
    except graphalgo.Error as error:
        say_error(str(error))
    except BrokenPipeError:
        raise
    except Exception as error:  # a fault, perhaps a plugin's, must not cost the user a graph in memory
        say_error(f"unexpected {type(error).__name__}: {error}")
