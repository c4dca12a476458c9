"""Decides whether a grid has a header, and which of its columns hold the ids."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphalgo.errors import DataError, ParameterError, counted, listed, quoted, unknown
from graphalgo.formats.columns import Column, is_number, looks_numeric
from graphalgo.formats.grid import Array, Grid
from graphalgo.formats.headers import is_usual_header, typed_name, usual_column
from graphalgo.formats.options import ReadOptions
from graphalgo.graph import WEIGHT

_NOT_LOADED = ("_uuid", "_from_uuid", "_to_uuid", "_schema")  # as in a saved result
_EPOCH_SECONDS = 3e8  # 1979
_NEARLY_ALL = 0.9

Roles = Mapping[str, int | str | None]  # `_from` and `_to`, or `_id`, with the column that the user chose for each


@dataclass(frozen=True)
class Layout:
    grid: Grid
    ids: list[Array]  # as text, one for each role
    properties: list[Column]


def lay_out(grid: Grid, roles: Roles, options: ReadOptions) -> Layout:
    if grid.is_text:
        grid = _without_empty_columns(grid, roles, options)
    if not grid.columns:
        return Layout(grid, [pa.array([], pa.large_string()) for _ in roles], [])
    if len(grid.columns) < len(roles):
        raise grid.error(
            0, "an edge needs two ids, and this has one field; if another character parts them, give delimiter:"
        )
    if grid.is_text:
        grid = _take_header(grid, roles, options)
    if options.columns is not None and len(options.columns) != len(grid.columns):
        raise ParameterError(
            f"columns has {len(options.columns)} names, and {grid.origin} has {counted(len(grid.columns), 'column')}",
            "columns",
        )
    names = list(options.columns or grid.names or _unheaded_names(grid, roles))
    positions = _id_positions(grid, names, roles)
    if len(roles) == 2:
        grid.notes.append(f"edges from {quoted(names[positions[0]])} to {quoted(names[positions[1]])}")
        names = [WEIGHT if name.lower() == WEIGHT and WEIGHT not in names else name for name in names]
    else:
        grid.notes.append(f"ids from {quoted(names[positions[0]])}")
    properties: dict[str, Column] = {}
    for position, name in enumerate(names):
        if position in positions or name == "_ignore":
            continue
        if name in _NOT_LOADED:
            grid.notes.append(f"{name} ignored")
        elif name in properties:
            raise DataError(f"{grid.origin}: two columns are named {quoted(name)}; rename them with columns:")
        else:
            properties[name] = Column(name, grid.columns[position], grid)
    return Layout(
        grid,
        [_ids(grid, position, role) for position, role in zip(positions, roles, strict=True)],
        list(properties.values()),
    )


def _without_empty_columns(grid: Grid, roles: Roles, options: ReadOptions) -> Grid:
    """Spreadsheets save them as bare delimiters. Where the user counts columns, only those at the end go."""
    filled = [position for position, column in enumerate(grid.columns) if column.null_count < len(column)]
    if len(options.columns or ()) == len(grid.columns):
        return grid
    if filled and any(isinstance(chosen, int) for chosen in roles.values()):
        return replace(grid, columns=grid.columns[: filled[-1] + 1])
    return replace(grid, columns=[grid.columns[position] for position in filled])


def _take_header(grid: Grid, roles: Roles, options: ReadOptions) -> Grid:
    first = [(cell or "").strip() for cell in grid.row(0)]
    if options.header is not False and options.columns is None and (typed := typed_name(first)):
        raise grid.error(0, f"headers such as {quoted(typed)} are not supported yet; give columns:, and any prefixes")
    named = options.columns is None and any(isinstance(chosen, str) for chosen in roles.values())
    if not (options.header if options.header is not None else named or _starts_with_header(grid, first, roles)):
        grid.notes.append("no header")
        return grid
    grid.notes.append("the first row is a header")
    # Files that were joined end to end repeat their header.
    repeats = np.ones(len(grid), bool)
    for column in grid.columns:
        if column[0].is_valid:
            repeats &= pc.equal(column, column[0]).fill_null(False).to_numpy(zero_copy_only=False)
    if repeats.sum() > 1:
        grid.notes.append(f"{counted(int(repeats.sum()) - 1, 'repeat')} of it skipped")
    names = [name or f"column{position}" for position, name in enumerate(first, 1)]
    return replace(grid.keep(~repeats), names=names)


def _starts_with_header(grid: Grid, first: Sequence[str], roles: Roles) -> bool:
    if is_usual_header(first, list(roles)) or typed_name(first):
        return True
    chosen = [position - 1 for position in roles.values() if isinstance(position, int) and 0 < position <= len(first)]
    ends = [grid.columns[position] for position in chosen or range(len(roles))]
    tops = pa.array([column[0].as_py() for column in ends], pa.large_string())
    if len(grid) == 1 or any(pc.any(pc.is_in(column[1:], tops)).as_py() for column in ends):
        return False
    above_numbers = [name for name, column in zip(first, grid.columns, strict=True) if looks_numeric(column[1:])]
    if above_numbers and any(above_numbers):
        return not any(map(is_number, above_numbers))
    if len(roles) == 2:
        uses = pc.value_counts(pa.concat_arrays([column[1:] for column in ends])).field("counts").to_numpy()
        if np.mean(uses > 1) < _NEARLY_ALL:
            return False
    elif len(first) == 1:
        return False
    raise grid.error(0, "this may be a header or a row of data; give header: true or header: false")


def _unheaded_names(grid: Grid, roles: Roles) -> list[str]:
    """The ids come first, unless the user has numbered them. An edge's one other column is its weight."""
    width = len(grid.columns)
    names = [f"column{number}" for number in range(1, width + 1)]
    numbered = all(isinstance(chosen, int) for chosen in roles.values())
    if numbered:
        rest = [position for position in range(width) if position + 1 not in roles.values()]
    else:
        names[: len(roles)], rest = roles, list(range(len(roles), width))

    if len(roles) == 2 and len(rest) == 1:
        third = Column(WEIGHT, grid.columns[rest[0]], grid)
        if third.inferred_type == "int64" and pc.min(third.numbers()).as_py() >= _EPOCH_SECONDS:
            example = [*roles, "time"]
            raise grid.error(0, f"the third column looks like timestamps, not weights; give columns:, as in {example}")
        if not numbered or third.first_non_number() != 0:
            names[rest[0]] = WEIGHT
    elif rest and not numbered:
        example = [*roles, "other", *["_ignore"] * (len(rest) - 1)]
        raise grid.error(0, f"{counted(width, 'column')} and no header; give columns:, as in {example}")
    return names


def _id_positions(grid: Grid, names: list[str], roles: Roles) -> list[int]:
    found = [_position(names, role, chosen) for role, chosen in roles.items()]
    if all(position is None for position in found) and _ids_come_first(grid, names, len(roles)):
        return list(range(len(roles)))
    others = [position for position in range(len(names)) if position not in found]
    if found.count(None) == len(others) == 1 and names[others[0]].lower() != WEIGHT:
        found[found.index(None)] = others[0]
    positions = [position for position in found if position is not None]
    if len(set(positions)) < len(roles):
        options = " and ".join(f"{role[1:]}:" for role in roles)
        raise DataError(f"{grid.origin}: which columns hold the ids? Give {options} from among {listed(names)}")
    return positions


def _position(names: list[str], role: str, chosen: int | str | None) -> int | None:
    if chosen is None:
        return usual_column(names, role)
    if isinstance(chosen, int):
        if not 0 < chosen <= len(names):
            raise ParameterError(f"there is no column {chosen}: they count from 1 to {len(names)}", role[1:])
        return chosen - 1
    for spellings, wanted in ((names, chosen), ([name.lower() for name in names], chosen.lower())):
        if wanted in spellings:
            return spellings.index(wanted)
    raise ParameterError(unknown("column", chosen, names), role[1:])


def _ids_come_first(grid: Grid, names: list[str], count: int) -> bool:
    """With names that say nothing, that is safe only where no other reading is likely."""
    if WEIGHT in (name.lower() for name in names[:count]):
        return False
    if count == 1 or len(names) == count:
        return True
    numbered = names[0].lower() in ("id", "index", "column1")
    return len(names) == 3 and not numbered and Column("", grid.columns[2], grid).first_non_number() is None


def _ids(grid: Grid, position: int, role: str) -> Array:
    column = grid.columns[position]
    if column.null_count:
        raise grid.error(pc.index(column.is_null(), True).as_py(), f"{role} is empty")
    if pa.types.is_floating(column.type):  # as in a numpy array with weights
        values = column.to_numpy()
        if len(inexact := np.flatnonzero(~(np.abs(values) < 2.0 ** (np.finfo(values.dtype).nmant + 1)))):
            raise grid.error(int(inexact[0]), f"{role} is {values[inexact[0]]}, and a float cannot hold such an id")
        column = column.cast(pa.int64()) if np.all(values % 1 == 0) else column
    try:
        return column.cast(pa.large_string())
    except pa.ArrowException:
        raise grid.error(0, f"{role} must be text or a number, not {column.type}") from None
