"""What may come next in a statement: all of it from the grammar, the registry and the graph's own names."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import graphalgo
from graphalgo.cli.shell.pages import default_of
from graphalgo.cli.shell.position import Position, bare

if TYPE_CHECKING:
    from graphalgo import Parameter, SchemaOutline, Token

FILE_KEYS = ("file", "filename")
_PLAIN_NAME = re.compile(r"[^\W\d]\w*")


class Suggestion(NamedTuple):
    word: str
    help: str = ""
    text: str | None = None  # what is typed for it, if not the word itself


class Suggester:
    """`before` are the tokens before the word that is being typed."""

    def __init__(self, before: Sequence["Token"], outline: Callable[[], list["SchemaOutline"]]) -> None:
        self._vocabulary, self._outline = graphalgo.vocabulary(), outline
        self._at = Position.after(before, list(self._vocabulary.commands))
        self._last = ["", "", "", *(token.text for token in before[-3:])][-3:]

    @property
    def key(self) -> str | None:
        """The key of a map whose value is being typed."""
        return self._at.maps[-1].key if self._at.maps else None

    @property
    def is_narrow(self) -> bool:
        """Whether so little can follow that it is worth offering before a letter of it is typed."""
        return self._last[-1] in (".", "@") or self._last[1:] == ["algo", "("] or bool(self._settings())

    def words(self) -> Iterable[Suggestion]:
        at, last = self._at, self._last[-1]
        if last == "@":
            return self._schemas()
        if last == ".":
            return self._members()
        if last.lower() == "as":
            return ()
        if at.method == "algo":
            return self._algorithms()
        if settings := self._settings():
            return self._keys(settings) if self.key is None else self._values(settings, quote="'")
        if at.command == "create" and at.method.endswith("_property"):
            return (Suggestion(name, "type", _type_text(name)) for name in self._vocabulary.types)
        if at.brackets and at.brackets[-1].mark == "{" and bare(self._last[1]) in at.aliases:
            return self._properties(at.aliases[bare(self._last[1])])
        return self._general()

    def strings(self) -> Iterable[Suggestion]:
        """Inside an open quote."""
        return self._values(self._settings(), quote="")

    def _general(self) -> Iterator[Suggestion]:
        at, words = self._at, self._vocabulary
        starting = self._last[-1] in ("", ";")
        if not at.brackets:
            yield from (Suggestion(name, "command", f"{name}(") for name in words.commands)
        if at.maps:
            yield from self._properties(at.kind)
        yield from (Suggestion(name, "alias", _name(name)) for name in at.aliases)
        yield from (Suggestion(word, "keyword") for word in words.keywords)
        if not starting:
            yield from (Suggestion(name, "function", f"{name}(") for name in words.functions)

    def _members(self) -> Iterable[Suggestion]:
        before_owner, owner, _ = self._last
        if owner in (")", "]") and not self._at.brackets:
            methods = {name.lower(): found for name, found in self._vocabulary.commands.items()}
            return (Suggestion(name, "method", f"{name}(") for name in methods.get(self._at.command, ()))
        if before_owner == "@":
            return self._properties(self._at.kind, None if owner == "*" else bare(owner))
        if self._at.aliases.get(bare(owner)) or owner == "this":
            return self._properties(self._at.aliases.get(bare(owner), self._at.kind))
        return ()

    def _settings(self) -> Sequence["Parameter"]:
        """What the map that the cursor is in takes."""
        at = self._at
        if not at.maps:
            return ()
        *outer, _ = at.maps
        if (at.command, at.method) != ("algo", "params"):
            return graphalgo.options_of(at.command, at.method, *(bracket.key or "" for bracket in outer))
        algorithm = outer[-1].keys.get("algorithm") if outer else at.algorithm  # one may run another
        return graphalgo.parameters_of(algorithm) if algorithm else ()

    def _keys(self, settings: Sequence["Parameter"]) -> Iterator[Suggestion]:
        for one in settings:
            if not {one.name, *one.aliases} & set(self._at.maps[-1].keys):
                default = default_of(one) and f" Default: {default_of(one)}"
                yield from (Suggestion(name, one.help + default, f"{name}: ") for name in (one.name, *one.aliases))

    def _values(self, settings: Sequence["Parameter"], quote: str) -> Iterable[Suggestion]:
        setting = next((one for one in settings if self.key in (one.name, *one.aliases)), None)
        if setting is None:
            return ()
        if setting.choices:
            found = [Suggestion(str(choice)) for choice in setting.choices if isinstance(choice, str)]
        elif setting.kinds == (bool,):
            return [Suggestion("true"), Suggestion("false")] if quote else ()
        elif setting.name == "algorithm":
            found = list(self._algorithms())
        elif setting.name == "schema":
            found = list(self._schemas())
        elif setting.name.endswith(("property", "label")):
            found = list(self._properties("edge" if setting.name.startswith("edge") else "node", system=False))
        else:
            return ()
        return (one._replace(text=quote + re.sub(r"[\\'\"]", r"\\\g<0>", one.word) + quote) for one in found)

    def _algorithms(self) -> Iterator[Suggestion]:
        return (Suggestion(*named) for named in graphalgo.algorithm_summaries().items())

    def _schemas(self) -> Iterator[Suggestion]:
        for schema in self._outline():
            if self._at.kind in ("", schema.kind):
                yield Suggestion(schema.name, f"{schema.kind} schema", _name(schema.name))

    def _properties(self, kind: str, only: str | None = None, *, system: bool = True) -> Iterator[Suggestion]:
        for schema in self._outline():
            if kind in ("", schema.kind) and only in (None, schema.name):
                for name, type_ in schema.properties.items():
                    yield Suggestion(name, f"{type_} on @{schema.name}", _name(name))
        if system and not only:
            for owner, names in self._vocabulary.system_properties.items():
                if kind in ("", owner):
                    yield from (Suggestion(name, "system property") for name in names)


def _name(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else f"`{name}`"


def _type_text(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else f"'{name}'"
