"""Takes an algorithm from its parameters to checked vectors, the same way for every mode."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from graphalgo.algorithms import Algorithm, EmbeddingParams, Estimate, Job
from graphalgo.algorithms.interface import NEGLIGIBLE
from graphalgo.engine import machine
from graphalgo.engine.context import Context
from graphalgo.engine.projection import Projection, project
from graphalgo.errors import AlgorithmError, Error, counted, quoted


@dataclass(frozen=True)
class Run:
    """An algorithm, the graph that it will see, and its parameters with every default filled in."""

    context: Context
    algorithm: Algorithm[Any]
    params: EmbeddingParams
    projection: Projection

    @classmethod
    def prepare(cls, context: Context, algorithm: Algorithm[Any], params: EmbeddingParams, *, with_ids: bool) -> "Run":
        projection = project(context.session, params.edge_schema_property, with_ids=with_ids)
        for notice in projection.notices:
            context.notice(notice)
        params = replace(params, threads=params.threads or machine.cores())
        return cls(context, algorithm, algorithm.resolve(projection.graph, params), projection)

    @property
    def shown(self) -> slice:
        """The rows that `limit` lets through."""
        return slice(None if self.params.limit < 0 else self.params.limit)

    def estimate(self) -> Estimate:
        return self.algorithm.estimate(self.projection.graph, self.params)

    def compute(self) -> NDArray[np.float32]:
        graph, name = self.projection.graph, self.algorithm.name
        self._check_memory()
        if not graph.edges:
            return np.zeros((graph.n, self.params.dimension), np.float32)
        vectors = np.require(self._call(), np.float32, ["C", "W"])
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

    def _call(self) -> NDArray[np.floating]:
        name, monitor, threads = self.algorithm.name, self.context.session.monitor, self.params.threads or 1
        last = [0, 0]

        def progress(done: int, total: int) -> None:
            last[:] = done, total
            monitor.progress(name, done, total)

        try:
            with threadpool_limits(threads):
                return self.algorithm.run(
                    self.projection.graph, self.params, Job(threads, progress, self.context.notice)
                )
        except (Error, MemoryError):
            raise
        except Exception as error:
            raise AlgorithmError(f"{name} failed with {type(error).__name__}: {quoted(str(error))}") from error
        finally:
            if last[0] < last[1]:
                monitor.progress(name, last[1], last[1])

    def _check_memory(self) -> None:
        needed, available = self.estimate().memory, machine.available_memory()
        if needed <= available:
            return
        halves = (self.params.dimension >> shift for shift in range(1, self.params.dimension.bit_length()))
        smaller = (replace(self, params=replace(self.params, dimension=dimension)) for dimension in halves)
        fitting = next((run.params.dimension for run in smaller if run.estimate().memory <= available), None)
        hint = f"; dimension: {fitting} would fit" if fitting else ""
        raise AlgorithmError(
            f"{self.algorithm.name} would need about {needed / 1e9:,.2f} GB of memory,"
            f" and {available / 1e9:,.2f} GB is free{hint}"
        )
