"""Rows that a command makes in Python."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from graphalgo.engine.tables import Batch
from graphalgo.store.types import PropertyType


@dataclass(frozen=True)
class Rows:
    """Nothing is computed until `make` is called. A command that mentions an alias has it called for each row."""

    types: Mapping[str, PropertyType | None]  # None for plain numbers, strings, lists and maps of any kind
    make: Callable[[Sequence[str], slice], Iterable[Batch]]  # the columns of these names, for these of the rows
    shown: Sequence[str] = ()  # the columns of a bare `return alias`, if not all
    bare: bool = False  # a row is the value of its one column
