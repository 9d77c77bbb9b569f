"""Imputing and scaling inputs, with scikit-learn's transformers. The target never enters."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from ..arrays import Floats
from ..checks import check_choice
from . import IMPUTERS, SCALERS

#: Li et al. (2024) do not say where "few" gaps end.
FEW_GAPS = 0.05


class Preparation(TransformerMixin, BaseEstimator):
    """Fill the gaps in a matrix of inputs, then scale it.

    Parameters
    ----------
    impute : {"median", "mean", "knn", "regression", "neural", "paper1", "none"}
        ``knn`` takes the mean of five neighbours. ``regression`` and ``neural`` predict each
        input from the others. ``paper1``, after Li et al. (2024), takes the mean where up to 5 %
        of a column is missing, and regression elsewhere. No filled value lies beyond the values
        seen in `fit`.
    scale : {"z-score", "min-max", "none"}
    seed : int
    """

    def __init__(self, impute: str = "median", scale: str = "z-score", seed: int = 0) -> None:
        self.impute = impute
        self.scale = scale
        self.seed = seed

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn from the inputs. `y` is ignored."""
        check_choice("imputer", self.impute, IMPUTERS)
        check_choice("scaler", self.scale, SCALERS)
        known = np.array(X, dtype=float)
        gaps = np.isnan(known).mean(axis=0)
        self.empty_ = gaps == 1
        known[:, self.empty_] = 0
        self.low_, self.high_ = np.nanmin(known, axis=0), np.nanmax(known, axis=0)
        self.by_mean_ = (gaps <= FEW_GAPS) & (self.impute == "paper1")
        # Distances and networks need columns of one size, whatever scaling follows.
        self.standard_ = StandardScaler().fit(known)
        self.imputer_ = self._imputer()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if self.imputer_ is not None:
                self.imputer_.fit(self._standardised(known))
        scaler = {"z-score": StandardScaler, "min-max": MinMaxScaler}.get(self.scale)
        self.scaler_ = scaler().fit(self.fill(known)) if scaler else None
        return self

    def fill(self, X: ArrayLike) -> Floats:
        """Return the inputs in their own units, with the gaps filled."""
        known = np.array(X, dtype=float)
        known[:, self.empty_] = 0
        gaps = np.isnan(known)
        rows = gaps.any(axis=1)
        if self.imputer_ is not None and rows.any():
            guesses = self.imputer_.transform(self._standardised(known[rows]))
            guesses = np.clip(self.standard_.inverse_transform(guesses), self.low_, self.high_)
            known[gaps] = guesses[gaps[rows]]
        return known

    def transform(self, X: ArrayLike) -> Floats:
        """Return the inputs filled and scaled."""
        filled = self.fill(X)
        return self.scaler_.transform(filled) if self.scaler_ else filled

    def _standardised(self, known: Floats) -> Floats:
        standard = self.standard_.transform(known)
        return np.where(np.isnan(standard) & self.by_mean_, 0, standard)

    def _imputer(self) -> Any:
        if self.impute == "none":
            return None
        if self.impute in ("mean", "median"):
            return SimpleImputer(strategy=self.impute)
        if self.impute == "knn":
            return KNNImputer()
        try:
            from sklearn.impute import IterativeImputer
        except ImportError:  # experimental before scikit-learn 1.10
            from sklearn.experimental import enable_iterative_imputer  # noqa: F401
            from sklearn.impute import IterativeImputer
        from sklearn.neural_network import MLPRegressor

        if self.impute != "neural":
            return IterativeImputer(skip_complete=True, random_state=self.seed)
        network = MLPRegressor(
            hidden_layer_sizes=10, solver="lbfgs", alpha=1.0, max_iter=100, random_state=self.seed
        )
        return IterativeImputer(network, max_iter=2, skip_complete=True, random_state=self.seed)
