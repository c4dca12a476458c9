"""Reaches or starts a scheduler, and checks that its cluster can run this graphalgo."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from distributed import Client, Security
from distributed.comm import connect
from distributed.utils import silence_logging_cmgr

from graphalgo.cluster import LOCAL, local
from graphalgo.cluster.task import check_release, release
from graphalgo.errors import AlgorithmError, ParameterError, printable, quoted

_CONNECT_SECONDS, _FIRST_WORKER_SECONDS, _DIRECT_SECONDS = 4, 5, 0.5
_LONGEST_CAUSE = 200


@contextmanager
def connected(cluster: Any, threads: int) -> Iterator[Client]:
    """A client that was given is left open."""
    with ExitStack() as exits:
        if cluster == LOCAL:
            client = exits.enter_context(local.started(threads))
        elif isinstance(cluster, str):
            exits.enter_context(silence_logging_cmgr(logging.CRITICAL))  # failures become errors of our own
            client = exits.enter_context(_reach(cluster))
            with suppress(OSError):  # where the workers are out of reach, data goes through the scheduler
                _greet(client.nthreads(), _DIRECT_SECONDS)
                client.direct_to_workers = True
        elif isinstance(cluster, Client) and cluster.status == "running" and not cluster.asynchronous:
            client = cluster
        else:
            raise ParameterError("cluster must be a distributed.Client that is open and not asynchronous", "cluster")
        _check(client)
        yield client


def _reach(address: str) -> Client:
    if not address.rpartition(":")[2].isdigit():
        raise ParameterError(f"cluster must be 'local' or like 'tcp://host:8786', not {quoted(address)}", "cluster")
    try:
        if address.startswith("tls://") and not Security().get_connection_args("client")["ssl_context"]:
            raise OSError("this client has no certificate; set Dask's distributed.comm.tls.ca-file and .client.cert")
        _greet([address], _CONNECT_SECONDS)
        return Client(address, set_as_default=False)
    except Exception as error:  # whatever answers at that port may say anything
        cause = printable(str(error.__cause__ or error).rpartition(">: ")[2][:_LONGEST_CAUSE]) or "it does not answer"
        raise AlgorithmError(f"no Dask scheduler could be reached at {quoted(address)}: {cause}") from error


def _greet(addresses: Iterable[str], seconds: float) -> None:
    """Raise unless all answer. A client would wait for ever for a server that accepts its call and says nothing."""

    async def greet(address: str) -> None:
        await (await connect(address, seconds, **Security().get_connection_args("client"))).close()

    async def greet_all() -> None:
        await asyncio.wait_for(asyncio.gather(*map(greet, addresses)), 1.25 * seconds)

    with ThreadPoolExecutor(1) as pool:  # this thread may have an event loop, as in a notebook
        pool.submit(asyncio.run, greet_all()).result()


def _check(client: Client) -> None:
    try:
        client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
    except TimeoutError:
        raise AlgorithmError("the cluster has no workers; start some with: dask worker ADDRESS") from None

    def installed() -> str | None:
        """Being nested, this is sent as code, and runs where there is no graphalgo."""
        try:
            from graphalgo.cluster.task import release
        except ImportError:
            return None
        return release()

    found = {f"the worker {address}": answer for address, answer in client.run(installed, on_error="ignore").items()}
    for who, answer in (found | {"the scheduler": client.run_on_scheduler(installed)}).items():
        if answer is None:
            raise AlgorithmError(f"{who} has no graphalgo, or one without clusters; install {release()} there")
        check_release(who, answer, release())
