"""Nodes or edges from any source: checked and typed in a first pass, and handed over in batches in a second."""

from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphalgo.errors import DataError, counted, quoted
from graphalgo.formats.checks import as_ids, as_uuids, non_numbers
from graphalgo.formats.columns import Column
from graphalgo.formats.headers import LABELS, RELATION, Heading
from graphalgo.formats.layout import Layout, lay_out
from graphalgo.formats.margins import HEADER_QUESTION, stands_apart, without_totals
from graphalgo.formats.numbering import numbered
from graphalgo.formats.numerals import trimmed
from graphalgo.formats.options import NodeOptions, OptionNeededError, ReadOptions
from graphalgo.formats.sheet import TEXT, Array, Batch, Sheet, mask
from graphalgo.formats.spool import Spool

_ODD_IDS = {r"^\s|\s$": "keep the spaces around them", "^[#%]": "may start with a comment mark"}


@dataclass(frozen=True)
class Rows:
    lines: NDArray[np.int64]
    ids: Array  # the distinct ones so far, in order of first appearance
    nodes: NDArray[np.int32]  # for each row, the position in `ids` of its node or of its two ends
    schemas: Array  # each row's, or null
    uuids: Array  # as chosen in the file, or null
    cells: list[Array]  # for each of the columns


class Elements:
    """Making one is the first pass."""

    def __init__(self, sheet: Sheet, options: ReadOptions, prefixes: list[str], stack: ExitStack) -> None:
        self.sheet, self.faults, self.prefixes = sheet, sheet.faults, prefixes
        self.count = 0
        self.least_uuid: int | None = None  # of those that the rows choose
        self._roles, self._ids, self._rest = list(options.roles), Spool(stack), Spool(stack)
        batches: Iterator[Batch] = filter(len, sheet.batches)
        if isinstance(options, NodeOptions) and sheet.is_text and not sheet.exported:
            batches = without_totals(batches, sheet, options.totals)
        top = next(batches, Batch([], np.empty(0, np.int64)))
        if not len(top) and sheet.is_text and options.header is not False and not self.faults.skipped:
            raise DataError(f"{self.faults.origin}: it is empty")
        self._layout = layout = lay_out(sheet, top, options)
        self._first_line = int(top.lines[0]) if len(top) else 0
        self._columns = _columns(sheet, layout, options)
        self._schema_at = _schema_position(sheet, layout, options)
        self._uuid_at = layout.ids[0] if layout.headings[layout.ids[0]].role == "_uuid" else layout.position("_uuid")
        headers = 0
        for batch in chain([top] if len(top) else [], batches):
            rows = self._without_headers(batch)
            headers += len(batch) - len(rows)
            self._put_aside(rows)
        if headers > 1:  # files that were joined end to end
            sheet.notes.append(f"{counted(headers - 1, 'repeat')} of the header skipped")

    @property
    def columns(self) -> list[Column]:
        return [column for column in self._columns.values() if column.is_wanted]

    @property
    def schemas(self) -> tuple[str, ...] | None:
        """Those that the header lists, if the rows name their own."""
        return None if self._schema_at is None else self._layout.headings[self._schema_at].schemas or ()

    @property
    def spaces(self) -> list[str | None]:
        """For each role, the id space that the header names."""
        return [self._layout.headings[at].space for at in self._layout.ids]

    @property
    def joins_by_uuid(self) -> bool:
        """Whether the ends are given by `_uuid`, and not by `_id`."""
        by_uuid = {self._layout.headings[at].role in ("_from_uuid", "_to_uuid") for at in self._layout.ids}
        if len(by_uuid) > 1:
            raise DataError(f"{self.faults.origin}: give both ends by _id, or both by _uuid")
        return by_uuid.pop()

    @property
    def declares_uuids(self) -> bool:
        """Whether a column was given the role of `_uuid`. One of that name may only be part of a saved result."""
        return self._uuid_at is not None and self._layout.headings[self._uuid_at].name != "_uuid"

    def ids_of(self, role: int) -> Iterator[Array]:
        """In batches, which may share ids."""
        return (pc.unique(_prefixed(ids[role], self.prefixes[role])) for ids in self._ids)

    def rows(self) -> AbstractContextManager[Iterator[Rows]]:
        """The second pass. Leaving it ends its thread."""
        return closing(self._rows())

    def _rows(self) -> Generator[Rows, None, None]:
        wanted = [column.is_wanted for column in self._columns.values()]
        uses, remarked = np.zeros(0, np.int64), 0
        with closing(numbered(map(self._row_by_row, self._ids))) as batches:
            for (ids, nodes), (lines, schemas, uuids, *cells) in zip(batches, self._rest, strict=True):
                self._remark_on(ids[remarked:])
                remarked = len(ids)
                if self._layout.in_doubt:
                    uses = np.pad(uses, (0, len(ids) - len(uses))) if len(uses) < len(ids) else uses
                    np.add.at(uses, nodes, 1)
                cells = [column for column, is_wanted in zip(cells, wanted, strict=True) if is_wanted]
                yield Rows(lines.to_numpy(), ids, nodes.reshape(len(lines), -1), schemas, uuids, cells)
        if stands_apart(uses):
            raise self.faults.ask(self._first_line, HEADER_QUESTION)

    def _without_headers(self, batch: Batch) -> Batch:
        if self._layout.header is None:
            return batch
        is_header = np.ones(len(batch), bool)
        for column, name in zip(batch.columns, self._layout.header, strict=True):
            if name is not None and is_header.any():
                is_header &= mask(pc.is_in(column, pa.array([name, f"\ufeff{name}"], TEXT)))
        return batch.keep(~is_header)

    def _put_aside(self, batch: Batch) -> None:
        columns = list(batch.columns)
        good = np.ones(len(batch), bool)
        problems: dict[int, str] = {}
        ids = [self._ids_in(batch, at, role, problems) for at, role in zip(self._layout.ids, self._roles, strict=True)]
        for at, column in self._columns.items():
            for row in non_numbers(columns[at]) if column.is_weight else ():
                source, target, weight = (quoted(cells[row].as_py()) for cells in (*ids, columns[at]))
                may_be_header = self.sheet.is_text and not self._layout.header and batch.lines[row] == self._first_line
                problems.setdefault(
                    row,
                    f"the edge {source} - {target} has the weight {weight}, which is not a number; "
                    + "if this row is a header, give header: true, with from: and to:; " * bool(may_be_header)
                    + "if the column holds no weights, rename it with columns:",
                )
        nothing = pa.nulls(len(batch))
        uuids = nothing if self._uuid_at is None else as_uuids(columns[self._uuid_at], problems)
        if (least := pc.min(uuids).as_py()) is not None:
            self.least_uuid = min(least, self.least_uuid or least)
        for row, problem in sorted(problems.items()):
            self.faults.reject(batch.lines[row], problem)
            good[row] = False
        if not good.any():
            return
        schemas = nothing if self._schema_at is None else columns[self._schema_at].cast(TEXT)
        if self._schema_at is not None and self._layout.headings[self._schema_at].role == LABELS:
            schemas = trimmed(pc.replace_substring_regex(schemas, ";.*", ""))
        kept = Batch([schemas, uuids, *(columns[at] for at in self._columns)], batch.lines).keep(good)
        for column, cells in zip(self._columns.values(), kept.columns[2:], strict=True):
            column.observe(cells)
        self._ids.add(Batch(ids, batch.lines).keep(good).columns)
        self._rest.add([pa.array(kept.lines), *kept.columns])
        self.count += len(kept)

    def _ids_in(self, batch: Batch, at: int, role: str, problems: dict[int, str]) -> Array:
        cells = batch.as_written(at) if batch.as_written else batch.columns[at]
        if (ids := as_ids(cells, role, problems)) is None:
            raise DataError(f"{self.faults.origin}: {role} must be text or a number, not {cells.type}")
        if self.sheet.error_values:
            for row in np.flatnonzero(mask(pc.is_in(ids, pa.array(self.sheet.error_values, TEXT)))).tolist():
                problems.setdefault(row, f"{role} is the spreadsheet's error {ids[row].as_py()}")
        return ids

    def _row_by_row(self, ids: list[Array]) -> Array:
        ids = [_prefixed(column, prefix) for column, prefix in zip(ids, self.prefixes, strict=True)]
        return pa.concat_arrays(ids).take(np.arange(len(ids) * len(ids[0])).reshape(len(ids), -1).T.ravel())

    def _remark_on(self, ids: Array) -> None:
        if self.sheet.exported or not len(odd := ids.filter(pc.match_substring_regex(ids, "|".join(_ODD_IDS)))):
            return
        for pattern, remark in _ODD_IDS.items():
            found = odd.filter(pc.match_substring_regex(odd, pattern))
            if len(found) and not any(remark in note for note in self.sheet.notes):
                self.sheet.notes.append(f"ids {remark}, as in {quoted(found[0].as_py())}")


def _columns(sheet: Sheet, layout: Layout, options: ReadOptions) -> dict[int, Column]:
    """The properties, by position."""
    columns: dict[int, Column] = {}
    for at, heading in enumerate(layout.headings):
        if heading.role == LABELS:
            heading = Heading("labels", type="string[]", separator=";")
        elif heading.role == RELATION and options.schema is not None:
            heading = Heading("type", type="string")
        if at in layout.ids or heading.role in ("_ignore", "_uuid", "_schema", RELATION):
            continue
        if heading.role:
            sheet.notes.append(f"{heading.role} ignored")
        elif any((other.name, other.heading.schemas) == (heading.name, heading.schemas) for other in columns.values()):
            raise OptionNeededError(
                f"{sheet.faults.origin}: two columns are named {quoted(heading.name)}; rename them with columns:"
            )
        else:
            columns[at] = Column(heading, sheet, options, optional=at in layout.unnamed)
    return columns


def _schema_position(sheet: Sheet, layout: Layout, options: ReadOptions) -> int | None:
    for role in "_schema", RELATION, LABELS:
        if (at := layout.position(role)) is not None and options.schema is None:
            sheet.notes.append(f"schemas from {role}")
            return at
    if layout.position("_schema") is not None:
        sheet.notes.append("_schema ignored")
    return None


def _prefixed(ids: Array, prefix: str) -> Array:
    return pc.binary_replace_slice(ids, 0, 0, prefix) if prefix else ids
