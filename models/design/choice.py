"""Choosing the trials among the candidates, and finding what stands in the way of a leaner one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ...kb.vocabulary import ADDITIONS
from ..verdicts.findings import material_name

#: The wetter and the drier trial lie up to so many hundredths of w/b from the first.
_BRACKET, _LEAST_BRACKET = 4, 2
#: A trial's results need not show these, so the wetter trial must meet them too.
_OF_EVERY_TRIAL = ("limits", "binder", "scaling", "carbonation")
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

        A special binder counts only where the leanest usual mix is not ordinary, and has much more
        binder than it or than an ordinary one. At a plant it counts only where the plant's own
        materials cannot do it at all. Where no mix is ordinary, the leanest comes first.
        """
        best = self.leanest(ignored)
        binder, usual = best["binder_kg_m3"], best["usual"]
        near = self.extra * min(binder.min(), ORDINARY_BINDER_KG_M3)
        enough = ordinary(best[usual]).any() or binder[usual].min() <= near
        if usual.any() and (enough or self.plant_binder):
            best = best[usual]
        most = max(self.extra * best["binder_kg_m3"].min(), self.plant_binder or 0)
        best = best[best["binder_kg_m3"] <= most]
        if ordinary(best).any():
            return best[ordinary(best)]
        return best.sort_values("binder_kg_m3", kind="stable")

    @cached_property
    def first(self) -> "pd.Series[Any]":
        """The first trial."""
        return self.shortlist().iloc[0]

    def trials(self) -> pd.Series:
        """Return why each trial is listed, by its position: the first, its bracket, and others."""
        first = self.first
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
        at = int(str(self.first.name))
        if self.mixes["family"].get(at + _LEAST_BRACKET + 1) != self.mixes["family"][at]:
            return []  # no wetter mix was tried
        if self.mixes["binder_kg_m3"][at + 1] >= self.mixes["binder_kg_m3"][at]:
            return ["limits"]  # the least cement content
        return [name for name in self.able if not self.able[name][at + 1]]

    def forcing(self) -> list[str]:
        """Return the `governing` requirements, and those that alone rule out a leaner binder."""
        binder, governing = self.first["binder_kg_m3"], self.governing()
        leaner = [n for n in self.met if (self._without(n)["binder_kg_m3"] < binder).any()]
        return [name for name in self.met if name in (*governing, *leaner)] or self.obstacles

    def carbon_without(self, name: str) -> float:
        """Return the least carbon without a requirement, and with no more binder."""
        return float(min([self.first["co2_kg_m3"], *self._without(name)["co2_kg_m3"]]))

    def _without(self, name: str) -> pd.DataFrame:
        """Return the mixes, no richer than the first trial, of its binder or a usual one."""
        best = self.leanest([name])
        at_hand = best["usual"] | (best["family"] == self.first["family"])
        return best[at_hand & (best["binder_kg_m3"] <= self.first["binder_kg_m3"])]

    @cached_property
    def obstacles(self) -> list[str]:
        """The fewest requirements that stand in the way of an ordinary first trial."""
        for count in range(len(self.met.columns) + 1):
            for ignored in combinations(self.met, count):
                if ordinary(self.shortlist(ignored)).any():
                    return list(ignored)
        return []


def ordinary(mixes: pd.DataFrame) -> pd.Series:
    """Say which mixes have no more binder, and no lower a w/b, than plants commonly batch."""
    lean = mixes["binder_kg_m3"] <= ORDINARY_BINDER_KG_M3
    return lean & (mixes["w_b"] >= ORDINARY_W_B)
