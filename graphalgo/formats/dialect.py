"""Works out from the top of a delimited text how it is spelt. Lines keep their numbers throughout."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from graphalgo.formats.faults import Faults
from graphalgo.formats.headers import EXPORT_MARK
from graphalgo.formats.margins import SAMPLE_ROWS, header_position, shows_header
from graphalgo.formats.options import NodeOptions, OptionNeededError, ReadOptions
from graphalgo.formats.sheet import Record

KONECT = re.compile(r"% *(a?sym|bip)\b")  # the first line of its files
MAX_COLUMNS = 2000
MAX_FIELD = 25_000_000  # characters; it is also how far an open quote is followed
_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}  # in order of preference
_SAMPLE_CHARACTERS = 100_000
_LINE_START = r"(?<![^\r\n])"
_QUOTED = r'((?<![^\r\n\t,;| ])"(?:[^"]++|"")*+")'  # matched first and put back, so that nothing changes inside it
# By the option `comments`. Without a space after it, a mark may begin an id, such as a hashtag.
_COMMENT_MARKS = {True: "[#%]", None: r"(?:[#%] |[#%]{2}|[#%](?![^\r\n]))"}


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    comments: bool | None = False
    padded: bool = False  # spaces after a delimiter are no part of the field
    exported: bool = False
    first_line: int = 1  # below any title

    @property
    def description(self) -> str:
        return f"separated by {_NAMES.get(self.delimiter, repr(self.delimiter))}{' and padding' * self.padded}"

    def plain(self, text: str) -> tuple[str, int]:
        """The text with blanks for its comments and, if spaces part its fields, single ones; and how many comments."""
        text, comments = without_comments(text, self.comments)
        return _single_spaces(text) if self.delimiter == " " else text, comments

    def reader(self, lines: Iterator[str], *, strict: bool) -> Any:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.padded, strict=strict)

    def sample(self, text: str) -> list[Record]:
        """The first rows that hold something."""
        reader = self.reader(io.StringIO(self.plain(_start(text))[0], newline=""), strict=False)
        line = 1
        records: list[Record] = []
        with long_fields():
            for row in reader:
                if line >= self.first_line and any(map(str.strip, row)):
                    records.append((line, row[: MAX_COLUMNS + 1]))
                if len(records) == SAMPLE_ROWS:
                    break
                line = reader.line_num + 1
        return records


@contextmanager
def long_fields() -> Iterator[None]:
    """The csv module has one limit for the whole process."""
    before = csv.field_size_limit(MAX_FIELD)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def sniff(head: str, faults: Faults, options: ReadOptions) -> Dialect:
    if mark := re.match(rf'"?_(?:id|from"?."?_to)"?(.)"?{EXPORT_MARK}', head):
        return Dialect(options.delimiter or mark[1], exported=True)
    declared = re.match(r"sep=([\t;|, ])(?=[\r\n])", head)  # Excel's first line
    text = _start(without_comments(head[declared.end() :] if declared else head, options.comments)[0])
    given = options.delimiter or (declared and declared[1]) or (KONECT.match(head) and " ")
    dialect = Dialect(given or _choose_delimiter(text, faults.origin, options))
    later_fields = [field for _, row in dialect.sample(text) for field in row[1:] if field]
    spaced = sum(field.startswith(" ") for field in later_fields)
    if spaced > len(later_fields) / 2 and f'{dialect.delimiter}" ' not in text:
        dialect = replace(dialect, padded=True)
    first = _first_data_line(dialect.sample(text), faults, options) or (2 if declared else 1)
    return replace(dialect, comments=options.comments, first_line=first)


def without_comments(text: str, comments: bool | None) -> tuple[str, int]:
    """Comments become empty lines, and are counted."""
    if comments is False or not ("#" in text or "%" in text):
        return text, 0
    last = max(text.rfind(end + mark) for end in "\r\n" for mark in "#%")
    if last < 0 and not text.startswith(("#", "%")):
        return text, 0
    blanked = 0

    def replacement(found: re.Match[str]) -> str:
        nonlocal blanked
        blanked += not found[1]
        return found[1] or ""

    # Comments are nearly always at the top, and the pattern is slow on a long text.
    end = len(text) if '"' in text[: last + 1] else text.find("\n", last + 1) + 1 or len(text)
    pattern = rf"{_QUOTED}|{_LINE_START}{_COMMENT_MARKS[comments]}[^\r\n]*"
    return re.sub(pattern, replacement, text[:end]) + text[end:], blanked


def _start(text: str) -> str:
    """Whole lines from the top, enough to judge by."""
    return text[: text.find("\n", len(text) - len(text.lstrip("\r\n")) + _SAMPLE_CHARACTERS) + 1 or None]


def _single_spaces(text: str) -> str:
    if '"' in text:
        gaps = rf"{_QUOTED}|{_LINE_START}[ \t]+|[ \t]++(?![^\r\n])|([ \t]{{2,}}|\t)"
        return re.sub(gaps, lambda found: found[1] or (" " if found[2] else ""), text)
    text = text.replace("\t", " ")
    while "  " in text:
        text = text.replace("  ", " ")
    for end in "\n\r" if "\r" in text else "\n":
        text = text.replace(f" {end}", end).replace(f"{end} ", end)
    return text.strip(" ")


def _choose_delimiter(text: str, origin: str, options: ReadOptions) -> str:
    """The one that splits the most rows evenly. Spaces come last, because ids may hold them."""
    samples = {mark: [row for _, row in Dialect(mark).sample(text)] for mark in _NAMES}
    spaced = samples.pop(" ")
    for mark, rows in samples.items():
        if shows_header([row if len(row) > 1 else [] for row in rows]):
            return mark

    def evenness(mark: str) -> float:
        widths = [len(row) for row in samples[mark] if len(row) > 1]
        return Counter(widths).most_common(1)[0][1] / len(samples[mark]) if widths else 0

    best = max(samples, key=evenness)
    if best == "," and evenness(best) and all(len(row) == 3 and re.fullmatch(r"\d+(,\d+)?", row[2]) for row in spaced):
        if options.decimal:
            return " " if options.decimal == "," else ","
        raise OptionNeededError(f"{origin}: its commas may be separators or decimal commas; give delimiter: ',' or ' '")
    split_by_spaces = sum(len(row) > 1 for row in spaced) / max(len(spaced), 1)
    single = isinstance(options, NodeOptions)
    if evenness(best) >= 0.5 or evenness(best) >= split_by_spaces or (single and len(spaced[0]) == 1):
        return best
    return " "


def _first_data_line(sample: list[Record], faults: Faults, options: ReadOptions) -> int | None:
    """The line below a title or an unspaced `#comment`, if there is one."""
    if (header := header_position(sample, faults, options)) is not None:
        return sample[header][0] if header else None
    marked = next((index for index, (_, row) in enumerate(sample) if not row[0].startswith(("#", "%"))), 0)
    ids_have_marks = any(field.startswith(("#", "%")) for _, row in sample[marked:] for field in row)
    if not marked or ids_have_marks or options.comments is False or options.header:
        return None
    for line, row in sample[:marked]:
        if len(row) == len(sample[marked][1]):
            raise faults.ask(line, "this may be a comment or a row; give comments: true or false")
    return sample[marked][0]
