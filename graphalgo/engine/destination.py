"""Where a statement may write a file."""

import os
from collections.abc import Mapping
from pathlib import Path

from graphalgo.engine.context import Context
from graphalgo.errors import ParameterError, quoted
from graphalgo.formats.atomic import check_writable
from graphalgo.store.connection import is_database


def with_text_paths(options: Mapping[str, object]) -> dict[str, object]:
    """Python may name a file by a `Path`."""
    return {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in options.items()}


def check_destination(context: Context, filename: str, option: str) -> None:
    """Fail now if the file cannot be written, or is a database or a loaded input. `option` is the one that named it."""
    if not filename or "\0" in filename:
        raise ParameterError(f"{quoted(filename)} cannot be a file's name", option)
    path = Path(filename)
    check_writable(path)
    if not path.is_file():
        return
    # Ours is not opened to see: closing it again would drop this process's locks on it.
    own = context.store.path and context.store.path.exists() and path.samefile(context.store.path)
    if own or is_database(path):
        raise ParameterError(f"{quoted(filename)} is a database; write elsewhere", option)
    if any(used.is_file() and path.samefile(used) for used in context.session.inputs):
        raise ParameterError(f"{quoted(filename)} is a file that was loaded; write elsewhere", option)
