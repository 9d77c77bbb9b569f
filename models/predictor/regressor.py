"""The default predictor behind scikit-learn's interface."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from ...kb.arrays import Floats
from .model import fit_model


class DefaultRegressor(RegressorMixin, BaseEstimator):
    """The default predictor as a scikit-learn estimator, for frames with the columns of `query`.

    A row whose ``study`` was in the training frame is predicted with that study's effect, and
    any other as from a new laboratory.

    Parameters
    ----------
    property : str

    Attributes
    ----------
    model_ : Model
    """

    def __init__(self, property: str = "dnssm") -> None:
        self.property = property

    def fit(self, frame: pd.DataFrame, y: ArrayLike) -> "DefaultRegressor":
        """Fit to `y`, in the property's own unit."""
        self.model_ = fit_model(self.property, _by_study(frame).assign(value=np.asarray(y, float)))
        return self

    def answers(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return all that `Model.predict` does."""
        return self.model_.predict(_by_study(frame))

    def predict(self, frame: pd.DataFrame) -> Floats:
        """Return the median prediction."""
        return self.answers(frame)["value"].to_numpy()

    def predict_interval(self, frame: pd.DataFrame) -> tuple[Floats, Floats]:
        """Return the ends of the 90 % range."""
        answers = self.answers(frame)
        return answers["low"].to_numpy(), answers["high"].to_numpy()


def _by_study(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(source=frame.get("study"))
