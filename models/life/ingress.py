"""Chloride's limit state on a project's site, and the choice of a binder's ageing exponent."""

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Mask
from ...kb.cements import UNNAMED, cements_of
from ...kb.messages import MixlifeError
from ...kb.mix.composition import binder_shares
from ...kb.mix.conditions import age_at_test
from ...kb.paths import constants
from ...kb.vocabulary import ADDITIONS, METHODS, NOT_REPORTED
from ..assessment import Estimate
from ..reasons import Reason
from . import fib34
from .assumptions import Distribution, RandomVariable, joint
from .outcomes import MixGroup
from .project import Project
from .reliability import LimitState, Site

#: The binders that have an ageing exponent; "other" has one if the project gives it.
BINDERS = ("portland", "fly_ash", "slag", "other")


def ageing_candidates(mixes: pd.DataFrame, project: Project) -> pd.DataFrame:
    """Return which of `BINDERS`' exponents may apply to each mix, and whether one is ``published``.

    For a binder with no published exponent, the candidates are Portland cement's and that of each
    addition present, unless the project sets ``ageing_other``.
    """
    frame = binder_shares(mixes).round()
    shares = {name: frame[f"{name}_pct"].to_numpy() for name in (*ADDITIONS, UNNAMED)}
    total = sum(shares.values())
    # A share that is not known could be anything.
    unsure = (
        (shares[UNNAMED] > 0) | mixes["cement_pct"].isna().to_numpy(bool) | unknown_cements(mixes)
    )
    fits = {}
    for name, rule in constants("fib34")["binders"].items():
        share, (low, high) = shares[rule["addition"]], rule["range"]
        fits[name] = (share == total) & (low <= share) & (share <= high) & ~unsure
    published = np.any(list(fits.values()), axis=0)
    if project.get("ageing_other") is None:
        for name in fits:
            fits[name] |= ~published & (name == "portland" or (shares[name] > 0) | unsure)
    other = ~np.any(list(fits.values()), axis=0)
    return pd.DataFrame({**fits, "other": other, "published": published})


def unknown_cements(mixes: pd.DataFrame) -> Mask:
    """Say which mixes name a cement that is not recognised, and so may hold any addition."""
    codes, cements = cements_of(mixes)
    unknown = np.array([cement.family is None for cement in cements], dtype=bool)[codes]
    return unknown & mixes["cement_type"].notna().to_numpy(bool)


def range_note(w_b: float) -> Reason | None:
    """Say so if a mix lies outside the range for which the exponents were published."""
    low, high = constants("fib34")["ageing"]["w_b"]
    return Reason("exponents_range", low=low, high=high) if w_b < low or w_b > high else None


def foreign_method(method: str | None) -> Reason | None:
    """Say so if a Dnssm's method is named, and is not known to be a migration test."""
    if method is None or method in (*METHODS, NOT_REPORTED) or "migration" in method.lower():
        return None
    return Reason("foreign_method", method=method)


def surface_note(project: Project) -> str:
    """Say so if the surface chloride looks like a share of the concrete, not of the binder."""
    surface = project.site("surface_chloride_pct")
    if surface > 1:
        return ""
    return (
        f"A surface chloride of {surface:g} % of binder is low, and lengthens the life. If it is "
        "in % of concrete, multiply it by about six"
    )


def dnssm_inputs(dnssm: Estimate) -> tuple[Floats, Floats, Floats]:
    """Return the Dnssm that each mix's life starts from, its ln sd and its age in days.

    A result of any age outranks the prediction. A prediction outside the data gives NaN.
    """
    test, predicted = dnssm.test, np.where(dnssm.outside, np.nan, dnssm.value)
    value, ln_sd = np.where(test.done, test.value, predicted), np.where(test.done, 0, dnssm.ln_sd)
    return value, ln_sd, age_at_test(test.age_days)


def chloride_groups(
    project: Project, dnssm: Floats, ln_sd: Floats, age_days: Floats, candidates: pd.DataFrame
) -> list[MixGroup]:
    """Group mixes by candidate exponent and by the age of their Dnssm. NaN is left out."""
    (surface, critical), weights = joint(
        _surface(project), project.variable("critical_chloride_pct")
    )
    xi = fib34.critical_depth_factor(
        surface, critical.clip(0), project.value("initial_chloride_pct")
    )
    contents = Distribution(xi[xi > 0] ** 2, weights[xi > 0])
    (be, scatter), weights = joint(
        project.variable("temperature_factor_k"), _dnssm_scatter(project)
    )
    ke = fib34.temperature_factor(project.site("temperature_c"), be)
    site = Site(project, _convection(project), (contents, Distribution(ke * scatter, weights)))
    groups = []
    for binder in BINDERS:
        applies = candidates[binder].to_numpy() & ~np.isnan(dnssm)
        if applies.any():
            ageing = project.variable(f"ageing_{binder}").distribution()
            for age in np.unique(age_days[applies]):
                rows = np.flatnonzero(applies & (age_days == age))
                state = LimitState(site, ageing, float(fib34.reference_years(age)))
                coefficients = dnssm[rows] * fib34.MM2_PER_YEAR
                groups.append(MixGroup(binder, state, rows, coefficients, ln_sd[rows]))
    return groups


def mean_chloride(project: Project, dnssm: float, binder: str, age_days: float) -> float:
    """Return the chloride at the steel at the end of the life, with every input at its mean."""
    diffusion = fib34.apparent_diffusion(
        dnssm,
        project.site("life_years"),
        project.value(f"ageing_{binder}"),
        project.site("temperature_c"),
        test_age_days=age_days,
        temperature_factor_k=project.value("temperature_factor_k"),
    )
    content = fib34.chloride_content(
        project.site("cover_mm"),
        project.site("life_years"),
        diffusion,
        project.site("surface_chloride_pct"),
        initial_chloride_pct=project.value("initial_chloride_pct"),
        convection_mm=_convection(project).mean,
    )
    return float(content)


def sampled_lives(
    project: Project,
    dnssm: float,
    ln_sd: float,
    binder: str,
    age_days: float,
    count: int,
    seed: int,
) -> Floats:
    """Return the years to depassivation of `count` random structures, in rising order."""
    generator = np.random.default_rng(seed)

    def draw(variable: RandomVariable) -> Floats:
        return variable.sample(generator, count)

    surface, critical = draw(_surface(project)), draw(project.variable("critical_chloride_pct"))
    be, scatter = draw(project.variable("temperature_factor_k")), draw(_dnssm_scatter(project))
    cover = draw(RandomVariable(mean=project.site("cover_mm"), sd=project.value("cover_sd_mm")))
    convection, ageing = draw(_convection(project)), draw(project.variable(f"ageing_{binder}"))
    uncertainty = np.exp(draw(RandomVariable(mean=0, sd=ln_sd)))
    years = fib34.depassivation_years(
        (cover - convection).clip(0),
        dnssm * uncertainty * scatter.clip(0),
        ageing.clip(0, 1),
        surface,
        project.site("temperature_c"),
        critical_chloride_pct=critical.clip(0),
        initial_chloride_pct=project.value("initial_chloride_pct"),
        test_age_days=age_days,
        temperature_factor_k=be,
    )
    return np.sort(years)


def _surface(project: Project) -> RandomVariable:
    mean, initial = project.site("surface_chloride_pct"), project.value("initial_chloride_pct")
    if mean <= initial:
        raise MixlifeError(
            f"The surface chloride, {mean:g} %, must be above the initial chloride, {initial:g} %. "
            "Both are in % of binder, which is about six times the % of concrete."
        )
    return RandomVariable(mean=mean, sd=project.value("surface_chloride_sd_pct"), lognormal=True)


def _dnssm_scatter(project: Project) -> RandomVariable:
    return RandomVariable(mean=1, sd=project.value("dnssm_cov"))


def _convection(project: Project) -> RandomVariable:
    wetted = project.get("zone") in ("splash", "tidal")
    return project.variable("convection_mm") if wetted else RandomVariable(mean=0)
