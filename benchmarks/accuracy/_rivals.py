"""The default predictor and its rivals on the same folds, everything fitted inside the fold."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from xgboost import XGBRegressor

from mixlife import kb
from mixlife.kb.cements import parse_cement
from mixlife.kb.vocabulary import CONDITIONS, MIX_QUANTITIES, PROPERTIES
from mixlife.models.evaluation import folds, metrics, strictest_split
from mixlife.models.predictor.regressor import DefaultRegressor

SEEDS = range(5)
USUAL = {"n_estimators": 200, "learning_rate": 0.08, "max_depth": 4}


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


def on_logarithms(rival):
    return lambda train, test: np.exp(rival(train.assign(value=np.log(train["value"])), test))


def default(train, test):
    fitted = DefaultRegressor(train["property"].iloc[0]).fit(train, train["value"])
    return fitted.answers(test)[["value", "low", "high"]].to_numpy()


def held_out(model, records, split, k, seed, extra=None):
    """Predict every record from the other folds, and from `extra` records if given."""
    found = np.full((len(records), 3), np.nan)
    for train, test in folds(records, split, k, seed):
        known = pd.concat([records.iloc[train], extra], ignore_index=True)
        predicted = model(known, records.iloc[test]).reshape(len(test), -1)
        found[test, : predicted.shape[1]] = predicted
    return found


def scored(measured, found):
    scores = metrics(measured, *np.asarray(found).reshape(len(measured), -1).T)
    errors = np.abs(np.asarray(found).reshape(len(measured), -1)[:, 0] / measured - 1)
    return scores | {"median_error_pct": 100 * np.nanmedian(errors)}


def cross_validated(model, records, split, k=5, extra=None, seeds=SEEDS):
    """The scores of pooled held-out predictions, averaged over the fold seeds."""
    runs = [scored(records["value"], held_out(model, records, split, k, s, extra)) for s in seeds]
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
