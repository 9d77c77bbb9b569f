"""The service life of concrete in chloride: its limit state, and the choice of ageing exponent."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Mask, floats
from ...kb.cements import UNNAMED, cements_of
from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument, notify
from ...kb.mix.composition import binder_shares
from ...kb.mix.conditions import age_at_test, plain_values
from ...kb.mix.mixes import Mixes
from ...kb.paths import PathLike, constants
from ...kb.reading import TableLike, checked
from ...kb.scales import CLASS_AGE_DAYS
from ...kb.vocabulary import ADDITIONS, METHODS, NOT_REPORTED, PROPERTIES
from ..assessment import Estimate, estimate_dnssm
from ..predict import default_model
from ..reasons import Reason
from ..wording import word
from . import fib34
from .assumptions import Distribution, RandomVariable, joint
from .life365 import Life365, life365_life
from .project import Project
from .reliability import LimitState, MixGroup, ServiceLife, Site, life_fields

MAX_SAMPLES = 5_000_000
#: The binders that have an ageing exponent; "other" has one if the project gives it.
BINDERS = ("portland", "fly_ash", "slag", "other")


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
    project = Project.read(project)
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
    if binder or row is None:
        candidates = _named_binder(str(binder), project)
    else:
        candidates = ageing_candidates(row, project)
    groups = chloride_groups(project, *inputs, candidates)
    if not candidates[["published", "other"]].any(axis=None):
        notes.append("fib gives no ageing exponent for this binder: the worst candidate is used")
    betas = {g.name: float(g.limit_state.beta(g.coefficients, g.ln_sd)[0]) for g in groups}
    worst = min(betas, key=betas.__getitem__)
    fields = life_fields(groups, project)
    if samples is not None:
        count = int(checked_number("Samples", samples, 100, MAX_SAMPLES))
        lives = [_sampled_lives(project, value, ln_sd, name, age, count, seed) for name in betas]
        failed = [each.searchsorted(fields["curve"]["year"], side="right") for each in lives]
        fields["curve"]["pf_sampled"] = np.max(failed, axis=0) / count
    life365 = life365_life(project, row) if row is not None and row["w_b"].notna().all() else None
    listed = ["reliability", "chloride", "life365"] if life365 else ["reliability", "chloride"]
    unused = [f"ageing_{name}" for name in BINDERS if name not in betas]
    return ChlorideLife(
        **fields,
        assumptions=project.listed(listed, without=unused),
        notes=list(filter(None, [surface_note(project), *notes])),
        dnssm=value,
        age_days=age,
        predicted=ln_sd > 0,
        dnssm_ln_sd=ln_sd,
        ageing=worst,
        candidates=betas,
        dnssm_needed=min(g.limit_state.coefficient_needed for g in groups) / fib34.MM2_PER_YEAR,
        mean_chloride_pct=_mean_chloride(project, value, worst, age),
        life365=life365,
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


def ageing_candidates(mixes: pd.DataFrame, project: Project) -> pd.DataFrame:
    """Return which of `BINDERS`' exponents may apply to each mix, and whether one is ``published``.

    For a binder with no published exponent, the candidates are Portland cement's and that of each
    addition present, unless the project sets ``ageing_other``.
    """
    frame = binder_shares(mixes).round()
    shares = {name: frame[f"{name}_pct"].to_numpy() for name in (*ADDITIONS, UNNAMED)}
    total = sum(shares.values())
    # A share that is not known could be anything.
    unsure = (shares[UNNAMED] > 0) | np.isnan(floats(mixes, "cement_pct")) | unknown_cements(mixes)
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
    variables, initial = _variables(project), project.value("initial_chloride_pct")
    (surface, critical), weights = joint(variables["surface"], variables["critical"])
    xi = fib34.critical_depth_factor(surface, critical.clip(0), initial)
    contents = Distribution(xi[xi > 0] ** 2, weights[xi > 0])
    (be, scatter), weights = joint(variables["be"], variables["scatter"])
    ke = fib34.temperature_factor(project.site("temperature_c"), be)
    site = Site(project, variables["convection"], (contents, Distribution(ke * scatter, weights)))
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


def _mean_chloride(project: Project, dnssm: float, binder: str, age_days: float) -> float:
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
        convection_mm=_variables(project)["convection"].mean,
    )
    return float(content)


def _sampled_lives(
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
    of_mix = project.variable(f"ageing_{binder}"), RandomVariable(mean=0, sd=ln_sd)
    surface, critical, be, scatter, cover, convection, ageing, ln_error = (
        variable.sample(generator, count) for variable in (*_variables(project).values(), *of_mix)
    )
    years = fib34.depassivation_years(
        (cover - convection).clip(0),
        dnssm * np.exp(ln_error) * scatter.clip(0),
        ageing.clip(0, 1),
        surface,
        project.site("temperature_c"),
        critical_chloride_pct=critical.clip(0),
        initial_chloride_pct=project.value("initial_chloride_pct"),
        test_age_days=age_days,
        temperature_factor_k=be,
    )
    return np.sort(years)


def _variables(project: Project) -> dict[str, RandomVariable]:
    """Return the random inputs that belong to the site, in the order in which they are drawn."""
    mean, initial = project.site("surface_chloride_pct"), project.value("initial_chloride_pct")
    if mean <= initial:
        raise MixlifeError(
            f"The surface chloride, {mean:g} %, must be above the initial chloride, {initial:g} %. "
            "Both are in % of binder, which is about six times the % of concrete."
        )
    wetted = project.get("zone") in ("splash", "tidal")
    surface_sd = project.value("surface_chloride_sd_pct")
    return {
        "surface": RandomVariable(mean=mean, sd=surface_sd, lognormal=True),
        "critical": project.variable("critical_chloride_pct"),
        "be": project.variable("temperature_factor_k"),
        "scatter": RandomVariable(mean=1, sd=project.value("dnssm_cov")),
        "cover": RandomVariable(mean=project.site("cover_mm"), sd=project.value("cover_sd_mm")),
        "convection": project.variable("convection_mm") if wetted else RandomVariable(mean=0),
    }
