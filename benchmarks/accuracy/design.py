"""The first trial mix over a grid of ordinary requirements: 50 years at Eurocode 2's cover."""

from itertools import product

import pandas as pd

from mixlife import Project, design, screen
from mixlife.kb.messages import MixlifeError

from ..common import print_markdown

STRENGTHS = ("C25/30", "C30/37", "C35/45", "C40/50")
#: Each exposure with its surface chlorides, % of binder.
EXPOSURES = dict.fromkeys(("XC1", "XC2", "XC3", "XC4"), (None,))
EXPOSURES |= dict.fromkeys(("XD1", "XC4,XS1"), (1.5, 2.5))
EXPOSURES |= dict.fromkeys(("XD2", "XS2", "XC4,XD3", "XS3"), (2, 4))
TEMPERATURES = (10, 18, 25)


def projects():
    for (exposure, surfaces), strength in product(EXPOSURES.items(), STRENGTHS):
        for surface, temperature in product(surfaces, TEMPERATURES if surfaces[0] else (None,)):
            project = Project(exposure, None, 50, temperature, surface, strength=strength)
            yield Project.read(project, cover_mm=project.nominal_cover_mm)


def outcome(project):
    row = {"exposure": ",".join(project.exposure), "project": project.describe()}
    try:
        found = design(project)
    except MixlifeError as error:
        named = "in the way" in str(error) and "would do at" in str(error)
        return row | {"outcome": "no mix, with cause and cover" if named else "unexplained"}
    first = found.recipes.iloc[0]
    usual = 260 <= first["binder_kg_m3"] <= 420 and 0.38 <= first["w_b"] <= 0.65
    other = "more, with its cause" if found.forced_by else "unexplained"
    return row | {
        "outcome": "ordinary" if usual else other,
        "cement": first["cement_type"],
        "binder": first["binder_kg_m3"],
        "w_b": first["w_b"],
        "bracketed": list(found.mixes["trade_off"][1:3]) == ["wetter", "drier"],
        "failed": (screen(found.recipes, project=project).mixes["verdict"] == "fails").sum(),
    }


if __name__ == "__main__":
    table = pd.DataFrame(map(outcome, projects()))
    counts = pd.crosstab(table["exposure"], table["outcome"], margins=True)
    print_markdown(counts.reset_index())
    for name, part in table.dropna(subset="binder").groupby("outcome"):
        (least, most), (dry, wet) = (part[c].agg(["min", "max"]) for c in ("binder", "w_b"))
        print(f"{name}: {least:.0f} to {most:.0f} kg of binder, w/b {dry:.2f} to {wet:.2f}")
    print(f"With a wetter and a drier trial: {table['bracketed'].dropna().mean():.0%}")
    print(f"Recipes that `screen` fails: {table['failed'].sum():.0f}")
    for row in table[table["outcome"] == "unexplained"].itertuples():
        print(f"Unexplained: {row.project}: {row.cement}, {row.binder} kg, w/b {row.w_b}")
