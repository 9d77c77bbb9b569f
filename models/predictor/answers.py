"""Answering rows of one material: which results calibrate them, their numbers, and the reasons."""

from collections import Counter, defaultdict
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from ...kb.arrays import (
    NO_TEXT,
    Floats,
    Integers,
    Mask,
    Objects,
    floats,
    group_numbers,
    is_filled,
    texts,
)
from ...kb.mix.conditions import age_at_test, specimen_shapes, treated
from ...kb.mix.mixes import mix_numbers
from ...kb.scales import Z_90, scale_of
from ...kb.text import folded
from ...kb.vocabulary import QUANTITIES
from ..predictions import Predictions
from ..reasons import Reason, ReasonRows, any_reason, reasons_by_row, repeated
from .calibration import Results, best_next_test, estimate
from .evidence import Evidence
from .inputs import Encoded, encode, source_of
from .odd_results import CONFLICT
from .surface import Surface
from .trend import Points

#: So many of a mix's conflicting results are named, the furthest off, and the rest counted.
_NAMED = 4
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


class Answers:
    """Rows and the `known` results, sorted into the groups that calibrate together.

    A group is a source, or a mix that has none. `about` is that of the `Model`.
    """

    def __init__(
        self,
        property_name: str,
        surface: Surface,
        evidence: Evidence,
        about: dict[str, Any],
        rows: pd.DataFrame,
        known: pd.DataFrame,
    ) -> None:
        self.quantity, self.about = QUANTITIES[property_name], about
        self.surface, self.evidence, self.trend = surface, evidence, surface.trend
        self.rows, self.known, count = rows, known, len(rows)
        # Sources are numbered as in the model, new ones after those, and lone mixes after all.
        stored = np.array([folded(name) or "\0" for name in about["sources"]], dtype=object)
        source, sources = pd.factorize(np.concatenate([stored, source_of(rows), source_of(known)]))
        source = source[len(stored) :]
        self.sourced = source[:count] >= 0
        #: The number of the mix of each row, and then of each result.
        self.mix = np.arange(count)
        if len(known) or self.sourced.any():
            self.mix = mix_numbers(rows, known)
        group = np.where(source < 0, len(sources) + self.mix, source)
        self.result_sourced = source[count:] >= 0

        rows = _with_shape(rows, group[:count], known, group[count:])
        self.points, self.lacking = self._grouped(encode(rows, self.trend.names), group[:count])
        self.given = self._grouped(encode(known, self.trend.names), group[count:])[0]
        self.measured = floats(known, "value")
        usable = np.isin(self.given.group, self.points.group) & ~self._incomplete(self.given)
        timed = "exposure_days" in self.trend.axes
        if timed:
            usable &= floats(known, "exposure_days") != 0
        self.days = floats(known, "exposure_days" if timed else "age_days")
        self.qualifier = texts(known, "qualifier")
        self.bounded = usable & ((self.qualifier == "<") | (self.qualifier == ">"))
        self.exact = np.flatnonzero(usable & ~self.bounded)
        self.results = self._results(np.isin(evidence.source, group[:count]))

    def _grouped(self, encoded: Encoded, group: Integers) -> tuple[Points, ReasonRows]:
        """Rows under a condition that the records lack are calibrated only by their like."""
        lacking = self.evidence.unsupported(encoded.values)
        for rows in lacking.values():
            group = 2 * group + rows
        return self.surface.points(encoded, group), lacking

    def _missing(self, points: Points, name: str) -> Mask:
        return points.missing[:, self.trend.names.index(name)]

    def _incomplete(self, points: Points) -> Mask:
        return points.missing[:, self.trend.positions(self.trend.priors["required"])].sum(1) > 0

    def _results(self, stored: Mask) -> Results:
        """Gather the new results, then the stored records of the same sources."""
        evidence, new, measured = self.evidence, self.given[self.exact], self.measured[self.exact]
        encoded = Encoded(*(getattr(evidence.encoded, f.name)[stored] for f in fields(Encoded)))
        old, values = self._grouped(encoded, evidence.source[stored])[0], evidence.measured[stored]

        # A result that is both in the file and on record counts once.
        both = new.followed_by(old)
        axes = both.values[:, self.trend.positions(self.trend.axes)].round(2)
        tests = group_numbers(both.group, np.append(measured, values).round(6), *axes.T)
        new_tests, old_tests = np.split(tests, [len(new)])
        on_record, kept = np.isin(new_tests, old_tests), ~np.isin(old_tests, new_tests)
        kept &= np.isin(old.group, self.points.group)

        sd, n = (floats(self.known, name)[self.exact] for name in ("sd", "n"))
        target = self.trend.transform(np.concatenate([measured, values[kept]]))
        reported = np.pad(np.nan_to_num(sd**2 / np.fmax(n, 1)), (0, kept.sum()))
        fitted = np.pad(on_record, (0, kept.sum()), constant_values=True)
        sourced = np.pad(self.result_sourced[self.exact], (0, kept.sum()), constant_values=True)
        variance = reported / np.exp(2 * target)
        return Results(new.followed_by(old[kept]), target, variance, fitted, sourced)

    def predictions(self) -> Predictions:
        """Return the rows' numbers, with their reasons."""
        trend, points, count = self.trend, self.points, len(self.rows)
        mean, variance, z_scores = estimate(self.surface, points, self.results)
        sd, value = np.sqrt(variance), trend.restore(mean)
        low, high = trend.restore(mean - Z_90 * sd), trend.restore(mean + Z_90 * sd)
        numbers = np.array([value, low, high, sd * np.exp(mean) / value])
        if "exposure_days" in trend.priors["required"]:
            numbers[:, floats(self.rows, "exposure_days") == 0] = 0

        calibrated = np.isin(points.group, self.results.points.group)
        no_w_b = self._missing(points, "w_b")
        refused = {reason: rows & ~calibrated for reason, rows in self.lacking.items()}
        refused[Reason("give_w_b")] = no_w_b
        for name in trend.priors["required"]:
            refused[Reason("give", name=name)] = self._missing(points, name)
        blank = any_reason(refused, count)
        numbers[:, blank] = np.nan
        value, low, high, ln_sd = numbers

        conflicts, disputed = self._conflicts(z_scores[: len(self.exact)])
        assumed, beyond = self.evidence.reach(points, calibrated)
        least, most = self.quantity.plausible
        beyond[Reason("implausible", low=least, high=most)] = (value < least) | (value > most)
        strange = points.unrecognised & ~np.isin(points.cement, self.evidence.encoded.cement)
        beyond[Reason("unknown_cement")] = strange & ~calibrated
        sections = {
            "outside": beyond,
            "assumed": assumed,
            "not_given": self.evidence.not_given(self.surface, points, calibrated),
            None: self._remarks(calibrated, disputed, strange)
            | self.evidence.of_place(points, calibrated),
        }
        reasons = reasons_by_row(sections, count)
        reasons[blank] = reasons_by_row({"no_number": refused}, count)[blank]
        outside = blank | any_reason(beyond | self.lacking, count)

        found = replace(
            Predictions.blank(count),
            value=value,
            low=low,
            high=high,
            ln_sd=ln_sd,
            age_days=age_at_test(floats(self.rows, "age_days")),
            outside=outside,
            assumed=any_reason(assumed, count) & ~blank,
            no_w_b=no_w_b,
            support=np.where(blank | strange, 0, self.evidence.support(points)),
            reasons=reasons,
            calibrated_on=np.where(blank, NO_TEXT, self._calibrated_on()),
            conflicts=conflicts,
        )
        if scale := scale_of(self.quantity.name):
            found.class_name[~outside] = scale.classify(value[~outside])
            found.class_chance[~outside] = scale.chance(value[~outside], ln_sd[~outside])
        if "cube" in trend.names:
            cube = points.values[:, trend.names.index("cube")] > 0
            found.specimen[~blank] = np.where(cube, "cube", "cylinder")[~blank]
        return found

    def _remarks(self, calibrated: Mask, disputed: Mask, strange: Mask) -> ReasonRows:
        names = self.trend.names
        remarks = {
            "taken_as_portland": strange & calibrated,
            "source_conflicts": disputed,
            "treatment_ignored": treated(self.rows),
        }
        if self.about["studies"] == 1:
            remarks["one_study"] = ~calibrated
        if "air_pct" not in names:
            remarks["air_ignored"] = floats(self.rows, "air_pct") > 7
        if "other_region" in names:
            other = self.points.values[:, names.index("other_region")] > 0
            remarks["other_region"] = other & ~calibrated
        if "ungraded" in names:
            remarks["ungraded"] = (self.points.values[:, names.index("ungraded")] > 0) & ~calibrated
        if "outdoors" in names:
            outdoors = self.points.values[:, names.index("outdoors")] > 0
            remarks["curing_ignored"] = outdoors & (floats(self.rows, "age_days") < 7)
        if "exposure_days" not in names and self.about["undated"]:
            remarks["undated_records"] = np.ones(len(self.rows), dtype=bool)
        return {Reason(code): rows for code, rows in remarks.items()}

    def _day_of(self, result: int) -> float | None:
        return None if np.isnan(self.days[result]) else float(self.days[result])

    def _calibrated_on(self) -> Objects:
        """List each group's first few results. One with no source is its mix's own, and unnamed."""
        names = texts(self.known, "mix")
        names = np.where(is_filled(names), names, "a result")
        names = np.where(is_filled(source_of(self.known)), names, NO_TEXT)
        groups = self.results.points.group.tolist()
        new, stored = defaultdict(list), Counter(groups[len(self.exact) :])
        for group, result in zip(groups, self.exact.tolist(), strict=False):
            new[group].append(result)

        def listed(group: int) -> Reason:
            shown = new[group][: 3 if len(new[group]) > 4 else 4]
            results = tuple((names[result], self._day_of(result)) for result in shown)
            more = len(new[group]) - len(shown)
            return Reason("calibrated_on", results=results, more=more, stored=stored[group])

        reasons = {group: listed(group) for group in set(groups)}
        return np.array([reasons.get(group) for group in self.points.group.tolist()], dtype=object)

    def _conflicts(self, z_of_exact: Floats) -> tuple[Objects, Mask]:
        """Name the results that disagree, on their own mix's rows, and mark their groups."""
        z_scores = np.zeros(len(self.known))
        z_scores[self.exact] = z_of_exact
        if self.bounded.any():
            mean, variance, _ = estimate(self.surface, self.given[self.bounded], self.results)
            z = (self.trend.transform(self.measured[self.bounded]) - mean) / np.sqrt(variance)
            below = self.qualifier[self.bounded] == "<"
            z_scores[self.bounded] = np.where(below, np.minimum(z, 0), np.maximum(z, 0))

        count, sizes = len(self.rows), Counter(self.results.points.group.tolist())
        by_mix, disputed = defaultdict(list), []
        for result in np.flatnonzero(np.abs(z_scores) > CONFLICT).tolist():
            group, bounded = self.given.group[result], self.bounded[result]
            others = sizes[group] > (0 if bounded else 1)
            conflict = Reason(
                "conflict",
                bound=self.qualifier[result] if bounded else "",
                value=float(self.measured[result]),
                unit=self.quantity.unit,
                days=self._day_of(result),
                higher=bool(z_scores[result] > 0),
                others=others,
            )
            by_mix[self.mix[count + result]].append((abs(z_scores[result]), conflict))
            if others and not bounded:
                disputed.append(group)
        of_mix = repeated((), self.mix.max() + 1)
        for mix, own in by_mix.items():
            named = [conflict for _, conflict in sorted(own, key=lambda pair: -pair[0])[:_NAMED]]
            if len(own) > _NAMED:
                named.append(Reason("more_conflicts", count=len(own) - _NAMED))
            of_mix[mix] = tuple(named)
        return of_mix[self.mix[:count]], np.isin(self.points.group, disputed)

    def next_tests(self) -> list[tuple[float, NextTest]]:
        """Return the best test of each of the largest sources, with the narrowing in all."""
        count, points, options = len(self.rows), self.points, []
        answered = ~self._incomplete(points) & ~self._missing(points, "w_b")
        answered &= self.sourced & ~any_reason(self.lacking, count)
        untested = ~np.isin(self.mix[:count], self.mix[count + self.exact])
        for group in pd.Series(points.group[answered & untested]).value_counts().index[:20]:
            rows = np.flatnonzero(answered & (points.group == group))
            rows = rows[:: int(np.ceil(len(rows) / _CANDIDATES))]
            results = self.results[np.flatnonzero(self.results.points.group == group)]
            found = best_next_test(
                self.surface, points[rows], results, self.mix[rows], untested[rows]
            )
            if found:
                best, narrowing = found
                row = self.rows.iloc[rows[best]]
                advice = NextTest(str(row.get("mix")), str(row["source"]), narrowing)
                options.append((narrowing * (len(rows) - 1), advice))
        return options


def _with_shape(
    rows: pd.DataFrame, group: Integers, known: pd.DataFrame, known_group: Integers
) -> pd.DataFrame:
    """A row that names no specimen is of cubes if most of the results that calibrate it are."""
    shapes = specimen_shapes(known)
    stated = is_filled(shapes)
    if not stated.any():
        return rows
    share = pd.Series(shapes[stated] == "cube").groupby(known_group[stated]).mean()
    cubes = np.isin(group, share.index[share > 0.5]) & ~is_filled(specimen_shapes(rows))
    return rows.assign(specimen=np.where(cubes, "cube", texts(rows, "specimen")))
