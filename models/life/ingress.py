"""fib Bulletin 34's chloride model, and the choice of a binder's ageing exponent.

    C(x, t) = C0 + (Cs − C0) · erfc((x − Δx) / (2·√(Dapp·t))),   Dapp = ke · Dnssm · (t0 / t)^a

The steel depassivates when C at the cover exceeds the critical content.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import erfc, erfcinv

from ...kb.cements import UNNAMED, binder_shares, cements_of
from ...kb.messages import MixlifeError
from ...kb.paths import constants
from ...kb.vocabulary import ADDITIONS, METHODS
from .cases import Case
from .project import Project
from .reliability import Exposure, Front, Term
from .variables import Floats, Variable, joint

#: 10⁻¹² m²/s in mm²/year.
MM2_PER_YEAR = 31.536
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


def unknown_cements(mixes: pd.DataFrame) -> NDArray[np.bool_]:
    """Say which mixes name a cement that is not recognised, and so may hold any addition."""
    codes, cements = cements_of(mixes)
    unknown = np.array([cement.family is None for cement in cements], dtype=bool)[codes]
    return unknown & mixes["cement_type"].notna().to_numpy(bool)


def range_note(w_b: float) -> str:
    """Say so if a mix lies outside the range for which the exponents were published."""
    low, high = constants("fib34")["ageing"]["w_b"]
    if w_b < low or w_b > high:
        return f"fib's ageing exponents are for w/b {low:.2f} to {high:.2f} only"
    return ""


def foreign_method(method: object) -> str:
    """Say so if a Dnssm's method is named, and is not known to be a migration test."""
    known = not isinstance(method, str) or method in METHODS or "migration" in method.lower()
    return "" if known else f"{method} is not known to match NT Build 492"


def surface_note(project: Project) -> str:
    """Say so if the surface chloride looks like a share of the concrete, not of the binder."""
    surface = project.site("surface_chloride_pct")
    if surface > 1:
        return ""
    return (
        f"A surface chloride of {surface:g} % of binder is low, and lengthens the life. If it is "
        "in % of concrete, multiply it by about six"
    )


def dnssm_inputs(mixes: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
    """Return each screened mix's Dnssm, its ln sd and its age in days.

    A measured result outranks the prediction. A prediction outside the data gives NaN.
    """
    names = ["measured_dnssm", "measured_age_days", "dnssm", "dnssm_ln_sd"]
    measured, age, predicted, ln_sd = mixes[names].to_numpy(float, na_value=np.nan).T
    tested = ~np.isnan(measured)
    predicted = np.where(mixes["outside"].to_numpy(bool), np.nan, predicted)
    age = np.where(tested & ~np.isnan(age), age, 28)
    return np.where(tested, measured, predicted), np.where(tested, 0, ln_sd), age


def chloride_cases(
    project: Project, dnssm: Floats, ln_sd: Floats, age_days: Floats, candidates: pd.DataFrame
) -> list[Case]:
    """Group mixes by candidate exponent and by the age of their Dnssm. NaN is left out."""
    surface, critical = _surface(project), project.variable("critical_chloride_pct")
    contents, content_weights = joint(surface, critical)
    reach = _reach(project, *contents)
    (coefficient, spread), weights = joint(*_material(project))
    scatter = (
        Term(reach[reach > 0], content_weights[reach > 0]),
        Term(_warmth(project, coefficient) * spread, weights),
    )
    exposure = Exposure(project, _convection(project), scatter)
    cases = []
    for binder in BINDERS:
        applies = candidates[binder].to_numpy() & ~np.isnan(dnssm)
        if applies.any():
            ageing = Term(*project.variable(f"ageing_{binder}").nodes(401))
            for age in np.unique(age_days[applies]):
                rows = np.flatnonzero(applies & (age_days == age))
                front = Front(exposure, ageing, _years(age))
                cases.append(Case(binder, front, rows, dnssm[rows] * MM2_PER_YEAR, ln_sd[rows]))
    return cases


def mean_chloride(project: Project, dnssm: float, binder: str, age_days: float = 28) -> float:
    """Return the chloride at the steel at the end of the life, with every input at its mean."""
    life, cover, age = project.site("life_years"), project.site("cover_mm"), _years(age_days)
    diffusion = dnssm * MM2_PER_YEAR * _warmth(project, project.value("temperature_factor_k"))
    diffusion *= (age / life) ** project.value(f"ageing_{binder}")
    depth = max(cover - _convection(project).mean, 0)
    initial = project.value("initial_chloride_pct")
    share = erfc(depth / (2 * np.sqrt(diffusion * life)))
    return float(initial + (_surface(project).mean - initial) * share)


def sampled_curve(project: Project, case: Case, years: ArrayLike, count: int, seed: int) -> Floats:
    """Return one mix's failure probabilities by Monte Carlo, as a check on the integration.

    Each sample's time to depassivation has a closed form, so one draw gives the whole curve.
    """
    generator = np.random.default_rng(seed)
    variables = (
        *(_surface(project), project.variable("critical_chloride_pct"), *_material(project)),
        Variable(mean=project.site("cover_mm"), sd=project.value("cover_sd_mm")),
        *(_convection(project), project.variable(f"ageing_{case.name}")),
    )
    surface, critical, coefficient, spread, cover, convection, ageing = (
        variable.sample(generator, count) for variable in variables
    )
    rate = case.rates[0] * np.exp(case.ln_sd[0] * generator.standard_normal(count))
    rate *= _reach(project, surface, critical) * _warmth(project, coefficient) * spread.clip(0)
    age = case.front.age_years
    with np.errstate(divide="ignore", over="ignore"):
        needed = np.maximum(cover - convection, 1e-9) ** 2 / (rate * age)
        times = age * needed ** (1 / np.clip(1 - ageing, 1e-9, 1))
    return np.searchsorted(np.sort(times), np.asarray(years), side="right") / count


def _reach(project: Project, surface: Floats, critical: Floats) -> Floats:
    """Return x² / (Dapp·t) where the content is critical; 0 if it never gets there."""
    initial = project.value("initial_chloride_pct")
    share = np.clip((critical - initial) / np.maximum(surface - initial, 1e-12), 1e-12, 1)
    return np.where(critical <= initial, 1e12, 4 * erfcinv(share) ** 2)


def _warmth(project: Project, coefficient_k: Floats | float) -> Floats:
    reference = constants("fib34")["reference"]["temperature_k"]
    # The bulletin takes 293 K as 20 °C.
    return np.exp(coefficient_k * (1 / reference - 1 / (273 + project.site("temperature_c"))))


def _years(age_days: float) -> float:
    return constants("fib34")["reference"]["age_years"] * age_days / 28


def _surface(project: Project) -> Variable:
    mean, initial = project.site("surface_chloride_pct"), project.value("initial_chloride_pct")
    if mean <= initial:
        raise MixlifeError(
            f"The surface chloride, {mean:g} %, must be above the initial chloride, {initial:g} %. "
            "Both are in % of binder, which is about six times the % of concrete."
        )
    return Variable(mean=mean, sd=project.value("surface_chloride_sd_pct"), lognormal=True)


def _material(project: Project) -> tuple[Variable, Variable]:
    return project.variable("temperature_factor_k"), Variable(mean=1, sd=project.value("dnssm_cov"))


def _convection(project: Project) -> Variable:
    wetted = project.get("zone") in ("splash", "tidal")
    return project.variable("convection_mm") if wetted else Variable(mean=0)
