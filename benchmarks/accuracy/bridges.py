"""The diffusion in twelve Florida bridges, from their mixes alone, beside Life-365's."""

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
