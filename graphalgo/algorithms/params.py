"""The parameters that algorithms share, and what each makes the runner read from the graph."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from graphalgo.errors import ParameterError
from graphalgo.parameters import Checked, DaskClient, param

MAX_DIMENSION = 65_536
MAX_THREADS = 1024


class Named(NamedTuple):
    """Properties or nodes, and the parameter that names them. A node is an `_id` or, as an integer, a `_uuid`."""

    parameter: str
    names: tuple[Any, ...]


@dataclass(frozen=True)
class Needs:
    """What the runner reads for an algorithm. From `chosen` on, each fills the field of `Job` that has its name."""

    # The graph has no edges unless they are undirected; directed ones are `Job.arcs`.
    edges: Literal["none", "undirected", "undirected with loops", "directed"] = "none"
    weights: Named | None = None  # None for the property `weight`, if edges have it
    chosen: Named | None = None
    others: Named | None = None
    features: Named | None = None
    start: Named | None = None
    vectors: Named | None = None  # with no names, the graph's one stored embedding
    labels: Named | None = None
    ids: bool = False
    candidates: bool = False  # a node filter removes no node from the graph, and only marks those that pass


@dataclass(frozen=True, kw_only=True)
class RunParams(Checked):
    """What every algorithm takes. The runner sees to the limit and the threads."""

    limit: int = param(-1, ge=-1, lt=2**63, help="The most rows to return, stream or write to a file; -1 for all.")
    seed: int = param(0, ge=-(2**63), lt=2**63, help="The same seed gives the same bytes, on any number of threads.")
    threads: int | None = param(None, ge=1, le=MAX_THREADS, help="Left out: every core that the process may use.")

    def needs(self) -> Needs:
        return Needs()

    def named(self, *parameters: str) -> Named | None:
        """Whichever of these parameters is given. They exclude each other."""
        given = [(name, value) for name in parameters if (value := getattr(self, name)) is not None]
        if len(given) > 1:
            raise ParameterError(f"give {given[0][0]} or {given[1][0]}, not both", given[1][0])
        return next((Named(name, value if isinstance(value, tuple) else (value,)) for name, value in given), None)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.needs()


@dataclass(frozen=True, kw_only=True)
class GraphParams(RunParams):
    """For an algorithm that follows weighted edges."""

    edge_schema_property: tuple[str, ...] | None = param(
        None,
        help="The edge properties whose sum is the weight. Left out: `weight` if the graph has it. `[]` is unweighted.",
    )
    cluster: str | DaskClient | None = param(
        None, help="A Dask scheduler's address, or `local` to start one here. For line and netsmf."
    )
    device: str = param("cpu", choices=["cpu"], help="Where to compute.")

    def needs(self) -> Needs:
        return replace(super().needs(), edges="undirected with loops", weights=self.named("edge_schema_property"))


@dataclass(frozen=True, kw_only=True)
class EmbeddingParams(GraphParams):
    """An algorithm that takes these gives a vector for each node."""

    dimension: int = param(128, ge=1, le=MAX_DIMENSION, help="The length of each vector.")

    def needs(self) -> Needs:
        return replace(super().needs(), edges="undirected")


@dataclass(frozen=True, kw_only=True)
class WarmParams(EmbeddingParams):
    """For an embedding that can continue from stored vectors, which are `Job.start`."""

    warm_start: str | None = param(None, help="A node property with vectors to continue from. Left out: random ones.")

    def needs(self) -> Needs:
        return replace(super().needs(), start=self.named("warm_start"))


@dataclass(frozen=True, kw_only=True)
class ChoiceParams(RunParams):
    """For an algorithm that starts from chosen nodes, which are `Job.chosen`."""

    ids: tuple[str, ...] | None = param(None, help="The `_id` of each node to work on. Left out: all nodes.")
    uuids: tuple[int, ...] | None = param(None, help="The same, by `_uuid`.")

    def needs(self) -> Needs:
        return replace(super().needs(), chosen=self.named("ids", "uuids"))

    def chosen_count(self, otherwise: int) -> int:
        chosen = self.named("ids", "uuids")
        return len(chosen.names) if chosen else otherwise


@dataclass(frozen=True, kw_only=True)
class FeatureParams(RunParams):
    """For an algorithm that reads numbers on the nodes, which are `Job.features`."""

    node_schema_property: tuple[str, ...] = param((), help="The numeric node properties to use as features.")

    def needs(self) -> Needs:
        features = self.named("node_schema_property") if self.node_schema_property else None
        return replace(super().needs(), features=features)


@dataclass(frozen=True, kw_only=True)
class VectorParams(RunParams):
    """For an algorithm that reads stored vectors, which are `Job.vectors`."""

    node_schema_property: tuple[str, ...] = param(
        (),
        aliases=["property"],
        help="A node property that holds vectors, or numeric ones that make a vector."
        " Left out: the stored embedding, if there is just one.",
    )

    def needs(self) -> Needs:
        return replace(super().needs(), vectors=self.named("node_schema_property"))


@dataclass(frozen=True, kw_only=True)
class LabelParams(VectorParams):
    """For an algorithm that also reads labels, which are `Job.labels`."""

    label: str = param(
        "label", aliases=["target_schema_property"], help="The node property that holds a label, or a list of them."
    )

    def needs(self) -> Needs:
        return replace(super().needs(), labels=self.named("label"))
