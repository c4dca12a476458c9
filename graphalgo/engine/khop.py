"""`khop()`: a breadth-first search, with one query for each level."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain as concatenated
from itertools import islice
from typing import cast

import orjson

from graphalgo.engine import filters
from graphalgo.engine.arguments import UNNAMED, arguments, bounds, one_alias, whole_number
from graphalgo.engine.expressions import Compiler, as_value
from graphalgo.engine.operators import balanced
from graphalgo.engine.per_row import RowAtHand, attached
from graphalgo.engine.streams import Stream
from graphalgo.engine.values import Value
from graphalgo.errors import QueryError
from graphalgo.kernels.cuts import pieces
from graphalgo.language import syntax
from graphalgo.language.constants import unquoted

_FRONTIER = 10_000  # nodes whose neighbours are fetched at once
_ENDS = {"right": [("_from_uuid", "_to_uuid")], "left": [("_to_uuid", "_from_uuid")]}


def khop(stream: Stream, chain: syntax.Chain) -> Stream:
    """Each source is a run of its own, for `.limit()` and `optional`."""
    program, methods = stream.program, _methods(chain)
    program.traverses = True
    stream, source = filters.search(stream, "node", filters.of(methods["src"]))
    alias = methods["src"].alias
    source_name = alias.name if alias else f"{UNNAMED}{program.name()}"
    nearest, farthest = bounds(program.context, arguments(methods["depth"], 1)[0])
    most = whole_number(program.context, arguments(methods["limit"], 1)[0], -1) if "limit" in methods else -1
    row = RowAtHand(stream.named(source_name, source))
    start, frontier = as_value(program, row.stream.aliases[source_name]()).sql, program.name()
    node_filter = filters.of(methods["node_filter"]) if "node_filter" in methods else None
    sql = _neighbours(Compiler(program, row.stream.aliases), methods, node_filter, frontier)

    def levels() -> Iterator[list[int]]:
        level = [cast(int, program.bound[start.removeprefix(":")])]
        seen, depth = set(level), 0
        while level:
            if depth >= nearest:
                yield level
            if (depth := depth + 1) > farthest:
                return
            reached: list[int] = []
            for piece in pieces(len(level), _FRONTIER):
                program.bound[frontier] = orjson.dumps(level[piece]).decode()
                found = set(orjson.loads(program.store.value(sql, program.bound))) - seen
                seen |= found
                reached += found
            level = sorted(reached)

    def run() -> list[int]:
        return list(islice(concatenated.from_iterable(levels()), None if most < 0 else most))

    stream, uuid = attached(row, run, optional=chain.prefix == "optional")
    if not alias:
        stream = replace(stream, aliases={name: make for name, make in stream.aliases.items() if name != source_name})
    return stream.named(one_alias(chain), Value(uuid, filters.element_type("node", node_filter if nearest else None)))


def _methods(chain: syntax.Chain) -> dict[str, syntax.Call]:
    methods: dict[str, syntax.Call] = {}
    for method in chain.methods:
        if methods.setdefault(method.key, method) is not method:
            raise QueryError(f"{method.name.name}() is given twice", method.at)
    if not {"src", "depth"} <= methods.keys():
        raise QueryError("khop() needs .src(filter) and .depth(n)", chain.at)
    return methods


def _neighbours(compiler: Compiler, methods: dict[str, syntax.Call], node_filter: filters.Given, frontier: str) -> str:
    """A query for a JSON list of the nodes next to those in the bound list `frontier`."""
    ends = _ENDS["right"] + _ENDS["left"]
    if "direction" in methods:
        (given,) = arguments(methods["direction"], 1)
        word = str(given.value if isinstance(given, syntax.Literal) else unquoted(given)).lower()
        if word not in _ENDS:
            raise QueryError("a direction is right or left; leave it out for both", given.at)
        ends = _ENDS[word]
    edge_filter = filters.of(methods["edge_filter"]) if "edge_filter" in methods else None
    edge, node = (filters.row_of(compiler.program, kind, None) for kind in ("edge", "node"))
    passing = filters.conditions(compiler, edge, edge_filter)
    steps = " UNION ALL ".join(
        f"SELECT {edge.row}.{far} AS uuid FROM json_each(:{frontier}) AS level CROSS JOIN edges {edge.row}"
        f" WHERE {balanced('AND', [f'{edge.row}.{near} = level.value', *passing])}"
        for near, far in ends
    )
    if not (tests := filters.conditions(compiler, node, node_filter)):
        return f"SELECT json_group_array(uuid) FROM ({steps})"
    where = balanced("AND", [f"{node.sql} IN ({steps})", *tests])
    return f"SELECT json_group_array({node.sql}) FROM nodes {node.row} WHERE {where}"
