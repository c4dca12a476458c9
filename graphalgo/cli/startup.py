"""Keeps the start of a command short."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import graphalgo


class _NoPandas:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """sqlite-utils and pyarrow import pandas wherever it is installed, which takes longer than loading most graphs."""
    finder = _NoPandas()
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


@without_pandas()
def connect(db: str, *, create: bool = True) -> "graphalgo.Database":
    from graphalgo.cli.terminal import TerminalMonitor

    return graphalgo.connect(db, create=create, monitor=TerminalMonitor())
