"""The pipelines of four papers, run on whatever records are held.

Their settings are in ``seeds/constants/papers.toml``.

A preset uses one of its paper's inputs if that input varies and a fifth of the records give it. It
takes w/b in place of water, and shares in place of masses, where more records give those. The
preset of Xi et al. takes the records that state their CO₂, and that of Beskopylny et al. those that
state an exposure. If none are held, the preset runs on all records of the property, and says so.

Only Xi et al. publish the length of their search. The other budgets, and all search ranges, are
ours. The full search takes about 10 times as long for Li et al. and Beskopylny et al., and hours
for the other two.

Li et al. (2024):

- Their ensemble is weighted by 1/RMSE in equation 6, and by 1/MSE in the text. mixlife has both.
- Their errors (equations 9 and 10) never involve the measurement. mixlife takes predicted minus
  measured.
- Their stack learns from fitted predictions, and its R of 0.994 is a training score. mixlife stacks
  out-of-fold predictions, and shows only held-out scores.

Hosseinzadeh et al. (2023):

- They fill gaps before the split, by a network that is given Dnssm. mixlife fills them inside the
  fold, without the target.
- They trim all records by the target's value. mixlife trims only the training rows.
- They describe SMOTE as duplication. mixlife interpolates, inside the training fold.

Xi et al. (2024):

- They scale by a z-score in equation 4, and to the range 0 to 1 in the text. mixlife takes the
  z-score.
- They report R 0.9423 with R² 0.9398, which cannot both hold, and give MAPE as a fraction. mixlife
  gives Pearson's R, and MAPE in %.
- Our copy lacks their equation for A10. mixlife counts the results within 10 % of the measurement,
  and skips zeros.
- They pick the winner on the test set. mixlife tunes on inner folds, but still ranks the models by
  their test scores.

Beskopylny et al. (2024):

- They divide MAPE by the prediction. mixlife divides by the measurement.
- They use statistics of the target as inputs, and make them before the split. mixlife makes them
  inside the fold, and never from a row's own group.
- They test one mix. Where the records hold several, mixlife adds the mix's quantities as inputs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from ...kb.messages import MixlifeError, for_terminal
from ...kb.mix.conditions import typical
from ...kb.paths import PathLike, constants
from ...kb.scales import scale_of
from ...kb.training import choose_inputs, model_records, numeric_columns
from ...kb.training.inputs import COMPANIONS
from ...kb.vocabulary import find_property
from ..estimators.catalogue import CATALOGUE
from ..estimators.fitting import MIN_RECORDS, require_records
from ..estimators.settings import Settings as Settings
from ..evaluation import Evaluation, evaluate, strictest_split

#: An input of the paper is used if it varies, and this share of the records give it.
LEAST_KNOWN = 0.2


@dataclass(frozen=True)
class Preset:
    """A paper's pipeline, matched to the records at hand and ready to `run`.

    Attributes
    ----------
    citation, title : str
        The paper's author and year, and its title.
    reported : str
        The paper's own best score, on its own table.
    inputs, missing : list of str
        The inputs used, and those of the paper that these records cannot supply.
    models : list of Settings
        Each can also be given to `evaluate` or `train`.
    notes : list of str
        Where this run departs from the paper.
    """

    number: int
    citation: str
    title: str
    reported: str
    property: str
    holdout: float
    records: pd.DataFrame = field(repr=False)
    inputs: list[str]
    missing: list[str]
    models: list[Settings] = field(repr=False)
    notes: list[str]

    def plan(self) -> pd.DataFrame:
        """Return a row of settings for each model."""
        plan = pd.DataFrame(vars(settings) | {"model": settings.name} for settings in self.models)
        return plan.drop(columns="label")

    def table(self) -> pd.DataFrame:
        """Return the records' inputs, and a column named after the property."""
        inputs = numeric_columns(self.records, self.property)[self.inputs]
        return inputs.assign(**{self.property: self.records["value"]})

    def run(self, k: int = 5, jobs: int = -1) -> Evaluation:
        """Score the models beside the default predictor, on two splits.

        The first holds out whole studies, or else whole mixes, in `k` folds. The second is the
        paper's own: one share of random rows. Records of a single mix allow only that one.
        """
        seed, hardest = self.models[0].seed, strictest_split(self.records, k)
        splits: list[dict[str, Any]] = [{"split": "row", "holdout": self.holdout}]
        if hardest != "row":
            splits.insert(0, {"split": hardest, "k": k})
        models = [Settings(seed=seed), *self.models]
        parts = [
            evaluate(self.property, models, records=self.records, seed=seed, jobs=jobs, **split)
            for split in splits
        ]
        frames: dict[str, Any] = {
            name: pd.concat([getattr(part, name) for part in parts], ignore_index=True)
            for name, value in vars(parts[0]).items()
            if isinstance(value, pd.DataFrame) and name != "records"
        }
        schemes = (f"{p.scheme} by {s['split']}" for p, s in zip(parts, splits, strict=True))
        return replace(parts[0], scheme=", and ".join(schemes), **frames)


def paper_preset(
    number: int,
    *,
    property: str | None = None,
    models: Sequence[str] = (),
    full: bool = False,
    budget: int | None = None,
    all_inputs: bool = False,
    where: str | Sequence[str] = (),
    source: str | None = None,
    seed: int = 0,
    db: PathLike | None = None,
) -> Preset:
    """Set up the pipeline of a paper. Nothing is fitted until `Preset.run`.

    Parameters
    ----------
    number : {1, 2, 3, 4}
        Li et al. (2024), Hosseinzadeh et al. (2023), Xi et al. (2024) or Beskopylny et al. (2024).
    property : str, optional
        Another property than the paper's, with the inputs that its records hold.
    models : sequence of str
        Only these of the paper's models.
    full : bool
        Run the full search, which can take hours.
    budget : int, optional
        Candidates in each search. 0 turns tuning off, and takes any values that were published.
    all_inputs : bool
        Use the usual inputs that the records hold, in place of the paper's.
    where, source
        Choose the records, as for `mixlife.kb.query`.
    seed : int
    db : path, optional
    """
    papers = constants("papers")
    if not str(number).isdigit() or str(number) not in papers:
        known = ", ".join(f"{n} is {each['citation']}" for n, each in papers.items() if n.isdigit())
        advice = for_terminal(" For the model of Yu et al., see 'mixlife simulate'.")
        raise MixlifeError(f"There is no preset {number}. Of the four, {known}.{advice}")
    paper, notes = papers[str(number)], list(papers[str(number)]["chosen"])
    name = find_property(property or paper["property"]).name
    own = name == paper["property"]
    wanted = [column for column in paper["inputs"] if COMPANIONS.get(column) != name]
    records = model_records(name, wanted, where=where, source=source, db=db)
    if not source:  # the papers learn from tests
        records = records[~typical(records)].reset_index(drop=True)
    if own and "stated" in paper and not (where or source):
        alike = records[paper["stated"]].notna().any(axis=1)
        if alike.sum() >= MIN_RECORDS:
            records = records[alike].reset_index(drop=True)
        else:
            notes.append(
                f"No records like the paper's are held, so all {name} records stand in."
                + for_terminal(f" For closer ones: mixlife datasets add {paper['dataset']}")
            )
    require_records(len(records))

    numbers = numeric_columns(records, name)
    inputs, missing = _usable_inputs(numbers, wanted, papers["stand_ins"])
    if all_inputs or paper.get("all_inputs") or not own or not inputs:
        inputs = choose_inputs(numbers, name)
    common = paper["settings"] | (paper["full"] if full else {}) | {"inputs": inputs, "seed": seed}
    chosen = [_settings(paper, common | model, budget) for model in paper["models"]]
    chosen = [s for s in chosen if scale_of(name) or not CATALOGUE[s.model].classifier]
    return Preset(
        int(number),
        paper["citation"],
        paper["title"],
        paper["reported"],
        name,
        paper["holdout"],
        records,
        inputs,
        missing if own else [],
        _only(chosen, models),
        notes,
    )


def _usable_inputs(
    numbers: pd.DataFrame, wanted: list[str], stand_ins: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """Return the inputs to use, with stand-ins where more records give them, and those lacking."""
    known = numbers.notna().mean().where(numbers.nunique() > 1, 0)
    better = {name: other for name, other in stand_ins.items() if known[other] > known[name]}
    usable = [name for name in wanted if known[better.get(name, name)] >= LEAST_KNOWN]
    inputs = dict.fromkeys(better.get(name, name) for name in usable)
    return list(inputs), [name for name in wanted if name not in usable]


def _settings(paper: Mapping[str, Any], fields: dict[str, Any], budget: int | None) -> Settings:
    published = fields.pop("published", {})
    members = Settings(fields["model"]).members

    def of_members(table: str) -> dict[str, Any]:
        parts = paper.get(table, {})
        return {f"{m}.{key}": value for m in members for key, value in parts.get(m, {}).items()}

    params = of_members("params")
    space = {key: tuple(axis) for key, axis in of_members("space").items()}
    settings = Settings(**fields, params=params, space=space or None)
    if budget == 0:
        return replace(settings, tune=None, params=params | published)
    return replace(settings, budget=budget or settings.budget)


def _only(models: list[Settings], names: Sequence[str]) -> list[Settings]:
    known = {settings.name: settings for settings in models}
    for name in names:
        if name.lower() not in known:
            raise MixlifeError(
                f"This paper has no model '{name}'. Choose from: {', '.join(known)}."
            )
    return [known[name.lower()] for name in dict.fromkeys(names)] or models
