from .clusters import ClusterFeatures as ClusterFeatures
from .selection import backward_selection as backward_selection
