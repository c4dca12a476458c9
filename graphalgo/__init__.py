"""Node embeddings inside an embedded graph database. Start with `graphalgo.connect`."""

from importlib import import_module
from typing import TYPE_CHECKING

from graphalgo.errors import AlgorithmError, DataError, Error, ParameterError, QueryError, StoreError

if TYPE_CHECKING:
    from graphalgo.database import Database, Script, connect
    from graphalgo.engine.context import Monitor
    from graphalgo.engine.tables import LazyTable
    from graphalgo.language.constants import parse_map
    from graphalgo.language.parser import is_complete
    from graphalgo.result import Result, RowStream, Table

__all__ = [
    "AlgorithmError",
    "DataError",
    "Database",
    "Error",
    "LazyTable",
    "Monitor",
    "ParameterError",
    "QueryError",
    "Result",
    "RowStream",
    "Script",
    "StoreError",
    "Table",
    "connect",
    "is_complete",
    "parse_map",
]

# Imported on first use, so that `graphalgo --help` loads neither numpy nor Lark.
_HOMES = {
    "database": ["Database", "Script", "connect"],
    "engine.context": ["Monitor"],
    "engine.tables": ["LazyTable"],
    "language.constants": ["parse_map"],
    "language.parser": ["is_complete"],
    "result": ["Result", "RowStream", "Table"],
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"graphalgo.{module}"), name)
    raise AttributeError(f"module 'graphalgo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
