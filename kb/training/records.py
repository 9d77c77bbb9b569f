"""The records that a model trains on, and why the others are left out."""

from collections.abc import Sequence

import pandas as pd

from ..lookup.queries import USABLE, query, training_records
from ..messages import MixlifeError, listening
from ..paths import PathLike
from ..vocabulary import find_property
from .inputs import COMPANIONS, expand_inputs, with_companion


def model_records(
    property: str,
    inputs: Sequence[str] = (),
    *,
    where: str | Sequence[str] = (),
    source: str | None = None,
    flagged: bool = False,
    db: PathLike | None = None,
) -> pd.DataFrame:
    """Return the records to train on, with a column for each other property among `inputs`.

    Parameters
    ----------
    property : str
    inputs : sequence of str
        Such as ``["w_b", "strength", "strength_age_days"]``.
    where, source
        As for `query`.
    flagged : bool
        Take flagged records too. Excluded, treated and censored ones are never taken.
    db : path, optional
    """
    name = find_property(property).name
    companions = {COMPANIONS[c] for c in expand_inputs(inputs, name) if c in COMPANIONS}
    if flagged:
        conditions = [where] if isinstance(where, str) else list(where)
        conditions += [condition for condition in USABLE if condition != "flags=none"]
        records = query(name, where=conditions, source=source, db=db)
    else:
        records = training_records(name, where=where, source=source, db=db)
    if records.empty:
        with listening(lambda _: None):  # an unknown source has been pointed out already
            held = len(query(name, where=where, source=source, db=db))
        if held:
            why = f"All {held:,} are flagged, excluded, treated or given only as a limit."
        elif where or source:
            why = "None meets the conditions."
        else:
            why = "Bring your own with 'mixlife add', or see 'mixlife datasets list'."
        raise MixlifeError(f"There are no {name} records to train on. {why}")
    for other in sorted(companions):
        records = with_companion(records, training_records(other, db=db), other, "mix_key")
    return records


def reasons_left_out(records: pd.DataFrame) -> pd.Series:
    """Say why each of these records, which `model_records` did not return, is not trained on."""
    text = records[["flags", "excluded", "treatment", "qualifier"]].astype(object).fillna("")
    return (
        ("flagged: " + text["flags"])
        .mask(text["qualifier"] != "=", "given only as a limit")
        .mask(text["treatment"] != "", "treated: " + text["treatment"])
        .mask(text["excluded"] != "", "excluded: " + text["excluded"])
    )
