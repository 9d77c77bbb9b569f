"""What an MICP treatment could do for a mix, from no effect to the best one on record."""

from typing import Any

import pandas as pd

from ...kb.checks import check_choice
from ...kb.scales import scale
from ...kb.treatments import Treatment
from ...kb.vocabulary import APPLICATIONS
from ..lab.micp import Bounds

_COLUMNS = [
    *("mix", "property", "application", "untreated", "best_reduction_pct", "best_case"),
    *("class_untreated", "class_best_case", "classes", "evidence"),
]


def what_if(mixes: pd.DataFrame, evidence: pd.DataFrame, application: str) -> pd.DataFrame:
    """Return the classes that each mix could reach in each test for which it has a value.

    Only the same test and application count: a fall in charge passed says nothing of Dnssm.
    """
    check_choice("MICP application", application, APPLICATIONS)
    rows = []
    for name in ("dnssm", "charge_passed"):
        like = evidence[
            (evidence["property"] == name)
            & (evidence["application"] == application)
            & (evidence["treatment"] == Treatment.MICP)
            & (evidence["against"] == Treatment.CONTROL)
        ]
        reductions = like["reduction_pct"].fillna(like["reduction_high_pct"]).astype(float)
        best, classes = reductions.clip(lower=0).max(), scale(name)
        words = _evidence(like, like.loc[reductions.idxmax()]) if len(like) else "none on record"
        given = mixes[mixes[name].notna()]
        unsure = given["outside"] & (given["basis"] != "measured") & (name == "dnssm")
        for mix, value, outside in zip(given["mix"], given[name], unsure, strict=True):
            lowest = value * (1 - best / 100)
            bands = range(classes.band(value), classes.band(lowest) - 1, -1) if len(like) else ()
            reach = [] if outside else [classes.names[band] for band in bands]
            ends = (None if outside else classes.classify(value), reach[-1] if reach else None)
            rows.append(
                (mix, name, application, value, best, lowest, *ends, ", ".join(reach), words)
            )
    return pd.DataFrame(rows, columns=_COLUMNS)


def _evidence(like: pd.DataFrame, best: Any) -> str:
    results = "1 result" if len(like) == 1 else f"{len(like)} results"
    count = like["source"].nunique()
    sources = "1 source" if count == 1 else f"{count} sources"
    replicated = (like["basis"] == Bounds.INTERVAL).sum()
    basis = best["verdict"] if best["basis"] == Bounds.INTERVAL else best["basis"]
    return (
        f"{results} from {sources}, {replicated or 'none'} with replicates; the best is "
        f"{best['source']}'s, on {best['material']} ({basis})"
    )
