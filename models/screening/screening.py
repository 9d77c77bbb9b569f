"""Screening: each mix's Dnssm, class, strength and carbonation, and on request its verdict."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...kb.messages import MixlifeError
from ...kb.paths import SEEDS, PathLike
from ...kb.reading import Reading, TableLike, checked
from ...kb.scales import scale
from ..lab.micp import micp_evidence
from ..predict import Model, default_models, known_results
from ..predictor.case import NextTest
from .measured import (
    at_class_age,
    carbonation_test,
    distinct_mixes,
    distinct_names,
    nearest_28_days,
)
from .what_if import what_if

if TYPE_CHECKING:
    from ..life import Project

#: Six made-up mixes.
EXAMPLE = SEEDS / "examples" / "mixes.csv"
#: Carbonation is predicted for this long, natural and sheltered: about as far as the records go.
CARBONATION_YEARS = 10
_RANGE = ["low", "high", "ln_sd"]
_EXPLAINED = ["outside", "reasons", "calibrated_on", "conflict"]


@dataclass
class Screening:
    """What `screen` found. All but `mixes` is worked out when first asked for.

    Attributes
    ----------
    mixes : DataFrame
        One row a mix, in the order of the input. ``dnssm``, ``class``, ``class_chance`` and
        ``strength`` are at 28 days, and ``carbonation_depth`` after ten sheltered years; ``_low``
        and ``_high`` bound 90 %. ``basis`` says whether the Dnssm is measured or what it rests on,
        and ``reasons`` why its range is wider. With a project, the columns of
        `mixlife.models.verdicts.judge` follow.
    results : DataFrame
        Every result in the input, with the ``number`` of its row in `mixes`.
    models : dict
        The predictor of each property.
    """

    mixes: pd.DataFrame
    results: pd.DataFrame
    models: dict[str, Model] = field(repr=False)
    reading: Reading = field(repr=False)
    project: Project | None = None
    application: str | None = None
    db: PathLike | None = None

    @cached_property
    def micp(self) -> pd.DataFrame:
        """The MICP results on record, with the class before and after."""
        return micp_evidence(self.db)

    @cached_property
    def what_if(self) -> pd.DataFrame | None:
        """The classes that each mix could reach with the treatment asked for, if any."""
        if not self.application:
            return None
        named = self.mixes.assign(mix=distinct_names(self.mixes))
        return what_if(named, self.micp, self.application)

    @cached_property
    def next_test(self) -> NextTest | None:
        """The mix whose Dnssm test would most narrow the other ranges of its source."""
        return self.models["dnssm"].next_test(self.mixes, known_results(self.reading, "dnssm"))

    @cached_property
    def other_ages(self) -> pd.DataFrame:
        """The Dnssm predicted for each input row that has no result and asks for another age."""
        rows = self.reading.rows
        rows = rows[~at_class_age(rows["age_days"]) & ~rows.index.isin(self.results["row"])]
        columns = ["mix", "age_days", "value", "low", "high", "outside", "reasons"]
        if rows.empty:
            return pd.DataFrame(columns=columns)
        return self.models["dnssm"].predict(rows, known_results(self.reading, "dnssm"))[columns]

    def nearest(self, k: int = 2, limit: int | None = None) -> pd.DataFrame:
        """Return the `k` most similar Dnssm records for each of the first `limit` mixes."""
        return self.models["dnssm"].nearest(self.mixes.iloc[:limit], k)


def screen(
    mixes: TableLike,
    *,
    project: Project | None = None,
    micp: str | None = None,
    db: PathLike | None = None,
) -> Screening:
    """Screen mixes against the literature. Nothing is stored.

    Parameters
    ----------
    mixes : path, DataFrame or Reading
        A measured value outranks the model for its own mix, and calibrates the other mixes of
        the same ``source``.
    project : Project, optional
        A requirement, for verdicts and a ranking.
    micp : {"surface", "mixed-in"}, optional
        Adds `Screening.what_if`. It never changes a class or a verdict.
    db : path, optional
        The database whose records the models are fitted to.
    """
    reading = checked(mixes)
    if reading.rows.empty:
        raise MixlifeError("There is no mix to screen.")
    table, number = distinct_mixes(reading)
    results = reading.measurements.assign(number=number[reading.measurements["row"]])
    exact = results[results["treatment"].isna() & (results["qualifier"] == "=")]
    models = default_models(["dnssm", "strength", "carbonation_depth"], db)

    def predicted(name: str, **conditions: float) -> pd.DataFrame:
        return models[name].predict(table.assign(**conditions), known_results(reading, name))

    def tested(name: str) -> pd.DataFrame:
        return nearest_28_days(exact, name).reindex(table.index)

    exposed = predicted("carbonation_depth", exposure_days=365 * CARBONATION_YEARS, sheltered=1)
    parts = [
        table,
        _migration(predicted("dnssm"), tested("dnssm")),
        _charge(tested("charge_passed")),
        _strength(predicted("strength"), tested("strength")),
        _carbonation(exposed, carbonation_test(exact).reindex(table.index)),
    ]
    found = pd.concat(parts, axis=1)
    if project:
        from ..verdicts import judge

        named = found.assign(mix=distinct_names(found))  # for the names in ``tied_with``
        found = pd.concat([found, judge(named, project, results)], axis=1)
    return Screening(found, results, models, reading, project, micp, db)


def _prefixed(answers: pd.DataFrame, name: str, columns: list[str]) -> pd.DataFrame:
    part = answers[["value", *columns]].add_prefix(f"{name}_")
    return part.rename(columns={f"{name}_value": name})


def _migration(answers: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    """A 28-day result stands in place of the prediction. One of another age only informs it."""
    classes, value = scale("dnssm"), test["value"]
    direct = value.notna() & at_class_age(test["age_days"])
    ln_sd = np.fmax(classes.reproducibility, test["spread"] / value)
    factor = np.exp(NormalDist().inv_cdf(0.95) * ln_sd)
    own = {"value": value, "low": value / factor, "high": value * factor, "ln_sd": ln_sd}
    merged = pd.DataFrame({name: own[name].where(direct, answers[name]) for name in own})
    basis = answers["basis"].mask(direct, "measured")
    estimated = value.notna() & ~direct & ~answers["outside"]
    basis[estimated] = [f"{age:g}-day test" for age in test["age_days"][estimated]]
    return _prefixed(merged, "dnssm", _RANGE).assign(
        **{"class": classes.classify(merged["value"])},
        class_chance=classes.chance(merged["value"], merged["ln_sd"]),
        borderline=classes.borderline(value.where(direct), test["spread"]),
        basis=basis,
        **answers[["support", *_EXPLAINED]],
        measured_dnssm=value,
        measured_age_days=test["age_days"],
        measured_method=test["method"],
    )


def _charge(test: pd.DataFrame) -> pd.DataFrame:
    classes = scale("charge_passed")
    columns = {
        "charge_passed": test["value"],
        "charge_age_days": test["age_days"],
        "penetrability": classes.classify(test["value"]),
        "penetrability_borderline": classes.borderline(test["value"], test["spread"]),
    }
    return pd.DataFrame(columns)


def _strength(answers: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    direct = test["value"].notna() & at_class_age(test["age_days"])
    merged = answers.assign(
        value=test["value"].where(direct, answers["value"]),
        outside=answers["outside"] & ~direct,
        **{side: answers[side].mask(direct) for side in ("low", "high")},
    )
    return _prefixed(merged, "strength", [*_RANGE, *_EXPLAINED]).assign(
        strength_measured=direct, specimen=test["specimen"].where(direct, answers["specimen"])
    )


def _carbonation(answers: pd.DataFrame, test: pd.DataFrame) -> pd.DataFrame:
    return _prefixed(answers, "carbonation_depth", ["low", "high", *_EXPLAINED]).assign(
        measured_carbonation_mm=test["value"],
        carbonation_days=test["exposure_days"],
        carbonation_co2_pct=test["co2_pct"],
    )
