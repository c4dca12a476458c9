"""`find().nodes(filter)` and `find().edges(filter)`."""

from graphalgo.engine import filters
from graphalgo.engine.arguments import kind_of, one_alias
from graphalgo.engine.streams import Stream
from graphalgo.errors import QueryError
from graphalgo.language import syntax


def find(stream: Stream, chain: syntax.Chain) -> Stream:
    if [method.key for method in chain.methods] not in (["nodes"], ["edges"]):
        raise QueryError(f"{chain.command.key}() takes one of .nodes(filter) and .edges(filter)", chain.at)
    (method,) = chain.methods
    stream, element = filters.search(stream, kind_of(method), filters.of(method))
    return stream.named(one_alias(chain), element)
