"""What an MICP treatment could do for a mix, from the worst result on record to the best."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ...kb.checks import check_choice
from ...kb.messages import counted
from ...kb.scales import scale
from ...kb.vocabulary import APPLICATIONS
from ..assessment import Assessment
from ..lab.micp import against_controls
from ..lab.trials import Bounds

_COLUMNS = [
    *("mix", "property", "application", "untreated", "best_reduction_pct", "best_case"),
    *("class_untreated", "class_best_case", "classes", "evidence"),
    *("worst_reduction_pct", "worst_case", "class_worst_case"),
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
        like = evidence[(evidence["property"] == name) & (evidence["application"] == application)]
        like = against_controls(like).reset_index(drop=True)
        highs = like["reduction_pct"].fillna(like["reduction_high_pct"]).astype(float)
        lows = like["reduction_pct"].fillna(like["reduction_low_pct"]).astype(float)
        best, worst = highs.clip(lower=0).max(), lows.clip(upper=0).min()
        words, classes = _evidence(like, highs, lows), scale(name)
        for mix in np.flatnonzero(~np.isnan(values)):
            value, reach = values[mix], []
            lowest, highest = value * (1 - best / 100), value * (1 - worst / 100)
            if not np.isnan(best) and untreated[mix]:
                reach = classes.names[classes.band(lowest) : classes.band(highest) + 1][::-1]
            ends = (untreated[mix], reach[-1] if reach else None, ", ".join(reach), words)
            adverse = (worst, highest, reach[0] if reach else None)
            rows.append((found.names[mix], name, application, value, best, lowest, *ends, *adverse))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _evidence(like: pd.DataFrame, highs: pd.Series, lows: pd.Series) -> str:
    """Count the results, and say of each end what it alone rests on."""
    if like.empty:
        return "none on record"

    def whose(position: Hashable) -> str:
        result = like.loc[position]
        basis = result["basis"]
        if basis == Bounds.INTERVAL:
            basis = f"with replicates, {result['verdict']}"
        elif basis != Bounds.NONE:
            basis = f"{basis}, {Bounds.NONE}"
        return f"{result['source']}'s, on {result['material']} ({basis})"

    results, sources = counted(len(like), "result"), counted(like["source"].nunique(), "source")
    parts = [f"{results} from {sources}"]
    if (highs > 0).any():
        parts.append(f"the best is {whose(highs.idxmax())}")
    if (lows < 0).any():
        parts.append(f"the worst is {whose(lows.idxmin())}")
    if highs.isna().any():
        adverse = (like["outcome"][highs.isna()] == "adverse").sum()
        parts.append(f"{highs.isna().sum()} with no figure, {adverse or 'none'} of them adverse")
    return "; ".join(parts)
