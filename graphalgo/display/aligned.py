"""Tables as aligned columns with every value whole, for a file or a pipe."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
from rich.cells import cell_len, set_cell_size

from graphalgo.display.values import as_text
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import printable

GAP = "  "
MEASURED_ROWS = 1000  # later rows are printed as they come
FEW_COLUMNS = 6  # one row with more, such as a task's, reads better down the page if it is wide
_WIDE = 120


def aligned_lines(table: LazyTable) -> Iterator[str]:
    rows = (
        [as_text(value) if isinstance(value, np.ndarray) else printable(as_text(value)) for value in row]
        for row in table.rows()
    )
    header, measured = [printable(name) for name in table.columns], list(islice(rows, MEASURED_ROWS))
    widths = [max(map(cell_len, column)) for column in zip(header, *measured, strict=True)]
    if len(measured) == 1 and len(header) > FEW_COLUMNS and sum(widths) > _WIDE:
        side = max(map(cell_len, header))
        yield from (set_cell_size(name, side) + GAP + cell for name, cell in zip(header, measured[0], strict=True))
        return

    def line(cells: Iterable[str]) -> str:
        *padded, (last, _) = zip(cells, widths, strict=True)
        return ("".join(cell + " " * (size - cell_len(cell)) + GAP for cell, size in padded) + last).rstrip(" ")

    yield line(header)
    yield line("-" * min(size, _WIDE) for size in widths)
    yield from map(line, chain(measured, rows))
