"""Predictions for mixes: a value, a range and the reasons for it."""

from ..predictor.model import Model
from .cache import default_model, default_models
from .predicting import known_results, predict, rows_and_results

__all__ = [
    "Model",
    "default_model",
    "default_models",
    "known_results",
    "predict",
    "rows_and_results",
]
