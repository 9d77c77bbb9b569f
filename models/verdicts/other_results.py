"""The results of a mix beside the one that it is judged on: do they tell the same story?

The verdict is "cannot tell" where results at two ages fall on both sides of a requirement. It is so
too where replicates do, if they scatter by over 26 %.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

from ...kb.arrays import Mask, floats, texts
from ...kb.mix.conditions import age_at_test, exposed, specimen_shapes, treated
from ...kb.scales import CLASS_AGE_DAYS, scale
from ..assessment import Assessment
from ..life.project import Project
from ..production import nominal_age
from ..reasons import Reason
from .findings import MIGRATION_TEST, REVISE, Finding, Verdict


def rival_tests(found: Assessment) -> pd.DataFrame:
    """Return the Dnssm tests of the mixes that have several, and each lower bound.

    Replicates are one test, unless they scatter twice as much as laboratories do. Many results
    are always one. The columns are the mix's ``number``, ``value``, ``age_days`` and ``exact``.
    """
    results, test = found.results, found.dnssm.test
    own = results[_untreated(results, "dnssm") & (results["qualifier"] != "<")]
    own = own[["number", "value", "qualifier", "age_days", "method"]]
    numbers = own["number"].to_numpy(int)
    pooled = np.isin(numbers, list(found.dnssm.many)) & (own["qualifier"] == "=").to_numpy()
    pooled &= nominal_age(floats(own, "age_days")) == nominal_age(test.age_days)[numbers]
    pooled &= texts(own, "method") == test.method[numbers]
    own = own.assign(value=np.where(pooled, test.value[numbers], own["value"]))
    own = own[~(pooled & own["number"].where(pooled).duplicated())]
    own = own[own["number"].duplicated(keep=False) | (own["qualifier"] == ">")]
    own = own.assign(age_days=age_at_test(floats(own, "age_days")), exact=own["qualifier"] == "=")
    if len(own):
        alike = own.groupby(["number", "age_days", "method", "exact"], dropna=False)["value"]
        mean = alike.transform("mean")
        apart = alike.transform("std") > 2 * scale("dnssm").reproducibility * mean
        own["value"] = own["value"].where(apart, mean)
    tests = own[["number", "value", "age_days", "exact"]].drop_duplicates()
    return tests.sort_values(["age_days", "value"], kind="stable")


def cross_check(
    findings: list[Finding], rivals: pd.DataFrame, passes: Mask, fails: Mask
) -> list[Finding]:
    """Withhold each verdict that another of the mix's `rival_tests` contradicts."""
    exact = rivals["exact"].to_numpy(bool)
    tests = list(zip(exact.tolist(), rivals["value"], rivals["age_days"], strict=True))
    findings = list(findings)
    for number, own in rivals.groupby("number").indices.items():
        finding = findings[number]
        listed = Reason("dnssm_results", results=tuple(tests[i] for i in own))
        failed, any_fails = finding.verdict == Verdict.FAILS, fails[own].any()
        any_passes = (passes & exact)[own].any() or finding.verdict <= Verdict.PROMISING
        if any_fails and not exact[own].any() and not failed:
            reason = Reason("too_high", results=listed)
            findings[number] = finding._replace(
                verdict=Verdict.FAILS, reason=reason, next_test=REVISE
            )
        elif any_passes and (any_fails or failed):
            findings[number] = finding._replace(
                verdict=Verdict.CANNOT_TELL,
                reason=Reason("pass_and_fail", results=listed),
                next_test=Reason("migration_new_batch"),
            )
    return findings


def softened(finding: Finding, doubt: Reason | None) -> Finding:
    """Return what is left of a finding whose result can neither prove nor rule out a mix."""
    if not (doubt and finding.reason) or finding.verdict not in (Verdict.MEETS, Verdict.FAILS):
        return finding
    verdict = Verdict.PROMISING if finding.verdict == Verdict.MEETS else Verdict.CANNOT_TELL
    reason = finding.reason
    if reason.code == "needs_cover":  # the cover is as doubtful as the result
        reason = reason.figures["reason"]
    reason = Reason("but", reason=reason, doubt=doubt)
    return finding._replace(verdict=verdict, reason=reason, next_test=MIGRATION_TEST)


def late_strengths(results: pd.DataFrame) -> pd.DataFrame:
    """Return each mix's highest unexposed strength after 28 days, which bounds the 28-day one.

    The columns are the mix's ``number``, ``value``, ``age_days`` and ``shape``.
    """
    late = results[_untreated(results, "strength") & (results["age_days"] > CLASS_AGE_DAYS[1])]
    late = late[(late["qualifier"] != ">") & ~exposed(late)]
    best = late.sort_values("value").drop_duplicates("number", keep="last")
    return best[["number", "value", "age_days"]].assign(shape=specimen_shapes(best))


def unused_results(results: pd.DataFrame, project: Project) -> dict[int, list[Reason]]:
    """Return, by mix, notes on the results that a reader would expect a verdict to rest on."""
    depth = (results["property"] == "carbonation_depth") & ("carbonation" in project.mechanisms)
    judged = results["property"].isin(["dnssm", "strength"]) | depth
    unused = {
        "treated_unused": judged & treated(results),
        "bound_unused": judged & (results["qualifier"] != "="),
        "rain_unused": depth & (results["sheltered"] == 0),
        "untimed_unused": depth & np.isnan(floats(results, "exposure_days")),
        "depth_needs_life": depth & (project.life_years is None),
        "exposed_unused": (results["property"] == "strength")
        & exposed(results)
        & bool(project.least_strength),
    }
    notes = defaultdict(list)
    for code, applies in unused.items():
        for number in np.unique(results["number"][applies]).tolist():
            notes[number].append(Reason(code))
    return notes


def _untreated(results: pd.DataFrame, property_name: str) -> pd.Series:
    return (results["property"] == property_name) & ~treated(results)
