"""`add` against pandas' read_csv and to_sql on the same made-up file, as whole processes."""

import shutil
import statistics
import sys

import numpy as np
import pandas as pd

from ..common import MIXLIFE, print_markdown, process_cost, scratch

PANDAS = (
    "import sqlite3, sys, pandas as pd;"
    "pd.read_csv(sys.argv[1]).to_sql('t', sqlite3.connect(sys.argv[2]), index=False)"
)


def made_up(measurements, layout="a row a mix", seed=0):
    """Return plausible mixes from many sources, with four results each."""
    n, rng = measurements // 4, np.random.default_rng(seed)
    mixes = pd.DataFrame(
        {
            "source": [f"made-up-{i // 25}" for i in range(n)],
            "mix": [f"M{i}" for i in range(n)],
            "w_b": rng.uniform(0.3, 0.6, n).round(3),
            "binder_kg_m3": rng.integers(320, 450, n),
            "fly_ash_pct": rng.choice([0, 15, 30], n),
            "slag_pct": rng.choice([0, 20, 50], n),
            "fine_aggregate_kg_m3": rng.integers(700, 800, n),
            "coarse_aggregate_kg_m3": rng.integers(1000, 1100, n),
        }
    )

    def noisy(values):
        return (values * rng.lognormal(0, 0.15, len(values))).round(2)

    if layout == "a row a result":
        rows = mixes.merge(pd.Series([28, 56, 90, 365], name="age_days"), how="cross")
        return rows.assign(dnssm=noisy(25 * rows["w_b"] * (28 / rows["age_days"]) ** 0.3))
    w_b = mixes["w_b"]
    return mixes.assign(
        age_days=28,
        dnssm=noisy(25 * w_b),
        strength=noisy(20 / w_b),
        charge_passed=noisy(5000 * w_b).round(),
        resistivity=noisy(50 / w_b),
    )


def main():
    rows = []
    with scratch() as folder:
        file, fresh, trial = folder / "in.csv", folder / "mixlife.sqlite", folder / "trial.sqlite"
        process_cost(MIXLIFE, "sources")
        for layout in ("a row a mix", "a row a result"):
            for size in (10_000, 100_000):
                made_up(size, layout).to_csv(file, index=False)
                ours, theirs = [], []
                for _ in range(3):
                    shutil.copy(fresh, trial)
                    ours.append(process_cost(MIXLIFE, "add", file, "--db", trial))
                    trial.unlink()
                    theirs.append(process_cost(sys.executable, "-c", PANDAS, file, trial))
                (wall, cpu, memory), (their_wall, their_cpu, _) = (
                    map(statistics.median, zip(*costs, strict=True)) for costs in (ours, theirs)
                )
                rows.append(
                    {
                        "Layout": layout,
                        "Measurements": f"{size:,}",
                        "add, s": wall,
                        "pandas, s": their_wall,
                        "Ratio": wall / their_wall,
                        "CPU ratio": cpu / their_cpu,
                        "Peak MB": memory,
                    }
                )
    print_markdown(rows)


if __name__ == "__main__":
    main()
