"""A treatment's effect as signed text, so that a fall and a rise never look alike."""

import math

from ...kb.messages import from_to


def change(reduction_pct: float) -> str:
    """Write a reduction as a signed change: 29 is "−29"."""
    size = math.floor(abs(reduction_pct) + 0.5)
    return f"{'−' if reduction_pct > 0 else '+'}{size}" if size else "0"


def change_span(low_pct: float, high_pct: float) -> str:
    """Write the ends of a reduction as "−40 to −10 %": once if they are alike, and not if NaN."""
    if math.isnan(low_pct):
        return ""
    return f"{from_to(change(high_pct), change(low_pct))} %"
