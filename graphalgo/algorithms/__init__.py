"""What an algorithm is made of. A plugin imports these names and nothing else of graphalgo."""

from graphalgo.algorithms.interface import Algorithm, Estimate, Job, StoredVectors, Table, Tables, Walks, WorkerEstimate
from graphalgo.algorithms.params import (
    ChoiceParams,
    EmbeddingParams,
    FeatureParams,
    GraphParams,
    LabelParams,
    Named,
    Needs,
    RunParams,
    VectorParams,
    WarmParams,
)
from graphalgo.errors import AlgorithmError, ParameterError
from graphalgo.graph import CSR
from graphalgo.parameters import param

__all__ = [
    "CSR",
    "Algorithm",
    "AlgorithmError",
    "ChoiceParams",
    "EmbeddingParams",
    "Estimate",
    "FeatureParams",
    "GraphParams",
    "Job",
    "LabelParams",
    "Named",
    "Needs",
    "ParameterError",
    "RunParams",
    "StoredVectors",
    "Table",
    "Tables",
    "VectorParams",
    "Walks",
    "WarmParams",
    "WorkerEstimate",
    "param",
]
