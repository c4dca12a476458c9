"""Libraries that only some formats need."""

from importlib import import_module
from typing import Any

from graphalgo.errors import DataError


def extra(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise DataError(f"{purpose} needs {module}; install it with: pip install {module}") from None
