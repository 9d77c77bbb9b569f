"""Putting rows and measured results to a model, and wording what comes back."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...kb.scales import scale_of
from ...kb.vocabulary import QUANTITIES
from .basis import Points
from .calibration import Results, estimate, most_telling
from .evidence import Findings, worded
from .inputs import Encoded, Flags, Floats, Integers, complete, encode, material_of, source_of

if TYPE_CHECKING:
    from .model import Model

Z_90 = 1.6448536269514722
#: A result this many standard deviations from what all else predicts is pointed out.
_CONFLICT = 2.4
_BATCH = 20_000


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


class Question:
    """Some rows, and the measured results that bear on them."""

    def __init__(self, model: Model, rows: pd.DataFrame, known: pd.DataFrame | None) -> None:
        self.model, self.basis, self.rows = model, model.basis, complete(rows)
        known = complete(rows.iloc[:0] if known is None else known)
        known = known.reindex(
            columns=list(dict.fromkeys([*known, "value", "qualifier", "sd", "n"]))
        )
        self.known = known[known["value"].notna() & ~_treated(known)]

    def _cases(self) -> list[tuple[Integers, _Case]]:
        materials, of_known = material_of(self.rows), material_of(self.known)
        cases = []
        for name in self.model.parts:
            own = np.flatnonzero(materials == name)
            for start in range(0, len(own), _BATCH):
                batch = own[start : start + _BATCH]
                case = _Case(self.model, name, self.rows.iloc[batch], self.known[of_known == name])
                cases.append((batch, case))
        return cases

    def answers(self) -> pd.DataFrame:
        """Return the frame that `Model.predict` describes."""
        count, materials = len(self.rows), material_of(self.rows)
        blank = {"value": np.nan, "low": np.nan, "high": np.nan, "ln_sd": np.nan, "outside": True}
        blank |= {"assumed": False, "support": 0}
        columns: dict[str, Any] = {name: np.full(count, value) for name, value in blank.items()}
        texts = ("reasons", "calibrated_on", "conflict")
        columns |= {name: np.full(count, "", dtype=object) for name in texts}
        columns["specimen"] = np.full(count, None)
        for name in set(materials) - set(self.model.parts):
            columns["reasons"][materials == name] = (
                f"no number: too few records of {name}, which is kept apart from other "
                "materials, so add some with 'mixlife add'"
            )
        for positions, case in self._cases():
            for name, values in case.answers().items():
                columns[name][positions] = values
        columns["basis"] = _basis(columns)
        head = {name: columns.pop(name) for name in ("value", "low", "high", "ln_sd")}
        age = {"age_days": self.rows["age_days"].astype(float).fillna(28.0)}
        classes = _classes(self.model.property_name, head["value"], head["ln_sd"])
        return pd.DataFrame({"mix": self.rows["mix"], **head, **age, **classes, **columns})

    def next_test(self) -> NextTest | None:
        """Return what `Model.next_test` describes."""
        options = [option for _, case in self._cases() for option in case.next_tests()]
        return max(options, key=lambda option: option[0])[1] if options else None


class _Case:
    """The rows and results of one material, sorted into the groups that calibrate together."""

    def __init__(self, model: Model, material: str, rows: pd.DataFrame, known: pd.DataFrame):
        self.model, self.basis = model, model.basis
        self.surface, self.evidence = model.parts[material]
        self.rows, self.known = rows, known = _with_specimen(rows, known), known
        asked, given = (encode(frame, self.basis.names) for frame in (rows, known))

        # Sources are numbered as in the model, new ones after those, and lone mixes after all.
        stored = np.array([name or "\0" for name in model.about["sources"]], dtype=object)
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
        return points.missing[:, self.basis.positions(self.basis.priors["required"])].any(axis=1)

    def _results(self, stored: Flags) -> Results:
        """Gather the new results, then the stored records of the same sources."""
        evidence, new = self.evidence, self.given[self.exact]
        encoded = Encoded(*(getattr(evidence.encoded, f.name)[stored] for f in fields(Encoded)))
        old, values = self._grouped(encoded, evidence.source[stored])[0], evidence.measured[stored]
        measured = self.measured[self.exact]

        def identity(points: Points, value: Floats) -> Floats:
            axes = points.values[:, self.basis.positions(self.basis.axes)].round(2)
            return (points.group * np.e + np.log1p(value) + axes.sum(axis=1) * np.pi).round(6)

        # A result that is both in the file and on record counts once.
        twins = identity(new, measured), identity(old, values)
        kept = ~np.isin(twins[1], twins[0]) & np.isin(old.group, self.points.group)
        points = Points(*(np.concatenate([getattr(new, f.name), getattr(old, f.name)[kept]])
                          for f in fields(Points)))  # fmt: skip
        sd, n = (
            self.known[name].to_numpy(float, na_value=np.nan)[self.exact] for name in ("sd", "n")
        )
        target = self.basis.transform(np.concatenate([measured, values[kept]]))
        variance = np.pad(np.nan_to_num(sd**2 / np.fmax(n, 1)), (0, kept.sum())) / np.exp(
            2 * target
        )
        fitted = np.concatenate([np.isin(*twins), np.ones(kept.sum(), dtype=bool)])
        return Results(points, target, variance, fitted)

    def answers(self) -> dict[str, Any]:
        basis, points, count = self.basis, self.points, len(self.rows)
        mean, variance, surprise = estimate(self.surface, points, self.results)
        sd, value = np.sqrt(variance), basis.restore(mean)
        low, high = basis.restore(mean - Z_90 * sd), basis.restore(mean + Z_90 * sd)
        ln_sd = sd * (value + basis.shift) / np.maximum(value, 0.1 * basis.shift + 1e-12)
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
        assumed, outside = self.evidence.reach(points)
        sections = {
            "outside the data: ": outside,
            "effect assumed: ": assumed,
            "not given: ": self.evidence.not_given(self.surface, points),
            "": self._remarks(calibrated, disputed),
        }
        reasons = worded(sections, count)
        reasons[blank] = worded({"no number: ": refused}, count)[blank]
        return dict(zip(("value", "low", "high", "ln_sd"), numbers, strict=True)) | {
            "outside": np.any([blank, *outside.values(), *self.lacking.values()], axis=0),
            "assumed": np.any(list(assumed.values()), axis=0) & ~blank,
            "reasons": reasons,
            "support": self.evidence.support(points) * ~blank,
            "calibrated_on": self._calibrated_on(),
            "conflict": conflict,
            "specimen": self._specimens(),
        }

    def _remarks(self, calibrated: Flags, disputed: Flags) -> Findings:
        points, names, about = self.points, self.basis.names, self.model.about
        everywhere = np.ones(len(points), dtype=bool)
        remarks = {
            "cement type not recognised, and taken as Portland": points.unrecognised,
            "results of this source conflict": disputed,
            "the treatment is ignored: this is for untreated specimens": _treated(self.rows),
            "the records are of one study": everywhere & (about["studies"] == 1) & ~calibrated,
        }
        if "other_region" in names:
            other = points.values[:, names.index("other_region")] > 0
            remarks["cement not of a Chinese type, as the records' are"] = other & ~calibrated
        if "exposure_days" not in names and about["undated"]:
            remarks["most records state no age, and are taken as 28 d"] = everywhere
        return remarks

    def _specimens(self) -> np.ndarray | None:
        if "cube" not in self.basis.names:
            return None
        cube = self.points.values[:, self.basis.names.index("cube")] > 0
        return np.where(cube, "cube", "cylinder")

    def _named(self, result: int) -> str:
        row = self.known.iloc[result]
        days = row["exposure_days"] if "exposure_days" in self.basis.axes else row["age_days"]
        return f"{row['mix']} at {days:g} d" if pd.notna(days) else str(row["mix"])

    def _calibrated_on(self) -> np.ndarray:
        groups, texts = self.results.points.group, {}
        order = np.argsort(groups, kind="stable")
        for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            new, stored = members[members < len(self.exact)], (members >= len(self.exact)).sum()
            parts = [self._named(i) for i in self.exact[new[:3]]]
            parts += [f"{len(new) - 3} more"] * (len(new) > 3)
            parts += [f"{stored} stored record{'s' * int(stored > 1)}"] * int(stored > 0)
            texts |= {groups[i]: ", ".join(parts) for i in members[:1]}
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
                f"{self._named(i)}: {self.known['qualifier'].iloc[i] if bound else ''}"
                f"{self.measured[i]:g}{f' {unit}' if unit[0].isalpha() else ''} is "
                f"{'higher' if odd[i] > 0 else 'lower'} than the model"
                f"{' and the other results allow' if others else ' expects'}"
            )
            own = self.mix[:count] == self.mix[count + i]
            texts[own] = [f"{before}; {text}" if before else text for before in texts[own]]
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
            rows = rows[:: -(-len(rows) // 300)]
            results = self.results[np.flatnonzero(self.results.points.group == group)]
            found = most_telling(
                self.surface, points[rows], results, self.mix[rows], untested[rows]
            )
            if found:
                row = self.rows.iloc[rows[found[0]]]
                advice = NextTest(str(row["mix"]), str(row["source"]), found[1])
                options.append((found[1] * (len(rows) - 1), advice))
        return options


def _treated(rows: pd.DataFrame) -> Flags:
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
    both = pd.concat([frame[["mix"]].astype(object) for frame in (rows, known)])
    both["source"] = np.concatenate([source_of(rows), source_of(known)])
    both["recipe"] = np.concatenate([asked.recipe, given.recipe])
    both["w_b"] = np.concatenate([asked.values[:, w_b], given.values[:, w_b]])
    return both.groupby(list(both), dropna=False, sort=False).ngroup().to_numpy()


def _classes(property_name: str, value: Floats, ln_sd: Floats) -> dict[str, Any]:
    scale = scale_of(property_name)
    if scale is None:
        return {"class": np.full(len(value), None), "class_chance": np.full(len(value), np.nan)}
    return {"class": scale.classify(value), "class_chance": scale.chance(value, ln_sd)}


def _basis(columns: dict[str, Any]) -> np.ndarray:
    """Say in two or three words what each answer rests on."""
    counts, member = np.unique(columns["support"], return_inverse=True)
    words = [f"{n:,} record{'s' * int(n > 1)}" if n else "no close record" for n in counts]
    basis = np.array(words, dtype=object)[member]
    basis[columns["assumed"]] = "assumed effect"
    basis[columns["calibrated_on"] != ""] = "calibrated"
    basis[columns["outside"]] = "outside the data"
    return basis
