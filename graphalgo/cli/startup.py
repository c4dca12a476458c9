"""Keeps the start of a command short."""

import sys
import traceback

import graphalgo


class _NoPandas:
    """sqlite-utils and pyarrow import pandas wherever it is installed, which takes longer than loading most graphs."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas" and _importer() in ("graphalgo", "pyarrow", "sqlite_utils"):
            raise ModuleNotFoundError(name=name)


def spare_pandas() -> None:
    """No command needs it. A plugin may still import it."""
    sys.meta_path.insert(0, _NoPandas())


def _importer() -> str:
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe(2)))
    return next((module.partition(".")[0] for module in modules if "importlib" not in module), "")


def connect(db: str, *, create: bool = True) -> "graphalgo.Database":
    from graphalgo.cli.terminal import TerminalMonitor

    return graphalgo.connect(db, create=create, monitor=TerminalMonitor())
