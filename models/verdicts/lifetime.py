"""Checks of the reliability against chloride and against carbonation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import floor, isnan

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...kb.arrays import NO_TEXT, Floats, Mask, Objects, floats, is_filled
from ...kb.cements import cements_of
from ...kb.scales import CLASS_AGE_DAYS, Z_90, scale
from ..assessment import Assessment, Test
from ..life.carbonation import LEAST_DEPTH_MM, carbonation_groups, co2_doubt, from_the_site
from ..life.chloride import cautious, chloride_groups
from ..life.evidence import Coefficients, Evidence, Exponents, dnssm_of, evidence_of, foreign_method
from ..life.fib34 import MM2_PER_YEAR
from ..life.project import MAX_COVER_MM, Project
from ..life.reliability import MixGroup, outcomes_of
from ..reasons import Reason
from .findings import MIGRATION_TEST, REVISE, Finding, Verdict
from .other_results import cross_check, softened
from .requirements import HOPELESS, no_prediction

#: Two ranges of ± this many standard deviations overlap unless they differ at the 90 % level.
OVERLAP = Z_90 / 2**0.5
_CARBONATION_TEST = Reason("carbonation_test")
_OF_CHLORIDE = ("dnssm_needed", "ageing", "ageing_mean", "ageing_sd", "ageing_fitted")
#: The ages, in days, at which tests give a mix its own exponent.
_AGEING_TESTS = (28, 91, 365)
#: A third test is asked for at the first of these ages that is not close to the other two.
_THIRD_AGES = (180, 365, 56, 730, 28)


@dataclass(frozen=True)
class Lives:
    """The service life of each mix; NaN or None where it has none.

    Attributes
    ----------
    pf, beta, life_at_target, life_low, life_median, life_high, cover_needed_mm
        As in `ServiceLife`, for the worse `mechanism`.
    beta_low, beta_high
        The span of the index over the uncertainty of the Dnssm, for ties.
    dnssm_needed, ageing, ageing_mean, ageing_sd, ageing_fitted
        As in `ChlorideLife`.
    predicted
        Whether the life in chloride rests on a predicted Dnssm.
    """

    pf: Floats
    beta: Floats
    life_at_target: Floats
    life_low: Floats
    life_median: Floats
    life_high: Floats
    cover_needed_mm: Floats
    dnssm_needed: Floats
    mechanism: Objects
    ageing: Objects
    ageing_mean: Floats
    ageing_sd: Floats
    ageing_fitted: Floats
    beta_low: Floats
    beta_high: Floats
    predicted: Mask

    def where(self, kept: Mask, other: "Lives") -> "Lives":
        """Return these lives where `kept`, and the other's elsewhere."""
        return Lives(*(np.where(kept, own, vars(other)[name]) for name, own in vars(self).items()))


def groups_of(found: Assessment, project: Project, mechanism: str) -> list[MixGroup]:
    """Return the limit states of the mixes that have a result, or a prediction inside the data."""
    if mechanism == "carbonation":
        return depth_groups(deciding_depths(found, project), project)
    return chloride_groups(project, chloride_evidence(found, project))


def depth_groups(test: Test, project: Project) -> list[MixGroup]:
    """Return the limit states of the mixes whose depth gives a life."""
    return carbonation_groups(project, test.value, test.exposure_days, test.co2_pct)


def deciding_depths(found: Assessment, project: Project) -> Test:
    """A depth that may understate the rate decides only where it is the worse news."""
    tests = test, least = found.carbonation.test, found.least_carbonation
    same = (least.value == test.value) & (least.exposure_days == test.exposure_days)
    if (same | ~least.done).all():
        return test
    by_test, by_least = (outcomes_of(depth_groups(t, project), len(found))["beta"] for t in tests)
    worse = (by_least < by_test.fillna(project.value("target_beta"))).to_numpy()
    return Test(*(np.where(worse, vars(least)[name], own) for name, own in vars(test).items()))


def chloride_evidence(found: Assessment, project: Project) -> Evidence:
    """Return what each mix's life in chloride starts from."""
    dnssm = dnssm_of(found.dnssm, project)
    return cautious(evidence_of(found.mixes, found.results, dnssm, project), project)


def lives_of(groups: Sequence[MixGroup], count: int, mechanism: str | None) -> Lives:
    """Return the lives of `count` mixes under one mechanism."""
    high, low = np.full((2, count), np.nan)
    for _, state, rows, coefficients, ln_sd in groups:
        doubt = np.exp(OVERLAP * np.maximum(ln_sd, scale("dnssm").reproducibility))
        high[rows], low[rows] = (state.beta(coefficients * doubt**sign, ln_sd) for sign in (-1, 1))
    found = outcomes_of(groups, count)
    return Lives(
        **{name: floats(found, name) for name in found},
        **{name: np.full(count, np.nan) for name in _OF_CHLORIDE if name != "ageing"},
        ageing=np.full(count, None),
        mechanism=np.where(found["beta"].notna(), np.array(mechanism, object), NO_TEXT),
        beta_low=low,
        beta_high=high,
        predicted=np.zeros(count, dtype=bool),
    )


def chloride_lives(evidence: Evidence, groups: Sequence[MixGroup]) -> Lives:
    """Return each mix's life in chloride, with its exponent and the Dnssm that would do."""
    exponents, count = evidence.exponents, len(evidence.start.value)
    lives = lives_of(groups, count, "chloride")
    for _, state, rows, _, _ in groups:
        lives.dnssm_needed[rows] = state.coefficients_needed(len(rows)) / MM2_PER_YEAR
        lives.ageing[rows], lives.ageing_fitted[rows] = (
            exponents.basis[rows],
            exponents.fitted[rows],
        )
        lives.predicted[rows] = ~is_filled(evidence.start.test[rows])
        lives.ageing_mean[rows], lives.ageing_sd[rows] = exponents.mean[rows], exponents.sd[rows]
    return lives


def governing(chloride: Lives, carbonation: Lives) -> Lives:
    """Return each mix's life under the worse mechanism, with the cover that both need.

    A mix with no chloride life gets none, as its carbonation life alone would mislead.
    """
    both = np.maximum(chloride.cover_needed_mm, carbonation.cover_needed_mm)
    return replace(
        carbonation.where(carbonation.beta < chloride.beta, chloride),
        cover_needed_mm=np.where(is_filled(carbonation.beta), both, chloride.cover_needed_mm),
        **{name: getattr(chloride, name) for name in (*_OF_CHLORIDE, "predicted")},
    )


def check_chloride(
    found: Assessment, evidence: Evidence, lives: Lives, rivals: pd.DataFrame, project: Project
) -> list[Finding]:
    """Check the reliability. A prediction or an assumption fails a mix if no test could help."""
    target, recalled = project.value("target_beta"), project.unconfirmed("reliability", "chloride")
    start, exponents, doubts = evidence.start, evidence.exponents, project.doubts()
    lucky = start.value * np.exp(ndtri(HOPELESS) * np.where(is_filled(start.test), 0, start.ln_sd))
    tested = replace(start, value=lucky, ln_sd=0 * lucky)
    hope = _betas(project, replace(evidence, start=tested, exponents=exponents.hopeful()))
    if evidence.two_ages.any():
        hope[evidence.two_ages] = _best_of_two_ages(evidence, project)
    by_bulk = _betas(project, replace(evidence, start=evidence.bulk))
    codes, cements = cements_of(found.mixes)
    ranged = [any(low < high for low, high in cement.additions.values()) for cement in cements]
    findings = []
    for mix, beta in enumerate(lives.beta.tolist()):
        if isnan(beta):
            findings.append(no_prediction(found.dnssm, mix))
            continue
        verdict, reason, action = _chloride_verdict(evidence, lives, mix, hope[mix], project)
        notes = [*doubts, *exponents.notes(mix), *evidence.protection.notes(mix)]
        test = start.test[mix]
        if test == "bulk_diffusion":
            notes.append(Reason("from_bulk"))
        elif not isnan(by_bulk[mix]):
            index = Reason("beta", beta=by_bulk[mix], target=target)
            other = Reason("bulk_gives", result=evidence.bulk.result(mix), beta=index)
            if (by_bulk[mix] < target) == (beta < target):
                notes.append(other)
            else:
                verdict, action = Verdict.CANNOT_TELL, Reason("migration_new_batch")
                reason = Reason("but", reason=reason, doubt=other)
        unconfirmed = [*recalled, *evidence.protection.unconfirmed(mix)]
        if exponents.doubt[mix] > 0.002:
            unconfirmed.append("ageing exponent of this mix")
        if ranged[codes[mix]]:
            unconfirmed.append("share of additions in the cement")
        finding = Finding(verdict, reason, action, tuple(notes), tuple(unconfirmed))
        if test == "dnssm" and not exponents.tests[mix]:
            doubt = foreign_method(found.dnssm.test.method[mix])
            if not doubt and start.age_days[mix] < CLASS_AGE_DAYS[0]:  # the exponents start there
                doubt = Reason("too_young", age_days=start.age_days[mix])
            finding = softened(finding, doubt)
        findings.append(_if_overstated(finding, exponents, mix))
    return _against_rivals(findings, rivals, evidence, project)


def _betas(project: Project, evidence: Evidence) -> Floats:
    betas = np.full(len(evidence.start.value), np.nan)
    for _, state, rows, coefficients, ln_sd in chloride_groups(project, evidence):
        betas[rows] = state.beta(coefficients, ln_sd)
    return betas


def _best_of_two_ages(evidence: Evidence, project: Project) -> Floats:
    """The best index of a mix's own slope, and of either result with its binder's exponent."""
    rows = np.flatnonzero(evidence.two_ages)
    first, last = (
        Coefficients(values, 0 * values, ages, evidence.start.test[rows])
        for end in (0, -1)
        for ages, values in [np.array([own[end] for own in evidence.exponents.tests[rows]]).T]
    )
    readings = (first, evidence.by_binder), (last, evidence.by_binder), (last, evidence.by_results)
    each = (replace(evidence, exponents=ageing).of_rows(rows, start) for start, ageing in readings)
    return np.max([_betas(project, reading) for reading in each], axis=0)


def _chloride_verdict(
    evidence: Evidence, lives: Lives, mix: int, hope: float, project: Project
) -> tuple[Verdict, Reason, Reason | None]:
    """`hope` is the index if what is predicted or assumed were tested, and came out well."""
    target, needed = project.value("target_beta"), lives.dnssm_needed[mix]
    beta, test = Reason("beta", beta=lives.beta[mix], target=target), MIGRATION_TEST
    measured, exponents = evidence.start.result(mix), evidence.exponents
    if not measured and 0.1 < needed < 100:
        test = Reason("migration_test_limit", limit=floor(10 * needed) / 10)
    if lives.beta[mix] >= target:
        if measured:
            return Verdict.MEETS, Reason("on_dnssm", beta=beta, dnssm=measured), None
        return Verdict.PROMISING, Reason("on_prediction", beta=beta), test
    short = Reason("under_target", beta=beta, target=target)
    if not measured:
        short = Reason("predicted", reason=short)
    elif (
        exponents.basis[mix] == "own results"
        and exponents.mean[mix] < exponents.expected[mix] - 0.05
    ):
        short = Reason("slow_ageing", reason=short, fitted=exponents.fitted[mix])
    if hope < target or (measured and not (exponents.doubt[mix] or evidence.two_ages[mix])):
        return Verdict.FAILS, *_with_cover(
            short, lives.cover_needed_mm[mix], project.site("cover_mm")
        )
    if not measured:
        code = "too_uncertain" if evidence.start.value[mix] <= needed else "test_could_pass"
        return Verdict.CANNOT_TELL, Reason(code, reason=short), test
    if evidence.two_ages[mix]:
        tested = np.array([age for age, _ in exponents.tests[mix]])
        age = next(age for age in _THIRD_AGES if (np.abs(np.log(tested / age)) > 0.25).all())
        reason = Reason("two_ages", reason=short)
        return Verdict.CANNOT_TELL, reason, Reason("third_age_test", age_days=age)
    held = evidence.start.age_days[mix] if evidence.start.test[mix] == "dnssm" else 1
    ages = tuple(age for age in _AGEING_TESTS if not 0.8 < age / held < 1.25)
    reason = Reason("ageing_could_pass", reason=short)
    return Verdict.CANNOT_TELL, reason, Reason("ageing_test", ages=ages)


def _if_overstated(finding: Finding, exponents: Exponents, mix: int) -> Finding:
    """A mix does not meet on a stated exponent that its own results contradict."""
    most = exponents.fitted[mix] + Z_90 * np.hypot(exponents.fitted_sd[mix], exponents.sd[mix])
    if finding.verdict > Verdict.PROMISING or exponents.basis[mix] != "stated":
        return finding
    if not exponents.mean[mix] > most:
        return finding
    doubt = Reason("stated_above_own", fitted=exponents.fitted[mix])
    reason = Reason("but", reason=finding.reason, doubt=doubt)
    action = Reason("ask_for", missing=("evidence for the stated exponent",))
    return finding._replace(verdict=Verdict.CANNOT_TELL, reason=reason, next_test=action)


def _against_rivals(
    findings: list[Finding], rivals: pd.DataFrame, evidence: Evidence, project: Project
) -> list[Finding]:
    """Results that gave a mix its exponent have had their say, but for those of the last age."""
    numbers = rivals["number"].to_numpy(int)
    earlier = floats(rivals, "age_days") < 0.9 * evidence.start.age_days[numbers]
    rivals = rivals[~(rivals["exact"] & earlier & is_filled(evidence.exponents.fitted[numbers]))]
    if rivals.empty:
        return findings
    values, ages = floats(rivals, "value"), floats(rivals, "age_days")
    each = Coefficients(values, 0 * values, ages, np.full(len(values), None))
    beta = _betas(project, evidence.of_rows(rivals["number"].to_numpy(int), each))
    counts, target = ages >= CLASS_AGE_DAYS[0], project.value("target_beta")
    return cross_check(findings, rivals, counts & (beta >= target), counts & (beta < target))


def check_carbonation(test: Test, lives: Lives, project: Project) -> list[Finding]:
    """Check the reliability of the mixes that have a measured depth, and note the others."""
    target, recalled = project.value("target_beta"), tuple(project.unconfirmed("reliability"))
    findings, untested = [], carbonation_unchecked(project)
    guessed = from_the_site(project, test.exposure_days, test.co2_pct)
    guessed &= not project.get("measured_on")
    for mix, depth in enumerate(test.value.tolist()):
        if isnan(depth):
            findings.append(untested)
            continue
        co2, worst = test.co2_pct[mix], lives.beta[mix]
        doubt = Reason("co2_unknown") if isnan(co2) else co2_doubt(co2)
        notes = (doubt,) if doubt else (Reason("taken_from_site"),) if guessed[mix] else ()
        beta = Reason("carbonation", beta=Reason("beta", beta=worst, target=target))
        if isnan(worst):
            finding = carbonation_unchecked(project, doubt)
        elif worst < target and depth < LEAST_DEPTH_MM:
            finding = Finding(Verdict.CANNOT_TELL, Reason("no_depth_shown"), _CARBONATION_TEST)
        elif worst < target:
            short = Reason("under_target", beta=beta, target=target)
            advice = _with_cover(short, lives.cover_needed_mm[mix], project.site("cover_mm"))
            finding = Finding(Verdict.FAILS, *advice, notes, recalled)
        elif doubt:
            finding = Finding(Verdict.PROMISING, beta, _CARBONATION_TEST, notes, recalled)
        else:
            finding = Finding(Verdict.MEETS, Reason("on_depth", beta=beta), None, notes, recalled)
        findings.append(finding)
    return findings


def carbonation_unchecked(project: Project, doubt: Reason | None = None) -> Finding:
    """Limits alone make a mix no more than promising, unless it is judged on chloride too."""
    if "chloride" in project.mechanisms:
        return Finding(Verdict.MEETS, notes=(Reason("limits_only", doubt=doubt),))
    reason = Reason("limits_only_met")
    if project.life_years:
        reason = Reason("limits_assume", reason=reason)
    return Finding(Verdict.PROMISING, reason, _CARBONATION_TEST, (doubt,) if doubt else ())


def _with_cover(reason: Reason, needed_mm: float, cover_mm: float) -> tuple[Reason, Reason]:
    if isnan(needed_mm):
        return Reason("no_cover_suffices", reason=reason, cover_mm=MAX_COVER_MM), REVISE
    action = Reason("more_cover") if needed_mm <= cover_mm + 15 else REVISE
    return Reason("needs_cover", reason=reason, cover_mm=needed_mm), action
