"""Reads networkx graphs."""

from collections import Counter
from typing import Any

from graphalgo.errors import DataError, quoted
from graphalgo.formats.faults import Faults
from graphalgo.formats.objects import of_attributes, of_edges
from graphalgo.formats.sheet import Network


def read_networkx(graph: Any, origin: str, skip: bool) -> Network:
    ids = [str(node) for node in graph]
    if len(set(ids)) < len(ids):
        ((twice, _),) = Counter(ids).most_common(1)
        raise DataError(f"{origin}: two nodes are both {quoted(twice)} as text; relabel one")
    own = dict(zip(graph, ids, strict=True))  # 1.0 in an edge is the node 1
    edges = [(own[source], own[target], attributes) for source, target, attributes in graph.edges(data=True)]
    nodes = of_attributes({"_id": ids}, list(graph.nodes.values()), Faults(origin, skip, "node"))
    return Network([nodes], of_edges(edges, Faults(origin, skip, "edge")))
