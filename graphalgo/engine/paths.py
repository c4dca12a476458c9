"""Path templates, as one join with a table for each edge.

The search starts at the node that is named most exactly, and goes right from there, then left. An edge that a range
may or may not have is a LEFT JOIN, so paths of every length come lazily from the one query.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from graphalgo.engine import filters
from graphalgo.engine.arguments import arguments, bounds, one_alias
from graphalgo.engine.expressions import Compiler
from graphalgo.engine.operators import balanced
from graphalgo.engine.program import Program
from graphalgo.engine.streams import JOIN, Stream
from graphalgo.engine.values import Type, Value
from graphalgo.errors import QueryError
from graphalgo.language import syntax

MOST_EDGES = 30  # SQLite joins 64 tables
_VAGUE, _FILTERED, _NAMED = range(3)  # how exactly a filter says where a search could start
_NODE, _EDGE = Type("node"), Type("edge")


@dataclass(frozen=True)
class _Step:
    """One edge of a path, and the nodes on either side. All three are null where a shorter path lacks it."""

    left: str
    edge: Value
    right: str
    certain: bool


@dataclass
class _Hop:
    """What stands between two `n()`."""

    call: syntax.Call
    between: filters.Given  # the filter of nf()
    fewest: int
    most: int
    repeats: bool
    steps: list[_Step] = field(default_factory=list)  # from left to right


def template(stream: Stream, chain: syntax.Chain) -> Stream:
    program = stream.program
    calls, hops, no_circle = _read(program, chain)
    program.traverses |= bool(hops)
    own = {call.alias.name for call in (chain.command, *chain.methods) if call.alias} | {"prev_n", "prev_e"}
    anchor = max(range(len(calls)), key=lambda at: _exactness(filters.of(calls[at]), own))
    start = filters.row_of(program, "node", filters.of(calls[anchor]))
    stream = stream.joined(f"{JOIN}nodes {start.row}", order=[stream.ranked(start.sql)])
    ends = [start.sql] * len(calls)
    for at in range(anchor, len(hops)):
        stream, ends[at + 1] = _join(stream, hops[at], ends[at], rightwards=True)
    for at in reversed(range(anchor)):
        stream, ends[at] = _join(stream, hops[at], ends[at + 1], rightwards=False)

    steps: list[_Step] = []
    for at, call in enumerate(calls):
        if at:
            stream = _filter_hop(stream, hops[at - 1], steps)
        node = start if at == anchor else Value(ends[at], filters.element_type("node", filters.of(call)))
        stream = _filter(stream, call, node, _previous(steps), seek=at == anchor)
    if hops and _exactness(filters.of(calls[anchor]), own) == _VAGUE:
        stream = stream.joined(where=_from_named_edge(stream, hops[0], start, own))

    distinct = _all_differ([step.edge.sql for step in steps], [step.certain for step in steps])
    if no_circle:
        distinct += _all_differ([ends[0], *(step.right for step in steps)], [True, *(step.certain for step in steps)])
    stream = stream.joined(where=distinct)
    if not chain.aliases:
        return stream
    rest = "".join(f" || coalesce(',' || {step.edge.sql} || ',' || {step.right}, '')" for step in steps)
    path = f"CAST('[' || {ends[0]}{rest} || ']' AS BLOB)"
    return stream.named(one_alias(chain), Value(path, Type("path", parts=(_NODE, _EDGE)), never_null=True))


def _read(program: Program, chain: syntax.Chain) -> tuple[list[syntax.Call], list[_Hop], bool]:
    """The nodes, what is between them, and whether nodes must differ."""
    calls = [chain.command, *chain.methods]
    if no_circle := calls[-1].key == "no_circle":
        arguments(calls.pop(), 0)
    nodes, hops = [calls.pop(0)], []
    while calls:
        edge = calls.pop(0)
        between = calls.pop(0) if calls and calls[0].key == "nf" else None
        if edge.key not in ("e", "re", "le") or not calls or calls[0].key != "n":
            raise QueryError("in a template, n() alternates with e(), re() or le(), and comes first and last", edge.at)
        repeats = [call.repeat for call in (edge, between) if call and call.repeat]
        if (between and len(repeats) != 1) or (repeats and edge.alias):
            reason = "takes no alias; use pedges() of the path" if edge.alias else "is written e().nf(filter)[3]"
            raise QueryError(f"a repeated edge {reason}", edge.at)
        fewest, most = bounds(program.context, *repeats) if repeats else (1, 1)
        hops.append(_Hop(edge, between and filters.of(between), fewest, most, bool(repeats)))
        nodes.append(calls.pop(0))
    if sum(hop.most for hop in hops) > MOST_EDGES:
        raise QueryError(f"a template may have {MOST_EDGES} edges; khop() goes to any depth", chain.at)
    return nodes, hops, no_circle


def _exactness(given: filters.Given, own: set[str]) -> int:
    if given is None or own & syntax.mentions(given):
        return _VAGUE
    if filters.names_elements(given):
        return _NAMED
    return _VAGUE if all(isinstance(test, syntax.Schema) for test in filters.conjuncts(given)) else _FILTERED


def _from_named_edge(stream: Stream, hop: _Hop, start: Value, own: set[str]) -> list[str]:
    """Where only the first edge is named, the search starts from its ends."""
    given = filters.of(hop.call)
    if _exactness(given, own) != _NAMED or not hop.fewest:
        return []
    edge = filters.row_of(stream.program, "edge", None)
    where = balanced("AND", filters.conditions(Compiler(stream.program, stream.aliases), edge, given, seek=True))
    both = (f"SELECT {end} FROM edges {edge.row} WHERE {where}" for end in ("_from_uuid", "_to_uuid"))
    return [f"{start.sql} IN ({' UNION '.join(both)})"]


def _join(stream: Stream, hop: _Hop, near: str, *, rightwards: bool) -> tuple[Stream, str]:
    """Joins a hop's edges, from the node at one end. Gives the node at the other."""
    program, length, reached = stream.program, stream.program.name(), [near]
    if hop.fewest < hop.most:
        stream = stream.joined(f"{JOIN}json_each('{list(range(hop.fewest, hop.most + 1))}') {length}")
    for count in range(hop.most):
        edge, certain = filters.row_of(program, "edge", filters.of(hop.call)), count < hop.fewest
        source, target = f"{edge.row}._from_uuid", f"{edge.row}._to_uuid"
        here = reached[-1] if certain else f"iif({length}.value > {count}, {reached[-1]}, NULL)"
        if hop.call.key == "e":  # the far end is both ends less the near one; iif() would nest too deep for SQLite
            link, far = f"({source} = {here} OR {target} = {here})", f"({reached[-1]} * -1 + {source} + {target})"
        else:
            tail, far = (source, target) if (hop.call.key == "re") == rightwards else (target, source)
            link = f"{tail} = {here}"
        if certain:
            stream = stream.joined(f"{JOIN}edges {edge.row}", where=[link])
        else:
            found = f"({length}.value <= {count} OR {edge.sql} NOTNULL)"
            stream = stream.joined(f"LEFT JOIN edges {edge.row} ON {link}", where=[found])
        hop.steps.append(_Step(here, edge, far, certain) if rightwards else _Step(far, edge, here, certain))
        reached.append(far)
    if not rightwards:
        hop.steps.reverse()
    return stream, _first(reversed(reached[hop.fewest :]))


def _filter_hop(stream: Stream, hop: _Hop, steps: list[_Step]) -> Stream:
    """Adds the hop's steps to those before it."""
    for step, following in pairwise([*hop.steps, None]):
        assert step
        previous, call = _previous(steps) | {"prev_n": Value(step.left, _NODE)}, hop.call
        if hop.repeats:
            previous.setdefault("prev_e", Value("NULL", _EDGE))
            call = replace(call, arguments=tuple(map(_true_at_the_start, call.arguments)))
        stream = _filter(stream, call, step.edge, previous, [step])
        steps.append(step)
        if following and hop.between:
            call = syntax.Call(syntax.Name("nf"), (hop.between,))
            stream = _filter(stream, call, Value(step.right, _NODE), _previous(steps), [step, following])
    return stream


def _true_at_the_start(given: syntax.Expression) -> syntax.Expression:
    """What a repeated edge says of `prev_e` holds for a path's first edge, which has none."""
    if not isinstance(given, syntax.Filter):
        return given
    first = syntax.Operation("is null", (syntax.Name("prev_e"),))
    tests = (
        syntax.Operation("||", (first, test)) if "prev_e" in syntax.mentions(test) else test
        for test in filters.conjuncts(given)
    )
    return syntax.Filter(syntax.Operation("&&", tuple(tests)))


def _filter(
    stream: Stream,
    call: syntax.Call,
    element: Value,
    previous: dict[str, Value],
    needs: Sequence[_Step] = (),
    *,
    seek: bool = False,
) -> Stream:
    """The filter holds for a path that lacks one of the steps that the element `needs`."""
    if early := syntax.mentions(call) & {"prev_n", "prev_e"} - previous.keys():
        raise QueryError(f"there is no {min(early)} at the start of a template", call.at)
    known = stream
    for name, value in previous.items():
        known = known.named(name, value)
    tests = filters.conditions(Compiler(stream.program, known.aliases), element, filters.of(call), seek=seek)
    if tests and (lacking := [f"{step.edge.sql} ISNULL" for step in needs if not step.certain]):
        tests = [balanced("OR", [*lacking, balanced("AND", tests)])]
    stream = stream.joined(where=tests)
    return stream.named(call.alias.name, element) if call.alias else stream


def _previous(steps: Sequence[_Step]) -> dict[str, Value]:
    """`prev_n` and `prev_e` for the node after these steps."""
    if not steps:
        return {}
    last = steps[-1]
    if last.certain:
        return {"prev_n": Value(last.left, _NODE), "prev_e": last.edge}
    return {
        "prev_n": Value(_first(step.left for step in reversed(steps)), _NODE),
        "prev_e": Value(_first(step.edge.sql for step in reversed(steps)), _EDGE),
    }


def _first(values: Iterator[str]) -> str:
    first, *rest = values
    return f"coalesce({', '.join([first, *rest])})" if rest else first


def _all_differ(uuids: Sequence[str], certain: Sequence[bool]) -> list[str]:
    """Each pair by itself, so that SQLite tests it as soon as it has both."""
    return [
        f"{one} <> {other}" if certain[at] and certain[before] else f"coalesce({one} <> {other}, 1)"
        for at, one in enumerate(uuids)
        for before, other in enumerate(uuids[:at])
    ]
