"""From a row of a table of mixes to a specimen, or to the reason why there is none."""

from typing import Any

import pandas as pd

from ...kb.cements import UNNAMED, binder_shares, parse_cement
from ...kb.messages import MixlifeError, notify
from ...kb.reading import TableLike, checked
from ...kb.vocabulary import ADDITIONS
from .specimens import Specimen

_COVERED = ("metakaolin", "limestone")


def read_specimens(mixes: TableLike, **inputs: Any) -> list[Specimen]:
    """Return a specimen for each row of a table of mixes.

    Parameters
    ----------
    mixes : path, DataFrame or Reading
        Its ``age_days`` is the age at which exposure starts.
    **inputs
        Attributes of `Specimen`, which outrank the table's.

    Raises
    ------
    MixlifeError
        For a mix that the model does not cover, naming the binder or the value.
    """
    rows = checked(mixes).rows
    return [specimen_of(rows.iloc[[i]], **inputs) for i in range(len(rows))]


def specimen_of(one_row: pd.DataFrame, **inputs: Any) -> Specimen:
    """Return the specimen of a one-row frame of mixes or records."""
    row, shares = one_row.iloc[0].dropna(), binder_shares(one_row).iloc[0]
    name, cement = row["mix"], row.get("cement_type")
    refused = [a.replace("_", " ") for a in ADDITIONS if a not in _COVERED and shares[f"{a}_pct"]]
    if shares[f"{UNNAMED}_pct"]:
        refused.append("an addition of unstated kind")
    if row.get("recycled_aggregate_pct") or row.get("recycled_aggregate_kg_m3"):
        refused.append("recycled aggregate")
    if row.get("treatment"):
        refused.append(f"the treatment '{row['treatment']}'")
    if refused:
        where = f" (cement: {cement})" if parse_cement(cement).additions else ""
        raise MixlifeError(
            f"{name}: the simulation does not cover {' or '.join(refused)}{where}. It covers "
            "Portland cement with metakaolin and limestone; for other mixes use: mixlife predict"
        )
    if cement and parse_cement(cement).family is None:
        raise MixlifeError(
            f"{name}: '{cement}' is not a cement that the simulation knows. If it is a Portland "
            "cement, write CEM I."
        )
    if "cement_pct" not in row and any(f"{a}_pct" not in row for a in ADDITIONS):
        raise MixlifeError(f"{name}: the simulation needs every share of the binder.")
    if "w_b" not in row and "w_b" not in inputs:
        raise MixlifeError(f"{name}: the simulation needs w_b, or the water and the binder.")
    for addition in _COVERED:
        if shares[f"{addition}_sd"]:
            notify(
                f"{name}: with {cement}, {shares[f'{addition}_pct']:.3g} % {addition} is assumed."
            )

    columns = {n: n for n in ("w_b", "binder_kg_m3", "temperature_c")} | {"curing_days": "age_days"}
    given: dict[str, Any] = {key: float(row[c]) for key, c in columns.items() if c in row}
    given |= {f"{a}_pct": float(shares[f"{a}_pct"]) for a in _COVERED}
    try:
        return Specimen(
            **given | {"name": name, "material": row.get("material", "concrete")} | inputs
        )
    except MixlifeError as error:
        raise MixlifeError(f"{name}: {error}") from None
