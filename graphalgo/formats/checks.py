"""What the cells of ids, `_uuid`s and weights must hold."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphalgo.errors import quoted
from graphalgo.formats.numerals import NUMBER, trimmed
from graphalgo.formats.sheet import TEXT, Array, mask


def as_ids(cells: Array, role: str, problems: dict[int, str]) -> Array | None:
    """As text, or None if they are of a type that ids cannot have. Rows that have no usable id join the `problems`."""
    if pa.types.is_boolean(cells.type):
        return None
    if cells.null_count:
        for row in np.flatnonzero(mask(cells.is_null())).tolist():
            problems.setdefault(row, f"{role} is empty")
    if pa.types.is_floating(cells.type):  # as in a numpy array with weights
        values = cells.to_numpy(zero_copy_only=False)
        exact = np.abs(values) < 2.0 ** (np.finfo(values.dtype).nmant + 1)
        for row in np.flatnonzero(~exact).tolist():
            problems.setdefault(row, f"{role} is {values[row]}, and a float cannot hold such an id")
        whole = np.where(exact, values, 0).astype(np.int64)
        return pc.if_else(whole == values, pa.array(whole).cast(TEXT), cells.cast(TEXT))
    try:
        return cells.cast(TEXT)
    except pa.ArrowException:
        return None


def as_uuids(cells: Array, problems: dict[int, str]) -> Array:
    text = trimmed(cells.cast(TEXT))
    fits = pc.and_(
        pc.match_substring_regex(text, "^[1-9][0-9]{0,18}$"), pc.less(pc.utf8_lpad(text, 19, "0"), str(2**63))
    )
    for row in np.flatnonzero(mask(pc.invert(fits))).tolist():
        problems.setdefault(row, f"_uuid must be a whole number from 1 to 2^63 - 1, not {quoted(text[row].as_py())}")
    return pc.if_else(fits, text, pa.scalar(None, TEXT)).cast(pa.int64())


def non_numbers(cells: Array) -> list[int]:
    """The rows that hold something else."""
    kinds = pa.types
    if kinds.is_integer(cells.type) or kinds.is_boolean(cells.type) or kinds.is_decimal(cells.type):
        return []
    if cells.type == TEXT:
        if pc.all(pc.ascii_is_decimal(cells)).as_py():
            return []
        wrong = pc.invert(pc.match_substring_regex(trimmed(cells), NUMBER))
    else:
        wrong = pc.is_nan(cells) if kinds.is_floating(cells.type) else cells.is_valid()
    return list(np.flatnonzero(mask(wrong)).tolist())
