"""Scores on records that a model never saw."""

from ..estimators.splits import folds, groups_of, strictest_split
from .comparison import Evaluation, evaluate
from .scores import metrics, rank_scores

__all__ = [
    "Evaluation",
    "evaluate",
    "folds",
    "groups_of",
    "metrics",
    "rank_scores",
    "strictest_split",
]
