"""Tables cut to fit a screen, with a note of what is left out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice

from rich.cells import chop_cells

from graphalgo.display.aligned import FEW_COLUMNS, GAP, MEASURED_ROWS
from graphalgo.display.values import Cell
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import counted, listed

_NARROWEST = 12
_MOST_LINES_DOWN, _LINES_OF_A_VALUE = 60, 4
_COUNTED_ROWS = 10_000  # beyond these, a result that is cut short is not read to its end


def cells(table: LazyTable, rows: Iterable[Sequence[object]]) -> Iterator[list[Cell]]:
    spelt = [name in table.spelt_vectors for name in table.columns]
    return ([Cell.of(value, spelt_vector=flag) for value, flag in zip(row, spelt, strict=True)] for row in rows)


def count_note(shown: int, total: int) -> str:
    return counted(total, "row") if shown == total else f"first {shown:,} of {counted(total, 'row')}"


class Fitted:
    """Read `lines`, and then `note`. `heading` may give the columns' names a style."""

    def __init__(
        self, table: LazyTable, width: int, most_rows: int | None = None, heading: Callable[[str], str] = str
    ) -> None:
        self._names, self._width, self._heading = table.columns, width, heading
        self._header = [Cell.of(name) for name in table.columns]
        self._unread = table.rows()
        self._rows = cells(table, islice(self._unread, most_rows))
        self._shown = 0
        self._hidden: Sequence[str] = ()
        self.more_rows = self.shortened = False

    def lines(self) -> Iterator[str]:
        measured = list(islice(self._rows, MEASURED_ROWS))
        columns = list(zip(self._header, *measured, strict=True))
        natural = [max(cell.width for cell in column) for column in columns]
        least = [max(cell.cut(_NARROWEST).width for cell in column) for column in columns]
        fitting = max(self._fitting(least), 1)
        one_wide_row = len(measured) == 1 and len(columns) > FEW_COLUMNS and self._fitting(natural) < len(columns)
        if one_wide_row or (fitting < len(columns) and 0 < len(measured) * len(columns) <= _MOST_LINES_DOWN):
            yield from self._down(measured)
        else:
            self._hidden = self._names[fitting:]
            widths = self._shared_out(least[:fitting], natural[:fitting])
            numeric = [any(cell.number for cell in column) for column in columns]
            yield from self._across(chain(measured, self._rows), widths, numeric)

    def note(self, total: int | None = None) -> str:
        """How many rows there are, and what was left out."""
        further = sum(1 for _ in islice(self._unread, _COUNTED_ROWS)) if total is None else total - self._shown
        self.more_rows = further > 0
        if total is None and further == _COUNTED_ROWS:
            parts = [f"first {self._shown:,} of over {counted(max(self._shown, _COUNTED_ROWS), 'row')}"]
        else:
            parts = [count_note(self._shown, self._shown + further)]
        if self.shortened:
            parts.append("long values cut short")
        if self._hidden:
            self.shortened = True
            parts.append(f"no room for {counted(len(self._hidden), 'column')} ({listed(self._hidden, 3)})")
        return ", ".join(parts)

    def _fitting(self, widths: Iterable[int]) -> int:
        """How many columns of these widths fit."""
        return sum(end <= self._width + len(GAP) for end in accumulate(width + len(GAP) for width in widths))

    def _shared_out(self, least: Sequence[int], natural: Sequence[int]) -> list[int]:
        """The widest columns give way first."""
        for cap in range(min(max(natural), self._width), 0, -1):
            widths = [max(low, min(high, cap)) for low, high in zip(least, natural, strict=True)]
            if self._fitting(widths) == len(widths):
                return widths
        return list(least)

    def _across(self, rows: Iterable[list[Cell]], widths: Sequence[int], numeric: Sequence[bool]) -> Iterator[str]:
        def line(row: Sequence[Cell]) -> str:
            return GAP.join(map(self._padded, row, widths, numeric)).rstrip(" ")

        yield self._heading(line(self._header))
        yield GAP.join("─" * width for width in widths)
        for row in rows:
            self._shown += 1
            yield line(row)

    def _down(self, rows: Sequence[list[Cell]]) -> Iterator[str]:
        side = min(max(name.width for name in self._header), self._width // 3)
        room = max(self._width - side - len(GAP), 2)
        for row in rows:
            if self._shown:
                yield ""
            self._shown += 1
            for name, cell in zip(self._header, row, strict=True):
                first, *others = chop_cells(self._cut(cell, room * _LINES_OF_A_VALUE).text, room) or [""]
                yield self._heading(self._padded(name, side, False)) + GAP + first
                yield from (" " * side + GAP + text for text in others)

    def _cut(self, cell: Cell, width: int) -> Cell:
        cut = cell.cut(width)
        self.shortened |= not cut.whole
        return cut

    def _padded(self, cell: Cell, width: int, to_the_right: bool) -> str:
        cut = self._cut(cell, width)
        padding = " " * (width - cut.width)
        return padding + cut.text if to_the_right else cut.text + padding
