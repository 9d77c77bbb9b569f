"""Showing an explanation in the terminal, and saving its figures."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .figures.labels import label, setting_text
from .output import console, number, print_frame, printable, table

if TYPE_CHECKING:
    import pandas as pd

    from ..kb.reading import Reading
    from ..models.research.explanation import Explanation

_BAR = 12
_BLOCKS = "▁▂▃▄▅▆▇█"


@dataclass
class Views:
    """The views of one model, for its records or for `mixes`. Each is worked out once."""

    about: Explanation
    mixes: Reading | None
    depth: int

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

    def show(self, view: str, fmt: str) -> None:
        """Print one view."""
        about, frame = self.about, getattr(self, view)
        if view == "shap" and self.mixes is None:
            view, frame = "importance", about.importance(frame)
        if fmt != "table":
            print_frame(frame, fmt)
            return
        name = label(about.property)
        title = f"{name[0].upper()}{name[1:]} · {about.model} model · {len(about.table):,} records"
        console().print(printable(title), style="bold")
        notes = _PRINTERS[view](about, frame)
        if about.unit == "classes" and view not in ("correlation", "tree"):
            notes.append(f"Classes count from 0 for the lowest {about.property}.")
        console().print("\n" + "\n".join(notes))

    def save(self, folder: Path, kind: str) -> None:
        """Write the figures of every view that applies."""
        from .figures import explanations as draw
        from .figures.canvas import save_all

        about = self.about
        if self.mixes is not None:
            save_all(draw.mix_plots(about, self.shap, self.sensitivity), folder, kind)
            return
        plots = {
            "shap": draw.shap_summary(about, self.shap),
            "sensitivity": draw.sensitivity(about, self.sensitivity),
            "associations": draw.association_bars(about, self.correlation),
        }
        if about.has_tree():
            plots["tree"] = draw.tree(about, self.tree)
        save_all(plots, folder, kind)


def _print(headings: list[str], rows: Any, right: list[str]) -> None:
    console().print()
    console().print(table(headings, rows, right))


def _importance(about: Explanation, ranked: pd.DataFrame) -> list[str]:
    def effect(r: float) -> str:
        return "" if math.isnan(r) else "raises" if r > 0.5 else "lowers" if r < -0.5 else "varies"

    rows = (
        [
            label(row.input),
            number(row.mean_abs_shap, 2),
            f"{100 * row.share:.0f} %",
            effect(row.direction),
            "█" * round(_BAR * row.share / ranked["share"].max()),
        ]
        for row in ranked.itertuples()
    )
    _print(["Input", "Mean |SHAP|", "Share", "More of it", ""], rows, ["Mean |SHAP|", "Share"])
    return [
        f"Mean |SHAP|: how far an input moves a prediction, on average ({about.unit}).",
        "An input that the records never vary cannot appear here.",
    ]


def _shap(about: Explanation, shap: pd.DataFrame) -> list[str]:
    for _, part in shap.groupby("row"):
        mix, part = part.iloc[0], part.sort_values("shap", key=abs, ascending=False)
        steps = [
            [label(row.input), setting_text(row.setting, row.text), f"{row.shap:+z,.2f}"]
            for row in part.itertuples()
        ]
        rows = [["Mean for the records", "", f"{mix['base']:,.2f}"], *steps]
        rows.append(["Prediction", "", f"{mix['prediction']:,.2f}"])
        _print([mix["mix"], "Value", about.unit], rows, ["Value", about.unit])
        if math.isfinite(mix["low"]):
            console().print(f"90 % range: {number(mix['low'])} to {number(mix['high'])}")
        if mix["outside"] or mix["reasons"]:
            console().print(printable("Outside the data: " * bool(mix["outside"]) + mix["reasons"]))
    return ["SHAP values of each mix as a new one: no measured result calibrates it here."]


def _sensitivity(about: Explanation, curves: pd.DataFrame) -> list[str]:
    for _, of_mix in curves.groupby("row"):
        low, high = of_mix["value"].min(), of_mix["value"].max()
        rows = []
        for name, part in of_mix.dropna(subset="value").groupby("input", sort=False):
            part = part if part["text"].isna().all() else part.sort_values("value")
            ends = list(part.iloc[[0, -1]].itertuples())
            steps = (part["value"].iloc[:: 3 if len(part) > 9 else 1] - low) / (high - low or 1)
            rows.append(
                [
                    label(str(name)),
                    setting_text(ends[0].held_at),
                    " → ".join(setting_text(end.setting, end.text) for end in ends),
                    " → ".join(number(end.value) + "*" * end.outside for end in ends),
                    "".join(_BLOCKS[round(7 * step)] for step in steps),
                ]
            )
        _print([f"Mix: {of_mix['mix'].iloc[0]}", "Held at", "Moved", "Prediction", ""], rows, [])
    return ["Each input moves across the records' range, the others held. * outside the data."]


def _correlation(about: Explanation, frame: pd.DataFrame) -> list[str]:
    headings = ["Records", "Pearson r", "Mutual information"]
    rows = (
        [label(row.input), f"{row.n:,}"]
        + ["–" if math.isnan(x) else f"{x:z.2f}" for x in (row.pearson, row.mutual_information)]
        for row in frame.itertuples()
    )
    _print(["Input", *headings], rows, headings)
    notes = ["Each input against the measurements; no model enters. Information is in nats."]
    for row in frame[frame["closest_pearson"].abs() >= 0.8].itertuples():
        pair = " and ".join(sorted([row.input, row.closest]))
        notes.append(f"{pair} move together (r = {row.closest_pearson:.2f}).")
    return list(dict.fromkeys(notes))


def _tree(about: Explanation, nodes: pd.DataFrame) -> list[str]:
    rows = (
        [
            f"{'· ' * (row.depth - 1)}{label(row.input)} {row.side} {number(row.threshold)}"
            if row.depth
            else "all",
            f"{row.records:,}",
            row.value,
        ]
        for row in nodes.itertuples()
    )
    _print(["Branch", "Records", "Measured"], rows, ["Records", "Measured"])
    return [
        "Measured: the branch's mean, on the model's scale, or its commonest class.",
        "Of a forest or a boosted model, this is the first tree alone.",
    ]


_PRINTERS = {
    "importance": _importance,
    "shap": _shap,
    "sensitivity": _sensitivity,
    "correlation": _correlation,
    "tree": _tree,
}
