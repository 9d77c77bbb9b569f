"""Life-365's estimate of a diffusion coefficient: a baseline, and the start of its service life."""

import numpy as np
from numpy.typing import ArrayLike

from ...kb.arrays import Floats, Mask
from ...kb.paths import constants


def life365_diffusion(
    w_b: ArrayLike,
    fly_ash_pct: ArrayLike = 0.0,
    slag_pct: ArrayLike = 0.0,
    silica_fume_pct: ArrayLike = 0.0,
) -> tuple[Floats, Floats]:
    """Return Life-365's D28 in 10⁻¹² m²/s, and the exponent m in D(t) = D28·(28 d / t)^m.

    D28 is a bulk diffusion coefficient, not Dnssm. `w_b` is by mass, and the shares are in % of
    the binder. The model covers w/b 0.25 to 0.60 and up to 50 % fly ash, 70 % slag and 15 % silica
    fume. An addition's effect stops growing at its limit.
    """
    model = constants("life365")
    fit, ageing, limit = model["diffusion"], model["ageing"], model["range"]
    ratio, fly_ash, slag, silica_fume = np.broadcast_arrays(
        *(np.asarray(x, dtype=float) for x in (w_b, fly_ash_pct, slag_pct, silica_fume_pct))
    )
    d28 = 10 ** (12 + fit["intercept"] + fit["w_b_slope"] * ratio)
    d28 *= np.exp(fit["silica_fume_slope"] * np.minimum(silica_fume, limit["silica_fume_pct"]))
    replaced = np.minimum(fly_ash / limit["fly_ash_pct"] + slag / limit["slag_pct"], 1)
    return d28, ageing["base"] + ageing["gain"] * replaced


def life365_covers(w_b: Floats | float, fly_ash: Floats, slag: Floats, silica_fume: Floats) -> Mask:
    """Say which mixes lie in the range of `life365_diffusion`, whose arguments these are."""
    limit = constants("life365")["range"]
    replaced = fly_ash / limit["fly_ash_pct"] + slag / limit["slag_pct"]
    in_range = (limit["w_b"][0] <= w_b) & (w_b <= limit["w_b"][1])
    return in_range & (replaced <= 1) & (silica_fume <= limit["silica_fume_pct"])
