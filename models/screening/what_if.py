"""What an MICP treatment could do for a mix, from no effect to the best one on record."""

from typing import Any

import pandas as pd

from ...kb.messages import MixlifeError
from ...kb.scales import scale
from ...kb.vocabulary import APPLICATIONS
from ..lab.micp import INTERVAL

_COLUMNS = [
    *("mix", "property", "application", "untreated", "best_reduction_pct", "best_case"),
    *("class_untreated", "class_best_case", "classes", "evidence"),
]


def what_if(mixes: pd.DataFrame, evidence: pd.DataFrame, application: str) -> pd.DataFrame:
    """Return the classes that each mix could reach in each test for which it has a value.

    Only the same test and application count: a fall in charge passed says nothing of Dnssm.
    """
    if application not in APPLICATIONS:
        raise MixlifeError(f"An MICP treatment is {' or '.join(APPLICATIONS)}, not {application}.")
    rows = []
    for name in ("dnssm", "charge_passed"):
        like = evidence[
            (evidence["property"] == name)
            & (evidence["application"] == application)
            & (evidence["treatment"] == "micp")
            & (evidence["against"] == "control")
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
    results, sources = len(like), like["source"].nunique()
    replicated = (like["basis"] == INTERVAL).sum()
    basis = best["verdict"] if best["basis"] == INTERVAL else best["basis"]
    return (
        f"{results} result{'s' * (results > 1)} from {sources} source{'s' * (sources > 1)}, "
        f"{replicated or 'none'} with replicates; the best is {best['source']}'s, on "
        f"{best['material']} ({basis})"
    )
