"""Numbers as text: what their points and commas mean, and which can be read without loss."""

import re
from collections import Counter
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from graphalgo.errors import quoted
from graphalgo.formats.sheet import TEXT, Array, mask

_OTHER = {".": ",", ",": "."}  # for each decimal mark, the one that parts thousands
_SPACES = "\u00a0\u202f"  # these part thousands beside either
_INFINITY = "[iI]nf(inity)?"


def _number(mark: str) -> str:
    plain = rf"([0-9]+[{mark}][0-9]+|[0-9]+{'[.]?' * (mark == '.')}|[{mark}][0-9]+)([eE][+-]?[0-9]+)?"
    grouped = rf"[1-9][0-9]{{0,2}}([{_OTHER[mark]}{_SPACES}][0-9]{{3}})+([{mark}][0-9]+)?"
    return f"^[+-]?({plain}|{grouped}|{_INFINITY})$"


_NUMBERS = {mark: _number(mark) for mark in _OTHER}
NUMBER = "|".join(_NUMBERS.values())

_INTEGER = r"^(0|-?[1-9][0-9]{0,18})$"
# Of numbers, these are spelt like codes or list items: with a plus sign, a leading zero, a last point or many digits.
_LIKE_A_CODE = r"^\+|^-?0[0-9]|\.$|^-?[0-9]{16}"
_AT_THE_LIMITS = r"^[-0.,]*[1-9]([.,]?[0-9]){16,}[1-9]|[eE][+-]?[0-9]{3}"  # of a double's digits or range
_MOST_CODES = 10_000  # a column with more distinct fractions holds measurements
_TRUTH = {"true": 1, "false": 0}


class UnclearMarkError(ValueError):
    """A number that the column's decimal mark, or the lack of one, leaves open."""


def is_number(text: str) -> bool:
    return re.match(NUMBER, text.strip()) is not None


def looks_numeric(cells: Array) -> bool:
    """Whether a column starts with numbers."""
    if cells.type != TEXT:
        return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))
    return matches_all(trimmed(cells[:1000]), NUMBER)


def trimmed(cells: Array) -> Array:
    """Without padding. Spaces alone are null."""
    text = pc.ascii_trim_whitespace(cells)
    if pc.min(pc.binary_length(text)).as_py() == 0:
        return pc.if_else(pc.equal(text, ""), pa.scalar(None, TEXT), text)
    return text


def matches_all(text: Array, pattern: str) -> bool:
    """Whether there are values, and every one matches. The first few usually settle it."""
    if pc.all(pc.match_substring_regex(text[:100], pattern)).as_py() is False:
        return False
    return bool(pc.all(pc.match_substring_regex(text, pattern)).as_py())


def are_int64(text: Array) -> bool:
    """Whether every value is spelt as such an integer would be."""
    if not matches_all(text, _INTEGER):
        return False
    return pc.max(pc.binary_length(text)).as_py() < 19 or _cast(text, pa.int64()) is not None


def odd_one(text: Array) -> str | None:
    """The first value that is no number, if most are."""
    text = text.drop_null()
    if 2 * len(_matching(text[:100], NUMBER)) <= len(text[:100]):
        return None
    others = text.filter(pc.invert(pc.match_substring_regex(text, NUMBER)))
    return others[0].as_py() if 0 < len(others) < len(text) / 2 else None


class Numerals:
    """Learns a whole column's decimal mark from the values that can be read in one way only, and then reads it.

    `chosen` is the user's mark. `usual` is that of a file with this delimiter; without one, the text may have been
    made of real numbers, so a point is always decimal.
    """

    def __init__(self, chosen: str | None, usual: str | None) -> None:
        self._chosen, self._usual = chosen, usual
        self._votes: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._unclear: set[str] = set()  # the marks in values like 1.200

    def observe(self, text: Array) -> None:
        if self._chosen or not len(marked := _matching(text, f"^[+-]?[0-9{_SPACES}]*[.,]")):
            return
        fits = {mark: mask(pc.match_substring_regex(marked, pattern)) for mark, pattern in _NUMBERS.items()}
        for mark, other in _OTHER.items():
            sure = fits[mark] & ~fits[other]
            if (fits[mark] & fits[other]).any():
                unclear = fits[mark] & fits[other] & mask(pc.match_substring(marked, mark))
                if mark == "." and self._usual is None:
                    sure |= unclear
                elif unclear.any():
                    self._unclear.add(mark)
            if sure.any():
                self._votes[mark] += int(sure.sum())
                self._examples.setdefault(mark, marked[int(sure.argmax())].as_py())

    @property
    def mark(self) -> str | None:
        """None if the column leaves it open, or has both."""
        if self._chosen or len(self._votes) == 1:
            return self._chosen or next(iter(self._votes))
        if self._votes:
            return None
        if not self._unclear:
            return "."
        return self._usual if self._unclear == {self._usual} else None

    def read(self, cells: Array, *, whole: bool) -> Array | None:
        """All at once, or None if some need `read_one`. With `whole`, integers are read exactly."""
        if whole:
            text = trimmed(cells)
            return _cast(text, pa.int64()) if matches_all(text, "^-?[0-9]+$") else None  # Arrow would read 0x10
        if self.mark is None or (self.mark == "," and pc.any(pc.match_substring(cells, ".")).as_py()):
            return None
        text = pc.replace_substring(cells, ",", ".") if self.mark == "," else cells
        numbers = _cast(text, pa.float64())
        numbers = _cast(trimmed(text), pa.float64()) if numbers is None else numbers
        return None if numbers is None or pc.any(pc.is_nan(numbers)).as_py() else numbers

    def read_one(self, text: str, *, whole: bool) -> int | float | None:
        """Raises ValueError. In a column with both marks, the values with the rarer one are at fault."""
        if not (text := text.strip()):
            return None
        if whole and text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        readings = {mark: _plain(text, mark) for mark, pattern in _NUMBERS.items() if re.match(pattern, text)}
        if not readings:
            raise ValueError
        mark = self.mark
        if mark is None and len(set(readings.values())) == 1:
            mark = self._votes.most_common(1)[0][0] if self._votes else next(iter(readings))
        if mark not in readings:
            raise UnclearMarkError(self._doubt(text, mark))
        text = readings[mark]
        return int(text) if whole and re.fullmatch("[+-]?[0-9]{1,100}", text) else float(text)

    def _doubt(self, text: str, mark: str | None) -> str:
        if self._chosen:
            return f"the decimal mark is '{self._chosen}'"
        if mark is not None:
            return f"the column also holds {quoted(self._examples.get(mark))}; write it with one decimal mark"
        remedy = "give decimal: '.' or decimal: ','" if self._usual else "write the column with points alone"
        return f"its {'comma' if ',' in text else 'point'} may be decimal or part thousands; {remedy}"


class Reals:
    """Learns whether a column that is not all integers can be held as doubles without loss."""

    def __init__(self, *, allows_commas: bool, is_told: bool) -> None:
        """Unless it `allows_commas` as decimal, `1,2` is as likely a list. It `is_told` the mark, or has to find it."""
        self._marks = {".", ","} if allows_commas else {"."}  # those with which every value is such a number
        self._shown = set(self._marks) if is_told else set()  # those with which some value is surely no code
        self._fractions: Array | None = pa.array([], TEXT)

    def observe(self, text: Array) -> bool:
        """False once they cannot."""
        self._marks = {mark for mark in self._marks if matches_all(text, _NUMBERS[mark])}
        if not self._marks or len(_matching(text, _LIKE_A_CODE)):
            return False
        for mark in self._marks - self._shown:
            # 1e5 may be a code, and 1.234.567 a version.
            if len(_matching(text, f"^[^{mark}]*[{mark}][^{mark}]*$|[eE][+-]|[{_SPACES}]|{_INFINITY}")):
                self._shown.add(mark)
        if self._fractions is not None:
            known = pc.unique(pa.concat_arrays([self._fractions, _matching(text, "^-?[0-9]+[.,][0-9]+$")]))
            self._fractions = known if len(known) <= _MOST_CODES else None
        return all(_survives(_plain(cell, max(self._marks))) for cell in _matching(text, _AT_THE_LIMITS).to_pylist())

    def fit(self, mark: str | None) -> bool:
        """Whether they can, once the whole column has been seen and has this decimal mark."""
        return bool(self._marks & self._shown & ({mark} if mark else self._marks)) and not self.twins()

    def twins(self) -> list[str]:
        """Two spellings of one fraction, as the versions 1.1 and 1.10 are, if there are any."""
        if self._fractions is None or not len(_matching(self._fractions, "[0-9]0$")):
            return []
        first: dict[str, str] = {}
        for cell in self._fractions.to_pylist():
            if (other := first.setdefault(cell.rstrip("0"), cell)) != cell:
                return [other, cell]
        return []


def _plain(text: str, mark: str) -> str:
    return re.sub(f"[{_OTHER[mark]}{_SPACES}]", "", text).replace(mark, ".")


def _survives(text: str) -> bool:
    """Whether its double, written with as many digits, is the same number."""
    try:
        digits = len(Decimal(text).as_tuple().digits)
        return Decimal(f"{float(text):.{digits - 1}e}") == Decimal(text)
    except ArithmeticError:
        return False


def _matching(text: Array, pattern: str) -> Array:
    return text.filter(pc.match_substring_regex(text, pattern))


def _cast(text: Array, arrow: object) -> Array | None:
    try:
        return text.cast(arrow)
    except pa.ArrowInvalid:
        return None
