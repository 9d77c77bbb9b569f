"""Whether a mix is like the records that a model of the catalogue was trained on.

Such a model has no physics to fall back on: it ignores what is not among its inputs, and its
range was measured on its own records. So each mix is compared with those.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...kb.cements import parse_cement
from ...kb.training.inputs import ENCODED, EXPOSURES, NATURAL_CO2_PCT, SHARES
from ...kb.vocabulary import QUANTITIES
from ..research.pipeline import Pipeline

#: What changes a result, whether or not the model takes it as an input.
# fmt: off
_WATCHED = (
    "w_b", *SHARES, "additions_pct", "recycled_aggregate_pct", "age_days", *EXPOSURES, "co2_pct",
    "accelerated", "sheltered", "chinese_cement", "mortar", "paste", *ENCODED["zone"],
    "temperature_c",
)
# fmt: on
#: The columns that a user gives, for those derived from them.
_GIVEN_AS = {
    **{column: name for name, columns in ENCODED.items() for column in columns},
    "ln_age_days": "age_days",
    "ln_exposure_days": "exposure_days",
    "sqrt_exposure_days": "exposure_days",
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
_WORDS = {"additions_pct": "share of additions", "unnamed_pct": "addition of unstated kind"}
#: What records that never state a quantity are taken to have had.
_ORDINARY = {**dict.fromkeys(SHARES, (0, 0)), "temperature_c": (15, 30)}
_TOLERANCE = 0.05
#: A range measured on all the records says little about a kind of mix with fewer than this.
_FEW = 10
#: With this share of gaps in training, the range already allows for a filled-in value.
_USUAL_GAPS = 0.05


class Doubts(NamedTuple):
    """For each mix: whether it is outside the data, whether it gets no number, and why."""

    outside: NDArray[np.bool_]
    refused: NDArray[np.bool_]
    reasons: NDArray[np.object_]

    def add(self, rows: object, text: str, *, outside: bool = True, refuse: bool = False) -> None:
        """Give a reason to the rows that a mask marks."""
        mask = np.asarray(rows, dtype=bool)
        self.outside[mask] |= outside
        self.refused[mask] |= refuse
        self.reasons[mask] = [f"{old}; {text}" if old else text for old in self.reasons[mask]]


def doubts_about(
    rows: pd.DataFrame, numbers: pd.DataFrame, pipeline: Pipeline, cements: set[str]
) -> Doubts:
    """Compare mixes, and their `numeric_columns`, with a pipeline's records and their cements."""
    count = len(rows)
    doubts = Doubts(np.zeros(count, bool), np.zeros(count, bool), np.full(count, "", object))
    text = rows.reindex(columns=["treatment", "cement_type"]).astype(object).fillna("")
    doubts.add(text["treatment"] != "", "no treated specimen was trained on", refuse=True)
    strange = [c for c in set(text["cement_type"]) - cements if c and not parse_cement(c).family]
    doubts.add(text["cement_type"].isin(strange), "the cement type is not recognised")
    _check_ranges(doubts, numbers, pipeline)
    _check_gaps(doubts, numbers, pipeline)
    for name in (*SHARES, *EXPOSURES, "recycled_aggregate_pct"):
        seen, stem = pipeline.seen[name], name.removesuffix("_pct")
        if seen.high > seen.low and not any(stem in column for column in pipeline.inputs):
            doubts.add(numbers[name] > 0, f"the model has no input for {_words(name)}")
    return doubts


def support(pipeline: Pipeline, records: pd.DataFrame, matrix: pd.DataFrame) -> NDArray[np.intp]:
    """Count the records within one standard deviation of each mix on every input that it gives."""
    known = pipeline.matrix(records)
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
        below = values < low - _TOLERANCE * abs(low)
        above = values > high + _TOLERANCE * abs(high)
        if seen.low == 0 and 0 < seen.positive < _FEW:
            what = _KINDS[name][1] if name in _KINDS else _words(name)
            doubts.add(values > 0, f"records with {what} trained on: only {seen.positive}")
        if name in _KINDS:
            doubts.add(below, f"not trained on {_KINDS[name][0]}")
            doubts.add(above, f"not trained on {_KINDS[name][1]}")
        elif high == 0:
            doubts.add(below | above, f"trained on no {_words(name)}")
        else:
            span = f"{low:,.4g} only" if low == high else f"{low:,.4g} to {high:,.4g}"
            unit = QUANTITIES[name].unit if name in QUANTITIES else ""
            doubts.add(below | above, f"{_words(name)} trained on: {span} {unit}".strip())


def _check_gaps(doubts: Doubts, numbers: pd.DataFrame, pipeline: Pipeline) -> None:
    gaps = numbers.reindex(columns=pipeline.inputs).isna()
    groups: dict[str, list[str]] = {}
    for column in pipeline.inputs:
        groups.setdefault(_GIVEN_AS.get(column, column), []).append(column)
    imputes = next(iter(pipeline.members.values())).steps[0].impute != "none"
    for name, columns in groups.items():
        missing = gaps[columns].any(axis=1)
        usual = max(pipeline.seen[column].gaps for column in columns) >= _USUAL_GAPS
        if name in ("w_b", "exposure_days") or not (imputes or usual):
            doubts.add(missing, f"needs {name}", refuse=True)
        else:
            doubts.add(missing, f"{name} not given", outside=not usual)
    doubts.add(gaps.all(axis=1) & ~doubts.refused, "none of its inputs is given", refuse=True)


def _words(name: str) -> str:
    return QUANTITIES[name].label if name in QUANTITIES else _WORDS.get(name, name)
