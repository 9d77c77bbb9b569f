"""MICP (bacterial) treatment: treated against control, within one trial, age and method."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...kb.lookup.queries import query, reported_effects
from ...kb.messages import MixlifeError
from ...kb.paths import PathLike
from ...kb.reading import TableLike, checked
from ...kb.scales import scale_of
from ...kb.vocabulary import CONDITIONS, NOT_REPORTED, PROPERTIES

#: What a treated group and its control must share.
_MATCHED = ["material", "method", "zone", *(name for name in CONDITIONS if name != "cells_per_ml")]
_TREATMENT = ["treatment", "application", "organism", "cells_per_ml"]
_DESCRIBED = ["source", "trial", "mix", "material", "property", "method", "age_days", *_TREATMENT]
_COLUMNS = [
    *_DESCRIBED,
    *("against", "unit", "control", "treated", "n_control", "n_treated"),
    *("reduction_pct", "reduction_low_pct", "reduction_high_pct", "basis"),
    *("class_before", "class_after", "verdict"),
]
INTERVAL, NO_REPLICATES, REPORTED = "95 % interval", "no replicates", "reported range"

Row = dict[str, Any]


@dataclass(frozen=True)
class Trials:
    """Treated groups beside their controls.

    Attributes
    ----------
    comparisons : one row for each treated group and each kind of control (``against``). A positive
        ``reduction_pct`` means that the treated mean is lower. ``basis`` says whether its bounds
        are a 95 % Welch interval on logarithms, a range that a paper reports, or absent.
    refused : each group that cannot be compared, and each row with no result, with the reason
    """

    comparisons: pd.DataFrame
    refused: pd.DataFrame


class _Sample(NamedTuple):
    mean: float
    n: int
    log_mean: float
    log_variance: float


def compare_trials(trials: TableLike) -> Trials:
    """Compare the treated and control results of a file, a DataFrame or a Reading."""
    reading = checked(trials)
    mixes = reading.rows.assign(mix=reading.rows["mix"].where(reading.rows["named"]))
    results = reading.measurements.join(mixes[["source", "mix", "material", "w_b"]], on="row")
    if results["treatment"].isna().all():
        raise MixlifeError(
            "No result is marked as treated. Add a Group column that says control, MICP or "
            "medium only, and a Trial column."
        )
    found = _compare(results)
    rows = reading.rows.drop(index=results["row"].unique())
    blank = rows[rows["trial"].notna()].assign(reason="it has no result, and is left out")
    refused = pd.concat([found.refused, blank.reindex(columns=found.refused.columns)])
    return Trials(found.comparisons, refused.reset_index(drop=True))


def micp_evidence(db: PathLike | None = None) -> pd.DataFrame:
    """Return the MICP results on record, with the columns of `Trials.comparisons`.

    They include the trials that the user has saved, and leave out excluded records.
    """
    treated = query(treatment="any", db=db)
    # A control names its trial. Without one, it is a result of the same source and mix.
    untried = treated.loc[treated["trial"].isna(), "source"].unique()
    parts = [treated, query(treatment="control", db=db)]
    parts += [query(source=source, treatment="none", db=db) for source in untried]
    results = pd.concat(parts).drop_duplicates("key")
    pairs = _compare(results[results["excluded"].isna()]).comparisons
    effects = reported_effects(db).assign(basis=REPORTED, against="control", verdict="no verdict")
    rows = [*pairs.to_dict("records"), *effects.to_dict("records")]
    return pd.DataFrame([r for r in rows if r["treatment"] in ("micp", "medium")], columns=_COLUMNS)


def _compare(results: pd.DataFrame) -> Trials:
    columns = [
        *{*_DESCRIBED, *_MATCHED},
        "w_b",
        "specimen",
        "value",
        "qualifier",
        "sd",
        "n",
        "place",
    ]
    table = results[columns].astype(object)
    rows = table.where(table.notna(), None).to_dict("records")
    comparisons, refused = [], []
    for row in rows:
        row["trial"] = row["trial"] or row["mix"]
    for trial in _grouped(rows, ["source", "trial", "property"]):
        controls = [row for row in trial if not row["treatment"]]
        media = [row for row in trial if row["treatment"] == "medium"]
        treated = [row for row in trial if row["treatment"]]
        for group in _grouped(treated, ["mix", *_TREATMENT, *_MATCHED]):
            first = group[0]
            try:
                comparisons.append(_comparison(group, _partners(first, controls), "control"))
            except MixlifeError as error:
                refused.append({**first, "reason": str(error)})
            alike = [row for row in media if row["application"] in (None, first["application"])]
            if first["treatment"] != "medium":
                with suppress(MixlifeError):  # such a medium is refused under its own name
                    comparisons.append(_comparison(group, _partners(first, alike), "medium only"))
    return Trials(
        pd.DataFrame(comparisons, columns=_COLUMNS),
        pd.DataFrame(refused, columns=["trial", "treatment", "property", "place", "reason"]),
    )


def _grouped(rows: list[Row], names: list[str]) -> Iterator[list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[name] for name in names), []).append(row)
    yield from groups.values()


def _partners(treated: Row, controls: list[Row]) -> list[Row]:
    """Return the controls that a treated result may be compared with, or say why none may."""
    if not controls:
        raise MixlifeError("its trial has no control for this test; add one")
    controls = [row for row in controls if row["mix"] == treated["mix"]] or controls
    for name in _MATCHED:
        matching = [row for row in controls if row[name] == treated[name]]
        if not matching:
            theirs, ours = (_condition(name, row[name]) for row in (controls[0], treated))
            raise MixlifeError(
                f"the control has {theirs} and the treated group {ours}; test a control alike"
            )
        controls = matching
    if len({row["mix"] for row in controls}) > 1:
        raise MixlifeError("its trial has controls of several mixes; give each its own trial")
    if abs((controls[0]["w_b"] or np.nan) - (treated["w_b"] or np.nan)) > 0.02:
        raise MixlifeError("the control is a mix of another w/b; test a control of the same mix")
    if {"cube", "cylinder"} <= {_shape(row) for row in (*controls, treated)}:
        raise MixlifeError("cubes cannot be compared with cylinders; test a control alike")
    return controls


def _shape(row: Row) -> str | None:
    return next((name for name in ("cube", "cylinder") if name in (row["specimen"] or "")), None)


def _condition(name: str, value: Any) -> str:
    if name not in CONDITIONS:
        return f"{name} {value or NOT_REPORTED}"
    quantity = CONDITIONS[name]
    return (
        f"no {quantity.label}" if value is None else f"{quantity.label} {value:g} {quantity.unit}"
    )


def _sample(rows: list[Row]) -> _Sample:
    for row in rows:
        if row["qualifier"] != "=" or row["value"] <= 0:
            raise MixlifeError(f"{row['place']} is zero or only a bound, so no ratio can be given")
    values = np.array([row["value"] for row in rows], dtype=float)
    if len(rows) > 1:
        logs = np.log(values)
        return _Sample(values.mean(), len(rows), logs.mean(), logs.var(ddof=1))
    # One row may be a mean with its sd and n: take the lognormal that has them.
    mean, sd, n = values[0], rows[0]["sd"], int(rows[0]["n"] or 1)
    variance = np.log1p((sd / mean) ** 2) if sd and n > 1 else np.nan
    return _Sample(mean, n, np.log(mean) - np.nan_to_num(variance) / 2, variance)


def _welch(control: _Sample, treated: _Sample) -> tuple[float, float]:
    """Return the 95 % interval of the reduction in %, or NaN where there is no scatter to use."""
    parts = np.array([sample.log_variance / sample.n for sample in (control, treated)])
    if not parts.sum() > 1e-20:
        return np.nan, np.nan
    from scipy.special import stdtrit

    freedom = parts.sum() ** 2 / (parts**2 / [control.n - 1, treated.n - 1]).sum()
    margin = stdtrit(freedom, 0.975) * np.sqrt(parts.sum())
    difference = treated.log_mean - control.log_mean
    return -100 * np.expm1(difference + margin), -100 * np.expm1(difference - margin)


def _comparison(group: list[Row], controls: list[Row], against: str) -> Row:
    control, treated, first = _sample(controls), _sample(group), group[0]
    low, high = _welch(control, treated)
    classes = scale_of(first["property"])
    before, after = classes.classify([control.mean, treated.mean]) if classes else (None, None)
    shown = "reduction shown" if low > 0 else "increase shown" if high < 0 else "no effect shown"
    return {
        **first,
        "against": against,
        "unit": PROPERTIES[first["property"]].unit,
        "control": control.mean,
        "treated": treated.mean,
        "n_control": control.n,
        "n_treated": treated.n,
        "reduction_pct": 100 * (1 - treated.mean / control.mean),
        "reduction_low_pct": low,
        "reduction_high_pct": high,
        "basis": NO_REPLICATES if np.isnan(low) else INTERVAL,
        "class_before": before,
        "class_after": after,
        "verdict": "no verdict" if np.isnan(low) else shown,
    }
