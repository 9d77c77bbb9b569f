"""What is known of each mix: the test that speaks for it, and the prediction beside that."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ..kb.arrays import Floats, Mask, Objects, first_of, floats, group_numbers, is_filled, texts
from ..kb.mix import conditions
from ..kb.mix.mixes import Mixes, distinct_names
from ..kb.paths import constants
from ..kb.reading.units import YEAR_DAYS
from ..kb.scales import Z_90, resistivity_scale, scale
from ..kb.vocabulary import AIR_CO2_PCT, NATURAL_CO2_PCT
from .predictions import Predictions
from .predictor.model import Model
from .production import MANY, Production, productions
from .reasons import Reason

#: Carbonation is predicted for this long, natural and sheltered: about as far as the records go.
CARBONATION_YEARS = 10


@dataclass(frozen=True)
class Test:
    """The test of one property that speaks for each mix; NaN or None where there is none.

    `value` is the mean of its replicates, and `spread` their sd or the one reported.
    """

    value: Floats
    spread: Floats
    age_days: Floats
    exposure_days: Floats
    co2_pct: Floats
    method: Objects
    specimen: Objects
    shape: Objects

    @property
    def done(self) -> Mask:
        """Which mixes have the test."""
        return is_filled(self.value)


@dataclass(frozen=True)
class Estimate:
    """One property of each mix, with its 90 % range.

    Where it is `measured`, the `test` stands in place of what is `predicted`. `production` holds,
    by position, the results of each mix that has several at the age of its test.
    """

    predicted: Predictions
    test: Test
    measured: Mask
    value: Floats
    low: Floats
    high: Floats
    ln_sd: Floats
    production: dict[int, Production] = field(default_factory=dict)

    @cached_property
    def many(self) -> dict[int, Production]:
        """The `production` that is long enough for a characteristic value. Its mean is `test`."""
        return {mix: run for mix, run in self.production.items() if len(run) >= MANY}

    @property
    def production_cov(self) -> Floats:
        """The coefficient of variation between a mix's results; NaN unless it has `many`."""
        cov = np.full(len(self.value), np.nan)
        cov[list(self.many)] = [run.sd / run.mean for run in self.many.values()]
        return cov

    @property
    def outside(self) -> Mask:
        """Where the value is a prediction that must not be relied on, or there is none."""
        return self.predicted.outside & ~self.measured

    @property
    def specimen(self) -> Objects:
        """The specimen that a strength refers to: as reported, or the shape that is predicted."""
        return np.where(self.measured, self.test.specimen, self.predicted.specimen)

    @cached_property
    def basis(self) -> Objects:
        """What each value rests on, as a `Reason`."""
        basis = self.predicted.basis.copy()
        basis[self.measured] = Reason("measured")
        other_age = self.test.done & ~self.measured & ~self.outside
        basis[other_age] = [Reason("other_age", age_days=x) for x in self.test.age_days[other_age]]
        return basis


@dataclass(frozen=True)
class Assessment:
    """Each mix's Dnssm and strength at 28 days, its carbonation, charge passed and resistivity.

    Attributes
    ----------
    mixes : DataFrame
        `Mixes.distinct`. Every array here has an entry for each of its rows.
    results : DataFrame
        `Mixes.results`: every result, with the ``number`` of its mix.
    """

    mixes: pd.DataFrame
    results: pd.DataFrame
    dnssm: Estimate
    strength: Estimate
    carbonation: Estimate
    charge: Test
    resistivity: Test
    least_carbonation: Test

    def __len__(self) -> int:
        return len(self.mixes)

    @cached_property
    def names(self) -> Objects:
        """The mixes' names, told apart where two are the same."""
        return distinct_names(self.mixes)

    @cached_property
    def resistance(self) -> Objects:
        """Each mix's NT Build resistance class; None where it cannot be told."""
        return scale("dnssm").classify(np.where(self.dnssm.outside, np.nan, self.dnssm.value))

    @cached_property
    def resistance_chance(self) -> Floats:
        """The chance that a test gives that class."""
        chance = scale("dnssm").chance(self.dnssm.value, self.dnssm.ln_sd)
        return np.where(self.dnssm.outside, np.nan, chance)

    @cached_property
    def resistance_borderline(self) -> Objects:
        """The class that the scatter of a measured Dnssm also spans, or None."""
        measured = np.where(self.dnssm.measured, self.dnssm.value, np.nan)
        return scale("dnssm").borderline(measured, self.dnssm.test.spread)

    @cached_property
    def penetrability(self) -> Objects:
        """The ASTM C1202 class of each measured charge, or None."""
        return scale("charge_passed").classify(self.charge.value)

    @cached_property
    def penetrability_borderline(self) -> Objects:
        """The class that its scatter also spans, or None."""
        return scale("charge_passed").borderline(self.charge.value, self.charge.spread)

    @cached_property
    def resistivity_class(self) -> Objects:
        """The penetrability that each resistivity shows; None unless it is surface or bulk."""
        test, classes = self.resistivity, np.full(len(self), None)
        for mix in np.flatnonzero(test.done):
            if own := resistivity_scale(test.method[mix], test.specimen[mix]):
                classes[mix] = own.classify([test.value[mix]])[0]
        return classes


def assess(mixes: Mixes, models: dict[str, Model]) -> Assessment:
    """Set each mix's results beside the predictions of `models`, which has one a property."""
    return Assessment(
        mixes.distinct,
        mixes.results,
        estimate_dnssm(mixes, models["dnssm"]),
        _estimate_strength(mixes, models["strength"]),
        _estimate_carbonation(mixes, models["carbonation_depth"]),
        _nearest_28_days(mixes, _results(mixes, "charge_passed"), worse=1),
        _nearest_28_days(mixes, _results(mixes, "resistivity"), worse=-1),
        _least_carbonation(mixes),
    )


def estimate_dnssm(mixes: Mixes, model: Model) -> Estimate:
    """Return the Dnssm at 28 days. A result of another age only informs the prediction."""
    test, production = _tested(mixes, _results(mixes, "dnssm"), worse=1)
    measured = test.done & conditions.at_28_days(test.age_days)
    predicted = _predicted(mixes, model, measured, worse=1)
    ln_sd = np.fmax(scale("dnssm").reproducibility, test.spread / test.value)
    factor = np.exp(Z_90 * ln_sd)
    own = (test.value, test.value / factor, test.value * factor, ln_sd)
    # Dnssm falls with age, so it was no lower at 28 days than it was measured later.
    later = np.where(test.age_days > conditions.USUAL_AGE_DAYS, test.value, np.nan)
    lift = np.fmax(later / predicted.value, 1)
    others = (lift * predicted.value, lift * predicted.low, lift * predicted.high, predicted.ln_sd)
    value, low, high, ln_sd = np.where(measured, own, others)
    return Estimate(predicted, test, measured, value, low, high, ln_sd, production)


def _estimate_strength(mixes: Mixes, model: Model) -> Estimate:
    results = _results(mixes, "strength")
    test, production = _tested(mixes, results[~conditions.exposed(results)], worse=-1)
    measured = test.done & conditions.at_28_days(test.age_days)
    predicted = _predicted(mixes, model, measured, worse=-1)
    value = np.where(measured, test.value, predicted.value)
    low, high = np.where(measured, np.nan, (predicted.low, predicted.high))
    return Estimate(predicted, test, measured, value, low, high, predicted.ln_sd, production)


def _estimate_carbonation(mixes: Mixes, model: Model) -> Estimate:
    """The test is the longest natural one, or else the longest mild one."""
    never, period = np.zeros(len(mixes.distinct), dtype=bool), YEAR_DAYS * CARBONATION_YEARS
    found = _predicted(mixes, model, never, worse=1, exposure_days=period, sheltered=1)
    results = _depths(mixes)
    # A forecast never lies under a depth that was measured in air by then.
    reached = results[results["natural"] & (results["exposure_days"] <= 1.01 * period)]
    least = reached.groupby("number")["value"].max().reindex(range(len(never))).to_numpy(float)
    value, low = (np.maximum(x, np.nan_to_num(least)) for x in (found.value, found.low))

    results = results[results["speaks"]]
    co2, days = floats(results, "co2_pct"), floats(results, "exposure_days")
    mild = co2 <= constants("fib34")["co2_pct"]["doubtful_above"]
    kind = np.select([results["natural"], mild], [0, 1], 2)
    test = _preferred(mixes, results, (days, co2), (kind, -days, -floats(results, "value")))
    return Estimate(found, test, never, value, low, found.high * value / found.value, found.ln_sd)


def _least_carbonation(mixes: Mixes) -> Test:
    """Return the fastest natural carbonation that the speaking test may understate.

    That is a depth in the rain, a lower bound, or an earlier depth, which stands at the last age.
    """
    results = _depths(mixes)
    results = results[results["natural"]]
    days = floats(results, "exposure_days")
    last = results["exposure_days"].where(results["speaks"]).groupby(results["number"])
    stands_at = np.where(results["speaks"], last.transform("max"), days)
    rates, alike = floats(results, "value") / np.sqrt(stands_at), (days, floats(results, "speaks"))
    return _preferred(mixes, results.assign(exposure_days=stands_at), alike, (-rates,))


def _depths(mixes: Mixes) -> pd.DataFrame:
    """Return the carbonation depths, saying which are ``natural`` and which can pass a mix."""
    results = mixes.results[mixes.results["property"] == "carbonation_depth"]
    results = results[~conditions.treated(results) & (results["qualifier"] != "<")]
    results = results[results["exposure_days"] > 0]
    # No accelerated test is in the rain, or lasts over two years.
    in_air = (results["sheltered"] == 0) | (results["exposure_days"] > 730)
    co2 = first_of(conditions.co2_pct(results), np.where(in_air, AIR_CO2_PCT, np.nan))
    speaks = (results["sheltered"] != 0) & (results["qualifier"] == "=")
    return results.assign(co2_pct=co2, natural=co2 <= NATURAL_CO2_PCT, speaks=speaks)


def _predicted(
    mixes: Mixes, model: Model, measured: Mask, worse: int, **test: float
) -> Predictions:
    """Predict the mixes. `worse` is 1 if a higher value is the less favourable, or else -1.

    Calibration discounts a result that conflicts with the rest of its source. For the mix itself
    it may be true. So a mix that is not `measured` is then also predicted from its own results
    alone, and the less favourable answer stands.
    """
    rows, known = mixes.distinct.assign(**test), mixes.results_of(model.property_name)
    found = model.predictions(rows, known)
    disputed = np.flatnonzero(found.conflicts.astype(bool) & is_filled(found.value) & ~measured)
    if not len(disputed):
        return found
    number = mixes.numbers[known["row"]]
    own = np.isin(number, disputed)
    alone = model.predictions(
        rows.iloc[disputed].assign(
            source=None, mix=disputed.astype(str), named=True, specimen=found.specimen[disputed]
        ),
        known[own].assign(source=None, mix=number[own].astype(str), named=True),
    )
    stands = is_filled(alone.calibrated_on) & (worse * (alone.value - found.value[disputed]) > 0)
    for name in ("value", "low", "high", "ln_sd", "class_name", "class_chance", "calibrated_on"):
        getattr(found, name)[disputed[stands]] = getattr(alone, name)[stands]
    return found


def _results(mixes: Mixes, property_name: str) -> pd.DataFrame:
    results = mixes.results
    return results[(results["property"] == property_name) & conditions.plain_values(results)]


def _tested(mixes: Mixes, results: pd.DataFrame, worse: int) -> tuple[Test, dict[int, Production]]:
    """Return each mix's test and its production. Many results speak together, by their mean."""
    test = _nearest_28_days(mixes, results, worse)
    production = productions(results, test.age_days, worse)
    for mix, run in production.items():
        if len(run) >= MANY:
            test.value[mix], test.spread[mix], test.method[mix] = run.mean, run.sd, run.method
            if test.shape[mix] != run.shape:
                test.shape[mix] = test.specimen[mix] = run.shape
    return test, production


def _nearest_28_days(mixes: Mixes, results: pd.DataFrame, worse: int) -> Test:
    """Of two tests that are equally near, the less favourable speaks, whichever came first."""
    ages, shapes = floats(results, "age_days"), conditions.specimen_shapes(results)
    distance = np.nan_to_num(np.abs(np.log(ages / conditions.USUAL_AGE_DAYS)), nan=0.1)
    return _preferred(mixes, results, (ages, shapes), (distance, -worse * floats(results, "value")))


def _preferred(
    mixes: Mixes,
    results: pd.DataFrame,
    alike: tuple[np.ndarray, ...],
    order: tuple[np.ndarray, ...],
) -> Test:
    """Return each mix's first test in this `order`. Results that are `alike` are replicates."""
    numbers, method = results["number"].to_numpy(), texts(results, "method")
    replicates = group_numbers(numbers, method, *alike)

    def over_replicates(values: np.ndarray, statistic: str) -> Floats:
        return pd.Series(values, dtype=float).groupby(replicates).transform(statistic).to_numpy()

    value = floats(results, "value")
    columns = {
        "value": value,
        "spread": floats(results, "sd"),
        "age_days": floats(results, "age_days"),
        "exposure_days": floats(results, "exposure_days"),
        "co2_pct": conditions.co2_pct(results),
        "method": method,
        "specimen": texts(results, "specimen"),
        "shape": conditions.specimen_shapes(results),
    }
    if len(set(replicates)) < len(replicates):
        order = tuple(over_replicates(key, "mean").round(9) for key in order)
        reported = over_replicates(columns["spread"], "max")
        columns["value"] = over_replicates(value, "mean")
        columns["spread"] = np.fmax(over_replicates(value, "std"), reported)
    ranked = np.lexsort(order[::-1])
    tested, first = np.unique(numbers[ranked], return_index=True)
    test = {}
    for name, column in columns.items():
        test[name] = np.full(len(mixes.distinct), None).astype(column.dtype)
        test[name][tested] = column[ranked[first]]
    return Test(**test)
