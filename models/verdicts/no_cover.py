"""A life that is asked for without a cover: each mix gets the cover that it needs."""

from dataclasses import replace
from math import isnan

import numpy as np

from ..life.project import MAX_COVER_MM, Project
from ..life.reliability import LIVES
from ..reasons import Reason
from .findings import Finding, Verdict
from .lifetime import Lives

_AT_A_COVER = ("pf", "beta", "beta_low", "beta_high", "dnssm_needed", *LIVES)


def with_a_cover(project: Project) -> Project:
    """Return the project or, if its life has no cover, the same at the greatest that is tried."""
    if project.life_years is None or project.cover_mm is not None:
        return project
    return replace(project, cover_mm=MAX_COVER_MM)


def cover_findings(findings: list[Finding], lives: Lives) -> list[Finding]:
    """Turn findings at the greatest cover into the cover needed. No mix meets without a cover."""
    found = []
    for mix, finding in enumerate(findings):
        cover = lives.cover_needed_mm[mix]
        if isnan(lives.beta[mix]) or finding.verdict == Verdict.FAILS:
            found.append(finding)
            continue
        if isnan(cover):
            reason, test = Reason("needs_over", cover_mm=MAX_COVER_MM), None
        elif finding.verdict == Verdict.CANNOT_TELL:  # its results disagree
            reason, test = Reason("needs_in_doubt", cover_mm=cover), finding.next_test
        else:
            measured = finding.verdict == Verdict.MEETS
            reason = Reason("needs_measured" if measured else "needs_unproven", cover_mm=cover)
            test = finding.next_test
        if test and test.code == "migration_test_limit":  # that limit is for the greatest cover
            test = Reason("migration_test")
        if lives.mechanism[mix] == "carbonation":
            reason = Reason("against_carbonation", reason=reason)
        notes = tuple(note for note in finding.notes if note.code != "bulk_gives")
        found.append(Finding(Verdict.CANNOT_TELL, reason, test, notes, finding.unconfirmed))
    return found


def covers_only(lives: Lives) -> Lives:
    """Return lives without the figures that hold only at one cover."""
    blank: dict[str, np.ndarray] = {name: np.full(len(lives.beta), np.nan) for name in _AT_A_COVER}
    return replace(lives, **blank)
