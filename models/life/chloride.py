"""The service life of one concrete in chloride, from a Dnssm or from a mix."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument, notify
from ...kb.mix.conditions import plain_values
from ...kb.mix.mixes import Mixes
from ...kb.paths import PathLike
from ...kb.reading import TableLike, checked
from ...kb.scales import CLASS_AGE_DAYS
from ...kb.vocabulary import PROPERTIES
from ..assessment import estimate_dnssm
from ..predict import default_model
from ..wording import word
from .fib34 import MM2_PER_YEAR
from .ingress import (
    BINDERS,
    ageing_candidates,
    chloride_groups,
    dnssm_inputs,
    foreign_method,
    mean_chloride,
    range_note,
    sampled_lives,
    surface_note,
)
from .life365 import Life365, life365_life
from .outcomes import ServiceLife, life_fields
from .project import Project

MAX_SAMPLES = 5_000_000


@dataclass(frozen=True, kw_only=True, repr=False)
class ChlorideLife(ServiceLife):
    """A `ServiceLife` in chloride, under the least favourable of its ageing exponents.

    Attributes
    ----------
    dnssm, age_days : float
        The coefficient that was used, 10⁻¹² m²/s, and the age at which it holds.
    predicted : bool
        Whether it was predicted; `dnssm_ln_sd` is then its uncertainty, which `pf` includes.
    ageing : str
        The binder whose exponent was used.
    candidates : dict
        The reliability index under each exponent that may apply.
    dnssm_needed : float
        The greatest measured Dnssm, at the same age, that reaches the target.
    mean_chloride_pct : float
        The chloride at the steel after `years`, with every input at its mean, % of binder.
    life365 : Life365 or None
        Life-365's answer, where a mix was given.
    """

    dnssm: float
    age_days: float
    predicted: bool
    dnssm_ln_sd: float
    ageing: str
    candidates: dict[str, float]
    dnssm_needed: float
    mean_chloride_pct: float
    life365: Life365 | None


def chloride_life(
    project: Project,
    dnssm: float | None = None,
    binder: str | None = None,
    *,
    age_days: float | None = None,
    mix: TableLike | None = None,
    samples: int | None = None,
    seed: int = 0,
    db: PathLike | None = None,
) -> ChlorideLife:
    """Return the reliability against chloride by fib Bulletin 34 (2006).

    Parameters
    ----------
    project : Project
        With the cover, life, temperature, surface chloride, and an exposure class or zone.
    dnssm : float, optional
        A measured migration coefficient, 10⁻¹² m²/s. Without it the mix's own result is used,
        or else its prediction, with the prediction's uncertainty.
    binder : {"portland", "fly-ash", "slag", "other"}, optional
        Whose ageing exponent applies. Without it the mix decides.
    age_days : float, optional
        The age at which `dnssm` was measured; 28 days if not given.
    mix : typed mix, dict, DataFrame, path or Reading, optional
        One mix, as "w_b=0.4,fly_ash_pct=25" or as a table.
    samples, seed : int, optional
        Check the integration by Monte Carlo: adds ``pf_sampled`` to the curve.
    db : path, optional
        The database that a prediction rests on.
    """
    project.require("chloride")
    if mix is None and (dnssm is None or binder is None):
        raise MixlifeError(
            f"Give {argument('dnssm')} with {argument('binder')} portland, fly-ash or slag, or "
            f"describe the concrete, as {argument('mix', 'w_b=0.4,fly_ash_pct=25')}."
        )
    if dnssm is None and age_days is not None:
        raise MixlifeError(
            f"{argument('age_days')} is that of {argument('dnssm')}. In a mix, write "
            "dnssm=3.1,age_days=91."
        )
    mixes = None if mix is None else _one_concrete(mix)
    row = None if mixes is None else mixes.distinct
    notes = [] if row is None else [word(range_note(row["w_b"].iloc[0]))]
    if mixes is not None and dnssm is None:
        estimate = estimate_dnssm(mixes, default_model("dnssm", db))
        inputs = dnssm_inputs(estimate)
        said = {name: column[0] for name, column in estimate.predicted.explanations().items()}
        if np.isnan(inputs[0][0]):
            raise MixlifeError(
                f"This mix has no usable prediction: {said['reasons']}. Measure its Dnssm by "
                f"NT Build 492, and give it with {argument('dnssm')}."
            )
        notes += [said["conflict"], word(foreign_method(estimate.test.method[0]))]
        if said["reasons"] and not estimate.test.done[0]:
            notes.append(f"About the prediction: {said['reasons']}")
    else:
        dnssm = checked_number("Dnssm, in 10⁻¹² m²/s,", dnssm, *PROPERTIES["dnssm"].possible)
        age = checked_number("The age", 28 if age_days is None else age_days, 1, 40_000, "days")
        inputs = np.array([dnssm]), np.zeros(1), np.array([age])
    value, ln_sd, age = (float(column[0]) for column in inputs)
    if age < CLASS_AGE_DAYS[0]:
        notes.append(f"A test at {age:g} d is too young: the ageing exponents hold from 28 d on")
    candidates = (
        _named_binder(str(binder), project)
        if binder or row is None
        else ageing_candidates(row, project)
    )
    groups = chloride_groups(project, *inputs, candidates)
    if not candidates[["published", "other"]].any(axis=None):
        notes.append("fib gives no ageing exponent for this binder: the worst candidate is used")
    betas = {g.name: float(g.limit_state.beta(g.coefficients, g.ln_sd)[0]) for g in groups}
    worst = min(betas, key=betas.__getitem__)
    fields = life_fields(groups, project)
    if samples is not None:
        count = int(checked_number("Samples", samples, 100, MAX_SAMPLES))
        lives = [sampled_lives(project, value, ln_sd, name, age, count, seed) for name in betas]
        failed = [each.searchsorted(fields["curve"]["year"], side="right") for each in lives]
        fields["curve"]["pf_sampled"] = np.max(failed, axis=0) / count
    compared = row is not None and row["w_b"].notna().all()
    return ChlorideLife(
        **fields,
        assumptions=project.listed(
            ["reliability", "chloride", "life365"] if compared else ["reliability", "chloride"],
            without=[f"ageing_{name}" for name in BINDERS if name not in betas],
        ),
        notes=list(filter(None, [surface_note(project), *notes])),
        dnssm=value,
        age_days=age,
        predicted=ln_sd > 0,
        dnssm_ln_sd=ln_sd,
        ageing=worst,
        candidates=betas,
        dnssm_needed=min(g.limit_state.coefficient_needed for g in groups) / MM2_PER_YEAR,
        mean_chloride_pct=mean_chloride(project, value, worst, age),
        life365=life365_life(project, row) if row is not None and compared else None,
    )


def _one_concrete(mix: TableLike) -> Mixes:
    mixes = checked(mix)
    if not plain_values(mixes.results_of("dnssm")).all():
        notify("A Dnssm that is only a bound, or is of treated specimens, is not used.")
    if (count := len(mixes.distinct)) != 1:
        raise MixlifeError(f"A service life is for one mix, not {count}. Use `screen`.")
    if (material := mixes.distinct["material"].iloc[0]) != "concrete":
        raise MixlifeError(f"This is a {material}; the model is for concrete.")
    return mixes


def _named_binder(binder: str, project: Project) -> pd.DataFrame:
    name = binder.strip().lower().replace("-", "_").replace(" ", "_")
    if name not in BINDERS:
        raise MixlifeError(
            f"No ageing exponent is published for '{binder}'. Choose portland, fly-ash, slag or "
            f"other, or describe the binder with {argument('mix')}."
        )
    if project.get(f"ageing_{name}") is None:
        raise MixlifeError(
            "Another binder needs its own exponent in the project file, as "
            "ageing_other = { mean = 0.4, sd = 0.15 }."
        )
    return pd.DataFrame([{each: each == name for each in BINDERS} | {"published": True}])
