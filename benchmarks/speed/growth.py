"""Everyday commands on the bundled records, and on ten times as many.

The extra records are the bundled ones again under new sources, with 10 % noise on each value.
"""

import shutil
import subprocess
import sys

from ..common import MIXLIFE, print_markdown, process_cost, scratch

COMMANDS = [
    ["screen", "--example"],
    ["predict", "dnssm", "--mix", "w_b=0.4,slag_pct=50"],
    ["query", "--property", "dnssm", "--where", "w_b<0.45"],
    ["query", "--format", "csv"],
    ["show", "rcm-1-2"],
    ["sources"],
    ["cite", "--property", "dnssm"],
    ["export"],
    ["table", "dnssm"],
    ["micp"],
    ["add", "--source", "Lab", "--mix", "w_b=0.4,age_days=28,dnssm=8.2", "--dry-run"],
]


def multiply(db):
    import numpy as np
    import pandas as pd

    from mixlife import kb

    table, rng = kb.export(db=db), np.random.default_rng(0)
    names = ["key", "mix_key", "source", "source_study"]
    copies = [
        table.assign(
            **{name: table[name].map(f"{{}}-{turn}".format, na_action="ignore") for name in names},
            value=table["value"] * rng.lognormal(0, 0.1, len(table)),
            doi=None,
        )
        for turn in range(9)
    ]
    kb.add(pd.concat(copies), db=db)


def main():
    rows = []
    with scratch() as folder:
        small, large = folder / "mixlife.sqlite", folder / "large.sqlite"
        process_cost(MIXLIFE, "sources")
        shutil.copy(small, large)
        # A child's peak memory counts that of its parent, which therefore stays small.
        subprocess.run([sys.executable, "-m", __spec__.name, large], check=True)
        for command in COMMANDS:
            # The faster of two runs, as the first may fit a model.
            before, after = (
                min(process_cost(MIXLIFE, *command, "--db", db) for _ in range(2))
                for db in (small, large)
            )
            rows.append(
                {
                    "Command": " ".join(command[:3]),
                    "Bundled, s": before.seconds,
                    "Ten times, s": after.seconds,
                    "Ratio": after.seconds / before.seconds,
                    "CPU ratio": after.cpu_seconds / before.cpu_seconds,
                    "Memory ratio": after.peak_mb / before.peak_mb,
                }
            )
    print_markdown(rows)


if __name__ == "__main__":
    multiply(sys.argv[1]) if sys.argv[1:] else main()
