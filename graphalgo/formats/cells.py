"""Text as a cell of a CSV file."""

import re
from collections.abc import Sequence

# Apostrophes in front are counted in, so that `restored` can tell ours from those of the text.
_FORMULA = re.compile(r"'*\s*(?:=|[-+@].*[(|!])", re.DOTALL)
_NEEDS_QUOTES = re.compile('["\r\n]|^[ \ufeff]| $')
_SUSPECT = '"\r\n \ufeff=(|!'  # text with none of these is neither of those


def csv_cell(text: str, delimiter: str = ",") -> str:
    """The exact text, for programs: in quotes where a reader could take it otherwise.

    >>> print(csv_cell("=1"), csv_cell('say "a", b'))
    =1 "say ""a"", b"
    """
    return '"' + text.replace('"', '""') + '"' if delimiter in text or _NEEDS_QUOTES.search(text) else text


def spreadsheet_cell(text: str, delimiter: str = ",") -> str:
    """Like `csv_cell`, with an apostrophe before what a spreadsheet would run as a formula.

    >>> print(spreadsheet_cell("=A1"), spreadsheet_cell("-5"), spreadsheet_cell("@SUM(1,2)"))
    '=A1 -5 "'@SUM(1,2)"
    """
    return csv_cell(f"'{text}" if _FORMULA.match(text) else text, delimiter)


def csv_cells(texts: Sequence[str], delimiter: str = ",", *, for_spreadsheet: bool = False) -> Sequence[str]:
    """Either of those for a whole column, which most often needs no change."""
    whole, cell = "".join(texts), spreadsheet_cell if for_spreadsheet else csv_cell
    return [cell(text, delimiter) for text in texts] if any(map(whole.__contains__, delimiter + _SUSPECT)) else texts


def restored(text: str) -> str:
    """The text that `spreadsheet_cell` was given, from the field that a CSV reader gives."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
