"""Sizing the spreads between studies, so that a 90 % range holds 90 %, with studies weighed alike.

The likelihood sizes them for what happens inside a study, which need not give that.
"""

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from mixlife.kb.reading import checked_rows
from mixlife.kb.scales import Z_90
from mixlife.models.predictor.inputs import encode
from mixlife.models.predictor.model import fit_model

from .evidence import MIXED

#: Rows with any of a list's inputs are sized after the others, through the effects that they add.
LATER = {"strength": [["ungraded"], ["age_days", "recycled_aggregate_pct", "freeze_thaw_cycles"]]}
SHARES = ["fly_ash_pct", "slag_pct", "limestone_pct", "metakaolin_pct"]
MIX = ["w_b", "silica_fume_pct", *SHARES]


def pairs_of(records):
    """Pair each mix that holds silica fume with its study's most similar one that holds none."""
    records = records[records["property"].isin([MIXED, "bulk_diffusion"])]
    records = records[["key", "study", "property", "exposure_days", "value", *MIX]]
    records = records.fillna(dict.fromkeys([*MIX[1:], "exposure_days"], 0))
    fume = records["silica_fume_pct"]
    pairs = records[fume.between(2, 15)].merge(
        records[fume == 0], on=["study", "property", "exposure_days"], suffixes=("", " control")
    )
    steps = [(pairs[c] - pairs[f"{c} control"]).abs() / 10 for c in SHARES]
    pairs["apart"] = np.max([*steps, (pairs["w_b"] - pairs["w_b control"]).abs() / 0.03], axis=0)
    return pairs[pairs["apart"] <= 1].sort_values("apart", kind="stable").drop_duplicates("key")


def z_scores(model, pairs, by="study"):
    """How many predicted sds each study's mean ln(with ÷ without) lies from the predicted one."""
    surface = model.parts["concrete"][0]
    controls = pairs[[f"{name} control" for name in MIX]].set_axis(MIX, axis=1)
    rows = checked_rows(pd.concat([pairs[MIX], controls], ignore_index=True))
    points = surface.points(encode(rows, model.trend.names), np.ones(len(rows), int))
    features = surface.features(points)
    mean, shared = surface.mean(points, features), surface.design(points, features) @ surface.root
    covariance = surface.study_covariance(points, points, features, features).matrix()
    covariance += shared @ shared.T + np.diag(surface.noise(points, mean))
    members = pd.get_dummies(pairs[by], dtype=float)
    averaged = (members / members.sum()).T
    difference = np.hstack([averaged, -averaged])
    sd = np.sqrt(np.diag(difference @ covariance @ difference.T))
    return (averaged @ np.log(pairs["value"] / pairs["value control"]) - difference @ mean) / sd


def size_for_new_laboratories(name, surface, points, target):
    """Scale the surface's study effects, for the results that it was fitted on."""
    trend, hyper = surface.trend, surface.hyper
    design, curves = trend.design(points) ** 2, points.curves[:, trend.varying] ** 2
    errors = np.abs(target - surface.mean(points, surface.features(points)))
    noise = surface.noise(points, target) + points.input_sd**2
    stage = np.zeros(len(points), int)
    for number, inputs in enumerate(LATER.get(name, []), start=1):
        stage[points.values[:, trend.positions(inputs)].any(axis=1)] = number

    def size(rows, earlier):
        terms, varying = (x[rows].any(axis=0) & ~x[earlier].any(axis=0) for x in (design, curves))
        spread, amplitudes = hyper.spread, hyper.amplitudes

        def z(factor):
            hyper.spread, hyper.amplitudes = spread * factor**terms, amplitudes * factor**varying
            study = design @ hyper.spread**2 + curves @ (hyper.amplitudes**2).sum(axis=0)
            return (errors / np.sqrt(noise + study))[rows]

        z(_factor(z, points.group[rows]))

    for number in np.unique(stage):
        size(stage == number, stage < number)


def silica_fume_spread(learned, records):
    """Return the spread with which Dnssm's ranges hold the studies' effects of silica fume."""
    bundled = records[records["bundled"] & records["property"].eq("dnssm")]
    model, pairs = fit_model("dnssm", bundled, {"dnssm": learned}), pairs_of(records)
    spreads, j = model.parts["concrete"][0].hyper.spread, model.trend.terms.index("silica_fume_pct")
    first = spreads[j]

    def z(factor):
        spreads[j] = first * factor
        return np.abs(z_scores(model, pairs))

    return first * _factor(z, pairs["study"].unique())


def _factor(z, studies):
    """Find the factor at which 90 % of the errors `z(factor)` lie inside the range."""
    numbers = pd.factorize(studies)[0]
    weights = 1 / np.bincount(numbers)[numbers]

    def excess(factor):
        return abs(np.quantile(z(factor), 0.9, weights=weights, method="inverted_cdf") - Z_90)

    return minimize_scalar(excess, bounds=(0.4, 2.5), options={"xatol": 0.01}).x
