"""Checks of a mix's production against a limit, on its characteristic value."""

import numpy as np

from ..production import MANY, Production
from ..reasons import Reason
from .findings import REVISE, Finding, Verdict

_MORE_RESULTS = Reason("more_results")


def deciding_limit(production: Production, to_pass: float, to_fail: float) -> float:
    """Return the limit to quote. The two differ for strengths whose specimen is not stated."""
    return to_pass if production.conforms(to_fail) else to_fail


def check_production(
    on_mean: Finding, production: Production, name: str, to_pass: float, to_fail: float
) -> Finding:
    """Return the finding on the results of a property, in place of that `on_mean`.

    A suspect result counts, and is named. If the others would pass, it is what to check next.
    """
    finding, suspect = _on_results(on_mean, production, name, to_pass, to_fail), production.suspect
    if not suspect.any():
        return finding
    first = suspect.argmax()
    day = "" if np.isnat(date := production.dates[first]) else f"the mean of {date}"
    figures = {"value": production.values[first], "more": int(suspect.sum()) - 1}
    named = Reason("suspect", name=name, place=production.places[first] or day, **figures)
    others = production.without(suspect)
    passes = not others.beyond(to_pass).any() or (len(others) >= MANY and others.conforms(to_pass))
    if finding.verdict == Verdict.MEETS or not passes:
        return finding._replace(notes=(*finding.notes, named))
    return finding._replace(next_test=named)


def _on_results(
    on_mean: Finding, production: Production, name: str, to_pass: float, to_fail: float
) -> Finding:
    """Judge the results as they stand.

    One more result that passes never turns "meets" into "fails". That is why fewer than `MANY`
    meet only if all of them pass, and why no single passing result may be what fails a mix.
    """
    count, conforms = len(production), production.conforms(to_pass)
    limit = deciding_limit(production, to_pass, to_fail)
    beyond = int(production.beyond(to_pass if count < MANY else limit).sum())
    side = "over" if production.worse > 0 else "under"
    if count < MANY:
        if on_mean.verdict != Verdict.MEETS or not beyond:
            return on_mean
        share = Reason(
            "share_beyond", name=name, beyond=beyond, count=count, side=side, limit=to_pass
        )
        reason = Reason("too_few_results", name=name, share=share, needed=MANY)
        return Finding(Verdict.CANNOT_TELL, reason, _MORE_RESULTS)

    share = Reason("share_beyond", name=name, beyond=beyond, count=count, side=side, limit=limit)
    value = Reason("characteristic", name=name, value=production.characteristic, limit=limit)
    if conforms:
        finding = Finding(Verdict.MEETS, Reason("conforms", value=value, share=share))
    else:
        reason = Reason("does_not_conform", value=value, side=side, limit=limit, share=share)
        if limit != to_fail:
            reason = Reason("but", reason=reason, doubt=Reason("enough_on_cylinders"))
            finding = Finding(Verdict.CANNOT_TELL, reason, Reason("ask_shape"))
        elif not beyond:
            finding = Finding(Verdict.CANNOT_TELL, reason, _MORE_RESULTS)
        elif production.conforms_but_for_one(limit):
            reason = Reason("but", reason=reason, doubt=Reason("hangs_on_one"))
            finding = Finding(Verdict.CANNOT_TELL, reason, _MORE_RESULTS)
        else:
            finding = Finding(Verdict.FAILS, reason, REVISE)

    drift = production.drift
    if drift and production.worse * (drift.after - drift.before) > 0:
        since = Reason("drift", direction=drift.direction, since=str(drift.since))
        reason = Reason("drifting", reason=finding.reason, drift=since)
        verdict = finding.verdict
        if production.worse * (drift.after - to_pass) > 0:  # what is made now would not pass
            verdict = max(verdict, Verdict.CANNOT_TELL)
        return Finding(verdict, reason, Reason("find_the_change"))
    return finding
