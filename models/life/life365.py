"""Life-365's deterministic chloride model, kept for comparison."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...kb.paths import constants


def life365_diffusion(
    w_b: ArrayLike,
    fly_ash_pct: ArrayLike = 0.0,
    slag_pct: ArrayLike = 0.0,
    silica_fume_pct: ArrayLike = 0.0,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return Life-365's 28-day diffusion coefficient and its ageing exponent.

    The model covers w/b 0.25 to 0.60 and up to 50 % fly ash, 70 % slag and 15 % silica fume.
    An addition's effect stops growing at its limit.

    Parameters
    ----------
    w_b : array_like
        Water over binder, by mass.
    fly_ash_pct, slag_pct, silica_fume_pct : array_like
        Shares of the binder, %.

    Returns
    -------
    d28 : ndarray
        In 10⁻¹² m²/s. It is a bulk diffusion coefficient, not Dnssm.
    m : ndarray
        The exponent in D(t) = D28·(28 d / t)^m.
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
