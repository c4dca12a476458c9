"""Emphasis for a terminal that wants it."""

import os
import sys
from typing import Any

import click

from graphalgo.errors import printable


def styled(text: str, **style: Any) -> str:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return text if plain else click.style(text, **style)


def say(text: str, **style: Any) -> None:
    """Print to standard error."""
    print(styled(text, **style) if style and sys.stderr.isatty() else text, file=sys.stderr, flush=True)


def say_error(message: str) -> None:
    say("error: " + "\n".join(map(printable, message.split("\n"))), fg="red")
