"""Hyperparameter search: six optimisers behind `tune`."""

from .objective import Fold
from .optimisers import METHODS, minimise
from .search import Search, Space, tune

__all__ = ["METHODS", "Fold", "Search", "Space", "minimise", "tune"]
