"""The scores in docs/papers.md: the catalogue, the four presets, and their leak test.

Takes about 15 minutes of CPU. Name parts to run only those: catalogue rival 1 2 3 3-all 4 leak.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from mixlife.kb import add_dataset
from mixlife.models.evaluation import evaluate
from mixlife.models.research import paper_preset

from ..common import REFERENCE, print_markdown, scratch

PUBLIC = {"liu2025": "liu2025-carbonation.xls", "freeze-thaw": "freeze-thaw-strength.csv"}
CATALOGUE = {
    "Dnssm": ("dnssm", "yang2025"),
    "Liu": ("carbonation_depth", "liu2025"),
    "Yeh": ("strength", "yeh1998"),
}
HEADINGS = {"rmse": "RMSE", "r2": "R²", "class_accuracy": "Right class"}


def wide(scores, metrics, prefix=""):
    """One row a model, with each metric on the hard split and then by row."""
    columns = {
        f"{prefix}{HEADINGS[metric]}, {split}": part.set_index("model")[metric]
        for split, part in scores.groupby("split", sort=False)
        for metric in metrics
    }
    return pd.DataFrame(columns).reindex(scores["model"].unique())


def show(title, table):
    print(f"{title}\n")
    text = table.map(lambda x: "–" if pd.isna(x) else f"{x:z.2f}".replace("-", "−"))
    print_markdown(text.reset_index(names="Model"))


def catalogue():
    tables = []
    for title, (name, source) in CATALOGUE.items():
        scores = evaluate(name, "all", split=["study", "row"], source=source).scores
        tables.append(wide(scores, ["rmse"], f"{title} "))
    show("The catalogue, untuned", pd.concat(tables, axis=1))


def closest_rival():
    """An ensemble is close to the default on Liu's studies, so deal them five times."""
    models, options = ["default", "inverse-mse"], {"split": "study", "source": "liu2025"}
    runs = [evaluate("carbonation_depth", models, seed=seed, **options) for seed in range(5)]
    means = pd.concat(run.scores for run in runs).groupby("model")[["rmse", "mae"]].mean()
    show("Liu by study, mean of five seeds", means.loc[models])


def preset(number, **options):
    chosen = paper_preset(number, **options)
    scores = chosen.run().scores
    metrics = ["rmse", "r2", "class_accuracy"] if number == 2 else ["rmse", "r2"]
    size = f"{len(chosen.records):,} records, {chosen.records['study'].nunique()} studies"
    show(f"Paper {number}: {size}; {', '.join(chosen.inputs)}", wide(scores, metrics))


def leak(number):
    """Every step of the preset, on a shuffled target. A short search saves time."""
    chosen = paper_preset(number, budget=6)
    values = np.random.default_rng(0).permutation(chosen.records["value"])
    scores = replace(chosen, records=chosen.records.assign(value=values)).run().scores
    scores = scores[scores["model"].isin([settings.name for settings in chosen.models])]
    return {"Paper": number} | {
        f"Highest R² by {split}": part["r2"].max()
        for split, part in scores.groupby("split", sort=False)
    }


PARTS = {
    "catalogue": catalogue,
    "rival": closest_rival,
    "1": lambda: preset(1),
    "2": lambda: preset(2),
    "3": lambda: preset(3),
    "3-all": lambda: preset(3, all_inputs=True),
    "4": lambda: preset(4),
    "leak": lambda: print_markdown([leak(number) for number in (1, 2, 3, 4)]),
}

if __name__ == "__main__":
    with scratch():
        for name, file in PUBLIC.items():
            add_dataset(name, REFERENCE / file if REFERENCE.is_dir() else None)
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
