"""Life-365's deterministic chloride model, kept for comparison.

It derives its own diffusion coefficient from the mix, ignores any Dnssm, and uses its own threshold
and surface chloride. XS1 takes its coastal case. XD1, XD2 and XD3 take its rural bridge, urban
bridge and garage. Other classes take its marine cases.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import erfc

from ...kb.arrays import Floats
from ...kb.mix.composition import binder_shares
from ...kb.paths import constants
from ...kb.reading.units import YEAR_DAYS
from ..estimators.life365 import life365_covers
from ..estimators.life365 import life365_diffusion as life365_diffusion
from ..wording import HORIZON_YEARS
from .fib34 import MM2_PER_YEAR, temperature_factor
from .project import Project
from .protection import protection_of


@dataclass(frozen=True)
class Life365:
    """Life-365's single answer: D28 (10⁻¹² m²/s), its exponent, and years up to 500.

    `in_range` is False for a mix that the model does not cover.
    """

    d28: float
    m: float
    initiation_years: float
    repair_years: float
    in_range: bool


def life365_life(project: Project, mix: pd.DataFrame) -> Life365:
    """Return Life-365's years to corrosion and to repair for the one mix in a frame.

    Unlike fib's, its coefficient is instantaneous, so it is integrated over time, from 28 days.
    """
    model, shares = constants("life365"), binder_shares(mix).iloc[0]
    w_b = float(mix["w_b"].iloc[0])
    names = ("fly_ash_pct", "slag_pct", "silica_fume_pct")
    d28, m = map(float, life365_diffusion(w_b, *shares[list(names)]))
    activation_k = project.value("life365_activation_j_mol") / 8.314
    diffusion = d28 * MM2_PER_YEAR * temperature_factor(project.site("temperature_c"), activation_k)
    start, stop = 28 / YEAR_DAYS, model["ageing"]["stops_years"]

    def integral(exposed: Floats) -> Floats:
        """Return ∫D dt, mm²."""
        age = start + exposed
        ageing = start**m * (np.minimum(age, stop) ** (1 - m) - start ** (1 - m)) / (1 - m)
        return diffusion * (ageing + (start / stop) ** m * np.maximum(age - stop, 0))

    # The surface chloride builds up in small steps, each of which then diffuses on its own.
    years = np.geomspace(0.01, HORIZON_YEARS, 400)
    steps = (np.arange(400) + 0.5) / 400 * project.value("life365_build_up_years")
    since = np.maximum(integral(years)[:, None] - integral(steps), 1e-12)
    shares_at_steel = erfc(project.site("cover_mm") / (2 * np.sqrt(since))).mean(axis=1)
    protection = protection_of(mix, project)
    threshold = max(project.value("life365_threshold_pct"), protection.threshold_pct[0])
    critical = threshold / project.value("life365_surface_pct")
    initiation = float(np.interp(critical, shares_at_steel, years))
    no_others = shares[["cement_pct", "limestone_pct", *names]].sum() > 99
    covered = no_others and life365_covers(w_b, *shares[list(names)])
    repair = min(initiation + float(protection.propagation_years[0]), HORIZON_YEARS)
    return Life365(d28, m, initiation, repair, bool(covered))
