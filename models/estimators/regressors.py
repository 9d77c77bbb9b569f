"""The papers' regressors that scikit-learn lacks, or knows by other parameters."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.kernel_ridge import KernelRidge
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from ...kb.arrays import Floats
from ...kb.messages import MixlifeError

#: XSVR's work grows with the cube of the rows.
MAX_ROWS = 5000
#: Rows predicted at a time, so that the kernel matrix stays small.
_BLOCK = 2000


class InverseErrorWeights(RegressorMixin, BaseEstimator):
    """A weighted mean of models' predictions, each weight proportional to 1 / RMSE ** `power`.

    Li et al. (2024) have a power of 1 in equation 6, and a power of 2 in their text.
    """

    def __init__(self, power: float = 1) -> None:
        self.power = power

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Set the weights from out-of-fold predictions `X`, one column for each model."""
        errors = np.asarray(X) - np.asarray(y)[:, None]
        weights = np.maximum(np.sqrt(np.mean(errors**2, axis=0)), 1e-12) ** -self.power
        self.weights_ = weights / weights.sum()
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Combine the models' predictions."""
        return np.asarray(X) @ self.weights_


class KELM(KernelRidge):
    """The kernel extreme learning machine (Huang et al. 2012), as in Xi et al. (2024).

    Its output weights β = (I/C + Ω)⁻¹ y, on the kernel matrix Ω = exp(−gamma·distance²), are those
    of kernel ridge regression with a penalty of 1/C. `gamma` defaults to 1 / the number of inputs.
    """

    kernel, degree, coef0, kernel_params = "rbf", None, None, None

    def __init__(self, C: float = 1.0, gamma: float | None = None) -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Solve for the output weights."""
        if self.C <= 0 or (self.gamma is not None and self.gamma <= 0):
            raise ValueError("C and gamma must be above zero")
        self.alpha = 1 / self.C
        return super().fit(X, y)

    def predict(self, X: ArrayLike) -> Floats:
        """Predict, a block of rows at a time."""
        rows, predict = np.asarray(X), super().predict
        return np.concatenate([predict(rows[block]) for block in gen_batches(len(rows), _BLOCK)])


@dataclass(eq=False, repr=False)
class XSVR(RegressorMixin, BaseEstimator):
    """Extended support vector regression with the generalised Gegenbauer kernel (Yu et al.).

    It predicts k(x)·w − γ, where w and γ minimise the paper's equation 22:

        λ₁/2 |w|² + λ₂ |w|₁ + γ²/2 + C/2 Σ max(|Kw − γ − y| − ε, 0)².

    The inputs are centred and shrunk, all by one factor, into the unit ball; bring them to like
    scales first. The target is standardised, so `epsilon`, the error that costs nothing, is in its
    standard deviations. `degree`, `alpha` and `sigma` are those of `gegenbauer_kernel`.
    """

    C: float = 10.0
    lambda1: float = 1.0
    lambda2: float = 0.001
    epsilon: float = 0.001
    degree: int = 3
    alpha: float = 1.0
    sigma: float = 1.0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Solve the quadratic programme."""
        if min(self.C, self.lambda1, self.alpha) <= 0:
            raise ValueError("C, lambda1 and alpha must be above zero")
        if min(self.lambda2, self.epsilon, self.sigma, self.degree) < 0:
            raise ValueError("lambda2, epsilon, sigma and degree must not be below zero")
        rows, target = validate_data(self, X, y, y_numeric=True, dtype=np.float64)
        if len(rows) > MAX_ROWS:
            raise MixlifeError(f"XSVR takes up to {MAX_ROWS:,} rows, not {len(rows):,}.")
        self.centre_ = rows.mean(axis=0)
        self.radius_ = float(np.linalg.norm(rows - self.centre_, axis=1).max()) or 1.0
        self.mean_, self.scale_ = float(target.mean()), float(target.std()) or 1.0
        self.points_ = (rows - self.centre_) / self.radius_
        kernel, standardised = self._kernel(self.points_), (target - self.mean_) / self.scale_
        self.weights_, self.bias_ = solve_programme(
            kernel, standardised, self.C, self.lambda1, self.lambda2, self.epsilon
        )
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict, a block of rows at a time."""
        check_is_fitted(self)
        rows = (validate_data(self, X, reset=False, dtype=np.float64) - self.centre_) / self.radius_
        sums = [
            self._kernel(rows[block]) @ self.weights_ for block in gen_batches(len(rows), _BLOCK)
        ]
        return self.mean_ + self.scale_ * (np.concatenate(sums) - self.bias_)

    def _kernel(self, rows: Floats) -> Floats:
        return gegenbauer_kernel(rows, self.points_, self.degree, self.alpha, self.sigma)


def gegenbauer_kernel(a: Floats, b: Floats, degree: int, alpha: float, sigma: float) -> Floats:
    """Return exp(−sigma |a − b|²) Σ Pₖ(a)·Pₖ(b), for k from 0 to `degree`.

    Pₖ follows the recurrence of the Gegenbauer polynomials of parameter `alpha`, with a vector
    for the variable: the even orders are scalars, and the odd ones vectors.
    """

    def polynomials(x: Floats) -> Floats:
        terms = [np.ones((len(x), 1)), 2 * alpha * x]
        for k in range(2, degree + 1):
            product = x * terms[-1] if k % 2 else np.sum(x * terms[-1], axis=1, keepdims=True)
            terms.append((2 * (k + alpha - 1) * product - (k + 2 * alpha - 2) * terms[-2]) / k)
        return np.hstack(terms[: degree + 1])

    return np.exp(-sigma * cdist(a, b, "sqeuclidean")) * (polynomials(a) @ polynomials(b).T)


def solve_programme(
    kernel: Floats, y: Floats, c: float, lambda1: float, lambda2: float, epsilon: float
) -> tuple[Floats, float]:
    """Return the w and γ of `XSVR`, by Mehrotra's interior-point method.

    With w = p − q, and t the part of each error that lies inside the tube, the bounds are p ≥ 0,
    q ≥ 0 and −ε ≤ t ≤ ε. Each Newton step then reduces to one m × m system for the errors'
    multipliers u, where the paper's dual has a 4m × 4m matrix.
    """
    m, tube = len(y), max(epsilon, 1e-9)
    l1, l2, bias_weight = lambda1 / c, lambda2 / c, 1 / c
    slack = np.array([[1.0], [1.0], [tube], [tube]]) * np.ones(m)  # p, q, ε − t, ε + t
    dual, u = 1e-2 / slack, np.zeros(m)
    for _ in range(100):
        (p, q, above, below), pull = slack, kernel.T @ u
        t, bias = (below - above) / 2, u.sum() / bias_weight
        gradient = np.array([l1 * p + l2 + pull, l1 * q + l2 - pull, -u])
        mismatch = kernel @ (p - q) - bias - y - t - u
        gap = float(np.sum(slack * dual))
        objective = (l1 * np.sum(slack[:2] ** 2) + u @ u) / 2 + l2 * np.sum(slack[:2])
        if gap < 1e-9 * objective + 1e-16 * m:
            return p - q, bias

        ratio = dual / slack
        give = 1 / np.array([l1 + ratio[0], l1 + ratio[1], ratio[2] + ratio[3]])
        weighted = kernel * np.sqrt(give[0] + give[1])
        matrix = weighted @ weighted.T + 1 / bias_weight
        matrix[np.diag_indices(m)] += 1 + give[2] + 1e-15 * np.trace(matrix)
        factor = cho_factor(matrix.T, overwrite_a=True, check_finite=False)

        aim = np.zeros_like(slack)
        for correcting in (False, True):
            push = aim / slack
            free = give * (np.array([push[0], push[1], push[3] - push[2]]) - gradient)
            du = cho_solve(
                factor, mismatch + kernel @ (free[0] - free[1]) - free[2], check_finite=False
            )
            pull = kernel.T @ du
            dp, dq, dt = free + give * np.array([-pull, pull, du])
            d_slack = np.array([dp, dq, -dt, dt])
            d_dual = push - dual - ratio * d_slack
            length = 1 / max(1, -1.01 * min((d_slack / slack).min(), (d_dual / dual).min()))
            if not correcting:
                reached = np.sum((slack + length * d_slack) * (dual + length * d_dual))
                aim = (reached / gap) ** 3 * gap / slack.size - d_slack * d_dual
        slack, dual, u = slack + length * d_slack, dual + length * d_dual, u + length * du
    raise MixlifeError("XSVR did not converge. Lower C, or raise lambda1.")
