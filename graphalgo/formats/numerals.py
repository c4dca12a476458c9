"""Numbers as text: which can be read without loss, and what a comma in them means."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from graphalgo.formats.sheet import TEXT, Array

_POINTED = r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[iI]nf(inity)?)"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}((,[0-9]{3})+\.[0-9]+|(,[0-9]{3}){2,})"  # 1,234.5 can be read in one way only
_GROUPED_BY_POINTS = r"[+-]?[1-9][0-9]{0,2}((\.[0-9]{3})+,[0-9]+|(\.[0-9]{3}){2,})"
_GROUPED_BY_SPACES = "[+-]?[1-9][0-9]{0,2}([\u00a0\u202f][0-9]{3})+([.,][0-9]+)?"
_WITH_COMMA = r"[+-]?[0-9]*,[0-9]+([eE][+-]?[0-9]+)?"
_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$"
NUMBER = f"^({_POINTED}|{_WITH_COMMA}|{_GROUPED}|{_GROUPED_BY_POINTS}|{_GROUPED_BY_SPACES})$"

# Leading zeros, a plus sign or more digits than fit would be lost in a number: such a column stays text.
_INTEGER = r"^(0|-?[1-9][0-9]{0,18})$"
_REAL = r"^-?((0|[1-9][0-9]{0,14})(MARK[0-9]+)?|MARK[0-9]+)([eE][+-]?[0-9]{1,2})?$"
# Without its decimals, the likes of 1.234.567 may be a version or a list.
_REAL_IN_GROUPS = r"^-?[1-9][0-9]{0,2}(GROUP[0-9]{3}){1,4}MARK[0-9]{1,3}$"
_TOO_PRECISE = r"^[-0.,]*([1-9])([.,]?[0-9]){16,}[1-9]0*$"
_TRUTH = {"true": 1, "false": 0}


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


def lossless_type(cells: Array, *, decimal_commas: bool) -> str | None:
    """None if there is no value. Without `decimal_commas`, `1,2` is as likely a list as a number."""
    text = trimmed(cells)
    if text.null_count == len(text):
        return None
    if matches_all(text, _INTEGER):
        is_short = pc.max(pc.binary_length(text)).as_py() < 19
        return "int64" if is_short or _cast(text, pa.int64()) is not None else "string"
    plain = _REAL.replace("MARK", "[.,]" if decimal_commas else r"\.")
    group, mark = ("[.\u00a0\u202f]", ",") if decimal_commas else (",", r"\.")
    is_real = matches_all(text, f"{plain}|{_REAL_IN_GROUPS.replace('GROUP', group).replace('MARK', mark)}")
    return "double" if is_real and not pc.any(pc.match_substring_regex(text, _TOO_PRECISE)).as_py() else "string"


def odd_one(cells: Array) -> str | None:
    """The first value that is no number, if most are."""
    text = trimmed(cells).drop_null()
    if 2 * (pc.sum(pc.match_substring_regex(text[:100], NUMBER)).as_py() or 0) <= len(text[:100]):
        return None
    others = text.filter(pc.invert(pc.match_substring_regex(text, NUMBER)))
    return others[0].as_py() if 0 < len(others) < len(text) / 2 else None


class Numerals:
    """Learns from a whole column whether its commas are decimal, and then reads it."""

    def __init__(self, decimal_commas: bool) -> None:
        self._expects_commas = decimal_commas
        self._has_points = self._has_commas = self._commas_are_no_thousands = False

    def observe(self, cells: Array) -> None:
        marked = pc.ascii_trim_whitespace(cells.filter(pc.match_substring_regex(cells, r"^\s*[+-]?[0-9]*[.,][0-9]")))
        commas = marked.filter(pc.match_substring_regex(marked, f"^{_WITH_COMMA}$"))
        self._has_points = self._has_points or bool(pc.any(pc.match_substring_regex(marked, f"^{_POINTED}$")).as_py())
        if len(commas):
            self._has_commas = True
            self._commas_are_no_thousands |= self._expects_commas or not matches_all(commas, _THOUSANDS)

    @property
    def mixes_marks(self) -> bool:
        return self._has_points and self._has_commas

    @property
    def remark(self) -> str | None:
        """What was assumed."""
        if self._reads_commas:
            return "decimal commas"
        return "decimal points, not thousands separators," if self._expects_commas and self._has_points else None

    @property
    def _reads_commas(self) -> bool:
        return self._commas_are_no_thousands and not self._has_points

    def read(self, cells: Array, *, whole: bool) -> Array | None:
        """All at once, or None if some need `read_one`. With `whole`, integers are read exactly."""
        if whole:
            text = trimmed(cells)
            return _cast(text, pa.int64()) if matches_all(text, "^-?[0-9]+$") else None  # Arrow would read 0x10
        text = pc.replace_substring(cells, ",", ".") if self._reads_commas else cells
        numbers = _cast(text, pa.float64())
        numbers = _cast(trimmed(text), pa.float64()) if numbers is None else numbers
        return None if numbers is None or pc.any(pc.is_nan(numbers)).as_py() else numbers

    def read_one(self, text: str, *, whole: bool) -> int | float | None:
        """Or a ValueError, whose text is a hint."""
        if not (text := text.strip()):
            return None
        if whole and text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        if re.fullmatch(_GROUPED, text):
            text = text.replace(",", "")
        elif re.fullmatch(_GROUPED_BY_POINTS, text):
            text = text.replace(".", "").replace(",", ".")
        elif re.fullmatch(_GROUPED_BY_SPACES, text):
            text = "".join(text.split()).replace(",", ".")
        elif re.fullmatch(_WITH_COMMA, text):
            if not self._reads_commas:
                raise ValueError("; its comma may be decimal or part thousands, so write the column with points alone")
            text = text.replace(",", ".")
        elif not re.fullmatch(_POINTED, text):
            raise ValueError
        return int(text) if whole and re.fullmatch("[+-]?[0-9]{1,100}", text) else float(text)


def _cast(text: Array, arrow: object) -> Array | None:
    try:
        return text.cast(arrow)
    except pa.ArrowInvalid:
        return None
