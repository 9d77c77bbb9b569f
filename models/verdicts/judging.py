"""One verdict and one rank for each mix, from every check that the project calls for.

Mixes are ranked by their verdict, and then by β. Where no life is asked for, the 28-day Dnssm takes
the place of β, and where no cover is given, the cover needed does.

- A near miss is a mix that up to 15 mm more cover, or a repeated test, could mend. It ranks among
  the mixes that are "cannot tell", and above those that have no figure.
- Neighbours are tied where the range of a prediction or the scatter of a test could swap them.
- Mixes with no Dnssm that had the same charge or resistivity test at the same age stand in the
  order of that test. They are not tied if their results differ by more than a factor of 1.5.
- A mix with no w/b and no test has no rank.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Integers, Mask, Objects, floats, texts
from ...kb.messages import MixlifeError, argument, in_a_series
from ...kb.mix.composition import w_b_differs
from ..assessment import Assessment, Estimate
from ..life.chloride import chloride_groups
from ..life.evidence import unknown_cements
from ..life.project import Project, StrengthClass
from ..life.protection import protection_of
from ..life.reliability import MixGroup, worst_curves
from ..reasons import Reason
from .carbon import embodied_carbon
from .cost import Costs, costs_of, over_the_life
from .electrical import check_tests
from .findings import Decision, Finding, Verdict, decide
from .indicators import Peers, against_indicators
from .lifetime import (
    OVERLAP,
    Lives,
    carbonation_unchecked,
    check_carbonation,
    check_chloride,
    chloride_evidence,
    chloride_lives,
    deciding_depths,
    depth_groups,
    governing,
    groups_of,
    lives_of,
)
from .limits import CountedCement, check_limits, counted_cement, has_limits
from .no_cover import cover_findings, covers_only, with_a_cover
from .other_results import rival_tests, unused_results
from .requirements import check_class, check_strength

#: A mix's ties are looked for this far to either side in the order.
_NEIGHBOURS = 3
#: A mix that fails is a near miss if one of these would mend it.
_NEAR_MISS = {"more_cover", "repeat_test"}


@dataclass(frozen=True)
class Verdicts:
    """Each mix of an `Assessment`, judged against a project.

    Attributes
    ----------
    co2_kg_m3, co2_notes : ndarray
        The embodied carbon, and a `Reason` or None for what is missing from it.
    costs : Costs
        The cost of a m³, and that of a m² over the life.
    rank : ndarray
        From 1. NaN for a mix that has no w/b, and no result to be ranked by.
    ties : list of list of int
        The positions of the neighbours from which a mix cannot be separated.
    """

    project: Project
    decisions: list[Decision]
    lives: Lives
    counted: CountedCement
    co2_kg_m3: Floats
    co2_notes: Objects
    costs: Costs
    rank: Floats
    ties: list[list[int]]

    @property
    def order(self) -> Integers:
        """The mixes' positions, the best first."""
        return np.argsort(self.rank, kind="stable")


def judge(
    found: Assessment, project: Project, doubts: dict[int, Finding] | None = None
) -> Verdicts:
    """Judge mixes against a project: "meets" needs a measurement, "promising" a prediction.

    Where a mix's results fall on both sides of a requirement, the verdict is "cannot tell". So
    it is where a life is asked for with no cover, and the reason gives the cover needed.
    `doubts` holds, by position, a finding than which a mix's verdict can be no better.
    """
    stated, project = project, with_a_cover(project)
    count, asked = len(found), _lives_asked(project)
    counted, rivals = counted_cement(found.mixes, project), rival_tests(found)
    checks = [_check_inputs(found, project)]
    breaks_limits = np.zeros(count, dtype=bool)
    if has_limits(project):
        checks.append(check_limits(found.mixes, counted, project))
        breaks_limits[:] = [finding.verdict == Verdict.FAILS for finding in checks[-1]]

    lives, groups = {}, []
    if "chloride" in asked:
        evidence = chloride_evidence(found, project)
        groups = chloride_groups(project, evidence)
        lives["chloride"] = chloride_lives(evidence, groups)
        findings = check_chloride(found, evidence, lives["chloride"], rivals, project)
        if project is not stated:
            findings = cover_findings(findings, lives["chloride"])
        checks.append(against_indicators(findings, found))
    if "carbonation" in asked:
        depths = deciding_depths(found, project)
        of_depths = depth_groups(depths, project)
        groups += of_depths
        lives["carbonation"] = lives_of(of_depths, count, "carbonation")
        checks.append(check_carbonation(depths, lives["carbonation"], project))
        if project is not stated:
            checks[-1] = cover_findings(checks[-1], lives["carbonation"])
    none = lives_of([], count, None)
    life = governing(*lives.values()) if len(lives) == 2 else next(iter(lives.values()), none)
    life = life.where(texts(found.mixes, "material") == "concrete", none)

    if project.dnssm_limit:
        checks.append(against_indicators(check_class(found.dnssm, rivals, project), found))
    checks += check_tests(found, project)
    if project.least_strength:
        checks.append(check_strength(found.strength, found.results, project))
    if has_limits(project) and not (project.mechanisms or project.limits_a_test):
        checks.append(_on_limits_alone(found))
    if not asked:
        checks += [[finding] * count for finding in _without_life(project)]
    if len(checks) == 1:
        wanted = in_a_series(map(argument, ("exposure", "resistance_class", "strength")), "or")
        raise MixlifeError(f"The project asks for nothing: give {wanted}.")

    # Nothing that holds for a mortar can pass or fail a concrete.
    decisions = [
        decide(findings if findings[0].verdict == Verdict.MEETS else findings[:1])
        for findings in zip(*checks, strict=True)
    ]
    for mix, doubt in (doubts or {}).items():
        if decisions[mix].verdict < doubt.verdict:
            decisions[mix] = decide([*(check[mix] for check in checks), doubt])
    score, low, high = _scores(found, life, project)
    if project is not stated and not np.isnan(life.beta).all():
        life, low = covers_only(life), np.full(count, np.nan)
        score = -life.cover_needed_mm
    unranked = np.isnan(score) & np.isnan(floats(found.mixes, "w_b"))
    verdicts = np.where(unranked, len(Verdict), [decision.verdict for decision in decisions])
    by_dnssm = np.isnan(evidence.bulk.value) if "chloride" in asked else project.limits_a_test
    peers = Peers(found, verdicts, ~unranked & by_dnssm)
    low = np.where(breaks_limits, np.nan, low)
    near = np.array([_near_miss(decision) for decision in decisions], dtype=bool)
    rank, ties = _ranking(verdicts, near & ~unranked, peers.reordered(score), low, high)
    ranks = np.where(unranked, np.nan, rank)
    carbon = embodied_carbon(found.mixes, project)
    costs = costs_of(found.mixes, project)
    if "chloride" in asked and project is stated and not np.isnan(costs.per_m3).all():
        costs = over_the_life(costs, found.mixes, groups, ~np.isnan(life.beta), project)
    return Verdicts(stated, decisions, life, counted, *carbon, costs, ranks, peers.still_tied(ties))


def doubts_of_batches(found: Assessment, whole: Integers, wholes: Verdicts) -> dict[int, Finding]:
    """Keep a part of a production log from passing where the log as a whole does not.

    `whole` is the position of each mix's log in `wholes`, or -1. Where several parts of a log have
    many results, as after a change of recipe, each of those stands on its own.
    """
    long = np.isin(np.arange(len(found)), [*found.dnssm.many, *found.strength.many])
    alone = long & (np.bincount(whole + 1, long)[whole + 1] > 1)
    doubts = {}
    for mix in np.flatnonzero((whole >= 0) & ~alone).tolist():
        decision = wholes.decisions[whole[mix]]
        reason = Reason("not_as_a_whole", reason=decision.reasons[0])
        verdict = min(decision.verdict, Verdict.CANNOT_TELL)
        doubts[mix] = Finding(verdict, reason, Reason("name_apart"))
    return doubts


def reliability_curves(found: Assessment, project: Project, mixes: Integers) -> pd.DataFrame:
    """Return ``mix``, ``year``, ``pf`` and ``beta`` for each year of some mixes, by position."""
    position = np.full(len(found), -1)
    position[mixes] = np.arange(len(mixes))
    groups = []
    for mechanism in _lives_asked(project):
        for name, state, rows, coefficients, ln_sd in groups_of(found, project, mechanism):
            kept = position[rows] >= 0
            if kept.any():
                places = position[rows[kept]]
                groups.append(MixGroup(name, state[kept], places, coefficients[kept], ln_sd[kept]))
    curves = worst_curves(groups, len(mixes), project)
    curves.insert(0, "mix", found.names[mixes][curves.pop("row")])
    return curves


def assumptions(project: Project, mixes: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return the assumptions and limits behind a project's verdicts.

    The columns are ``name`` (in a project file), ``assumption``, ``value``, ``source``,
    ``confirmed`` and ``set_by_user``. With the `mixes`, those of their costs, bars and inhibitors
    are listed too.
    """
    asked = _lives_asked(with_a_cover(project))
    mixes = pd.DataFrame(index=[0]) if mixes is None else mixes
    priced = not np.isnan(costs_of(mixes, project).per_m3).all()
    priced &= "chloride" in asked and project.cover_mm is not None
    unused = protection_of(mixes, project).unused()
    unused += set(project.listed(["life365"])["name"]) - {"life365_propagation_years"}
    used = {
        "prices": any(name.startswith("price_") for name in project.settings),
        "life_cycle": priced,
        "life365": priced,
        "protection": "chloride" in asked,
        "reliability": bool(asked),
        "limits": has_limits(project),
        "k_values": has_limits(project) and project.get("additions") != "in full",
        "cover": project.least_cover_mm is not None,
        "tests": bool(project.max_charge or project.min_resistivity),
        "strength": isinstance(project.least_strength, StrengthClass),
        "prediction": bool(project.dnssm_limit or project.strength),
    }
    return project.listed(["carbon", *asked, *(group for group in used if used[group])], unused)


def _lives_asked(project: Project) -> list[str]:
    """Return the mechanisms whose reliability is asked for, refusing a site that is half given."""
    if project.cover_mm is None and project.life_years is None:
        return []
    if not project.mechanisms:
        example = argument("exposure", "XS3")
        raise MixlifeError(
            f"A service life needs a chloride or carbonation class, such as {example}."
        )
    for mechanism in project.mechanisms:
        project.require(mechanism)
    return project.mechanisms


def _without_life(project: Project) -> list[Finding]:
    """Return what holds for every mix where no service life is asked for."""
    findings = []
    if "chloride" in project.mechanisms and not project.limits_a_test:
        reason = Reason("limits_show_no_life")
        findings.append(Finding(Verdict.CANNOT_TELL, reason, Reason("give_site")))
    if "carbonation" in project.mechanisms:
        findings.append(carbonation_unchecked(project))
    return findings


def _on_limits_alone(found: Assessment) -> list[Finding]:
    """Under frost or chemical attack, the limits and a measured strength are all that is asked."""
    within = Reason("within_limits")
    tested = Finding(Verdict.MEETS, within)
    untested = Finding(Verdict.PROMISING, within, Reason("strength_test"))
    return [tested if measured else untested for measured in found.strength.measured]


def _check_inputs(found: Assessment, project: Project) -> list[Finding]:
    mixes, dnssm = found.mixes, found.dnssm
    unused = unused_results(found.results, project)
    w_b, declared = floats(mixes, "w_b"), floats(mixes, "declared_w_b")
    differs, unknown = w_b_differs(w_b, declared), unknown_cements(mixes)
    undated = dnssm.test.done & np.isnan(dnssm.test.age_days)
    findings, shortfalls = [], project.shortfalls()
    for mix, material in enumerate(texts(mixes, "material")):
        notes, action = [*shortfalls, *unused.get(mix, ())], None
        if differs[mix]:
            notes.append(Reason("w_b_conflict", w_b=w_b[mix], declared=declared[mix]))
        if unknown[mix]:
            notes.append(Reason("name_the_cement"))
        if dnssm.predicted.conflicts[mix] and _at_odds(dnssm, mix):
            notes.append(Reason("dnssm_at_odds"))
            action = Reason("repeat_elsewhere")
        if undated[mix]:
            notes.append(Reason("dnssm_undated"))
            action = action or Reason("confirm_age")
        if material == "concrete":
            findings.append(Finding(Verdict.MEETS, None, action, tuple(notes)))
        else:
            reason, action = Reason("not_concrete", material=material), Reason("test_concrete")
            findings.append(Finding(Verdict.CANNOT_TELL, reason, action, tuple(notes)))
    return findings


def _at_odds(dnssm: Estimate, mix: int) -> bool:
    """A few odd results among many are production's scatter, which is judged as such."""
    odd = sum(conflict.figures.get("count", 1) for conflict in dnssm.predicted.conflicts[mix])
    return 2 * odd > len(dnssm.many.get(mix, ()))


def _scores(found: Assessment, lives: Lives, project: Project) -> tuple[Floats, Floats, Floats]:
    """Return what ranks the mixes, with its range: reliability, else Dnssm, else strength."""
    if not np.isnan(lives.beta).all():
        return lives.beta, lives.beta_low, lives.beta_high
    if project.strength and not project.limits_a_test:
        estimate, score = found.strength, np.log(np.maximum(found.strength.value, 1e-9))
    else:
        estimate = found.dnssm
        score = np.where(estimate.outside, np.nan, -np.log(estimate.value))
    doubt = OVERLAP * estimate.ln_sd
    return score, score - doubt, score + doubt


def _near_miss(decision: Decision) -> bool:
    steps = {step.code for step in decision.next_tests}
    return decision.verdict == Verdict.FAILS and bool(steps & _NEAR_MISS)


def _ranking(
    verdicts: Integers, near_miss: Mask, score: Floats, low: Floats, high: Floats
) -> tuple[Integers, list[list[int]]]:
    """Rank by verdict, then by falling score, and find each mix's ties.

    Mixes of one verdict are tied where the ranges of their scores, `low` to `high`, overlap.
    Equal mixes share a rank, and those with no score come last within their verdict. A near
    miss stands among the mixes that are "cannot tell", and so above those with no score.
    """
    key = np.nan_to_num(-score.round(9), nan=1e9)
    tiers = np.where(near_miss, Verdict.CANNOT_TELL, verdicts)
    order, count = np.lexsort((key, tiers)), len(key)
    verdicts, key, low, high = verdicts[order], key[order], low[order], high[order]
    differs = np.append(True, (np.diff(tiers[order]) != 0) | (np.diff(key) != 0))
    rank = np.empty(count, dtype=np.intp)
    rank[order] = np.maximum.accumulate(np.where(differs, np.arange(1, count + 1), 0))

    ties: list[list[int]] = [[] for _ in range(count)]
    for step in range(1, _NEIGHBOURS + 1):
        overlap = (low[:-step] <= high[step:]) & (low[step:] <= high[:-step])
        tied = np.flatnonzero(overlap & (verdicts[:-step] == verdicts[step:]))
        for better, worse in zip(order[tied].tolist(), order[tied + step].tolist(), strict=True):
            ties[better].append(worse)
            ties[worse].insert(0, better)
    return rank, ties
