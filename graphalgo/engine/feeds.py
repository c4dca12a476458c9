"""A command's rows as a stream."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from graphalgo.engine.program import Program
from graphalgo.engine.rows import Rows
from graphalgo.engine.stages import Stage
from graphalgo.engine.streams import Feed, Key, Row, Stream
from graphalgo.engine.values import ANY, Record, Type, Value, pack, plain
from graphalgo.kernels.cuts import pieces
from graphalgo.store.types import TYPES, PropertyType, packed

_ROWS = 64  # vectors that are packed at once


def of_rows(program: Program, rows: Rows, alias: str) -> Stream:
    """Only the columns that clauses read are made."""
    stage = Stage(program)

    @cache
    def field(name: str) -> Value:
        stored = rows.types[name]
        kind = ANY if stored is None else Type.of(stored)
        return Value(stage.column(name), kind if stored is TYPES["float[]"] else kind.repacked)

    def cells(part: slice) -> Iterator[Row]:
        names = stage.columns or [next(iter(rows.types))]
        for batch in rows.make(names, part):
            yield from zip(
                *(_cells(column, rows.types[name]) for name, column in zip(names, batch, strict=True)), strict=True
            )

    names = list(rows.types)
    binding = field(names[0]) if rows.bare else Record(names, rows.shown or names, field)
    feed = Feed(stage.name, stage.columns, cells, rows.make)
    return Stream(program, tables=(feed,), order=(Key(f"{stage.name}._row"),), feeds=1).named(alias, binding)


def _cells(column: Any, stored: PropertyType | None) -> Sequence[Any] | Iterator[Any]:
    if stored is TYPES["float[]"] and isinstance(column, np.ndarray) and column.ndim == 2:
        return chain.from_iterable(packed(column[rows]) for rows in pieces(len(column), _ROWS))
    if stored is TYPES["float[]"]:
        return (None if vector is None else np.asarray(vector, "<f4").tobytes() for vector in column)
    if isinstance(column, np.ndarray) and column.ndim == 1 and column.dtype != object:
        return list(column.tolist())
    return (pack(value.tolist() if isinstance(value, np.ndarray) else plain(value)) for value in column)
