"""Finds algorithms, ours and others', through one entry-point group. Each is imported only when it is named."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from graphalgo.algorithms.interface import Algorithm
from graphalgo.errors import AlgorithmError, QueryError, quoted, unknown

GROUP = "graphalgo.algorithms"


@cache
def _installed() -> dict[str, EntryPoint]:
    return {entry.name.lower(): entry for entry in entry_points(group=GROUP)}


def names() -> list[str]:
    return sorted(entry.name for entry in _installed().values())


def load(name: str) -> Algorithm[Any]:
    if not (entry := _installed().get(name.lower())):
        raise QueryError(unknown("algorithm", name, names()))
    try:
        algorithm = entry.load()
    except Exception as error:
        raise AlgorithmError(f"the algorithm {quoted(name)} cannot be loaded from {entry.value}: {error}") from error
    if not isinstance(algorithm, Algorithm):
        raise AlgorithmError(f"{entry.value} is registered as {quoted(name)}, but is not an Algorithm")
    return algorithm
