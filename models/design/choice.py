"""Choosing the trials among the candidates, and finding what stands in the way of a leaner one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from ...kb.vocabulary import ADDITIONS
from ..verdicts.findings import material_name

#: The wetter and the drier trial lie up to so many hundredths of w/b from the first.
_BRACKET, _LEAST_BRACKET = 4, 2
#: A trial's results need not show these, so the wetter trial must meet them too.
_OF_EVERY_TRIAL = ("limits", "carbonation")
#: A first trial has more binder, or a lower w/b, only if a requirement forces it.
ORDINARY_BINDER_KG_M3, ORDINARY_W_B = 420, 0.38
_MOST_MIXES = 6


@dataclass(frozen=True)
class Choice:
    """The candidates, and the rule that picks among them.

    Attributes
    ----------
    mixes : DataFrame
        Each recipe with its figures, its binder's shares, its ``family``, whether that is
        ``usual``, and whether it is ``sound``: inside the data, and not failed by `screen`.
    met : DataFrame
        Which of them meet each requirement.
    extra : float
        A mix may have this many times the binder of the leanest, if that saves carbon.
    plant_binder : float or None
        The most binder in the plant's own mixes, which is never too much.
    """

    mixes: pd.DataFrame
    met: pd.DataFrame
    extra: float
    plant_binder: float | None

    def wetter(self, column: pd.Series, missing: object) -> pd.Series:
        """Return for each mix the value of the least wet trial that could bracket it."""
        return column.groupby(self.mixes["family"]).shift(-_LEAST_BRACKET, fill_value=missing)

    @cached_property
    def able(self) -> pd.DataFrame:
        """`met` for a first trial, which must leave room for a wetter one."""
        both = [name for name in _OF_EVERY_TRIAL if name in self.met]
        return self.met.assign(**{n: self.met[n] & self.wetter(self.met[n], False) for n in both})

    @cached_property
    def _bracketed(self) -> pd.Series:
        drier = self.mixes.groupby("family").cumcount() > 0
        return drier & self.wetter(self.mixes["sound"], False) & self.mixes["sound"]

    def leanest(self, ignored: Iterable[str] = ()) -> pd.DataFrame:
        """Return each binder's leanest mix that meets the requirements, by rising carbon."""
        ignored = list(ignored)
        # `screen` fails a mix for a requirement, so that cannot count while one is ignored.
        fit = self.mixes["strength"].notna() if ignored else self._bracketed
        good = self.mixes[fit & self.able.drop(columns=ignored).all(axis=1)]
        best = good.sort_values(["binder_kg_m3", "w_b"]).drop_duplicates("family")
        return best.sort_values("co2_kg_m3", kind="stable")

    def shortlist(self, ignored: Iterable[str] = ()) -> pd.DataFrame:
        """Return those of `leanest` that buy no carbon with binder. The first is the first trial.

        A special binder counts only where no usual one gives an ordinary mix, and it saves much
        binder. At a plant it counts only where the plant's own materials cannot do it at all.
        """
        best = self.leanest(ignored)
        binder, usual = best["binder_kg_m3"], best["usual"]
        enough = ordinary(best[usual]).any() or binder[usual].min() <= self.extra * binder.min()
        if usual.any() and (enough or self.plant_binder):
            best = best[usual]
        most = max(self.extra * best["binder_kg_m3"].min(), self.plant_binder or 0)
        best = best[best["binder_kg_m3"] <= most]
        return best[ordinary(best)] if ordinary(best).any() else best

    def trials(self) -> pd.Series:
        """Return why each trial is listed, by its position: the first, its bracket, and others."""
        first = self.shortlist().iloc[0]
        at = int(str(first.name))
        permitted = self.met.filter(_OF_EVERY_TRIAL).all(axis=1) & self.mixes["sound"]
        kin = self.mixes.index[permitted & (self.mixes["family"] == first["family"])]
        kin = kin[np.abs(kin - at) <= _BRACKET]
        labels = {at: "first trial"}
        labels.setdefault(kin.max(), "wetter")
        labels.setdefault(kin.min(), "drier")
        others = self.leanest()
        lean = others["binder_kg_m3"] <= self.extra * first["binder_kg_m3"]
        others = others[lean & others["usual"]]
        cost = others["cost_per_m3"]
        kinds = {"the cheapest": (cost == cost.min()) & (cost < first["cost_per_m3"])}
        kinds["less carbon, with more binder"] = others["co2_kg_m3"] < first["co2_kg_m3"]
        for name in ADDITIONS:
            if first[f"{name}_pct"]:
                kinds[f"with no {material_name(name)}"] = others[f"{name}_pct"] == 0
        kinds["with another cement"] = others["cement_type"] != first["cement_type"]
        kinds["with no additions"] = others["cement_pct"] > 99.9
        for label, fits in kinds.items():
            if fits.any():
                labels.setdefault(fits.idxmax(), label)
        return pd.Series(labels, name="trade_off").head(_MOST_MIXES)

    def governing(self) -> list[str]:
        """Return the requirements that keep the first trial from being any leaner."""
        at = self.shortlist().index[0]
        if self.mixes["family"].get(at + _LEAST_BRACKET + 1) != self.mixes["family"][at]:
            return []  # no wetter mix was tried
        if self.mixes["binder_kg_m3"][at + 1] >= self.mixes["binder_kg_m3"][at]:
            return ["limits"]  # the least cement content
        return [name for name in self.able if not self.able[name][at + 1]]

    def obstacles(self) -> list[str]:
        """Return the fewest requirements that stand in the way of an ordinary first trial."""
        for count in range(len(self.met.columns) + 1):
            for ignored in combinations(self.met, count):
                if ordinary(self.shortlist(ignored)).any():
                    return list(ignored)
        return []


def ordinary(mixes: pd.DataFrame) -> pd.Series:
    """Say which mixes have no more binder, and no lower a w/b, than plants commonly batch."""
    lean = mixes["binder_kg_m3"] <= ORDINARY_BINDER_KG_M3
    return lean & (mixes["w_b"] >= ORDINARY_W_B)
