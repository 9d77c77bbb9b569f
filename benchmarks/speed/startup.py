"""`screen`, its first run and `--help`, beside a script that fits a random forest."""

import itertools
import sys

from mixlife.kb import training_table

from ..common import MIXLIFE, print_markdown, process_cost, scratch, side_by_side

RIVAL = """
import sys
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

table = pd.read_csv(sys.argv[1])
inputs, target = table.drop(columns="dnssm"), table["dnssm"]
forest = RandomForestRegressor(100, max_depth=30, random_state=0).fit(inputs, target)
print(forest.predict(inputs.head(6)))
"""
TARGETS = {"screen --example": 0.4, "the very first run": 5, "--help": 0.15}

with scratch() as folder:
    table = training_table("dnssm", impute="median").frame.select_dtypes("number")
    table.to_csv(folder / "table.csv", index=False)
    fresh = (folder / f"first{number}.sqlite" for number in itertools.count())
    contenders = {
        "the forest script": lambda: process_cost(
            sys.executable, "-c", RIVAL, folder / "table.csv"
        ),
        "screen --example": lambda: process_cost(MIXLIFE, "screen", "--example"),
        "the very first run": lambda: process_cost(
            MIXLIFE, "screen", "--example", "--db", next(fresh)
        ),
        "--help": lambda: process_cost(MIXLIFE, "--help"),
    }
    side_by_side(contenders, repeats=1)  # fills the caches of bytecode and of the default models
    seconds = side_by_side(contenders, repeats=7)

rival = seconds["the forest script"]
print_markdown(
    [
        {"Process": name, "Seconds": took, "Ratio": took / rival, "Limit": TARGETS.get(name, "")}
        for name, took in seconds.items()
    ]
)
