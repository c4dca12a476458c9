"""Opens a graph file, or makes one, and brings it to the current format.

`storage/NNN_name.sql` takes a file from format NNN - 1 to NNN; a new file starts at 0.
"""

from contextlib import suppress
from functools import cache
from importlib.resources import files

from graphalgo.errors import StoreError
from graphalgo.store.catalog import KINDS
from graphalgo.store.connection import Store

APPLICATION_ID = int.from_bytes(b"galg")
_PAGE_SIZE = 16384  # vectors are written a quarter faster than on SQLite's default pages


def open_store(path: str, *, create: bool = True) -> Store:
    """A file of another program, or of a newer format, is refused untouched."""
    store = Store(path, create)
    try:
        if _version(store) < len(migrations()):
            _migrate(store)
    except BaseException:
        store.close()
        raise
    return store


def remove_if_unused(store: Store) -> None:
    """Remove the file if nothing was ever put in it. Under the write lock, so no other program's work goes with it."""
    with suppress(StoreError, OSError), store.impatient(True), store.transaction(write=True):
        if store.path and dict(store.rows("SELECT name, seq FROM sqlite_sequence")) == {"schemas": len(KINDS)}:
            store.path.unlink()


@cache
def migrations() -> list[str]:
    scripts = (script for script in files("graphalgo.storage").iterdir() if script.name.endswith(".sql"))
    return [script.read_text("utf-8") for script in sorted(scripts, key=lambda script: script.name)]


def _version(store: Store) -> int:
    [(application, version, objects)] = store.rows(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    )
    if application != APPLICATION_ID and (application or version or objects):
        raise StoreError(f"{store.name}: not a graphalgo database; this SQLite file belongs to another program")
    if version > len(migrations()):
        raise StoreError(
            f"{store.name}: its format is {version}, and this graphalgo reads up to {len(migrations())}; upgrade it"
        )
    return int(version)


def _migrate(store: Store) -> None:
    import sqlite_utils  # slow to import, and most opens need no migration

    store.execute(f"PRAGMA page_size = {_PAGE_SIZE}")
    with store.transaction(write=True), store.translated():
        # Unlike sqlite3's executescript, this one stays inside the transaction.
        database = sqlite_utils.Database(store.connection, recursive_triggers=False, execute_plugins=False)
        for script in migrations()[_version(store) :]:  # read again: another process may have come first
            database.executescript(script)
        store.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        store.execute(f"PRAGMA user_version = {len(migrations())}")
