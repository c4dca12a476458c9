"""Notices and the progress bar, on standard error."""

import sys
from typing import TYPE_CHECKING

from graphalgo import Monitor
from graphalgo.cli.style import say
from graphalgo.errors import printable

if TYPE_CHECKING:
    from rich.progress import Progress


class TerminalMonitor(Monitor):
    def __init__(self) -> None:
        self._bar: Progress | None = None

    def notice(self, text: str) -> None:
        say(printable(text))

    def progress(self, activity: str, done: int, total: int) -> None:
        if done >= total:
            if self._bar:
                self._bar.stop()
            self._bar = None
        elif sys.stderr.isatty():
            self._bar = self._bar or _start_bar(activity)
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)


def _start_bar(activity: str) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("of {task.total:,}"),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(printable(activity))
    bar.start()
    return bar
