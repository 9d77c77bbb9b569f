"""Trial mixes that a plant would cast for a requirement, with little embodied carbon."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...kb.messages import MixlifeError, argument, notify
from ...kb.mix.composition import binder_shares
from ...kb.paths import PathLike
from ...kb.reading import TableLike, read_table
from ...kb.vocabulary import ADDITIONS, BINDERS
from ..assessment import assess
from ..life import Project
from ..predict import default_models
from ..screening.table import in_words
from ..verdicts.findings import Decision, Verdict
from ..verdicts.judging import assumptions, judge
from ..wording import sentence, word
from .aims import aims_met, carbonation_depth_needed, figures_of, on_median_front, with_site
from .candidates import candidates
from .choice import Choice, ordinary
from .obstacles import ordinary_cover, scaling_caps, why_none
from .plant import plant_of

_PROPERTIES = ("dnssm", "strength", "carbonation_depth")


@dataclass(frozen=True, repr=False)
class Design:
    """A first trial mix, a wetter and a drier one, and up to three with other binders.

    Attributes
    ----------
    recipes : DataFrame
        One cubic metre of each, in that order, in the columns that `screen` reads.
    mixes : DataFrame
        The same rows with ``trade_off``, ``co2_kg_m3``, ``cost_per_m3``, the predicted 28-day
        ``dnssm`` and ``strength``, the results that they must reach (``dnssm_needed`` and
        ``strength_needed``), and ``carbonation_beta`` on the predicted depth. ``class_chance``,
        ``strength_chance``, ``pf``, ``beta`` and the verdict are those of `screen`.
    tried, promising : int
        How many candidates lay inside the data, and how many of those met every aim.
    limits : DataFrame
        What holds the carbon up: each ``requirement``, the number of ``candidates`` that meet it,
        and ``co2_without``, the least carbon, with no more binder, if it were dropped.
    calibrated_on : dict
        For "dnssm" and "strength", the plant's results that calibrate it; "" if none do.
    assumptions : DataFrame
        Each assumption with its value and its source.
    project : Project
        The requirement, with the strength, cover and life that were filled in.
    governed_by : list of str
        The requirements, as in `limits`, that keep the first trial from being leaner.
    forced_by : list of str
        Those that force over 420 kg/m³ of binder or a w/b under 0.38, if the first trial has that.
    ordinary_cover_mm : float
        The cover at which an ordinary mix would do; NaN unless a life is all that forces more.
    carbonation_depth_needed : float
        The greatest depth by EN 12390-12 that holds, in mm; NaN in XC1, or with no XC class.
    proven : DataFrame
        ``mix`` and ``co2_kg_m3`` of those mixes in the plant's table that meet every aim already.
    """

    recipes: pd.DataFrame
    mixes: pd.DataFrame
    tried: int
    promising: int
    limits: pd.DataFrame
    calibrated_on: dict[str, str]
    assumptions: pd.DataFrame
    project: Project
    governed_by: list[str]
    forced_by: list[str]
    ordinary_cover_mm: float
    carbonation_depth_needed: float
    proven: pd.DataFrame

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
    plant: TableLike | None = None,
    without: str | tuple[str, ...] = (),
    source: str | None = None,
    db: PathLike | None = None,
    **requirement: Any,
) -> Design:
    """Propose a low-carbon trial mix for a project, with a wetter and a drier one beside it.

    The first trial's median strength reaches the class plus its margin, and its median Dnssm the
    class or the life. Where the project sets a ``probability``, each is met with that chance
    instead. Every trial keeps to the prescriptive limits and, in an XC class, holds against
    carbonation on its predicted depth: in XC1, with its median front. Under XF2 and XF4 the
    additions keep within ACI 318's caps for F3. Workability is not modelled.

    Parameters
    ----------
    project : Project or path, optional
        The requirement. With no strength, that of EN 206 Table F.1 applies. With no cover or no
        life, Eurocode 2's nominal cover and 50 years do. Its settings give prices and densities.
    plant : path, DataFrame, dict, list of dicts or Reading, optional
        The plant's own mixes. They give the cements, additions and water, and their results
        calibrate the predictions. Nothing is stored.
    without : tuple of str
        Additions that are not to be used, such as "fly_ash".
    source : str, optional
        A source on record, in place of `plant`. The recipes then name it.
    db : path, optional
        The database whose records train the predictions.
    **requirement
        `Project`'s own arguments and settings, which override `project`.

    Notes
    -----
    **The trials.** The wetter and the drier trial lie up to 0.04 in w/b to either side of the
    first. The first stays 0.02 in w/b inside what every trial must meet, to leave room for the
    wetter one. With a ``probability``, the life is judged with the prediction's uncertainty
    counted.

    **The two aims that are no part of EN 206.** In XC1 alone, a median front at the cover is a β of
    0, and no carbonation test is asked for. A project that sets ``target_beta`` is held to it there
    too. The caps for XF2 and XF4 rule out a blended cement whose name allows more, such as CEM
    III/A. If no mix within the caps meets the requirement, the trials exceed them, with a warning.
    A table of limits of your own can leave out either aim.

    **The binder.** Each binder in ``seeds/constants/binders.toml`` is proportioned at w/b 0.26 to
    0.70, with 160 kg of water. It gets more water only where the least cement content needs more
    paste, and aggregate fills the cubic metre. The leanest mix of each binder that meets the aims
    is kept, unless it has over 10 % more binder than the leanest of all (``extra_binder_pct``). The
    first trial is the ordinary one with the least carbon, or the leanest if none is ordinary. In
    that case the report names each requirement that keeps it from being wetter or rules out a
    leaner usual binder. It also gives the cover at which an ordinary mix would do.

    Silica fume, calcined clay, ternary binders and cements of class 52.5 are a last resort. They
    are proposed only if no usual binder gives an ordinary mix. The leanest usual mix must also have
    over 10 % more binder than they need, or than 420 kg. Up to three other binders are listed for
    comparison, and with prices the cheapest is among them.

    **A plant's own mixes** are used as follows:

    - Its cements and additions are the binders. Others are proposed only if these cannot meet the
      requirement.
    - Its highest binder content is never set aside as too much.
    - The trials get the water of its driest tenth of mixes, and its median superplasticizer and
      sand.
    - Its strength, Dnssm and carbonation results calibrate the predictions. If it tests cubes, the
      design is for cubes.
    - If its file has a price for each mix, least squares finds a price for each binder and one for
      all the rest. That needs more priced mixes than unknown prices, and the fit must give each
      mix's price within 3 %. The materials' prices in a project file replace the fitted ones. All
      cements share one price.
    """
    project = _completed(Project.read(project, **requirement))
    own = plant_of(plant, source, db)
    habits = own.habits(project) if own else {}
    project = Project.read(project, **habits)
    recipes, kinds = candidates(project, (without,) if isinstance(without, str) else without, own)
    for doubt in (*project.doubts(), *project.shortfalls()):  # a CSV of recipes has no room for it
        notify(f"{sentence(word(doubt))}.")
    reading, models = read_table(recipes), default_models(_PROPERTIES, db)
    if reading.problems:
        raise MixlifeError(f"These settings give impossible mixes. {reading.problem_lines(1)[0]}")
    # No recipe may fail as `screen` sees it alone, nor with what is known of the plant.
    found = assess(reading, models)
    verdicts = judge(found, project)
    sound = np.array([each.verdict != Verdict.FAILS for each in verdicts.decisions])
    if (own and own.table) or project.get("specimen"):
        known = own.after(reading) if own else reading
        known.distinct["specimen"] = project.get("specimen")
        found = assess(known, models)
        verdicts = judge(found, project)
        sound &= [each.verdict != Verdict.FAILS for each in verdicts.decisions[: len(recipes)]]
    figures = figures_of(found, verdicts)
    # A mix that is drier than the carbonation records holds at least as well as a wetter one.
    by_binder = figures["carbonation_beta"][recipes.index].groupby(kinds["family"])
    figures.loc[recipes.index, "carbonation_beta"] = by_binder.bfill()
    met = aims_met(figures, found, verdicts)
    needed = ["strength", "dnssm"] if {"life", "class"} & {*met} else ["strength"]
    inside = figures.loc[recipes.index, needed].notna().all(axis=1)
    shares = binder_shares(found.mixes)[[f"{name}_pct" for name in BINDERS]]
    choice = Choice(
        recipes.join([figures, shares, kinds]).assign(sound=sound & inside),
        met.loc[recipes.index],
        1 + project.value("extra_binder_pct") / 100,
        float(np.nan_to_num(own.mixes["binder_kg_m3"].max(), nan=1)) if own else None,
    )
    if not inside.any():
        raise MixlifeError("The records hold too few mixes like those that this cement gives.")
    if "scaling" in met and choice.shortlist().empty:  # borrowed caps refuse no project
        met = met.drop(columns="scaling")
        choice = replace(choice, met=met.loc[recipes.index])
    shortlist = choice.shortlist()
    rich = not ordinary(shortlist).any()
    cover = ordinary_cover(choice, choice.obstacles, found, project) if rich else np.nan
    if shortlist.empty:
        raise MixlifeError(why_none(choice.obstacles, cover, project))
    if "scaling" not in met and project.limit("trial_additions_as"):
        notify(
            f"No mix within ACI 318's caps on additions ({scaling_caps()}) meets this "
            "requirement, so the trials may scale under de-icing salt. Test them for it."
        )

    trade_offs = choice.trials()
    chosen = trade_offs.index
    recipes = recipes.loc[chosen].assign(mix=[f"T{n + 1}" for n in range(len(chosen))])
    recipes = recipes.drop(columns=[c for c in recipes.filter(like="_kg") if not recipes[c].any()])
    said = pd.DataFrame([in_words(_for_a_trial(verdicts.decisions[m])) for m in chosen], chosen)
    limits = [(name, choice.met[name][inside].sum(), choice.carbon_without(name)) for name in met]
    tested = "carbonation" in met and not on_median_front(project)
    meets = met.all(axis=1) & np.array([d.verdict == Verdict.MEETS for d in verdicts.decisions])
    proven = pd.DataFrame({"mix": found.names, "co2_kg_m3": verdicts.co2_kg_m3})[meets]
    return Design(
        recipes.reset_index(drop=True),
        recipes.join([trade_offs, figures.loc[chosen], said]).reset_index(drop=True),
        int(inside.sum()),
        int((choice.met.all(axis=1) & choice.mixes["sound"]).sum()),
        pd.DataFrame(limits, columns=["requirement", "candidates", "co2_without"]),
        {n: word(getattr(found, n).predicted.calibrated_on[chosen[0]]) for n in _PROPERTIES[:2]},
        _assumptions(project, habits, recipes),
        project,
        choice.governing(),
        choice.forcing() if rich else [],
        cover,
        carbonation_depth_needed(project) if tested else np.nan,
        proven[proven.index >= len(kinds)].sort_values("co2_kg_m3", ignore_index=True),
    )


def _completed(project: Project) -> Project:
    """Fill in the strength and, where a life is asked for or is all that there is, the site."""
    project = replace(project, strength=project.least_strength)
    if not (project.dnssm_limit or project.strength or project.life_years):
        site = ", ".join(map(argument, ("exposure", "cover_mm", "life_years", "temperature_c")))
        raise MixlifeError(
            f"Say what the mix must do, as {argument('resistance_class', 'very high')} "
            f"{argument('strength', 'C35/45')}, or with {site} and "
            f"{argument('surface_chloride_pct')}."
        )
    if "carbonation" in project.mechanisms:
        with_site(project).require("carbonation")
    if project.mechanisms and (project.cover_mm or project.life_years or not project.limits_a_test):
        project = with_site(project)
        for mechanism in project.mechanisms:
            project.require(mechanism)
    return project


def _for_a_trial(decision: Decision) -> Decision:
    """Keep the notes on the site and the ageing exponent. The others ask a supplier for data."""
    kept = ("surface_", "temperature_", "exponents_range", "interpolated_exponent")
    return decision._replace(notes=tuple(n for n in decision.notes if n.code.startswith(kept)))


def _assumptions(project: Project, habits: dict[str, Any], recipes: pd.DataFrame) -> pd.DataFrame:
    unused = [f"density_{name}" for name in ADDITIONS if f"{name}_kg_m3" not in recipes]
    unused.append("cement_type")  # each recipe names its own
    groups = ["design", *(["reliability", "carbonation"] * ("carbonation" in project.mechanisms))]
    own = project.listed([*groups, *(["prices"] * bool(project.get("price_cement")))], unused)
    listed = pd.concat([assumptions(project), own], ignore_index=True).drop_duplicates("name")
    listed.loc[listed["name"].isin(habits), ["source", "set_by_user"]] = "the plant's mixes", False
    idle = (listed["name"] == "probability") & ~listed["set_by_user"]
    return listed[~idle].reset_index(drop=True)
