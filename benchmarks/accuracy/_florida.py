"""The cores of thirteen Florida bridges, and the bridges' mixes.

Sagüés, Kranc, Presuel-Moreno, Rey, Torres-Acosta and Yao (2001), Florida DOT report BA502, Tables
1, 2, 4 and 5. The profiles were typed by Chen et al., doi:10.1016/j.ress.2017.11.013.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixlife.kb.datasets import profile_table
from mixlife.kb.messages import listening
from mixlife.kb.reading.units import known_unit

from ..common import REFERENCE

FILE = REFERENCE / "florida-profiles.csv"
#: The authors left out the outermost slice, and fitted the initial chloride.
AUTHORS = {"skin_mm": 2.5, "fit_initial": True}

# Many w/b values are specified maxima, and many binder contents minima. The fly ash of HFB and NPB
# is assumed. The piles of BSB are of another mix, and the mixes of BCB are unknown.
_MIXES = {  # w/b, binder in lb/yd³, and % of fly ash, slag and silica fume
    "SSK": (0.32, 752, 20, 0, 0),
    "HFB": (0.41, 658, 30, 0, 0),
    "CCC": (0.35, 752, 20, 0, 8),
    "BLP": (0.37, 752, 20, 0, 8),
    "MAC": (0.33, 732, 20, 0, 0),
    "DPE": (0.38, 658, 0, 70, 0),
    "BSB": (0.41, 658, 20, 0, 0),
    "SHB": (0.37, 752, 20, 0, 0),
    "NSB": (0.41, 658, 0, 0, 0),
    "MIB": (0.37, 752, 20, 0, 0),
    "BPB": (0.37, 752, 20, 0, 0),
    "NPB": (0.41, 658, 20, 0, 0),
}


class Florida(NamedTuple):
    """Diffusion is in 10⁻¹² m²/s, and chloride in % of concrete.

    cores : by core: bridge, age_years, elevation_ft (above high tide; 0.01 is tidal), cracked, and
        the authors' published_diffusion, published_surface_chloride, published_initial_chloride
    points : a row for each slice, which `fit_profiles(points, **AUTHORS)` takes as it is. Its
        column "Core" holds the index of `cores`, and becomes the name of the profile
    mixes : by bridge, without BCB: w_b, binder_kg_m3, fly_ash_pct, slag_pct, silica_fume_pct
    """

    cores: pd.DataFrame
    points: pd.DataFrame
    mixes: pd.DataFrame


def florida():
    """Return the cores, their points and the mixes, or end the script if the file is absent."""
    if not FILE.is_file():
        print(f"Skipped: this needs {FILE}.")
        sys.exit()
    with listening(lambda _: None):
        points = profile_table("florida", FILE)
    table = pd.read_csv(FILE, na_values="b", dtype={"GNumber": str}).set_index("GNumber")
    cores = pd.DataFrame(
        {
            "bridge": table["Bridge"],
            "age_years": table["Age"],
            "elevation_ft": table["Elevation"],
            "cracked": table["Crack"] == "c",
            "published_diffusion": table["CalD"] * known_unit("in2/yr").factor,
            "published_surface_chloride": table["CalCs"] / 40,
            "published_initial_chloride": table["CalCo"] / 40,
        }
    ).rename_axis("core")
    names = ["w_b", "binder_kg_m3", "fly_ash_pct", "slag_pct", "silica_fume_pct"]
    mixes = pd.DataFrame.from_dict(_MIXES, "index", float, names).rename_axis("bridge")
    mixes["binder_kg_m3"] = np.round(mixes["binder_kg_m3"] * known_unit("lb/yd3").factor)
    return Florida(cores, points, mixes)
