"""Dask's workers in the place of this process. Nothing else in graphalgo imports Dask."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from graphalgo.errors import ParameterError
from graphalgo.kernels.workers import Workers

LOCAL = "local"


@contextmanager
def workers_for(cluster: Any, threads: int) -> Iterator[Workers]:
    """`cluster` is the parameter: nothing, `LOCAL`, a scheduler's address, or a client."""
    if cluster is None:
        with Workers(threads) as workers:
            yield workers
        return
    if not find_spec("distributed"):
        raise ParameterError("cluster needs Dask; install it with: pip install 'dask[distributed]'", "cluster")
    from graphalgo.cluster.connection import connected
    from graphalgo.cluster.remote import Cluster

    with connected(cluster, threads) as client, Cluster(client, threads) as workers:
        yield workers
