"""`load().edges({...})` and `load().nodes({...})`."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from graphalgo.engine.arguments import arguments, kind_of, pointing_into, refuse_alias, settings
from graphalgo.engine.context import Context
from graphalgo.engine.loading.edges import EdgeLoader
from graphalgo.engine.loading.nodes import NodeLoader
from graphalgo.engine.loading.spaces import keep_apart, record_spaces
from graphalgo.engine.tables import LazyTable
from graphalgo.errors import DataError, ParameterError, counted, printable
from graphalgo.formats.options import STANDARD_INPUT, EdgeOptions, NodeOptions
from graphalgo.formats.parts import Part, read_parts
from graphalgo.language import syntax
from graphalgo.store import elements, indexes
from graphalgo.store.catalog import DEFAULT_SCHEMA

_SUMMARY = ("schema", "nodes", "updated", "edges", "skipped")
_MANY_EDGES = 50_000


@dataclass(frozen=True)
class _Source:
    """A file or an object that has been read. A graph file has nodes before its edges."""

    given: syntax.Expression
    parts: list[Part]


def load(context: Context, chain: syntax.Chain) -> list[LazyTable]:
    """Every source is read before the write lock is taken, and all are stored in one transaction."""
    refuse_alias(chain)
    store = context.store
    with ExitStack() as stack:
        sources = [source for method in chain.methods for source in _read(context, method, stack)]
        parts = [part for source in sources for part in source.parts]
        advance = stack.enter_context(_progress(context, sum(part.found.count for part in parts)))
        with store.transaction(write=True), elements.bulk(store), store.caching(0):
            edges = sum(part.found.count for part in parts if isinstance(part.options, EdgeOptions))
            if edges > max(_MANY_EDGES, elements.last_uuid(store, "edge") // 4):
                indexes.drop_adjacency(store)  # the next traversal builds them faster than they would grow
            rows = [_store(context, source, advance) for source in sources]
        for source, row in zip(sources, rows, strict=True):
            _report(context, source, row)
    width = len(_SUMMARY) if any(part.options.skips for part in parts) else -1
    return [LazyTable.of_rows("_load", _SUMMARY[:width], [row[:width] for row in rows])]


def _read(context: Context, method: syntax.Call, stack: ExitStack) -> Iterator[_Source]:
    (given,) = arguments(method, 1)
    with pointing_into(given):
        chosen = settings(context, given)
        source = chosen.pop("file", None)
        options = (EdgeOptions if method.key == "edges" else NodeOptions).from_map(chosen, "option")
        if source is None:
            raise ParameterError("the option file is missing")
        if not isinstance(source, str | os.PathLike):
            yield _Source(given, read_parts(source, options, stack))
            return
        for file, schema in _files(os.fspath(source), kind_of(method)):
            context.session.inputs.add(Path("/dev/stdin" if file == STANDARD_INPUT else file).absolute())
            yield _Source(given, read_parts(file, replace(options, schema=options.schema or schema), stack))


def _files(path: str, kind: str) -> list[tuple[str, str | None]]:
    """The file, or a folder's files with the schema that each is named for, as Ultipa's tools name them."""
    if not path or not os.path.isdir(path):  # noqa: PTH112  # this one takes any text
        return [(path, None)]
    ending = f".{kind}.csv"
    if not (files := sorted(Path(path).glob(f"?*{ending}"))):
        raise DataError(f"{printable(path)}: it is a folder, and holds no file named SCHEMA{ending}")
    return [(str(file), file.name.removesuffix(ending)) for file in files]


@contextmanager
def _progress(context: Context, total: int) -> Iterator[Callable[[int], None]]:
    done, was_shown = 0, False

    def advance(rows: int) -> None:
        nonlocal done, was_shown
        done += rows
        if done < total:
            was_shown = True
            context.session.monitor.progress("loading", done, total)

    try:
        yield advance
    finally:
        if was_shown:
            context.session.monitor.progress("loading", total, total)


def _store(context: Context, source: _Source, advance: Callable[[int], None]) -> tuple[str, int, int, int, int]:
    """The summary's row."""
    nodes = updated = edges = 0
    with pointing_into(source.given):
        for found, options in source.parts:
            keep_apart(context.store, found)
            loader: EdgeLoader | NodeLoader
            if isinstance(options, EdgeOptions):
                loader = EdgeLoader(context.store, found, options)
                loader.run(advance)
                nodes, edges = nodes + loader.new_nodes, loader.added
                if options.mode == "replace":
                    if loader.replaced and found.faults.skipped and not edges:
                        first = found.faults.report()[0].removeprefix("skipped ")
                        raise DataError(f"every row is bad, so no edge was replaced; the first: {first}")
                    found.sheet.notes.append(f"in place of {counted(loader.replaced, 'edge')}")
            else:
                loader = NodeLoader(context.store, found, options)
                loader.run(advance)
                nodes, updated = nodes + loader.added, updated + loader.updated
            record_spaces(context.store, found)
    skipped = sum(found.faults.skipped for found, _ in source.parts)
    return ", ".join(loader.schemas) or DEFAULT_SCHEMA, nodes, updated, edges, skipped


def _report(context: Context, source: _Source, row: tuple[str, int, int, int, int]) -> None:
    _, nodes, updated, edges, skipped = row
    main, options = source.parts[-1]
    counts = [
        counted(nodes, "new node"),
        counted(edges, "edge") if isinstance(options, EdgeOptions) else f"{updated:,} updated",
    ]
    if skipped:
        counts.append(f"{counted(skipped, 'bad row')} skipped")
    notes = "; ".join(dict.fromkeys(main.sheet.notes))
    context.notice(f"loaded {main.faults.origin}: {', '.join(counts)}" + (f" ({notes})" if notes else ""))
    for found, _ in source.parts:
        for line in found.faults.report():
            context.notice(line)
