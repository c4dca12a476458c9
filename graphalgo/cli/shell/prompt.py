"""The editor in which statements are typed."""

import sys
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.buffer import CompletionState
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.filters import completion_is_selected, is_searching
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout.processors import TabsProcessor
from prompt_toolkit.output import create_output

import graphalgo
from graphalgo.cli.shell.commands import Typed
from graphalgo.cli.shell.completion import ShellCompleter
from graphalgo.cli.shell.highlighting import STYLE, Highlighter
from graphalgo.cli.shell.history import PrivateHistory
from graphalgo.cli.shell.state import State
from graphalgo.cli.shell.steps import pieces
from graphalgo.errors import printable

_PROMPT, _INDENT = "graphalgo> ", "  "
_MENU_ROWS = 8


class Prompt:
    def __init__(self, state: State) -> None:
        self._state = state
        self._session: PromptSession[str] = PromptSession(
            _PROMPT,
            multiline=True,
            prompt_continuation=lambda width, line, wrapped: ("" if wrapped else "... ").rjust(width),
            input_processors=[TabsProcessor(char1=" ", char2=" ")],
            style=STYLE,
            include_default_pygments_style=False,
            completer=ShellCompleter(state),
            history=PrivateHistory(),
            key_bindings=self._keys(),
            bottom_toolbar=self._status,
            enable_suspend=True,
            output=None if sys.stdout.isatty() else create_output(sys.stderr),
        )
        state.connection.when_prepared = self._prepared
        self._session.app.after_render += lambda _: state.connection.start()

    def read(self) -> str:
        """The next text to run. Ctrl-C drops what is typed, and gives none."""
        self._session.reserve_space_for_menu = min(_MENU_ROWS, self._session.output.get_size().rows // 2)
        with suppress(KeyboardInterrupt):
            return self._session.prompt(handle_sigint=False)
        return ""

    def _prepared(self, refusal: graphalgo.Error | None) -> None:
        """On another thread: colour what has been typed meanwhile, or end a shell that has no database."""
        app, self._session.lexer = self._session.app, Highlighter()

        def show() -> None:
            if refusal and app.is_running and not app.is_done:
                app.exit(exception=refusal)
            app.invalidate()

        if loop := app.loop:
            with suppress(RuntimeError):  # the prompt has just ended
                loop.call_soon_threadsafe(show)

    def _status(self) -> str:
        if "\n" in self._session.default_buffer.text:
            return "Enter runs it once it is whole, or ends with ;  |  Ctrl-C drops it"
        name = printable(Path(self._state.connection.path).name)
        return f"{name}  |  {self._state.destination}  |  Tab completes  |  .help"

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()

        @keys.add("enter", filter=~is_searching & ~completion_is_selected)
        def run_or_continue(event: KeyPressEvent) -> None:
            if self._is_whole(event.current_buffer.text, pasting=_is_pasted(event)):
                event.current_buffer.validate_and_handle()
            else:
                event.current_buffer.insert_text("\n")

        @keys.add("enter", filter=completion_is_selected)
        def take_completion(event: KeyPressEvent) -> None:
            event.current_buffer.complete_state = None

        @keys.add("escape", "enter")
        def new_line(event: KeyPressEvent) -> None:
            event.current_buffer.insert_text("\n")

        keys.add("tab", filter=~is_searching & ~completion_is_selected)(_complete)
        return keys

    def _is_whole(self, text: str, *, pasting: bool) -> bool:
        """While more lines are arriving, they may belong to the statement, so it waits for them."""
        if pasting:
            return "\n" not in text and Typed.on(text) is not None
        self._state.connection.knows_the_language(wait=True)
        *_, (_, last) = (0, ""), *pieces(text)
        return isinstance(last, Typed) or graphalgo.is_complete(last)


def _is_pasted(event: KeyPressEvent) -> bool:
    """Whether more keys came with this one, as from a terminal that does not mark a paste."""
    return any(press.key != Keys.CPRResponse for press in event.key_processor.input_queue)


def _complete(event: KeyPressEvent) -> None:
    """Done at once: prompt_toolkit's own Tab is lost while the menu for the last letter is on its way."""
    buffer, document = event.current_buffer, event.current_buffer.document
    if _is_pasted(event):
        buffer.insert_text("\t")
    elif document.cursor_position_row and not document.current_line_before_cursor.strip():
        buffer.insert_text(_INDENT)
    elif found := list(buffer.completer.get_completions(document, CompleteEvent(completion_requested=True))):
        if len(found) == 1:
            buffer.apply_completion(found[0])
        else:
            buffer.complete_state = CompletionState(document, found)
            buffer.complete_next()
