"""The start of a table as HTML. Every value is escaped, so data stays text."""

from collections.abc import Iterable
from html import escape

from graphalgo.display.fitted import cells, count_note
from graphalgo.display.values import Cell
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import printable

_WIDEST = 120


def html_table(table: LazyTable, total: int, *, titled: bool) -> str:
    rows = list(cells(table, table.rows()))
    caption = f"<caption>{escape(printable(table.name))}</caption>" if titled else ""
    sides = ["right" if any(row[at].number for row in rows) else "left" for at in range(len(table.columns))]
    head = _row("th", map(Cell.of, table.columns), sides)
    body = "".join(_row("td", row, sides) for row in rows)
    return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>{remark(count_note(len(rows), total))}"


def remark(text: str) -> str:
    return f"<p><small>{escape(printable(text))}</small></p>"


def block(parts: Iterable[str]) -> str:
    """Without these classes, a notebook would set whatever lies between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _row(tag: str, row: Iterable[Cell], sides: Iterable[str]) -> str:
    def element(cell: Cell, side: str) -> str:
        return f'<{tag} style="text-align: {side}">{escape(cell.cut(_WIDEST).text)}</{tag}>'

    return f"<tr>{''.join(map(element, row, sides))}</tr>"
