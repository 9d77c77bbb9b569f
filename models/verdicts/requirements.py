"""Checks of a required resistance class or Dnssm, and of a required strength."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ...kb.arrays import Floats, floats, texts
from ...kb.mix.conditions import age_at_test
from ...kb.scales import CLASS_AGE_DAYS, resistivity_kind, scale
from ..assessment import Estimate
from ..life.evidence import foreign_method
from ..life.project import Project, StrengthClass
from ..life.quantities import Resistivity
from ..production import Production
from ..reasons import Reason
from .conformity import check_production, deciding_limit
from .findings import MIGRATION_TEST, NO_W_B, REVISE, Finding, Verdict
from .other_results import cross_check, late_strengths, softened

#: A prediction fails a mix only where its chance of passing is below this.
HOPELESS = 0.05
_STRENGTH_TEST = Reason("strength_test")
_MATCHING_CUBES = "the cube strength that matches f′c"


def no_prediction(dnssm: Estimate, mix: int) -> Finding:
    """Return the finding for a mix that has neither a Dnssm nor a usable prediction of it."""
    if dnssm.predicted.no_w_b[mix]:
        return NO_W_B
    return Finding(Verdict.CANNOT_TELL, Reason("outside_the_data"), MIGRATION_TEST)


def required_resistance(project: Project) -> Reason:
    """Return the stricter of the project's class and its greatest Dnssm."""
    if project.max_dnssm and project.max_dnssm == project.dnssm_limit:
        return Reason("dnssm_at_most", limit=project.max_dnssm)
    return Reason("resistance", name=project.resistance_class)


def production_limit(name: str, production: Production, project: Project) -> float:
    """Return the limit on a property's characteristic value, or NaN if there is none."""
    if name == "dnssm":
        return project.dnssm_limit or np.nan
    if name == "charge_passed":
        return project.max_charge if isinstance(project.max_charge, float) else np.nan
    if name == "resistivity":
        least, kinds = project.min_resistivity, (None, resistivity_kind(production.method))
        return least.ohm_m if isinstance(least, Resistivity) and least.kind in kinds else np.nan
    if isinstance(required := project.least_strength, StrengthClass):
        return deciding_limit(production, *_grades(required, production.shape))
    return np.nan


def class_chances(dnssm: Estimate, project: Project) -> Floats:
    """Return the chance that a new 28-day test of each mix is within the project's limit."""
    return ndtr(np.log(_dnssm_limit(project) / dnssm.value) / dnssm.ln_sd)


def check_class(dnssm: Estimate, rivals: pd.DataFrame, project: Project) -> list[Finding]:
    """Check the class at 28 days. Dnssm falls with age, so other ages can decide too."""
    limit, name = _dnssm_limit(project), required_resistance(project)
    needed, scatter = project.value("probability"), scale("dnssm").scatter
    wanted, outside = Reason("class_at_28_days", name=name), dnssm.outside
    chances, ages = class_chances(dnssm, project), age_at_test(dnssm.test.age_days)
    findings = []
    for mix, (value, age) in enumerate(zip(dnssm.test.value.tolist(), ages.tolist(), strict=True)):
        measured = Reason("dnssm", value=value, age_days=age)
        near = abs(value - limit) <= scatter * value
        notes = (Reason("borderline", dnssm=measured, name=name),) if near else ()
        if value <= limit and age <= CLASS_AGE_DAYS[1]:
            reason = Reason("gives_class", dnssm=measured, name=name)
            if name.code == "dnssm_at_most":
                reason = Reason("within_limit", dnssm=measured, limit=limit)
            finding = Finding(Verdict.MEETS, reason, notes=notes)
        elif value > limit and age >= CLASS_AGE_DAYS[0]:
            reason = Reason("over_class", dnssm=measured, limit=limit)
            action = Reason("repeat_test") if near else REVISE
            finding = Finding(Verdict.FAILS, reason, action, notes)
        elif outside[mix]:
            finding = no_prediction(dnssm, mix)
        else:
            finding = _by_chance(chances[mix], needed, wanted, MIGRATION_TEST)
        findings.append(softened(finding, foreign_method(dnssm.test.method[mix])))
    within, ages = floats(rivals, "value") <= limit, floats(rivals, "age_days")
    passes, fails = within & (ages <= CLASS_AGE_DAYS[1]), ~within & (ages >= CLASS_AGE_DAYS[0])
    findings = cross_check(findings, rivals, passes, fails)
    for mix, production in dnssm.production.items():
        findings[mix] = _dnssm_production(findings[mix], production, limit)
    return findings


def _dnssm_production(on_mean: Finding, production: Production, limit: float) -> Finding:
    """Results from before 28 days cannot fail a mix, and later ones cannot pass it."""
    finding = check_production(on_mean, production, "Dnssm", limit, limit)
    if finding is on_mean:
        return finding
    if finding.verdict == Verdict.FAILS and production.age_days < CLASS_AGE_DAYS[0]:
        finding = softened(finding, Reason("too_young", age_days=production.age_days))
    else:
        finding = softened(finding, foreign_method(production.method))
    return max(finding, on_mean, key=lambda each: each.verdict)


def strength_chances(strength: Estimate, project: Project, margin: bool = True) -> Floats:
    """Return the chance that each mix's mean strength clears the requirement and its margin."""
    required = project.least_strength
    if isinstance(required, StrengthClass):
        shape = np.where(strength.measured, strength.test.shape, strength.predicted.specimen)
        least = np.where(shape == "cube", required.cube, required.cylinder).astype(float)
        least += project.value("strength_margin_mpa") if margin else 0
    else:
        least = np.array(required, dtype=float)
    return ndtr(np.log(np.maximum(strength.value / least, 1e-9)) / strength.ln_sd)


def check_strength(strength: Estimate, results: pd.DataFrame, project: Project) -> list[Finding]:
    """Check the 28-day strength. A class that only a table of limits implies needs no proof.

    A mix whose `results` are still too weak at a later age was too weak at 28 days.
    """
    late, cylinders = late_strengths(results), _on_cylinders(results, project)
    required, named = project.least_strength, project.strength is not None
    wanted, needed = Reason("strength", required=required), project.value("probability")
    recalled = tuple(project.unconfirmed("strength")) if isinstance(required, StrengthClass) else ()
    chances, outside = strength_chances(strength, project), strength.outside
    hopeless = ~outside & (strength_chances(strength, project, margin=False) < HOPELESS)
    findings = []
    for mix, mean in enumerate(strength.value.tolist()):
        if strength.measured[mix]:
            shape = strength.test.shape[mix] or ("cylinder" if mix in cylinders else None)
            shape = shape if shape in ("cube", "cylinder") else None
            finding = _check_measured(mean, shape, wanted, recalled, project)
            if mix in strength.production and isinstance(required, StrengthClass):
                run = strength.production[mix]
                run = replace(run, shape=run.shape or "cylinder") if mix in cylinders else run
                finding = _strength_production(finding, run, required, _cube_grade(project))
        elif not (named or hopeless[mix]):
            finding = Finding(Verdict.MEETS, notes=(Reason("strength_unproven", required=wanted),))
        elif strength.predicted.no_w_b[mix]:
            finding = NO_W_B
        elif outside[mix]:
            finding = Finding(Verdict.CANNOT_TELL, Reason("strength_outside"), _STRENGTH_TEST)
        else:
            can_fail = named and hopeless[mix]
            finding = _by_chance(chances[mix], needed, wanted, _STRENGTH_TEST, can_fail)
            finding = finding._replace(unconfirmed=recalled)
        findings.append(finding)

    for mix, mean, age, shape in late.itertuples(index=False):
        least = required
        if isinstance(required, StrengthClass):
            least = required.cube if shape == "cube" else required.cylinder
        if mean < least and not strength.measured[mix]:
            reason = Reason("weak_even_later", mean=mean, required=wanted, age_days=age)
            findings[mix] = Finding(Verdict.FAILS, reason, REVISE)
    return findings


def _on_cylinders(results: pd.DataFrame, project: Project) -> set[int]:
    """Against a specified strength, results in psi or by ASTM C39 are those of cylinders."""
    if not getattr(project.least_strength, "specified", ""):
        return set()
    own = results[results["property"] == "strength"]
    units, methods = texts(own, "reported_unit"), texts(own, "method")
    american = (units == "psi") | (units == "ksi") | (methods == "ASTM C39")
    return set(own["number"][american]) - set(own["number"][~american])


def _cube_grade(project: Project) -> tuple[str, ...]:
    """Name the required cube strength, if it is a recalled figure."""
    if getattr(project.least_strength, "specified", ""):
        return (_MATCHING_CUBES,)
    label = project.table.unconfirmed_cubes
    return (label,) if label and project.strength is None else ()


def _grades(required: StrengthClass, shape: str | None) -> tuple[float, float]:
    """Return the strength that passes, and that under which a mix fails.

    An unstated shape has to clear the cube grade, and fails only under the cylinder grade.
    """
    to_pass = required.cylinder if shape == "cylinder" else required.cube
    return to_pass, required.cube if shape == "cube" else required.cylinder


def _strength_production(
    on_mean: Finding, production: Production, required: StrengthClass, cubes: tuple[str, ...]
) -> Finding:
    finding = check_production(
        on_mean, production, "strength", *_grades(required, production.shape)
    )
    if finding is on_mean or not set(cubes) & set(on_mean.unconfirmed):
        return finding
    return finding._replace(unconfirmed=finding.unconfirmed or cubes)


def _check_measured(
    mean: float, shape: str | None, wanted: Reason, recalled: tuple[str, ...], project: Project
) -> Finding:
    required, margin = wanted.figures["required"], project.value("strength_margin_mpa")
    figures = {"mean": Reason("mean_strength", mean=mean, shape=shape), "required": wanted}
    failed = Finding(Verdict.FAILS, Reason("strength_under", **figures), REVISE)
    if not isinstance(required, StrengthClass):
        passed = Finding(Verdict.MEETS, notes=(Reason("strength_reaches", **figures),))
        return passed if mean >= required else failed

    to_pass, to_fail = _grades(required, shape)
    if mean < to_fail:
        finding = failed
    elif mean >= to_pass + margin:
        note = Reason("strength_over", shape=shape, margin=mean - to_pass, required=wanted)
        finding = Finding(Verdict.MEETS, notes=(note,))
    elif not shape and mean >= to_fail + margin:
        reason = Reason("only_on_cylinders", **figures)
        finding = Finding(Verdict.CANNOT_TELL, reason, Reason("ask_shape"))
    else:
        reason = Reason("margin_short", margin=margin, **figures)
        finding = Finding(Verdict.CANNOT_TELL, reason, Reason("ask_conformity"))
    if mean >= required.cube + 1.5 * margin:  # no usual margin would change it
        return finding
    if shape != "cylinder":
        recalled += _cube_grade(project)
    return finding._replace(unconfirmed=recalled)


def _by_chance(
    chance: float, needed: float, wanted: Reason, test: Reason, can_fail: bool = True
) -> Finding:
    reason = Reason("chance", chance=chance, of=wanted)
    if chance >= needed:
        return Finding(Verdict.PROMISING, reason, test)
    if chance < HOPELESS and can_fail:
        return Finding(Verdict.FAILS, reason, REVISE)
    reason = Reason("chance_short", chance=reason, needed_pct=100 * needed)
    return Finding(Verdict.CANNOT_TELL, reason, test)


def _dnssm_limit(project: Project) -> float:
    return project.dnssm_limit or np.inf
