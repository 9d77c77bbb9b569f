"""The records that each property's priors are learned from.

A property's own bundled records are never among them, since the predictor is fitted on those.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from mixlife import kb
from mixlife.kb.datasets import read_dataset
from mixlife.kb.messages import listening
from mixlife.kb.vocabulary import PROPERTIES

from ..accuracy._public import FILES
from ..common import REFERENCE, scratch

#: The workbook's coefficients are of mixed methods. Only their ratios within a study are used.
MIXED, PUBLISHED = "charge-passed's coefficients", "published ratios"
CHLORIDE = ["dnssm", "bulk_diffusion", "charge_passed", MIXED, PUBLISHED]


def all_records():
    """Return every usable record of concrete, bundled or public. Missing sets are downloaded."""
    copies = {name: REFERENCE / f if REFERENCE.is_dir() else None for name, f in FILES.items()}
    with listening(lambda _: None):
        with scratch():
            for name, copy in copies.items():
                kb.add_dataset(name, copy)
            found = [kb.training_records(name) for name in PROPERTIES]
        with scratch():
            mapping = {
                "columns": {"扩散系数": "bulk_diffusion, 1e-12 m2/s", "电通量": "charge_passed"}
            }
            reading = read_dataset("charge-passed", copies["charge-passed"], mapping)
            kb.add(reading, source_key="mixed", collection="mixed", skip_invalid=True)
            mixed = kb.training_records("bulk_diffusion", source="mixed")
    records = pd.concat(found)
    low, high = np.array([PROPERTIES[name].plausible for name in records["property"]]).T
    mixed = mixed[mixed["value"].between(0.2, 50)].assign(property=MIXED, collection=MIXED)
    records = pd.concat([records[records["value"].between(low, high)], mixed, _published()])
    records = records.astype({"bundled": bool, "has_study": bool})
    return records[records["material"] == "concrete"].reset_index(drop=True)


def _published():
    """Each published ratio as a study of two mixes. Their w/b is the same, so any will do."""
    ratios = pd.read_csv(Path(__file__).with_name("published.csv"))
    pairs = pd.concat([ratios[["study"]].assign(ratio=1.0), ratios.drop(columns="origin")])
    same = {"w_b": 0.45, "material": "concrete", "bundled": False, "has_study": True}
    pairs = pairs.rename(columns={"ratio": "value"}).fillna(0)
    return pairs.assign(property=PUBLISHED, collection=PUBLISHED, **same)


def evidence_for(name, records):
    """Return the records that teach one property, with `value` on that property's scale."""
    records = records[~(records["bundled"] & records["property"].eq(name))]
    if name == "resistivity":  # by Ohm's law, for a disc of 95 × 50 mm
        charges = records[records["property"] == "charge_passed"]
        return charges.assign(value=183_730 / charges["value"])
    if name not in ("dnssm", "bulk_diffusion"):
        return records[records["property"] == name]
    records = records[records["property"].isin(CHLORIDE)]
    logs = np.log(records["value"])
    logs -= logs.groupby(records["property"]).transform("mean")  # each test has its own level
    logs[records["property"] == "charge_passed"] *= charge_power(records)
    return records.assign(value=np.exp(1.3 + logs), study=records["study"] + records["property"])


def charge_power(records):
    """How much of a change in ln(charge) shows in the ln of a coefficient, within a study."""
    mix = ["study", "w_b", "binder_kg_m3", "fly_ash_pct", "slag_pct", "silica_fume_pct"]
    both = records[records["property"].isin([MIXED, "charge_passed"])]
    logs = np.log(both.pivot_table("value", mix, "property")).dropna()
    logs -= logs.groupby("study").transform("mean")
    return float(np.polyfit(logs["charge_passed"], logs[MIXED], 1)[0])
