"""What one source gives to a load: nodes, edges, or both."""

from contextlib import ExitStack
from typing import NamedTuple

from graphalgo.formats.elements import Elements
from graphalgo.formats.options import EdgeOptions, NodeOptions, OptionNeededError
from graphalgo.formats.sheet import Network, Sheet
from graphalgo.formats.sources import open_source


class Part(NamedTuple):
    found: Elements
    options: EdgeOptions | NodeOptions


def read_parts(source: object, options: EdgeOptions | NodeOptions, stack: ExitStack) -> list[Part]:
    """The edges of a whole graph bring its nodes along, so that isolated ones and their properties are kept."""
    opened = open_source(source, options, stack)
    network = opened if isinstance(opened, Network) else Network([], opened)
    edges = network.edges
    if isinstance(options, NodeOptions):
        sheets = network.nodes or [edges]
        sides = edges.sides if network.nodes and edges.sides else [""]
        return [
            Part(Elements(sheet, options, [options.prefix + side], stack), options)
            for sheet, side in zip(sheets, sides, strict=True)
        ]
    prefixes = _prefixes(edges, options)
    # Under two prefixes, each node of the source is two.
    sides = prefixes if edges.sides else list(dict.fromkeys(prefixes))
    if len(sides) > len(network.nodes) > 0:
        edges.notes.append("its list of nodes ignored, since the prefixes differ")
        network = Network([], edges)
    ends = NodeOptions(on_error=options.on_error)
    nodes = [
        Part(Elements(sheet, ends, [side], stack), ends) for sheet, side in zip(network.nodes, sides, strict=False)
    ]
    return [*nodes, Part(Elements(edges, options, prefixes, stack), options)]


def _prefixes(edges: Sheet, options: EdgeOptions) -> list[str]:
    if not edges.sides or options.from_prefix != options.to_prefix:
        return [options.from_prefix, options.to_prefix]
    if options.from_prefix:
        raise OptionNeededError(
            f"{edges.faults.origin}: its two sides are numbered apart; give from_prefix: and to_prefix: that differ"
        )
    edges.notes.append("its sides are numbered apart, so ids begin with '{}' and '{}'".format(*edges.sides))
    return list(edges.sides)
