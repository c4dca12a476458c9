"""A stored embedding as a map."""

from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import Named, RunParams, StoredVectors
from graphalgo.engine import machine, stored
from graphalgo.engine.context import Context, Session
from graphalgo.engine.destination import check_destination
from graphalgo.errors import DataError, counted, quoted
from graphalgo.formats.maps.colouring import Colouring
from graphalgo.formats.maps.node_map import NodeMap, check_ending
from graphalgo.language import syntax
from graphalgo.store import arrays
from graphalgo.store.catalog import Catalog

_STEPS = 100  # of progress


def plot(session: Session, property: str, color: str | None, output: str | None, seed: int) -> NodeMap:
    context, params = Context(session, syntax.Statement(()), {}), RunParams(seed=seed)
    check = partial(check_destination, context, option="output")
    if output is not None:
        check_ending(output)
        check(output)
    with session.store.transaction(write=False):
        catalog = Catalog(session.store)
        colours = None if color is None else _colours(session, catalog, color)
        vectors = stored.vectors(session, catalog, Named("property", (property,)))
        ids = arrays.node_ids(session.store)
    shown = _with_direction(context, vectors, property)
    points = _lay_out(context, vectors.values, np.flatnonzero(shown).astype(np.int32), params.seed)
    colouring = (
        Colouring.by(color, list(compress(colours, shown))) if color and colours else Colouring.plain(len(points))
    )
    drawn = NodeMap(property, list(compress(ids, shown)), points, colouring, context.notices, check)
    if output is not None:
        drawn.save(output)
    return drawn


def _colours(session: Session, catalog: Catalog, name: str) -> list[Any]:
    if name == "_schema":
        (schemas,) = arrays.integers(session.store, "node", "_schema")
        return [catalog.by_id[schema].name for schema in schemas.tolist()]
    return stored.labels(session, catalog, Named("color", (name,)))[0]


def _with_direction(context: Context, vectors: StoredVectors, name: str) -> NDArray[np.bool_]:
    """Which nodes can be placed by their angles to the others."""
    if vectors.values.shape[1] == 1:
        raise DataError(f"{quoted(name)} has one number for each node, and a map needs vectors of two or more")
    shown: NDArray[np.bool_] = vectors.lengths > 0
    if not shown.any():
        raise DataError(f"no node has a vector in {quoted(name)} that is not all zeros")
    for left_out, why in (~vectors.present, "no vector"), (vectors.present & ~shown, "a vector of zeros"):
        if left_out.any():
            context.notice(f"left out {counted(int(left_out.sum()), 'node')} with {why}")
    return shown


def _lay_out(context: Context, values: NDArray[Any], rows: NDArray[np.int32], seed: int) -> NDArray[np.float32]:
    from graphalgo.kernels.jit import announcing_compilation
    from graphalgo.kernels.layout import lay_out

    progress = partial(context.session.monitor.progress, "plot")
    try:
        with announcing_compilation(context.session.monitor.notice):
            return lay_out(values, rows, seed, machine.cores(), lambda part: progress(int(part * (_STEPS - 1)), _STEPS))
    finally:
        progress(_STEPS, _STEPS)
