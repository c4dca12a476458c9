"""Logistic regression, for several targets at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from graphalgo.kernels.cuts import pieces

_CURVATURE = 0.1  # a typical p (1 - p)
_ROWS = 2048


class Regression:
    """Minimises the summed log loss plus half the squared weights, the intercept's too, as liblinear does at C = 1.

    >>> features = np.array([[-1.0], [1.0]])
    >>> logits(features, Regression(features).fit(np.array([[False], [True]]))).round(2).tolist()
    [[-0.67], [0.67]]
    """

    def __init__(self, features: NDArray[Any]) -> None:
        # The search runs in coordinates where the curvature is about even, which takes far fewer steps.
        self._design = np.hstack([features, np.ones((len(features), 1))])
        spread, axes = np.linalg.eigh(self._design.T @ self._design)
        self._penalty = 1 / (1 + _CURVATURE * spread.clip(0))[:, None]
        self._basis = axes * np.sqrt(self._penalty.T)
        for rows in pieces(len(features), _ROWS):
            self._design[rows] = self._design[rows] @ self._basis

    def fit(self, truth: NDArray[np.bool_], advance: Callable[[float], None] = lambda done: None) -> NDArray[Any]:
        """A column of weights for each column of `truth`, with the intercept last. `advance` is called often."""
        shape = len(self._basis), truth.shape[1]

        def objective(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            weights = flat.reshape(shape)
            slope = self._penalty * weights
            loss = np.vdot(slope, weights) / 2
            for rows in pieces(len(truth), _ROWS):
                scores = self._design[rows] @ weights
                chances = probabilities(scores)
                loss += (
                    np.vdot(scores, (scores > 0) * 1.0 - truth[rows]) - np.log(np.maximum(chances, 1 - chances)).sum()
                )
                slope += self._design[rows].T @ (chances - truth[rows])
                advance(0)
            return float(loss), slope.ravel()

        found = minimize(objective, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options={"ftol": 1e-8})
        weights: NDArray[np.float64] = self._basis @ found.x.reshape(shape)
        return weights


def logits(features: NDArray[Any], weights: NDArray[Any]) -> NDArray[np.float64]:
    scores: NDArray[np.float64] = features @ weights[:-1] + weights[-1]
    return scores


def probabilities(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    chances: NDArray[np.float64] = 1 / (1 + np.exp(-scores.clip(-700)))
    return chances
