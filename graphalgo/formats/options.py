"""The options of `load()`."""

from collections.abc import Mapping
from dataclasses import dataclass

from graphalgo.errors import DataError, ParameterError
from graphalgo.parameters import Checked, declared, param


class OptionNeededError(DataError):
    """A load that cannot go on without an option, which the message names."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Checked):
    schema: str | None = param(None, help="The schema to load into, made if it is missing. Left out: `default`.")
    format: str | None = param(
        None, choices=["csv", "tsv", "text"], help="Read as delimited text, whatever the file's name ends in."
    )
    delimiter: str | None = param(None, help="The character between fields. `' '` is any run of spaces and tabs.")
    header: bool | None = param(None, help="Whether the first row names the columns.")
    columns: tuple[str, ...] | None = param(None, help="A name for each column. `_ignore` leaves one out.")
    encoding: str = param("utf-8", help="The text encoding, such as `cp1252` or `utf-16`.")
    comments: bool | None = param(None, help="Whether every line that starts with `#` or `%` is a comment, or none is.")

    def __post_init__(self) -> None:
        super().__post_init__()
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise ParameterError("delimiter must be one ASCII character, and no quote or line break", "delimiter")


@dataclass(frozen=True, kw_only=True)
class EdgeOptions(ReadOptions):
    from_: int | str | None = param(None, help="The column of source ids: its name, or its number from 1.")
    to: int | str | None = param(None, help="The column of target ids.")
    from_prefix: str = param("", help="Put before each source id, to keep user 1 apart from item 1.")
    to_prefix: str = param("", help="Put before each target id.")
    mode: str | None = param(
        None, choices=["append", "replace"], help="What to do with the edges that the schema already has."
    )


@dataclass(frozen=True, kw_only=True)
class NodeOptions(ReadOptions):
    id: int | str | None = param(None, help="The column of ids: its name, or its number from 1.")
    prefix: str = param("", help="Put before each id.")
    collect: tuple[str, ...] = param((), help="Columns whose values are gathered into a list for each id.")


def options_for(kind: str, given: Mapping[str, object]) -> dict[str, object]:
    """Of options that are meant for both `nodes` and `edges`, all but those that only the other kind has."""
    other = EdgeOptions if kind == "nodes" else NodeOptions
    foreign = {option.name for option in declared(other)} - {option.name for option in declared(ReadOptions)}
    return {name: value for name, value in given.items() if name not in foreign}
