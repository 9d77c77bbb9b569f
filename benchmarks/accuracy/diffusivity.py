"""Fit the simulator's law of diffusivity to the bulk diffusion records, and score it.

    python -m benchmarks.accuracy.diffusivity            fails if the constants are not the fit's
    python -m benchmarks.accuracy.diffusivity --write    writes them to seeds/constants/physics.toml

The three constants are fitted to every unflagged Portland or metakaolin record of the two bulk
diffusion collections, which span w/b 0.28 to 0.69. Each record's test is simulated with the default
cement, 28 days of curing and a bath of 165 g/L, at 20 °C unless the record gives a temperature. The
fit is by least squares on logarithms, with a random level for each study.

A simulated coefficient is proportional to the paste's diffusivity, so one run of each mix serves
every fit. The scores do not rely on that: each mix runs again, with constants that were fitted
without its study.

Studies have equal weight in the fit and in the scores. The ratio is the median of simulated ÷
measured. Over all records it is 0.82, or 1.01 if each record has equal weight.

| Records | Number | Studies | Ratio | Ratio, by record | Median miss | Within a factor of 2 |
|---|--:|--:|--:|--:|--:|--:|
| w/b under 0.43 | 75 | 14 | 0.96 | 1.01 | × 1.8 | 71 % |
| w/b 0.43 to 0.49 | 17 | 7 | 0.85 | 1.00 | × 1.9 | 50 % |
| w/b 0.49 and over | 33 | 15 | 0.91 | 1.17 | × 1.6 | 64 % |
| Portland | 113 | 25 | 0.91 | 1.00 | × 1.7 | 64 % |
| Metakaolin | 12 | 3 | 1.17 | 1.17 | × 1.4 | 78 % |
| Up to 56 days in the bath | 53 | 16 | 0.69 | 0.62 | × 1.9 | 57 % |
| Longer | 72 | 11 | 1.50 | 1.44 | × 1.6 | 76 % |

- Beside a Portland mix of the same study, a metakaolin mix's simulated coefficient is 0.25 to 0.49
  times as high, and its measured one 0.41 to 1.04 times. All three such studies are long tests,
  whose low values the fit partly credits to the metakaolin.
- Of the 180 bands of w/b that are at least 0.06 wide and hold five studies, 173 have a median
  within a factor of 1.5. The other seven lie below w/b 0.39, with medians from 0.60 to 1.87.
- The law's form and the way of fitting it were chosen from about a dozen, with these scores in
  view. Their errors on unseen studies differed by about a tenth at most.
"""

import re
import sys
from unittest.mock import patch

import numpy as np
import pandas as pd

from mixlife.kb import training_records
from mixlife.kb.messages import MixlifeError
from mixlife.kb.paths import constants
from mixlife.models.physics import bulk_diffusion
from mixlife.models.physics.exposure import paste_diffusivity, refinement
from mixlife.models.physics.hydration import cured_paste
from mixlife.models.physics.simulations import specimen_of

from ..common import ROOT, print_markdown, scratch

FILE = ROOT / "seeds/constants/physics.toml"
BANDS = {
    "w/b under 0.43": "w_b < 0.43",
    "w/b 0.43 to 0.49": "0.43 <= w_b < 0.49",
    "w/b 0.49 and over": "w_b >= 0.49",
}
GROUPS = BANDS | {
    "All": "w_b > 0",
    "Portland": "metakaolin_pct == 0",
    "Metakaolin": "metakaolin_pct > 0",
    "Up to 56 days in the bath": "days <= 56",
    "Longer": "days > 56",
}


def covered_records():
    """Return the unflagged records that the simulation covers, each with its specimen's paste."""
    records = training_records("bulk_diffusion")
    rows = []
    for i, record in enumerate(records.itertuples()):
        try:
            specimen = specimen_of(records.iloc[[i]], name="mix")
        except MixlifeError:
            continue
        paste = cured_paste(specimen)
        rows.append(
            {
                "study": record.study,
                "days": record.exposure_days,
                "measured": record.value,
                "specimen": specimen,
                "w_b": round(specimen.w_b, 3),
                "metakaolin_pct": specimen.metakaolin_pct,
                "porosity": paste.porosity,
                "refinement": refinement(paste.reacted_metakaolin),
                "paste": paste_diffusivity(paste.porosity, paste.reacted_metakaolin),
            }
        )
    return pd.DataFrame(rows)


def simulated(data):
    """Run a bulk diffusion test of each distinct specimen."""
    return data.groupby(data["specimen"].map(repr))["specimen"].transform(
        lambda same: bulk_diffusion(same.iloc[0])
    )


def study_weights(data):
    """Return weights that add up to 1 in each study."""
    return 1 / data.groupby("study")["study"].transform("size")


def terms(data):
    """Return what the logarithm of the law is linear in."""
    return np.column_stack([np.ones(len(data)), np.log(data["porosity"]), data["refinement"]])


def fit(data):
    """Return the constants of least squares in ln `needed`, with a random level for each study.

    Studies weigh the same. A difference inside a study counts for more than one between studies,
    by the ratio of the two variances, which a first fit without the levels gives.
    """
    table = pd.DataFrame(np.column_stack([terms(data), np.log(data["needed"])]), data.index)
    means = table.groupby(data["study"]).transform("mean")

    def solve(share_of_mean):
        rows = (table - share_of_mean * means).mul(study_weights(data) ** 0.5, axis=0).to_numpy()
        return np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]

    residuals = (np.log(data["needed"]) - terms(data) @ solve(0)).groupby(data["study"])
    level, exponent, metakaolin = solve(
        1 - (residuals.var().mean() / residuals.mean().var()) ** 0.5
    )
    return {
        "coefficient": np.exp(level),
        "exponent": exponent,
        "metakaolin_factor": np.exp(metakaolin),
    }


def held_out(data):
    """Return each record's coefficient from the law fitted without its study: run, and scaled."""
    parts = []
    for study, own in data.groupby("study"):
        law = fit(data[data["study"] != study])
        with patch.dict(constants("physics")["archie"], law):
            run = simulated(own).astype(float)
        paste = law["coefficient"] * own["porosity"] ** law["exponent"]
        paste *= law["metakaolin_factor"] ** own["refinement"]
        parts.append(pd.DataFrame({"run": run, "scaled": own["measured"] * paste / own["needed"]}))
    return pd.concat(parts)


def median(values, weights):
    """Return the weighted median, halfway between two values where the weights split evenly."""
    lower, upper = (
        sign * np.quantile(sign * values, 0.5 - 1e-9, weights=weights, method="inverted_cdf")
        for sign in (1, -1)
    )
    return (lower + upper) / 2


def score(part):
    errors, weights = np.log(part["run"] / part["measured"]), study_weights(part)
    return {
        "Number": len(part),
        "Studies": part["study"].nunique(),
        "Median of simulated ÷ measured": np.exp(median(errors, weights)),
        "With records weighed equally": np.exp(errors.median()),
        "Median miss, either way": np.exp(median(errors.abs(), weights)),
        "Within a factor of 2, %": 100 * np.average(errors.abs() <= np.log(2), weights=weights),
    }


def other_bands(data):
    """Score every band at least 0.06 wide, with edges 0.01 apart, that holds five studies."""
    edges = np.arange(27, 71)
    bands = {}
    for low in edges:
        for high in edges[edges >= low + 6]:
            part = data[data["w_b"].between(low / 100, high / 100, inclusive="left")]
            if part["study"].nunique() >= 5:
                band = {"From": low / 100, "To": high / 100, **score(part)}
                bands.setdefault(tuple(part.index), band)
    return pd.DataFrame(bands.values())


def metakaolin_beside_control(data):
    """Yield each metakaolin mix's coefficient over that of its study's nearest Portland mix."""
    mixes = data.groupby(["study", "w_b", "metakaolin_pct"])[["measured", "run"]].median()
    mixes = mixes.reset_index()
    for mix in mixes.query("metakaolin_pct > 0").itertuples():
        plain = mixes[(mixes["study"] == mix.study) & (mixes["metakaolin_pct"] == 0)]
        control = plain.loc[(plain["w_b"] - mix.w_b).abs().idxmin()]
        yield {
            "Study": mix.study,
            "Metakaolin, %": mix.metakaolin_pct,
            "Measured ÷ control": mix.measured / control["measured"],
            "Simulated ÷ control": mix.run / control["run"],
        }


def with_constants(text, data):
    """Return the text of the constants' file with the fitted values in it."""
    for name, value in fit(data).items():
        used = data.query("refinement > 0") if name == "metakaolin_factor" else data
        line = f"{name} = {value:.3g}  # {used['study'].nunique()} studies"
        print(line)
        text = re.sub(rf"(?ms)(^\[archie\].*?)^{name} = [^\n]*", rf"\g<1>{line}", text, count=1)
    return text


if __name__ == "__main__":
    with scratch():
        data = covered_records()
    # The paste's diffusivity at which the simulated test would give the measured coefficient.
    data["needed"] = data["paste"] * data["measured"] / simulated(data).astype(float)
    before = FILE.read_text(encoding="utf-8")
    after = with_constants(before, data)
    if "--write" in sys.argv:
        FILE.write_text(after, encoding="utf-8")
    elif after != before:
        sys.exit(f"{FILE.name} holds other constants. Run this again with --write.")

    data = data.join(held_out(data))
    print(f"\nRuns and scaling differ by {(data['run'] / data['scaled'] - 1).abs().max():.0e}.\n")
    print_markdown([{"Records": name, **score(data.query(rule))} for name, rule in GROUPS.items()])
    bands = other_bands(data)
    ratios = bands["Median of simulated ÷ measured"]
    outside = bands[~ratios.between(1 / 1.5, 1.5)]
    print(f"{len(bands)} other bands: {ratios.min():.2f} to {ratios.max():.2f}. Beyond 1.5:\n")
    print_markdown(outside)
    print_markdown(list(metakaolin_beside_control(data)))
