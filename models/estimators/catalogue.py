"""Every model that can be trained, as a table. Reading it imports none of their libraries.

Hyperparameters apply to a target that has been scaled to a mean of 0 and an sd of 1.
"""

import importlib
import importlib.util
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...kb.checks import check_choice
from ...kb.messages import MixlifeError, require_extra
from ..libraries import BOOSTERS, booster_library

DEFAULT = "default"


@dataclass(frozen=True)
class Entry:
    """One model of the catalogue."""

    name: str
    title: str
    estimator: str  # its scikit-learn class, as module:Class; an ensemble's combines its members
    params: Mapping[str, Any] = field(default_factory=dict)
    space: Mapping[str, Any] = field(default_factory=dict)  # the ranges that tuning searches
    classifier: bool = False
    members: tuple[str, ...] = ()
    max_records: int = 1_000_000  # lower where time or memory grows with their square
    seconds: float = 0.005  # of a fit to 1,000 records, to tell whether workers are worth starting

    @property
    def library(self) -> str:
        """The package that holds the estimator; empty for mixlife's own."""
        return self.estimator.split(":")[0].split(".")[0]

    @property
    def installed(self) -> bool:
        """Whether that package can be imported."""
        return not self.library or importlib.util.find_spec(self.library) is not None

    def require(self) -> None:
        """Refuse, and say what to do, if that package is missing or cannot be loaded."""
        if self.library == "lightgbm":
            require_extra("research", self.library)
        if self.library in BOOSTERS:
            booster_library(self.library)

    def build(self, params: Mapping[str, Any] | None = None, seed: int = 0) -> Any:
        """Return the unfitted estimator, with `params` laid over the catalogue's."""
        self.require()
        module, name = self.estimator.split(":")
        estimator = getattr(importlib.import_module(module, __package__), name)(**self.params)
        known, params = _hyperparameters(estimator), dict(params or {})
        if self.name == "logistic":  # scikit-learn 1.10 replaced C by alpha = 1 / C
            other, own = ("C", "alpha") if "alpha" in known else ("alpha", "C")
            if isinstance(params.get(other), int | float) and params[other]:
                params[own] = 1 / params.pop(other)
        if unknown := [key for key in params if key not in known]:
            raise MixlifeError(
                f"{self.name} has no hyperparameter '{unknown[0]}'. "
                f"Choose from: {', '.join(known)}."
            )
        seeded = {"random_state": seed} if "random_state" in known else {}
        return estimator.set_params(**seeded | params)

    def usual_space(self) -> dict[str, Any]:
        """Return the ranges of `space` that the installed library has a hyperparameter for."""
        known = self.hyperparameters()
        return {key: bounds for key, bounds in self.space.items() if key in known}

    def hyperparameters(self) -> dict[str, Any]:
        """Return every hyperparameter that the installed library has, with its usual value."""
        return _hyperparameters(self.build())


def _hyperparameters(estimator: Any) -> dict[str, Any]:
    return {key: value for key, value in estimator.get_params().items() if value != "deprecated"}


_LINEAR, _MLP = "sklearn.linear_model:", "sklearn.neural_network:MLPRegressor"
_WEIGHTS, _MEMBERS = ".regressors:InverseErrorWeights", ("forest", "svr", "neural")
_L1 = {"alpha": 0.01, "max_iter": 5000}
_KNN = {"n_neighbors": (1, 30), "weights": ["uniform", "distance"], "p": (1, 2)}
_TREE = {"max_depth": (2, 20), "min_samples_leaf": (1, 20)}
_FOREST = {"max_depth": (3, 30), "min_samples_leaf": (1, 10), "max_features": (0.3, 1.0)}
_KERNEL = {"C": (0.01, 300.0, "log"), "gamma": (1e-3, 3.0, "log")}
_XSVR_SPACE = {
    "C": (0.01, 1e4, "log"),
    "sigma": (0.1, 100.0, "log"),
    "degree": (1, 4),
    "epsilon": (1e-3, 0.3, "log"),
    "lambda2": (1e-4, 1.0, "log"),
}
_BOOST = {
    "n_estimators": (50, 500),
    "learning_rate": (0.01, 0.3, "log"),
    "subsample": (0.5, 1.0),
    "colsample_bytree": (0.5, 1.0),
    "reg_lambda": (0.01, 30.0, "log"),
}
_XGB = {"n_estimators": 200, "learning_rate": 0.08, "max_depth": 4, "n_jobs": 1}
_XGB_SPACE = {**_BOOST, "max_depth": (2, 8), "min_child_weight": (1, 10)}
_LGBM = {"subsample_freq": 1, "min_child_samples": 10, "n_jobs": 1, "verbose": -1}
_LGBM_SPACE = {**_BOOST, "num_leaves": (4, 48), "min_child_samples": (2, 30)}

# fmt: off
_ENTRIES = (
    Entry(DEFAULT, "the default predictor", "", seconds=0.15),
    Entry("linear", "linear regression", _LINEAR + "LinearRegression"),
    Entry("ridge", "ridge regression", _LINEAR + "Ridge", space={"alpha": (1e-3, 1e3, "log")}),
    Entry("lasso", "lasso", _LINEAR + "Lasso", _L1, {"alpha": (1e-4, 1.0, "log")}),
    Entry("elastic-net", "elastic net", _LINEAR + "ElasticNet", _L1,
          {"alpha": (1e-4, 1.0, "log"), "l1_ratio": (0.05, 1.0)}),
    Entry("knn", "nearest neighbours", "sklearn.neighbors:KNeighborsRegressor",
          {"algorithm": "brute"}, _KNN),
    Entry("tree", "decision tree", "sklearn.tree:DecisionTreeRegressor",
          {"min_samples_leaf": 3}, _TREE),
    Entry("forest", "random forest", "sklearn.ensemble:RandomForestRegressor",
          {"n_estimators": 100, "max_depth": 30}, _FOREST, seconds=0.1),
    Entry("svr", "support vector regression", "sklearn.svm:SVR",
          space={**_KERNEL, "epsilon": (0.01, 0.5, "log")}, max_records=40_000, seconds=0.03),
    Entry("neural", "neural network", _MLP,
          {"hidden_layer_sizes": 16, "solver": "lbfgs", "alpha": 3.0, "max_iter": 150},
          {"hidden_layer_sizes": (4, 48), "alpha": (0.01, 100.0, "log"),
           "activation": ["relu", "tanh"]}, seconds=0.03),
    Entry("xgboost", "XGBoost", "xgboost:XGBRegressor", _XGB, _XGB_SPACE, seconds=0.03),
    Entry("lightgbm", "LightGBM", "lightgbm:LGBMRegressor", _LGBM, _LGBM_SPACE, seconds=0.03),
    Entry("kelm", "kernel extreme learning machine", ".regressors:KELM", {"C": 3.0},
          {**_KERNEL, "C": (0.01, 1e4, "log")}, max_records=8000, seconds=0.03),
    Entry("xsvr", "extended support vector regression", ".regressors:XSVR", space=_XSVR_SPACE,
          max_records=5000, seconds=0.14),
    Entry("inverse-rmse", "ensemble weighted by 1/RMSE", _WEIGHTS, {"power": 1},
          members=_MEMBERS, max_records=40_000),
    Entry("inverse-mse", "ensemble weighted by 1/MSE", _WEIGHTS, {"power": 2},
          members=_MEMBERS, max_records=40_000),
    Entry("stack", "ensemble stacked by a 10–5 network", _MLP,
          {"hidden_layer_sizes": (10, 5), "batch_size": 32, "max_iter": 100},
          members=_MEMBERS, max_records=40_000),
    Entry("logistic", "logistic regression", _LINEAR + "LogisticRegression", {"max_iter": 500},
          dict.fromkeys(("C", "alpha"), (1e-3, 1e3, "log")), classifier=True),
    Entry("knn-classifier", "nearest neighbours", "sklearn.neighbors:KNeighborsClassifier",
          {"algorithm": "brute"}, _KNN, classifier=True),
    Entry("tree-classifier", "decision tree", "sklearn.tree:DecisionTreeClassifier",
          {"min_samples_leaf": 3}, _TREE, classifier=True),
    Entry("forest-classifier", "random forest", "sklearn.ensemble:RandomForestClassifier",
          space=_FOREST, classifier=True, seconds=0.4),
    Entry("svm", "support vector machine", "sklearn.svm:SVC",
          space=_KERNEL, classifier=True, max_records=20_000, seconds=0.3),
    Entry("xgboost-classifier", "XGBoost", "xgboost:XGBClassifier",
          {**_XGB, "n_estimators": 100}, _XGB_SPACE, classifier=True, seconds=0.15),
    Entry("lightgbm-classifier", "LightGBM", "lightgbm:LGBMClassifier",
          _LGBM, _LGBM_SPACE, classifier=True, seconds=0.3),
)
# fmt: on

CATALOGUE = {entry.name: entry for entry in _ENTRIES}
#: Names that stand for several models.
GROUPS = {
    "all": [entry.name for entry in _ENTRIES if not entry.classifier],
    "classifiers": [DEFAULT, *(entry.name for entry in _ENTRIES if entry.classifier)],
}
_SYNONYMS = {
    "random-forest": "forest",
    "rf": "forest",
    "decision-tree": "tree",
    "xgb": "xgboost",
    "lgbm": "lightgbm",
    "elasticnet": "elastic-net",
    "ann": "neural",
    "mlp": "neural",
    "hem-iv": "inverse-mse",
    "hem-ann": "stack",
}


def find_model(name: str) -> Entry:
    """Return the model of that name, whatever its letter case or word separator."""
    key = name.strip().lower().replace("_", "-").replace(" ", "-")
    if key in GROUPS:
        raise MixlifeError(f"'{name}' stands for several models. Name one of them here.")
    key = _SYNONYMS.get(key, key)
    check_choice("model", key, CATALOGUE)
    return CATALOGUE[key]
