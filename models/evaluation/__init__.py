"""Scores on records that a model never saw."""

from ..estimators.splits import folds as folds
from ..estimators.splits import groups_of as groups_of
from ..estimators.splits import strictest_split as strictest_split
from .comparison import Evaluation as Evaluation
from .comparison import evaluate as evaluate
from .scores import metrics as metrics
from .scores import rank_scores as rank_scores
