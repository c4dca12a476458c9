"""What an algorithm is made of. A plugin imports these names and nothing else of graphalgo."""

from graphalgo.algorithms.interface import (
    Algorithm,
    ChoiceParams,
    EmbeddingParams,
    Estimate,
    FeatureParams,
    GraphParams,
    Job,
    Walks,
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
    "ParameterError",
    "Walks",
    "param",
]
