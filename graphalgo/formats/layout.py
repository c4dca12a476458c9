"""Decides from a sheet's first batch whether it has a header, and what each column is for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa

from graphalgo.errors import ParameterError, counted, listed, quoted, unknown
from graphalgo.formats.headers import Heading, headings, literal, usual_column
from graphalgo.formats.margins import has_header
from graphalgo.formats.numerals import looks_numeric, matches_all
from graphalgo.formats.options import OptionNeededError, ReadOptions
from graphalgo.formats.sheet import TEXT, Array, Batch, Sheet
from graphalgo.graph import WEIGHT

_EPOCH = r"^\s*([3-9][0-9]{8}|[1-9][0-9]{9,18})(\.[0-9]+)?\s*$"  # seconds since 1979, or finer
_YEAR_OR_DATE = r"^\s*(1[6-9]|20)[0-9]{2}(\s*$|[-/][0-9])|^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}"
_SPAN = ("from", "to", "start", "end")  # these name a stretch of time as well as an edge's ends


@dataclass
class Layout:
    headings: list[Heading]  # one for each column
    ids: list[int]  # the position of `_from` and `_to`, or of `_id`
    unnamed: set[int] = field(default_factory=set)  # columns that count only if they hold something
    header: list[str | None] | None = None  # the first row, if it is one
    in_doubt: bool = False  # the first row is taken for an edge, but the whole file may show it to be a header

    def position(self, role: str) -> int | None:
        found = (at for at, heading in enumerate(self.headings) if heading.role == role and at not in self.ids)
        return next(found, None)


def lay_out(sheet: Sheet, top: Batch, options: ReadOptions) -> Layout:
    roles, width = options.roles, len(top.columns) or len(sheet.names or options.columns or options.roles)
    used = _used_columns(top, options) if sheet.is_text and len(top) else list(range(width))
    if len(used) < len(roles):
        message = "an edge needs two ids, and this has one field"
        if not len(top):
            raise OptionNeededError(f"{sheet.faults.origin}: {message}")
        raise sheet.faults.ask(top.lines[0], f"{message}; if another character parts them, give delimiter:")
    if options.columns is not None and len(options.columns) != len(used):
        raise ParameterError(
            f"columns has {len(options.columns)} names, and {sheet.faults.origin} has {counted(len(used), 'column')}",
            "columns",
        )
    cells = [top.columns[at] for at in used] if len(top) else [pa.array([], TEXT)] * len(used)
    names = sheet.names and [sheet.names[at] for at in used]
    layout = Layout([Heading(f"column{at + 1}") for at in range(width)], [], set(range(width)) - set(used))
    if sheet.is_text and names is None and len(top):
        is_header = has_header(sheet, Batch(cells, top.lines), options)
        layout.in_doubt = is_header is None
        sheet.notes.append("the first row is a header" if is_header else "no header")
        if is_header:
            layout.header = [column[0].as_py() for column in top.columns]
            names = [(layout.header[at] or "") if sheet.exported else (layout.header[at] or "").strip() for at in used]
            cells = [column[1:] for column in cells]
    if not names and not options.columns:
        names = _unheaded_names(sheet, cells, top, options)
    if layout.header is None and not options.columns and len(used) == len(roles) == 2 and used[-1] + 1 < width:
        layout.headings[used[-1] + 1] = Heading(WEIGHT)  # in case some stand further down
    given = [name or f"column{at + 1}" for at, name in zip(used, options.columns or names or (), strict=True)]
    is_literal = sheet.has_literal_names and not options.columns
    named = list(map(literal, given)) if is_literal else headings(given, is_text=sheet.is_text)
    ids = _id_positions(sheet, named, cells, options)
    keys = [named[at].name or named[at].key for at in ids]
    if keys != list(roles):
        sheet.notes.append(f"{'edges' if len(ids) == 2 else 'ids'} from " + " to ".join(map(quoted, keys)))
    if len(roles) == 2 and not sheet.exported and not any(heading.name == WEIGHT for heading in named):
        named = [replace(found, name=WEIGHT) if found.name.lower() == WEIGHT else found for found in named]
    for at, heading in zip(used, named, strict=True):
        layout.headings[at] = heading
    layout.ids = [used[at] for at in ids]
    return layout


def _used_columns(top: Batch, options: ReadOptions) -> list[int]:
    """Spreadsheets save empty ones as bare delimiters. Where the user counts columns, only those at the end go."""
    filled = [position for position, column in enumerate(top.columns) if column.null_count < len(column)]
    if len(options.columns or ()) == len(top.columns):
        return list(range(len(top.columns)))
    return list(range(filled[-1] + 1)) if any(isinstance(chosen, int) for chosen in options.roles.values()) else filled


def _unheaded_names(sheet: Sheet, cells: Sequence[Array], top: Batch, options: ReadOptions) -> list[str]:
    """The ids come first, unless the user has numbered them. An edge's one other column is its weight."""
    roles, width = options.roles, len(cells)
    names = [f"column{number}" for number in range(1, width + 1)]
    numbered = all(isinstance(chosen, int) for chosen in roles.values())
    if numbered:
        rest = [position for position in range(width) if position + 1 not in roles.values()]
    else:
        names[: len(roles)], rest = roles, list(range(len(roles), width))
    if not len(top):
        return names

    if len(roles) == 2 and len(rest) == 1:
        third = cells[rest[0]]
        if looks_numeric(third) and matches_all(_whole_as_text(third), _EPOCH):
            message = f"the third column looks like timestamps, not weights; give columns:, as in {[*roles, 'time']}"
            raise sheet.faults.ask(top.lines[0], message)
        if not numbered or looks_numeric(third[:1]) or not third[0].is_valid:
            names[rest[0]] = WEIGHT
    elif rest and not numbered:
        shown = listed(f"{at}: {quoted(column[0].as_py())}" for at, column in enumerate(cells, 1))
        example = [*roles, "other", *["_ignore"] * min(len(rest) - 1, 9)]
        raise sheet.faults.ask(
            top.lines[0],
            f"{counted(width, 'column')} and no header ({shown}); give {options.role_names} by number, or columns:,"
            f" as in {example}",
        )
    return names


def _whole_as_text(numbers: Array) -> Array:
    is_real = pa.types.is_floating(numbers.type)
    return (numbers.cast(pa.int64(), safe=False) if is_real else numbers).cast(TEXT)


def _id_positions(sheet: Sheet, named: list[Heading], cells: Sequence[Array], options: ReadOptions) -> list[int]:
    roles, keys = options.roles, [heading.key for heading in named]
    found = [_position(named, role, chosen) for role, chosen in roles.items()]
    if found == [None] and keys[0] == "_uuid":
        return [0]
    may_be_index = found == [None] and sheet.index_in_doubt
    if all(position is None for position in found) and not may_be_index and _ids_come_first(named, cells, len(roles)):
        return list(range(len(roles)))
    others = [position for position in range(len(keys)) if position not in found]
    if found.count(None) == len(others) == 1 and keys[others[0]].lower() != WEIGHT and not may_be_index:
        found[found.index(None)] = others[0]
    positions = [position for position in found if position is not None]
    is_guess = len(positions) == 2 and not any(roles.values())
    if len(set(positions)) < len(roles) or (is_guess and _may_be_times(keys, positions, cells)):
        raise OptionNeededError(
            f"{sheet.faults.origin}: which columns hold the ids? Give {options.role_names} from among"
            f" {listed(heading.name for heading in named)}"
            + ("; if the index does, give it a name" if may_be_index else "")
        )
    return positions


def _may_be_times(keys: list[str], ends: list[int], cells: Sequence[Array]) -> bool:
    """Whether columns such as `from` and `to` may say when an edge held, while two others are its ends."""
    words = [keys[at].lower() for at in ends]
    if not set(words) & set(_SPAN) or len(keys) < 3:
        return False
    others = ["" if key.lower() in _SPAN else key for key in keys]
    if all(usual_column(others, role) is not None for role in ("_from", "_to")):
        return True
    if sum(key.lower() not in ("", WEIGHT) for key in others) < 2:
        return False
    starts = cells[ends[0]][:1000]
    is_time = pa.types.is_temporal(starts.type) or (
        (starts.type == TEXT or looks_numeric(starts)) and matches_all(starts.cast(TEXT), _YEAR_OR_DATE)
    )
    return is_time or (words == ["start", "end"] and min(ends) >= 2)


def _position(named: list[Heading], role: str, chosen: int | str | None) -> int | None:
    names = [heading.name for heading in named]
    if chosen is None:
        return usual_column([heading.key for heading in named], role)
    if isinstance(chosen, int):
        if not 0 < chosen <= len(names):
            raise ParameterError(f"there is no column {chosen}: they count from 1 to {len(names)}", role[1:])
        return chosen - 1
    for spellings, wanted in ((names, chosen), ([name.lower() for name in names], chosen.lower())):
        if wanted in spellings:
            return spellings.index(wanted)
    raise ParameterError(unknown("column", chosen, names), role[1:])


def _ids_come_first(named: list[Heading], cells: Sequence[Array], count: int) -> bool:
    """With names that say nothing, that is safe only where no other reading is likely."""
    if any(heading.name.lower() == WEIGHT or heading.role for heading in named[:count]):
        return False
    if count == 1 or len(named) == count:
        return True
    return len(named) == 3 and named[0].name.lower() not in ("id", "index", "column1") and looks_numeric(cells[2])
