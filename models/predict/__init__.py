"""Predictions for mixes: a value, a range and the reasons for it."""

from ..predictor.model import Model
from .cache import default_model, default_models
from .predicting import predict

__all__ = ["Model", "default_model", "default_models", "predict"]
