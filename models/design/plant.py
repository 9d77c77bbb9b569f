"""A plant's own mixes, from a file or from the records: its materials, and its results."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...kb import training_records
from ...kb.cements import parse_cement
from ...kb.messages import MixlifeError, argument, for_terminal, notify
from ...kb.mix.mixes import Mixes
from ...kb.paths import PathLike
from ...kb.reading import TableLike, checked
from ...kb.vocabulary import BINDERS
from ..life import Project
from ..verdicts.cost import costs_of

#: The source under which a file's results calibrate the candidates, unless it names its own.
_UNNAMED = "this plant"
#: Prices of materials that are fitted to those of the mixes must give each of them this closely.
_PRICE_TOLERANCE = 0.03
_PRICED = (*BINDERS, "aggregate", "superplasticizer", "water", "delivery")


@dataclass(frozen=True)
class Plant:
    """A plant's concretes, and the `source` that holds them or the `table` that gave them."""

    mixes: pd.DataFrame
    source: str | None = None
    table: Mixes | None = None

    def habits(self, project: Project) -> dict[str, Any]:
        """Return the settings that the plant's mixes give, where the project does not set them."""
        mixes = self.mixes
        sand, stone = (
            mixes[f"{name}_kg_m3"] / project.value(f"density_{name}")
            for name in ("fine_aggregate", "coarse_aggregate")
        )
        found = {
            "min_water_kg_m3": (mixes["water_kg_m3"].dropna().quantile(0.1, "lower"), 120, 230),
            "superplasticizer_pct": (mixes["superplasticizer_pct"].dropna().median(), 0, 4),
            "sand_share": ((sand / (sand + stone)).dropna().median(), 0.25, 0.65),
        }
        usable = {n: round(float(x), 2) for n, (x, low, high) in found.items() if low <= x <= high}
        usable |= {} if project.get("price_cement") else _fitted_prices(mixes, project)
        return {name: value for name, value in usable.items() if name not in project.settings}

    def after(self, candidates: Mixes) -> Mixes:
        """Return the candidates, followed by the plant's table as mixes of the same source."""
        if self.table is None:
            return candidates
        source = next(iter(self.table.rows["source"].dropna()), _UNNAMED)
        rows = pd.concat([candidates.rows, self.table.rows], ignore_index=True)
        results = self.table.measurements
        results = results.assign(row=results["row"] + len(candidates.rows))
        return Mixes(rows.assign(source=source), results, None)


def plant_of(table: TableLike | None, source: str | None, db: PathLike | None) -> Plant | None:
    """Return the plant that a table or a stored source describes, if either is given."""
    if table is not None and source is not None:
        raise MixlifeError(f"Give the plant's mixes or {argument('source')}, not both.")
    if source is not None:
        records = pd.concat(training_records(name, db=db) for name in ("dnssm", "strength"))
        own = records[records["source"].str.casefold() == source.casefold()]
        if own.empty:
            raise MixlifeError(
                f"No source called '{source}' has a Dnssm or a strength that can calibrate. "
                f"{for_terminal('`mixlife sources` lists them; a', 'A')} treated or flagged result "
                "does not count."
            )
        return Plant(_concretes(own.drop_duplicates("mix_key")), source=own["source"].iloc[0])
    if table is None:
        return None
    mixes = checked(table)
    for column in ("source", "supplier"):
        if len(owners := mixes.rows[column].dropna().unique()) > 1:
            raise MixlifeError(
                f"These mixes have more than one {column}, such as '{owners[0]}' and "
                f"'{owners[1]}'. Give those of the plant that will cast the trials."
            )
    return Plant(_concretes(mixes.distinct), table=mixes)


def _fitted_prices(mixes: pd.DataFrame, project: Project) -> dict[str, Any]:
    """Split the prices of a plant's mixes into one for each binder, and one for all the rest."""
    if "price_per_m3" not in mixes or mixes["price_per_m3"].isna().all():
        return {}
    costs = costs_of(mixes, project)
    tonnes = pd.DataFrame({f"price_{name}": mixes[f"{name}_kg_m3"] / 1000 for name in BINDERS})
    priced = ~np.isnan(costs.per_m3) & tonnes["price_cement"].notna()
    amounts, quoted = tonnes[priced].fillna(0), costs.per_m3[priced]
    amounts = amounts.loc[:, amounts.any()].assign(price_delivery=1.0)
    count = amounts.shape[1]
    given = any(f"price_{name}" in project.settings for name in _PRICED)
    if not given and len(amounts) > count and np.linalg.matrix_rank(amounts) == count:
        from scipy.optimize import nnls  # slow to import, and few plants give prices

        prices = nnls(amounts.to_numpy(), quoted)[0]
        if prices[:-1].all() and np.allclose(amounts @ prices, quoted, rtol=_PRICE_TOLERANCE):
            currency = {"currency": costs.currency} if costs.currency else {}
            return dict(zip(amounts, prices.round(2).tolist(), strict=True)) | currency
    notify(
        "The prices of the plant's mixes do not settle those of its materials, so the trials have "
        "no cost. Set price_cement, price_slag and so on in a project file."
    )
    return {}


def _concretes(mixes: pd.DataFrame) -> pd.DataFrame:
    own = mixes[(mixes["material"] == "concrete") & mixes["w_b"].notna()]
    if own.empty:
        raise MixlifeError(
            "The plant's results cannot calibrate without their mixes: none is a concrete with a "
            "w/b, or with its water and binder."
        )
    # One cement may be typed in several ways. It keeps the first, with plain spaces.
    spelled: dict[str, str] = {}
    for name in own["cement_type"].dropna().unique():
        if parse_cement(name).family is None:
            notify(f"Cannot read the plant's cement '{name}', so no trial uses it.")
        else:
            same = (each for each in spelled.values() if _letters(each) == _letters(name))
            spelled[name] = next(same, " ".join(name.split()))
    return own.assign(cement_type=own["cement_type"].map(spelled)).reset_index(drop=True)


def _letters(name: str) -> str:
    return "".join(name.casefold().replace(",", ".").split())
