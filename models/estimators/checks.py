"""What a model needs before it is fitted: enough records, of the right kind, and its libraries."""

import pandas as pd
from sklearn.utils import get_tags

from ...kb.messages import MixlifeError, argument, require_extra
from ...kb.scales import scale_of
from ...kb.training.inputs import choose_inputs
from .catalogue import CATALOGUE, DEFAULT
from .settings import Settings

#: With fewer, held-out errors cannot bound a 90 % range.
MIN_RECORDS = 10


def require_records(count: int, held_out: int = 0) -> None:
    """Refuse to train on too few records, when a fold holds out `held_out` more."""
    if count < MIN_RECORDS:
        left = f"holding out {held_out} of {count + held_out} leaves" if held_out else "there are"
        raise MixlifeError(
            f"Too few records: {left} {count} to train on, and a model needs {MIN_RECORDS}. "
            "Choose or add more."
        )


def check_model(settings: Settings, property: str, numbers: pd.DataFrame) -> None:
    """Refuse a model that cannot be fitted to these records, or with these libraries."""
    entry = CATALOGUE[settings.model]
    if entry.name == DEFAULT:
        return
    if entry.classifier and not scale_of(property):
        raise MixlifeError(f"{property} has no classes. Choose a regression model.")
    if not entry.classifier and numbers[property].nunique() == 1:
        raise MixlifeError(
            f"Every one of these records has the same {property}, so there is nothing "
            "to learn and no range to measure. Check them, or choose more."
        )
    if len(numbers) > entry.max_records:
        raise MixlifeError(
            f"{entry.name} takes at most {entry.max_records:,} records, and there are "
            f"{len(numbers):,}. Choose some with {argument('where')}, or another model."
        )
    smote = entry.classifier and settings.smote
    if entry.library:
        require_extra("research", entry.library)
    if smote:
        require_extra("research", "imblearn")
    if settings.tune == "optuna":
        require_extra("research", "optuna")
    if settings.impute != "none":
        return
    if numbers[choose_inputs(numbers, property, settings.inputs)].isna().any(axis=None):
        tags = [get_tags(CATALOGUE[name].build()).input_tags for name in settings.members]
        if smote or settings.features or not all(tag.allow_nan for tag in tags):
            raise MixlifeError(
                f"{entry.name}, as set, cannot take the gaps in these inputs. "
                "Choose an imputer, or inputs without gaps."
            )
