"""The cores and memory that this process may use, inside its container if it has one."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path

import psutil
from threadpoolctl import ThreadpoolController

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def cores() -> int:
    allowed = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _groups("cpu"):
        match _words(group / "cpu.max") or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us"):
            case [quota, period] if quota.isdigit():
                allowed.append(math.ceil(int(quota) / int(period)))
    return min(allowed)


def thread_limit(threads: int) -> AbstractContextManager[object]:
    """Caps BLAS and its like."""
    limit: AbstractContextManager[object] = _thread_pools(len(sys.modules)).limit(limits=threads)
    return limit


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and only an import brings a new one."""
    return ThreadpoolController()


def available_memory() -> int:
    """In bytes. Cached files count as free, since the system gives them up."""
    free = [psutil.virtual_memory().available]
    for group in _groups("memory"):
        match _words(group / "memory.max") or _words(group / "memory.limit_in_bytes"):
            case [limit] if limit.isdigit():
                words = _words(group / "memory.stat")
                usage = dict(zip(words[::2], words[1::2], strict=False))
                free.append(int(limit) - int(usage.get("anon", usage.get("total_rss", 0))))
    return max(min(free), 0)


def _groups(controller: str) -> Iterator[Path]:
    """Our control group and those above it, in either version of the layout."""
    for line in _words(_MEMBERSHIP):
        _, controllers, path = [*line.split(":", 2), "", ""][:3]
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (_CGROUPS / controllers / group for group in (own, *own.parents))


def _words(file: Path) -> list[str]:
    try:
        return file.read_text().split()
    except OSError:
        return []
