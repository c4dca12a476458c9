"""What the shell's commands change, and the running of statements under those settings."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from graphalgo import DataError
from graphalgo.cli.output import FORMATS, Printer
from graphalgo.cli.shell.connection import Connection
from graphalgo.cli.style import say
from graphalgo.errors import printable, reason

if TYPE_CHECKING:
    from graphalgo import Script


class Redirection:
    """A file that takes the results."""

    def __init__(self, path: Path, mode: str) -> None:
        self.path = path
        self._file: TextIO = path.open(mode, encoding="utf-8")  # type: ignore[assignment]
        self._printer = Printer("table", self._file)

    def format_for(self, chosen: str) -> str:
        """A table of aligned columns is not what a name such as `top.csv` asks for."""
        ending = self.path.suffix.removeprefix(".").lower()
        return ending if chosen == "table" and ending in FORMATS else chosen

    def printer(self, chosen: str) -> Printer:
        self._printer.format = self.format_for(chosen)
        return self._printer

    def close(self) -> None:
        with suppress(OSError):  # each statement's results were flushed, and any failure reported then
            self._file.close()


@dataclass
class State:
    connection: Connection
    format: str
    most_rows: int | None = 40
    timer: bool = True
    at_prompt: bool = True
    is_over: bool = False
    redirection: Redirection | None = None

    def run(self, script: "Script") -> None:
        if not script.statements:
            return
        database, started = self.connection.open(), time.perf_counter()
        if self.redirection:
            try:
                self.redirection.printer(self.format).run(database, script)
            except OSError as error:
                raise DataError(f"cannot write {printable(str(self.redirection.path))}: {reason(error)}") from None
        else:
            Printer(self.format, most_rows=self.most_rows, in_shell=True).run(database, script)
        if self.timer:
            seconds = time.perf_counter() - started
            say(f"time: {seconds:.2f} s" if seconds >= 1 else f"time: {seconds * 1000:.1f} ms", dim=True)

    def confirm(self, setting: str) -> None:
        if self.at_prompt:
            say(setting)

    @property
    def destination(self) -> str:
        if not self.redirection:
            return f"{self.format} on the screen"
        return f"{self.redirection.format_for(self.format)} in {printable(str(self.redirection.path))}"

    def redirect(self, redirection: Redirection | None) -> None:
        if self.redirection:
            self.redirection.close()
        self.redirection = redirection

    def close(self) -> None:
        self.redirect(None)
        self.connection.close()
