"""The results of a mix beside the one that speaks for it: do they tell the same story?"""

from typing import Any

import pandas as pd

from ...kb.scales import CLASS_AGE_DAYS, scale
from .findings import REVISE, Finding, Verdict, rows_of

MIGRATION_TEST = "NT Build 492 at 28 d"
_RESULTS = ["number", "property", "value", "qualifier", "age_days", "method", "specimen"]
_EXPOSURES = ["exposure_days", "freeze_thaw_cycles", "wet_dry_cycles"]
#: Stands in where a caller has no list of results.
NO_RESULTS = pd.DataFrame(columns=[*_RESULTS, *_EXPOSURES, "treatment", "sheltered"])


def rival_tests(results: pd.DataFrame) -> pd.DataFrame:
    """Return the Dnssm tests of the mixes that have several, and each lower bound.

    Replicates are one test, unless they scatter twice as much as laboratories do.
    """
    own = results[_untreated(results, "dnssm") & (results["qualifier"] != "<")]
    own = own[own["number"].duplicated(keep=False) | (own["qualifier"] == ">")]
    own = own[_RESULTS].astype({"number": int, "value": float, "age_days": float})
    if own.empty:
        return own
    own["age_days"] = own["age_days"].fillna(28)
    alike = own.groupby(["number", "age_days", "method", "qualifier"], dropna=False)["value"]
    mean = alike.transform("mean")
    apart = alike.transform("std") > 2 * scale("dnssm").reproducibility * mean
    own["value"] = own["value"].where(apart, mean)
    return own.drop_duplicates(["number", "age_days", "qualifier", "value"])


def cross_check(
    findings: list[Finding], rivals: pd.DataFrame, passes: pd.Series, fails: pd.Series
) -> list[Finding]:
    """Withhold each verdict that another of the mix's `rival_tests` contradicts."""
    exact = rivals["qualifier"] == "="
    tests: dict[int, list[tuple[Any, ...]]] = {}
    frame = rivals.assign(exact=exact, good=passes & exact, bad=fails)
    for number, value, age, *flags in rows_of(
        frame, "number", "value", "age_days", "exact", "good", "bad"
    ):
        said = f"{'' if flags[0] else 'over '}{value:.3g} at {age:g} d"
        tests.setdefault(number, []).append((said, *flags))
    findings = list(findings)
    for number, own in tests.items():
        texts, exacts, good, bad = zip(*own, strict=True)
        finding, listed = findings[number], ", ".join(texts[:4]) + ", …" * (len(texts) > 4)
        failed = finding.verdict == Verdict.FAILS
        if any(bad) and not any(exacts) and not failed:
            reason = f"a Dnssm of {listed} is too high"
            findings[number] = finding._replace(
                verdict=Verdict.FAILS, reason=reason, next_test=REVISE
            )
        elif (any(good) or finding.verdict <= Verdict.PROMISING) and (any(bad) or failed):
            findings[number] = finding._replace(
                verdict=Verdict.CANNOT_TELL,
                reason=f"its Dnssm results pass and fail: {listed}",
                next_test=f"{MIGRATION_TEST}, on a new batch",
            )
    return findings


def softened(finding: Finding, doubt: str) -> Finding:
    """Return what is left of a finding whose result can neither prove nor rule out a mix."""
    if not doubt or finding.verdict not in (Verdict.MEETS, Verdict.FAILS):
        return finding
    verdict = Verdict.PROMISING if finding.verdict == Verdict.MEETS else Verdict.CANNOT_TELL
    reason = f"{finding.reason.split(';')[0]}, but {doubt}"
    return finding._replace(verdict=verdict, reason=reason, next_test=MIGRATION_TEST)


def late_strengths(results: pd.DataFrame, count: int) -> pd.DataFrame:
    """Return each mix's highest unexposed strength after 28 days, which bounds the 28-day one."""
    late = results[_untreated(results, "strength") & (results["age_days"] > CLASS_AGE_DAYS[1])]
    late = late[(late["qualifier"] != ">") & ~(late[_EXPOSURES].astype(float) > 0).any(axis=1)]
    best = late.sort_values("value").drop_duplicates("number", keep="last")
    return best.set_index("number")[["value", "age_days", "specimen"]].reindex(range(count))


def unused_results(results: pd.DataFrame, carbonation: bool) -> dict[int, list[str]]:
    """Return, by mix, notes on the results that a reader would expect a verdict to rest on."""
    kind, treated = results["property"], results["treatment"].notna()
    depth = (kind == "carbonation_depth") & carbonation
    judged = kind.isin(["dnssm", "strength"]) | depth
    kinds = {
        "Results of treated specimens are not used": judged & treated,
        "A result that is only a bound cannot pass it": judged & (results["qualifier"] != "="),
        "Its carbonation depth in the rain is not used": depth & (results["sheltered"] == 0),
    }
    notes: dict[int, list[str]] = {}
    for text, applies in kinds.items():
        for number in results.loc[applies, "number"].unique().tolist():
            notes.setdefault(number, []).append(text)
    return notes


def _untreated(results: pd.DataFrame, property_name: str) -> pd.Series:
    return (results["property"] == property_name) & results["treatment"].isna()
