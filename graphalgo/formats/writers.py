"""Writes nodes or edges as CSV, Parquet or GraphML, with headings that give back their schemas and types."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np
import orjson

from graphalgo.errors import DataError, quoted
from graphalgo.formats.cells import csv_cells, spreadsheet_cell
from graphalgo.formats.headers import EXPORT_KEY, Heading, element_type, spelt
from graphalgo.formats.outputs import Sink

_ROW_GROUP_BYTES = 1 << 25
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_GRAPHML_TYPES = dict.fromkeys(["int32", "uint32", "int64", "timestamp"], "long") | {
    "float": "float",
    "double": "double",
}
_PARQUET_TYPES = {"text": "string", "datetime": "timestamp[us]", "timestamp": "int64"}


@dataclass(frozen=True)
class Table:
    """The ids come first, then the schema, then the properties."""

    kind: str
    headings: list[Heading]
    batches: Iterable[Sequence[Sequence[Any]]]  # the values of each column

    @property
    def ids(self) -> int:
        """How many columns hold ids."""
        return 1 if self.kind == "node" else 2

    @property
    def names(self) -> list[str]:
        """Distinct ones, though two schemas may have a property of one name and two types."""
        names: list[str] = []
        for heading in self.headings:
            others = (f"{heading.name}_{number}" for number in count(2))
            names.append(heading.name if heading.name not in names else next(n for n in others if n not in names))
        return names


def write_csv(file: Sink, table: Table, delimiter: str) -> None:
    def cells(heading: Heading, values: Sequence[Any]) -> Sequence[str]:
        if heading.type not in (None, "string", "text"):
            is_list = heading.type and element_type(heading.type)
            texts = ["" if value is None else _json(value) if is_list else str(value) for value in values]
            return csv_cells(texts, delimiter) if is_list else texts
        if all(values):
            return csv_cells(values, delimiter, for_spreadsheet=True)
        # Nothing at all is null.
        return ["" if text is None else spreadsheet_cell(text, delimiter) or '""' for text in values]

    header = delimiter.join(spreadsheet_cell(spelt(heading), delimiter) for heading in table.headings)
    file.write(f"{header}\n".encode())
    for batch in table.batches:
        columns = [cells(heading, values) for heading, values in zip(table.headings, batch, strict=True)]
        file.write("\n".join([*map(delimiter.join, zip(*columns, strict=True)), ""]).encode())


def write_parquet(file: Sink, table: Table) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    def arrow_type(type_name: str, *, times_as_text: bool = False) -> Any:
        if element := element_type(type_name):
            return pa.list_(arrow_type(element, times_as_text=times_as_text))
        is_text = times_as_text and type_name == "datetime"
        return pa.string() if is_text else pa.type_for_alias(_PARQUET_TYPES.get(type_name, type_name))

    types = [heading.type or "string" for heading in table.headings]
    as_given = [arrow_type(type_name, times_as_text=True) for type_name in types]
    schema = pa.schema(
        pa.field(name, arrow_type(type_name), metadata={EXPORT_KEY: spelt(heading)})
        for name, type_name, heading in zip(table.names, types, table.headings, strict=True)
    )
    with pyarrow.parquet.ParquetWriter(file, schema) as writer:
        group, size = [], 0
        for batch in table.batches:
            columns = zip(batch, as_given, schema.types, strict=True)
            group.append(pa.record_batch([pa.array(v, given).cast(wanted) for v, given, wanted in columns], schema))
            size += group[-1].nbytes
            if size > _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def write_graphml(file: Sink, tables: Sequence[Table]) -> None:
    """By hand, since networkx would hold the whole graph in memory."""
    file.writelines(_checked(line).encode() + b"\n" for line in _graphml_lines(tables))


def _graphml_lines(tables: Sequence[Table]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    yield f'<key id="{EXPORT_KEY}" for="graph" attr.name="{EXPORT_KEY}" attr.type="string"/>'
    headings: dict[str, dict[str, str]] = {}
    for table in tables:
        named = list(zip(table.names, table.headings, strict=True))[table.ids :]
        headings[table.kind] = {name: spelt(heading) for name, heading in named}
        for at, (name, heading) in enumerate(named):
            type_name = _GRAPHML_TYPES.get(heading.type or "", "string")
            yield f'<key id="{table.kind}{at}" for="{table.kind}" attr.name={quoteattr(name)} attr.type="{type_name}"/>'
    yield '<graph edgedefault="directed">'
    yield f'<data key="{EXPORT_KEY}">{escape(json.dumps(headings))}</data>'
    for table in tables:
        rows = (row for batch in table.batches for row in zip(*batch, strict=True))
        for number, row in enumerate(rows, 1):
            ids = [quoteattr(id_) for id_ in row[: table.ids]]
            start = (
                f"node id={ids[0]}" if table.kind == "node" else f'edge id="e{number}" source={ids[0]} target={ids[1]}'
            )
            values = ((at, value) for at, value in enumerate(row[table.ids :]) if value is not None)
            data = "".join(f'<data key="{table.kind}{at}">{_xml_text(value)}</data>' for at, value in values)
            yield f"<{start}>{data}</{table.kind}>"
    yield "</graph>\n</graphml>"


def _xml_text(value: object) -> str:
    text = _json(value) if isinstance(value, list | np.ndarray) else str(value)
    return escape(text, {"\r": "&#13;"})


def _checked(line: str) -> str:
    if found := _NOT_XML.search(line):
        raise DataError(f"GraphML cannot hold the character {quoted(found[0])} in {quoted(line)}; use CSV or Parquet")
    return line


def _json(items: Any) -> str:
    """A vector gets the shortest digits that read back to the same float32."""
    if isinstance(items, np.ndarray):
        if np.isfinite(items).all():
            return orjson.dumps(items, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        items = items.tolist()
    return json.dumps(items, ensure_ascii=False, separators=(",", ":"))
