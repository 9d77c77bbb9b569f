"""The default predictor and its rivals on the same folds, everything fitted inside the fold.

The learned priors are fitted inside the fold too. A score is that of the pooled held-out
predictions, averaged over five ways of dealing the folds, or over three for the public sets. The
rivals get every mix and test column that the records hold, including the cement's type and class.

- The forest is that of Li et al. (2024), with 100 trees of depth 30.
- XGBoost has 200 trees of depth 4, and a learning rate of 0.08.
- Tuned XGBoost is the best of 12 settings, on three grouped folds of the training part.
- GPBoost is boosted trees with a random effect for each study, fitted to logarithms. It has the
  best of 14 settings on the Dnssm folds.
"""

from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from xgboost import XGBRegressor

from mixlife import kb
from mixlife.kb.cements import parse_cement
from mixlife.kb.vocabulary import CONDITIONS, MIX_QUANTITIES, PROPERTIES
from mixlife.models.evaluation import folds, metrics, strictest_split
from mixlife.models.predictor.model import fit_model

from ._unseen import RANGE, learned_without

SEEDS = range(5)
USUAL = {"n_estimators": 200, "learning_rate": 0.08, "max_depth": 4}
#: The best of fourteen settings on the Dnssm folds.
GPBOOST = {"learning_rate": 0.02, "max_depth": 3, "min_data_in_leaf": 20}
GPBOOST |= {"num_threads": 1, "verbose": -1}


def records_of(property_name, source=None, least=20):
    """The records that the default model trains on, of one source or collection if named."""
    records = kb.training_records(property_name, source=source)
    keep = records["w_b"].notna() & records["value"].between(*PROPERTIES[property_name].plausible)
    counts = records[keep].groupby("material")["value"].transform("size")
    return records[keep][counts >= least].reset_index(drop=True)


def matrices(train, test):
    """All that the records say of mix and test, as numbers, with the training medians in gaps."""
    both = pd.concat([train, test], ignore_index=True)
    cements = [parse_cement(text) for text in both["cement_type"]]
    kinds = both[["material", "zone"]].assign(
        cement=[c.family or text for c, text in zip(cements, both["cement_type"], strict=True)]
    )
    table = both[[*MIX_QUANTITIES, *CONDITIONS]].assign(
        grade=[c.strength_class for c in cements], rapid=[c.rapid for c in cements]
    )
    table = table.join(pd.get_dummies(kinds)).astype(float)
    seen = table.iloc[: len(train)]
    table = table.loc[:, seen.nunique() > 1].fillna(seen.median()).to_numpy()
    return table[: len(train)], table[len(train) :]


def paper_1_forest():
    return RandomForestRegressor(n_estimators=100, max_depth=30, random_state=0)


def forest(train, test):
    x, new = matrices(train, test)
    return paper_1_forest().fit(x, train["value"]).predict(new)


def xgboost(train, test, settings=USUAL):
    x, new = matrices(train, test)
    return XGBRegressor(n_jobs=1, **settings).fit(x, train["value"]).predict(new)


def tuned_xgboost(train, test, candidates=12):
    """A random search, scored on three grouped folds of the training part."""
    random = np.random.default_rng(0)
    options = [USUAL] + [
        {
            "n_estimators": int(random.integers(150, 500)),
            "learning_rate": float(np.exp(random.uniform(np.log(0.03), np.log(0.2)))),
            "max_depth": int(random.integers(2, 7)),
            "min_child_weight": int(random.integers(1, 8)),
            "subsample": random.uniform(0.6, 1),
            "colsample_bytree": random.uniform(0.5, 1),
        }
        for _ in range(candidates - 1)
    ]
    x, y = matrices(train, test)[0], train["value"].to_numpy()
    inner = folds(train, strictest_split(train), 3)

    def error(settings):
        model = XGBRegressor(n_jobs=1, **settings)
        return sum(((model.fit(x[a], y[a]).predict(x[b]) - y[b]) ** 2).sum() for a, b in inner)

    return xgboost(train, test, min(options, key=error))


def gpboost(train, test):
    """Boosted trees with a random effect for each study, which a known study's rows get too."""
    import gpboost as gpb

    x, new = matrices(train, test)
    studies = gpb.GPModel(group_data=train["study"].to_numpy(str), num_parallel_threads=1)
    booster = gpb.train(GPBOOST, gpb.Dataset(x, train["value"].to_numpy()), 200, studies)
    return booster.predict(new, group_data_pred=test["study"].to_numpy(str))["response_mean"]


def on_logarithms(rival):
    return lambda train, test: np.exp(rival(train.assign(value=np.log(train["value"])), test))


def default(train, test, everything=None):
    """For rows of a public set, give `everything`, to learn the priors without them."""
    learned = None if everything is None else learned_without(test, everything)
    model = fit_model(train["property"].iloc[0], train.assign(source=train["study"]), learned)
    return model.predict(test.assign(source=test["study"]))[RANGE].to_numpy()


def pooled_only(train, test):
    """The default, if a large source were not also fitted alone."""
    with patch("mixlife.models.predictor.model._OWN_RECORDS", np.inf):
        return default(train, test)


def held_out(model, records, split, k, seed):
    """Predict every record from the other folds."""
    found = np.full((len(records), 3), np.nan)
    for train, test in folds(records, split, k, seed):
        predicted = model(records.iloc[train], records.iloc[test]).reshape(len(test), -1)
        found[test, : predicted.shape[1]] = predicted
    return found


def scored(measured, found, studies=None):
    """With `studies`, ``mse_ln_equal`` weighs each of them equally."""
    columns = np.asarray(found).reshape(len(measured), -1).T
    ratios = columns[0] / np.asarray(measured)
    scores = metrics(measured, *columns) | {"median_error_pct": 100 * np.nanmedian(abs(ratios - 1))}
    if studies is not None:
        squares = pd.Series(np.log(np.maximum(ratios, 0.01)) ** 2)
        scores["mse_ln_equal"] = squares.groupby(np.asarray(studies)).mean().mean()
    return scores


def cross_validated(model, records, split, k=5, seeds=SEEDS):
    """The scores of pooled held-out predictions, averaged over the fold seeds."""
    runs = [scored(records["value"], held_out(model, records, split, k, s)) for s in seeds]
    return pd.DataFrame(runs).mean().to_dict()


def comparison(scores, by="rmse"):
    """Table rows for named scores, with the error of the first over that of each."""
    ours = next(iter(scores.values()))[by]
    return [
        {
            "Model": name,
            "RMSE": f"{score['rmse']:.3f}",
            "RMSE of ln": score["rmse_ln"],
            "R²": score["r2"],
            "Default ÷ this": ours / score[by],
            "In the 90 % range, %": 100 * score["coverage"],
        }
        for name, score in scores.items()
    ]
