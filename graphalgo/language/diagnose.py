"""Says in users' terms why text did not parse."""

import difflib
import re

from lark import UnexpectedInput

from graphalgo.errors import Place, QueryError, quoted
from graphalgo.language.grammar import keywords
from graphalgo.language.statements import UnfinishedError

_HABITS = {
    "=": "write == to compare, or : in a map",
    "and": "write && for 'and'",
    "or": "write || for 'or'",
    "not": "write ! for 'not'",
    "select": "this is UQL, where a query reads: find().nodes() as n return n",
}
_EXPECTED = {"RPAR": "')'", "RSQB": "']'", "RBRACE": "'}'", "COLON": "':'", "COMMA": "','", "_BY": "'by'"}
_CASE_WORDS = {"_WHEN": "'when'", "_THEN": "'then'", "_END": "'end'"}
_OPENERS = {'"': "string", "'": "string", "/*": "comment"}
_PIECE = re.compile(r"\w+|=~|/\*|\S")


def diagnose(error: UnexpectedInput, text: str, file: str | None) -> QueryError:
    token = getattr(error, "token", None)
    ended = token is not None and token.type == "$END"
    start = len(text.rstrip()) if ended else error.pos_in_stream or 0
    piece = "" if ended or not (found := _PIECE.match(text, start)) else found[0]
    here = Place(text, file, start, start + len(piece))
    if piece in _OPENERS and token is None:
        return UnfinishedError(f"this {_OPENERS[piece]} is never closed", here)

    accepted = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
    # A misspelt keyword reads as a command's name, and the parser trips only on what follows it.
    before = re.search(r"(?<![\w.$@])(\w+)\s*$", text[max(start - 100, 0) : start])
    for word, offset in ([(before[1], len(before[0]))] if before else []) + [(piece, 0)]:
        at = Place(text, file, start - offset, start - offset + len(word))
        if word.lower() in _HABITS and (not offset or accepted == {"LPAR"} or word.lower() == "not"):
            return QueryError(f"unexpected {quoted(word)}; {_HABITS[word.lower()]}", at)
        if offset and accepted == {"LPAR"}:
            close = difflib.get_close_matches(word.lower(), keywords(), n=1)
            hint = f"did you mean '{close[0]}'?" if close else "a command or method needs () after its name"
            return QueryError(f"unexpected {quoted(word)}; {hint}", at)

    wanted = [shown for terminal, shown in (_EXPECTED | _CASE_WORDS).items() if terminal in accepted]
    if "NAME" in accepted and "$END" not in accepted:
        wanted.insert(0, "a value" if "NUMBER" in accepted else "a name")
    hint = f"; expected {' or '.join(wanted)}" if wanted else ""
    if ended:
        return UnfinishedError(f"the text ends too soon{hint}", here)
    return QueryError(f"unexpected {quoted(piece)}{hint}", here)
