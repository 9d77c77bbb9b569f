"""The catalogue of models, the four presets, and their leak test.

It takes about 15 minutes of CPU, with seed 0 and the presets' ordinary budgets. Name parts to run
only those: catalogue rival 1 2 3 3-all 4 leak. "Study" means five folds of whole studies, and "row"
means random rows. The default predictor's priors have seen Liu's set and the freeze–thaw set. It
gives no number for five Dnssm mortars, and ``life-365`` covers 826 records.

A star marks a score that stands beside the paper's own, on the manual's page about the papers. The
default gains most from random rows, because it learns each study's offset from that study's other
rows. The other models are not told the study.

**Every regressor.** This is the RMSE of ``evaluate --model all``: untuned, on all the inputs that
the records hold, in five folds. Dnssm (10⁻¹² m²/s) has 888 tests from 225 studies. Liu's
carbonation (mm) has 1,022 from 30, and Yeh's strength (MPa) has 905, with no studies named. Over
five deals of Liu's studies, the default's RMSE is 8.6 mm and that of ``inverse-mse`` is 9.5 mm.

| Model | Dnssm, study | Dnssm, row | Liu, study | Liu, row | Yeh, mix | Yeh, row |
|---|--:|--:|--:|--:|--:|--:|
| `default` | 2.42 | 1.66 | 8.61 | 5.26 | 5.42 | 4.38 |
| `neural` | 2.56 | 2.12 | 10.43 | 5.87 | 5.85 | 5.43 |
| `inverse-mse` | 2.60 | 2.08 | 9.05 | 5.50 | 5.62 | 5.07 |
| `inverse-rmse` | 2.60 | 2.08 | 9.07 | 5.50 | 5.61 | 5.07 |
| `svr` | 2.60 | 2.21 | 9.50 | 6.13 | 6.03 | 5.34 |
| `xsvr` | 2.62 | 2.32 | 9.47 | 5.85 | 5.99 | 5.35 |
| `stack` | 2.61 | 2.09 | 10.28 | 5.44 | 5.62 | 4.98 |
| `xgboost` | 2.67 | 2.10 | 9.53 | 5.09 | 6.19 | 4.71 |
| `kelm` | 2.62 | 2.15 | 9.30 | 5.72 | 5.91 | 5.23 |
| `lightgbm` | 2.88 | 2.06 | 9.51 | 5.26 | 6.11 | 4.82 |
| `forest` | 2.94 | 2.18 | 9.65 | 5.64 | 6.14 | 5.55 |
| `ridge` | 3.08 | 2.71 | 10.14 | 8.60 | 7.26 | 7.21 |
| `linear` | 3.08 | 2.71 | 10.14 | 8.60 | 7.26 | 7.21 |
| `elastic-net` | 3.08 | 2.71 | 10.09 | 8.61 | 7.26 | 7.22 |
| `tree` | 3.17 | 2.47 | 10.53 | 6.49 | 7.77 | 7.29 |
| `lasso` | 3.08 | 2.71 | 10.07 | 8.61 | 7.29 | 7.25 |
| `knn` | 3.10 | 2.35 | 10.83 | 6.28 | 6.74 | 6.18 |
| `baseline` | 3.59 | 3.50 | 11.65 | 10.75 | 8.70 | 8.66 |
| `life-365` | 3.65 | 3.65 | – | – | – | – |

**Li et al. (2024)**, on the Dnssm records. Of the paper's 20 inputs, they hold w/b, fly ash and
slag. The cement type is not one of its inputs, which is why these scores are behind those above.

| Model | RMSE, study | R², study | RMSE, row | R², row |
|---|--:|--:|--:|--:|
| `default` | 2.42 | 0.71 | 1.46 | 0.88 |
| `forest` | * | * | * | * |
| `svr` | 2.92 | 0.57 | 2.44 | 0.67 |
| `neural` | 2.96 | 0.56 | 2.37 | 0.69 |
| `inverse-rmse` | 2.98 | 0.55 | 2.34 | 0.70 |
| `inverse-mse` | 2.97 | 0.56 | 2.34 | 0.70 |
| `stack` | 2.92 | 0.57 | 2.36 | 0.69 |

**Hosseinzadeh et al. (2023)**, on the same records and inputs.

| Model | RMSE, study | R², study | Right class, study | RMSE, row | R², row | Right class, row |
|---|--:|--:|--:|--:|--:|--:|
| `default` | 2.42 | 0.71 | 0.62 | 1.28 | 0.91 | 0.78 |
| `linear` | 2.97 | 0.56 | 0.53 | 2.48 | 0.67 | 0.57 |
| `ridge` | 2.96 | 0.56 | 0.52 | 2.48 | 0.67 | 0.57 |
| `lasso` | 2.95 | 0.56 | 0.52 | 2.48 | 0.67 | 0.57 |
| `elastic-net` | 2.97 | 0.56 | 0.52 | 2.48 | 0.67 | 0.57 |
| `knn` | 2.94 | 0.57 | 0.53 | 2.40 | 0.69 | 0.54 |
| `tree` | 3.12 | 0.51 | 0.55 | 2.43 | 0.68 | 0.57 |
| `forest` | 3.02 | 0.54 | 0.53 | 2.45 | 0.68 | 0.53 |
| `svr` | 2.91 | 0.58 | 0.55 | 2.37 | 0.70 | 0.59 |
| `xgboost` | * | * | 0.51 | * | * | 0.59 |
| `logistic` | – | – | 0.45 | – | – | 0.52 |
| `knn-classifier` | – | – | 0.45 | – | – | 0.49 |
| `tree-classifier` | – | – | 0.43 | – | – | 0.49 |
| `forest-classifier` | – | – | 0.44 | – | – | 0.52 |
| `svm` | – | – | 0.47 | – | – | 0.52 |
| `xgboost-classifier` | – | – | 0.44 | – | – | 0.57 |
| `lightgbm-classifier` | – | – | 0.44 | – | – | 0.56 |

**Xi et al. (2024)**, on Liu's records, in mm. They hold three of the paper's eight inputs: w/b, CO₂
and time. The columns marked "all" are with ``--all-inputs``, which adds binder, fly ash, age,
humidity and temperature.

| Model | RMSE, study | R², study | RMSE, row | R², row | RMSE, study, all | RMSE, row, all |
|---|--:|--:|--:|--:|--:|--:|
| `default` | 8.61 | 0.37 | 5.52 | 0.75 | 8.61 | 5.52 |
| `svr-genetic` | 11.71 | −0.17 | 7.53 | 0.54 | 9.78 | 5.96 |
| `svr-multiverse` | 11.68 | −0.16 | 7.90 | 0.49 | 9.91 | 6.02 |
| `svr-sparrow` | 11.49 | −0.13 | 7.69 | 0.52 | 9.79 | 5.99 |
| `kelm-genetic` | 13.05 | −0.45 | 7.39 | 0.56 | 9.55 | 5.76 |
| `kelm-multiverse` | 12.84 | −0.40 | 7.45 | 0.55 | 9.75 | 5.76 |
| `kelm-sparrow` | 11.60 | −0.15 | 7.43 | 0.55 | 9.53 | 5.77 |
| `xgboost-genetic` | 10.44 | 0.07 | 6.74 | 0.63 | 9.73 | 5.90 |
| `xgboost-multiverse` | * | * | * | * | 9.50 | 5.86 |
| `xgboost-sparrow` | 10.21 | 0.11 | 6.60 | 0.65 | 9.75 | 5.66 |
| `baseline` | 11.65 | −0.16 | 10.83 | 0.05 | 11.65 | 10.83 |

**Beskopylny et al. (2024)**, on the freeze–thaw set, in MPa. It has 155 records from 14 studies,
and the inputs are w/b, air entrainment, lowest temperature and cycles.

| Model | RMSE, study | R², study | RMSE, row | R², row |
|---|--:|--:|--:|--:|
| `default` | 9.27 | 0.39 | 3.23 | 0.91 |
| `ridge` | 10.72 | 0.18 | 9.13 | 0.30 |
| `ridge+features` | 10.93 | 0.15 | 9.19 | 0.29 |
| `tree` | 10.76 | 0.18 | 8.99 | 0.32 |
| `tree+features` | 12.47 | −0.10 | 10.00 | 0.16 |
| `xgboost` | 12.79 | −0.16 | 5.56 | 0.74 |
| `xgboost+features` | * | * | * | * |
| `baseline` | 9.50 | 0.36 | 8.03 | 0.46 |

**Leak test.** With the target shuffled, and searches of six candidates, no model of any preset
scores a held-out R² above 0.001, by study or by row.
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
    show(f"{chosen.citation}: {size}; {', '.join(chosen.inputs)}", wide(scores, metrics))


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
