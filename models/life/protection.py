"""What other bars and a corrosion inhibitor do for a mix: Life-365's figures, as recalled."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Integers, Mask, Objects, first_of, floats, is_filled, texts
from ...kb.paths import constants
from ..reasons import Reason
from .assumptions import RandomVariable, assumption_table
from .project import Project

BARS = ("black", "epoxy", "stainless")
NITRITE, AMINES = "calcium nitrite", "amines and esters"


@dataclass(frozen=True)
class Protection:
    """Each mix's bars and inhibitor, and their effects.

    Attributes
    ----------
    bar, inhibitor, dose_l_m3
        The mix's own, or else the project's. A kind that has no figures has no effect.
    threshold_pct
        The threshold that they give, % of concrete; 0 where they give none.
    critical_pct
        The mean critical chloride, % of binder, which is never under the project's.
    raised
        Whether it is over the project's.
    confirmed
        Whether the project set the figures that the threshold rests on.
    propagation_years
        From depassivation to the first repair.
    """

    bar: Objects
    inhibitor: Objects
    dose_l_m3: Floats
    threshold_pct: Floats
    critical_pct: Floats
    raised: Mask
    confirmed: Mask
    propagation_years: Floats

    def __getitem__(self, rows: Integers) -> "Protection":
        return Protection(*(column[rows] for column in vars(self).values()))

    def critical(self, mix: int, project: Project) -> RandomVariable:
        """Return the project's critical chloride, scaled as a whole to a mix's mean."""
        usual = project.variable("critical_chloride_pct")
        scale = float(self.critical_pct[mix]) / usual.mean
        moments = {name: getattr(usual, name) for name in ("mean", "sd", "low", "high")}
        return replace(usual, **{name: x and x * scale for name, x in moments.items()})

    def notes(self, mix: int) -> list[Reason]:
        """Say what a mix's bars and inhibitor were credited with, unless it has neither."""
        bar, kind, dose = self.bar[mix], self.inhibitor[mix], self.dose_l_m3[mix]
        notes, known = [], kind in (NITRITE, AMINES) and dose > 0
        if self.raised[mix]:
            by = Reason("dose", kind=kind, dose=dose) if bar != "stainless" else "stainless bars"
            code = "protected" if self.confirmed[mix] else "protected_unconfirmed"
            notes.append(Reason(code, by=by, critical=self.critical_pct[mix]))
        elif known:
            notes.append(Reason("inhibitor_no_gain", by=Reason("dose", kind=kind, dose=dose)))
        if not known and (kind or dose > 0):
            notes.append(Reason("inhibitor_unknown"))
        if bar == "epoxy":
            notes.append(Reason("epoxy_bars"))
        elif bar not in BARS:
            notes.append(Reason("bar_unknown", bar=bar))
        return notes

    def unused(self) -> list[str]:
        """Name the settings about bars and inhibitors on which none of these mixes rests."""
        kinds = {
            "inhibitor": self.dose_l_m3 > 0,
            "nitrite": self.inhibitor == NITRITE,
            "amines": self.inhibitor == AMINES,
            **{bar: self.bar == bar for bar in BARS[1:]},
        }
        absent = {kind for kind, rows in kinds.items() if not rows.any()}
        unused = [name for name in assumption_table() if absent & {*name.split("_")}]
        return unused + (["bar", "density_concrete"] if absent == {*kinds} else [])

    def unconfirmed(self, mix: int) -> list[str]:
        """Name the recalled figure that a mix's reliability rests on, if there is one."""
        if self.confirmed[mix] or not self.raised[mix]:
            return []
        by = "stainless bars" if self.bar[mix] == "stainless" else "the inhibitor"
        return [f"critical chloride with {by}"]


def protection_of(mixes: pd.DataFrame, project: Project) -> Protection:
    """Return the protection of some mixes. The better of the bars' and the inhibitor's counts."""
    figures = constants("life365")["protection"]
    bar = first_of(texts(mixes, "bar"), np.array(project.get("bar"), object))
    kind, dose = _inhibitors(mixes, project)
    doses = figures["nitrite_l_m3"]
    names = ["life365_threshold_pct", *(f"threshold_nitrite_{x}_pct" for x in doses)]
    by_dose = np.interp(np.nan_to_num(dose), [0, *doses], [*map(project.value, names)])
    recalled = np.interp(dose, [0, *doses], [not project.confirmed(name) for name in names]) > 0
    amines = (kind == AMINES) & (dose >= 0.98 * figures["amines_l_m3"])  # 1 gal/yd³ is 4.95
    thresholds = np.array(
        [
            ((kind == NITRITE) & (dose > 0)) * by_dose,
            amines * project.value("threshold_amines_pct"),
            (bar == "stainless") * project.value("threshold_stainless_pct"),
        ]
    )
    others = [project.confirmed(f"threshold_{name}_pct") for name in ("amines", "stainless")]
    confirmed = np.choose(thresholds.argmax(axis=0), [~recalled, *others])
    threshold = thresholds.max(axis=0)
    binder = np.nan_to_num(floats(mixes, "binder_kg_m3"), nan=figures["unstated_binder_kg_m3"])
    density = np.fmin(floats(mixes, "fresh_density_kg_m3"), project.value("density_concrete"))
    tenths = np.floor(10 * threshold * density / binder + 1e-9)  # so that mixes share their tables
    critical = np.where(tenths > 20, tenths - tenths % 2, tenths) / 10
    usual = project.value("critical_chloride_pct")
    propagation = np.full(len(mixes), project.value("life365_propagation_years"))
    for name in BARS[1:]:
        propagation[bar == name] = project.value(f"propagation_{name}_years")
    raised = critical > usual
    return Protection(
        bar, kind, dose, threshold, np.maximum(critical, usual), raised, confirmed, propagation
    )


def _inhibitors(mixes: pd.DataFrame, project: Project) -> tuple[Objects, Floats]:
    """The project's dose is never taken for an inhibitor of another kind."""
    usual = np.array(project.get("inhibitor"), object)
    kind = first_of(texts(mixes, "inhibitor"), usual)
    dose = np.where(kind == usual, project.value("inhibitor_l_m3"), np.nan)
    own = floats(mixes, "inhibitor_l_m3")
    dose = np.where(is_filled(own), own, dose)
    kind[dose == 0] = None
    return kind, dose
