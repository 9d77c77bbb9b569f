"""Fitting, on made-up records whose true model is known."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.optimize import approx_fprime
from sklearn.base import clone

from mixlife.kb.reading import checked_rows
from mixlife.models.predictor import trees
from mixlife.models.predictor.covariance import Hyperparameters
from mixlife.models.predictor.inputs import encode
from mixlife.models.predictor.likelihood import BlockLikelihood
from mixlife.models.predictor.model import Model, fit_model
from mixlife.models.predictor.priors import priors_of
from mixlife.models.predictor.regressor import DefaultRegressor
from mixlife.models.predictor.trend import Trend

SETTINGS = {"depth": 4, "rate": 0.2, "least_weight": 1, "rounds": 30, "shrinkage": 1}


def made_up(studies, seed):
    """Six records a study: offsets of sd 0.25, noise of 0.15, and no effect of silica fume."""
    random, count = np.random.default_rng(seed), 6 * studies
    w_b, fume = random.uniform(0.3, 0.6, count), random.choice([0, 5, 10], count)
    offsets = np.repeat(random.normal(0, 0.25, studies), 6)
    value = 9 * (w_b / 0.45) ** 2 * np.exp(offsets + random.normal(0, 0.15, count))
    study = [f"{seed}-{i // 6}" for i in range(count)]
    columns = {"study": study, "w_b": w_b, "silica_fume_pct": fume, "value": value}
    return pd.DataFrame(columns | {"cement_type": "P·O 42.5"})


@pytest.fixture(scope="module")
def fitted():
    records = made_up(80, 0)
    return clone(DefaultRegressor("dnssm")).fit(records.drop(columns="value"), records["value"])


def test_records_take_over_from_the_prior(fitted):
    rows = pd.DataFrame({"w_b": [0.35, 0.55, 0.35], "silica_fume_pct": [0, 0, 10]})
    answers = fitted.answers(rows.assign(cement_type="P·O 42.5"))
    np.testing.assert_allclose(answers["value"], 9 * (rows["w_b"] / 0.45) ** 2, rtol=0.15)
    assert not answers["assumed"].any()


def test_the_range_covers_new_studies(fitted):
    new = made_up(300, 1)
    low, high = fitted.predict_interval(new)
    assert 0.86 < new["value"].between(low, high).mean() < 0.97


def test_a_study_that_was_fitted_keeps_its_effect(fitted):
    seen = made_up(80, 0)
    errors = [
        np.log(fitted.predict(f) / seen["value"]).std() for f in (seen, seen.assign(study=""))
    ]
    assert errors[0] < 0.17 < 0.24 < errors[1]


def test_other_collections_do_not_blur_a_large_source():
    large = made_up(30, 0).assign(study="large", source="large")
    rough = made_up(20, 1).assign(value=lambda frame: frame["value"].to_numpy()[::-1])
    rows = pd.DataFrame({"w_b": 0.35, "source": ["large", None]})
    alone = fit_model("bulk_diffusion", large).predict(rows)
    pooled = Model.from_bytes(fit_model("bulk_diffusion", pd.concat([rough, large])).to_bytes())
    ratio = pooled.predict(rows)["high"] / alone["high"]
    assert ratio[0] == pytest.approx(1)
    assert ratio[1] != pytest.approx(1, rel=0.02)
    assert list(pooled.nearest(rows, 1)["row"]) == [0, 1]


def test_mortar_records_leave_concrete_alone():
    concrete = made_up(10, 0)
    mortar = made_up(5, 1).assign(material="mortar", value=lambda frame: 4 * frame["value"])
    rows = pd.DataFrame({"w_b": 0.45, "material": ["concrete", "mortar"]})
    alone = fit_model("dnssm", concrete).values(rows)
    both = fit_model("dnssm", pd.concat([concrete, mortar])).values(rows)
    assert both[0] == alone[0]
    assert np.isnan(alone[1])
    assert both[1] > 2.5 * both[0]


@pytest.mark.parametrize(
    "name", ["charge_passed", "resistivity", "surface_chloride", "water_absorption", "sorptivity"]
)
def test_every_property_learns_from_a_few_records(name):
    scale = {"charge_passed": 300, "resistivity": 10, "surface_chloride": 0.05}.get(name, 0.5)
    records = made_up(4, 0).assign(w_b=0.45, silica_fume_pct=0, exposure_days=365, value=9 * scale)
    answer = fit_model(name, records).predict(records[:1]).iloc[0]
    assert answer["value"] == pytest.approx(9 * scale, rel=0.05)
    assert answer["high"] > 1.2 * answer["value"]


def test_the_likelihood_gradient_matches_finite_differences():
    basis, records = Trend(priors_of("strength")), made_up(5, 0)
    records["water_kg_m3"] = np.linspace(150, 220, len(records))
    encoded = encode(checked_rows(records), basis.names)
    points = basis.points(encoded, np.zeros(len(basis.names)), pd.factorize(records["study"])[0])
    block = BlockLikelihood(
        basis, points, np.log(records["value"].to_numpy() / 9), np.zeros(len(records))
    )
    start = [basis.spread, basis.amplitudes.ravel(), np.full(len(basis.own_smooth), 2.0), [0.1]]
    cuts = np.cumsum([len(part) for part in start])[:-1]

    def cost(x):
        spread, amplitudes, lengths, noise = np.split(np.concatenate(start) * np.exp(x), cuts)
        return block.cost(Hyperparameters(spread, amplitudes.reshape(4, -1), lengths, noise))

    x = np.zeros(cuts[-1] + 1)
    np.testing.assert_allclose(cost(x)[1], approx_fprime(x, lambda x: cost(x)[0], 1e-5), atol=2e-3)


@pytest.fixture(scope="module")
def grown():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 4)).round(1)
    y = x[:, 0] + np.sin(3 * x[:, 1]) * x[:, 2]
    booster = trees.grow(x, y, random.uniform(0.5, 1, 200), [1, 0, 0, 0], SETTINGS)
    return x, booster, trees.boxes_of(booster, x, 2.0)


def test_the_trees_equal_xgboosts_own_output(grown):
    x, booster, boxes = grown
    new = np.vstack([x, 3 * np.random.default_rng(1).normal(size=(800, 4))])  # on and off splits
    expected = booster.predict(xgboost.DMatrix(new)) + 2
    np.testing.assert_allclose(boxes.predict(new, np.isnan(new)), expected, atol=1e-5)


def test_the_trees_average_exactly_over_inputs_not_given(grown):
    x, booster, boxes = grown
    missing = np.array([[False, True, True, False]])
    expected = booster.predict(xgboost.DMatrix(np.where(missing, x, x[0]))).mean() + 2
    assert boxes.predict(x[:1], missing)[0] == pytest.approx(expected, abs=1e-5)
