"""The record of writeback runs."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from graphalgo.store.connection import Store

COLUMNS = ("id", "name", "params", "start", "engineTime", "totalTime", "result", "status", "statement", "seed",
           "revision")  # fmt: skip
_STORED = "id, name, params, start, engine_seconds, total_seconds, result, status, statement, seed, revision"
_MATCHES = "id = coalesce(?, id) AND name = coalesce(?, name) COLLATE NOCASE AND status = coalesce(?, status)"
STATUSES = ("pending", "computing", "writing", "done", "failed", "stopped")  # UQL's; only the last three are kept


@dataclass
class Task:
    name: str
    statement: str
    params: dict[str, object]
    id: int | None = None
    start: str = field(default_factory=lambda: datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S"))
    engine_seconds: float = 0.0
    total_seconds: float = 0.0
    result: dict[str, object] = field(default_factory=dict)
    status: str = "failed"
    revision: int | None = None

    def row(self) -> tuple[Any, ...]:
        """The values for COLUMNS."""
        seconds = round(self.engine_seconds, 3), round(self.total_seconds, 3)
        return (self.id, self.name, self.params, self.start, *seconds, self.result, self.status, self.statement,
                self.params.get("seed"), self.revision)  # fmt: skip


def record(store: Store, task: Task) -> None:
    """Keep a task that has ended, and give it its id. A killed process therefore leaves no task running."""
    values = [json.dumps(value) if isinstance(value, dict) else value for value in task.row()]
    with store.transaction(write=True):
        key = store.execute(f"INSERT INTO tasks ({_STORED}) VALUES ({', '.join('?' * len(values))})", values).lastrowid
    task.id = key


def clear(store: Store, key: int | None, name: str | None, status: str | None) -> int:
    """Delete the records that `read` would give, and count them."""
    with store.transaction(write=True):
        return store.execute(f"DELETE FROM tasks WHERE {_MATCHES}", (key, name, status)).rowcount


def read(store: Store, key: int | None, name: str | None, status: str | None) -> list[tuple[Any, ...]]:
    """Rows for COLUMNS, oldest first. None matches anything."""
    rows = store.rows(f"SELECT {_STORED} FROM tasks WHERE {_MATCHES} ORDER BY id", (key, name, status))
    return [
        tuple(
            json.loads(value) if column in ("params", "result") else value
            for column, value in zip(COLUMNS, row, strict=True)
        )
        for row in rows
    ]
