"""What a connection keeps between statements, and what one statement has at hand."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from graphalgo.language.syntax import Statement
from graphalgo.store.connection import Store
from graphalgo.store.scratch import Scratch

if TYPE_CHECKING:
    from graphalgo.engine.projection import Projection
    from graphalgo.engine.streams import Stream


class Monitor:
    """Hears from statements while they run. Override what you want to show."""

    def notice(self, text: str) -> None:
        """Something that the user should know. It is also kept in the result."""

    def progress(self, activity: str, done: int, total: int) -> None:
        """How far an activity has come. It has ended, or failed, when `done` is `total`."""


@dataclass
class Session:
    store: Store
    scratch: Scratch
    monitor: Monitor
    kept: dict[object, "Projection"] = field(default_factory=dict)  # by LTE()
    inputs: set[Path] = field(default_factory=set)  # files that were loaded, which no result may replace


@dataclass(frozen=True)
class Context:
    session: Session
    statement: Statement
    parameters: Mapping[str, object]
    notices: list[str] = field(default_factory=list)
    row: "Stream | None" = None  # for a command that runs once for each row of earlier aliases: the row at hand

    @property
    def store(self) -> Store:
        return self.session.store

    def notice(self, text: str) -> None:
        if self.row and text in self.notices:  # once is enough, however many rows there are
            return
        self.notices.append(text)
        self.session.monitor.notice(text)
