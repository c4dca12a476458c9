"""Earlier statements. They can hold private data, so only its owner may read their file."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click
from prompt_toolkit.history import FileHistory

_OWNER_ONLY = 0o600


class PrivateHistory(FileHistory):
    """Where the file cannot be used, or kept private, the history lasts until the shell ends."""

    def __init__(self) -> None:
        self._path = Path(click.get_app_dir("graphalgo")) / "history"
        super().__init__(self._path)

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return super().load_history_strings()
        return []

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeEncodeError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(_OWNER_ONLY)
            if self._path.is_file():  # a link to /dev/null is a usual way to keep no history
                self._path.chmod(_OWNER_ONLY)
                super().store_string(string)
