"""One verdict for each mix, from every check that the project calls for."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...kb.messages import MixlifeError, notify
from ...kb.scales import Floats
from ..life.ingress import surface_note, unknown_cements
from ..life.outcomes import LIVES, worst_curves
from ..life.project import Project as Project
from ..life.project import StrengthClass
from ..life.project import years_text as years_text
from .carbon import embodied_carbon
from .evidence import NO_RESULTS, late_strengths, rival_tests, unused_results
from .findings import Finding, Verdict, floats, rows_of
from .lifetime import (
    carbonation_unchecked,
    cases_of,
    check_carbonation,
    check_chloride,
    governing,
    outcomes_of,
)
from .limits import check_limits, counted_cement, has_limits
from .ranking import OVERLAP, ranking
from .requirements import check_class, check_strength

_RELIABILITY = [
    "pf",
    "beta",
    "beta_best",
    *LIVES,
    "cover_needed_mm",
    "dnssm_needed",
    "mechanism",
    "ageing",
]
_WORDS = ["reason", "next_test", "notes", "unconfirmed"]


def judge(
    mixes: pd.DataFrame, project: Project, results: pd.DataFrame = NO_RESULTS
) -> pd.DataFrame:
    """Judge screened mixes against a project.

    Parameters
    ----------
    mixes : DataFrame
        One row a mix, with its measured and predicted results, as `screen` builds it.
    project : Project
        The requirement and its assumptions.
    results : DataFrame, optional
        Every result, as in `Screening.results`. Where a mix's results fall on both sides of a
        requirement, the verdict is "cannot tell".

    Returns
    -------
    DataFrame
        Aligned with `mixes`. ``verdict`` is "meets" (on measured results), "promising",
        "cannot tell" or "fails". ``reason``, ``next_test`` and ``notes`` explain it, and
        ``unconfirmed`` names the recalled figures behind it. ``pf``, ``beta``, the lives and
        ``cover_needed_mm`` are those of `ServiceLife`, for the worst ``mechanism`` and ``ageing``
        exponent; ``beta_best`` is for the best exponent. ``w_c_eq`` and ``counted_cement_kg_m3``
        count additions by k-value. ``co2_kg_m3`` has a ``co2_note``. ``rank`` starts at 1, and
        ``tied_with`` names the neighbours from which a mix cannot be separated.
    """
    index, count = mixes.index, len(mixes)
    ageless = (mixes["measured_dnssm"].notna() & mixes["measured_age_days"].isna()).to_numpy()
    ages = np.where(ageless, 28, floats(mixes, "measured_age_days"))
    mixes = mixes.reset_index(drop=True).assign(measured_age_days=ages)
    counted = counted_cement(mixes, project)
    rivals = rival_tests(results)
    unused = unused_results(results, "carbonation" in project.mechanisms)
    checks = [_check_inputs(mixes, ageless, unused)]
    ruled_out = np.zeros(count, dtype=bool)
    if has_limits(project):
        checks.append(check_limits(mixes, counted, project))
        ruled_out[:] = [finding.verdict == Verdict.FAILS for finding in checks[-1]]
    outcomes = {
        mechanism: outcomes_of(cases_of(mixes, project, mechanism), count)
        for mechanism in _lives_asked(project)
    }
    if "chloride" in outcomes:
        checks.append(check_chloride(mixes, outcomes["chloride"], rivals, project))
        if surface_note(project):
            notify(f"{surface_note(project)}.")
    if "carbonation" in outcomes:
        checks.append(check_carbonation(mixes, outcomes["carbonation"], project))
    life = governing(outcomes, count).where(_concrete(mixes), axis=0)
    if project.resistance_class:
        checks.append(check_class(mixes, rivals, project))
    if project.least_strength:
        checks.append(check_strength(mixes, late_strengths(results, count), project))
    checks += [[finding] * count for finding in _unchecked(project)]
    if len(checks) == 1:
        raise MixlifeError("The project asks for nothing: give --exposure, --class or --strength.")

    # Nothing that holds for a mortar can pass or fail a concrete.
    decided = [
        _decide(findings if findings[0].verdict == Verdict.MEETS else findings[:1])
        for findings in zip(*checks, strict=True)
    ]
    verdicts = np.array([verdict for verdict, _ in decided], dtype=int)
    names = np.array([str(verdict) for verdict in Verdict], dtype=object)
    score, low, high = _scores(mixes, life, project)
    parts = [
        pd.DataFrame({"verdict": names[verdicts]}),
        pd.DataFrame([words for _, words in decided], columns=_WORDS),
        life[_RELIABILITY],
        counted[["w_c_eq", "counted_cement_kg_m3"]],
        embodied_carbon(mixes, project),
        ranking(mixes["mix"].tolist(), verdicts, score, np.where(ruled_out, np.nan, low), high),
    ]
    return pd.concat(parts, axis=1).set_axis(index)


def reliability_curves(mixes: pd.DataFrame, project: Project) -> pd.DataFrame:
    """Return ``mix``, ``year``, ``pf`` and ``beta`` for each year of each mix that has a life."""
    asked = _lives_asked(project)
    if not asked:
        return pd.DataFrame(columns=["mix", "year", "pf", "beta"])
    mixes = mixes[_concrete(mixes)]
    groups = [cases_of(mixes, project, mechanism) for mechanism in asked]
    curves = worst_curves([case for group in groups for case in group], len(mixes), project)
    curves = curves[curves["row"].isin([row for case in groups[0] for row in case.rows])]
    curves.insert(0, "mix", mixes["mix"].to_numpy()[curves.pop("row")])
    return curves.reset_index(drop=True)


def assumptions(project: Project) -> pd.DataFrame:
    """Return the assumptions and limits behind a project's verdicts.

    The columns are ``name`` (in a project file), ``assumption``, ``value``, ``source``,
    ``confirmed`` and ``set_by_user``.
    """
    groups = ["carbon", *_lives_asked(project)]
    groups += ["reliability"] * bool(_lives_asked(project))
    if has_limits(project):
        groups += ["limits"] + ["k_values"] * (project.get("additions") != "in full")
    groups += ["strength"] * isinstance(project.least_strength, StrengthClass)
    groups += ["prediction"] * bool(project.resistance_class or project.strength)
    return project.listed(groups)


def _concrete(mixes: pd.DataFrame) -> pd.Series:
    return ~mixes["material"].isin(["mortar", "paste"])


def _lives_asked(project: Project) -> list[str]:
    """Return the mechanisms whose reliability is asked for, refusing a site that is half given."""
    if project.cover_mm is None and project.life_years is None:
        return []
    if not project.mechanisms:
        raise MixlifeError(
            "A service life needs a chloride or carbonation class, such as --exposure XS3."
        )
    for mechanism in project.mechanisms:
        project.require(mechanism)
    return project.mechanisms


def _unchecked(project: Project) -> list[Finding]:
    """Return what holds for every mix where no service life is asked for."""
    if _lives_asked(project):
        return []
    findings = []
    if "chloride" in project.mechanisms and not project.resistance_class:
        action = "Give --cover, --life, --temperature and --surface-chloride"
        findings.append(Finding(Verdict.CANNOT_TELL, "limits alone show no service life", action))
    if "carbonation" in project.mechanisms:
        findings.append(carbonation_unchecked(project))
    if has_limits(project) and not (project.mechanisms or project.resistance_class):
        findings.append(Finding(Verdict.PROMISING, "within the limits, which show no service life"))
    return findings


def _check_inputs(
    mixes: pd.DataFrame, ageless: np.ndarray, unused: dict[int, list[str]]
) -> list[Finding]:
    findings = []
    frame = mixes.assign(ageless=ageless, unknown=unknown_cements(mixes), number=mixes.index)
    columns = ("number", "material", "w_b", "declared_w_b", "unknown", "ageless", "conflict")
    for number, material, w_b, declared, unknown, undated, conflict in rows_of(frame, *columns):
        notes, action = list(unused.get(number, ())), "Confirm the age at test" * undated
        if declared is not None and w_b is not None and abs(w_b - declared) > 0.015:
            notes.append(f"Its masses give w/b {w_b:.3f}, not the declared {declared:.2f}")
        if unknown:
            notes.append("Its cement is not recognised: name it as CEM I, CEM III/B or the like")
        if conflict:
            notes.append("Its Dnssm is at odds with the records or with another result")
            action = "Have another laboratory repeat the migration test"
        if undated:
            notes.append("Its Dnssm has no age and is taken as 28 d")
        finding = Finding(Verdict.MEETS, next_test=action)
        if material in ("mortar", "paste"):
            finding = Finding(Verdict.CANNOT_TELL, f"it is a {material}", "Test the concrete")
        findings.append(finding._replace(note=". ".join(notes)) if notes else finding)
    return findings


def _decide(findings: Sequence[Finding]) -> tuple[int, tuple[str, str, str, str]]:
    """Return the worst verdict, with the words of `_WORDS` from the checks that give it."""
    verdict = max(finding.verdict for finding in findings)
    deciding = [finding for finding in findings if finding.verdict == verdict]
    reasons = [finding.reason for finding in deciding if finding.reason]
    tests = [finding.next_test for finding in deciding if finding.next_test]
    notes = [finding.note for finding in findings if finding.note]
    if verdict == Verdict.FAILS:  # one is enough, and no test or cover would mend the others
        notes += [f"also, {reason}" for reason in reasons[1:]]
        reasons, tests = reasons[:1], ["Ask for a revised mix"] if len(deciding) > 1 else tests
    # A pass rests on every check, anything else on the checks that decide.
    behind = findings if verdict <= Verdict.PROMISING else deciding
    unconfirmed = [name for finding in behind for name in finding.unconfirmed]
    # "NT Build 492 at 28 d: 3 or less would do" already asks for the plain test.
    tests = [t for t in tests if not any(other != t and other.startswith(t) for other in tests)]
    return verdict, (
        _sentence("; ".join(dict.fromkeys(reasons)) or "its measured strength is enough"),
        re.sub(r"; [A-Z][a-z]", lambda start: start[0].lower(), "; ".join(dict.fromkeys(tests))),
        ". ".join(map(_sentence, notes)),
        "; ".join(dict.fromkeys(unconfirmed)),
    )


def _sentence(text: str) -> str:
    return text if text.startswith(("β", "w/", "fib")) else text[0].upper() + text[1:]


def _scores(
    mixes: pd.DataFrame, life: pd.DataFrame, project: Project
) -> tuple[Floats, Floats, Floats]:
    """Return what ranks the mixes, with its range: reliability, else Dnssm, else strength."""
    if life["beta"].notna().any():
        return floats(life, "beta"), floats(life, "score_low"), floats(life, "score_high")
    name = "strength" if project.strength and not project.resistance_class else "dnssm"
    score = np.log(np.maximum(floats(mixes, name), 1e-9)) * (1 if name == "strength" else -1)
    if name == "dnssm":
        score[(mixes["outside"].astype(bool) & mixes["measured_dnssm"].isna()).to_numpy()] = np.nan
    doubt = OVERLAP * floats(mixes, f"{name}_ln_sd")
    return score, score - doubt, score + doubt
