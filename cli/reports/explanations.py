"""The views of an explanation, as frames and as blocks of text."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from ...kb.scales import scale_of
from ..output import cell, number
from .blocks import Block
from .labels import heading, label, model_label, setting_text
from .predictions import span

if TYPE_CHECKING:
    from ...kb.reading import Reading
    from ...models.research.explanation import Explanation

_BAR_WIDTH = 12
_SPARKLINE = "▁▂▃▄▅▆▇█"


@dataclass
class Views:
    """The views of one model, for its records or for `mixes`. Each is worked out once.

    A view is "shap", "sensitivity", "correlation" or "tree"; mixes have only the first two.
    """

    about: Explanation
    mixes: Reading | None = None
    depth: int = 3

    @cached_property
    def shap(self) -> pd.DataFrame:
        return self.about.shap(self.mixes)

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        return self.about.sensitivity(self.mixes)

    @cached_property
    def correlation(self) -> pd.DataFrame:
        return self.about.associations()

    @cached_property
    def tree(self) -> pd.DataFrame:
        return self.about.tree(self.depth)

    def available(self) -> list[str]:
        """Name the views that apply."""
        of_records = ["correlation", "tree"] if self.about.has_tree() else ["correlation"]
        return ["shap", "sensitivity", *(of_records if self.mixes is None else [])]

    def frame(self, view: str) -> pd.DataFrame:
        """Return a view's numbers."""
        if view == "shap" and self.mixes is None:
            return self.about.importance(self.shap)
        return getattr(self, view)

    def blocks(self, view: str) -> list[Block]:
        """Return a view as text."""
        about = self.about
        write = _importance if view == "shap" and self.mixes is None else _WRITERS[view]
        model = model_label(about.model, about.saved)
        title = f"{heading(about.property)} · {model} · {len(about.table):,} records"
        blocks, notes = write(about, self.frame(view))
        if about.unit == "classes" and view in ("shap", "sensitivity"):
            scale = scale_of(about.property)
            assert scale is not None
            names = ", ".join(f"{position} {name}" for position, name in enumerate(scale.names))
            notes.append(f"Classes of {scale.noun}: {names}.")
        blocks = blocks or [Block("No input moves this model's prediction.")]
        return [Block(title), *blocks[:-1], replace(blocks[-1], notes=notes)]


Written = tuple[list[Block], list[str]]


def _importance(about: Explanation, ranked: pd.DataFrame) -> Written:
    rows = (
        [
            label(row.input),
            number(row.mean_abs_shap, 2),
            f"{100 * row.share:.0f} %",
            _effect(row.direction),
            "█" * round(_BAR_WIDTH * row.share / ranked["share"].max()),
        ]
        for row in ranked.itertuples()
    )
    table = pd.DataFrame(rows, columns=["Input", "Mean |SHAP|", "Share", "More of it", ""])
    return [Block("What drives its predictions", table, ["Mean |SHAP|", "Share"])], [
        f"Mean |SHAP|: how far an input moves a prediction, on average ({about.unit}).",
        "An input that the records never vary cannot appear here.",
    ]


def _effect(correlation: float) -> str:
    if abs(correlation) > 0.5:
        return "raises" if correlation > 0 else "lowers"
    return "" if math.isnan(correlation) else "varies"


def _shap(about: Explanation, shap: pd.DataFrame) -> Written:
    blocks = []
    for _, part in shap.groupby("row"):
        mix, part = part.iloc[0], part.sort_values("shap", key=abs, ascending=False)
        steps = [
            [label(row.input), setting_text(row.setting, row.text), f"{row.shap:+z,.2f}"]
            for row in part.itertuples()
        ]
        rows = [["Mean for the records", "", f"{mix['base']:,.2f}"], *steps]
        rows.append(["Prediction", "", f"{mix['prediction']:,.2f}"])
        if math.isfinite(mix["low"]):
            rows.append(["90 % range", "", span(mix["low"], mix["high"])])
        table = pd.DataFrame(rows, columns=["Input", "Value", about.unit])
        title = f"{mix['mix']} · outside the data" if mix["outside"] else mix["mix"]
        blocks.append(Block(title, table, ["Value", about.unit], remarks=[mix["reasons"]]))
    return blocks, ["SHAP values of each mix as a new one: no measured result calibrates it here."]


def _sensitivity(about: Explanation, curves: pd.DataFrame) -> Written:
    blocks = []
    for _, of_mix in curves.groupby("row"):
        low, high = of_mix["value"].min(), of_mix["value"].max()
        rows = []
        for name, part in of_mix.groupby("input", sort=False):
            part = part if part["text"].isna().all() else part.sort_values("value")
            ends = list(part.iloc[[0, -1]].itertuples())
            steps = (part["value"].iloc[:: 3 if len(part) > 9 else 1] - low) / (high - low or 1)
            moved = " → ".join(setting_text(end.setting, end.text) for end in ends)
            values = " → ".join(number(end.value) + ("*" if end.outside else "") for end in ends)
            sparkline = "".join(_SPARKLINE[round(7 * step)] for step in steps)
            rows.append([label(str(name)), setting_text(ends[0].held_at), moved, values, sparkline])
        table = pd.DataFrame(rows, columns=["Input", "Held at", "Moved", "Prediction", ""])
        blocks.append(Block(f"One input at a time · {of_mix['mix'].iloc[0]}", table))
    return blocks, ["Each input moves across the records' range. * outside the data."]


def _correlation(about: Explanation, frame: pd.DataFrame) -> Written:
    headings = ["Records", "Pearson r", "Mutual information"]
    rows = (
        [label(row.input), f"{row.n:,}"]
        + ["–" if math.isnan(x) else f"{x:z.2f}" for x in (row.pearson, row.mutual_information)]
        for row in frame.itertuples()
    )
    table = pd.DataFrame(rows, columns=["Input", *headings])
    together = {
        " and ".join(sorted([row.input, row.closest])): row.closest_pearson
        for row in frame[frame["closest_pearson"].abs() >= 0.8].itertuples()
    }
    remarks = [f"{pair} move together (r = {r:.2f})." for pair, r in together.items()]
    block = Block("Each input against the measurements", table, headings, remarks=remarks)
    return [block], ["No model enters these figures. Information is in nats."]


def _tree(about: Explanation, nodes: pd.DataFrame) -> Written:
    rows = []
    for row in nodes.itertuples():
        branch = "all"
        if row.depth:
            indent = "· " * (row.depth - 1)
            branch = f"{indent}{label(row.input)} {row.side} {number(row.threshold)}"
        rows.append([branch, f"{row.records:,}", cell(row.value)])
    table = pd.DataFrame(rows, columns=["Branch", "Records", "Measured"])
    return [Block("The top of its tree", table, ["Records", "Measured"])], [
        "Measured: the branch's mean, on the model's scale, or its commonest class.",
        "Of a forest or a boosted model, this is the first tree alone.",
    ]


_WRITERS = {"shap": _shap, "sensitivity": _sensitivity, "correlation": _correlation, "tree": _tree}
