"""Takes an algorithm from its parameters to a checked result, the same way for every mode."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphalgo.algorithms import Algorithm, Estimate, Job, Needs, Table, Tables, Walks
from graphalgo.algorithms.embedding import check_cluster, embed
from graphalgo.algorithms.interface import EMBEDDING
from graphalgo.engine import machine
from graphalgo.engine.context import Context
from graphalgo.engine.node_reader import NodeReader
from graphalgo.engine.projection import Part, Projection, default_weight_notices, project, rows_of
from graphalgo.errors import AlgorithmError, Error, ParameterError, counted, quoted
from graphalgo.kernels.spool import Vectors
from graphalgo.store.catalog import Catalog
from graphalgo.store.types import PropertyType

_TRIFLE = 1 << 22  # bytes; for less, it is not worth asking the system what is free


def tables_of(algorithm: Algorithm[Any]) -> tuple[Table, ...]:
    """None if it gives walks."""
    return (EMBEDDING,) if algorithm.embeds else algorithm.tables


@dataclass(frozen=True)
class Run:
    """An algorithm, what it will see of the graph, and its parameters with every default filled in."""

    context: Context
    algorithm: Algorithm[Any]
    params: Any
    projection: Projection
    inputs: Job
    label_type: PropertyType | None

    @classmethod
    def prepare(cls, context: Context, algorithm: Algorithm[Any], params: Any, part: Part, *, with_ids: bool) -> "Run":
        """Call inside a transaction, so that all that is read agrees."""
        check_cluster(algorithm, params)
        params = replace(params, threads=params.threads or machine.cores())
        needs, catalog = params.needs(), Catalog(context.store)
        if needs.edges == "none" and part.edges is not None:
            context.notice(f"{algorithm.name} reads no edges here, so edge_filter() changes nothing")
            part = Part(part.nodes)
        projection = project(context.session, catalog, needs, Part(None, part.edges) if needs.candidates else part)
        read = NodeReader(context, catalog, projection)
        if with_ids:
            read.ids()
        labels, label_type = read.labels(needs.labels) if needs.labels else (None, None)
        inputs = Job(
            params.threads,
            lambda done, total: None,
            context.notice,
            chosen=needs.chosen and read.rows(needs.chosen),
            others=needs.others and read.rows(needs.others),
            features=needs.features and read.features(needs.features),
            start=needs.start and read.start(needs.start, params.dimension),
            vectors=needs.vectors and read.vectors(needs.vectors),
            labels=labels,
            ids=read.ids() if needs.ids else None,
            candidates=_marked(projection, part.nodes) if needs.candidates else None,
            arcs=projection.arcs,
        )
        for notice in _notices(algorithm, needs, catalog, projection):
            context.notice(notice)
        return cls(context, algorithm, algorithm.resolve(projection.graph, params), projection, inputs, label_type)

    @property
    def shown(self) -> slice:
        """The rows that `limit` lets through."""
        return slice(None if self.params.limit < 0 else self.params.limit)

    def limited(self, rows: int | None) -> "Run":
        """The same run, told that no more than so many rows will be read."""
        if rows is None or rows >= 2**63 or 0 <= self.params.limit <= rows:
            return self
        return replace(self, params=replace(self.params, limit=rows))

    def estimate(self) -> Estimate:
        estimate = self.algorithm.estimate(self.projection.graph, self.params)
        row = self.inputs.vectors.values[:1].nbytes if self.inputs.vectors else 0
        return Estimate(estimate.memory + estimate.vectors * row, estimate.work, estimate.unit)

    def vectors(self) -> Vectors:
        self._check_memory()
        with self.job() as job:
            return embed(self.algorithm, self.projection.graph, self.params, job)

    def tables(self, wanted: Collection[Table]) -> Tables:
        if self.algorithm.embeds:
            return {EMBEDDING.name: {"_uuid": np.arange(self.projection.graph.n), "embedding_result": self.vectors()}}
        self._check_memory()
        with self.job() as job:
            job = replace(job, wanted=[table.name for table in wanted])
            tables = self.algorithm.run(self.projection.graph, self.params, job)
        if not isinstance(tables, Mapping):
            raise AlgorithmError(f"{self.algorithm.name} declares tables, so it must give a map of them")
        for table in wanted:
            given = tables.get(table.name, {})
            if set(given) != set(table.columns) or len(set(map(len, given.values()))) != 1:
                raise AlgorithmError(f"{self.algorithm.name} did not give the table {quoted(table.name)} as declared")
        return tables

    def walks(self) -> Walks:
        self._check_memory()
        with self.job() as job:
            walks = self.algorithm.run(self.projection.graph, self.params, job)
        if not isinstance(walks, Walks):
            raise AlgorithmError(f"{self.algorithm.name} has no EmbeddingParams and no tables, so it must give Walks")
        return walks

    @contextmanager
    def job(self) -> Iterator[Job]:
        """However what is inside ends, its progress is closed, and a failure is one of ours."""
        name, monitor = self.algorithm.name, self.context.session.monitor
        last = [0, 0]

        def progress(done: int, total: int) -> None:
            last[:] = done, total
            monitor.progress(name, done, total)

        try:
            with machine.thread_limit(self.params.threads):
                yield replace(self.inputs, progress=progress)
        except (Error, MemoryError, BrokenPipeError):
            raise
        except Exception as error:
            raise AlgorithmError(f"{name} failed with {type(error).__name__}: {quoted(str(error))}") from error
        finally:
            if last[0] < last[1]:
                monitor.progress(name, last[1], last[1])

    def _check_memory(self) -> None:
        needed = self.estimate().memory
        if needed < _TRIFLE or needed <= (free := machine.available_memory()):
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


def _marked(projection: Projection, uuids: NDArray[np.int64] | None) -> NDArray[np.bool_] | None:
    if uuids is None:
        return None
    marked = np.zeros(projection.graph.n, bool)
    marked[rows_of(projection.uuids, uuids)] = True
    return marked


def _notices(algorithm: Algorithm[Any], needs: Needs, catalog: Catalog, projection: Projection) -> Iterator[str]:
    graph = projection.graph
    if needs.edges != "none" and needs.weights is None:
        yield from default_weight_notices(catalog, projection)
    yield from projection.notices
    if not graph.n:
        cause = "the graph has no nodes" if projection.places is None else "no node passes node_filter()"
        yield f"{cause}, so there are no {'vectors' if algorithm.embeds else 'rows' if algorithm.tables else 'walks'}"
    elif algorithm.embeds and (isolated := graph.n - int(np.count_nonzero(graph.connected))):
        yield f"gave zeros to {counted(isolated, 'node')} with no edge"
