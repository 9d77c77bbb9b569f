"""`mixlife evaluate dnssm --model all` against a plain serial loop, as whole processes.

The loop runs the same models on the same folds with scikit-learn's own tools. It gives point
predictions only, while mixlife also calibrates a 90 % range for each model in each fold.
"""

import sys
import warnings

from ..common import MIXLIFE, print_markdown, process_cost, scratch


def plain_loop(property):
    import numpy as np
    from sklearn.ensemble import StackingRegressor
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    from mixlife.kb import training_records
    from mixlife.kb.training import choose_inputs, numeric_columns
    from mixlife.models.estimators.catalogue import CATALOGUE, GROUPS
    from mixlife.models.evaluation import folds
    from mixlife.models.predictor.regressor import DefaultRegressor

    warnings.simplefilter("ignore")
    records = training_records(property)
    numbers = numeric_columns(records, property)
    x, y = numbers[choose_inputs(numbers, property)].to_numpy(), records["value"].to_numpy()
    y = np.log(y) if property == "dnssm" else y
    for entry in map(CATALOGUE.get, GROUPS["all"]):
        for train, test in folds(records) if entry.installed else ():
            known = records.iloc[train]
            if entry.name == "default":
                DefaultRegressor(property).fit(known, known["value"]).predict(records.iloc[test])
                continue
            model = entry.build()
            if entry.members:
                members = [(name, CATALOGUE[name].build()) for name in entry.members]
                model = StackingRegressor(members, model, cv=folds(known, k=4))
            model = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model)
            model.fit(x[train], (y[train] - y[train].mean()) / y[train].std()).predict(x[test])


def main():
    rows = []
    with scratch():
        process_cost(MIXLIFE, "sources")
        for property in ("dnssm", "strength"):
            loop = process_cost(sys.executable, "-m", __spec__.name, property)
            for jobs in ([], ["--jobs", 1])[: 2 if property == "dnssm" else 1]:
                ours = process_cost(MIXLIFE, "evaluate", property, "--model", "all", *jobs)
                rows.append(
                    {
                        "property": property,
                        "cores": "one" if jobs else "all",
                        "mixlife, s": ours.seconds,
                        "plain loop, s": loop.seconds,
                        "ratio": ours.seconds / loop.seconds,
                    }
                )
    print_markdown(rows)


if __name__ == "__main__":
    plain_loop(sys.argv[1]) if sys.argv[1:] else main()
