import numpy as np
import pandas as pd
import pytest

from mixlife.models.estimators.catalogue import CATALOGUE, find_model
from mixlife.models.estimators.fitting import fit_pipeline
from mixlife.models.estimators.pipeline import Calibration, Link
from mixlife.models.estimators.regressors import InverseErrorWeights
from mixlife.models.estimators.settings import Settings
from mixlife.models.estimators.tuning import value_at


def made_up(seed, studies):
    """Each study has its own w/b and its own offset, which a flexible model can memorise."""
    rng = np.random.default_rng(seed)
    study = np.repeat(np.arange(studies), 5)
    w_b = rng.uniform(0.3, 0.6, studies)[study] + rng.normal(0, 1e-5, len(study))
    ln = 4 * w_b + rng.normal(0, 0.3, studies)[study] + rng.normal(0, 0.03, len(study))
    return pd.DataFrame({"study": study, "w_b": w_b, "value": np.exp(ln)})


@pytest.mark.parametrize(("power", "weights"), [(1, [2 / 3, 1 / 3]), (2, [0.8, 0.2])])
def test_inverse_error_weights(power, weights):
    y = np.array([3.0, 5])
    fitted = InverseErrorWeights(power).fit(y[:, None] + [[1, 2], [-1, 2]], y)
    assert fitted.predict(np.eye(2)) == pytest.approx(weights)


def test_the_conformal_margin_is_the_right_order_statistic():
    errors = np.random.default_rng(0).permutation(np.arange(1.0, 21))
    assert Calibration(errors, np.zeros(20)).margin() == 19  # ⌈0.9 × 21⌉


def test_the_range_of_a_model_that_memorises_holds_for_new_studies():
    pipeline = fit_pipeline("dnssm", Settings("tree"), made_up(0, 150))
    new = made_up(1, 600)
    errors = np.log(new["value"] / pipeline.values(pipeline.matrix(new)))
    assert 0.85 < np.mean(errors.abs() <= pipeline.calibration.margin()) < 0.95


def test_ensemble_weights_come_from_held_out_groups():
    settings = Settings("inverse-mse", {"forest.n_estimators": 10})
    forest, svr, _ = fit_pipeline("dnssm", settings, made_up(0, 60)).calibration.combiner.weights_
    assert forest < svr  # on its own training rows the forest would take nearly all the weight


def test_predictions_stay_possible():
    assert Link("carbonation_depth", False).back(np.array([-3.0])) == 0
    assert Link("dnssm", True).back(np.array([1e6])) == pytest.approx(500)
    link = Link("carbonation_depth", True)
    assert link.back(link.forward([0, 7])) == pytest.approx([0, 7])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if entry.space])
def test_the_corners_of_each_search_space_can_be_fitted(name):
    entry = CATALOGUE[name]
    if not entry.installed:
        pytest.skip(f"{name} is not installed")
    x = np.random.default_rng(0).normal(size=(40, 2))
    for corner in (0, 1):
        params = {key: value_at(axis, corner) for key, axis in entry.space.items()}
        params |= {key: 3 for key in ("n_estimators",) if key in entry.build().get_params()}
        assert np.isfinite(entry.build(params).fit(x, (x[:, 0] > 0) * 1).predict(x)).all()


def test_names_as_people_type_them():
    assert {find_model(n).name for n in ("Forest", "random_forest", "Random Forest")} == {"forest"}


@pytest.mark.filterwarnings("error")
def test_the_logistic_penalty_takes_either_of_its_names_in_any_scikit_learn():
    records, options = made_up(0, 12), {"smote": False, "impute": "regression"}

    def weights(**params):
        fitted = fit_pipeline("dnssm", Settings("logistic", params, **options), records)
        return fitted.members["logistic"].estimator.coef_

    np.testing.assert_allclose(weights(C=0.1), weights(alpha=10))
    assert np.abs(weights(C=0.1)).sum() < np.abs(weights()).sum()
    tuned = Settings("logistic", tune="random", budget=2, **options)
    assert len(fit_pipeline("dnssm", tuned, records).chosen) == 1


def test_a_stack_on_many_records_has_a_range_that_holds_for_new_studies():
    params = {"forest.n_estimators": 5, "neural.max_iter": 20, "stack.max_iter": 20}
    pipeline = fit_pipeline("dnssm", Settings("stack", params), made_up(0, 120))
    new = made_up(1, 400)
    errors = np.abs(pipeline.modelled(pipeline.matrix(new)) - np.log(new["value"]))
    assert 0.85 < (errors < pipeline.calibration.margin()).mean() < 0.95
