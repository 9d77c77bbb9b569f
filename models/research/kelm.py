"""The kernel extreme learning machine of paper 3 (Huang et al. 2012)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import solve
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data


class KELM(RegressorMixin, BaseEstimator):
    """Output weights β = (I/C + Ω)⁻¹ y on the Gaussian kernel matrix Ω.

    This is kernel ridge regression with a penalty of 1/C. It has no intercept.

    Parameters
    ----------
    C : float
        Weight of the training error against the size of the weights.
    gamma : float, optional
        The kernel is exp(−gamma·distance²). Default: one over the number of inputs.
    """

    def __init__(self, C: float = 1.0, gamma: float | None = None) -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Solve for the output weights."""
        if self.C <= 0 or (self.gamma is not None and self.gamma <= 0):
            raise ValueError("C and gamma must be above zero")
        self.centres_, target = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        kernel = rbf_kernel(self.centres_, gamma=self.gamma)
        kernel[np.diag_indices_from(kernel)] += 1 / self.C
        # The transpose is the same matrix, in the order that LAPACK can overwrite.
        self.weights_ = solve(kernel.T, target, assume_a="pos", overwrite_a=True)
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """Predict, a block of rows at a time, so that memory stays small."""
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64)
        return np.concatenate(
            [
                rbf_kernel(rows[block], self.centres_, gamma=self.gamma) @ self.weights_
                for block in gen_batches(len(rows), 2000)
            ]
        )
