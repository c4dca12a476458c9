"""The grammar: its text, its parser, and the words in it."""

import os
import re
import zlib
from contextlib import suppress
from importlib.resources import files
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

import lark


def grammar_text() -> str:
    return files("graphalgo.grammar").joinpath("uql.lark").read_text("utf-8")


def lalr_parser(**options: Any) -> lark.Lark:
    """Making its tables is half of a short command's time, so they are kept beside this module's bytecode.

    Lark's default place is the shared temporary folder, where anyone could leave a pickle.
    """
    text = grammar_text()
    kept = Path(cache_from_source(__file__)).with_suffix(f".{zlib.crc32((text + lark.__version__).encode())}.lark")
    draft = kept if kept.exists() else kept.with_suffix(f".{os.urandom(4).hex()}")  # Lark writes in place
    parser = lark.Lark(text, parser="lalr", cache=str(draft), **options)
    with suppress(OSError):  # the folder may be read-only
        draft.replace(kept)
    return parser


def keywords() -> list[str]:
    """
    >>> {"nin", "case", "uncollect"} < set(keywords())
    True
    """
    return sorted(re.findall(r"^\w+\.\d: /\(?([a-z]+)", grammar_text(), re.MULTILINE))
