"""Takes an algorithm from its parameters to a checked result, the same way for every mode."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from graphalgo.algorithms import Algorithm, ChoiceParams, Estimate, FeatureParams, GraphParams, Job, Walks
from graphalgo.algorithms.interface import NEGLIGIBLE
from graphalgo.engine import machine, nodes
from graphalgo.engine.context import Context
from graphalgo.engine.projection import Projection, project
from graphalgo.errors import AlgorithmError, Error, ParameterError, counted, quoted


@dataclass(frozen=True)
class Run:
    """An algorithm, what it will see of the graph, and its parameters with every default filled in."""

    context: Context
    algorithm: Algorithm[Any]
    params: Any
    projection: Projection
    chosen: NDArray[np.int32] | None
    features: NDArray[np.float64] | None

    @classmethod
    def prepare(cls, context: Context, algorithm: Algorithm[Any], params: GraphParams, *, with_ids: bool) -> "Run":
        session, chosen, features = context.session, None, None
        with context.store.transaction(write=False):
            projection = project(session, params.edge_schema_property, with_ids=with_ids, loops=not algorithm.embeds)
            if isinstance(params, ChoiceParams):
                chosen = nodes.chosen(context.store, projection.uuids, params)
            if isinstance(params, FeatureParams) and params.node_schema_property:
                features = nodes.features(context, params.node_schema_property)
        graph = projection.graph
        for notice in projection.notices:
            context.notice(notice)
        if not graph.n:
            context.notice(f"the graph has no nodes, so there are no {'vectors' if algorithm.embeds else 'walks'}")
        elif algorithm.embeds and (isolated := graph.n - int(graph.connected.sum())):
            context.notice(f"gave zeros to {counted(isolated, 'node')} with no edge")
        params = replace(params, threads=params.threads or machine.cores())
        return cls(context, algorithm, algorithm.resolve(graph, params), projection, chosen, features)

    @property
    def shown(self) -> slice:
        """The rows that `limit` lets through."""
        return slice(None if self.params.limit < 0 else self.params.limit)

    def estimate(self) -> Estimate:
        return self.algorithm.estimate(self.projection.graph, self.params)

    def vectors(self) -> NDArray[np.float32]:
        graph, name = self.projection.graph, self.algorithm.name
        self._check_memory()
        if not graph.edges:
            return np.zeros((graph.n, self.params.dimension), np.float32)
        with self.job() as job:
            vectors = np.require(np.asarray(self.algorithm.run(graph, self.params, job)), np.float32, ["C", "W"])
        if vectors.shape != (graph.n, self.params.dimension):
            raise AlgorithmError(
                f"{name} gave an array of shape {vectors.shape}, not {(graph.n, self.params.dimension)}"
            )
        vectors[~graph.connected] = 0
        squares = np.einsum("ij,ij->i", vectors, vectors)
        if not np.isfinite(squares).all():
            raise AlgorithmError(f"{name} gave values that are not finite")
        if faded := np.count_nonzero(squares[graph.connected] < NEGLIGIBLE**2):
            self.context.notice(f"{counted(int(faded), 'node')} with edges came out as zeros, or nearly so")
        return vectors

    def walks(self) -> Walks:
        self._check_memory()
        with self.job() as job:
            walks = self.algorithm.run(self.projection.graph, self.params, job)
        if not isinstance(walks, Walks):
            raise AlgorithmError(f"{self.algorithm.name} takes no EmbeddingParams, so it must give Walks")
        return walks

    @contextmanager
    def job(self) -> Iterator[Job]:
        """However what is inside ends, its progress is closed, and a failure is one of ours."""
        name, monitor, threads = self.algorithm.name, self.context.session.monitor, self.params.threads
        last = [0, 0]

        def progress(done: int, total: int) -> None:
            last[:] = done, total
            monitor.progress(name, done, total)

        try:
            with threadpool_limits(threads):
                yield Job(threads, progress, self.context.notice, self.chosen, self.features)
        except (Error, MemoryError, BrokenPipeError):
            raise
        except Exception as error:
            raise AlgorithmError(f"{name} failed with {type(error).__name__}: {quoted(str(error))}") from error
        finally:
            if last[0] < last[1]:
                monitor.progress(name, last[1], last[1])

    def _check_memory(self) -> None:
        needed, free = self.estimate().memory, machine.available_memory()
        if needed <= free:
            return
        settings = chain(self.algorithm.smaller(self.projection.graph, self.params), self._narrower())
        hint = next((f"; {setting} would fit" for setting, memory in settings if memory <= free), "")
        raise AlgorithmError(
            f"{self.algorithm.name} would need about {needed / 1e9:,.2f} GB of memory,"
            f" and {free / 1e9:,.2f} GB is free{hint}"
        )

    def _narrower(self) -> Iterator[tuple[str, int]]:
        dimension = self.params.dimension if self.algorithm.embeds else 1
        while dimension := dimension // 2:
            try:
                params = replace(self.params, dimension=dimension)
            except ParameterError:  # another parameter needs more
                return
            yield f"dimension: {dimension}", self.algorithm.estimate(self.projection.graph, params).memory
