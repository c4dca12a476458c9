"""A Dask scheduler and workers on loopback, started as the manual says. The tests use these too."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

DEADLINE = 180
_DASK = sys.executable, "-m", "dask"
_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


def wait_until(condition):
    deadline = time.monotonic() + DEADLINE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.02)
    return result


class Loopback:
    def __init__(self, exits, folder, environment):
        from distributed import Client

        self._exits, self._folder, self._environment = exits, Path(folder), environment
        self.workers = {}  # processes, by name
        file = self._folder / "scheduler.json"
        file.unlink(missing_ok=True)  # a killed scheduler leaves it behind
        self._start("scheduler", "--port", 0, "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = exits.enter_context(Client(self.address, set_as_default=False, timeout=DEADLINE))

    def add_workers(self, count, *, threads=1, memory="8GB", **environment):
        """They have no nanny, so each is one process, and stays dead if it is killed."""
        for _ in range(count):
            name = f"w{len(self.workers)}"
            options = "--name", name, "--nthreads", threads, "--memory-limit", memory, "--local-directory", self._folder
            self.workers[name] = self._start("worker", self.address, "--no-nanny", *options, **environment)
        living = {name for name, process in self.workers.items() if process.poll() is None}
        wait_until(lambda: {worker["name"] for worker in self.present().values()} == living)

    def present(self):
        return self.client.scheduler_info(n_workers=-1)["workers"]

    def _start(self, *arguments, **environment):
        command = [*_DASK, *map(str, arguments), *_LOOPBACK]
        log = self._exits.enter_context((self._folder / "dask.log").open("a"))
        environment = os.environ | self._environment | environment
        process = self._exits.enter_context(subprocess.Popen(command, env=environment, cwd=self._folder, stderr=log))
        self._exits.callback(process.kill)
        return process


@contextmanager
def loopback(folder, **environment):
    with ExitStack() as exits:
        yield Loopback(exits, folder, {"MALLOC_TRIM_THRESHOLD_": "65536", **environment})  # as a nanny would set it
