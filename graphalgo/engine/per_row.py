"""Runs something once for each row of a stream, and keeps the results attached to that row.

SQLite has no lateral join, but `json_each` may read the row before it. So the rows of a run come back as JSON.
"""

import marshal
from collections.abc import Callable, Sequence
from dataclasses import replace

import orjson

from graphalgo.engine.program import Program
from graphalgo.engine.stages import Stage, carried, in_order
from graphalgo.engine.streams import JOIN, Draft, Key, Row, Stream
from graphalgo.engine.values import Value


class RowAtHand:
    """A stream of one row, whose aliases are bound values: those of whichever row `take` was given last."""

    def __init__(self, outer: Stream) -> None:
        self.outer = outer = in_order(outer)
        self._program, self._stage = outer.program, Stage(outer.program)
        self.columns = self._stage.columns  # what `take` needs of a row
        self.stream = Stream(outer.program, carried(outer.own_names, self._bound, stays=True))

    def _bound(self, value: Value) -> str:
        return f":{self._stage.name}_{self._stage.position(value.sql)}"

    def take(self, cells: Sequence[object]) -> None:
        for position, cell in enumerate(cells):
            self._program.bound[f"{self._stage.name}_{position}"] = cell


def attached(row: RowAtHand, run: Callable[[], Sequence[object]], *, optional: bool) -> tuple[Stream, str]:
    """The outer stream with a row for each whole number or string that a run gives, and the SQL for that."""
    outer, name = row.outer, row.outer.program.name()

    def call(*cells: object) -> str:
        row.take(cells)
        return orjson.dumps(run() or [None] * optional).decode()

    key = outer.program.key(call)

    def write(draft: Draft) -> str:
        return f"{JOIN}json_each(py({', '.join([key, *row.columns])})) {name}"

    return outer.joined(write, order=[Key(f"{name}.key", holds=True)]), f"{name}.value"


def spelt(cells: Row) -> str:
    """A row as a string. JSON could not hold every cell exactly."""
    return marshal.dumps(tuple(cells)).hex()


def unspelt(program: Program, text: str, position: int) -> str:
    """SQL for one cell of such a string."""
    return f"py({program.key(lambda row: row and marshal.loads(bytes.fromhex(row))[position])}, {text})"


def each_row(outer: Stream, build: Callable[[Stream], Stream], *, optional: bool) -> Stream:
    """`build` extends a stream of one row. With `optional`, a run that finds nothing gives one row of nulls."""
    program, row, stage = outer.program, RowAtHand(outer), Stage(outer.program)
    inner = build(row.stream)
    stream, text = attached(row, lambda: list(map(spelt, inner.rows(stage.columns))), optional=optional)

    def cell(value: Value) -> str:
        return unspelt(program, text, stage.position(value.sql))

    new = {name: make for name, make in inner.own_names.items() if name not in outer.aliases}
    return replace(stream, aliases={**stream.aliases, **carried(new, cell, all_=True)})
