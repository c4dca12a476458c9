"""The words of the language, for completion."""

from collections.abc import Mapping
from typing import NamedTuple

from graphalgo.engine import calls
from graphalgo.engine.commands import COMMANDS
from graphalgo.language.grammar import keywords
from graphalgo.store.catalog import SYSTEM_FIELDS
from graphalgo.store.types import TYPES


class Vocabulary(NamedTuple):
    keywords: tuple[str, ...]
    commands: Mapping[str, tuple[str, ...]]  # each with its methods
    functions: tuple[str, ...]
    types: tuple[str, ...]
    system_properties: Mapping[str, tuple[str, ...]]  # of a "node" and of an "edge"


def vocabulary() -> Vocabulary:
    commands = {name: command.methods for name, command in COMMANDS.items()}
    return Vocabulary(tuple(keywords()), commands, calls.NAMES, tuple(TYPES), dict(SYSTEM_FIELDS.items()))
