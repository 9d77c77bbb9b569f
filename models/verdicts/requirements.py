"""Checks of a required resistance class and a required strength."""

from math import isnan

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ...kb.scales import CLASS_AGE_DAYS, scale
from ..life.ingress import foreign_method
from ..life.project import Project, StrengthClass
from .evidence import MIGRATION_TEST, cross_check, softened
from .findings import REVISE, Finding, Verdict, floats, rows_of

#: A prediction fails a mix only where its chance of passing is below this.
HOPELESS = 0.05


def no_prediction(reasons: object, outside: bool) -> Finding:
    """Return the finding for a mix that has neither a Dnssm nor a usable prediction of it."""
    why = reasons if isinstance(reasons, str) and reasons else "no Dnssm can be predicted"
    return Finding(Verdict.CANNOT_TELL, "outside the data" if outside else why, MIGRATION_TEST)


def class_chances(mixes: pd.DataFrame, project: Project) -> pd.Series:
    """Return the chance that a new 28-day test of each mix is in the required class or better."""
    return ndtr(_ln(_class_limit(project) / mixes["dnssm"]) / floats(mixes, "dnssm_ln_sd"))


def check_class(mixes: pd.DataFrame, rivals: pd.DataFrame, project: Project) -> list[Finding]:
    """Check the class at 28 days. Dnssm falls with age, so other ages can decide too."""
    limit, wanted = _class_limit(project), f"{project.resistance_class} resistance"
    needed, scatter = project.value("probability"), scale("dnssm").scatter
    columns = (
        "measured_dnssm",
        "measured_age_days",
        "measured_method",
        "chance",
        "outside",
        "reasons",
    )
    findings = []
    for value, age, method, chance, outside, reasons in rows_of(
        mixes.assign(chance=class_chances(mixes, project)), *columns
    ):
        measured = f"Dnssm {value:.3g} at {age:g} d"
        note = f"{measured} is borderline for {wanted}" * (abs(value - limit) <= scatter * value)
        if value <= limit and age <= CLASS_AGE_DAYS[1]:
            finding = Finding(Verdict.MEETS, f"{measured} gives {wanted}", note=note)
        elif value > limit and age >= CLASS_AGE_DAYS[0]:
            action = "Repeat the test" if note else REVISE
            finding = Finding(Verdict.FAILS, f"{measured} is over {limit:g}", action, note)
        elif isnan(chance) or (outside and isnan(value)):
            finding = no_prediction(reasons, outside)
        else:
            finding = _by_chance(chance, needed, f"{wanted} at 28 d", MIGRATION_TEST)
        findings.append(softened(finding, foreign_method(method)))
    within, ages = rivals["value"] <= limit, rivals["age_days"]
    passes, fails = within & (ages <= CLASS_AGE_DAYS[1]), ~within & (ages >= CLASS_AGE_DAYS[0])
    return cross_check(findings, rivals, passes, fails)


def strength_chances(mixes: pd.DataFrame, project: Project, margin: bool = True) -> pd.Series:
    """Return the chance that each mix's mean strength clears the requirement and its margin."""
    required = project.least_strength
    mean: pd.Series | float | None = required if isinstance(required, float) else None
    if isinstance(required, StrengthClass):  # the records are mostly of cylinders
        mean = _shapes(mixes).map({"cube": required.cube}).fillna(required.cylinder).astype(float)
        mean += margin * project.value("strength_margin_mpa")
    return ndtr(_ln(mixes["strength"] / mean) / floats(mixes, "strength_ln_sd"))


def check_strength(mixes: pd.DataFrame, late: pd.DataFrame, project: Project) -> list[Finding]:
    """Check the 28-day strength. A class that only Table F.1 implies needs no proof.

    A mix that is still too weak at a `late` age was too weak at 28 days.
    """
    required, needed = project.least_strength, project.value("probability")
    margin, named = project.value("strength_margin_mpa"), project.strength is not None
    wanted = f"{required:g} MPa" if isinstance(required, float) else str(required)
    recalled = tuple(project.unconfirmed("strength")) * isinstance(required, StrengthClass)
    frame = mixes.assign(
        shape=_shapes(mixes),
        chance=strength_chances(mixes, project),
        bare=strength_chances(mixes, project, margin=False),
    )
    test, findings = "Strength at 28 d", []
    columns = ("strength", "strength_measured", "shape", "chance", "bare", "strength_outside")
    for mean, measured, shape, chance, bare, outside in rows_of(frame, *columns):
        if measured and isinstance(required, StrengthClass):
            finding = _mean_against_class(mean, shape, required, margin)
            if mean < required.cube + 1.5 * margin:  # else no usual margin would change it
                grade = ("Table F.1's cube grade",) * (not named and shape != "cylinder")
                finding = finding._replace(unconfirmed=recalled + grade)
        elif measured:
            said = f"mean {shape} strength {mean:.3g} MPa".replace("  ", " ")
            finding = Finding(Verdict.FAILS, f"{said} is under {wanted}", REVISE)
            if mean >= required:
                finding = Finding(Verdict.MEETS, note=f"{said} reaches {wanted}")
        elif not named and (outside or not bare < HOPELESS):
            finding = Finding(Verdict.MEETS, note=f"No 28-day strength shows {wanted}")
        elif outside or isnan(chance):
            finding = Finding(Verdict.CANNOT_TELL, "its strength is outside the data", test)
        else:
            finding = _by_chance(chance, needed, wanted, test, can_fail=named and bare < HOPELESS)
            finding = finding._replace(unconfirmed=recalled)
        findings.append(finding)
    late = late[late["value"].notna() & ~mixes["strength_measured"].astype(bool)]
    for number, mean, age, shape in late.assign(specimen=_shapes(late)).itertuples():
        least = required
        if isinstance(required, StrengthClass):
            least = required.cube if shape == "cube" else required.cylinder
        if mean < least:
            reason = f"strength {mean:.3g} MPa is under {wanted} even at {age:g} d"
            findings[number] = Finding(Verdict.FAILS, reason, REVISE)
    return findings


def _mean_against_class(mean: float, shape: str, grade: StrengthClass, margin: float) -> Finding:
    """An unstated shape has to clear the cube grade, and fails only under the cylinder grade."""
    to_pass = grade.cylinder if shape == "cylinder" else grade.cube
    to_fail = grade.cube if shape == "cube" else grade.cylinder
    said = f"mean {shape} strength {mean:.3g} MPa" if shape else f"mean strength {mean:.3g} MPa"
    if mean < to_fail:
        return Finding(Verdict.FAILS, f"{said} is under {grade}", REVISE)
    if mean >= to_pass + margin:
        note = f"{shape or 'taken as cubes, its'} mean is {mean - to_pass:.3g} MPa over {grade}"
        return Finding(Verdict.MEETS, note=note)
    if not shape and mean >= to_fail + margin:
        reason = f"{said} is enough for {grade} only if on cylinders"
        return Finding(Verdict.CANNOT_TELL, reason, "Ask for the specimen shape")
    reason = f"{said} is less than {margin:g} over {grade}"
    return Finding(Verdict.CANNOT_TELL, reason, "Ask for the strength's conformity record")


def _by_chance(
    chance: float, needed: float, wanted: str, test: str, can_fail: bool = True
) -> Finding:
    # Rounded down, so that a chance just short of what is needed does not read as enough.
    said = f"{min(int(100 * chance), 99)} %" if chance >= 0.01 else "under 1 %"
    reason = f"{said} chance of {wanted}"
    if chance >= needed:
        return Finding(Verdict.PROMISING, reason, test)
    if chance < HOPELESS and can_fail:
        return Finding(Verdict.FAILS, reason, REVISE)
    return Finding(Verdict.CANNOT_TELL, f"{reason}, {100 * needed:g} % needed", test)


def _class_limit(project: Project) -> float:
    classes = scale("dnssm")
    return classes.limits[classes.names.index(str(project.resistance_class))]


def _shapes(mixes: pd.DataFrame) -> pd.Series:
    """Return "cube", "cylinder" or "" for each mix."""
    texts = [str(text).lower() for text in mixes["specimen"].tolist()]
    shapes = ["cube" if "cub" in text else "cylinder" if "cyl" in text else "" for text in texts]
    return pd.Series(shapes, index=mixes.index, dtype=object)


def _ln(ratios: pd.Series) -> pd.Series:
    return np.log(ratios.astype(float).clip(1e-9))
