"""Node embeddings inside an embedded graph database. Start with `graphalgo.connect`."""

from importlib import import_module
from typing import TYPE_CHECKING

from graphalgo.errors import AlgorithmError, DataError, Error, ParameterError, QueryError, StoreError

# Imported on first use, so that `graphalgo --help` loads neither numpy nor Lark.
_HOMES = {
    "database": ["Database", "Script", "connect"],
    "engine.context": ["Monitor"],
    "engine.outline": ["SchemaOutline"],
    "engine.reference": ["algorithm_summaries", "check_embedding", "options_of", "parameters_of"],
    "engine.tables": ["LazyTable", "Output"],
    "engine.vocabulary": ["Vocabulary", "vocabulary"],
    "fluent": ["AlgorithmCall"],
    "formats.maps.node_map": ["NodeMap"],
    "formats.options": ["OptionNeededError"],
    "language.constants": ["parse_map"],
    "language.parser": ["is_complete"],
    "language.tokens": ["Token", "tokens"],
    "parameters": ["Parameter"],
    "result": ["Result", "Row", "RowStream", "Table"],
}

if TYPE_CHECKING:
    from graphalgo.database import Database, Script, connect
    from graphalgo.engine.context import Monitor
    from graphalgo.engine.outline import SchemaOutline
    from graphalgo.engine.reference import algorithm_summaries, check_embedding, options_of, parameters_of
    from graphalgo.engine.tables import LazyTable, Output
    from graphalgo.engine.vocabulary import Vocabulary, vocabulary
    from graphalgo.fluent import AlgorithmCall
    from graphalgo.formats.maps.node_map import NodeMap
    from graphalgo.formats.options import OptionNeededError
    from graphalgo.language.constants import parse_map
    from graphalgo.language.parser import is_complete
    from graphalgo.language.tokens import Token, tokens
    from graphalgo.parameters import Parameter
    from graphalgo.result import Result, Row, RowStream, Table
else:  # hidden from type checkers, which would otherwise accept any misspelt name

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"graphalgo.{module}"), name)
        raise AttributeError(f"module 'graphalgo' has no attribute {name!r}")


__all__ = [
    "AlgorithmCall",
    "AlgorithmError",
    "DataError",
    "Database",
    "Error",
    "LazyTable",
    "Monitor",
    "NodeMap",
    "OptionNeededError",
    "Output",
    "Parameter",
    "ParameterError",
    "QueryError",
    "Result",
    "Row",
    "RowStream",
    "SchemaOutline",
    "Script",
    "StoreError",
    "Table",
    "Token",
    "Vocabulary",
    "algorithm_summaries",
    "check_embedding",
    "connect",
    "is_complete",
    "options_of",
    "parameters_of",
    "parse_map",
    "tokens",
    "vocabulary",
]


def __dir__() -> list[str]:
    return __all__
