"""Dividing records into training and test parts, so that no study or mix lies on both sides."""

import numpy as np
import pandas as pd

from ...kb.arrays import Integers, Mask
from ...kb.checks import check_choice
from ...kb.messages import MixlifeError
from ...kb.vocabulary import MIX_QUANTITIES, MIX_TEXT

Fold = tuple[Integers, Integers]

#: From the hardest test to the easiest, each with the plural of what it holds out.
SPLITS = {"study": "studies", "mix": "mixes", "row": "rows"}


def groups_of(records: pd.DataFrame, split: str = "study") -> Integers:
    """Give each record the number, from 0, of the group that a split keeps together.

    Any frame serves that has a ``study`` column and some columns that describe the mix. The split
    by mix keeps together all of a study's mixes of one composition, whatever they are called, since
    a model would recognise one from another. Where a collection names no studies, these
    compositions stand in for them.
    """
    check_choice("split", split, SPLITS)
    if split == "row" or records.empty:
        return np.arange(len(records))
    studies = _numbered(records, ["study"])
    named = has_study(records)
    if split == "study" and named.all():
        return studies
    described = [c for c in MIX_QUANTITIES if c in records and records[c].notna().any()]
    compositions = _numbered(records, ["study", *MIX_TEXT, *(described or ["mix_key", "mix"])])
    if split == "mix":
        return compositions
    either = np.where(named, studies, len(records) + compositions)
    return np.unique(either, return_inverse=True)[1]


def strictest_split(records: pd.DataFrame, k: int = 5) -> str:
    """Name the hardest split for which the records hold `k` groups."""
    for split in ("study", "mix") if has_study(records).any() else ("mix",):
        if groups_of(records, split).max(initial=-1) + 1 >= k:
            return split
    return "row"


def folds(
    records: pd.DataFrame,
    split: str = "study",
    k: int = 5,
    seed: int = 0,
    *,
    holdout: float | None = None,
) -> list[Fold]:
    """Deal whole groups into folds, at random.

    Parameters
    ----------
    records : DataFrame
        Any frame with a ``study`` column, and some columns that describe the mix.
    split : {"study", "mix", "row"}
    k : int
        Number of folds.
    seed : int
    holdout : float, optional
        Make one fold instead, whose test part holds about this share of the records.

    Returns
    -------
    list of (train, test)
        Positions in `records`. The list also serves as scikit-learn's ``cv``.
    """
    from sklearn.model_selection import GroupKFold

    if holdout is not None and not 0 < holdout < 1:
        raise MixlifeError(f"The share held out must lie between 0 and 1, not {holdout:g}.")
    if k < 2:
        raise MixlifeError(f"A split needs at least 2 folds, not {k}.")
    groups = groups_of(records, split)
    sizes = np.bincount(groups)
    needed = 2 if holdout else k
    if len(sizes) < needed:
        advice = {"study": "Split by mix", "mix": "Split by row", "row": "Add records"}[split]
        raise MixlifeError(
            f"Too few records for this split: it needs {needed} {SPLITS[split]}, and they hold "
            f"{len(sizes)}. {advice}{', or use fewer folds' if len(sizes) > 1 else ''}."
        )
    if not holdout:
        return list(GroupKFold(k, shuffle=True, random_state=seed).split(groups, groups=groups))
    # GroupShuffleSplit would hold out a share of the groups, which differ greatly in size.
    order = np.random.RandomState(seed).permutation(len(sizes))
    reached = np.cumsum(sizes[order])[:-1]
    test = np.isin(groups, order[: np.abs(reached - holdout * len(groups)).argmin() + 1])
    return [(np.flatnonzero(~test), np.flatnonzero(test))]


def has_study(records: pd.DataFrame) -> Mask:
    """Tell which records name their study."""
    if "has_study" in records:
        return records["has_study"].to_numpy(dtype=bool)
    return np.full(len(records), "study" in records)


def _numbered(records: pd.DataFrame, columns: list[str]) -> Integers:
    present = [column for column in columns if column in records]
    if not present:
        return np.arange(len(records))
    return records.groupby(present, dropna=False, observed=True).ngroup().to_numpy(dtype=np.intp)
