"""A cluster on this machine, which listens on loopback alone.

Dask's own would start its workers by `multiprocessing`, and each would run the user's script again.
"""

import logging
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from distributed import Client, LocalCluster
from distributed.system import MEMORY_LIMIT

from graphalgo.errors import AlgorithmError

_HOST = "127.0.0.1"
_POLL_SECONDS = 0.02


@contextmanager
def started(count: int) -> Iterator[Client]:
    """So many workers of one thread. They end when their scheduler does, even if this process is killed."""
    with ExitStack() as exits:
        folder = exits.enter_context(tempfile.TemporaryDirectory(prefix="graphalgo-"))
        cluster = exits.enter_context(
            LocalCluster(
                n_workers=0,
                host=_HOST,
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_HOST}:0"},
                silence_logs=logging.CRITICAL,
            )
        )
        command = [sys.executable, "-P", "-m", "dask", "worker", cluster.scheduler_address, "--no-nanny"]
        command += ["--host", _HOST, "--no-dashboard", "--dashboard-address", f"{_HOST}:0", "--death-timeout", "60"]
        command += [
            "--nthreads",
            "1",
            "--memory-limit",
            str(MEMORY_LIMIT // max(count, 1)),
            "--local-directory",
            folder,
        ]
        workers = []
        for _ in range(count):  # each in a session of its own, so that Ctrl-C reaches only this process
            worker = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
            )
            workers.append(exits.enter_context(worker))
            exits.callback(worker.kill)
        client = exits.enter_context(Client(cluster, set_as_default=False, direct_to_workers=True))
        while len(client.nthreads()) < count:
            if any(worker.poll() is not None for worker in workers):
                raise AlgorithmError("a local worker ended as it started; to see why, start one by hand: dask worker")
            time.sleep(_POLL_SECONDS)
        yield client
