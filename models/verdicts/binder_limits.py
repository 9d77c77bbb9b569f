"""A table's limits on what a binder is made of: caps on additions, and the kinds of cement."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, floats, texts
from ...kb.cements import UNNAMED, parse_cement
from ...kb.mix.composition import binder_shares
from ...kb.text import plain
from ...kb.vocabulary import ADDITIONS
from ..life.evidence import unknown_cements
from ..life.project import Project
from ..reasons import Reason
from .findings import REVISE, Finding, Verdict, material_name

_ASK_BINDER = Reason("ask_for", missing=("share of each addition",))
#: A share is rounded to a whole percent, as a cap is written.
_ROUNDING = 0.5


def check_binders(mixes: pd.DataFrame, project: Project) -> dict[int, list[Finding]]:
    """Return, by mix, what keeps its binder from plainly meeting the project's classes.

    A blended cement's additions count, anywhere in the range that its name allows.
    """
    caps, needs, cements = map(project.limit, ("max_additions_pct", "with_one_of", "cements"))
    found: dict[int, list[Finding]] = {}
    if not (caps or needs or cements):
        return found
    shares = binder_shares(mixes)
    unknown = np.isnan(floats(mixes, "cement_pct")) | unknown_cements(mixes)

    def span(names: Sequence[str]) -> tuple[Floats, Floats]:
        middle, sd = (
            shares[[f"{name}_{end}" for name in (*names, UNNAMED)]].to_numpy()
            for end in ("pct", "sd")
        )
        low, high = (middle - 3**0.5 * sd)[:, :-1].sum(1), (middle + 3**0.5 * sd).sum(1)
        return low, np.where(unknown, 100, high)

    def findings() -> Iterator[tuple[int, Finding]]:
        for whose, groups in caps.items():
            # A mix that is over one cap is not marginal at another.
            over = np.any([span(names)[0] >= cap + _ROUNDING for names, cap in groups.items()], 0)
            for names, cap in groups.items():
                low, high = span(names)
                high = np.where(over & (low < cap + _ROUNDING), 0, high)
                present = shares[[f"{name}_pct" for name in names]].to_numpy() > 0
                for mix in np.flatnonzero(high > cap + 1e-6).tolist():
                    held = tuple(map(material_name, np.array(names)[present[mix]]))
                    yield mix, _against_cap(held, low[mix], high[mix], cap, whose)
        for whose, names in needs.items():
            low, high = span(names)
            reason = Reason("needs_addition", whose=whose, names=tuple(map(material_name, names)))
            for mix in np.flatnonzero(low <= 1e-6).tolist():
                could = high[mix] > 1e-6
                verdict = Verdict.CANNOT_TELL if could else Verdict.FAILS
                yield mix, Finding(verdict, reason, _ASK_BINDER if could else REVISE)
        blended = span([name for name in ADDITIONS if name != "limestone"])[1] > 0
        for whose, marks in cements.items():
            reason = Reason("needs_cement", whose=whose, marks=marks)
            for mix, name in enumerate(texts(mixes, "cement_type")):
                if not name:
                    action = Reason("ask_for", missing=("cement type",))
                    yield mix, Finding(Verdict.CANNOT_TELL, reason, action)
                elif any(_has_mark(name, mark) for mark in marks):
                    continue
                elif blended[mix]:  # additions may give the same resistance, which a test shows
                    yield mix, Finding(Verdict.CANNOT_TELL, reason, Reason("ask_equivalence"))
                else:
                    yield mix, Finding(Verdict.FAILS, reason, REVISE)

    for mix, finding in findings():
        found.setdefault(mix, []).append(finding)
    return found


def _against_cap(held: tuple[str, ...], low: float, high: float, cap: float, whose: str) -> Finding:
    amount = Reason("additions", names=held, share_pct=low)
    figures = {"amount": amount, "whose": whose, "limit_pct": cap}
    if low >= cap + _ROUNDING:
        return Finding(Verdict.FAILS, Reason("over_cap", **figures), REVISE)
    if high >= cap + _ROUNDING:
        return Finding(Verdict.CANNOT_TELL, Reason("may_be_over_cap", whose=whose), _ASK_BINDER)
    if low <= cap + 1e-6:
        return Finding(Verdict.MEETS)
    note = Reason("marginal", parts=Reason("rounds_to_cap", **figures))
    return Finding(Verdict.MEETS, notes=(note,))


def _has_mark(cement: str, mark: str) -> bool:
    """Whether a name holds a mark's words. "Type II" is in "Type I/II", and not in "CEM II/A"."""
    name, wanted = (" ".join(re.findall(r"[a-z]+|\d+", plain(text))) for text in (cement, mark))
    if wanted.startswith("type ") and parse_cement(cement).family == "Portland":
        wanted = wanted.removeprefix("type ")
    return f" {wanted} " in f" {name} " and not re.search(r"\bno[nt]\b", name)
