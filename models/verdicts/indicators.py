"""What a mix's own charge passed or resistivity says where its Dnssm is only predicted.

Neither is turned into a Dnssm. They withhold a verdict that they contradict, and order the mixes
that had the same test.

- Low penetrability or better turns a predicted "fails" into "cannot tell". That means 2,000 C or
  less, or a resistivity of the same class.
- High penetrability from 28 days on turns "promising" into "cannot tell", where high resistance was
  predicted. That means over 4,000 C, or a resistivity of the same class.

A resistivity that is not known to be a surface or a bulk one must have that class on both scales.
"""

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Integers, Mask, group_numbers
from ...kb.mix.conditions import age_at_test
from ...kb.paths import constants
from ...kb.scales import CLASS_AGE_DAYS, Z_90, resistivity_scale, scale
from ..assessment import Assessment
from ..production import nominal_age
from ..reasons import Reason
from .findings import MIGRATION_TEST, Finding, Verdict
from .other_results import softened

#: The reasons of a verdict that rests on a predicted Dnssm.
_PREDICTED = ("predicted", "on_prediction", "chance")


def against_indicators(findings: list[Finding], found: Assessment) -> list[Finding]:
    """Withhold each verdict on a predicted Dnssm that the mix's own tests contradict.

    Low penetrability contradicts "fails". High penetrability, from 28 days on, contradicts a
    "promising" for which high resistance was predicted.
    """
    charge, resistivity, findings = found.charge, found.resistivity, list(findings)
    classes = scale("charge_passed")
    low, moderate = (classes.limits[classes.names.index(name)] for name in ("low", "moderate"))
    resistant = scale("dnssm").band(found.dnssm.value) <= scale("dnssm").names.index("high")
    for mix in np.flatnonzero(charge.done | resistivity.done):
        finding, coulombs, ohm_m = findings[mix], charge.value[mix], resistivity.value[mix]
        if not _on_prediction(finding.reason):
            continue
        # A resistivity of unknown kind has to show the same on both scales.
        own = resistivity_scale(resistivity.method[mix], resistivity.specimen[mix])
        scales = [own] if own else [scale("surface_resistivity"), scale("bulk_resistivity")]
        shown = {each.classify([ohm_m])[0] for each in scales}
        for name, test, tight, open_ in (
            ("charge", charge, coulombs <= low, coulombs > moderate),
            ("resistivity", resistivity, not shown & {None, "high", "moderate"}, shown == {"high"}),
        ):
            result = Reason(name, value=test.value[mix])
            mature = age_at_test(test.age_days[mix]) >= CLASS_AGE_DAYS[0]
            if finding.verdict == Verdict.FAILS and tight:
                findings[mix] = softened(finding, Reason("tests_better", result=result))
                break
            if finding.verdict == Verdict.PROMISING and open_ and mature and resistant[mix]:
                doubt = Reason("tests_worse", result=result)
                findings[mix] = finding._replace(
                    verdict=Verdict.CANNOT_TELL,
                    reason=Reason("but", reason=finding.reason, doubt=doubt),
                    next_test=MIGRATION_TEST,
                )
                break
    return findings


def _on_prediction(reason: Reason | None) -> bool:
    if reason is None:
        return False
    return reason.code in _PREDICTED or _on_prediction(reason.figures.get("reason"))


class Peers:
    """The mixes of one verdict that had the same test at the same age, and have no Dnssm."""

    def __init__(self, found: Assessment, verdicts: Integers, eligible: Mask) -> None:
        charge, resistivity = found.charge, found.resistivity
        # For each test: the group of each mix or -1, its merit, and the least that parts two.
        self._tests: list[tuple[Integers, Floats, float]] = []
        for test, sign, method, scatter in (
            (resistivity, 1, resistivity.method, constants("indicators")["resistivity"]),
            (charge, -1, verdicts, vars(scale("charge_passed"))),
        ):
            if (tested := test.done & eligible & ~found.dnssm.test.done).any():
                groups = group_numbers(verdicts, nominal_age(test.age_days), method)
                merit = sign * np.log(np.maximum(test.value, 1e-9))
                apart = Z_90 * 2**0.5 * scatter["reproducibility"]
                self._tests.append((np.where(tested, groups, -1), merit, apart))

    def reordered(self, score: Floats) -> Floats:
        """Share out the peers' scores again, the highest to the best test. A charge comes last."""
        score = score.copy()
        for groups, merit, _ in self._tests:
            for group, mixes in pd.Series(groups).groupby(groups).indices.items():
                if group != -1 and len(mixes) > 1:
                    own = np.nan_to_num(score[mixes], nan=-1e3)
                    # The small step parts equal predictions whose tests differ.
                    step = 1e-6 * (merit[mixes] - merit[mixes].max())
                    score[mixes[np.lexsort((own, merit[mixes]))]] = np.sort(own)
                    score[mixes] += step
        return score

    def still_tied(self, ties: list[list[int]]) -> list[list[int]]:
        """Drop the ties between peers whose tests differ by more than laboratories do."""
        for groups, merit, apart in self._tests:
            for mix in np.flatnonzero(groups >= 0):
                ties[mix] = [
                    other
                    for other in ties[mix]
                    if groups[other] != groups[mix] or abs(merit[other] - merit[mix]) <= apart
                ]
        return ties
