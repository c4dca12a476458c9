"""Emphasis for a terminal that wants it."""

import os
import sys
from typing import Any

import click


def styled(text: str, **style: Any) -> str:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain else click.style(text, **style)


def say(text: str, **style: Any) -> None:
    """Print to standard error."""
    print(styled(text, **style) if sys.stderr.isatty() else text, file=sys.stderr, flush=True)
