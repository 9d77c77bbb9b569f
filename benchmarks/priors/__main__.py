"""Learn the default predictor's priors from all the public sets: python -m benchmarks.priors

``python -m benchmarks.priors --write`` stores them in ``seeds/constants/learned.toml``. It takes
about a minute, and downloads the sets unless it finds copies.

- Strength learns every slope and spread from 218 studies of five sets: w/b, age, additions,
  recycled aggregate, air, the cement's class and frost.
- Carbonation learns from 30 laboratory studies of ``liu2025``: w/b, fly ash, time, CO₂, humidity,
  temperature, and the level and scatter of laboratory tests.
- Charge passed learns every slope and spread from 174 studies.
- Dnssm and bulk diffusion learn the effects of silica fume, calcined clay and limestone from every
  other chloride test. Bulk diffusion learns those of fly ash and slag too.
- Resistivity takes the effects of the additions from charge passed, by Ohm's law.

The predictor's own trend and study effects are fitted to those records, with no trees. A property's
own bundled records are left out, because the predictor is fitted on them afterwards. The spreads
are then scaled until a 90 % range holds 90 % of the results, with studies weighted equally.

The chloride tests share their binder effects, and each keeps its own level. Inside one study, a
coefficient changes as the charge to the power 0.67, so effects on the charge are scaled by that
power. No value is converted. The evidence includes the coefficients in the ``charge-passed``
workbook, which are of mixed methods and are not stored, and four published ratios for calcined clay
in ``benchmarks/priors/published.csv``.

``evaluate`` is slightly too kind on a set that taught the priors, and says so. On the EN cubes its
RMSE of ln is 0.163, which is 0.006 lower than with priors that never saw the study.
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
