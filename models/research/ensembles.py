"""Paper 1's weighting of several models by their errors."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin


class InverseErrorWeights(RegressorMixin, BaseEstimator):
    """A weighted mean of models' predictions, each weight proportional to 1 / RMSE ** `power`.

    Paper 1's equation 6 has a power of 1, and its text a power of 2.
    """

    def __init__(self, power: float = 1) -> None:
        self.power = power

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Set the weights from out-of-fold predictions `X`, one column for each model."""
        errors = np.asarray(X) - np.asarray(y)[:, None]
        weights = np.maximum(np.sqrt(np.mean(errors**2, axis=0)), 1e-12) ** -self.power
        self.weights_ = weights / weights.sum()
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Combine the models' predictions."""
        return np.asarray(X) @ self.weights_
