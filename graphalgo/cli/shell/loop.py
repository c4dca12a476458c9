"""Reads, runs and prints, until the user leaves."""

from contextlib import closing, suppress

import graphalgo
from graphalgo.cli.shell.commands import Typed, pieces
from graphalgo.cli.shell.connection import Connection
from graphalgo.cli.shell.interrupts import sparing_loaders
from graphalgo.cli.shell.prompt import Prompt
from graphalgo.cli.shell.state import State
from graphalgo.cli.style import say
from graphalgo.errors import printable


def interact(path: str, format_: str) -> None:
    graph = "A graph in memory, gone when you leave" if path == ":memory:" else f"The graph in {printable(path)}"
    say(f"{graph}. Type .help for help, .quit to leave.")
    with closing(Connection(path)) as connection, suppress(EOFError):
        state = State(connection, format_)
        prompt = Prompt(state)
        while True:
            try:
                text = prompt.read()
            except KeyboardInterrupt:
                continue
            try:
                connection.wait()
                _run(state, text)
            except KeyboardInterrupt:
                say("\nstopped", fg="red")


def _run(state: State, text: str) -> None:
    try:
        with sparing_loaders():
            for piece in pieces(text):
                if isinstance(piece, Typed):
                    piece.run(state)
                else:
                    state.run(graphalgo.Script(piece))
    except graphalgo.Error as error:
        say(f"error: {error}", fg="red")
