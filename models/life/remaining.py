"""The remaining life of a standing structure, from its cores or its carbonation depths."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ...kb.arrays import Floats, floats
from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument, counted, first_few
from ...kb.paths import PathLike
from ...kb.reading import MappingLike
from ...kb.reading.tables import Table
from ...kb.text import plain
from ..lab.profile_layout import source_grids
from ..wording import HORIZON_YEARS, years_text
from .forecast import RANGE, Forecast
from .inspection import (
    PARTS,
    Inspection,
    bound_notes,
    carbonation_depths,
    chloride_cores,
    deepest_contents,
    measured_at,
    of_part,
)
from .project import Project
from .quantities import quantity
from .reliability import beta_of, qualifiers
from .surveys import CARBONATION, COVER, depth_columns, names, read_survey, tables_of

#: The curve runs this many years beyond today.
YEARS_AHEAD = 100
_LEVELS = ("remaining_years", "remaining_low", "remaining_median", "remaining_high")
_AHEAD = np.append(0, np.geomspace(0.1, HORIZON_YEARS, 120))
#: Surface contents, or carbonation depths, that differ by more than this factor suggest zones.
_APART = 3
_MOST_PARTS, _FEW_READINGS = 20, 10


@dataclass(frozen=True, kw_only=True, repr=False)
class RemainingLife:
    """How near the steel of a standing structure is to depassivation.

    A probability holds for a spot that is picked at random.

    Attributes
    ----------
    pf_now, beta_now : float
        The probability that corrosion has begun by today, and its reliability index.
    remaining_years : float
        Years from today until the index falls to `target_beta`; 0 if it has done so.
    remaining_low, remaining_median, remaining_high : float
        Years from today until the probability is 5, 50 and 95 %.
    remaining_years_qualifier, remaining_low_qualifier, … : str or None
        ">" where that figure is only a bound, since none is given beyond 500 years.
    mechanism : str
        "chloride" or "carbonation".
    age_years, cover_mm, cover_sd_mm : float
        The structure's age today, and the cover that was used.
    critical_chloride_pct : float or None
        The mean critical content, % of binder; None for carbonation.
    curve : DataFrame
        For each year: ``age_years``, ``pf``, ``beta``, and the chloride at the mean cover in % of
        binder. ``chloride_pct`` is the mean of the cores and ``chloride_highest_pct`` the highest;
        ``chloride_low_pct`` and ``chloride_high_pct`` bound 90 % of the structure. For carbonation
        they are ``depth_mm``, ``depth_highest_mm``, ``depth_low_mm`` and ``depth_high_mm``.
    cores : DataFrame
        Each core with its fit, or each carbonation depth.
    parts : DataFrame
        Where zones or elements are pooled, the answer for each of them alone, the worst first.
    assumptions : DataFrame
        Each assumption with its value, its source and whether it is confirmed.
    notes : list of str
        What is doubtful or unconfirmed.
    """

    pf_now: float
    remaining_years: float
    remaining_low: float
    remaining_median: float
    remaining_high: float
    remaining_years_qualifier: str | None
    remaining_low_qualifier: str | None
    remaining_median_qualifier: str | None
    remaining_high_qualifier: str | None
    beta_now: float
    target_beta: float
    mechanism: str
    age_years: float
    cover_mm: float
    cover_sd_mm: float
    critical_chloride_pct: float | None
    notes: list[str]
    cores: pd.DataFrame
    parts: pd.DataFrame
    curve: pd.DataFrame
    assumptions: pd.DataFrame

    def __repr__(self) -> str:
        low, high = years_text(self.remaining_low), years_text(self.remaining_high)
        lines = [
            f"RemainingLife: pf {self.pf_now:.3g} at {self.age_years:g} years, {self.mechanism}",
            f"Years left at β {self.target_beta:g}: {years_text(self.remaining_years)}; "
            f"90 % range {low} to {high}",
        ]
        return "\n  ".join(lines + self.notes)


def remaining_life(
    source: Any,
    project: Project | PathLike | None = None,
    *,
    binder_kg_m3: float | str | None = None,
    age_years: float | None = None,
    cover_survey: Any = None,
    zone: str | None = None,
    element: str | None = None,
    carbonation: bool = False,
    initial_chloride: float | None = None,
    density_kg_m3: float | None = None,
    mapping: MappingLike | None = None,
    encoding: str | None = None,
    **settings: Any,
) -> RemainingLife:
    """Return the chance that corrosion has begun in a structure, and the years that it has left.

    Parameters
    ----------
    source : path, DataFrame, dict or list of dicts
        Chloride profiles from cores, as `read_profiles` takes them, or carbonation depths.
    project : Project or path, optional
        The cover and the assumptions.
    binder_kg_m3 : float or str, optional
        The binder content, or a text such as "611 lb/yd3". It is needed unless the contents are in
        % of binder.
    age_years : float, optional
        The structure's age today; by default that at its last measurement. A measurement that
        states no age is from today.
    cover_survey : path, DataFrame or dict, optional
        Readings of the cover, whose mean and sd replace the project's.
    zone, element : str, optional
        Use only the measurements of this part of the structure.
    carbonation : bool
        Use the carbonation depths of a file that also holds profiles.
    initial_chloride, density_kg_m3, mapping, encoding : optional
        As for `read_profiles`.
    **settings
        For the project, such as ``cover_mm``, ``cover_sd_mm`` and ``future_ageing``.

    Notes
    -----
    **The cores** may be in any layout and unit that ``read_profiles`` takes. Laboratory tests, and
    cells that cannot be read, are refused. Contents in % of concrete are multiplied by the density
    and divided by the binder content. The project's temperature, zone, and surface and initial
    chloride are not used.

    Each core is fitted as by ``fit_profiles``. Depths count from the surface, so there is no
    separate convection depth. A core of an earlier age ti is brought to today's age t1 as D · (ti /
    t1)^a, where a is ``future_ageing``. A year has 365 days, so 10⁻¹² m²/s is 31.536 mm²/year. The
    initial chloride C0 is the mean of the cores'.

    A core that fits no curve is left out, unless even its deepest slice is over the mean critical
    content. In that case corrosion is taken to have begun on its share of the surface.

    **The cover** is normal, and counts as 0 where it is negative. A survey has its readings under a
    header such as "Cover (mm)" or "Cover (in)", or under several, such as "Cover 1 (mm)" and "Cover
    2 (mm)". Their mean and sample sd are used. A nominal cover, and rows of means and sds, are
    passed over. A reading such as ">80" counts as 80, and is flagged.

    **Carbonation depths** each count as one spot, and vary lognormally as D does. A depth counts as
    at least 0.5 mm, and at least half the median. Each grows from its own age ti as x · (t /
    ti)^((1 − a) / 2), and corrosion has begun where it is over the cover.

    **Parts.** Up to 20 zones or elements get an answer of their own. ``zone`` and ``element`` also
    choose among the cover readings, if the survey has the same names. The same happens when all the
    cores lie in one part. If the file names no parts, a note warns where the surface contents, or
    the carbonation depths, differ by more than a factor of 3.

    **The forecast** of the mean and the highest chloride carries each core's own curve forward, and
    never lies under what was measured. If a core's slices show more at the mean cover than its
    curve does, the measured content stands until the curve passes it. Between slices, the content
    is interpolated in logarithms. The chance rests on the curves alone, so a note flags a core that
    lies well above its curve, and one that gives no curve. The 90 % range of the chloride is for a
    spot that has the mean cover and was not cored.

    The probabilities are integrated, and not sampled. They agree with an independent Monte Carlo
    within 0.003.
    """
    project = Project.read(project, **settings)
    typed = [name for name in ("cover_mm", "cover_sd_mm") if settings.get(name) is not None]
    if (cover_survey is None and project.cover_mm is None) or (cover_survey is not None and typed):
        raise MixlifeError(
            ("The cover is missing" if cover_survey is None else "The cover is given twice")
            + f". Give it in one way: its mean as {argument('cover_mm')} with "
            f"{argument('cover_sd_mm')}, or a file of readings as {argument('cover_survey')}."
        )
    if age_years is not None:
        age_years = checked_number("The structure's age", age_years, 1, 300, "years")
    part = {key: name for key, name in zip(PARTS, (zone, element), strict=True) if name}
    grids = source_grids(source, encoding)
    tables = tables_of(grids)
    if carbonation or (names(tables, CARBONATION) and not names(tables, "chloride")):
        found = carbonation_depths(tables, age_years, part)
    else:
        reading = {"initial_chloride": initial_chloride, "density_kg_m3": density_kg_m3}
        binder = None if binder_kg_m3 is None else _binder(binder_kg_m3, tables)
        found = chloride_cores(grids, age_years, part, binder, mapping=mapping, **reading)
        if any(depth_columns(table, CARBONATION) for table in tables):
            found.notes.append(f"For the file's carbonation depths, give {argument('carbonation')}")
    survey = None
    if cover_survey is not None:
        survey = read_survey(tables_of(source_grids(cover_survey, encoding)), COVER)
    return _assess(found, project, age_years, survey, part)


def _binder(given: float | str, tables: list[Table]) -> float:
    """Beside contents in pounds, a high binder content is likely to be in pounds too."""
    binder = quantity("The binder content", given, 150, 900, "kg/m³")
    headers = plain(" ".join(column.text for table in tables for column in table.columns))
    if not isinstance(given, str) and binder > 450 and re.search(r"\b(lbs?|pcy)\b", headers):
        either = (argument("binder_kg_m3", f"{binder:g} {unit}") for unit in ("lb/yd3", "kg/m3"))
        raise MixlifeError(f"The table is in pounds, so give the unit: {' or '.join(either)}.")
    return binder


def _today(cores: pd.DataFrame, age_years: float | None) -> float:
    latest = float(cores["age_years"].max())
    if age_years is not None and age_years < 0.99 * latest:
        raise MixlifeError(
            f"{argument('age_years')} is the structure's age today, so it cannot be {age_years:g} "
            f"years: the table has a measurement at {latest:g} years."
        )
    return max(latest, age_years or 0)


def _assess(
    found: Inspection,
    given: Project,
    age_years: float | None,
    survey: pd.DataFrame | None,
    part: dict[str, str],
) -> RemainingLife:
    cores, usable = found.cores, found.cores.dropna(subset="spread_mm2")
    deepest = deepest_contents(found)
    soaked = cores["spread_mm2"].isna() & (deepest > given.value("critical_chloride_pct"))
    unfitted = cores[cores["spread_mm2"].isna() & ~soaked]
    left_out = [f"{core.name} ({core.left_out})" for core in unfitted.itertuples()]
    through = []
    if soaked.any():
        through.append(
            f"Corrosion is taken to have begun at {first_few(cores['name'][soaked])}: no curve "
            "fits, and even the deepest slice is over the mean critical content"
        )
        cores = cores.assign(left_out=cores["left_out"].mask(soaked))
    if usable.empty:
        causes = first_few(left_out + through)
        raise MixlifeError(f"No core gives a curve to go on from: {causes}.")
    counting = cores.assign(soaked=soaked).drop(unfitted.index)
    if survey is not None:  # of a survey of several parts, that of the cores counts
        several = survey[[*PARTS]].nunique().max() > 1
        shared = (c for c in PARTS if cores[c].nunique() == 1 and several)
        part = {column: cores[column].dropna().iloc[0] for column in shared} | part
    project, cover_notes = _with_cover(given, survey, part)
    age = _today(cores, age_years)
    forecast = Forecast(counting, project, age)
    years = age + np.arange(YEARS_AHEAD + 1.0)
    pf, each = forecast.pf(years), pd.DataFrame(forecast.of_each(years), columns=usable.index)
    parts, notes = _parts(counting, given, age_years, survey, part)
    if (earliest := cores["age_years"].min()) < 0.99 * age:
        notes.append(
            f"Measurements from the age of {earliest:.3g} on are carried to {age:.3g} years"
        )
    notes += through
    if left_out:
        notes.append(f"The chance may be higher, as it leaves out {first_few(left_out)}")
    if chloride := found.mechanism == "chloride":
        measured = measured_at(found, project.site("cover_mm")).fillna(deepest[soaked])
        cores = cores.assign(measured_at_steel_pct=measured, fitted_at_steel_pct=each.iloc[0])
        notes += _steel_notes(cores, project)
        # Chloride does not leave, so what was measured stands wherever a curve lies under it.
        each = np.fmax(each.reindex(columns=cores.index), measured.to_numpy())
    name, unit = ("chloride", "pct") if chloride else ("depth", "mm")
    low, high = forecast.range(years).T
    levels = {"": each.mean(axis=1), "_highest": each.max(axis=1), "_low": low, "_high": high}
    curve = {"age_years": years, "pf": pf, "beta": beta_of(pf)}
    curve |= {f"{name}{level}_{unit}": values for level, values in levels.items()}
    assumptions = _assumptions(project, found.mechanism, surveyed=survey is not None)
    if len(usable) - 1 < project.value("prior_weight"):
        notes.append(
            f"With only {counted(len(usable), 'core' if chloride else 'depth')}, the range rests "
            "mostly on an assumed scatter. More of them would show this structure's own"
        )
    notes += [*cover_notes, *found.notes]
    if doubtful := [*assumptions["assumption"][~assumptions["confirmed"]]]:
        notes.append(f"Unconfirmed: {'; '.join(doubtful)}")
    answer = _answer(forecast)
    answer |= {f"{key}_qualifier": _bound(answer[key]) for key in answer if key != "pf_now"}
    return RemainingLife(
        **answer,
        beta_now=float(beta_of(pf[0])),
        target_beta=project.value("target_beta"),
        mechanism=found.mechanism,
        age_years=age,
        cover_mm=project.site("cover_mm"),
        cover_sd_mm=project.value("cover_sd_mm"),
        critical_chloride_pct=project.value("critical_chloride_pct") if chloride else None,
        notes=notes,
        cores=cores.drop(columns="spread_mm2").reset_index(drop=True),
        parts=parts,
        curve=pd.DataFrame(curve),
        assumptions=assumptions,
    )


def _answer(forecast: Forecast) -> dict[str, Any]:
    """Return today's probability, and the years until it reaches each level."""
    pf: Floats = forecast.pf(forecast.age_years + _AHEAD)
    allowed = ndtr(-forecast.project.value("target_beta"))
    years = np.interp([allowed, RANGE[0], 0.5, RANGE[1]], pf, _AHEAD).tolist()
    return {"pf_now": float(pf[0]), **dict(zip(_LEVELS, years, strict=True))}


def _bound(years: float) -> str | None:
    return qualifiers("life", np.array(years)).item() if years else None


def _with_cover(
    project: Project, survey: pd.DataFrame | None, part: dict[str, str]
) -> tuple[Project, list[str]]:
    """Return the project with the cover of a part, or of the whole if that was not surveyed."""
    if survey is None:
        return project, []
    notes = []
    for column, name in part.items():
        if (own := of_part(survey, column, name)).sum() > 1:
            survey = survey[own]
        else:
            notes.append(f"The cover is not that of {name} alone: no readings have that name")
    depths = floats(survey, "depth_mm")
    if len(depths) < 2:
        raise MixlifeError(f"One reading shows no scatter. Give it as {argument('cover_mm')}.")
    if len(depths) < _FEW_READINGS:
        notes.append(f"Only {len(depths)} readings give the cover, so its scatter may be larger")
    surveyed = Project.read(project, cover_mm=depths.mean(), cover_sd_mm=depths.std(ddof=1))
    return surveyed, notes + bound_notes(survey, "cover reading")


def _parts(
    cores: pd.DataFrame,
    project: Project,
    age_years: float | None,
    survey: pd.DataFrame | None,
    part: dict[str, str],
) -> tuple[pd.DataFrame, list[str]]:
    """Return the answer for each zone, or else each element, and a note if they are pooled."""
    for column in PARTS:
        groups = cores.groupby(cores[column].dropna().map(plain), sort=False)
        # Elements that have one core each are only the places of the cores.
        if groups.ngroups < 2 or (column == "element" and groups.ngroups == len(cores) > 3):
            continue
        rows, notes = [], []
        for _, own in groups if groups.ngroups <= _MOST_PARTS else ():
            name = own[column].iloc[0]
            covered, doubts = _with_cover(project, survey, part | {column: name})
            notes += [doubt for doubt in doubts if f" {name} " in doubt]
            age = _today(own, age_years)
            if own["spread_mm2"].isna().all():  # every core of this part is soaked
                answer = dict.fromkeys(_LEVELS, 0.0) | {"pf_now": 1.0}
            else:
                answer = _answer(Forecast(own, covered, age))
            rows.append({column: name, "count": len(own), **answer, "age_years": age})
        note = (
            f"{counted(groups.ngroups, column)} are pooled, which can hide the worst of them. "
            f"Judge each with {argument(column)}"
        )
        return pd.DataFrame(sorted(rows, key=lambda row: -row["pf_now"])), [note, *notes]
    chloride = "diffusion" in cores
    values = cores["surface_chloride_pct" if chloride else "depth_mm"]
    if values.max() <= _APART * values.min():
        return pd.DataFrame(), []
    note = (
        f"The {'surface contents' if chloride else 'depths'} run from {values.min():.3g} to "
        f"{values.max():.3g} {'% of binder' if chloride else 'mm'}, so different zones may be "
        f"pooled. Name them in a column Zone, and judge each with {argument('zone')}"
    )
    return pd.DataFrame(), [note]


def _steel_notes(cores: pd.DataFrame, project: Project) -> list[str]:
    """Say what the slices themselves show at the mean cover."""
    measured, critical = cores["measured_at_steel_pct"], project.value("critical_chloride_pct")
    rules = {
        "The chloride measured at the mean cover is over the mean critical content in": (
            measured > critical
        ),
        "The chance may be higher, as the chloride at the mean cover is well above the curve in": (
            measured > 1.25 * cores["fitted_at_steel_pct"] + 0.1 * critical
        ),
        "The mean cover lies outside the slices of": measured.isna(),
    }
    names = cores["name"]
    return [f"{text} {first_few(names[holds])}" for text, holds in rules.items() if holds.any()]


def _assumptions(project: Project, mechanism: str, surveyed: bool) -> pd.DataFrame:
    used = ["target_beta", "future_ageing", "prior_weight"]
    used += [] if surveyed else ["cover_sd_mm"]
    if mechanism == "chloride":
        used += ["critical_chloride_pct", "diffusion_ln_sd", "surface_ln_sd"]
    else:
        used.append("carbonation_ln_sd")
    listed = project.listed(["reliability", "chloride", "standing"])
    return listed[listed["name"].isin(used)].reset_index(drop=True)
