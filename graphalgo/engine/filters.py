"""Filters on nodes and edges, and their shorthands."""

import numpy as np
from numpy.typing import NDArray

from graphalgo.engine.context import Context
from graphalgo.engine.expressions import Compiler
from graphalgo.engine.find import _condition
from graphalgo.engine.values import Element
from graphalgo.language import syntax
from graphalgo.store.catalog import Catalog, Kind


def matching(context: Context, kind: Kind, given: syntax.Expression) -> NDArray[np.int64]:
    """The `_uuid` of each element that passes a filter, ascending."""
    compiler = Compiler(context.parameters, this=Element(kind, "t", Catalog(context.store)))
    test = "1" if given == syntax.MapOf(()) else compiler.condition(_condition(context, given))
    rows = context.store.rows(f"SELECT _uuid FROM {kind}s t WHERE {test} ORDER BY 1", compiler.bound)
    return np.array([uuid for (uuid,) in rows], np.int64)
