"""What an inspection found: cores or carbonation depths, as one table for a forecast."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...kb.arrays import floats
from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument, counted, first_few, for_terminal
from ...kb.reading.tables import Table
from ...kb.reading.units import YEAR_DAYS
from ...kb.text import plain
from ..lab.profiles import FIELD, fit_profiles, read_profiles
from .carbonation import LEAST_DEPTH_MM
from .fib34 import MM2_PER_YEAR
from .surveys import CARBONATION, read_survey

#: What a structure may be divided by.
PARTS = ("zone", "element")


class Inspection(NamedTuple):
    """The measurements of one mechanism, and what is doubtful about them.

    `cores` has a row for each core or reading: its ``name``, ``zone``, ``element``, ``age_years``
    and ``spread_mm2``, which is D·t or the square of the carbonation depth. That is NaN for a core
    that gives no curve. `points` are the measured profiles, by the ``row`` of their core.
    """

    mechanism: str
    cores: pd.DataFrame
    points: pd.DataFrame
    notes: list[str]


def chloride_cores(
    source: Any,
    age_years: float | None,
    part: dict[str, str],
    binder_kg_m3: float | None,
    **reading: Any,
) -> Inspection:
    """Fit the profiles of a part of the structure, with their contents in % of binder."""
    read = read_profiles(source, **reading)
    profiles = read.profiles.assign(age_years=read.profiles["days"] / YEAR_DAYS)
    if (tests := profiles["method"].notna() & (profiles["method"] != FIELD)).any():
        raise MixlifeError(
            f"{profiles['profile'][tests].iloc[0]} is a laboratory test, which does not show what "
            "the structure has taken up." + for_terminal(" Fit it with `mixlife lab profile`.")
        )
    ages = _ages(profiles["age_years"], age_years)
    dated = replace(read, profiles=profiles.assign(days=ages * YEAR_DAYS, method=FIELD))
    fits = fit_profiles(dated)
    found = fits.results.rename(columns={"profile": "name", "location": "element"})
    found = within(found.assign(age_years=ages), part, "cores")
    # To go on without the worst core, because of a slip in one cell, would lengthen the life.
    if slips := [*profiles["cause"][found.index].dropna()]:
        raise MixlifeError(f"Correct the table first: {first_few(slips, 5, '; ')}.")
    factor, notes = _to_binder(found["basis"], binder_kg_m3, fits.density_kg_m3, reading)
    cores = found[["name", *PARTS, "age_years", "diffusion"]].assign(
        surface_chloride_pct=found["surface_chloride"] * factor,
        initial_chloride_pct=found["initial_chloride"] * factor,
        spread_mm2=found["diffusion"] * MM2_PER_YEAR * found["age_years"],
        left_out=found["cause"],
    )
    points = fits.points.assign(
        chloride_pct=fits.points["chloride"] * fits.points["row"].map(factor)
    )
    if found["mix"].nunique() > 1:
        notes.append(f"The cores are of {found['mix'].nunique()} mixes, which are pooled")
    if reading["initial_chloride"] is None and profiles["initial_chloride"].isna().any():
        notes.append(
            "The concrete is taken to have held no chloride when it was cast (unconfirmed). "
            f"{argument('initial_chloride')} gives its content"
        )
    warned = found.assign(warning=found["warnings"].str.split("; ")).explode("warning")
    for warning, names in warned[warned["warning"] != ""].groupby("warning")["name"]:
        notes.append(f"In {first_few(names)}, {warning}")
    return Inspection("chloride", cores, points.dropna(subset="chloride_pct"), notes)


def carbonation_depths(
    tables: list[Table], age_years: float | None, part: dict[str, str]
) -> Inspection:
    """Read the carbonation depths of a part of the structure."""
    found = read_survey(tables, CARBONATION)
    numbers = pd.Series(range(1, len(found) + 1)).astype(str)
    found = found.assign(
        name=found["name"].where(found["name"].notna(), numbers),
        age_years=_ages(found["age_years"], age_years),
        spread_mm2=found["depth_mm"].clip(lower=LEAST_DEPTH_MM) ** 2,
    )
    found = within(found, part, "depths")
    notes = bound_notes(found, "carbonation depth")
    if (found["depth_mm"] < LEAST_DEPTH_MM).any():
        notes.append(f"A depth under {LEAST_DEPTH_MM:g} mm counts as {LEAST_DEPTH_MM:g} mm")
    cores = found[["name", *PARTS, "age_years", "depth_mm", "spread_mm2"]]
    return Inspection("carbonation", cores, pd.DataFrame(), notes)


def within(rows: pd.DataFrame, part: dict[str, str], what: str) -> pd.DataFrame:
    """Return the rows of one zone, one element or both, refusing a name that none of them has."""
    for column, name in part.items():
        known = [*rows[column].dropna().unique()] or [*rows[[*PARTS]].stack().dropna().unique()]
        rows = rows[of_part(rows, column, name)]
        if rows.empty:
            advice = f"Choose from: {first_few(known, 20)}."
            advice = advice if known else f"They need a column headed {column.capitalize()}."
            raise MixlifeError(f"None of the {what} is of the {column} '{name}'. {advice}")
    return rows


def of_part(rows: pd.DataFrame, column: str, name: str) -> pd.Series:
    """Mark a part's rows. "Splash zone" is "splash", and a zone may be listed as an element."""
    marks = (
        rows[each].map(_part_name, na_action="ignore") == _part_name(name)
        for each in (column, *PARTS)
    )
    return next((mark for mark in marks if mark.any()), pd.Series(False, rows.index))


def _part_name(label: str) -> str:
    return " ".join(re.findall(r"\w+", re.sub(r"zone\b|\barea\b", "", plain(label)))) or label


def bound_notes(survey: pd.DataFrame, noun: str) -> list[str]:
    """Say so if some readings of a survey are only bounds."""
    count = int(survey["bound"].sum())
    text = f"The bound itself is used for {counted(count, noun)} given with < or >"
    return [text] if count else []


def _ages(stated: pd.Series, age_years: float | None) -> pd.Series:
    """Return the structure's age at each measurement: as the table has it, or else today's."""
    ages = stated.fillna(np.nan if age_years is None else age_years)
    if ages.isna().any():
        raise MixlifeError(
            f"The structure's age is not stated for every measurement. Give "
            f"{argument('age_years')} in years, or a column 'Age (years)'."
        )
    for age in (ages.min(), ages.max()):
        checked_number("The structure's age at a measurement", age, 1, 300, "years")
    return ages


def _to_binder(
    bases: pd.Series, binder_kg_m3: float | None, density_kg_m3: float, reading: dict[str, Any]
) -> tuple[pd.Series, list[str]]:
    """Return the factor that turns each core's contents into % of binder, and notes on it."""
    factor, of_concrete = pd.Series(1.0, bases.index), bases == "concrete"
    notes = ["Contents in % of cement are taken as % of binder"] if "cement" in {*bases} else []
    if not of_concrete.any():
        return factor, notes
    if binder_kg_m3 is None:
        raise MixlifeError(
            "The contents are shares of the concrete, and the critical content is one of the "
            f"binder. Give the binder content in kg/m³, as {argument('binder_kg_m3', 350)}."
        )
    factor[of_concrete] = density_kg_m3 / binder_kg_m3
    assumed = "" if reading["density_kg_m3"] else f" (unconfirmed: {argument('density_kg_m3')})"
    notes.append(
        f"Contents are turned into % of binder for {binder_kg_m3:.0f} kg of binder in a cubic "
        f"metre that weighs {density_kg_m3:,g} kg{assumed}"
    )
    return factor, notes


def measured_at(inspection: Inspection, depth_mm: float) -> pd.Series:
    """Return each core's content at a depth between its slices, interpolated in logarithms."""

    means = inspection.points.groupby(["row", "depth_mm"], as_index=False)["chloride_pct"].mean()
    depths, contents = floats(means, "depth_mm"), np.log(floats(means, "chloride_pct").clip(1e-9))
    found = {
        row: np.exp(np.interp(depth_mm, depths[own], contents[own], np.nan, np.nan))
        for row, own in means.groupby("row").indices.items()
    }
    return pd.Series(found, index=inspection.cores.index, dtype=float)


def deepest_contents(inspection: Inspection) -> pd.Series:
    """Return the chloride in each core's deepest slice; NaN for carbonation depths."""
    if inspection.points.empty:
        return pd.Series(np.nan, inspection.cores.index)
    by_core = inspection.points.sort_values("depth_mm").groupby("row")["chloride_pct"]
    return by_core.last().reindex(inspection.cores.index)
