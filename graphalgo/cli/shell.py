"""The interactive prompt."""

import sys
from pathlib import Path

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from graphalgo import Database, Error, Script, is_complete
from graphalgo.cli.output import Printer
from graphalgo.errors import printable

_QUIT = {".quit", ".exit", "quit", "exit"}
_HELP_WORDS = {".help", "help"}
_HELP = """\
Enter runs a statement once it is whole; until then it starts a new line, as Alt+Enter always does.
Ctrl-C stops a statement, Up recalls earlier ones, and Ctrl-D or .quit leaves.

  load().edges({file: 'edges.csv'})
  show().schema()
  algo(line).params({dimension: 64}).write({db: {property: 'vector'}})
  find().nodes() as n return n{*} limit 5"""


def interact(database: Database, name: str, format_: str) -> None:
    session: PromptSession[str] = PromptSession(
        "graphalgo> ", multiline=True, prompt_continuation="       ... ", key_bindings=_keys(), history=_history()
    )
    print(f"Connected to {printable(name)}. Type .help for help, .quit to leave.", file=sys.stderr)
    while True:
        try:
            text = session.prompt()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        if _word(text) in _QUIT:
            return
        try:
            if _word(text) in _HELP_WORDS:
                print(_HELP)
            else:
                Printer(format_).run(database, Script(text))
        except Error as error:
            print(f"error: {error}", file=sys.stderr)
        except KeyboardInterrupt:
            print("\nstopped", file=sys.stderr)


def _word(text: str) -> str:
    return text.strip().rstrip(";").lower()


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def run_or_continue(event: KeyPressEvent) -> None:
        text = event.current_buffer.text
        pasting = bool(event.key_processor.input_queue)  # more lines have arrived already
        if _word(text) in _QUIT | _HELP_WORDS or (not pasting and is_complete(text)):
            event.current_buffer.validate_and_handle()
        else:
            event.current_buffer.insert_text("\n")

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    return keys


def _history() -> History:
    """Statements can hold private data, so only its owner may read the file."""
    path = Path(click.get_app_dir("graphalgo")) / "history"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
