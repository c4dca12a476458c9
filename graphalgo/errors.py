"""The exceptions that users see, and the helpers that word them."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from unicodedata import east_asian_width

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_EXCERPT = 80


@dataclass(frozen=True)
class Place:
    """A stretch of statement text."""

    source: str = field(repr=False)
    file: str | None
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.rfind("\n", 0, self.start)

    def show(self, message: str) -> str:
        """The message after its position, then a short piece of the line with a caret under the start."""
        before = self.source[self.start - self.column + 1 : self.start]
        before = before if len(before) <= _EXCERPT else "..." + before[-_EXCERPT // 2 :]
        after = self.source[self.start : self.start + _EXCERPT + 1].split("\n")[0].rstrip("\r")
        before, after = printable(before.replace("\t", " ")), excerpt(after.replace("\t", " "))
        file = f"{printable(self.file)}, " if self.file else ""
        indent = " " * sum(2 if east_asian_width(character) in "WF" else 1 for character in before)
        return f"{file}line {self.line}, column {self.column}: {message}\n  {before}{after}\n  {indent}^"


class Error(Exception):
    """The root of every error that graphalgo raises. `line` and `column` count from 1, where they are known."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message, self.place = message, place

    def __str__(self) -> str:
        return self.place.show(self.message) if self.place else self.message

    @property
    def line(self) -> int | None:
        return self.place.line if self.place else None

    @property
    def column(self) -> int | None:
        return self.place.column if self.place else None


class QueryError(Error):
    """A mistake in a statement."""


class ParameterError(QueryError):
    """A wrong parameter or option. `name` is the one at fault."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class DataError(Error):
    """A file, value or weight that cannot be used."""


class StoreError(Error):
    """The database file cannot be opened, read or written."""


class AlgorithmError(Error):
    """A run that cannot start or did not give a usable result."""


@contextmanager
def located(place: Place | None) -> Iterator[None]:
    """Point errors raised inside at `place`, unless they already point somewhere more exact."""
    try:
        yield
    except Error as error:
        error.place = error.place or place
        raise


def printable(text: str) -> str:
    r"""Spell out control characters, so that a terminal shows them and does not obey them.

    >>> print(printable("a\x1b[2Jb"))
    a\x1b[2Jb
    """
    return text if text.isprintable() else _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def excerpt(text: str) -> str:
    """The start of a user's text, safe to print."""
    return printable(text if len(text) <= _EXCERPT else text[: _EXCERPT - 3] + "...")


def quoted(value: object) -> str:
    """A user's value as it stands in a message."""
    if isinstance(value, str):
        return f"'{excerpt(value)}'"
    return "null" if value is None else excerpt(str(value).lower() if isinstance(value, bool) else str(value))


def reason(error: Exception) -> str:
    """Why a file could not be used, without its name."""
    return getattr(error, "strerror", None) or str(error)


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is unknown, with the nearest known one, or else a few of them.

    >>> unknown("algorithm", "lime", ["line", "netmf"])
    "unknown algorithm 'lime'; did you mean 'line'?"
    """
    folded = {candidate.lower(): candidate for candidate in known}
    message = f"unknown {kind} {quoted(name)}"
    if close := difflib.get_close_matches(name.lower()[:_EXCERPT], folded, n=1):
        return f"{message}; did you mean {quoted(folded[close[0]])}?"
    return f"{message}; choose from {listed(folded.values())}" if folded else message


def listed(names: Iterable[str], most: int = 20) -> str:
    shown = [excerpt(name) for name in names]
    return ", ".join(shown if len(shown) <= most else [*shown[:most], "..."])


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "node"), counted(1200, "edge")
    ('1 node', '1,200 edges')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
