"""What an MICP treatment could do for a mix, from no effect to the best one on record."""

from typing import Any

import numpy as np
import pandas as pd

from ...kb.checks import check_choice
from ...kb.messages import counted
from ...kb.scales import scale
from ...kb.treatments import Treatment
from ...kb.vocabulary import APPLICATIONS
from ..assessment import Assessment
from ..lab.trials import Bounds

_COLUMNS = [
    *("mix", "property", "application", "untreated", "best_reduction_pct", "best_case"),
    *("class_untreated", "class_best_case", "classes", "evidence"),
]


def what_if(found: Assessment, evidence: pd.DataFrame, application: str) -> pd.DataFrame:
    """Return the classes that each mix could reach in each test for which it has a value.

    Only the same test and application count: a fall in charge passed says nothing of Dnssm.
    """
    check_choice("MICP application", application, APPLICATIONS)
    rows = []
    tests = {
        "dnssm": (found.dnssm.value, found.resistance),
        "charge_passed": (found.charge.value, found.penetrability),
    }
    for name, (values, untreated) in tests.items():
        like = evidence[
            (evidence["property"] == name)
            & (evidence["application"] == application)
            & (evidence["treatment"] == Treatment.MICP)
            & (evidence["against"] == Treatment.CONTROL)
        ]
        reductions = like["reduction_pct"].fillna(like["reduction_high_pct"]).astype(float)
        best, classes = reductions.clip(lower=0).max(), scale(name)
        words = _evidence(like, like.loc[reductions.idxmax()]) if len(like) else "none on record"
        for mix in np.flatnonzero(~np.isnan(values)):
            value, lowest, reach = values[mix], values[mix] * (1 - best / 100), []
            if len(like) and untreated[mix]:
                reach = classes.names[classes.band(lowest) : classes.band(value) + 1][::-1]
            ends = (untreated[mix], reach[-1] if reach else None, ", ".join(reach))
            rows.append((found.names[mix], name, application, value, best, lowest, *ends, words))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _evidence(like: pd.DataFrame, best: Any) -> str:
    results, sources = counted(len(like), "result"), counted(like["source"].nunique(), "source")
    replicated = (like["basis"] == Bounds.INTERVAL).sum()
    basis = best["verdict"] if best["basis"] == Bounds.INTERVAL else best["basis"]
    return (
        f"{results} from {sources}, {replicated or 'none'} with replicates; the best is "
        f"{best['source']}'s, on {best['material']} ({basis})"
    )
