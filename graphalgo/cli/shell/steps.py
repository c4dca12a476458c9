"""Runs text that mixes statements with the shell's commands: typed, pasted or piped."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import graphalgo
from graphalgo.cli.shell.commands import COMMANDS, Typed
from graphalgo.cli.shell.connection import Connection
from graphalgo.cli.shell.state import State

if TYPE_CHECKING:
    from graphalgo import Script

_STDIN = "<stdin>"


def pieces(text: str) -> Iterator[tuple[int, Typed | str]]:
    """The commands, and the statements around them, each with the number of lines before it. A command has a line to
    itself, and does not interrupt a statement."""
    lines, start = text.split("\n"), 0
    for at, line in enumerate(lines):
        typed = Typed.on(line)
        if start == at and (typed or not line.strip()):
            if typed:
                yield at, typed
            start = at + 1
        elif typed and typed.name in COMMANDS and graphalgo.is_complete(statements := "\n".join(lines[start:at])):
            yield from ((start, statements), (at, typed))
            start = at + 1
    if start < len(lines):
        yield start, "\n".join(lines[start:])


def parsed(text: str, parse: Callable[[str], "Script"]) -> list["Typed | Script"]:
    """All of it is read before any of it runs. Errors count lines from the start of the whole text."""
    return [piece.checked() if isinstance(piece, Typed) else parse("\n" * at + piece) for at, piece in pieces(text)]


def run(state: State, steps: list["Typed | Script"]) -> None:
    for step in steps:
        if state.is_over:
            return
        if isinstance(step, Typed):
            step.run(state)
        else:
            state.run(step)


def run_piped(path: str, format_: str, data: bytes) -> None:
    """As `graphalgo run` does, with commands too."""
    steps = parsed(
        data.decode("utf-8-sig", "surrogateescape"),  # so that `from_bytes` can name a line that is not UTF-8
        lambda text: graphalgo.Script.from_bytes(text.encode(errors="surrogateescape"), _STDIN),
    )
    state = State(Connection(path), format_, most_rows=None, timer=False, at_prompt=False)
    with closing(state):
        state.connection.open()
        run(state, steps)
