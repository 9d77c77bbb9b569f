"""The diffusion in twelve Florida bridges, from their mixes alone, beside Life-365's.

The cores and their fitted coefficients are those of Sagüés et al. (2001), Florida DOT report BA502.
The measured figure is the geometric mean of a bridge's sound cores, up to 2.1 m above high tide.
mixlife's figure is the ``apparent_diffusion`` of ``life chloride --mix``, which is fib's equation
on the predicted Dnssm. Life-365's coefficient is averaged over the exposure. All are in 10⁻¹² m²/s.

| Bridge | w/b | Additions | Years | Cores | Measured | mixlife | Life-365 |
|---|---|---|--:|--:|--:|--:|--:|
| NSB | 0.41 | none | 10 | 9 | 2.20 | 2.49 | 4.52 |
| SSK | 0.32 | 20 % fly ash | 11 | 6 | 0.18 | 0.33 | 1.49 |
| MAC | 0.33 | 20 % fly ash | 2.5 | 2 | 0.61 | 0.88 | 2.54 |
| SHB | 0.37 | 20 % fly ash | 10 | 11 | 0.62 | 0.46 | 2.02 |
| MIB | 0.37 | 20 % fly ash | 7 | 8 | 0.51 | 0.57 | 2.28 |
| BPB | 0.37 | 20 % fly ash | 9 | 6 | 0.35 | 0.49 | 2.10 |
| BSB | 0.41 | 20 % fly ash | 7 | 9 | 0.48 | 0.70 | 2.84 |
| NPB | 0.41 | 20 % fly ash | 14 | 8 | 0.81 | 0.46 | 2.25 |
| HFB | 0.41 | 30 % fly ash | 8 | 7 | 0.55 | 0.60 | 2.09 |
| CCC | 0.35 | 20 % fly ash, 8 % silica fume | 6 | 8 | 0.35 | 0.33 | 0.57 |
| BLP | 0.37 | 20 % fly ash, 8 % silica fume | 2 | 4 | 0.73 | 0.72 | 0.90 |
| DPE | 0.38 | 70 % slag | 11 | 8 | 0.32 | 0.21 | 0.91 |

The mixes are specified values, and many of the w/b are maxima. The fly ash of HFB and NPB is
assumed, and so is a temperature of 23 °C.

For NSB, the one bridge of plain Portland cement, the simulator gives 3.4 in 30 g/L of NaCl. That is
1.6 times the measured value, and the simulated specimen does not age.
"""

import numpy as np
import pandas as pd

from mixlife import Project, chloride_life
from mixlife.models.life.fib34 import temperature_factor
from mixlife.models.physics import Specimen, bulk_diffusion

from ..common import print_markdown, scratch
from ._florida import florida

TEMPERATURE_C, HIGHEST_FT = 23, 7
PORTLAND = "NSB"


def measured(cores):
    """Each bridge's age, and the geometric mean of the authors' fits to its sound, low cores."""
    fitted = cores["published_diffusion"] > 0
    used = cores[fitted & ~cores["cracked"] & (cores["elevation_ft"] <= HIGHEST_FT)]
    by_bridge = used.assign(ln=np.log(used["published_diffusion"])).groupby("bridge")
    columns = {"Age": by_bridge["age_years"].median(), "Cores": by_bridge.size()}
    return pd.DataFrame(columns | {"Measured": np.exp(by_bridge["ln"].mean())})


def predicted(mix, years):
    """The cover and the surface chloride have no bearing on a coefficient."""
    project = Project("XS3", 75, years, TEMPERATURE_C, 3)
    life = chloride_life(project, mix=mix)
    # Life-365's coefficient is instantaneous, so it is averaged over the exposure.
    d28, m, start = life.life365.d28, life.life365.m, 28 / 365
    averaged = d28 * start**m * ((start + years) ** (1 - m) - start ** (1 - m)) / ((1 - m) * years)
    warmth = temperature_factor(TEMPERATURE_C, project.value("life365_activation_j_mol") / 8.314)
    return {"mixlife": life.apparent_diffusion, "Life-365": averaged * warmth}


def bridges():
    cores, _, mixes = florida()
    table = mixes.join(measured(cores))
    found = [predicted(mixes.loc[b].to_dict(), table["Age"][b]) for b in table.index]
    return table.join(pd.DataFrame(found, table.index))


def errors(table):
    ratios = table[["mixlife", "Life-365"]].div(table["Measured"], axis=0)
    rmse = np.sqrt((np.log(ratios) ** 2).mean())
    return pd.DataFrame({"Median of predicted ÷ measured": ratios.median(), "RMSE of ln": rmse})


if __name__ == "__main__":
    with scratch():
        table = bridges()
    print("Apparent diffusion coefficients, 10⁻¹² m²/s.\n")
    print_markdown(table.drop(columns="binder_kg_m3").reset_index())
    print_markdown(errors(table).rename_axis("Method").reset_index())
    plain = table.loc[PORTLAND]
    specimen = Specimen(
        plain["w_b"], binder_kg_m3=plain["binder_kg_m3"], temperature_c=TEMPERATURE_C
    )
    print(f"The simulator, for {PORTLAND} in 30 g/L of NaCl: {bulk_diffusion(specimen, 30):.3g}")
