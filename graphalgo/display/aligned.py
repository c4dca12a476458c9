"""Tables as aligned columns with every value whole, for a file or a pipe."""

from collections.abc import Iterator
from itertools import chain, islice

from rich.cells import cell_len, set_cell_size

from graphalgo.display.values import as_texts, printables
from graphalgo.engine.tables import Batch, LazyTable
from graphalgo.errors import printable

GAP = "  "
MEASURED_ROWS = 1000  # later rows are printed as they come
FEW_COLUMNS = 6  # one row with more, such as a task's, reads better down the page if it is wide
_WIDE = 120


def aligned_lines(table: LazyTable) -> Iterator[str]:
    def rows_of(batch: Batch) -> Iterator[tuple[str, ...]]:
        return zip(*(printables(as_texts(column, "null")) for column in batch), strict=True)

    rows = chain.from_iterable(map(rows_of, table.small_batches()))
    header, measured = [printable(name) for name in table.columns], list(islice(rows, MEASURED_ROWS))
    widths = [max(map(cell_len, column)) for column in zip(header, *measured, strict=True)]
    if len(measured) == 1 and len(header) > FEW_COLUMNS and sum(widths) > _WIDE:
        side = max(map(cell_len, header))
        yield from (set_cell_size(name, side) + GAP + cell for name, cell in zip(header, measured[0], strict=True))
        return

    pattern = GAP.join([*(f"%-{size}s" for size in widths[:-1]), "%s"])

    def line(cells: tuple[str, ...]) -> str:
        if not (text := pattern % cells).isascii():  # a character may then be wider than one place
            *padded, (last, _) = zip(cells, widths, strict=True)
            text = "".join(cell + " " * (size - cell_len(cell)) + GAP for cell, size in padded) + last
        return text.rstrip(" ")

    yield line(tuple(header))
    yield line(tuple("-" * min(size, _WIDE) for size in widths))
    yield from map(line, chain(measured, rows))
