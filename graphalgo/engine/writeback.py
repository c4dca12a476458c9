"""`.write({file: ..., db: ...})`: the targets, checked before training, and the task that records the run."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import Algorithm, GraphParams
from graphalgo.engine.arguments import entry, pointing_into, settings
from graphalgo.engine.context import Context
from graphalgo.engine.runner import Run
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import Error, ParameterError, counted, quoted
from graphalgo.formats.atomic import check_writable
from graphalgo.formats.vectors import WRITERS, as_text, batches, check_ids, format_for, write_vectors
from graphalgo.language import syntax
from graphalgo.language.render import render
from graphalgo.parameters import Checked, param
from graphalgo.store import arrays, elements, tasks
from graphalgo.store.catalog import Catalog, check_name
from graphalgo.store.connection import is_database
from graphalgo.store.types import TYPES, packed


@dataclass(frozen=True, kw_only=True)
class Targets(Checked):
    file: dict[str, object] | None = param(None, help="Write a file.")
    db: dict[str, object] | None = param(None, help="Write a node property.")


@dataclass(frozen=True, kw_only=True)
class FileTarget(Checked):
    filename: str = param(help="The path. If it ends in `.gz`, the file is compressed.")
    format: str | None = param(
        None, choices=list(WRITERS), help="Left out: `csv`, unless the name ends in `.npz` or `.parquet`."
    )

    @property
    def path(self) -> Path:
        return Path(self.filename)

    @property
    def chosen_format(self) -> str:
        return self.format or format_for(self.path)

    def check(self, context: Context) -> None:
        if not self.filename or "\0" in self.filename:
            raise ParameterError(f"{quoted(self.filename)} cannot be a file's name", "filename")
        check_writable(self.path)
        if not self.path.is_file():
            return
        # Ours is not opened to see: closing it again would drop this process's locks on it.
        own = context.store.path and context.store.path.exists() and self.path.samefile(context.store.path)
        if own or is_database(self.path):
            raise ParameterError(f"{quoted(self.filename)} is a database; write the vectors elsewhere", "filename")
        if any(used.is_file() and self.path.samefile(used) for used in context.session.inputs):
            raise ParameterError(f"{quoted(self.filename)} is a file that was loaded; write elsewhere", "filename")


@dataclass(frozen=True, kw_only=True)
class PropertyTarget(Checked):
    property: str = param(help="The node property, made in every schema that lacks it.")
    type: str | None = param(
        None, choices=["string", "float[]"], help="Left out: the type that the property has already, or else `string`."
    )
    overwrite: bool = param(False, help="Replace values that no algorithm wrote.")

    def check(self, context: Context, catalog: Catalog) -> str:
        """The type to write."""
        check_name(self.property)
        existing = [found for found in catalog.properties("node") if found.name == self.property]
        wanted = self.type or ("float[]" if any(found.type.name == "float[]" for found in existing) else "string")
        for found in existing:
            if found.type.name != wanted:
                raise ParameterError(
                    f"{found} is {found.type.name}, not {wanted}, and a type cannot change; choose another name",
                    "property",
                )
            if not (found.computed or self.overwrite) and elements.has_elements(context.store, found.schema, found):
                raise ParameterError(
                    f"{found} holds values that no algorithm wrote; to replace them, give overwrite: true", "property"
                )
        return wanted

    def write(self, context: Context, uuids: NDArray[np.int64], vectors: NDArray[np.float32]) -> int:
        """By `_uuid`, since nodes may have come and gone during training. Returns how many got a vector."""
        store = context.store
        with store.transaction(write=True):
            catalog = Catalog(store)
            kind = TYPES[self.check(context, catalog)]
            for schema in catalog.schemas("node").values():
                existing = schema.properties.get(self.property)
                found = existing or catalog.add_property(schema, self.property, kind, vectors=True)
                catalog.mark(found, "computed", True)
            elements.clear_values(store, found)
            rows = np.flatnonzero(np.isin(uuids, arrays.integers(store, "node", "_uuid")[0]))
            for batch in batches(len(rows), vectors.shape[1]):
                chosen = vectors[rows[batch]]
                values = [text.decode() for text in as_text(chosen)] if kind.name == "string" else packed(chosen)
                elements.set_values(store, found, uuids[rows[batch]].tolist(), values)
        return len(rows)


def write(
    context: Context,
    algorithm: Algorithm[Any],
    params: GraphParams,
    prepare: Callable[[bool], Run],
    given: syntax.Expression,
) -> LazyTable:
    file, db = _targets(context, given, vectors=algorithm.embeds)
    task = tasks.Task(algorithm.name, render(context.statement), params.to_map())
    with _recorded(context, task):
        run = prepare(file is not None)
        task.params, task.revision = run.params.to_map(), run.projection.revision
        task.result["weighted_by"] = list(run.projection.weighted_by)
        if algorithm.embeds:
            _write_vectors(run, task, file, db)
        elif file:
            _write_walks(run, task, file)
    return LazyTable.of_rows("_task", tasks.COLUMNS, [task.row()])


def _write_vectors(run: Run, task: tasks.Task, file: FileTarget | None, db: PropertyTarget | None) -> None:
    ids = (run.projection.ids or [])[run.shown]
    if file:
        check_ids(ids, file.chosen_format)
    started = time.perf_counter()
    vectors = run.vectors()
    task.engine_seconds = time.perf_counter() - started
    if db:
        task.result |= {"property": db.property, "nodes": db.write(run.context, run.projection.uuids, vectors)}
    if file:
        write_vectors(file.path, file.chosen_format, ids, vectors[run.shown])
        _report_file(run, task, file, len(ids), len(vectors), "node")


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
    context: Context, given: syntax.Expression, *, vectors: bool
) -> tuple[FileTarget | None, PropertyTarget | None]:
    with pointing_into(given):
        targets = Targets.from_map(settings(context, given), "target")
        if targets.file is None and targets.db is None:
            raise ParameterError("write() needs file: {filename: '...'} or db: {property: '...'}")
        if targets.db is not None and not vectors:
            raise ParameterError("walks cannot be a node property; write them to a file", "db")
    file = db = None
    if targets.file is not None:
        with pointing_into(entry(given, "file")[1]):
            plain = {
                name: os.fspath(value) if isinstance(value, os.PathLike) else value
                for name, value in targets.file.items()
            }
            file = FileTarget.from_map(plain, "option")
            if file.chosen_format != "csv" and not vectors:
                raise ParameterError(f"walks are written as csv, not as {file.chosen_format}", "format")
            file.check(context)
    if targets.db is not None:
        with pointing_into(entry(given, "db")[1]):
            db = PropertyTarget.from_map(targets.db, "option")
            db.check(context, Catalog(context.store))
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
