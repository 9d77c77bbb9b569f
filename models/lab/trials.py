"""Treatment trials: treated against control, within one trial, age and method."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...kb.messages import MixlifeError, for_terminal
from ...kb.mix.composition import w_b_differs
from ...kb.mix.conditions import specimen_shape
from ...kb.reading import TableLike, checked
from ...kb.scales import scale_of
from ...kb.treatments import Treatment, application_in, category_of, question_about
from ...kb.vocabulary import ADDITIONS, CONDITIONS, NOT_REPORTED, PROPERTIES

#: What a treated group and its control must share.
_MATCHED = ["material", "method", "zone", *(name for name in CONDITIONS if name != "cells_per_ml")]
_BINDER = ["cement_type", *(f"{name}_pct" for name in ADDITIONS)]
_TREATMENT = ["treatment", "application", "organism", "cells_per_ml"]
_DESCRIBED = ["source", "trial", "mix", "material", "property", "method", "age_days", *_TREATMENT]
COMPARISON = [
    *_DESCRIBED,
    *("against", "unit", "control", "treated", "n_control", "n_treated"),
    *("reduction_pct", "reduction_low_pct", "reduction_high_pct", "basis"),
    *("class_before", "class_after", "verdict"),
]
REFUSED = ["trial", "treatment", "property", "place", "reason"]

Row = dict[str, Any]


class Bounds(StrEnum):
    """What the bounds of a reduction are."""

    INTERVAL = "95 % interval"
    REPORTED = "reported range"
    FIGURE = "reported figure"
    WORDS = "no figure"
    NONE = "no replicates"


class Effect(StrEnum):
    """What a comparison shows."""

    REDUCTION = "reduction shown"
    INCREASE = "increase shown"
    NOT_SHOWN = "no effect shown"
    NO_VERDICT = "no verdict"


@dataclass(frozen=True)
class Trials:
    """Treated groups beside their controls.

    Attributes
    ----------
    comparisons : DataFrame
        A row for each treated group and each group that it is set ``against``.
        ``treatment`` is "micp", "medium" or another treatment's name. Where the first two go by
        names of their own, a last column, ``label``, holds those. A positive ``reduction_pct``
        means that the treated mean is lower. ``basis`` says what its bounds are, such as a 95 %
        interval. ``verdict`` is "reduction shown", "increase shown", "no effect shown" or "no
        verdict".
    refused : DataFrame
        Each group that cannot be compared, and each row with no result, with the reason.
    """

    comparisons: pd.DataFrame
    refused: pd.DataFrame


class _Statistics(NamedTuple):
    mean: float
    n: int
    log_mean: float
    log_variance: float


def compare_trials(trials: TableLike) -> Trials:
    """Compare the treated and control results of a file, a DataFrame or a Reading.

    Notes
    -----
    **The table.** The results stand in a column for each test, such as "Sorptivity (mm/min^0.5)",
    or in the columns ``Test``, ``Result`` and ``Unit``. A row may also hold a mean with its sd and
    n. ``Group`` may stand for ``Treatment``. ``Application`` is surface or mixed-in. Without that
    column, a name such as "Bacteria spray" gives the application.

    **The trials.** Without a column ``Trial``, each mix that has both a control and a treated
    result is a trial. If no mix has both, the specimens of one file that share a binder are one
    trial. Groups of different names are never pooled. The change is that of the groups' means.

    **The treatments.** Every table, worksheet and log reads a treatment's name into one of four
    categories:

    - ``control`` is an empty cell, or a name such as "not treated", "uncoated", "reference",
      "unbehandelt" or "témoin".
    - ``medium`` is a name such as "Nutrient only", "broth without bacteria" or "abiotic control".
    - ``micp`` is a name such as "Bacteria spray x3", "B. subtilis" or "biodeposition", or a bare
      "treated".
    - ``other`` is any other name, such as "silane", "dead bacteria" or "bacteria + silane".

    The names "water only", "no bacteria", "standard" and "reference coating" could each be a
    control or a treatment, and are refused.
    """
    reading = checked(trials)
    headers = reading.understood.loc[reading.understood["column"] == "mix", "header"]
    # With no other names, the reader names each mix after its specimen.
    by_specimen = {header.strip().lower() for header in headers} in ({"specimen"}, {"specimen id"})
    mixes = reading.rows.assign(mix=reading.rows["mix"].where(reading.rows["named"]))
    if by_specimen:
        mixes["mix"] = None
    results = reading.measurements.join(
        mixes[["source", "mix", "material", "w_b", *_BINDER]], on="row"
    )
    if results.empty and len(reading.effects):
        raise MixlifeError(
            "These are reported effects, and no trial."
            + for_terminal(" Store them with 'mixlife add'.")
        )
    if results["treatment"].isna().all():
        raise MixlifeError(
            "No result is marked as treated. Add a Treatment column that says control, MICP, "
            "medium only or another treatment's name."
        )
    comparisons, refused = compare(results)
    rows = reading.rows.drop(index=results["row"].unique())
    blank = rows[rows["trial"].notna() | rows["treatment"].notna()]
    refused += rows_of(blank.assign(reason="it has no result, and is left out"))
    return Trials(table_of(comparisons, COMPARISON), pd.DataFrame(refused, columns=REFUSED))


def rows_of(frame: pd.DataFrame) -> list[Row]:
    """Return a frame's rows, with None for what is unknown."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def table_of(comparisons: Iterable[Row], columns: list[str]) -> pd.DataFrame:
    """Return comparisons as a frame, with a last column `label` if any has one."""
    table = pd.DataFrame(comparisons, columns=[*columns, "label"])
    return table if table["label"].notna().any() else table.drop(columns="label")


def categorised(row: Row) -> Row:
    """Add what a treatment's text says: its category, and perhaps its application."""
    text = row["treatment"] or ""
    category = category_of(text)
    row = row | {"category": category, "group": text.casefold()}
    row["application"] = row["application"] or application_in(text)
    if category in (Treatment.MICP, Treatment.MEDIUM) and text != category:
        row |= {"treatment": category.value, "label": text}
    return row


def grouped(rows: Iterable[Row], names: list[str]) -> list[list[Row]]:
    """Group the rows that agree in these columns, in order of appearance."""
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row.get(name) for name in names), []).append(row)
    return list(groups.values())


def _of(category: Treatment, rows: list[Row]) -> list[Row]:
    return [row for row in rows if row["category"] is category]


def _find_trials(rows: list[Row]) -> None:
    """Give a trial to the results of one source that name none.

    Where a mix has both a control and a treated result, each mix is a trial. Otherwise the results
    that came together and share a binder are one trial, and a name that has only one result in
    each test is a specimen's.
    """
    controlled = {row["mix"] for row in _of(Treatment.CONTROL, rows)} - {None}
    for batch in grouped(rows, ["batch"]):
        treated = {row["mix"] for row in batch if row["category"] is not Treatment.CONTROL}
        by_mix = bool(treated & controlled) or not treated
        for results in grouped(batch, ["mix"]):
            single = all(len(test) == 1 for test in grouped(results, ["property", *_MATCHED]))
            specimen = single and all((row["n"] or 1) == 1 for row in results)
            for row in results:
                if by_mix and row["mix"]:
                    row["trial"] = row["mix"]
                    continue
                row["unnamed_trial"] = tuple(row[name] or None for name in ("batch", *_BINDER))
                if specimen:
                    row["mix"] = None


def compare(results: pd.DataFrame) -> tuple[list[Row], list[Row]]:
    """Return the comparisons, and the first result of each group that cannot be compared."""
    values = ["value", "qualifier", "sd", "n", "place", "batch"]
    values += ["best_case", "study", "bundled", "key", "note"]
    columns = [*{*_DESCRIBED, *_MATCHED}, *_BINDER, "w_b", "specimen", *values]
    rows = [categorised(row) for row in rows_of(results.reindex(columns=columns))]
    for source in grouped((row for row in rows if not row["trial"]), ["source"]):
        _find_trials(source)
    comparisons, refused = [], []
    for trial in grouped(rows, ["source", "trial", "unnamed_trial", "property"]):
        treated = [row for row in trial if row["category"] is not Treatment.CONTROL]
        for group in grouped(treated, ["mix", "w_b", "group", *_TREATMENT[1:], *_MATCHED]):
            first = group[0]
            try:
                if first["category"] is None:
                    raise MixlifeError(" ".join(question_about(first["treatment"])).rstrip("."))
                controls = _controls_for(first, _of(Treatment.CONTROL, trial))
                comparisons.append(_comparison(group, controls, Treatment.CONTROL))
            except MixlifeError as error:
                refused.append({**first, "reason": str(error)})
            if first["category"] is Treatment.MICP:
                comparisons += _against_media(group, _of(Treatment.MEDIUM, trial))
    return comparisons, refused


def _against_media(group: list[Row], media: list[Row]) -> list[Row]:
    """Compare a bacterial group with each medium that was not applied in another way."""
    ways = {group[0]["application"], None}
    alike = [row for row in media if row["application"] in ways or ways == {None}]
    found, kinds = [], grouped(alike, ["group"])
    for medium in kinds:
        against = medium[0].get("label", "medium only") if len(kinds) > 1 else "medium only"
        with suppress(MixlifeError):  # such a medium is refused under its own name
            found.append(_comparison(group, _controls_for(group[0], medium), against))
    return found


def _controls_for(treated: Row, controls: list[Row]) -> list[Row]:
    """Return the controls that a treated result may be compared with, or say why none may."""
    if not controls:
        raise MixlifeError("its trial has no control for this test; add one")
    same_mix = [r for r in controls if (r["mix"], r["w_b"]) == (treated["mix"], treated["w_b"])]
    controls = same_mix or [row for row in controls if row["mix"] == treated["mix"]] or controls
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
    if treated["w_b"] and any(w_b_differs(r["w_b"], treated["w_b"]) for r in controls if r["w_b"]):
        raise MixlifeError("the control is a mix of another w/b; test a control of the same mix")
    if {"cube", "cylinder"} <= {specimen_shape(row["specimen"]) for row in (*controls, treated)}:
        raise MixlifeError("cubes cannot be compared with cylinders; test a control alike")
    return controls


def _condition(name: str, value: Any) -> str:
    if name not in CONDITIONS:
        return f"{name} {value or NOT_REPORTED}"
    label, unit = CONDITIONS[name].label, CONDITIONS[name].unit
    return f"no {label}" if value is None else f"{label} {value:g} {unit}"


def _statistics(rows: list[Row]) -> _Statistics:
    for row in rows:
        if row["qualifier"] != "=" or row["value"] <= 0:
            raise MixlifeError(f"{row['place']} is zero or only a bound, so no ratio can be given")
    values = np.array([row["value"] for row in rows], dtype=float)
    if len(rows) > 1:
        logs = np.log(values)
        return _Statistics(values.mean(), len(rows), logs.mean(), logs.var(ddof=1))
    # One row may be a mean with its sd and n: take the lognormal that has them.
    mean, sd, n = values[0], rows[0]["sd"], int(rows[0]["n"] or 1)
    variance = np.log1p((sd / mean) ** 2) if sd and n > 1 else np.nan
    return _Statistics(mean, n, np.log(mean) - np.nan_to_num(variance) / 2, variance)


def _welch(control: _Statistics, treated: _Statistics) -> tuple[float, float]:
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
    control, treated, first = _statistics(controls), _statistics(group), group[0]
    low, high = _welch(control, treated)
    classes = scale_of(first["property"])
    before, after = classes.classify([control.mean, treated.mean]) if classes else (None, None)
    effect = Effect.NO_VERDICT if np.isnan(low) else Effect.NOT_SHOWN
    if low > 0 or high < 0:
        effect = Effect.REDUCTION if low > 0 else Effect.INCREASE
    return {
        **first,
        "against": against,
        "best_case": any(row["best_case"] for row in group),
        "unit": PROPERTIES[first["property"]].unit,
        "control": control.mean,
        "treated": treated.mean,
        "n_control": control.n,
        "n_treated": treated.n,
        "reduction_pct": 100 * (1 - treated.mean / control.mean),
        "reduction_low_pct": low,
        "reduction_high_pct": high,
        "basis": Bounds.NONE if np.isnan(low) else Bounds.INTERVAL,
        "class_before": before,
        "class_after": after,
        "verdict": effect,
    }
