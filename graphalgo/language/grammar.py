"""The grammar's text, and the words in it."""

import re
from importlib.resources import files


def grammar_text() -> str:
    return files("graphalgo.grammar").joinpath("uql.lark").read_text("utf-8")


def keywords() -> list[str]:
    """
    >>> {"nin", "case", "uncollect"} < set(keywords())
    True
    """
    return sorted(re.findall(r"^\w+\.\d: /\(?([a-z]+)", grammar_text(), re.MULTILINE))
