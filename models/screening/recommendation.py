"""What to do, given the verdicts: which mix to use or to test, or how much cover would do."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...kb.arrays import Objects
from ..reasons import Reason
from ..verdicts.findings import Decision, Verdict
from ..wording import word

if TYPE_CHECKING:
    from ..verdicts.cost import Costs
    from ..verdicts.judging import Verdicts

_COVER_NEEDED = ("needs_measured", "needs_unproven")


@dataclass(frozen=True, repr=False)
class Recommendation:
    """What the verdicts bear out. ``str()`` gives it in words.

    Attributes
    ----------
    action : {"use", "test", "set cover", "raise cover", "describe site", "revise"}
        Only a mix that meets is to be used. "test" also stands for a figure to ask for.
    mix : str or None
        The mix that the action is for; None if it is for no one mix.
    reason : Reason
    named : tuple of int
        The positions of all the mixes that the reason names.
    """

    action: str
    mix: str | None
    reason: Reason
    named: tuple[int, ...] = ()

    def __str__(self) -> str:
        return word(self.reason)

    def __repr__(self) -> str:
        return f"Recommendation({self.action!r}, {self.mix!r}, {str(self)!r})"


def recommend(verdicts: Verdicts, mix_names: Objects, suppliers: Objects) -> Recommendation:
    """Prefer the cheapest mix that meets, or the lowest in carbon. If none does, say what would."""
    names = np.array([*map(_with_supplier, mix_names, suppliers)], dtype=object)
    order = verdicts.order.tolist()
    meeting, promising, open_, failing = (
        [mix for mix in order if verdicts.decisions[mix].verdict == verdict] for verdict in Verdict
    )
    if meeting:
        action, said = "use", _use(verdicts, names, meeting, promising)
    elif promising:
        best, merit, peers = _preferred(verdicts, names, promising)
        why = Reason("promising_mix", mix=names[best], merit=merit, count=len(promising))
        action, said = "test", [(best, why), *_next(verdicts.decisions[best], best), *peers]
    elif covered := [mix for mix in open_ if _only(verdicts.decisions[mix], _COVER_NEEDED)]:
        action, said = "set cover", _least_cover(verdicts, names, covered)
    elif any(Reason("give_site") in verdicts.decisions[mix].next_tests for mix in open_):
        reason = Reason("site_needed", step=Reason("give_site"))
        return Recommendation("describe site", None, reason)
    else:
        action, said = _nearest(verdicts, names, open_, failing)
    if not said:
        alone = Reason("it_fails", mix=names[0], steps=verdicts.decisions[0].next_tests)
        return Recommendation("revise", None, Reason("revise_all") if len(order) > 1 else alone)
    mixes, parts = zip(*said, strict=True)
    if action in ("test", "raise cover"):
        parts = (Reason("none_meets", yet=bool(promising or open_)), *parts)
    reason = Reason("sentences", parts=parts)
    return Recommendation(action, mix_names[mixes[0]], reason, tuple(dict.fromkeys(mixes)))


def _with_supplier(name: str, supplier: str | None) -> str:
    return f"{name} ({supplier})" if supplier and f"({supplier})" not in name else name


#: Sentences, each with the position of the mix that it is about.
_Said = list[tuple[int, Reason]]


def _measure(verdicts: Verdicts, mixes: list[int]) -> str | None:
    """Return what the mixes are compared by, which all of them must have."""
    measures = {"cheapest": verdicts.costs.per_m3, "least_carbon": verdicts.co2_kg_m3}
    return next((code for code, x in measures.items() if not np.isnan(x[mixes]).any()), None)


def _ratio(verdicts: Verdicts, measure: str, mix: int, other: int) -> float:
    if measure == "cheapest":
        return round(verdicts.costs.ratio(mix, other), 6)
    return round(verdicts.co2_kg_m3[mix] / verdicts.co2_kg_m3[other], 6)


def _preferred(verdicts: Verdicts, names: Objects, mixes: list[int]) -> tuple[int, Reason, _Said]:
    """Return the best of ranked mixes, its merit, and any mix that it is not shown to beat."""
    costs, measure = verdicts.costs, _measure(verdicts, mixes)
    if not measure:
        return mixes[0], Reason("first_in_rank"), []
    carbon = np.nan_to_num(verdicts.co2_kg_m3.round(6), nan=np.inf)
    if measure == "least_carbon":
        order = sorted(mixes, key=lambda mix: (carbon[mix], costs.extras(mix)))
    elif np.isnan(costs.built[mixes]).any():
        order = sorted(mixes, key=lambda mix: (costs.extras(mix), costs.per_m3[mix], carbon[mix]))
    else:
        order = sorted(mixes, key=lambda mix: (round(float(costs.built[mix]), 6), carbon[mix]))
    best = order[0]
    for mix in order:  # among those that have a price, dearer bars can still come out cheaper
        best = mix if _ratio(verdicts, measure, mix, best) < 1 else best
    ratios = {mix: _ratio(verdicts, measure, best, mix) for mix in order if mix != best}
    if unpriced := [mix for mix in ratios if np.isnan(ratios[mix])]:
        mix = min(unpriced, key=lambda mix: costs.per_m3[mix])
        return best, Reason("one"), [(mix, Reason("not_compared", mix=names[mix]))]
    if tied := [mix for mix in ratios if ratios[mix] >= 1]:
        code = "same_cost" if measure == "cheapest" else "same_carbon"
        if measure == "cheapest" and carbon[best] < carbon[tied[0]] < np.inf:
            code = "same_cost_more_carbon"
        return best, Reason("one"), [(tied[0], Reason(code, mix=names[tied[0]]))]
    if measure == "cheapest" and len({*map(costs.extras, mixes)}) > 1:
        return best, Reason("cheapest_built"), _cheaper_concrete(costs, names, mixes, best)
    return best, Reason(measure), []


def _cheaper_concrete(costs: Costs, names: Objects, mixes: list[int], best: int) -> _Said:
    """Say why the mix with the lowest price in the table is not the one chosen."""
    mix = min(mixes, key=lambda mix: costs.per_m3[mix])
    if costs.per_m3[mix] >= costs.per_m3[best]:
        return []
    bars, inhibitor = (a > b for a, b in zip(costs.extras(mix), costs.extras(best), strict=True))
    bars |= not inhibitor  # a project may price plainer bars the higher
    return [(mix, Reason("dearer_built", mix=names[mix], bars=bars, inhibitor=inhibitor))]


def _use(verdicts: Verdicts, names: Objects, meeting: list[int], promising: list[int]) -> _Said:
    best, merit, peers = _preferred(verdicts, names, meeting)
    project, decision = verdicts.project, verdicts.decisions[best]
    met = Reason("the_requirement")
    if not np.isnan(verdicts.lives.beta[best]):
        met = Reason("life_at_cover", years=project.life_years, cover_mm=project.cover_mm)
    count, alone = len(meeting), len(names) == 1
    said = [(best, Reason("use", mix=names[best], met=met, merit=merit, count=count, alone=alone))]
    if decision.next_tests:
        said.append((best, Reason("first", steps=decision.next_tests)))
    said += peers
    over_life = verdicts.costs.life_cycle
    if cheaper := [mix for mix in meeting if over_life[mix] < 0.99 * over_life[best]]:
        rival = min(cheaper, key=lambda mix: over_life[mix])
        said.append((rival, Reason("less_over_life", mix=names[rival])))
    if measure := _measure(verdicts, meeting):
        testable = (mix for mix in promising if verdicts.decisions[mix].next_tests)
        ratios = {mix: _ratio(verdicts, measure, mix, best) for mix in testable}
        if better := [mix for mix in ratios if ratios[mix] < 0.995]:
            rival = min(better, key=lambda mix: ratios[mix])
            why = Reason("test_rival", mix=names[rival], cheaper=measure == "cheapest")
            said.append((rival, why))
    return said


def _next(decision: Decision, mix: int) -> _Said:
    if decision.next_tests:
        return [(mix, Reason("next", steps=decision.next_tests))]
    return [(mix, Reason("no_further", reasons=decision.reasons))]


def _only(decision: Decision, codes: tuple[str, ...]) -> bool:
    """Say whether a decision has one of these reasons, and no other."""
    own = (r.figures["reason"] if r.code == "against_carbonation" else r for r in decision.reasons)
    return all(reason.code in codes for reason in own)


def _least_cover(verdicts: Verdicts, names: Objects, mixes: list[int]) -> _Said:
    """Name the least cover that a measurement bears out, and any less on a prediction."""
    covers, said = verdicts.lives.cover_needed_mm, []
    least = min(mixes, key=lambda mix: covers[mix])
    measured = [mix for mix in mixes if _only(verdicts.decisions[mix], _COVER_NEEDED[:1])]
    if measured:
        best = min(measured, key=lambda mix: covers[mix])
        figures = {"cover_mm": covers[best], "years": verdicts.project.life_years}
        said.append((best, Reason("least_cover", mix=names[best], **figures)))
    if not measured or covers[least] < covers[best]:
        figures = {"cover_mm": covers[least], "years": verdicts.project.life_years}
        said.append((least, Reason("test_for_cover", mix=names[least], **figures)))
    if covers[least] < (nominal := verdicts.project.nominal_cover_mm or 0):
        said.append((least, Reason("code_asks_more", cover_mm=nominal)))
    return [(said[0][0], Reason("no_cover_given")), *said]


def _nearest(
    verdicts: Verdicts, names: Objects, open_: list[int], failing: list[int]
) -> tuple[str, _Said]:
    """Name the mix that lacks the least cover, and the best whose verdict is still open."""
    decisions, covers, found = verdicts.decisions, verdicts.lives.cover_needed_mm, []
    short = [
        mix
        for mix in failing
        if _only(decisions[mix], ("needs_cover",))
        and not any(note.code == "also" for note in decisions[mix].notes)
    ]
    if short:
        mix = min(short, key=lambda mix: covers[mix])
        predicted = decisions[mix].reasons[0].figures["reason"].code == "predicted"
        code = "cover_could_do" if predicted else "cover_would_do"
        reason = Reason(code, mix=names[mix], cover_mm=covers[mix])
        found.append((verdicts.rank[mix], "raise cover", [(mix, reason)]))
    if repeated := [mix for mix in failing if Reason("repeat_test") in decisions[mix].next_tests]:
        mix = repeated[0]
        found.append((verdicts.rank[mix], "test", [(mix, Reason("repeat_near", mix=names[mix]))]))
    if open_:
        mix = open_[0]
        said = [(mix, Reason("still_open", mix=names[mix])), *_next(decisions[mix], mix)]
        found.append((np.nan_to_num(verdicts.rank[mix], nan=np.inf), "test", said))
    found.sort(key=lambda entry: entry[0])
    return found[0][1] if found else "revise", [part for *_, said in found[:2] for part in said]
