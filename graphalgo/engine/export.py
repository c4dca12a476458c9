"""`export().nodes({...})` and `export().edges({...})`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from graphalgo.engine.arguments import arguments, kind_of, pointing_into, refuse_alias, settings
from graphalgo.engine.context import Context
from graphalgo.engine.destination import check_destination, with_text_paths
from graphalgo.engine.outgoing import table_of
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import ParameterError, quoted
from graphalgo.formats.options import ExportOptions
from graphalgo.formats.outputs import opened
from graphalgo.formats.writers import Table, write_csv, write_graphml, write_parquet
from graphalgo.language import syntax
from graphalgo.store.catalog import Catalog

_SUMMARY = ("file", "format", "nodes", "edges")


@dataclass(frozen=True)
class _Job:
    given: syntax.Expression
    options: ExportOptions
    tables: list[Table]


def export(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    """Every file is checked before any is written, and all show the graph at one moment."""
    refuse_alias(chain)
    with context.store.transaction(write=False):
        jobs: dict[Path, _Job] = {}
        for method in chain.methods:
            job = _planned(context, method)
            if jobs.setdefault(Path(job.options.file).resolve(), job) is not job:
                hint = "; export().edges() writes the nodes too" if job.options.chosen_format == "graphml" else ""
                with pointing_into(job.given):
                    raise ParameterError(f"{quoted(job.options.file)} is named twice{hint}", "file")
        return [LazyTable.of_rows("_export", _SUMMARY, [_write(job) for job in jobs.values()])]


def _planned(context: Context, method: syntax.Call) -> _Job:
    (given,) = arguments(method, 1)
    with pointing_into(given):
        options = ExportOptions.from_map(with_text_paths(settings(context, given)), "option")
        check_destination(context, options.file, "file")
        catalog, kind = Catalog(context.store), kind_of(method)
        tables = [table_of(context.store, catalog, kind, options.schema)]
        if options.chosen_format == "graphml" and kind == "edge":  # its edges must refer to its nodes
            tables.insert(0, table_of(context.store, catalog, "node", None))
        return _Job(given, options, tables)


def _write(job: _Job) -> tuple[str, str, int, int]:
    written = {"node": 0, "edge": 0}

    def counting(table: Table) -> Iterator[Sequence[Sequence[Any]]]:
        for batch in table.batches:
            written[table.kind] += len(batch[0])
            yield batch

    tables, format_ = [replace(table, batches=counting(table)) for table in job.tables], job.options.chosen_format
    with pointing_into(job.given), opened(Path(job.options.file)) as file:
        if format_ == "graphml":
            write_graphml(file, tables)
        elif format_ == "parquet":
            write_parquet(file, *tables)
        else:
            write_csv(file, tables[0], "\t" if format_ == "tsv" else ",")
    return job.options.file, format_, written["node"], written["edge"]
