"""Reads Matrix Market files."""

import io

import pyarrow as pa
import pyarrow.compute as pc
import scipy.io

from graphalgo.formats.inputs import InputFile
from graphalgo.formats.matrices import read_matrix
from graphalgo.formats.sheet import Network, mask

_VALUES = {  # by the kind that a Matrix Market file declares
    **dict.fromkeys(["integer", "unsigned-integer"], r"\d+(\.0*)?"),
    **dict.fromkeys(["real", "double"], r"(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf(inity)?"),
}


def read_matrix_market(file: InputFile) -> Network:
    with file.binary("Matrix Market") as stream:
        # A stream of our own, which outlives scipy's threads. Its reader needs the last line ended.
        text = stream.read().removeprefix(b"\xef\xbb\xbf").strip() + b"\n"
        text = b"%" + text if text.startswith(b"%Matrix") else text  # as the Network Repository writes it
        banner = text[: text.find(b"\n")].lower().decode("latin-1").split()
        _check_values(file, text, banner)
        if (entries := scipy.io.mminfo(io.BytesIO(text))[2]) > len(text):  # scipy would first make room for them
            raise ValueError(f"it declares {entries:,} entries, and is too short for those")
        matrix = scipy.io.mmread(io.BytesIO(text))
    is_pattern = "pattern" in banner
    return read_matrix(matrix.astype(bool) if is_pattern else matrix, file.origin, file.options.skips, first=1)


def _check_values(file: InputFile, text: bytes, banner: list[str]) -> None:
    """scipy reads a value as far as it makes sense, and drops the rest."""
    if (kind := next((word for word in banner if word in _VALUES), None)) is None:
        return
    place = r"\d+\s+\d+\s+" if "coordinate" in banner else ""
    lines = pc.split_pattern(pa.array([text], pa.large_binary()), "\n").flatten()
    good = mask(pc.match_substring_regex(lines, rf"(?i)^\s*(%|$|{place}[+-]?({_VALUES[kind]})(\s|$))"))
    if not good.all():
        wanted = "a whole number" if "integer" in kind else "a number, with a point as its decimal mark"
        message = f"expected {'a row, a column and ' * bool(place)}{wanted}, as the first line declares"
        raise file.faults().error(1 + int(good.argmin()), message)
