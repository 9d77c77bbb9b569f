"""What a mix's life in chloride starts from: a coefficient at some age, and an ageing exponent.

A mix's own evidence outranks the predicted coefficient and the exponent of its binder.

**Results at several ages**, from 26 days on, give a line of ln Dnssm against ln age. The line's
exponent and the binder's are averaged, each weighted by one over its variance, and the life starts
from the last result. A laboratory's exponent is only a noisy reading of the field's. So its
variance is that of the fit, with at least 10 % of scatter in each result, plus an assumed 0.1²
(``laboratory_ageing_sd``). It also counts as no higher than the top of the 90 % range that the
binder suggests.

**Two ages** give a slope that one odd result can set. So it may shorten a life, but never lengthens
it beyond that of the last result with the binder's exponent. A mix that then falls short is "cannot
tell" if it would pass on its own slope, or on either result with the binder's exponent. A third age
counts if the three lie at least a fifth apart. Of two mixes with the same last result, the one that
began better has aged more slowly, and can still get the shorter life.

**A stated exponent**, in the column ``ageing_exponent``, replaces the mean. The bulletin's standard
deviation for such binders stays. A mix cannot meet on an exponent that its own results contradict.

**A bulk diffusion coefficient** takes the place of Dnssm if the mix has no Dnssm from 26 days on.
t0 is then the age at the end of the exposure, and an exposure that is not stated counts as 35 days.
The coefficient is brought to 20 °C from its ``temperature_c``. If it states none, it is taken as
measured at 20 °C. After more than a year of exposure, the site's temperature is taken instead if
that is lower. If a mix has both coefficients, its life is that of the Dnssm, and its verdict is
"cannot tell" if the two fall on different sides of the target.

**Ten or more results** count by their mean. Their own scatter is used if it is over the bulletin's
20 %.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...kb.arrays import NO_TEXT, Floats, Integers, Mask, Objects, each_distinct, floats, texts
from ...kb.cements import cements_of
from ...kb.mix.composition import binder_shares
from ...kb.mix.conditions import age_at_test, plain_values
from ...kb.paths import constants
from ...kb.reading.units import YEAR_DAYS
from ...kb.scales import CLASS_AGE_DAYS, Z_90
from ...kb.vocabulary import METHODS, NOT_REPORTED
from .. import ageing
from ..assessment import Estimate
from ..production import nominal_age
from ..reasons import Reason
from . import fib34
from .assumptions import RandomVariable
from .project import Project
from .protection import Protection, protection_of

#: A bulk diffusion test that states no length is taken as NT Build 443's shortest.
PONDING_DAYS = 35
#: Results give an exponent once the last is of this many times the age of the first.
_LEAST_SPAN = 1.2
#: The least sd of the logarithm of one age's result about the fitted line.
_TEST_SD = 0.1


@dataclass(frozen=True)
class Coefficients:
    """Each mix's coefficient in 10⁻¹² m²/s at 20 °C, the sd of its logarithm, and its age.

    `test` is "dnssm", "bulk_diffusion", or None for a prediction. One outside the data is NaN.
    """

    value: Floats
    ln_sd: Floats
    age_days: Floats
    test: Objects

    def where(self, rows: Mask, other: "Coefficients") -> "Coefficients":
        """Return the other's coefficients in these rows."""
        return Coefficients(*(np.where(rows, vars(other)[n], own) for n, own in vars(self).items()))

    def result(self, mix: int) -> Reason | None:
        """Name the test that a mix's coefficient is the result of."""
        if self.test[mix] is None:
            return None
        return Reason(self.test[mix], value=self.value[mix], age_days=self.age_days[mix])


@dataclass(frozen=True)
class Exponents:
    """Each mix's ageing exponent, a beta variable between `low` and `high`.

    Attributes
    ----------
    basis
        The binder whose exponent it is, or "interpolated", "stated" or "own results".
    expected
        The mean that the binder alone suggests.
    doubt
        The part of `sd`, in quadrature, that stands for what is not known of the binder.
    fitted, fitted_sd, tests
        The exponent of the mix's own results, its standard error, and their ages and values.
    w_c, least_w_c, most_w_c
        The equivalent w/c, and the scope in which fib's exponents were published.
    """

    mean: Floats
    sd: Floats
    low: Floats
    high: Floats
    basis: Objects
    expected: Floats
    doubt: Floats
    fitted: Floats
    fitted_sd: Floats
    tests: Objects
    w_c: Floats
    least_w_c: Floats
    most_w_c: Floats

    def __getitem__(self, rows: Integers) -> "Exponents":
        return Exponents(*(column[rows] for column in vars(self).values()))

    def where(self, rows: Mask, other: "Exponents") -> "Exponents":
        """Return the other's exponents in these rows."""
        return Exponents(*(np.where(rows, vars(other)[n], own) for n, own in vars(self).items()))

    def variable(self, mix: int) -> RandomVariable:
        """Return one mix's exponent."""
        return RandomVariable(**{n: vars(self)[n][mix] for n in ("mean", "sd", "low", "high")})

    def hopeful(self) -> "Exponents":
        """Return what tests at several ages might show: a mean that is higher by the doubt."""
        mean = np.minimum(self.mean + self.doubt, (self.mean + self.high) / 2)
        return _possible(replace(self, mean=mean, sd=np.sqrt(self.sd**2 - self.doubt**2)))

    def notes(self, mix: int) -> list[Reason]:
        """Say where a mix's exponent comes from, unless it is fib's own and inside its scope."""
        basis, notes = self.basis[mix], []
        used = Reason("exponent", mean=self.mean[mix], sd=self.sd[mix])
        if self.tests[mix]:
            fit = Reason("exponent", mean=self.fitted[mix], sd=self.fitted_sd[mix])
            notes.append(Reason("own_exponent", tests=self.tests[mix], fit=fit))
        if basis == "own results":
            notes.append(Reason("updated_exponent", expected=self.expected[mix], used=used))
        elif basis == "stated":
            notes.append(Reason("stated_exponent", used=used))
        elif self.tests[mix]:
            notes.append(Reason("two_ages_unused", used=used))
        if basis == "interpolated":
            notes.append(Reason("interpolated_exponent", used=used))
        w_c, low, high = round(self.w_c[mix] + 1e-9, 2), self.least_w_c[mix], self.most_w_c[mix]
        if basis not in ("stated", "other") and (w_c < low or w_c > high):
            notes.append(Reason("exponents_range", w_c=w_c, low=low, high=high))
        return notes


@dataclass(frozen=True)
class Evidence:
    """Each mix's starting coefficient, exponent, last bulk diffusion result and protection.

    For a mix that is tested at only `two_ages`, the exponent is `by_results` or `by_binder`.
    """

    start: Coefficients
    exponents: Exponents
    bulk: Coefficients
    protection: Protection
    two_ages: Mask
    by_results: Exponents
    by_binder: Exponents

    def of_rows(self, rows: Integers, start: Coefficients) -> "Evidence":
        """Return the evidence of some mixes, each with another coefficient to start from."""
        kept = {
            name: own[rows] for name, own in vars(self).items() if name not in ("start", "bulk")
        }
        return Evidence(start, bulk=start, **kept)


def evidence_of(
    mixes: pd.DataFrame,
    results: pd.DataFrame,
    dnssm: Coefficients,
    project: Project,
    binder: str | None = None,
) -> Evidence:
    """Gather the evidence of `Mixes.distinct` and `Mixes.results`. A `binder` replaces the rule.

    A sound Dnssm comes first, then bulk diffusion, then `dnssm`. A mix whose results give an
    exponent starts from the last of them.
    """
    count, results = len(mixes), results[plain_values(results)]
    migration, ponding = _migration_series(results), _ponding_series(results, project)
    bulk = _last(ponding, count, "bulk_diffusion")
    unmigrated = ponding[~ponding["number"].isin(migration["number"])]
    fit = _fitted(pd.concat([migration, unmigrated]), count)
    last = replace(_last(migration, count, "dnssm"), ln_sd=dnssm.ln_sd)
    start = dnssm.where(~np.isnan(fit["fitted"]), last)
    start = start.where(np.isin(np.arange(count), unmigrated["number"]), bulk)
    rule = replace(_by_binder(mixes, project, binder), **fit)
    own = _updated(rule, mixes, project)
    two_ages = own.basis == "own results"
    two_ages[two_ages] = [not _has_third_age(tests) for tests in own.tests[two_ages]]
    return Evidence(start, own, bulk, protection_of(mixes, project), two_ages, own, _possible(rule))


def dnssm_of(estimate: Estimate, project: Project) -> Coefficients:
    """Return each mix's Dnssm: a result of any age, or else a prediction inside the data.

    Many results that scatter more than the model allows for bring the excess with them.
    """
    excess = np.sqrt(np.fmax(estimate.production_cov**2 - project.value("dnssm_cov") ** 2, 0))
    test, predicted = estimate.test, np.where(estimate.outside, np.nan, estimate.value)
    return Coefficients(
        np.where(test.done, test.value, predicted),
        np.where(test.done, excess, estimate.ln_sd),
        age_at_test(test.age_days),
        np.where(test.done, np.array("dnssm", object), NO_TEXT),
    )


def foreign_method(method: str | None) -> Reason | None:
    """Say so if a Dnssm's method is named, and is not known to be a migration test."""
    if method is None or method in (*METHODS, NOT_REPORTED) or "migration" in method.lower():
        return None
    return Reason("foreign_method", method=method)


def unknown_cements(mixes: pd.DataFrame) -> Mask:
    """Say which mixes name a cement that is not recognised, and so may hold any addition."""
    codes, cements = cements_of(mixes)
    unknown = np.array([cement.family is None for cement in cements], dtype=bool)[codes]
    return unknown & mixes["cement_type"].notna().to_numpy(bool)


def _migration_series(results: pd.DataFrame) -> pd.DataFrame:
    own = results[results["property"] == "dnssm"]
    ages = age_at_test(floats(own, "age_days"))
    foreign = each_distinct(texts(own, "method"), lambda method: bool(foreign_method(method)), bool)
    sound = (ages >= CLASS_AGE_DAYS[0]) & ~foreign
    return _by_age(own[sound], nominal_age(ages)[sound], floats(own, "value")[sound])


def _ponding_series(results: pd.DataFrame, project: Project) -> pd.DataFrame:
    """A coefficient holds at the concrete's age when its exposure ended."""
    own = results[results["property"] == "bulk_diffusion"]
    days = np.nan_to_num(floats(own, "exposure_days"), nan=PONDING_DAYS)
    # An exposure of years may have been on the site, and is then slowed by its cold already.
    usual = np.where(days > YEAR_DAYS, min(project.site("temperature_c"), 20), 20)
    stated = floats(own, "temperature_c")
    ke = fib34.temperature_factor(np.where(np.isnan(stated), usual, stated.clip(-50, 100)))
    return _by_age(own, age_at_test(floats(own, "age_days")) + days, floats(own, "value") / ke)


def _by_age(results: pd.DataFrame, ages: Floats, values: Floats) -> pd.DataFrame:
    """Return each mix's mean result at each age, in rising order."""
    frame = pd.DataFrame({"number": results["number"].to_numpy(int), "age": ages, "value": values})
    return frame.groupby(["number", "age"], as_index=False).mean()


def _last(series: pd.DataFrame, count: int, test: str) -> Coefficients:
    """Ages within a tenth of the last are one test."""
    last = series[series["age"] >= 0.9 * series.groupby("number")["age"].transform("max")]
    means = last.groupby("number").mean().reindex(range(count))
    value, ages = floats(means, "value"), floats(means, "age")
    return Coefficients(value, np.zeros(count), ages, np.full(count, test, dtype=object))


def _fitted(series: pd.DataFrame, count: int) -> dict[str, np.ndarray]:
    """Fit ln(value) = c − a · ln(age) to each mix whose ages lie far enough apart."""
    ages = series.groupby("number")["age"]
    series = series[(ages.transform("max") >= _LEAST_SPAN * ages.transform("min")).to_numpy()]
    number, logs = series["number"].to_numpy(), np.log(series[["age", "value"]])
    x, y = (logs - logs.groupby(number).transform("mean")).to_numpy().T
    n, xx, xy, yy = (np.bincount(number, w, count) for w in (None, x * x, x * y, y * y))
    xx = np.where(n > 0, xx, np.nan)
    variance = np.maximum((yy - xy**2 / xx) / np.maximum(n - 2, 1), _TEST_SD**2)
    tests = np.full(count, None)
    for mix, age, value in series.itertuples(index=False):
        tests[mix] = (*(tests[mix] or ()), (age, value))
    return {"fitted": -xy / xx, "fitted_sd": np.sqrt(variance / xx), "tests": tests}


def _has_third_age(tests: tuple[tuple[float, float], ...]) -> bool:
    first, *between, last = (age for age, _ in tests)
    return any(_LEAST_SPAN * first <= age <= last / _LEAST_SPAN for age in between)


def _by_binder(mixes: pd.DataFrame, project: Project, binder: str | None) -> Exponents:
    """The rule's exponents, between the project's values for the published binders."""
    shares, count = binder_shares(mixes), len(mixes)
    scope, rule = constants("fib34")["scope"], constants("fib34")["ageing"]
    fly_ash = floats(shares, "fly_ash_pct") / 100
    w_c = floats(mixes, "w_b") / (1 - (1 - scope["k_fly_ash"]) * fly_ash)
    least, most = np.where(fly_ash[:, None] > 0, scope["w_c_with_fly_ash"], scope["w_c"]).T
    steps = ageing.distance(shares)
    for name in ageing.FIB_BINDERS[1:]:  # a cement that states only a bound may hold none
        lowest = shares[f"{name}_pct"] - 3**0.5 * shares[f"{name}_sd"]
        shares[f"{name}_pct"] *= lowest > 1e-6
    weights = ageing.weights(shares)
    # A share that is not known could be anything.
    steps = np.maximum(steps, np.isnan(floats(mixes, "cement_pct")) | unknown_cements(mixes))
    nearest = np.array(ageing.FIB_BINDERS, object)[weights.argmax(axis=0)]
    basis = np.where(steps > 0.02, "interpolated", nearest)
    moments = np.array([_moments(project, name) for name in ageing.FIB_BINDERS]).T @ weights
    steps = np.hypot(steps, np.fmax(w_c - most, 0) / rule["step_w_c"])
    if binder or project.get("ageing_other") is not None:
        named = (basis == "interpolated") | bool(binder)
        basis[named], steps[named] = binder or "other", 0
        moments[:, named] = np.array(_moments(project, binder or "other"))[:, None]
    mean, published_sd, low, high = moments
    sd = ageing.widened(published_sd, steps)
    doubt, none = np.sqrt(sd**2 - published_sd**2), np.full(count, np.nan)
    return Exponents(mean, sd, low, high, basis, mean, doubt, none, none, none, w_c, least, most)


def _moments(project: Project, binder: str) -> tuple[float, float, float, float]:
    found = project.variable(f"ageing_{binder}")
    return found.mean, found.sd, found.low or 0.0, 1.0 if found.high is None else found.high


def _updated(rule: Exponents, mixes: pd.DataFrame, project: Project) -> Exponents:
    """Weigh a fitted exponent, as a noisy reading of the field's, against the rule's.

    A stated exponent replaces the mean, and keeps the sd that fib gives to such binders.
    """
    reading = rule.fitted_sd**2 + project.value("laboratory_ageing_sd") ** 2
    weight = np.nan_to_num(rule.sd**2 / (rule.sd**2 + reading))
    # A steep fall at early ages is often the end of slow curing, and does not go on.
    credible = np.minimum(rule.fitted - rule.mean, Z_90 * np.sqrt(rule.sd**2 + reading))
    mean = rule.mean + weight * np.nan_to_num(credible)
    mean = np.where(weight > 0, mean.clip(rule.low + 0.02, rule.high - 0.02), mean)
    stated = floats(mixes, "ageing_exponent")
    given = ~np.isnan(stated)
    basis = np.select([given, weight > 0], ["stated", "own results"], rule.basis)
    found = replace(
        rule,
        mean=np.where(given, stated, mean),
        sd=np.where(given, np.sqrt(rule.sd**2 - rule.doubt**2), rule.sd * np.sqrt(1 - weight)),
        low=np.where(given, 0, rule.low),
        high=np.where(given, 1, rule.high),
        basis=basis,
        doubt=np.where(given | (weight > 0), 0, rule.doubt),
    )
    return _possible(found)


def _possible(found: Exponents) -> Exponents:
    """Near a bound, no beta variable has as large an sd."""
    most = 0.99 * np.sqrt(((found.mean - found.low) * (found.high - found.mean)).clip(0))
    sd = np.minimum(found.sd, most)
    return replace(found, sd=sd, doubt=np.minimum(found.doubt, sd))
