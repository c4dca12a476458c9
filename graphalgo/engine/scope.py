"""The independent streams of a statement, and the changes that it will make."""

from collections.abc import Callable, Iterable
from functools import reduce

from graphalgo.engine import stages
from graphalgo.engine.expressions import Compiler
from graphalgo.engine.program import Program
from graphalgo.engine.streams import Draft, Stream
from graphalgo.engine.values import mentioned_in
from graphalgo.errors import Place, QueryError, quoted
from graphalgo.language import syntax

Combine = Callable[[Stream, Stream, Place | None], Stream]
Step = Callable[[Draft], str | None]  # it may give a notice


class Scope:
    def __init__(self, program: Program, streams: Iterable[Stream] = ()) -> None:
        self.program = program
        self.streams = list(streams)  # the latest is last
        self.before: list[Step] = []  # what runs before the write lock is taken
        self.steps: list[Step] = []  # and what runs under it
        self.written: set[object] = set()  # the aliases of the streams that have made a change
        self._born: dict[object, int] = {name: 0 for stream in self.streams for name in stream.aliases}
        self._pinned: list[Stream] = []

    def mentioned(self, *nodes: object) -> list[Stream]:
        """The streams whose aliases or aggregates these nodes use, oldest first."""
        found = [stream for stream in self.streams if mentioned_in(stream.aliases, *nodes)]
        return sorted(found, key=lambda stream: min(self._born.get(name, len(self._born)) for name in stream.aliases))

    def take(self, node: syntax.Node, *, combine: Combine = stages.zipped, or_latest: bool = False) -> Stream:
        """Remove the streams that a node mentions, and make one of them, with no window. If none, a new one."""
        return stages.settled(self.merge(self.mentioned(node) or self.streams[-1:] * or_latest, combine, node.at))

    def merge(self, streams: list[Stream], combine: Combine, at: Place | None) -> Stream:
        self.streams = [stream for stream in self.streams if stream not in streams]
        return reduce(lambda a, b: combine(a, b, at), streams) if streams else Stream(self.program)

    def put(self, stream: Stream) -> None:
        self.streams.append(stream)
        for name in stream.aliases:
            self._born.setdefault(name, len(self._born))

    def define(self, *names: syntax.Name | None) -> None:
        for name in filter(None, names):
            if name.name in self._born or name.name in ("this", "prev_n", "prev_e"):
                reason = "is defined twice" if name.name in self._born else "is a reserved word"
                raise QueryError(f"the alias {quoted(name.name)} {reason}", name.at)
            self._born[name.name] = len(self._born)

    def compiler(self, stream: Stream) -> Compiler:
        """It sees the other streams' aliases too, so that it can suggest them for a misspelt one."""
        others = {name: make for other in self.streams for name, make in other.own_names.items()}
        return Compiler(self.program, {**others, **stream.aliases})

    def pin(self, stream: Stream) -> Stream:
        """Ahead of a change: every stream keeps the rows that it has now."""
        self.streams = [other if other in self._pinned else self._pin(other) for other in self.streams]
        return self._pin(stream)

    def trained(self, stream: Stream) -> Stream:
        """Ahead of the first change: whatever algorithms feed the streams run now, with no lock held."""
        if self.steps:
            return stream
        self.streams = [self._pin(other, early=True) if other.feeds else other for other in self.streams]
        return self._pin(stream, early=True) if stream.feeds else stream

    def _pin(self, stream: Stream, *, early: bool = False) -> Stream:
        held, step = stages.pinned(stream)
        (self.before if early else self.steps).append(step)
        self._pinned.append(held)
        return held
