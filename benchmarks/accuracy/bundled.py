"""The held-out scores that reports quote for the default models.

Each is of ten folds of the property's bundled records. That of strength is instead of the unseen
studies of ``en-cube-strength`` and ``phoeuk2023``, at all ages. With --write, they are stored in
``seeds/constants/scores.toml``, with the hash of the records, the priors and the code that earned
them. The tests compute the Dnssm score again.
"""

import json
import sys

import pandas as pd

from mixlife.kb.paths import SEEDS, constants
from mixlife.models.predict import default_model
from mixlife.models.predictor.scores import code_digest

from ..common import print_markdown, scratch
from ..priors.evidence import all_records
from ._rivals import cross_validated, default, records_of, scored
from ._unseen import RANGE, installed, unseen_folds

#: Outdoor carbonation is of one study, which is split by mix. So are most bundled strengths, and
#: strength is scored on the studies of these public sets instead.
SPLITS = {
    "dnssm": "study",
    "bulk_diffusion": "study",
    "strength": "study",
    "carbonation_depth": "mix",
}
STRENGTHS = ["en-cube-strength", "phoeuk2023"]
KEPT = ("rmse", "rmse_ln", "r2", "median_error_pct", "coverage")
HEADER = (
    "# Held-out scores of a fresh install's default models, as docs/accuracy.md describes.\n"
    "# Written by: python -m benchmarks.accuracy.bundled --write\n"
)


def strength_elsewhere():
    measured, found = [], []
    for train, test, learned in unseen_folds("strength", all_records()):
        rows = test[test["collection"].isin(STRENGTHS)]
        measured.append(rows["value"])
        found.append(installed(train, learned).predict(rows)[RANGE])
    return scored(pd.concat(measured), pd.concat(found))


if __name__ == "__main__":
    earned, elsewhere = {}, {"strength": strength_elsewhere()}
    with scratch():
        for name, split in SPLITS.items():
            scores = elsewhere.get(name) or cross_validated(default, records_of(name), split, 10)
            earned[name] = {"split": split} | {key: round(scores[key], 3) for key in KEPT}
            earned[name]["data_hash"] = default_model(name).summary.data_hash
            earned[name]["records"] = constants("priors")[name]["bundled"]
            earned[name]["code_digest"] = code_digest()
    print_markdown([{"property": name} | entry for name, entry in earned.items()])
    if "--write" in sys.argv:
        tables = [
            f"\n[{name}]\n" + "".join(f"{key} = {json.dumps(x)}\n" for key, x in entry.items())
            for name, entry in earned.items()
        ]
        (SEEDS / "constants" / "scores.toml").write_text(HEADER + "".join(tables), encoding="utf-8")
