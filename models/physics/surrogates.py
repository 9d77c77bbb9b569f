"""The four surrogates of Yu et al. for the simulation, each tuned on its training runs alone.

XSVR and SVR get the same five folds, and 60 candidates of the same optimiser. The Gaussian process
and kriging get the most likely of three kernels, with a length scale for each input.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, Matern, WhiteKernel
from sklearn.model_selection import KFold
from sklearn.svm import SVR

from ...kb.arrays import Floats
from ..estimators.regressors import XSVR
from ..estimators.tuning import FoldArrays, Space, tune
from ..evaluation import metrics
from ..threads import one_thread

Surrogate = Callable[[Floats], Floats]
SURROGATES = ("XSVR", "SVR", "Gaussian process", "kriging")
#: Candidates that cross-validation tries, for XSVR and for SVR alike.
BUDGET = 60

_XSVR_SPACE: Space = {
    "C": (1e1, 1e7, "log"),
    "lambda2": (1e-4, 1.0, "log"),
    "epsilon": (1e-4, 0.1, "log"),
    "degree": (1, 5),
    "alpha": (0.2, 2.0),
    "sigma": (0.01, 10.0, "log"),
}
_SVR_SPACE = {"C": (1.0, 1e4, "log"), "gamma": (1e-3, 3.0, "log"), "epsilon": (1e-3, 0.1, "log")}
_SEARCHES = {"XSVR": (XSVR(), _XSVR_SPACE), "SVR": (SVR(max_iter=20_000), _SVR_SPACE)}


@one_thread
def fit_surrogate(name: str, x: Floats, y: Floats, seed: int = 0) -> Surrogate:
    """Tune and fit one of `SURROGATES`, and return its prediction function.

    XSVR and SVR are tuned by five-fold cross-validation, with one optimiser, budget and set of
    folds. The Gaussian process and kriging, which adds a linear trend, take the most likely of
    three kernels, with a length scale for each input and a noise level.
    """
    centre, spread, mean, sd = x.mean(axis=0), x.std(axis=0), y.mean(), y.std() or 1.0
    x, y = (x - centre) / spread, (y - mean) / sd
    # An input without effect drives its length scale to the bound, which is the right answer.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        if name in _SEARCHES:
            estimator, space = _SEARCHES[name]
            splits = KFold(5, shuffle=True, random_state=seed).split(x)
            folds = [FoldArrays(x[train], y[train], x[test], y[test]) for train, test in splits]
            best = tune(estimator, space, folds, method="genetic", budget=BUDGET, seed=seed).best
            model = type(estimator)(**estimator.get_params() | best).fit(x, y)
        else:
            model = _most_likely(x, y, name == "kriging", seed)
    return lambda new: mean + sd * model.predict((new - centre) / spread)


def _most_likely(x: Floats, y: Floats, trend: bool, seed: int) -> Any:
    scales, bounds = np.full(x.shape[1], 3.0), (0.05, 1e3)
    fits = []
    for shape in (RBF(scales, bounds), *(Matern(scales, bounds, nu) for nu in (1.5, 2.5))):
        kernel = ConstantKernel(1, (1e-6, 1e4)) * shape + WhiteKernel(1e-3, (1e-8, 1))
        if trend:  # a wide prior on its coefficients makes this universal kriging
            kernel += ConstantKernel(100, "fixed") * DotProduct(1, "fixed")
        process = GaussianProcessRegressor(kernel, n_restarts_optimizer=1, random_state=seed)
        fits.append(process.fit(x, y))
    return max(fits, key=lambda fit: fit.log_marginal_likelihood_value_)


def surrogate_scores(simulated: Floats, predicted: Floats) -> dict[str, float]:
    """Return the scores of Yu et al. (equations 28 to 30).

    They are ``r2``, ``rmse_mm``, ``relative_error_pct`` and ``cdf_error_pct``, the largest
    relative gap between the two distributions' depths at one probability.
    """
    scores, ordered = metrics(simulated, predicted), np.sort(simulated)
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            "r2": scores["r2"],
            "rmse_mm": scores["rmse"],
            "relative_error_pct": 100 * scores["rmse"] / np.sqrt(np.mean(simulated**2)),
            "cdf_error_pct": 100 * np.abs(1 - np.sort(predicted) / ordered).max(),
        }
