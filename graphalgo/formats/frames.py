"""The index of a pandas table, in memory or as Arrow and Parquet keep it. One that is data gives the first columns."""

import sys
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pyarrow as pa


class Index(NamedTuple):
    levels: dict[str, Any]  # those that are data, by their names as columns
    in_doubt: bool  # it was left out as the numbers of the rows, but may be ids


def is_pandas(source: object, kind: str = "DataFrame") -> bool:
    return "pandas" in sys.modules and isinstance(source, getattr(sys.modules["pandas"], kind))


def index_of(table: Any) -> Index:
    """Of a DataFrame or a Series. Each level is its values."""
    levels = [table.index.get_level_values(at) for at in range(table.index.nlevels)]
    described = [(level.name, level.dtype.kind in "iu" or not len(level), level) for level in levels]
    return _index(described, table.columns if is_pandas(table) else [table.name])


def stored_index(schema: Any, rows: int | None) -> tuple[Index, list[int]]:
    """Each level is the position of its field, or a range. With it, the positions of the other fields."""
    about = schema.pandas_metadata or {}
    names = {column.get("field_name"): column["name"] for column in about.get("columns", ())}
    levels: list[tuple[Any, bool, Any]] = []
    for level in about.get("index_columns", ()):
        if isinstance(level, dict):
            if len(numbers := range(level["start"], level["stop"], level["step"])) == rows:  # else rows have gone
                levels.append((level["name"], True, numbers))
        elif (at := schema.get_field_index(level)) >= 0:
            levels.append((names.get(level), pa.types.is_integer(schema.types[at]), at))
    others = [at for at in range(len(schema)) if all(at != level for _, _, level in levels)]
    return _index(levels, [schema.names[at] for at in others]), others


def _index(levels: Sequence[tuple[Any, bool, Any]], columns: Collection[Any]) -> Index:
    """Each level is its name, whether it holds integers, and its values."""
    if len(levels) == 1 and levels[0][:2] == (None, True):
        numbers = levels[0][2]
        is_range = isinstance(numbers, range) or is_pandas(numbers, "RangeIndex")
        return Index({}, not (is_range and (numbers.start, numbers.step) == (0, 1)))
    kept = {
        str(name) if name is not None else "index" if len(levels) == 1 else f"level_{at}": values
        for at, (name, _, values) in enumerate(levels)
        if name is None or name not in columns
    }
    return Index(kept, False)
