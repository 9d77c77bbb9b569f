"""The rows of one material: which results calibrate them, their numbers, and the reasons."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...kb.vocabulary import QUANTITIES
from .basis import Points
from .calibration import Results, estimate, most_telling
from .evidence import Findings, worded
from .inputs import Encoded, Flags, Floats, Integers, encode, folded, source_of

if TYPE_CHECKING:
    from .model import Model

Z_90 = 1.6448536269514722
#: A result this many standard deviations from what all else predicts is pointed out.
_CONFLICT = 2.4
#: The next test is chosen among this many rows of a source, spread evenly over its rows.
_CANDIDATES = 48


@dataclass(frozen=True)
class NextTest:
    """The mix to test next, and the share by which its source's other ranges would narrow."""

    mix: str
    source: str
    narrowing: float

    def describe(self) -> str:
        """Return the advice as a sentence."""
        return (
            f"Test {self.mix} next: it would narrow the other ranges of {self.source} by about "
            f"{100 * self.narrowing:.0f} %."
        )


class Case:
    """The rows and results of one material, sorted into the groups that calibrate together."""

    def __init__(self, model: Model, material: str, rows: pd.DataFrame, known: pd.DataFrame):
        self.model, self.basis = model, model.basis
        self.surface, self.evidence = model.parts[material]
        self.rows, self.known = rows, known = _with_specimen(rows, known), known
        asked, given = (encode(frame, self.basis.names) for frame in (rows, known))

        # Sources are numbered as in the model, new ones after those, and lone mixes after all.
        stored = np.array([folded(name) or "\0" for name in model.about["sources"]], dtype=object)
        codes, self.sources = pd.factorize(np.concatenate([stored, *map(source_of, (rows, known))]))
        codes = codes[len(stored) :]
        self.sourced = codes[: len(rows)] >= 0
        self.mix = np.arange(len(codes))
        if len(known) or self.sourced.any():
            self.mix = _mix_numbers(rows, known, asked, given, self.basis.names.index("w_b"))
        codes = np.where(codes < 0, len(self.sources) + self.mix, codes)
        self.points, self.lacking = self._grouped(asked, codes[: len(rows)])
        self.measured = known["value"].to_numpy(dtype=float)
        self.given = self._grouped(given, codes[len(rows) :])[0]

        usable = np.isin(self.given.group, self.points.group) & ~self._incomplete(self.given)
        if "exposure_days" in self.basis.axes:
            usable &= (known["exposure_days"] != 0).to_numpy()
        self.bounded = usable & known["qualifier"].isin(["<", ">"]).to_numpy()
        self.exact = np.flatnonzero(usable & ~self.bounded)
        self.results = self._results(np.isin(self.evidence.source, codes[: len(rows)]))

    def _grouped(self, encoded: Encoded, source: Integers) -> tuple[Points, Findings]:
        """Rows under a condition that the records lack are calibrated only by their like."""
        lacking = self.evidence.unsupported(encoded.values)
        for rows in lacking.values():
            source = 2 * source + rows
        return self.surface.points(encoded, source), lacking

    def _incomplete(self, points: Points) -> Flags:
        required = self.basis.positions(self.basis.priors["required"])
        return points.missing[:, required].sum(axis=1) > 0

    def _results(self, stored: Flags) -> Results:
        """Gather the new results, then the stored records of the same sources."""
        evidence, new = self.evidence, self.given[self.exact]
        encoded = Encoded(*(getattr(evidence.encoded, f.name)[stored] for f in fields(Encoded)))
        old, values = self._grouped(encoded, evidence.source[stored])[0], evidence.measured[stored]
        measured = self.measured[self.exact]

        def identity(points: Points, value: Floats) -> Floats:
            axes = points.values[:, self.basis.positions(self.basis.axes)].round(2)
            return (points.group * math.e + np.log1p(value) + axes.sum(axis=1) * math.pi).round(6)

        # A result that is both in the file and on record counts once.
        twins = identity(new, measured), identity(old, values)
        kept = ~np.isin(twins[1], twins[0]) & np.isin(old.group, self.points.group)
        points = Points(*(np.concatenate([getattr(new, f.name), getattr(old, f.name)[kept]])
                          for f in fields(Points)))  # fmt: skip
        sd, n = (
            self.known[name].to_numpy(float, na_value=np.nan)[self.exact] for name in ("sd", "n")
        )
        target = self.basis.transform(np.concatenate([measured, values[kept]]))
        reported = np.pad(np.nan_to_num(sd**2 / np.fmax(n, 1)), (0, kept.sum()))
        fitted = np.concatenate([np.isin(*twins), np.ones(kept.sum(), dtype=bool)])
        return Results(points, target, reported / np.exp(2 * target), fitted)

    def answers(self) -> dict[str, Any]:
        """Return the columns that depend on the material's model."""
        basis, points, count = self.basis, self.points, len(self.rows)
        mean, variance, surprise = estimate(self.surface, points, self.results)
        sd, value = np.sqrt(variance), basis.restore(mean)
        low, high = basis.restore(mean - Z_90 * sd), basis.restore(mean + Z_90 * sd)
        ln_sd = sd * np.exp(mean) / value
        numbers = np.array([value, low, high, ln_sd])
        if "exposure_days" in basis.priors["required"]:
            numbers[:, (self.rows["exposure_days"] == 0).to_numpy()] = 0

        calibrated = np.isin(points.group, self.results.points.group)
        refused = {text: rows & ~calibrated for text, rows in self.lacking.items()}
        for name in basis.priors["required"]:
            refused[f"give {name}"] = points.missing[:, basis.names.index(name)]
        blank = np.any([np.zeros(count, dtype=bool), *refused.values()], axis=0)
        numbers[:, blank] = np.nan

        conflict, disputed = self._conflicts(surprise[: len(self.exact)])
        assumed, outside = self.evidence.reach(points, calibrated)
        quantity = QUANTITIES[self.model.property_name]
        least, most = quantity.plausible
        implausible = (numbers[0] < least) | (numbers[0] > most)
        outside[f"the prediction (plausible: {least:g} to {most:,g})"] = implausible
        strange = points.unrecognised & ~np.isin(points.cement, self.evidence.encoded.cement)
        outside["cement type (not recognised, and taken as Portland)"] = strange & ~calibrated
        sections = {
            "outside the data: ": outside,
            "effect assumed: ": assumed,
            "not given: ": self.evidence.not_given(self.surface, points, calibrated),
            "": self._remarks(calibrated, disputed, strange),
        }
        reasons = worded(sections, count)
        reasons[blank] = worded({"no number: ": refused}, count)[blank]
        return dict(zip(("value", "low", "high", "ln_sd"), numbers, strict=True)) | {
            "outside": np.any([blank, *outside.values(), *self.lacking.values()], axis=0),
            "assumed": np.any([np.zeros(count, dtype=bool), *assumed.values()], axis=0) & ~blank,
            "reasons": reasons,
            "support": self.evidence.support(points) * ~(blank | strange),
            "calibrated_on": self._calibrated_on(),
            "conflict": conflict,
            "specimen": self._specimens(),
        }

    def _remarks(self, calibrated: Flags, disputed: Flags, strange: Flags) -> Findings:
        points, names, about = self.points, self.basis.names, self.model.about
        everywhere = np.ones(len(points), dtype=bool)
        remarks = {
            "cement type not recognised, and taken as Portland": strange & calibrated,
            "results of this source conflict": disputed,
            "the treatment is ignored: this is for untreated specimens": treated(self.rows),
            "the records are of one study": everywhere & (about["studies"] == 1) & ~calibrated,
        }
        if "air_pct" not in names:
            air = self.rows["air_pct"].to_numpy(float, na_value=np.nan)
            remarks["the high air content is ignored: the records do not show it"] = air > 7
        if "other_region" in names:
            other = points.values[:, names.index("other_region")] > 0
            remarks["range widened, as the cement is not of the records' Chinese types"] = (
                other & ~calibrated
            )
        if "exposure_days" not in names and about["undated"]:
            remarks["most records state no age, and are taken as 28 d"] = everywhere
        return remarks

    def _specimens(self) -> np.ndarray | None:
        if "cube" not in self.basis.names:
            return None
        cube = self.points.values[:, self.basis.names.index("cube")] > 0
        return np.where(cube, "cube", "cylinder")

    @cached_property
    def _ages(self) -> list[str]:
        """When each result was measured, in words."""
        days = self.known["exposure_days" if "exposure_days" in self.basis.axes else "age_days"]
        return [f" at {day:g} d" if day == day else "" for day in days.astype(float)]

    def _calibrated_on(self) -> np.ndarray:
        members: dict[int, list[str]] = {}
        mixes = self.known["mix"].to_numpy(dtype=object, na_value="a result")
        mixes = np.where(pd.isna(source_of(self.known)), "its own result", mixes)
        groups = self.results.points.group.tolist()
        for group, result in zip(groups, self.exact, strict=False):
            members.setdefault(group, []).append(f"{mixes[result]}{self._ages[result]}")
        for names in members.values():
            names[3:] = [f"{len(names) - 3} more"] if len(names) > 4 else names[3:]
        for group, stored in Counter(groups[len(self.exact) :]).items():
            members.setdefault(group, []).append(f"{stored} stored record{'s' * (stored > 1)}")
        texts = {group: ", ".join(names) for group, names in members.items()}
        return pd.Series(self.points.group).map(texts).to_numpy(dtype=object, na_value="")

    def _conflicts(self, surprise: Floats) -> tuple[np.ndarray, Flags]:
        """Word the results that disagree, on their own mix's rows, and mark their groups."""
        odd = np.zeros(len(self.known))
        odd[self.exact] = surprise
        if self.bounded.any():
            mean, variance, _ = estimate(self.surface, self.given[self.bounded], self.results)
            z = (self.basis.transform(self.measured[self.bounded]) - mean) / np.sqrt(variance)
            below = (self.known["qualifier"] == "<").to_numpy()[self.bounded]
            odd[self.bounded] = np.where(below, np.minimum(z, 0), np.maximum(z, 0))
        count, unit = len(self.rows), QUANTITIES[self.model.property_name].unit
        texts, disputed = np.full(count, "", dtype=object), np.zeros(count, dtype=bool)
        for i in np.flatnonzero(np.abs(odd) > _CONFLICT):
            group, bound = self.given.group[i], self.bounded[i]
            others = (self.results.points.group == group).sum() > (not bound)
            text = (
                f"the measured {self.known['qualifier'].iloc[i] if bound else ''}"
                f"{self.measured[i]:g}{f' {unit}' if unit[0].isalpha() else ''}"
                f"{self._ages[i]} is "
                f"{'higher' if odd[i] > 0 else 'lower'} than the model"
                f"{' and the other results allow' if others else ' expects'}"
            )
            own = self.mix[:count] == self.mix[count + i]
            texts[own] = [f"{before}, and {text}" if before else text for before in texts[own]]
            disputed |= (self.points.group == group) & others & ~bound
        return texts, disputed

    def next_tests(self) -> list[tuple[float, NextTest]]:
        """Return the best test of each of the largest sources, with the narrowing in all."""
        count, points, options = len(self.rows), self.points, []
        lacking = np.any([self._incomplete(points), *self.lacking.values()], axis=0)
        open_ = self.sourced & ~lacking
        untested = ~np.isin(self.mix[:count], self.mix[count + self.exact])
        for group in pd.Series(points.group[open_ & untested]).value_counts().index[:20]:
            rows = np.flatnonzero(open_ & (points.group == group))
            rows = rows[:: -(-len(rows) // _CANDIDATES)]
            results = self.results[np.flatnonzero(self.results.points.group == group)]
            found = most_telling(
                self.surface, points[rows], results, self.mix[rows], untested[rows]
            )
            if found:
                row = self.rows.iloc[rows[found[0]]]
                advice = NextTest(str(row["mix"]), str(row["source"]), found[1])
                options.append((found[1] * (len(rows) - 1), advice))
        return options


def treated(rows: pd.DataFrame) -> Flags:
    """Tell which rows are of treated specimens."""
    return (rows["treatment"].notna() & (rows["treatment"] != "")).to_numpy(dtype=bool)


def _with_specimen(rows: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """A row that names no specimen shape takes that of the results that calibrate it."""
    shaped = known[known["specimen"].notna()]
    if shaped.empty:
        return rows

    def owner(frame: pd.DataFrame) -> pd.Series:
        return frame["source"].astype(object).fillna("\0" + frame["mix"].astype(str))

    shapes = shaped["specimen"].groupby(owner(shaped)).first()
    return rows.assign(specimen=rows["specimen"].astype(object).fillna(owner(rows).map(shapes)))


def _mix_numbers(
    rows: pd.DataFrame, known: pd.DataFrame, asked: Encoded, given: Encoded, w_b: int
) -> Integers:
    """Number the mixes of rows, then results: one name and composition within one source."""
    names = [frame["mix"].astype(object).mask(frame["named"].eq(False)) for frame in (rows, known)]
    both = pd.concat(names).to_frame()
    both["source"] = np.concatenate([source_of(rows), source_of(known)])
    both["recipe"] = np.concatenate([asked.recipe, given.recipe])
    both["w_b"] = np.concatenate([asked.values[:, w_b], given.values[:, w_b]])
    return both.groupby(list(both), dropna=False, sort=False).ngroup().to_numpy()
