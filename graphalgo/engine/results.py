"""Reads what `return` has chosen into tables of Python values."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from graphalgo.engine.fields import expander, spread
from graphalgo.engine.program import Program
from graphalgo.engine.returns import Returned
from graphalgo.engine.stages import Stage
from graphalgo.engine.tables import Batch, LazyTable
from graphalgo.engine.values import NUMBER, Binding, Record, Value
from graphalgo.store.types import TYPES

Reader = Callable[[Sequence[Sequence[Any]]], Sequence[Any]]  # from the query's columns to one of the table's


def planned(table: Returned) -> Callable[[bool], LazyTable]:
    """Asks for the columns now. The function starts the query, and reads all its rows if told to."""
    program, stream, bindings = table.stream.program, table.stream, table.bindings()
    if table.is_table:
        bindings = {name: _as_uuid(binding) for name, binding in bindings.items()}
    elif len(bindings) == 1:
        bindings = dict(spread(program, next(iter(bindings.values()))) or bindings)
    query = Stage(program)
    readers = [_reader(program, query, binding) for binding in bindings.values()]

    def batches() -> Iterator[Batch]:
        for rows in stream.batches(query.columns):
            columns = list(zip(*rows, strict=True))
            yield [read(columns) for read in readers]

    def direct() -> Iterator[Batch] | None:
        """Plain columns of a command's rows need no temporary table."""
        if not (feed := stream.bare_feed) or not feed.arrays:
            return None
        names = {f"{feed.name}.c{at}": name for at, name in enumerate(feed.columns)}
        wanted = [names.get(binding.sql, "") if isinstance(binding, Value) else "" for binding in bindings.values()]
        return iter(feed.arrays(wanted, stream.window)) if all(wanted) else None

    def start(whole: bool) -> LazyTable:
        rest = direct() or program.store.before_writes(batches())
        first = list(islice(rest, None if whole else 1))  # so the statement runs, whether or not anyone reads on
        spelt = (name for name, found in bindings.items() if isinstance(found, Value) and found.type.spells_vectors)
        return LazyTable(table.name, tuple(bindings), chain(first, rest), frozenset(spelt))

    return start


def _as_uuid(binding: Binding) -> Binding:
    return Value(binding.sql, NUMBER) if isinstance(binding, Value) and binding.type.is_element else binding


def _reader(program: Program, query: Stage, binding: Binding) -> Reader:
    if isinstance(binding, Record) or (binding.row and not binding.type.shown):
        parts = {name: _reader(program, query, value) for name, value in (spread(program, binding) or {}).items()}
        return lambda columns: [
            None if row[0] is None else dict(zip(parts, row, strict=True))
            for row in zip(*(read(columns) for read in parts.values()), strict=True)
        ]
    position = query.position(binding.sql)
    steps = [step for step in (binding.type.decode, expander(program, binding.type)) if step]

    def read(columns: Sequence[Sequence[Any]]) -> Any:
        column = columns[position]
        if binding.type.stored is TYPES["float[]"] and all(column) and len(set(map(len, column))) == 1:
            return np.frombuffer(bytearray().join(column), "<f4").reshape(len(column), -1)
        for step in steps:
            column = [None if cell is None else step(cell) for cell in column]
        return column

    return read
