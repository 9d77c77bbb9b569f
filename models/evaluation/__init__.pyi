from .comparison import Evaluation as Evaluation
from .comparison import evaluate as evaluate
from .scores import metrics as metrics
from .scores import rank_scores as rank_scores
from .splits import folds as folds
from .splits import groups_of as groups_of
from .splits import strictest_split as strictest_split
