"""Checks of a greatest charge passed and a least resistivity, on the mix's own results alone."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...kb.arrays import each_distinct, floats, texts
from ...kb.messages import MixlifeError, argument
from ...kb.mix.conditions import USUAL_AGE_DAYS, age_at_test, plain_values, treated
from ...kb.paths import constants
from ...kb.scales import CLASS_AGE_DAYS, Scale, resistivity_kind, scale
from ..assessment import Assessment
from ..life.project import Project
from ..life.quantities import Resistivity
from ..production import MANY, Production, nominal_age, productions_by_age
from ..reasons import Reason
from .conformity import check_production
from .findings import REVISE, Finding, Verdict


class _Limit(NamedTuple):
    """A limit, which holds from the `first` age to the `last`. `worse` is 1 for a greatest."""

    name: str
    value: float
    worse: int
    first: float
    last: float
    precision: Scale
    test: Reason


def check_tests(found: Assessment, project: Project) -> list[list[Finding]]:
    """Return each mix's finding on the charge, and on the resistivity, where a limit is set."""
    results, checks, age = found.results, [], project.value("test_age_days")
    first, last = constants("indicators")["usual_ages_days"] if np.isnan(age) else (age, age)
    ages = first * CLASS_AGE_DAYS[0] / USUAL_AGE_DAYS, last * CLASS_AGE_DAYS[1] / USUAL_AGE_DAYS
    if isinstance(project.max_charge, float):
        test = Reason("test_by", method="ASTM C1202", age_days=last)
        limit = _Limit("charge", project.max_charge, 1, *ages, scale("charge_passed"), test)
        checks.append(_check(results[results["property"] == "charge_passed"], len(found), limit))
    if isinstance(least := project.min_resistivity, Resistivity):
        own = results[results["property"] == "resistivity"]
        kinds = each_distinct(texts(own, "method"), resistivity_kind)
        if not least.kind and {"surface", "bulk"} <= set(kinds):
            raise MixlifeError(
                "The results hold both surface and bulk resistivity, which differ about twofold. "
                f"Say which the limit is for, as {argument('min_resistivity', f'{least} surface')}."
            )
        method = f"{least.kind or ''} resistivity".strip().capitalize()
        test = Reason("test_by", method=method, age_days=last)
        limit = _Limit("resistivity", least.ohm_m, -1, *ages, scale("surface_resistivity"), test)
        findings = _check(own[kinds == least.kind] if least.kind else own, len(found), limit)
        if least.kind:
            stated = set(own["number"][kinds == least.kind])
            for mix in set(own["number"]) - stated:
                reason = Reason("other_resistivity", kind=least.kind)
                findings[mix] = Finding(Verdict.CANNOT_TELL, reason, test)
        checks.append(findings)
    return checks


def _check(results: pd.DataFrame, count: int, limit: _Limit) -> list[Finding]:
    untested = Finding(Verdict.CANNOT_TELL, Reason("not_measured", name=limit.name), limit.test)
    ages = nominal_age(age_at_test(floats(results, "age_days")))
    runs = productions_by_age(results[plain_values(results)], count, limit.worse)
    values, signs, methods = (
        floats(results, "value"),
        *(texts(results, name) for name in ("qualifier", "method")),
    )
    is_treated, undated = treated(results), np.isnan(floats(results, "age_days"))
    findings = [untested] * count
    for mix, rows in results.groupby("number").indices.items():
        tests: dict[tuple[float, str, str | None], list[float]] = {}
        for row in rows[~is_treated[rows]]:
            tests.setdefault((float(ages[row]), signs[row], methods[row]), []).append(values[row])
        each = []
        for (age, sign, method), replicates in tests.items():
            run = runs.get((mix, age)) if sign == "=" else None
            run = run if run and run.method == method else None
            each += _of_test(np.array(replicates), age, sign, run, limit)
        notes = {
            "treated_unused": is_treated[rows].any(),
            "bound_unused": (signs[rows] != "=").any(),
            "test_undated": undated[rows].any(),
        }
        finding = _together(each, limit) if each else untested
        findings[mix] = finding._replace(
            notes=(*finding.notes, *(Reason(code) for code in notes if notes[code]))
        )
    return findings


def _of_test(
    values: np.ndarray, age: float, sign: str, run: Production | None, limit: _Limit
) -> list[Finding]:
    """Replicates are one test, unless they scatter twice as much as laboratories do."""
    if sign != "=":  # a bound can fail a mix, but not pass it
        rules_out = sign == (">" if limit.worse > 0 else "<")
        beyond = values[limit.worse * (values - limit.value) >= 0] if rules_out else values[:0]
        return [_at_age(_of_value(x, age, limit, sign), age, limit) for x in beyond.tolist()]
    reach = 2 * limit.precision.reproducibility * values.mean()
    if not run and len(values) > 1 and values.std(ddof=1) > reach:
        return [_at_age(_of_value(x, age, limit), age, limit) for x in values.tolist()]
    finding = _of_value(run.mean if run and len(run) >= MANY else values.mean(), age, limit)
    if run:
        on_mean = finding
        finding = check_production(on_mean, run, limit.name, limit.value, limit.value)
        finding = max(finding, on_mean, key=lambda each: each.verdict)
    return [_at_age(finding, age, limit)]


def _of_value(value: float, age: float, limit: _Limit, sign: str = "") -> Finding:
    passes = not sign and limit.worse * (value - limit.value) <= 1e-6
    unit = "coulombs" if limit.name == "charge" else "ohm_m"
    figures = {f"value_{unit}": value, f"limit_{unit}": limit.value}
    code = "charge_against" if limit.name == "charge" else "resistivity_against"
    reason = Reason(code, **figures, age_days=age, passes=passes, sign=sign)
    near = not sign and abs(value - limit.value) <= limit.precision.scatter * value
    notes = (Reason("within_scatter", name=limit.name),) if near else ()
    if passes:
        return Finding(Verdict.MEETS, reason, notes=notes)
    return Finding(Verdict.FAILS, reason, Reason("repeat_test") if near else REVISE, notes)


def _at_age(finding: Finding, age: float, limit: _Limit) -> Finding:
    """Concrete tightens with age, so a young result cannot fail it, nor a late one pass it."""
    if finding.verdict == Verdict.FAILS and age < limit.first:
        doubt = Reason("too_young", age_days=age)
    elif finding.verdict == Verdict.MEETS and age > limit.last:
        doubt = Reason("too_old", age_days=limit.test.figures["age_days"])
    else:
        return finding
    return Finding(
        Verdict.CANNOT_TELL, Reason("but", reason=finding.reason, doubt=doubt), limit.test
    )


def _together(each: list[Finding], limit: _Limit) -> Finding:
    passed, failed = (
        next((finding for finding in each if finding.verdict == verdict), None)
        for verdict in (Verdict.MEETS, Verdict.FAILS)
    )
    if passed and failed:
        reason = Reason("but", reason=passed.reason, doubt=failed.reason)
        ages = {finding.reason.figures.get("age_days") for finding in each if finding.reason}
        action = Reason("give_test_age" if len(ages) > 1 and _open(limit) else "repeat_test")
        return Finding(Verdict.CANNOT_TELL, reason, action)
    # Scattered production is not outweighed by one good test at another age.
    scattered = (finding for finding in each if finding.next_test not in (None, limit.test))
    return failed or next(scattered, None) or passed or each[0]


def _open(limit: _Limit) -> bool:
    return limit.last > 1.5 * limit.first
