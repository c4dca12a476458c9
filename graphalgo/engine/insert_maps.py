"""The maps that `insert()` and `upsert()` are given, read column by column."""

import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from graphalgo.engine.arguments import entry
from graphalgo.errors import DataError, Error, QueryError, quoted
from graphalgo.language import syntax
from graphalgo.store.types import TYPES

T = TypeVar("T")


@dataclass(frozen=True)
class Maps:
    """The elements as given, with the text that errors point at."""

    rows: Sequence[Any]
    given: syntax.Expression

    def __post_init__(self) -> None:
        for index, row in enumerate(self.rows):
            if not isinstance(row, dict | Mapping):
                raise self.blame(QueryError(f"expected a map, such as {{_id: 'a'}}, not {quoted(row)}"), index, "")

    def blame(self, error: Error, index: int, name: str) -> Error:
        items = self.given.items if isinstance(self.given, syntax.ListOf) else [self.given]
        written = items[index % len(items)]
        message = f"item {index + 1:,}: {error.message}" if len(self.rows) > len(items) else error.message
        return type(error)(message, entry(written, name)[0].at)

    def column(self, name: str, convert: Callable[[object], T]) -> list[T | None]:
        values: list[T | None] = []
        try:
            for row in self.rows:
                values.append(None if (value := row.get(name)) is None else convert(value))
        except Error as error:
            raise self.blame(DataError(f"{name}: {error.message}"), len(values), name) from None
        return values

    def ids(self, name: str) -> list[str | None]:
        return self.column(
            name, lambda id_: str(id_ if isinstance(id_, numbers.Integral) else TYPES["string"].encode(id_))
        )

    def uuids(self, name: str) -> list[int | None]:
        return self.column(name, lambda uuid: int(str(TYPES["int64"].encode(uuid))))
