"""`.write({file: ..., db: ...})`, and the task that records the run."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import Algorithm, RunParams, Table, Tables
from graphalgo.algorithms.interface import Columns
from graphalgo.engine.algo_rows import Prepare, as_ids, row_count, shown
from graphalgo.engine.arguments import entry, pointing_into, settings
from graphalgo.engine.context import Context
from graphalgo.engine.destination import with_text_paths
from graphalgo.engine.projection import properties_named
from graphalgo.engine.runner import Run, tables_of
from graphalgo.engine.tables import LazyTable
from graphalgo.engine.targets import VECTOR_TYPES, FileTarget, PropertyTarget, Targets
from graphalgo.errors import Error, ParameterError, counted
from graphalgo.formats.lines import write_lines
from graphalgo.formats.vectors import check_ids, write_vectors
from graphalgo.language import syntax
from graphalgo.language.render import render
from graphalgo.store import tasks
from graphalgo.store.catalog import Catalog


def write(
    context: Context, algorithm: Algorithm[Any], params: RunParams, prepare: Prepare, given: syntax.Expression
) -> LazyTable:
    file, db = _targets(context, algorithm, given)
    tables = tables_of(algorithm)
    task = tasks.Task(algorithm.name, render(context.statement), params.to_map())
    with _recorded(context, task):
        run = prepare(file is not None)
        task.params, task.revision = run.params.to_map(), run.projection.revision
        if params.needs().edges != "none":
            task.result["weighted_by"] = list(run.projection.weighted_by)
        if db:
            with pointing_into(entry(given, "db")[1]):
                _check_property(run, db, next(table for table in tables if table.stored))
        if tables:
            _write_tables(run, task, tables, file, db)
        elif file:
            _write_walks(run, task, file)
    return LazyTable.of_rows("_task", tasks.COLUMNS, [task.row()])


def _write_tables(
    run: Run, task: tasks.Task, tables: Sequence[Table], file: FileTarget | None, db: PropertyTarget | None
) -> None:
    filed = [table for table in tables if file and (table.line or table.has_vectors)]
    stored = [table for table in tables if db and table.stored]
    if file:
        check_ids((run.projection.ids or [])[run.shown], file.chosen_format)
    started = time.perf_counter()
    made = run.tables([table for table in tables if table.statistics or table in filed + stored])
    task.engine_seconds = time.perf_counter() - started
    for table in tables:
        if table.statistics:
            plain = {name: np.asarray(column).tolist() for name, column in made[table.name].items()}
            task.result |= {name: values[0] if len(values) == 1 else values for name, values in plain.items()}
    if db:
        task.result |= {"property": db.property, "nodes": _write_property(run, db, stored[0], made[stored[0].name])}
    if file:
        _write_file(run, task, file, filed, made)


def _check_property(run: Run, db: PropertyTarget, table: Table) -> None:
    catalog = Catalog(run.context.store)
    db.chosen_type(catalog, _types(run, table))
    if not table.fills:  # or else its nodes are not known yet
        db.protect(run.context, catalog, run.projection.uuids)
    elif table.has_vectors and (named := run.params.needs().vectors):
        db.protect_unread(catalog, properties_named(catalog, "node", named))


def _types(run: Run, table: Table) -> Sequence[str]:
    """Those that the property may have."""
    kind = table.columns[table.stored]
    if kind == "label" and run.label_type:
        kind = run.label_type.name
    # A `string` that an algorithm wrote is taken for a vector, so other text is better off as `text`.
    return VECTOR_TYPES if kind == "vector" else ("text", "string") if kind == "string" else (kind,)


def _write_property(run: Run, db: PropertyTarget, table: Table, columns: Columns) -> int:
    nodes, values = columns[table.node_columns[0]], columns[table.stored]
    if table.columns[table.node_columns[0]] == "nodes":
        nodes, values = np.concatenate([np.empty(0, np.intp), *nodes]), np.repeat(values, list(map(len, nodes)))
        order = np.argsort(nodes, kind="stable")  # the table's own, in which each page is written once
        nodes, values = nodes[order], values[order]
    uuids = run.projection.uuids
    rest = uuids[:0] if table.fills else np.delete(uuids, nodes)
    whole = run.projection.places is None and not table.fills
    return db.write(run.context, _types(run, table), uuids[nodes], values, rest, table.otherwise, whole=whole)


def _write_file(run: Run, task: tasks.Task, file: FileTarget, tables: Sequence[Table], made: Tables) -> None:
    def column(table: Table, name: str) -> Any:
        values = made[table.name][name][: len(shown(run, table, made))]
        return as_ids(run, table.columns[name], values) if name in table.node_columns else values

    first = tables[0]
    if first.has_vectors:
        ids = column(first, first.node_columns[0])
        write_vectors(file.path, file.chosen_format, ids, made[first.name][first.stored])
    else:
        write_lines(file.path, ((one.line, {name: column(one, name) for name in one.columns}) for one in tables))
    rows = sum(len(shown(run, table, made)) for table in tables)
    whole = sum(row_count(table, made) for table in tables)
    _report_file(run, task, file, rows, whole, "node" if first.has_vectors else "row")


def _write_walks(run: Run, task: tasks.Task, file: FileTarget) -> None:
    from graphalgo.formats.walks import write_walks

    started, walks = time.perf_counter(), run.walks()
    numbers = range(walks.count)[run.shown]

    def batches() -> Iterator[NDArray[np.int32]]:
        done = 0
        for paths in walks.make(numbers):
            yield paths
            done += len(paths)
            job.progress(done, len(numbers))

    with run.job() as job:
        write_walks(file.path, run.projection.ids or [], batches())
    task.engine_seconds = time.perf_counter() - started
    _report_file(run, task, file, len(numbers), walks.count, "walk")


def _report_file(run: Run, task: tasks.Task, file: FileTarget, rows: int, whole: int, noun: str) -> None:
    task.result |= {"file": file.filename, "rows": rows}
    if rows < whole:
        run.context.notice(f"limit kept the file to {rows:,} of {counted(whole, noun)}")


def _targets(
    context: Context, algorithm: Algorithm[Any], given: syntax.Expression
) -> tuple[FileTarget | None, PropertyTarget | None]:
    tables = tables_of(algorithm)
    made = tables[0].name if tables else "walks"
    vectors = any(table.has_vectors for table in tables)
    with pointing_into(given):
        targets = Targets.from_map(settings(context, given), "target")
        if targets.file is None and targets.db is None:
            raise ParameterError("write() needs file: {filename: '...'} or db: {property: '...'}")
        if targets.db is not None and not any(table.stored for table in tables):
            raise ParameterError(f"{made} cannot be a node property; write them to a file", "db")
        if targets.file is not None and tables and not (vectors or any(table.line for table in tables)):
            raise ParameterError(f"{algorithm.name} writes no file", "file")
    file = db = None
    if targets.file is not None:
        with pointing_into(entry(given, "file")[1]):
            file = FileTarget.from_map(with_text_paths(targets.file), "option")
            if file.chosen_format != "csv" and not vectors:
                raise ParameterError(f"{made} are written as csv, not as {file.chosen_format}", "format")
            file.check(context)
    if targets.db is not None:
        with pointing_into(entry(given, "db")[1]):
            db = PropertyTarget.from_map(targets.db, "option")
        context.store.check_writable()
    return file, db


@contextmanager
def _recorded(context: Context, task: tasks.Task) -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
        task.status = "done"
    except KeyboardInterrupt:
        task.status = "stopped"
        raise
    except Exception as error:
        task.result["error"] = error.message if isinstance(error, Error) else repr(error)
        raise
    finally:
        task.total_seconds = time.perf_counter() - started
        try:
            with context.store.impatient(task.status == "stopped"):
                tasks.record(context.store, task)
        except Error as error:  # a read-only graph may still be embedded into a file
            context.notice(f"the task was not recorded: {error.message}")
