"""The default predictor: 100,000 predictions beside the forest, and how fitting grows.

The large tables are bundled records copied into new studies, with jittered mixes and values.
"""

import sys

import numpy as np

from mixlife.models.predict import default_model
from mixlife.models.predictor.model import fit_model

from ..accuracy._rivals import matrices, paper_1_forest, records_of
from ..common import print_markdown, process_cost, scratch, side_by_side

PROPERTIES = ("dnssm", "strength")


def enlarged(records, count):
    random = np.random.default_rng(0)
    positions = np.arange(count)
    table = records.iloc[positions % len(records)].reset_index(drop=True)
    table["source"] = table["study"] = table["study"] + (positions // len(records)).astype(str)
    for column in ("w_b", "fly_ash_pct", "slag_pct", "fine_aggregate_kg_m3", "value"):
        table[column] *= random.uniform(0.95, 1.05, count)
    return table.assign(cement_pct=np.nan)


def predicting(name):
    records, model = records_of(name), default_model(name)
    rows = enlarged(records, 100_000).sample(frac=1, random_state=0).assign(source=None)
    x, new = matrices(records, rows)
    forest = paper_1_forest().fit(x, records["value"])
    times = side_by_side(
        {"default": lambda: model.predict(rows), "forest": lambda: forest.predict(new)}, repeats=3
    )
    return {
        "Property": name,
        "Default, with ranges and reasons, s": times["default"],
        "Forest, points only, s": times["forest"],
        "Ratio": times["default"] / times["forest"],
    }


def fitting(name, count):
    cost = process_cost(sys.executable, "-m", __spec__.name, name, count)
    return {"Property": name, "Records": count, "CPU s": cost.cpu_seconds, "Peak MB": cost.peak_mb}


if __name__ == "__main__" and len(sys.argv) == 3:
    fit_model(sys.argv[1], enlarged(records_of(sys.argv[1]), int(sys.argv[2])))
elif __name__ == "__main__":
    with scratch():
        records_of("dnssm")
        # First, because a child's peak memory starts from its parent's.
        print("Fitting, as a whole process.\n")
        print_markdown([fitting(name, n) for name in PROPERTIES for n in (3000, 10_000, 30_000)])
        print("100,000 predictions.\n")
        print_markdown([predicting(name) for name in PROPERTIES])
