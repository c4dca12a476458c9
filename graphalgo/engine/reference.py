"""What statements accept, read from the declarations that check it. None of it needs a graph."""

from collections.abc import Mapping
from contextlib import suppress
from pkgutil import resolve_name

from graphalgo.algorithms import registry
from graphalgo.errors import AlgorithmError
from graphalgo.parameters import Parameter, declared

# Each is imported when it is first asked about.
_OPTIONS = {
    ("load", "edges"): "formats.options:EdgeOptions",
    ("load", "nodes"): "formats.options:NodeOptions",
    ("export", "edges"): "formats.options:ExportOptions",
    ("export", "nodes"): "formats.options:ExportOptions",
    ("algo", "write"): "engine.targets:Targets",
    ("algo", "write", "file"): "engine.targets:FileTarget",
    ("algo", "write", "db"): "engine.targets:PropertyTarget",
}


def algorithm_summaries() -> dict[str, str]:
    """Each installed algorithm that can be loaded, and what it does."""
    summaries = {}
    for name in registry.names():
        with suppress(AlgorithmError):
            summaries[name] = registry.load(name).summary
    return summaries


def parameters_of(algorithm: str) -> tuple[Parameter, ...]:
    """What `algo(algorithm).params({...})` takes."""
    return declared(registry.load(algorithm).params)


def options_of(command: str, method: str, *keys: str) -> tuple[Parameter, ...]:
    """What the map in `command().method({...})` takes, or the map inside it under `keys`.

    >>> options_of("algo", "write", "db")[0].name, options_of("find", "nodes")
    ('property', ())
    """
    home = _OPTIONS.get((command, method, *keys))
    return declared(resolve_name(f"graphalgo.{home}")) if home else ()


def check_embedding(algorithm: str, params: Mapping[str, object], file: Mapping[str, object]) -> None:
    """Raise what writing this algorithm's result to `file` would raise on any graph, before one is loaded."""
    from graphalgo.engine.targets import FileTarget
    from graphalgo.formats.atomic import check_writable

    registry.load(algorithm).params.from_map(params)
    check_writable(FileTarget.from_map(file, "option").path)
