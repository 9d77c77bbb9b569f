"""Trial mixes of the lowest embodied carbon for a requirement, inside the range of the records."""

from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any, cast

import numpy as np
import pandas as pd

from ..kb import training_records
from ..kb.cements import parse_cement
from ..kb.checks import check_choice
from ..kb.messages import MixlifeError, argument, notify
from ..kb.mix.composition import binder_shares
from ..kb.paths import PathLike
from ..kb.vocabulary import ADDITIONS, BINDERS
from .life import Project
from .predictor.evidence import ENOUGH, covered_range
from .screening import Screening, screen
from .screening.table import in_words
from .verdicts.findings import Decision, Verdict, material_name
from .verdicts.judging import Verdicts, assumptions
from .verdicts.limits import has_limits, least_beside_fume
from .verdicts.requirements import class_chances, strength_chances
from .wording import sentence, word

_MOST_MIXES = 6
_WATER_STEPS = (0, 10, 20, 30)
#: Tried too, without additions, unless the project names its cement: EN 206 counts them whole.
_BLENDS = ("CEM II/B-V 42.5 N", "CEM III/A 42.5 N", "CEM III/B 42.5 N")
_MASSES = (*BINDERS, "water", "superplasticizer", "fine_aggregate", "coarse_aggregate")


@dataclass(frozen=True, repr=False)
class Design:
    """A short list of trial mixes.

    Attributes
    ----------
    recipes : DataFrame
        One cubic metre of each, by rising carbon, in the columns that `screen` reads.
    mixes : DataFrame
        The same rows with ``trade_off``, ``co2_kg_m3``, the predicted 28-day ``dnssm`` and
        ``strength``, ``class_chance``, ``strength_chance``, ``pf``, ``beta`` and the verdict.
    tried, promising : int
        How many candidates lay inside the records, and how many of those were promising.
    limits : DataFrame
        What holds the carbon up: each ``requirement``, the number of ``candidates`` that meet it,
        and ``co2_without``, the lowest carbon of those that meet all of the others.
    calibrated_on : dict
        For "dnssm" and "strength", the source's records that calibrate it; "" if none do.
    assumptions : DataFrame
        Each assumption with its value and its source.
    """

    recipes: pd.DataFrame
    mixes: pd.DataFrame
    tried: int
    promising: int
    limits: pd.DataFrame
    calibrated_on: dict[str, str]
    assumptions: pd.DataFrame

    def __repr__(self) -> str:
        return self._summary().to_string()

    def _repr_html_(self) -> str:
        return self._summary().to_html()

    def _summary(self) -> pd.DataFrame:
        predicted = self.mixes[["dnssm", "strength"]].add_prefix("predicted_")
        table = self.recipes.join([predicted, self.mixes[["co2_kg_m3", "trade_off"]]])
        return table.round(2).set_index("mix").T


def design(
    project: Project | PathLike | None = None,
    *,
    without: str | tuple[str, ...] = (),
    source: str | None = None,
    db: PathLike | None = None,
    **requirement: Any,
) -> Design:
    """Find the lowest-carbon trial mixes that `screen` calls promising for a project.

    Candidates have up to two additions, and are judged exactly as they are printed. A class and
    a strength are each met with the project's ``probability``. Where the project names no
    strength, that of EN 206 Table F.1 applies. Workability is not modelled.

    Parameters
    ----------
    project : Project or path, optional
        The requirement. Its settings also give the cement, the least water and the densities.
    without : tuple of str
        Additions that are not to be used, such as "fly_ash".
    source : str, optional
        A source on record whose materials and laboratory will be used. Its results calibrate the
        predictions, and narrower ranges need less binder. The recipes then name it.
    db : path, optional
        The database whose records bound the search and train the predictions.
    **requirement
        `Project`'s own arguments and settings, which override `project`.
    """
    project = Project.read(project, **requirement)
    project = replace(project, strength=project.least_strength)
    if not (project.dnssm_limit or project.strength or project.life_years):
        site = ", ".join(map(argument, ("exposure", "cover_mm", "life_years", "temperature_c")))
        raise MixlifeError(
            f"Say what the mix must do, as {argument('resistance_class', 'very high')} "
            f"{argument('strength', 'C35/45')}, or with {site} and "
            f"{argument('surface_chloride_pct')}."
        )
    if "chloride" in project.mechanisms and not project.dnssm_limit:
        project.require("chloride")
    additions = _additions(project, (without,) if isinstance(without, str) else without)
    records = [training_records(name, db=db) for name in ("dnssm", "strength")]
    recipes = _proportion(_candidates(records, additions, project), project)
    if source is not None:
        recipes.insert(1, "source", _held(source, records))
    least, most = _span(records[1:], "binder_kg_m3")
    most = min(most, project.value("max_binder_kg_m3"))
    recipes = recipes[recipes["binder_kg_m3"].between(least, most)].reset_index(drop=True)
    if recipes.empty:
        raise MixlifeError("No mix with that much water and binder lies inside the records.")
    screening = screen(recipes, project=project, db=db)
    verdicts = cast(Verdicts, screening.verdicts)
    for doubt in project.doubts():  # a CSV of recipes has no room for it
        notify(f"{sentence(word(doubt))}.")
    found = _inside_the_records(screening, verdicts)
    calibrated = {"dnssm": screening.assessment.dnssm, "strength": screening.assessment.strength}
    used = {name: estimate.predicted.calibrated_on for name, estimate in calibrated.items()}
    if source is not None and not any(results[found.index].any() for results in used.values()):
        raise MixlifeError(f"The results of '{source}' cannot calibrate: store their mixes too.")
    met = _requirements_met(found, verdicts)
    good = found[(found["verdict"] == Verdict.PROMISING) & met.all(axis=1)]
    mixes = screening.assessment.mixes
    if good.empty:
        raise MixlifeError(_why_none(found, mixes, verdicts))

    good = good.sort_values("co2_kg_m3", kind="stable")
    trade_offs = _trade_offs(good, mixes.loc[good.index], project)
    chosen = trade_offs.index
    recipes = recipes.loc[chosen].assign(mix=[f"T{n + 1}" for n in range(len(chosen))])
    said = pd.DataFrame([in_words(_for_a_trial(verdicts.decisions[m])) for m in chosen], chosen)
    predicted, judged = good.loc[chosen, :"strength_chance"], good.loc[chosen, "co2_kg_m3":]
    mixes = recipes.join([trade_offs, predicted, said, judged])
    unused = [f"density_{name}" for name in ADDITIONS if f"{name}_kg_m3" not in recipes]
    unused.append("cement_type")  # each recipe names its own
    limits = [
        (name, met[name].sum(), found["co2_kg_m3"][met.drop(columns=name).all(axis=1)].min())
        for name in met
    ]
    return Design(
        recipes.reset_index(drop=True),
        mixes.reset_index(drop=True),
        len(found),
        len(good),
        pd.DataFrame(limits, columns=["requirement", "candidates", "co2_without"]),
        {name: word(results[chosen[0]]) for name, results in used.items()},
        pd.concat([assumptions(project), project.listed(["design"], unused)], ignore_index=True),
    )


def _for_a_trial(decision: Decision) -> Decision:
    """Keep the notes on the site and the ageing exponent. The others ask a supplier for data."""
    kept = ("surface_", "temperature_", "exponents_range", "interpolated_exponent")
    return decision._replace(notes=tuple(n for n in decision.notes if n.code.startswith(kept)))


def _held(source: str, records: list[pd.DataFrame]) -> str:
    """Return the source's key as it is stored, if it has results that can calibrate."""
    for key in pd.concat(frame["source"] for frame in records).unique():
        if key.casefold() == source.casefold():
            return str(key)
    raise MixlifeError(
        f"No source called '{source}' has a Dnssm or a strength that can calibrate. "
        "`mixlife sources` lists them; a treated or flagged result does not count."
    )


def _inside_the_records(screening: Screening, verdicts: Verdicts) -> pd.DataFrame:
    """Return the figures of the candidates that have `ENOUGH` similar records, by position."""
    dnssm, strength = screening.assessment.dnssm, screening.assessment.strength
    project = verdicts.project
    figures = {
        "dnssm": dnssm.value,
        "dnssm_low": dnssm.low,
        "dnssm_high": dnssm.high,
        "class_chance": class_chances(dnssm, project) if project.dnssm_limit else np.nan,
        "strength": strength.value,
        "strength_low": strength.low,
        "strength_high": strength.high,
        "specimen": strength.specimen,
        "strength_chance": strength_chances(strength, project) if project.strength else np.nan,
        "verdict": [decision.verdict for decision in verdicts.decisions],
        "co2_kg_m3": verdicts.co2_kg_m3,
        "pf": verdicts.lives.pf,
        "beta": verdicts.lives.beta,
    }
    inside = ~dnssm.outside & ~strength.outside & (dnssm.predicted.support >= ENOUGH)
    return pd.DataFrame(figures)[inside]


def _requirements_met(found: pd.DataFrame, verdicts: Verdicts) -> pd.DataFrame:
    """Return a column for each requirement that is asked for, saying which candidates meet it."""
    project, counted = verdicts.project, verdicts.counted
    met, needed = pd.DataFrame(index=found.index), project.value("probability")
    if has_limits(project):  # a trial mix should not lean on rounding to meet a limit
        too_wet = counted.w_c > project.value("max_w_c")
        too_lean = counted.cement_kg_m3 < project.value("min_cement_kg_m3")
        too_lean |= counted.without_fume_kg_m3 < least_beside_fume(project)
        met["limits"] = ~(too_wet | too_lean)[found.index]
    if project.dnssm_limit:
        met["class"] = found["class_chance"] >= needed
    if found["beta"].notna().any():
        met["life"] = found["beta"] >= project.value("target_beta")
    if project.strength:
        met["strength"] = found["strength_chance"] >= needed
    return met


def _additions(project: Project, without: tuple[str, ...]) -> list[str]:
    if parse_cement(project.get("cement_type")).family is None:
        raise MixlifeError(
            f"Cannot read the cement '{project.get('cement_type')}'. Write it as CEM I 42.5 N, "
            "CEM II/A-LL 42.5 R, Type I or P·O 42.5."
        )
    refused = [name.strip().lower().replace("-", "_").replace(" ", "_") for name in without]
    for name in refused:
        check_choice("addition", name, ADDITIONS)
    known = [n for n in ADDITIONS if project.confirmed(f"co2_{n}")]
    return [n for n in known if n not in refused and project.get(f"co2_{n}") is not None]


def _span(records: list[pd.DataFrame], column: str) -> tuple[float, float]:
    """Return the range that all sets of records cover, without their few most extreme."""
    known = [frame[column].dropna().to_numpy(float) for frame in records]
    if any(len(values) < ENOUGH for values in known):
        return 0.0, 0.0
    lows, highs = zip(*map(covered_range, known), strict=True)
    return max(lows), min(highs)


def _candidates(
    records: list[pd.DataFrame], additions: list[str], project: Project
) -> pd.DataFrame:
    """Return a grid of w/b, water and binder shares."""
    shares, levels = [binder_shares(frame) for frame in records], {}
    for name in additions:
        most = _span(shares, f"{name}_pct")[1]
        step = 5.0 if most > 20 else 2.5
        levels[name] = np.arange(step, most + 1e-9, step)
    binders = [
        dict(zip(names, amounts, strict=True))
        for count in range(3)
        for names in combinations(levels, count)
        for amounts in product(*(levels[name] for name in names))
        if sum(amounts) <= 80
    ]
    grid = pd.DataFrame([{"cement_type": project.get("cement_type"), **each} for each in binders])
    if "cement_type" not in project.settings:
        blends = [name for name in _BLENDS if set(parse_cement(name).additions) <= set(additions)]
        grid = pd.concat([grid, pd.DataFrame({"cement_type": blends})])
    low, high = _span(records, "w_b")
    ratios = pd.DataFrame({"w_b": np.arange(np.ceil(100 * low), 100 * high) / 100})
    waters = pd.DataFrame({"water": np.add(project.value("min_water_kg_m3"), _WATER_STEPS)})
    return grid.fillna(0).merge(ratios, how="cross").merge(waters, how="cross")


def _proportion(grid: pd.DataFrame, project: Project) -> pd.DataFrame:
    """Turn shares into rounded masses, and fill the cubic metre with aggregate."""
    water = grid["water"].round()
    binder = np.ceil(water / grid["w_b"])
    masses = {name: (binder * grid[name] / 100).round() for name in ADDITIONS if name in grid}
    masses["cement"] = binder - sum(masses.values())
    masses["superplasticizer"] = (binder * project.value("superplasticizer_pct") / 100).round(1)
    air = float(np.fmax(project.value("air_pct"), project.value("min_air_pct")))
    paste = water / 1000 + sum(mass / project.value(f"density_{n}") for n, mass in masses.items())
    for cement in grid["cement_type"].unique():  # the additions inside a blend are lighter
        for name, ends in parse_cement(cement).additions.items():
            if name in ADDITIONS:
                bulk = 1 / project.value(f"density_{name}") - 1 / project.value("density_cement")
                paste += (grid["cement_type"] == cement) * masses["cement"] * sum(ends) / 200 * bulk
    room, sand = 1 - air / 100 - paste, project.value("sand_share")
    for name, share in (("fine_aggregate", sand), ("coarse_aggregate", 1 - sand)):
        masses[name] = (room * share * project.value(f"density_{name}")).round()
    masses["water"] = water
    return pd.DataFrame(
        {
            "mix": [f"candidate {number}" for number in range(len(grid))],
            "cement_type": grid["cement_type"],
            "w_b": (water / binder).round(3),
            "binder_kg_m3": binder,
            **{f"{name}_kg_m3": masses[name] for name in _MASSES if name in masses},
            "air_pct": air,
        }
    )


def _trade_offs(good: pd.DataFrame, mixes: pd.DataFrame, project: Project) -> pd.Series:
    """Pick, from mixes in order of rising carbon, the first of each kind worth a trial."""
    safer, water = (1 + project.value("probability")) / 2, mixes["water_kg_m3"]
    kinds = {
        "the lowest carbon": pd.Series(True, good.index),
        "the lowest with more margin": ~(good["class_chance"] < safer)
        & ~(good["strength_chance"] < safer)
        & ~(good["beta"] < project.value("target_beta") + 0.2),
        "the lowest with more water, easier to place": water
        >= min(water.iloc[0] + 20, water.max()),
        "the lowest with another cement": mixes["cement_type"] != mixes["cement_type"].iloc[0],
    }
    shares = binder_shares(mixes)
    for name in ADDITIONS:
        if shares[f"{name}_pct"].iloc[0]:
            kinds[f"the lowest with no {material_name(name)}"] = shares[f"{name}_pct"] == 0
    kinds["the lowest with no additions"] = shares["cement_pct"] > 99.9
    labels: dict[int, str] = {}
    for label, fits in kinds.items():
        if fits.any():
            labels.setdefault(fits.idxmax(), label)
    chosen = good.index[good.index.isin(list(labels)[:_MOST_MIXES])]
    return pd.Series(chosen.map(labels), chosen, name="trade_off")


def _why_none(found: pd.DataFrame, mixes: pd.DataFrame, verdicts: Verdicts) -> str:
    message = f"No mix inside the records is promising for {verdicts.project.describe()}."
    if found.empty:
        return f"{message} The records hold too few mixes like those that this cement gives."
    # The nearest is the one whose weakest requirement is best met.
    chances = found[["class_chance", "strength_chance"]].assign(life=1 - found["pf"]).min(axis=1)
    failed = found["verdict"] == Verdict.FAILS
    position = found.index[np.lexsort((-chances, failed))[0]]
    best, said = mixes.loc[position], in_words(verdicts.decisions[position])
    parts = [f"{best[f'{n}_pct']:.0f} % {material_name(n)}" for n in ADDITIONS if best[f"{n}_pct"]]
    nearest = ", ".join([f"w/b {best['w_b']:.2f}", best["cement_type"], *parts])
    test = "" if failed[position] else f" A test may yet pass it ({said['next_test']})."
    return (
        f"{message}\nThe nearest has {nearest}: {said['reason']}.{test}\n"
        "Ease the requirement: more cover, a lower class or strength, or a lower "
        f"{argument('probability')}. Or narrow the predictions with results of your own: "
        f"{argument('source')}."
    )
