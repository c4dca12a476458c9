"""Which rows of a text or a worksheet are no data: a title, the header, and totals at the foot."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphalgo.errors import quoted
from graphalgo.formats.faults import Faults
from graphalgo.formats.headers import headings, is_usual_header
from graphalgo.formats.numerals import is_number, looks_numeric
from graphalgo.formats.options import ReadOptions
from graphalgo.formats.sheet import TEXT, Array, Batch, Record, Sheet
from graphalgo.graph import WEIGHT

SAMPLE_ROWS = 200  # from the top, to judge by
HEADER_QUESTION = "this may be a header or a row of data; give header: true or header: false"
_MOST_TITLE_ROWS = 10
_NEARLY_ALL = 0.9
_TOTAL = re.compile(r"\s*((grand )?totals?|sum|summe|gesamt)\s*:?\s*", re.IGNORECASE)

Row = Sequence[str]


def shows_header(rows: Sequence[Row], roles: Sequence[str] | None = None) -> bool:
    """Whether one of the first rows has the usual names."""
    return any(is_usual_header(row, roles) for row in rows[:_MOST_TITLE_ROWS])


def header_position(sample: Sequence[Record], faults: Faults, options: ReadOptions) -> int | None:
    """Which of the first rows is surely a header. What stands above it is a title, and so must not look like data."""
    if options.header is False:
        return None
    rows, roles = [row for _, row in sample], list(options.roles)
    chosen = {name.lower() for name in options.roles.values() if isinstance(name, str) and not options.columns}
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if chosen and chosen <= {cell.strip().lower() for cell in row}:
            return index
        above, below = rows[:index], [other for other in rows[index + 1 :] if other != row]
        if len(roles) == 2 and above and max(map(_filled, above)) == 1 < _filled(row):  # those can be no edges
            is_header = options.header or _is_above_numbers(row, _columns(below, len(row)))
            if is_header:
                return index
        if not (is_usual_header(row) or is_usual_header(row, roles)):
            continue
        if not index and not chosen:
            return 0
        used = {cell for other in below for cell in other}
        if chosen or any(cell[:1].isdigit() or cell in used for cell in row if cell):
            continue  # `from to` may be an edge between two words
        full = _full_rows(above, row, below, len(roles))
        if not full or (len(full) == 1 and _is_above_numbers(full[0], _columns(below, len(full[0])))):
            return index
        uses = Counter(cell for other in rows for cell in set(other))
        has_known_ids = any(uses[cell] > 1 for other in full for cell in other[: len(roles)] if cell)
        if options.header is None and is_usual_header(row, roles) and not has_known_ids:
            raise faults.ask(
                sample[index][0],
                f"this may be a header below a title; if so, give {options.role_names} by name, and if not, give"
                " header: true or header: false for the first row",
            )
        return None
    return None


def _full_rows(above: Sequence[Row], header: Row, below: Sequence[Row], ids: int) -> list[Row]:
    """Those above the header that have the shape of the other rows, or ids that those have too."""
    widths = Counter(map(len, [*above, header, *below]))
    used = {cell for row in below for cell in row if cell}
    return [
        row
        for row in above
        if (_filled(row) >= _filled(header) and widths[len(row)] > 1) or (len(row) >= ids and used >= set(row[:ids]))
    ]


def has_header(sheet: Sheet, top: Batch, options: ReadOptions) -> bool | None:
    """Whether the first row below any title is one. None if only the whole file can tell, by `stands_apart`."""
    roles, first = options.roles, [(column[0].as_py() or "").strip() for column in top.columns]
    if options.header is not None:
        return options.header
    is_named = options.columns is None and any(isinstance(chosen, str) for chosen in roles.values())
    if is_named or sheet.exported or is_usual_header(first, list(roles)):
        return True
    chosen = [position - 1 for position in roles.values() if isinstance(position, int) and 0 < position <= len(first)]
    ends = [top.columns[position] for position in chosen or range(len(roles))]
    tops = pa.array([column[0].as_py() for column in ends], TEXT)
    if len(top) == 1 or any(pc.any(pc.is_in(column[1:], tops)).as_py() for column in ends):
        return False
    below = [column[1:] for column in top.columns]
    is_header = _is_above_numbers(first, below)
    if is_header and options.columns:
        # Whoever names the columns often has no header, and a property may hold both text and numbers.
        named = zip(first, headings(options.columns, is_text=False), strict=True)
        telling = [
            cell if found.role or found.type or found.name.lower() in (WEIGHT, cell.lower()) else ""
            for cell, found in named
        ]
        if not _is_above_numbers(telling, below):
            raise sheet.faults.ask(top.lines[0], HEADER_QUESTION)
    if is_header is not None or len(roles) == 2:
        return is_header
    if len(first) == 1:
        return False
    raise sheet.faults.ask(top.lines[0], HEADER_QUESTION)


def stands_apart(uses: NDArray[np.int64]) -> bool:
    """Given how often each id occurs, whether the first row's two occur nowhere else while nearly all others recur."""
    return bool(len(uses) > 2 and (uses[:2] == 1).all() and np.mean(uses[2:] > 1) >= _NEARLY_ALL)


def without_totals(batches: Iterator[Batch], sheet: Sheet, totals: bool | None) -> Iterator[Batch]:
    """The last row is looked at. No batch may be empty."""
    if (last := next(batches, None)) is None:
        return
    for batch in batches:
        yield last
        last = batch
    label, *others = [cell for column in last.columns if (cell := column[-1].as_py())] or [""]
    may_be_sums = len(last.columns) > 1 and (not others or any(map(is_number, others)))
    if _TOTAL.fullmatch(label) and (may_be_sums if totals is None else totals):
        if totals is None:
            message = f"{quoted(label)} may be a row of sums or a node; give totals: true to leave it out, or false"
            raise sheet.faults.ask(last.lines[-1], message)
        sheet.notes.append("the row of totals skipped")
        last = last.keep(last.lines != last.lines[-1])
    if len(last):
        yield last


def _is_above_numbers(row: Row, columns: Sequence[Array]) -> bool | None:
    """Whether what the row has above columns of numbers is text. None if it has nothing there."""
    cells = [cell for cell, column in zip(row, columns, strict=True) if cell and looks_numeric(column)]
    return not any(map(is_number, cells)) if cells else None


def _columns(rows: Sequence[Row], width: int) -> list[Array]:
    return [pa.array([row[at] for row in rows if at < len(row)], TEXT) for at in range(width)]


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())
