"""The names of the imputers, filters and scalers. Reading them imports no library."""

from collections.abc import Collection

from ..messages import MixlifeError

IMPUTERS = ("none", "mean", "median", "knn", "regression", "neural", "paper1")
FILTERS = ("none", "plausible", "iqr", "robust-z", "isolation-forest", "paper2")
SCALERS = ("none", "min-max", "z-score")


def check_choice(kind: str, name: str, known: Collection[str]) -> None:
    """Refuse a name that is not one of `known`."""
    if name not in known:
        raise MixlifeError(f"No {kind} is called '{name}'. Choose from: {', '.join(known)}.")
