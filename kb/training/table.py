"""The records that a model trains on, and their table, with an account of every change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..checks import check_choice
from ..lookup.queries import USABLE, query, training_records
from ..messages import MixlifeError, for_terminal, listening, notify
from ..paths import PathLike
from ..vocabulary import find_property
from . import IMPUTERS, SCALERS
from .filters import outliers
from .inputs import COMPANIONS, choose_inputs, expand_inputs, numeric_columns, with_companion

#: The limit of Li et al. (2024) for the correlation of two inputs.
MAX_CORRELATION = 0.8
_NAMES = ["key", "collection", "source", "study", "mix"]


@dataclass(frozen=True, repr=False)
class TrainingTable:
    """A table to train on, with what was done to it.

    Attributes
    ----------
    property : str
        The target's column, which is never imputed or scaled.
    inputs : list of str
    frame : DataFrame
        ``key``, ``collection``, ``source``, ``study``, ``mix``, the inputs, the target, and
        ``imputed``: the names of the row's filled cells.
    changes : DataFrame
        Each cell imputed and each row dropped: ``key``, ``source``, ``mix``, ``change``,
        ``column``, ``value`` (before scaling) and ``reason``.
    correlated : DataFrame
        Pairs of inputs, ``first`` and ``second``, whose Pearson ``r`` exceeds 0.8 in size.
    """

    property: str
    inputs: list[str]
    frame: pd.DataFrame
    changes: pd.DataFrame
    correlated: pd.DataFrame

    def __repr__(self) -> str:
        return f"<TrainingTable of {self.property}: {len(self.frame):,} rows of {self.inputs}>"

    def _repr_html_(self) -> str:
        return self.frame.to_html(max_rows=10, show_dimensions=True)


def training_table(
    property: str,
    *,
    inputs: Sequence[str] = (),
    impute: str = "median",
    filter: str = "plausible",
    scale: str = "none",
    where: str | Sequence[str] = (),
    source: str | None = None,
    flagged: bool = False,
    seed: int = 0,
    db: PathLike | None = None,
) -> TrainingTable:
    """Build the training table of a property: filtered, then imputed, then scaled.

    These steps see the whole table. To score a model, use `evaluate`, which repeats them inside
    each training fold.

    Parameters
    ----------
    property : str
    inputs : sequence of str
        Quantities, derived columns or other properties. The notes give the default.
    impute, scale : str
        One of the imputers below, and "z-score", "min-max" or "none".
    filter : str
        One of the filters below.
    where, source, flagged, db
        Choose the records, as for `query`.
    seed : int

    Notes
    -----
    **Records.** Flagged records are left out unless ``flagged`` is set. Excluded records, treated
    specimens and results given only as a limit are always left out.

    **Inputs.** By default they are the usual mix and test quantities that vary and that at least
    half of the records give. You may name any quantity, any derived input, or another property. A
    property such as ``strength`` is the mean of the same mix's unexposed results at the age nearest
    to 28 days, and ``strength_age_days`` is that age.

    The additions inside a blended cement count as additions, so 400 kg/m³ of CEM III/B is 292 kg/m³
    of slag. A record that states no freeze–thaw cycles, wet–dry cycles or recycled aggregate is
    taken to have had none. A strength that states no exposure is unexposed. Natural carbonation
    with no stated CO₂ is at 0.04 %. Every other gap stays a gap.

    **Imputers.** None of them sees the target, unlike that of Hosseinzadeh et al. (2023). No filled
    value lies beyond the known ones.

    - "median" and "mean" take that of the column, and "knn" takes the mean of the five nearest
      records.
    - "regression" and "neural" predict the gap from the other inputs, by a Bayesian ridge
      regression or a small network.
    - "paper1" follows Li et al. (2024). It takes the mean where up to 5 % of the column is missing,
      and regression elsewhere. The 5 % is mixlife's choice, since the paper says only "few".
    - "none" fills nothing. Only trees, forests, XGBoost and LightGBM accept gaps.

    **Filters.** "iqr" and "robust-z" judge an amount among the rows that have some of it, so a rare
    addition is no outlier.

    - "plausible" drops a row with a value outside its quantity's plausible range.
    - "iqr" drops one with an input or target more than 1.5 interquartile ranges beyond the
      quartiles.
    - "robust-z" drops one with an input or target more than 3.5 robust standard deviations from the
      median.
    - "isolation-forest" drops the 5 % of rows that are most unusual.
    - "paper2" drops one beyond the bounds of Hosseinzadeh et al. (2023), such as a Dnssm over 50 or
      silica fume over 40 kg/m³.
    - "none" drops nothing.
    """
    name = find_property(property).name
    check_choice("imputer", impute, IMPUTERS)
    check_choice("scaler", scale, SCALERS)
    records = model_records(name, inputs, where=where, source=source, flagged=flagged, db=db)
    numbers = numeric_columns(records, name).assign(**{name: records["value"]})
    columns = choose_inputs(numbers, name, inputs)
    dropped, reasons = outliers(numbers, [*columns, name], filter, seed)
    if dropped.all():
        raise MixlifeError(f"The {filter} filter drops every record. The first: {reasons[0]}.")

    kept, given = records[~dropped], numbers.loc[~dropped, columns]
    if empty := list(given.columns[given.isna().all()]):
        raise MixlifeError(f"The {filter} filter drops every record that gives {empty[0]}.")
    filled = scaled = given.to_numpy()
    if scale != "none" or (impute != "none" and np.isnan(filled).any()):
        from .preparation import Preparation

        preparation = Preparation(impute, scale, seed).fit(filled)
        filled, scaled = preparation.fill(filled), preparation.transform(filled)
    imputed = given.isna().to_numpy() & ~np.isnan(filled)
    frame = kept[_NAMES].assign(
        **dict(zip(columns, scaled.T, strict=True)),
        **{name: kept["value"]},
        imputed=[", ".join(given.columns[row]) if row.any() else "" for row in imputed],
    )

    others = query(name, where=where, source=source, effects=False, db=db)
    others = others[~others["key"].isin(records["key"])]
    rows, places = np.nonzero(imputed)
    changes = [
        _changes(records[dropped], "dropped", reasons[dropped]),
        _changes(kept.iloc[rows], "imputed", f"not reported; filled by {impute}").assign(
            column=given.columns[places], value=filled[rows, places]
        ),
        _changes(others, "dropped", _reasons_left_out(others)),
    ]
    return TrainingTable(
        name,
        columns,
        frame.reset_index(drop=True),
        pd.concat(changes, ignore_index=True),
        _correlated(given),
    )


def _changes(records: pd.DataFrame, change: str, reason: object) -> pd.DataFrame:
    return records[["key", "source", "mix"]].assign(
        change=change, column=records["property"], value=records["value"], reason=reason
    )


def _correlated(inputs: pd.DataFrame) -> pd.DataFrame:
    r = inputs.corr(min_periods=3).to_numpy()
    first, second = np.nonzero(np.triu(np.abs(r) > MAX_CORRELATION, k=1))
    pairs = pd.DataFrame(
        {"first": inputs.columns[first], "second": inputs.columns[second], "r": r[first, second]}
    )
    for pair in pairs.itertuples():
        notify(f"The inputs {pair.first} and {pair.second} are correlated: r = {pair.r:.2f}.")
    return pairs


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

    `where`, `source` and `db` are as for `query`. With `flagged`, flagged records are taken too.
    Excluded, treated and censored ones never are.
    """
    name = find_property(property).name
    companions = {COMPANIONS[c] for c in expand_inputs(inputs, name) if c in COMPANIONS}
    if flagged:
        conditions = [where] if isinstance(where, str) else list(where)
        conditions += [condition for condition in USABLE if condition != "flags=none"]
        records = query(name, where=conditions, source=source, effects=False, db=db)
    else:
        records = training_records(name, where=where, source=source, db=db)
    if records.empty:
        with listening(lambda _: None):  # an unknown source has been pointed out already
            held = len(query(name, where=where, source=source, effects=False, db=db))
        if held:
            why = f"All {held:,} are flagged, excluded, treated or given only as a limit."
        elif where or source:
            why = "None meets the conditions."
        else:
            why = for_terminal(
                "Bring your own with 'mixlife add', or see 'mixlife datasets list'.",
                "Add some first.",
            )
        raise MixlifeError(f"There are no {name} records to train on. {why}")
    for other in sorted(companions):
        records = with_companion(records, training_records(other, db=db), other, "mix_key")
    return records


def _reasons_left_out(records: pd.DataFrame) -> pd.Series:
    """Say why each of these records, which `model_records` did not return, is not trained on."""
    text = records[["flags", "excluded", "treatment", "qualifier"]].astype(object).fillna("")
    return (
        ("flagged: " + text["flags"])
        .mask(text["qualifier"] != "=", "given only as a limit")
        .mask(text["treatment"] != "", "treated: " + text["treatment"])
        .mask(text["excluded"] != "", "excluded: " + text["excluded"])
    )
