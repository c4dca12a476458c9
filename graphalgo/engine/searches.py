"""What `find()`, `khop()` and templates share: runs for each row, `.limit()` and `optional`."""

from collections.abc import Callable
from dataclasses import replace

from graphalgo.engine.arguments import arguments
from graphalgo.engine.clauses import limited
from graphalgo.engine.per_row import each_row
from graphalgo.engine.streams import Stream
from graphalgo.errors import QueryError
from graphalgo.language import syntax

Search = Callable[[Stream, syntax.Chain], Stream]


def searched(stream: Stream, chain: syntax.Chain, search: Search) -> Stream:
    """The stream with what the search finds for each of its rows. A plain search is a join, which is lazy."""
    limits = [method for method in chain.methods if method.key == "limit" and chain.command.key != "khop"]
    if limits and limits != [chain.methods[-1]]:
        raise QueryError("limit() comes last, and once", limits[0].at)
    bare = replace(chain, methods=chain.methods[: len(chain.methods) - len(limits)])

    def run(start: Stream) -> Stream:
        found = search(start, bare)
        return limited(found, arguments(limits[0], 1)[0]) if limits else found

    optional = chain.prefix == "optional"
    return each_row(stream, run, optional=optional) if optional or (limits and stream.tables) else run(stream)
