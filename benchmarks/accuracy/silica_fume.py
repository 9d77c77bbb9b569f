"""Whether unseen studies' effects of silica fume lie inside the range that Dnssm gives them.

No bundled migration test holds silica fume. Its effect is therefore checked on other studies'
migration and diffusion coefficients, in ten folds of whole studies. Each mix with silica fume is
paired with the most similar mix without it in the same study.

| The effect in | Number | Inside the range | Weaker than the range |
|---|--:|--:|--:|
| A study, over all its pairs | 37 | 89 % | 3 % |
| One pair of mixes | 138 | 83 % | 7 % |

The spread is sized for a study's effect, so single pairs fall outside it more often than they
should.
"""

import numpy as np

from mixlife.kb.scales import Z_90
from mixlife.models.evaluation import folds
from mixlife.models.predictor.model import fit_model

from ..common import print_markdown
from ..priors.evidence import all_records
from ..priors.learning import learn
from ..priors.ranges import pairs_of, z_scores

if __name__ == "__main__":
    records = all_records()
    bundled = records[records["bundled"] & records["property"].eq("dnssm")]
    pairs = pairs_of(records)
    found = {"study": [], "key": []}
    for _, test in folds(pairs, "study", 10):
        unseen = pairs.iloc[test]  # its charges are left out too
        learned = learn("dnssm", records[~records["study"].isin(unseen["study"])])
        model = fit_model("dnssm", bundled, {"dnssm": learned})
        for by, scores in found.items():
            scores.extend(z_scores(model, unseen, by))
    print("Effects on a migration or diffusion coefficient, in ten folds of whole studies.\n")
    print_markdown(
        [
            {
                "The effect in": label,
                "Number": len(z),
                "Inside the range, %": 100 * np.mean(np.abs(z) <= Z_90),
                "Weaker than it, %": 100 * np.mean(np.array(z) > Z_90),
            }
            for label, z in zip(("a study", "a pair of mixes"), found.values(), strict=True)
        ]
    )
    mixes = {
        "Portland": {},
        "7 % silica fume": {"silica_fume_pct": 7},
        "LC3": {"cement_type": "LC3"},
    }
    mixes["7 % silica fume, 25 % fly ash"] = {"silica_fume_pct": 7, "fly_ash_pct": 25}
    mixes["7 % silica fume, 50 % slag"] = {"silica_fume_pct": 7, "slag_pct": 50}
    plain = {"w_b": 0.4, "silica_fume_pct": 0, "fly_ash_pct": 0, "slag_pct": 0}
    rows = [{"mix": name} | plain | mix for name, mix in mixes.items()]
    found = fit_model("dnssm", bundled).predict(rows)
    print_markdown(found[["mix", "value"]].assign(factor=found["high"] / found["low"]))
