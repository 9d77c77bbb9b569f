from .comparison import Evaluation as Evaluation
from .comparison import evaluate as evaluate
from .comparison import folds as folds
from .comparison import groups_of as groups_of
from .comparison import strictest_split as strictest_split
from .scores import metrics as metrics
from .scores import rank_scores as rank_scores
