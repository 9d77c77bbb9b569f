from .catalogue import CATALOGUE as CATALOGUE
from .clusters import ClusterFeatures as ClusterFeatures
from .kelm import KELM as KELM
from .selection import backward_selection as backward_selection
from .settings import Settings as Settings
