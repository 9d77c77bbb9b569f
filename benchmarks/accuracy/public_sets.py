"""The default beside its rivals on each set, trained on the other folds of that set.

Each set is dealt into five folds. This is the RMSE in the property's own unit:

| Property | Set | Default | Forest | XGBoost | GPBoost |
|---|---|--:|--:|--:|--:|
| Bulk diffusion, 10⁻¹² m²/s | bundled | 3.16 | 3.44 | 3.45 | 3.53 |
| Charge passed, C | ``charge-passed`` | 1,394 | 1,405 | 1,450 | 1,445 |
| Surface chloride, % | ``cai2020`` | 0.215 | 0.217 | 0.228 | 0.235 |
| Carbonation, mm | ``liu2025`` | 9.01 | 10.6 | 10.4 | 10.2 |
| Strength, MPa | ``phoeuk2023`` | 11.3 | 13.2 | 13.3 | 14.3 |
| Strength after frost, MPa | ``freeze-thaw`` | 9.55 | 11.9 | 13.5 | 10.9 |
"""

from functools import partial

from mixlife.models.evaluation import strictest_split

from ..common import print_markdown
from ..priors.evidence import all_records
from ._rivals import cross_validated, default, forest, gpboost, on_logarithms, xgboost

SETS = [
    ("bulk_diffusion", "bulk-diffusion nt-build-443"),
    ("charge_passed", "charge-passed"),
    ("surface_chloride", "cai2020"),
    ("carbonation_depth", "liu2025"),
    ("strength", "phoeuk2023"),
    ("strength", "freeze-thaw"),
]


def beside_rivals(name, collection, everything):
    chosen = everything["collection"].isin(collection.split()) & everything["property"].eq(name)
    records = everything[chosen & everything["w_b"].notna()].reset_index(drop=True)
    split = strictest_split(records)
    models = partial(default, everything=everything), forest, xgboost, on_logarithms(gpboost)
    scores = [cross_validated(model, records, split, seeds=range(3)) for model in models]
    return {
        "Property": name,
        "Set": collection,
        "Records": len(records),
        "Unseen": split,
        "RMSE": " / ".join(f"{score['rmse']:.4g}" for score in scores),
        "RMSE of ln": " / ".join(f"{score['rmse_ln']:.3f}" for score in scores),
        "In range, %": 100 * scores[0]["coverage"],
    }


if __name__ == "__main__":
    everything = all_records()
    print("Five folds. Errors are those of the default / the forest / XGBoost / GPBoost on ln.\n")
    print_markdown([beside_rivals(*entry, everything) for entry in SETS])
