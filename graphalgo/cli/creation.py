"""Makes a database by a load, so that one which fails leaves no file.

Removing the file afterwards would pull it from under any program that had opened it meanwhile. So it is built aside,
and gets its name only if that is still free.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from graphalgo import StoreError
from graphalgo.errors import printable


def load_into(db: str, inputs: list[str], load: Callable[[str], None]) -> None:
    """`load` fills the database at a path. It runs again, on `db` itself, if another program makes that first."""
    # SQLite would take a journal that an earlier file of this name has left for the new file's own.
    is_new = db != ":memory:" and not any(map(os.path.lexists, (db, f"{db}-journal")))
    if not (is_new and all(map(_can_be_read_twice, inputs)) and _built_aside(db, load)):
        load(db)


def _can_be_read_twice(file: str) -> bool:
    with suppress(OSError):
        return file != "-" and not (Path(file).is_fifo() or Path(file).is_char_device() or Path(file).is_socket())
    return True  # not even once, as the load will say


def _built_aside(db: str, load: Callable[[str], None]) -> bool:
    with suppress(OSError), TemporaryDirectory(prefix=f"{Path(db).name}-loading-", dir=Path(db).parent) as folder:
        draft = str(Path(folder) / "graph")
        try:
            load(draft)
        except StoreError as error:
            error.message = error.message.replace(printable(draft), printable(db))
            raise
        os.link(draft, db)  # unlike a rename, it never replaces
        return True
    return False
