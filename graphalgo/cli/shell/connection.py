"""The shell's database, made ready behind the prompt."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

import graphalgo
from graphalgo.cli.startup import connect

if TYPE_CHECKING:
    from graphalgo import Database, SchemaOutline

_PATIENCE_SECONDS = 1


class Connection:
    """Importing the engine takes longer than showing the prompt, so a thread does it while the user starts to type.

    The thread then tries the file, and calls `when_prepared` with the reason if that is refused.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self.when_prepared: Callable[[graphalgo.Error | None], None] = lambda refusal: None
        self._imported = threading.Event()
        self._preparing = threading.Thread(target=self._prepare, daemon=True)
        self._refusal: graphalgo.Error | None = None
        self._database: Database | None = None

    def start(self) -> None:
        if self._preparing.ident is None:
            self._preparing.start()

    def _prepare(self) -> None:
        try:
            graphalgo.tokens("")
            graphalgo.is_complete("")
            graphalgo.vocabulary()
        finally:
            self._imported.set()
        try:
            connect(self.path).close()  # a connection belongs to the thread that made it
        except graphalgo.Error as error:
            self._refusal = error
        self.when_prepared(self._refusal)

    def knows_the_language(self, *, wait: bool = False) -> bool:
        if wait:
            self.start()
            self._imported.wait()
        return self._imported.is_set()

    def wait(self) -> None:
        """Return once statements can run, or raise the reason why none can."""
        self.start()
        self._preparing.join()
        if self._refusal:
            raise self._refusal

    def open(self) -> "Database":
        self._database = self._database or connect(self.path)
        return self._database

    def outline(self) -> list["SchemaOutline"]:
        """Nothing, if another program keeps the file from being opened."""
        self._preparing.join(_PATIENCE_SECONDS)
        return [] if self._preparing.is_alive() else self.open().outline()

    def close(self) -> None:
        if self._preparing.is_alive():
            self._preparing.join(_PATIENCE_SECONDS)  # it may be making the file
        if self._database:
            self._database.close()
