"""The shell's own commands. One table serves running them, their help and their completion."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import graphalgo
from graphalgo import DataError, QueryError
from graphalgo.cli.output import FORMATS
from graphalgo.cli.shell import pages
from graphalgo.cli.shell.state import Redirection, State
from graphalgo.errors import printable, quoted, reason, unknown

_LINE = re.compile(r"\s*(\.[a-z]+(?!\w|\s*\()|(?:help|quit|exit)(?=[\s;]*$)|help(?=\s))(.*)", re.IGNORECASE)
_ALIASES = {"help": ".help", "quit": ".quit", "exit": ".quit", ".exit": ".quit", ".q": ".quit"}
_OUTPUT_MODES = {"--append": "a", "--replace": "w"}


@dataclass(frozen=True)
class Command:
    name: str
    usage: str
    help: str
    run: Callable[[State, str], None]  # given the rest of the line
    choices: Callable[[State], Iterable[str]] = lambda state: ()
    takes_file: bool = False


def _help(state: State, topic: str) -> None:
    rows = {name: (f"{name} {command.usage}", command.help) for name, command in COMMANDS.items()}
    name = f".{topic.removeprefix('.').lower()}"
    if not topic:
        pages.overview(rows.values())
    elif name in rows:
        pages.columns([rows[name]])
    else:
        pages.topic(topic)


def _schema(state: State, name: str) -> None:
    pages.schemas(state.connection.open(), name.removeprefix("@").strip("`"))


def _read(state: State, file: str) -> None:
    if not file:
        raise QueryError(".read needs a file, as in .read job.gql")
    state.run(graphalgo.Script.read(_path(file)))


def _format(state: State, name: str) -> None:
    state.format = _chosen("format", name, FORMATS) if name else state.format
    state.confirm(f"results: {state.destination}")


def _output(state: State, rest: str) -> None:
    flag, _, file = rest.partition(" ") if rest.startswith("--") else ("", "", rest)
    mode = _OUTPUT_MODES[_chosen("option", flag, _OUTPUT_MODES)] if flag else None
    if flag and not file:
        raise QueryError(f".output {flag} needs a file")
    state.redirect(_redirection(state, _path(file.strip()), mode) if file not in ("", "stdout", "-") else None)
    state.confirm(f"results: {state.destination}" + ("; .output alone brings them back" if state.redirection else ""))


def _redirection(state: State, path: Path, mode: str | None) -> Redirection:
    graph = Path(state.connection.path)
    try:
        if path.is_file() and graph.is_file() and path.samefile(graph):
            raise DataError(f"{quoted(str(path))} is the database; write elsewhere")
        if not mode and path.is_file() and path.stat().st_size:
            raise DataError(f"{quoted(str(path))} exists; put --replace or --append before its name")
        return Redirection(path, mode or "w")
    except (OSError, ValueError) as error:
        raise DataError(f"cannot write {printable(str(path))}: {reason(error)}") from None


def _rows(state: State, count: str) -> None:
    if count.lower() == "all":
        state.most_rows = None
    elif re.fullmatch("[1-9][0-9]{0,11}", count):
        state.most_rows = int(count)
    elif count:
        raise QueryError(f".rows takes a number above 0, or all, not {quoted(count)}")
    state.confirm(f"rows shown: {state.most_rows or 'all'}")


def _timer(state: State, switch: str) -> None:
    state.timer = _chosen("setting", switch, ("on", "off")) == "on" if switch else state.timer
    state.confirm(f"timer: {'on' if state.timer else 'off'}")


def _quit(state: State, rest: str) -> None:
    state.is_over = True


def _chosen(kind: str, word: str, choices: Iterable[str]) -> str:
    if word.lower() not in choices:
        raise QueryError(unknown(kind, word, choices))
    return word.lower()


def _path(text: str) -> Path:
    """The rest of the line is one name, so quotes around it are allowed and never needed."""
    bare = text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
    return Path(os.path.expanduser(bare))  # noqa: PTH111  # pathlib's raises for an unknown user


def _schema_names(state: State) -> list[str]:
    return [schema.name for schema in state.connection.outline()]


COMMANDS = {
    command.name: command
    for command in [
        Command(
            ".help", "[TOPIC]", "This page, or one on an algorithm or a command.", _help, lambda state: pages.topics()
        ),
        Command(".schema", "[NAME]", "The schemas, with their sizes and properties.", _schema, _schema_names),
        Command(".read", "FILE", "Run a script.", _read, takes_file=True),
        Command(".format", "[NAME]", f"Print as {', '.join(FORMATS)}.", _format, lambda state: FORMATS),
        Command(
            ".output",
            "[FILE]",
            "Send results to a file, or back to the screen. An existing file needs --replace or --append before it.",
            _output,
            lambda state: _OUTPUT_MODES,
            takes_file=True,
        ),
        Command(".rows", "[N|all]", "How many rows of a table the screen shows.", _rows, lambda state: ["all"]),
        Command(".timer", "[on|off]", "Print how long statements take.", _timer, lambda state: ["on", "off"]),
        Command(".quit", "", "Leave, as Ctrl-D does.", _quit),
    ]
}


@dataclass(frozen=True)
class Typed:
    """A line that names a command, known or not."""

    name: str
    rest: str

    @classmethod
    def on(cls, line: str) -> "Typed | None":
        found = _LINE.match(line)
        return cls(_ALIASES.get(found[1].lower(), found[1].lower()), found[2].strip(" \t\r;")) if found else None

    def checked(self) -> "Typed":
        _chosen("shell command", self.name, COMMANDS)
        return self

    def run(self, state: State) -> None:
        COMMANDS[self.name].run(state, self.rest)
