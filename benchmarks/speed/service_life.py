"""Service life: a 100-year curve against rational-rc, and what verdicts add to screening.

rational-rc is GPL and pins NumPy, so it runs in an environment of its own, and takes minutes.
To include it, name that environment's interpreter:

    python -m venv .venv/rc && .venv/rc/bin/pip install rational-rc==0.2.4 "numpy<2.4"
    RATIONAL_RC_PYTHON=.venv/rc/bin/python python -m benchmarks speed service_life
"""

import itertools
import json
import os
import statistics
import subprocess
import time

import numpy as np
import pandas as pd

from benchmarks.common import MIXLIFE, print_markdown, process_cost, scratch, side_by_side

# Fly ash, Dnssm 6, submerged at 10 °C, with the cover and the surface chloride fixed.
RATIONAL_RC = """
import json, time, types
from rational_rc.chloride import ChlorideModel
model = ChlorideModel(types.SimpleNamespace(
    marine=True, C_0_M=19.0, n=0, C_R_i=0, h_S_i=1, C_eqv_to_C_S_0=lambda _: 3.0, C_0=0.1,
    exposure_condition="submerged", T_real=283, D_RCM_test=6e-12,
    concrete_type="Portland fly ash cement concrete", C_crit_distrib_param=(0.6, 0.15, 0.2, 2.0)))
start = time.process_time()
pf, _ = model.chloride_with_year(50, range(1, 101), plot=False)
print(json.dumps([time.process_time() - start, pf[-1]]))
"""


def curves(folder):
    from mixlife.models.life import Project, chloride_life

    fixed = {"cover_sd_mm": 0, "surface_chloride_sd_pct": 0}
    rows = []
    for name, samples, column in (
        ("mixlife, integrated", None, "pf"),
        ("mixlife, integrated and 100,000 samples", 100_000, "pf_sampled"),
    ):
        times = []
        for repeat in range(7, -1, -1):  # another cover each time, so that nothing is reused
            project = Project("XS2", 50 + repeat, 100, 10, 3, settings=fixed)
            start = time.process_time()
            life = chloride_life(project, 6, "fly-ash", samples=samples)
            times.append(time.process_time() - start)
        seconds, pf = statistics.median(times), life.curve[column].iloc[-1]
        rows.append({"100-year curve": name, "CPU seconds": seconds, "pf at 100 years": pf})
    if python := os.environ.get("RATIONAL_RC_PYTHON"):
        run = subprocess.run(
            [python, "-c", RATIONAL_RC], cwd=folder, capture_output=True, check=True
        )
        seconds, pf = json.loads(run.stdout.splitlines()[-1])
        rows = [row | {"times faster": seconds / row["CPU seconds"]} for row in rows]
        name = "rational-rc 0.2.4, 100,000 samples"
        rows.append({"100-year curve": name, "CPU seconds": seconds, "pf at 100 years": pf})
    print_markdown(rows)


def made_up_mixes(count):
    """Random mixes with an exponent each, a third of them with a Dnssm at one of three ages."""
    generator = np.random.default_rng(count)
    tested = np.where(generator.random(count) < 1 / 3, 1, np.nan)
    return pd.DataFrame(
        {
            "mix": [f"M{number}" for number in range(count)],
            "w_b": generator.uniform(0.33, 0.5, count).round(3),
            "binder_kg_m3": generator.integers(340, 460, count),
            "fly_ash_pct": generator.choice([0, 0, 15, 25, 30], count),
            "slag_pct": generator.choice([0, 0, 20, 40], count),
            "dnssm": tested * generator.uniform(2, 12, count).round(1),
            "age_days": generator.choice([28, 56, 91], count),
            "ageing_exponent": generator.uniform(0.2, 0.7, count).round(4),
        }
    )


def protected(mixes):
    """The hardest case: untested mixes with a price, each with its own bars and inhibitor dose."""
    generator, count = np.random.default_rng(1), len(mixes)
    return mixes.drop(columns=["dnssm", "age_days"]).assign(
        price_per_m3=120,
        bar=generator.choice(["black", "epoxy", "stainless"], count),
        inhibitor="calcium nitrite",
        inhibitor_l_m3=generator.uniform(0, 30, count).round(1),
    )


def verdicts(folder):
    from mixlife import Project, screen

    project = Project("XS3", 75, 100, 10, 3)
    options = ["--exposure", "XS3", "--cover", 75, "--life", 100, "--temperature", 10]
    options += ["--surface-chloride", 3]
    rows = []
    for count, varied in itertools.product((10, 1000, 10_000), (False, True)):
        mixes, path = made_up_mixes(count), folder / "mixes.csv"
        mixes = protected(mixes) if varied else mixes
        mixes.to_csv(path, index=False)
        command = (MIXLIFE, "screen", path, "--format", "json")
        screen(mixes, project=project)  # makes the database and fits the models
        for how, without, judged in (
            ("Python", lambda m=mixes: screen(m), lambda m=mixes: screen(m, project=project)),
            (
                "command",
                lambda c=command: process_cost(*c),
                lambda c=command: process_cost(*c, *options),
            ),
        ):
            times = side_by_side({"screening, s": without, "with verdicts, s": judged}, repeats=3)
            ratio = times["with verdicts, s"] / times["screening, s"]
            rows.append({"mixes": count, "bars vary": varied, "by": how, **times, "ratio": ratio})
    print_markdown(rows)


def main():
    with scratch() as folder:
        curves(folder)
        verdicts(folder)


if __name__ == "__main__":
    main()
