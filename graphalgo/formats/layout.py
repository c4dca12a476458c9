"""Decides from a sheet's first batch whether it has a header, and what each column is for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from graphalgo.errors import ParameterError, counted, listed, quoted, unknown
from graphalgo.formats.headers import Heading, headings, is_usual_header, literal, usual_column
from graphalgo.formats.numerals import is_number, looks_numeric, matches_all
from graphalgo.formats.options import OptionNeededError, ReadOptions
from graphalgo.formats.sheet import TEXT, Array, Batch, Sheet
from graphalgo.graph import WEIGHT

HEADER_QUESTION = "this may be a header or a row of data; give header: true or header: false"
_EPOCH = r"^\s*([3-9][0-9]{8}|[1-9][0-9]{9,18})(\.[0-9]+)?\s*$"  # seconds since 1979, or finer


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
        has_header = _has_header(sheet, Batch(cells, top.lines), options)
        layout.in_doubt = has_header is None
        sheet.notes.append("the first row is a header" if has_header else "no header")
        if has_header:
            layout.header = [column[0].as_py() for column in top.columns]
            names = [(layout.header[at] or "") if sheet.exported else (layout.header[at] or "").strip() for at in used]
            cells = [column[1:] for column in cells]
    if not names and not options.columns:
        names = _unheaded_names(sheet, cells, top, options)
        if len(used) == len(roles) == 2 and used[-1] + 1 < width:
            layout.headings[used[-1] + 1] = Heading(WEIGHT)  # in case some stand further down
    given = [name or f"column{at + 1}" for at, name in zip(used, options.columns or names or (), strict=True)]
    named = list(map(literal, given)) if sheet.has_literal_names else headings(given, is_text=sheet.is_text)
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


def _has_header(sheet: Sheet, top: Batch, options: ReadOptions) -> bool | None:
    """None if only the whole file can tell."""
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
    above_numbers = [name for name, column in zip(first, top.columns, strict=True) if looks_numeric(column[1:])]
    if any(above_numbers):
        return not any(map(is_number, above_numbers))
    if len(roles) == 2:
        return None
    if len(first) == 1:
        return False
    raise sheet.faults.ask(top.lines[0], HEADER_QUESTION)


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
            f"{counted(width, 'column')} and no header ({shown}); give {_option_names(options)} by number, or columns:,"
            f" as in {example}",
        )
    return names


def _whole_as_text(numbers: Array) -> Array:
    is_real = pa.types.is_floating(numbers.type)
    return (numbers.cast(pa.int64(), safe=False) if is_real else numbers).cast(TEXT)


def _option_names(options: ReadOptions) -> str:
    return " and ".join(f"{role[1:]}:" for role in options.roles)


def _id_positions(sheet: Sheet, named: list[Heading], cells: Sequence[Array], options: ReadOptions) -> list[int]:
    roles, keys = options.roles, [heading.key for heading in named]
    found = [_position(named, role, chosen) for role, chosen in roles.items()]
    if found == [None] and keys[0] == "_uuid":
        return [0]
    if all(position is None for position in found) and _ids_come_first(named, cells, len(roles)):
        return list(range(len(roles)))
    others = [position for position in range(len(keys)) if position not in found]
    if found.count(None) == len(others) == 1 and keys[others[0]].lower() != WEIGHT:
        found[found.index(None)] = others[0]
    positions = [position for position in found if position is not None]
    if len(set(positions)) < len(roles):
        raise OptionNeededError(
            f"{sheet.faults.origin}: which columns hold the ids? Give {_option_names(options)} from among"
            f" {listed(heading.name for heading in named)}"
        )
    return positions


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
