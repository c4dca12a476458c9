"""The options of `load()` and `export()`."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

from graphalgo.errors import DataError, ParameterError, listed, quoted
from graphalgo.formats.outputs import PACKERS
from graphalgo.parameters import Checked, declared, param

STANDARD_INPUT = "-"
_WRITTEN = ("csv", "tsv", "parquet", "graphml")
DELIMITED = ("csv", "tsv", "text")
FORMATS = (
    *DELIMITED,
    "adjlist",
    "edgelist",
    "mtx",
    "graphml",
    "gml",
    "mat",
    "parquet",
    "jsonl",
    "xlsx",
    "matrix",
    "rows",
)


class OptionNeededError(DataError):
    """A load that cannot go on without an option, which the message names."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Checked):
    schema: str | None = param(None, help="The schema to load into, made if it is missing. Left out: `default`.")
    format: str | None = param(None, choices=FORMATS, help="Left out: by the file's name, or else its first bytes.")
    delimiter: str | None = param(
        None, aliases=["separator"], help="The character between fields. `' '` is any run of spaces and tabs."
    )
    header: bool | None = param(None, aliases=["head"], help="Whether the first row names the columns.")
    columns: tuple[str, ...] | None = param(None, help="A name for each column. `_ignore` leaves one out.")
    encoding: str = param("utf-8", help="The text encoding, such as `cp1252` or `utf-16`.")
    comments: bool | None = param(None, help="Whether every line that starts with `#` or `%` is a comment, or none is.")
    decimal: str | None = param(None, choices=[".", ","], help="The decimal mark. Left out: as each column shows.")
    sheet: str | None = param(None, help="The sheet of a workbook.")
    variable: str | None = param(None, help="The matrix of a MATLAB file.")
    on_error: str = param("stop", choices=["stop", "skip"], help="Whether a bad row ends the load, or is left out.")

    @property
    def skips(self) -> bool:
        return self.on_error == "skip"

    @property
    @abstractmethod
    def roles(self) -> dict[str, int | str | None]:
        """`_from` and `_to`, or `_id`, with the column that the user chose for each."""

    @property
    def role_names(self) -> str:
        """The options that choose those columns, for a message."""
        return " and ".join(f"{role[1:]}:" for role in self.roles)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.schema == "":
            raise ParameterError("schema cannot be empty", "schema")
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

    @property
    def roles(self) -> dict[str, int | str | None]:
        return {"_from": self.from_, "_to": self.to}


@dataclass(frozen=True, kw_only=True)
class NodeOptions(ReadOptions):
    id: int | str | None = param(None, help="The column of ids: its name, or its number from 1.")
    prefix: str = param("", help="Put before each id.")
    collect: tuple[str, ...] = param((), help="Columns whose values are gathered into a list for each id.")
    totals: bool | None = param(None, help="Whether a last row that starts with `Total` holds sums, and is left out.")

    @property
    def roles(self) -> dict[str, int | str | None]:
        return {"_id": self.id}


@dataclass(frozen=True, kw_only=True)
class ExportOptions(Checked):
    file: str = param(help="The path. If it ends in `.gz`, `.bz2` or `.xz`, the file is compressed.")
    format: str | None = param(None, choices=_WRITTEN, help="Left out: by the file's name, or else `csv`.")
    schema: str | None = param(None, help="The one schema to export. Left out: all.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.file == STANDARD_INPUT:
            raise ParameterError("export() writes files; for standard output, give file: '/dev/stdout'", "file")
        if self.file.lower().endswith((".zip", ".zst")):
            raise ParameterError(f"a file can be compressed as {listed(PACKERS)}, not as {quoted(self.file)}", "file")

    @property
    def chosen_format(self) -> str:
        name = PurePath(self.file.lower())
        ending = PurePath(name.stem if name.suffix in PACKERS else name).suffix[1:]
        if self.format is None and ending not in _WRITTEN and ending not in ("", "txt"):
            message = f"{quoted(self.file)} names no format that can be written; give format: one of {listed(_WRITTEN)}"
            raise ParameterError(message, "file")
        return self.format or (ending if ending in _WRITTEN else "csv")


def options_for(kind: str, given: Mapping[str, object]) -> dict[str, object]:
    """Of options that are meant for both `nodes` and `edges`, all but those that only the other kind has."""
    other = EdgeOptions if kind == "nodes" else NodeOptions
    foreign = {option.name for option in declared(other)} - {option.name for option in declared(ReadOptions)}
    return {name: value for name, value in given.items() if name not in foreign}
