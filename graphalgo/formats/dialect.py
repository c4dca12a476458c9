"""Works out how a delimited text is spelt, and blanks what is not data. Lines keep their numbers throughout."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from graphalgo.errors import DataError, counted, excerpt
from graphalgo.formats.headers import is_usual_header
from graphalgo.formats.options import NodeOptions, ReadOptions

_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}  # in order of preference
_SAMPLE_CHARACTERS, _SAMPLE_ROWS, _MOST_TITLE_ROWS = 100_000, 200, 10
_LINE_START = r"(?<![^\r\n])"
_QUOTED = r'((?<![^\r\n\t,;| ])"(?:[^"]++|"")*+")'  # matched first and put back, so that nothing changes inside it
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")


@dataclass(frozen=True)
class Dialect:
    text: str
    delimiter: str
    padded: bool  # a space follows each delimiter
    notes: list[str]

    def records(self, *, whole: bool = True) -> Iterator[tuple[int, list[str] | csv.Error]]:
        """Each row with the line on which it starts. A row that cannot be read comes as its error, and is the last."""
        lines = io.StringIO(self.text if whole else _start(self.text), newline="")
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.padded, strict=whole)
        line = 1
        try:
            for record in reader:
                if record:
                    yield line, record
                line = reader.line_num + 1
        except csv.Error as error:
            yield line, error

    def sample(self) -> list[tuple[int, list[str]]]:
        records = islice(self.records(whole=False), _SAMPLE_ROWS)
        return [(line, row) for line, row in records if isinstance(row, list) and any(map(str.strip, row))]


def line_of(text: str, number: int) -> str:
    return next(islice(_LINE.finditer(text), number - 1, None))[0].rstrip("\r\n")


def sniff(text: str, origin: str, options: ReadOptions) -> Dialect:
    notes: list[str] = []
    if options.comments is not False and ("#" in text or "%" in text):
        # Without a space after it, the mark may begin an id, such as a hashtag.
        mark = "[#%]" if options.comments else r"(?:[#%] |[#%]{2}|[#%](?![^\r\n]))"
        text = _blank(text, rf"{_LINE_START}{mark}[^\r\n]*", "comment line", notes)
    declared = re.match(r"sep=([\t;|, ])(?=[\r\n])", text)  # Excel's first line
    text = text[declared.end() :] if declared else text
    given = options.delimiter or (declared and declared[1])
    delimiter = given or _choose_delimiter(text, origin, single=isinstance(options, NodeOptions))
    if delimiter == " ":
        text = _single_spaces(text)
    rows = [row for _, row in Dialect(text, delimiter, False, notes).sample()]
    later_fields = [field for row in rows for field in row[1:] if field]
    padded = (
        bool(later_fields) and all(field.startswith(" ") for field in later_fields) and f'{delimiter}" ' not in text
    )
    notes.append(f"separated by {_NAMES.get(delimiter, repr(delimiter))}")
    dialect = Dialect(text, delimiter, padded, notes)
    if first := _first_data_line(dialect, origin, options):
        skipped = "".join(found[0] for found in islice(_LINE.finditer(text), first - 1))
        notes.append(f"lines above line {first} skipped")
        return Dialect("\n" * (first - 1) + text[len(skipped) :], delimiter, padded, notes)
    return dialect


def _start(text: str) -> str:
    """Whole lines from the top, enough to judge by."""
    size = len(text) - len(text.lstrip("\r\n")) + _SAMPLE_CHARACTERS
    return text if len(text) <= size else text[:size].rpartition("\n")[0] or text[:size]


def _blank(text: str, pattern: str, noun: str, notes: list[str]) -> str:
    blanked = 0

    def replacement(found: re.Match[str]) -> str:
        nonlocal blanked
        blanked += not found[1]
        return found[1] or ""

    # Comments are nearly always at the top, and the pattern is slow on a long file.
    last = max(text.rfind("#"), text.rfind("%"))
    end = len(text) if '"' in text[:last] else next(_LINE.finditer(text, last)).end()
    text = re.sub(f"{_QUOTED}|{pattern}", replacement, text[:end]) + text[end:]
    if blanked:
        notes.append(f"{counted(blanked, noun)} skipped")
    return text


def _single_spaces(text: str) -> str:
    if not (
        text.startswith(" ") or text.endswith(" ") or any(gap in text for gap in ("\t", "  ", " \n", " \r", "\n "))
    ):
        return text
    gaps = rf"{_QUOTED}|{_LINE_START}[ \t]+|[ \t]++(?![^\r\n])|([ \t]{{2,}}|\t)"
    return re.sub(gaps, lambda found: found[1] or (" " if found[2] else ""), text)


def _choose_delimiter(text: str, origin: str, *, single: bool) -> str:
    """The one that splits the most rows evenly. Spaces come last, because ids may hold them."""
    start = _start(text)
    samples = {mark: [row for _, row in Dialect(start, mark, False, []).sample()] for mark in _NAMES if mark != " "}
    for mark, rows in samples.items():
        if any(len(row) > 1 and is_usual_header(row) for row in rows[:_MOST_TITLE_ROWS]):
            return mark
    spaced = [row for _, row in Dialect(_single_spaces(start), " ", False, []).sample()]

    def evenness(mark: str) -> float:
        widths = [len(row) for row in samples[mark] if len(row) > 1]
        return Counter(widths).most_common(1)[0][1] / len(samples[mark]) if widths else 0

    best = max(samples, key=evenness)
    if best == "," and evenness(best) and all(len(row) == 3 and re.fullmatch(r"\d+(,\d+)?", row[2]) for row in spaced):
        raise DataError(f"{origin}: its commas may be separators or decimal commas; give delimiter: ',' or ' '")
    split_by_spaces = sum(len(row) > 1 for row in spaced) / max(len(spaced), 1)
    if evenness(best) >= 0.5 or evenness(best) >= split_by_spaces or (single and len(spaced[0]) == 1):
        return best
    return " "


def _first_data_line(dialect: Dialect, origin: str, options: ReadOptions) -> int | None:
    """The line below a title or an unspaced `#comment`, if there is one."""
    sample = dialect.sample()
    if options.header is not False:
        uses = Counter(field for _, row in sample for field in row)
        for index, (line, row) in enumerate(sample[:_MOST_TITLE_ROWS]):
            if is_usual_header(row):
                # Further down, `from to` may be an edge between two words.
                is_header = not any(field[:1].isdigit() for field in row) and all(
                    uses[name] == 1 for name in row if name
                )
                widest = all(len(row) >= len(below) for _, below in sample[index:])
                return line if index and is_header and widest else None
    marked = next((index for index, (_, row) in enumerate(sample) if not row[0].startswith(("#", "%"))), 0)
    ids_have_marks = any(field.startswith(("#", "%")) for _, row in sample[marked:] for field in row)
    if not marked or ids_have_marks or options.comments is False or options.header:
        return None
    for line, row in sample[:marked]:
        if len(row) == len(sample[marked][1]):
            raise DataError(
                f"{origin}, line {line}: this may be a comment or a row; give comments: true or false\n"
                f"  {excerpt(line_of(dialect.text, line))}"
            )
    return sample[marked][0]
