"""Completion of commands, statements and paths, for prompt_toolkit."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

import graphalgo
from graphalgo.cli.shell.commands import COMMANDS, Typed
from graphalgo.cli.shell.state import State
from graphalgo.cli.shell.suggestions import FILE_KEYS, Suggester, Suggestion
from graphalgo.errors import printable

LONGEST_ASSISTED = 20_000  # characters; a longer text is neither completed nor coloured, so that typing stays quick


class ShellCompleter(Completer):
    def __init__(self, state: State) -> None:
        self._state = state

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text, asked = document.text_before_cursor, complete_event.completion_requested
        if len(text) > LONGEST_ASSISTED or not self._state.connection.knows_the_language(wait=asked):
            return
        with suppress(graphalgo.Error):  # an unknown algorithm, or a locked file
            if "\n" not in text and (text.strip() == "." or (text.lstrip().startswith(".") and Typed.on(text))):
                yield from self._in_command(text.lstrip())
            else:
                yield from self._in_statement(text, asked)

    def _in_command(self, line: str) -> Iterator[Completion]:
        name, space, rest = line.partition(" ")
        if not space:
            yield from _matching((Suggestion(one.name, one.help) for one in COMMANDS.values()), name)
        elif command := COMMANDS.get(name.lower()):
            rest = rest.lstrip()
            yield from _matching(map(Suggestion, command.choices(self._state)), rest)
            if command.takes_file:
                yield from _paths(rest.partition(" ")[2] if rest.startswith("--") and " " in rest else rest)

    def _in_statement(self, text: str, asked: bool) -> Iterable[Completion]:
        tokens = graphalgo.tokens(text)
        typing = None
        if tokens and tokens[-1].end == len(text) and tokens[-1].kind != "mark":
            typing = tokens.pop()
        before = [token for token in tokens if token.kind != "comment"]
        suggester = Suggester(before, self._state.connection.outline)
        if typing is None:
            return _matching(suggester.words(), "") if asked or suggester.is_narrow else ()
        if typing.kind == "string" and not typing.closed:
            start = typing.text[1:]
            return _paths(start) if suggester.key in FILE_KEYS else _matching(suggester.strings(), start)
        return _matching(suggester.words(), typing.text) if typing.kind in ("name", "keyword") else ()


def _matching(suggestions: Iterable[Suggestion], typed: str) -> Iterator[Completion]:
    start, seen = typed.lstrip("`").lower(), set()
    for word, help_, text in suggestions:
        if word.lower().startswith(start) and word not in seen:
            seen.add(word)
            yield Completion(text or word, -len(typed), printable(word), printable(help_))


def _paths(start: str) -> Iterator[Completion]:
    for found in PathCompleter(expanduser=True).get_completions(Document(start), CompleteEvent()):
        name = found.display_text
        yield Completion(found.text + "/" * name.endswith("/"), display=printable(name))
