"""Whether a mix is like the records that a model of the catalogue was trained on.

Such a model has no physics to fall back on: it ignores what is not among its inputs, and its
range was measured on its own records. So each mix is compared with those.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Integers, Mask
from ...kb.cements import parse_cement
from ...kb.mix.conditions import EXPOSURES, typical
from ...kb.training.inputs import ENCODED, SHARES, TRANSFORMED
from ...kb.vocabulary import NATURAL_CO2_PCT, QUANTITIES
from ..estimators.pipeline import Pipeline
from ..reasons import Reason, ReasonRows, reasons_by_row

#: What changes a result, whether or not the model takes it as an input.
# fmt: off
_WATCHED = (
    "w_b", *SHARES, "additions_pct", "recycled_aggregate_pct", "age_days", *EXPOSURES, "co2_pct",
    "accelerated", "sheltered", "mortar", "paste", *ENCODED["zone"], "temperature_c", "air_pct",
)
# fmt: on
#: What changes it less, so that it is only pointed out when the model passes over it.
_NOTED = ("cement_type", "air_pct", "air_entrained", "humidity_pct")
#: Inputs that carry another quantity with them.
_STANDS_FOR = {"water": "w_b", "accelerated": "co2"}
#: The columns that a user gives, for those derived from them.
_GIVEN_AS = {
    **{column: name for name, columns in ENCODED.items() for column in columns},
    **{name: column for name, (column, _, _) in TRANSFORMED.items()},
}
#: What a value of 0 and a value of 1 are called.
_KINDS = {
    "accelerated": ("natural carbonation", "accelerated carbonation"),
    "sheltered": ("unsheltered exposure", "sheltered exposure"),
    "chinese_cement": ("cement other than Chinese types", "Chinese cement"),
    "cement_rapid": ("normal-hardening cement", "rapid-hardening cement"),
    "mortar": ("concrete", "mortar"),
    "paste": ("concrete", "paste"),
    "cylinder": ("cubes", "cylinders"),
    **{c: ("other zones", f"the {c.removeprefix('zone_')} zone") for c in ENCODED["zone"]},
}
_WORDS = {
    "additions_pct": "share of additions",
    "unnamed_pct": "addition of unstated kind",
    "cement_type": "cement type",
    "specimen": "specimen shape",
}
#: What records that never state a quantity are taken to have had.
_ORDINARY = {**dict.fromkeys(SHARES, (0, 0)), "temperature_c": (15, 30), "air_pct": (0, 8)}
_TOLERANCE = 0.05
#: A range measured on all the records says little about a kind of mix with fewer than this.
_FEW = 10
#: With this share of gaps in training, the range already allows for a filled-in value.
_USUAL_GAPS = 0.05
#: The sd of the logarithm that the default predictor assumes for another laboratory or region.
_ASSUMED_SD = 0.3


class Doubts(NamedTuple):
    """For each mix: is it outside the data, does it get no number, how much wider, and why."""

    outside: Mask
    refused: Mask
    variance: Floats
    reasons: ReasonRows

    def add(self, rows: object, reason: Reason, outside: bool = True, refuse: bool = False) -> None:
        """Give a reason to the rows that a mask marks."""
        mask = np.asarray(rows, dtype=bool)
        self.outside[mask] |= outside
        self.refused[mask] |= refuse
        self.reasons[reason] = self.reasons.get(reason, False) | mask

    def widen(self, rows: pd.Series, code: str) -> None:
        """Add the assumed spread to the rows that a mask marks."""
        self.variance[rows.to_numpy()] += _ASSUMED_SD**2
        self.add(rows & ~self.outside, Reason(code), outside=False)


def beyond_training(values: pd.Series, low: float, high: float) -> tuple[pd.Series, pd.Series]:
    """Say which values of an input lie below the range that was trained on, and which above."""
    return values < low - _TOLERANCE * abs(low), values > high + _TOLERANCE * abs(high)


def doubts_about(
    rows: pd.DataFrame,
    numbers: pd.DataFrame,
    pipeline: Pipeline,
    records: pd.DataFrame,
    seen: pd.DataFrame,
) -> Doubts:
    """Compare `rows` with a pipeline's `records`; `numbers` and `seen` are their numbers."""
    no = np.zeros(len(rows), dtype=bool)
    doubts = Doubts(no, no.copy(), np.zeros(len(rows)), {})
    text = rows.reindex(columns=["source", "treatment", "cement_type", "specimen"]).astype(object)
    doubts.add(text["treatment"].notna(), Reason("no_treated"), refuse=True)
    cements = set(text["cement_type"].dropna()) - set(records["cement_type"])
    strange = [name for name in cements if not parse_cement(name).family]
    doubts.add(text["cement_type"].isin(strange), Reason("cement_not_recognised"))
    _check_ranges(doubts, numbers, pipeline)
    if pipeline.link.property == "carbonation_depth":  # it outgrows every training result
        longest = seen["exposure_days"].groupby(seen["accelerated"] == 1).max()
        late = numbers["exposure_days"] > 2 * (numbers["accelerated"] == 1).map(longest)
        doubts.add(late, Reason("too_late"), refuse=True)
    _check_gaps(doubts, numbers, pipeline)
    given = pd.concat([numbers, text], axis=1)
    _check_unread(doubts, given, seen, pipeline)
    _check_origin(doubts, given, records, seen, pipeline)
    return doubts


def support(known: pd.DataFrame, matrix: pd.DataFrame) -> Integers:
    """Count the records within one standard deviation of each mix on every input that it gives."""
    spread = known.std().fillna(0).to_numpy()
    distinct, copies = np.unique(known.fillna(known.median()), axis=0, return_counts=True)
    counts = np.zeros(len(matrix), dtype=np.intp)
    step = max(2**21 // len(distinct), 1)
    for start in range(0, len(matrix), step):
        block = matrix[start : start + step].to_numpy()
        far = np.zeros((len(block), len(distinct)), dtype=bool)
        for mine, theirs, reach in zip(block.T, distinct.T, spread, strict=True):
            far |= (theirs < mine[:, None] - reach) | (theirs > mine[:, None] + reach)
        counts[start : start + step] = ~far @ copies
    return counts


def _check_ranges(doubts: Doubts, numbers: pd.DataFrame, pipeline: Pipeline) -> None:
    for name in dict.fromkeys([*_WATCHED, *pipeline.inputs]):
        if name not in numbers or _GIVEN_AS.get(name) in _WATCHED:
            continue
        seen, values = pipeline.seen[name], numbers[name]
        low, high = seen.low, seen.high
        if np.isnan(low):
            low, high = _ORDINARY.get(name, (low, high))
        if name == "co2_pct":
            values = values.where(values > NATURAL_CO2_PCT)
        below, above = beyond_training(values, low, high)
        if seen.low == 0 and 0 < seen.positive < _FEW:
            what = _KINDS[name][1] if name in _KINDS else _words(name)
            doubts.add(values > 0, Reason("few_trained", label=what, count=seen.positive))
        if name in _KINDS:
            doubts.add(below, Reason("not_trained_on", label=_KINDS[name][0]))
            reason = Reason("not_trained_on", label=_KINDS[name][1])
            doubts.add(above, reason, refuse=name == "accelerated")
        elif high == 0:
            doubts.add(below | above, Reason("trained_on_none", label=_words(name)))
        else:
            unit = QUANTITIES[name].unit if name in QUANTITIES else ""
            span = {"low": low, "high": high, "unit": unit, "stated": not np.isnan(seen.low)}
            doubts.add(below | above, Reason("trained_span", label=_words(name), **span))


def _check_gaps(doubts: Doubts, numbers: pd.DataFrame, pipeline: Pipeline) -> None:
    gaps = numbers.reindex(columns=pipeline.inputs).isna()
    groups: dict[str, list[str]] = {}
    for column in pipeline.inputs:
        groups.setdefault(_GIVEN_AS.get(column, column), []).append(column)
    imputes = next(iter(pipeline.members.values())).steps[0].impute != "none"
    absent: ReasonRows = {}
    for name, columns in groups.items():
        missing = gaps[columns].any(axis=1).to_numpy()
        usual = max(pipeline.seen[column].gaps for column in columns) >= _USUAL_GAPS
        if name in ("w_b", "exposure_days") or not (imputes or usual):
            doubts.add(missing, Reason("needs", name=name), refuse=True)
        else:
            absent[Reason("input", label=name)] = missing
            doubts.outside[missing] |= not (usual or name == "cement_type")
    by_row = reasons_by_row({"not_given": absent}, len(numbers))
    for reasons in set(by_row) - {()}:
        doubts.add([own == reasons for own in by_row], reasons[0], outside=False)
    doubts.add(gaps.all(axis=1) & ~doubts.refused, Reason("no_input_given"), refuse=True)


def _check_unread(
    doubts: Doubts, given: pd.DataFrame, seen: pd.DataFrame, pipeline: Pipeline
) -> None:
    """Point out what a mix states, and the model gives the same answer without."""
    members = pipeline.members.values()
    clustered = any(len(member.steps) > 1 for member in members)
    read = {
        _stem(c) for member in members for c in (pipeline.inputs if clustered else member.names)
    }
    read |= {_STANDS_FOR.get(stem, stem) for stem in read}
    noted = (*_NOTED, "specimen") if pipeline.link.property == "strength" else _NOTED
    for name in dict.fromkeys([*_WATCHED, *noted]):
        if _stem(name) in read or name in ("additions_pct", "accelerated"):
            continue
        unusual = np.zeros(len(given), dtype=bool)
        if name in _WATCHED and seen[name].nunique() > 1:
            amount = name in (*SHARES, *EXPOSURES, "recycled_aggregate_pct")
            usual = 0 if amount else seen[name].median()
            unusual = ((given[name] - usual).abs() > 2 * _TOLERANCE * abs(usual)).to_numpy()
        doubts.outside[unusual] = True
        said = given[name].notna() if name in noted else unusual
        doubts.add(said, Reason("no_input_for", label=_words(name)), outside=False)


def _check_origin(
    doubts: Doubts,
    given: pd.DataFrame,
    records: pd.DataFrame,
    seen: pd.DataFrame,
    pipeline: Pipeline,
) -> None:
    """Widen the range for what the held-out errors cannot show: other laboratories and cements."""
    new = ~given["source"].isin(records["source"].dropna())
    if pipeline.split != "study" or records["has_study"].mean() < 0.5:
        doubts.widen(new, "new_source")
    chinese = seen["chinese_cement"][~typical(records)]
    if (chinese == 0).sum() < _FEW <= (chinese == 1).sum():
        doubts.widen(new & (given["chinese_cement"] != 1), "new_region")


def _stem(column: str) -> str:
    return _GIVEN_AS.get(column, column).removesuffix("_pct").removesuffix("_kg_m3")


def _words(name: str) -> str:
    return QUANTITIES[name].label if name in QUANTITIES else _WORDS.get(name, name)
