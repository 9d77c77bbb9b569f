"""The held-out scores that reports quote for the default models.

With --write, store them with the hash of the records, the priors and the code that earned them.
"""

import json
import sys

from mixlife.kb.paths import SEEDS, constants
from mixlife.models.predict import default_model
from mixlife.models.predictor.scores import code_digest

from ..common import print_markdown, scratch
from ._rivals import cross_validated, default, records_of

#: Strength and carbonation come mostly or wholly from one collection, which is split by mix.
SPLITS = {
    "dnssm": "study",
    "bulk_diffusion": "study",
    "strength": "mix",
    "carbonation_depth": "mix",
}
KEPT = ("rmse", "rmse_ln", "r2", "median_error_pct", "coverage")
HEADER = (
    "# Held-out scores of the default models on the bundled records: ten folds, five fold seeds.\n"
    "# Written by: python -m benchmarks.accuracy.bundled --write\n"
)

if __name__ == "__main__":
    earned = {}
    with scratch():
        for name, split in SPLITS.items():
            scores = cross_validated(default, records_of(name), split, 10)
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
