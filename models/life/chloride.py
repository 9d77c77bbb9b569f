"""The service life of concrete in chloride: its limit state, and one mix's life.

The zone sets the convection depth Δx. XS3, XD3 and ACI's C2 are in the splash zone, and a tidal
zone is treated in the same way. XS2 and XD2 are submerged, and XS1 and XD1 are in spray; these have
no convection depth.

A figure that looks as if it were in another unit is flagged in every output. That is a surface
chloride of 1 % or less or of over 8 %, or a temperature over 32 °C.

The yearly mean temperature has no scatter unless ``temperature_sd_c`` gives it one, which is then
normal. The same holds for ``humidity_sd_pct`` in carbonation.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.special import ndtr

from ...kb.arrays import Floats
from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument, notify
from ...kb.mix.conditions import plain_values
from ...kb.mix.mixes import Mixes
from ...kb.paths import PathLike
from ...kb.reading import TableLike, checked
from ...kb.scales import CLASS_AGE_DAYS
from ...kb.text import snake_case
from ...kb.vocabulary import PROPERTIES
from ..ageing import FIB_BINDERS
from ..assessment import estimate_dnssm
from ..predict import default_model
from ..reasons import Reason
from ..wording import sentence, word
from . import fib34
from .assumptions import Distribution, RandomVariable, beta_points, joint
from .evidence import Coefficients, Evidence, Exponents, dnssm_of, evidence_of, foreign_method
from .life365 import Life365, life365_life
from .project import MAX_COVER_MM, Project
from .reliability import LimitState, MixGroup, ServiceLife, Site, life_fields, outcomes_of

MAX_SAMPLES = 5_000_000


@dataclass(frozen=True, kw_only=True, repr=False)
class ChlorideLife(ServiceLife):
    """A `ServiceLife` in chloride.

    Attributes
    ----------
    dnssm, age_days : float
        The coefficient that was used, 10⁻¹² m²/s, and the age at which it holds.
    test : str or None
        Whether it is a measured "dnssm" or "bulk_diffusion".
    predicted : bool
        Whether it was predicted; `dnssm_ln_sd` is then its uncertainty, which `pf` includes.
    ageing : str
        The binder whose exponent was used, or "interpolated", "stated" or "own results".
    ageing_mean, ageing_sd : float
        That exponent.
    ageing_fitted : float
        The exponent of the mix's own results at several ages; NaN if it has none.
    apparent_diffusion : float
        The median of Dapp after `years`, at the site's temperature, 10⁻¹² m²/s.
    dnssm_needed : float
        The greatest measured coefficient, at the same age, that reaches the target.
    mean_chloride_pct : float
        The chloride at the steel after `years`, with every input at its mean, % of binder.
    life365 : Life365 or None
        Life-365's answer, where a mix was given.
    """

    dnssm: float
    age_days: float
    test: str | None
    predicted: bool
    dnssm_ln_sd: float
    ageing: str
    ageing_mean: float
    ageing_sd: float
    ageing_fitted: float
    apparent_diffusion: float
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
        A measured migration coefficient, 10⁻¹² m²/s. Without it the mix's own Dnssm or bulk
        diffusion is used, or else its prediction, with its uncertainty.
    binder : {"portland", "fly-ash", "slag", "other"}, optional
        Whose ageing exponent applies. Without it the mix's shares decide. Either way, the
        mix's results at several ages update it, and its ``ageing_exponent`` replaces it.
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
    mixes = _one_concrete({"material": "concrete", "cement_pct": 100} if mix is None else mix)
    binder = _named_binder(binder, project) if binder else None
    if dnssm is None:
        evidence, notes = _own_evidence(mixes, project, binder, db)
    else:
        dnssm = checked_number("Dnssm, in 10⁻¹² m²/s,", dnssm, *PROPERTIES["dnssm"].possible)
        age = checked_number("The age", 28 if age_days is None else age_days, 1, 40_000, "days")
        given = Coefficients(
            np.array([dnssm]), np.zeros(1), np.array([age]), np.array(["dnssm"], "O")
        )
        evidence = replace(
            evidence_of(mixes.distinct, mixes.results, given, project, binder), start=given
        )
        notes = []
    evidence = cautious(evidence, project)
    start, exponents = evidence.start, evidence.exponents
    value, ln_sd, age = (float(column[0]) for column in (start.value, start.ln_sd, start.age_days))
    if age < CLASS_AGE_DAYS[0]:
        notes.append(f"A test at {age:g} d is too young: the ageing exponents hold from 28 d on")
    (group,) = chloride_groups(project, evidence)
    reasons = [
        *project.doubts(),
        *project.shortfalls(),
        *exponents.notes(0),
        *evidence.protection.notes(0),
    ]
    if start.test[0] == "dnssm":
        by_bulk = replace(evidence, start=evidence.bulk)
        for _, state, _, coefficients, _ in chloride_groups(project, by_bulk):
            beta = Reason(
                "beta", beta=state.beta(coefficients)[0], target=project.value("target_beta")
            )
            reasons.append(Reason("bulk_gives", result=evidence.bulk.result(0), beta=beta))
    fields = life_fields([group], project)
    if samples is not None:
        count = int(checked_number("Samples", samples, 100, MAX_SAMPLES))
        lives = _sampled_lives(project, evidence, count, seed)
        fields["curve"]["pf_sampled"] = lives.searchsorted(fields["curve"]["year"], "right") / count
    life365 = life365_life(project, mixes.distinct) if mixes.distinct["w_b"].notna().all() else None
    listed = ["reliability", "chloride", "protection", *(["life365"] if life365 else [])]
    basis = exponents.basis[0]
    named = (*FIB_BINDERS, "other")
    unused = [f"ageing_{name}" for name in named if name != basis and basis in named]
    unused += [] if basis == "own results" else ["laboratory_ageing_sd"]
    unused += evidence.protection.unused()
    return ChlorideLife(
        **fields,
        assumptions=project.listed(listed, without=unused),
        notes=[*(sentence(word(reason)) for reason in reasons), *filter(None, notes)],
        dnssm=value,
        age_days=age,
        test=start.test[0],
        predicted=start.test[0] is None,
        dnssm_ln_sd=ln_sd,
        ageing=basis,
        ageing_mean=float(exponents.mean[0]),
        ageing_sd=float(exponents.sd[0]),
        ageing_fitted=float(exponents.fitted[0]),
        apparent_diffusion=_median_diffusion(project, value, ln_sd, group.limit_state),
        dnssm_needed=float(group.limit_state.coefficients_needed(1)[0]) / fib34.MM2_PER_YEAR,
        mean_chloride_pct=_mean_chloride(project, value, exponents.mean[0], age),
        life365=life365,
    )


def _own_evidence(
    mixes: Mixes, project: Project, binder: str | None, db: PathLike | None
) -> tuple[Evidence, list[str]]:
    """Return what one mix's results or its prediction give, with notes on them."""
    estimate = estimate_dnssm(mixes, default_model("dnssm", db))
    evidence = evidence_of(
        mixes.distinct, mixes.results, dnssm_of(estimate, project), project, binder
    )
    said = {name: column[0] for name, column in estimate.predicted.explanations().items()}
    if np.isnan(evidence.start.value[0]):
        raise MixlifeError(
            f"This mix has no usable prediction: {said['reasons']}. Measure its Dnssm by "
            f"NT Build 492, and give it with {argument('dnssm')}."
        )
    test = evidence.start.test[0]
    if test is None:
        return evidence, [said["reasons"] and f"About the prediction: {said['reasons']}"]
    if test == "dnssm":
        return evidence, [said["conflict"], word(foreign_method(estimate.test.method[0]))]
    return evidence, [sentence(word(Reason("from_bulk")))]


def _one_concrete(mix: TableLike) -> Mixes:
    mixes = checked(mix)
    results = mixes.results[mixes.results["property"].isin(["dnssm", "bulk_diffusion"])]
    if not plain_values(results).all():
        notify("A coefficient that is only a bound, or is of treated specimens, is not used.")
    if (count := len(mixes.distinct)) != 1:
        raise MixlifeError(f"A service life is for one mix, not {count}. Use `screen`.")
    if (material := mixes.distinct["material"].iloc[0]) != "concrete":
        raise MixlifeError(f"This is a {material}; the model is for concrete.")
    return mixes


def _named_binder(binder: str, project: Project) -> str:
    name = snake_case(binder)
    if name not in (*FIB_BINDERS, "other"):
        raise MixlifeError(
            f"No ageing exponent is published for '{binder}'. Choose portland, fly-ash, slag or "
            f"other, or describe the binder with {argument('mix')}."
        )
    if project.get(f"ageing_{name}") is None:
        raise MixlifeError(
            "Another binder needs its own exponent in the project file, as "
            "ageing_other = { mean = 0.4, sd = 0.15 }."
        )
    return name


def chloride_groups(project: Project, evidence: Evidence) -> list[MixGroup]:
    """Group the mixes that have a coefficient by their critical chloride."""
    start, protection, groups = evidence.start, evidence.protection, []
    variables, known = _variables(project), ~np.isnan(start.value)
    for critical in np.unique(protection.critical_pct[known]):
        rows = np.flatnonzero(known & (protection.critical_pct == critical))
        site = _site(project, variables | {"critical": protection.critical(rows[0], project)})
        own = evidence.exponents[rows]
        ageing = beta_points(own.mean, own.sd, own.low, own.high, site.points_needed)
        state = LimitState(site, ageing, fib34.reference_years(start.age_days[rows]))
        coefficients = start.value[rows] * fib34.MM2_PER_YEAR
        groups.append(MixGroup("chloride", state, rows, coefficients, start.ln_sd[rows]))
    return groups


def cautious(evidence: Evidence, project: Project) -> Evidence:
    """Give a mix that has only two ages its binder's exponent, where that needs the more cover."""
    if not evidence.two_ages.any():
        return evidence
    start = replace(evidence.start, value=np.where(evidence.two_ages, evidence.start.value, np.nan))

    def need(exponents: Exponents) -> Floats:
        groups = chloride_groups(project, replace(evidence, start=start, exponents=exponents))
        found = outcomes_of(groups, len(start.value))
        # Covers are rounded, so β parts those that are equal.
        return (found["cover_needed_mm"].fillna(2 * MAX_COVER_MM) - found["beta"] / 100).to_numpy()

    worse = need(evidence.by_binder) > need(evidence.by_results)
    return replace(evidence, exponents=evidence.by_results.where(worse, evidence.by_binder))


def _site(project: Project, variables: dict[str, RandomVariable]) -> Site:
    initial = project.value("initial_chloride_pct")
    contents = _content_scatter(variables["surface"], variables["critical"], initial)
    return Site(project, variables["convection"], (contents, _diffusion_scatter(variables)))


@lru_cache(maxsize=64)
def _content_scatter(
    surface_pct: RandomVariable, critical_pct: RandomVariable, initial_pct: float
) -> Distribution:
    (surface, critical), weights = joint(surface_pct, critical_pct)
    xi = fib34.critical_depth_factor(surface, critical.clip(0), initial_pct)
    return Distribution(xi[xi > 0] ** 2, weights[xi > 0])


def _diffusion_scatter(variables: dict[str, RandomVariable]) -> Distribution:
    """Return Dapp over its coefficient before any ageing: ke, times the structure's scatter."""
    return _ke_times_scatter(variables["be"], variables["scatter"], variables["temperature"])


@lru_cache(maxsize=4)
def _ke_times_scatter(*variables: RandomVariable) -> Distribution:
    (be, scatter, degrees), weights = joint(*variables)
    return Distribution(fib34.temperature_factor(degrees.clip(-50, 100), be) * scatter, weights)


def _median_diffusion(project: Project, dnssm: float, ln_sd: float, state: LimitState) -> float:
    """Return the median of Dapp at the end of the life, taking its other factors as lognormal."""
    factors, weights = _diffusion_scatter(_variables(project))
    logs = np.log(factors.clip(1e-3))
    centre = logs @ weights
    sd = np.sqrt((logs - centre) ** 2 @ weights + ln_sd**2 + 1e-4)
    aged = state.ageing.values[0] * np.log(state.age_years / project.site("life_years"))
    median = 0.0
    for step in 16 / 2.0 ** np.arange(50):  # bisection: SciPy's solvers take 0.1 s to import
        median += step if ndtr((median - aged) / sd) @ state.ageing.weights[0] < 0.5 else -step
    return float(dnssm * np.exp(centre + median))


def _mean_chloride(project: Project, dnssm: float, exponent: float, age_days: float) -> float:
    """Return the chloride at the steel at the end of the life, with every input at its mean."""
    diffusion = fib34.apparent_diffusion(
        dnssm,
        project.site("life_years"),
        exponent,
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


def _sampled_lives(project: Project, evidence: Evidence, count: int, seed: int) -> Floats:
    """Return the years to depassivation of `count` random structures, in rising order."""
    generator, start = np.random.default_rng(seed), evidence.start
    variables = _variables(project) | {"critical": evidence.protection.critical(0, project)}
    of_mix = evidence.exponents.variable(0), RandomVariable(mean=0, sd=start.ln_sd[0])
    surface, critical, be, scatter, cover, convection, temperature, ageing, ln_error = (
        variable.sample(generator, count) for variable in (*variables.values(), *of_mix)
    )
    years = fib34.depassivation_years(
        (cover - convection).clip(0),
        start.value[0] * np.exp(ln_error) * scatter.clip(0),
        ageing.clip(0, 1),
        surface,
        temperature.clip(-50, 100),
        critical_chloride_pct=critical.clip(0),
        initial_chloride_pct=project.value("initial_chloride_pct"),
        test_age_days=start.age_days[0],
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
        "temperature": RandomVariable(
            mean=project.site("temperature_c"), sd=project.value("temperature_sd_c")
        ),
    }
