"""Learn the default predictor's priors from all the public sets: python -m benchmarks.priors

With --write, store them in seeds/constants/learned.toml.
"""

import json
import sys

from mixlife.kb.paths import SEEDS

from .evidence import all_records
from .learning import TAUGHT, learn

HEADER = """\
# Priors of the default predictor, learned from the public data sets. Do not edit them here.
# Written by: python -m benchmarks.priors --write
#
# sources  The collections that taught a property, with their numbers of studies. `mixlife datasets`
#          gives their credits, and benchmarks/priors/published.csv those of the published ratios.
# terms    [mean, sd, spread, the number of studies that show it]
#
# The other keys are those of priors.toml, and rest on all the studies.
"""


def as_toml(name, found):
    def lines(table):
        for key, value in table.items():
            if not isinstance(value, dict):
                yield f"{key if key.isidentifier() else json.dumps(key)} = {json.dumps(value)}\n"

    tables = {name: found} | {f"{name}.{k}": v for k, v in found.items() if isinstance(v, dict)}
    bodies = {title: "".join(lines(table)) for title, table in tables.items()}
    return "".join(f"\n[{title}]\n{body}" for title, body in bodies.items() if body)


if __name__ == "__main__":
    records = all_records()
    text = HEADER + "".join(as_toml(name, learn(name, records)) for name in TAUGHT)
    if "--write" in sys.argv:
        (SEEDS / "constants" / "learned.toml").write_text(text, encoding="utf-8")
    print(text)
