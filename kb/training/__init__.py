"""From records to numbers that a model can learn from. Names load on first use."""

import lazy_loader

IMPUTERS = ("none", "mean", "median", "knn", "regression", "neural", "paper1")
FILTERS = ("none", "plausible", "iqr", "robust-z", "isolation-forest", "paper2")
SCALERS = ("none", "min-max", "z-score")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
