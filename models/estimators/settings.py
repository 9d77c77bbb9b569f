"""The description of a pipeline, from the choice of inputs to the tuning of the model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...kb.checks import check_choice
from ...kb.messages import MixlifeError, notify
from ...kb.training import FILTERS, IMPUTERS, SCALERS
from .catalogue import CATALOGUE, DEFAULT, GROUPS, find_model


@dataclass(frozen=True)
class Settings:
    """How to fit a model. Every step is fitted on the training records alone.

    The default predictor has its own inputs and treatment of gaps, and heeds only `filter`.

    Attributes
    ----------
    model : str
        A name in the catalogue.
    params : mapping
        Hyperparameters, which tuning leaves alone. An ensemble's member takes
        ``"forest.max_depth"``.
    inputs : sequence of str
        Default: the usual inputs that the records hold.
    impute, filter, scale : str
        As for `mixlife.kb.training_table`.
    log_target : bool, optional
        Model the logarithm. Default: for the properties that cannot be zero.
    features, select : bool
        Add the cluster features of Beskopylny et al. (2024); drop inputs by backward selection.
    smote : bool
        Balance a classifier's training classes.
    tune : str, optional
        The optimiser, such as "optuna" or "firefly".
    budget, population : int
        Candidates to try, in all and in each generation.
    space : mapping, optional
        Ranges to search instead of the catalogue's, with keys like those of `params`.
        A member that it does not name is not tuned.
    inner_folds : int
        Grouped folds of the training records, for tuning, selection, ensembles and ranges.
    validation : float, optional
        Tune and select on one held-out share of the training records instead.
    seed : int
    label : str, optional
        The name in tables and figures. Default: the model's.
    """

    model: str = "default"
    params: Mapping[str, Any] = field(default_factory=dict)
    inputs: Sequence[str] = ()
    impute: str = "median"
    filter: str = "plausible"
    scale: str = "z-score"
    log_target: bool | None = None
    features: bool = False
    select: bool = False
    smote: bool = True
    tune: str | None = None
    budget: int = 30
    population: int | None = None
    space: Mapping[str, Any] | None = None
    inner_folds: int = 4
    validation: float | None = None
    seed: int = 0
    label: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", find_model(self.model).name)
        object.__setattr__(self, "inputs", tuple(self.inputs))
        check_choice("imputer", self.impute, IMPUTERS)
        check_choice("filter", self.filter, FILTERS)
        check_choice("scaler", self.scale, SCALERS)
        owners = (self.model, *self.members)
        for key in self.params:
            if "." in key and key.split(".")[0] not in owners:
                raise MixlifeError(f"'{key}' is for a model that is no part of {self.model}.")

    @property
    def name(self) -> str:
        """The label, or else the model's name."""
        return self.label or self.model

    @property
    def members(self) -> tuple[str, ...]:
        """The models that see the inputs: an ensemble's members, or this model alone."""
        return CATALOGUE[self.model].members or (self.model,)

    def shared(self) -> "Settings":
        """Return the settings without what is particular to one regressor or one classifier."""
        kind = "logistic" if CATALOGUE[self.model].classifier else "linear"
        return replace(self, model=kind, params={}, space=None, label=None)

    def part(self, entries: Mapping[str, Any], name: str) -> dict[str, Any]:
        """Pick out of `params` or `space` what concerns one member, or the model itself."""
        parts = ((key.rpartition("."), value) for key, value in entries.items())
        return {key: value for (owner, _, key), value in parts if (owner or self.model) == name}


def settings_for(models: Iterable[str | Settings], **options: Any) -> list[Settings]:
    """Spell out names and groups as `Settings` with the given fields. Each comes once."""
    wanted: list[Settings] = []
    models = list(models)
    params = options.pop("params", None) or {}
    named = {model for model in models if isinstance(model, str)}
    for model in models:
        if isinstance(model, Settings):
            wanted.append(model)
            continue
        if model.lower() in GROUPS and params:
            raise MixlifeError(f"Hyperparameters belong to one model, and '{model}' is several.")
        for name in GROUPS.get(model.lower(), [model]):
            # "forest.max_depth" is for the forest alone, when several models are named.
            others = named - {name, *find_model(name).members}
            own = {key: value for key, value in params.items() if key.split(".")[0] not in others}
            wanted.append(Settings(name, own, **options))
    by_name: dict[str, Settings] = {}
    for settings in wanted:
        if by_name.setdefault(settings.name, settings) != settings:
            raise MixlifeError(f"Two models are called '{settings.name}'. Give each a label.")
    if not by_name:
        raise MixlifeError("Name at least one model.")
    first = wanted[0]
    if all(settings.model == DEFAULT for settings in wanted):
        heeded = Settings(filter=first.filter, seed=first.seed, label=first.label)
        if unused := [name for name, value in vars(first).items() if value != vars(heeded)[name]]:
            notify(
                "The default predictor has its own inputs and averages over gaps, so it does not "
                f"use: {', '.join(unused)}. Choose another model for that."
            )
    elif len(wanted) == 1 and first.tune and first.model == "linear":
        notify("Linear regression has nothing to tune.")
    return list(by_name.values())
