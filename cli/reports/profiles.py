"""Fitted chloride profiles: each one's coefficient with its range, and the points left out."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from ...kb.messages import argument, for_terminal
from ...kb.reading.units import YEAR_DAYS
from ...models.lab.profiles import FIELD, ProfileFits
from .. import output
from .blocks import Block
from .predictions import remarks

_RANGES = (
    "The 90 % ranges show how closely the points fix each curve. Specimens of one concrete "
    "usually differ by more."
)
_FIELD = "A core's Da is a mean over its years of exposure, and cannot be compared with a test's."
_PENETRATION = (
    "K is NT Build 443's penetration parameter for 0.05 % of concrete, in mm/√year (unconfirmed)."
)


def exposure_text(days: float) -> str:
    """Return a time of exposure in days, or from two years on in years."""
    years = days / YEAR_DAYS
    return f"{output.number(days)} d" if years < 2 else f"{output.number(round(years, 1))} yr"


def profile_blocks(fits: ProfileFits, fit_initial: bool) -> list[Block]:
    """Return the fits, the statistics of each group of profiles, and the points left out."""
    blocks = [_fits(own, str(basis), fit_initial) for basis, own in fits.fitted.groupby("basis")]
    return [*blocks, *_means(fits.fitted), *_left_out(fits)]


def failure_lines(fits: ProfileFits) -> list[str]:
    """Say why each profile that has no fit has none."""
    lines = []
    for name, place, cause in fits.failed.itertuples(index=False):
        where = "" if cause.startswith(place.partition(",")[0]) else f" ({place})"
        lines.append(f"Not fitted: {name}{where}: {cause}.")
    return lines


def _fits(results: pd.DataFrame, basis: str, fit_initial: bool) -> Block:
    shown = results.head(output.MAX_TABLE_ROWS)

    def ranges(name: str) -> list[str]:
        ends = zip(shown[f"{name}_low"], shown[f"{name}_high"], strict=True)
        return [f"{output.number(low, 2)}–{output.number(high, 2)}" for low, high in ends]

    columns: dict[str, Any] = {
        "Profile": shown["profile"],
        "Time": shown["days"].map(exposure_text),
        "Da": shown["diffusion"],
        "Da range": ranges("diffusion"),
        "Cs": shown["surface_chloride"],
        "Cs range": ranges("surface_chloride"),
        "Ci": shown["initial_chloride"].map("{:.3f}".format),
        "K": shown["penetration_mm_sqrt_year"],
        "R²": shown["r2"].map("{:.3f}".format),
        "n": shown["points_used"],
    }
    table = pd.DataFrame(columns).dropna(axis=1, how="all")
    initial = "Ci is fitted too." if fit_initial else "Ci is held."
    if not fit_initial and not results["initial_chloride"].any():
        table = table.drop(columns="Ci")
        initial = f"Ci is taken as 0; {argument('initial_chloride')} sets it."
    advice = for_terminal(" For the years that the structure has left, run: mixlife life remaining")
    notes = [
        f"C = Ci + (Cs − Ci) erfc(x / √(4 Da t)), by least squares on n points. {initial}",
        _RANGES,
        _PENETRATION if "K" in table else "",
        _FIELD + advice if (results["method"] == FIELD).any() else "",
    ]
    doubts = (filter(None, text.split("; ")) for text in shown["warnings"])
    title = f"Chloride profiles · Da in 10⁻¹² m²/s, Cs in % of {basis}"
    return Block(
        title, table.reindex(results.index), list(table)[1:], notes, _remarks(shown, doubts)
    )


def _means(results: pd.DataFrame) -> list[Block]:
    """Sum up the profiles that share a mix, a place or a zone, and their conditions."""
    names = ["mix", "location", "zone", "treatment"]
    named = results.dropna(subset=names[:3], how="all")
    groups = named.groupby([*names, "basis", "days", "age_days"], dropna=False, sort=False)
    means = groups.agg(
        mean=("diffusion", "mean"),
        sd=("diffusion", "std"),
        surface=("surface_chloride", "mean"),
        n=("diffusion", "size"),
    ).reset_index()
    if not (means["n"] > 1).any():
        return []
    table = pd.DataFrame(
        {
            "Of": [", ".join(filter(pd.notna, row)) for row in means[names].to_numpy(object)],
            "Time": means["days"].map(exposure_text),
            "Da": means["mean"],
            "sd": [output.number(sd, 2) for sd in means["sd"]],
            "CoV": (means["sd"] / means["mean"] * 100).map("{:.0f} %".format, na_action="ignore"),
            "Cs": means["surface"],
            "Profiles": means["n"],
        }
    )
    return [Block("Means", table, list(table)[1:])]


def _left_out(fits: ProfileFits) -> list[Block]:
    """List the points left out, once for all of the profiles that lose the same ones."""
    shown = fits.fitted.groupby("basis").head(output.MAX_TABLE_ROWS)
    points = fits.points[fits.points["row"].isin(shown.index)].dropna(subset="left_out")
    texts = {}
    for row, own in points.groupby("row"):
        reasons = own.groupby("left_out", sort=False)["depth_mm"]
        text = "; ".join(f"{', '.join(map(output.number, at))} mm, {why}" for why, at in reasons)
        texts[row] = [text]
    lines = _remarks(shown, (texts.get(row, []) for row in shown.index))
    return [Block("Points left out", remarks=lines)] if lines else []


def _remarks(fits: pd.DataFrame, texts: Iterable[Iterable[str]]) -> list[str]:
    return remarks(fits["profile"], texts, "Every profile", len(fits))
