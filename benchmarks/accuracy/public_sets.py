"""The default beside the forest and XGBoost on each set, and what adding a set does to the rest."""

from mixlife.models.evaluation import strictest_split

from ..common import print_markdown, scratch
from ._public import FILES, add_public
from ._rivals import cross_validated, default, forest, records_of, xgboost

SETS = [
    ("bulk_diffusion", "bulk-diffusion"),
    ("charge_passed", "charge-passed"),
    ("surface_chloride", "cai2020"),
    ("carbonation_depth", "liu2025"),
    ("strength", "phoeuk2023"),
    ("strength", "freeze-thaw"),
]
#: A bundled collection, and the public sets that join it in training.
ADDED = [
    ("dnssm", "yang2025", ["kaist"]),
    ("carbonation_depth", "hule2024", ["liu2025"]),
    ("strength", "yeh1998", ["boxcrete", "phoeuk2023", "freeze-thaw"]),
]


def beside_rivals(name, collection):
    records = records_of(name, collection)
    split = strictest_split(records)
    scores = [cross_validated(model, records, split) for model in (default, forest, xgboost)]
    return {
        "Property": name,
        "Set": collection,
        "Records": len(records),
        "Unseen": split,
        "RMSE": " / ".join(f"{score['rmse']:.4g}" for score in scores),
        "RMSE of ln": " / ".join(f"{score['rmse_ln']:.3f}" for score in scores),
        "In range, %": 100 * scores[0]["coverage"],
    }


def after_adding(name, collection, public):
    own, everything = records_of(name, collection), records_of(name)
    extra = everything[
        everything["collection"].isin(public) & everything["material"].eq("concrete")
    ]
    split = strictest_split(own)
    scores = [cross_validated(default, own, split, extra=added) for added in (None, extra)]
    return {
        "Scored on": collection,
        "Added": ", ".join(public),
        "RMSE": " → ".join(f"{score['rmse']:.2f}" for score in scores),
        "RMSE of ln": " → ".join(f"{score['rmse_ln']:.3f}" for score in scores),
        "In range, %": " → ".join(f"{100 * score['coverage']:.0f}" for score in scores),
    }


if __name__ == "__main__":
    with scratch():
        add_public(*FILES)
        print("Five folds. Errors are those of the default / the forest / XGBoost.\n")
        print_markdown([beside_rivals(*entry) for entry in SETS])
        print("The default on a bundled collection's held-out folds, before and after.\n")
        print_markdown([after_adding(*entry) for entry in ADDED])
