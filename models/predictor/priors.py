"""A property's priors: assumptions and tuned settings, with what the public sets taught on top.

Three files in ``seeds/constants`` hold them:

- ``learned.toml`` has the slopes, shapes, interactions and spreads that were learned from eight
  public sets, each with its sources and its number of studies.
- ``priors.toml`` has assumptions and published values. They apply wherever fewer than three studies
  show an effect.
- ``predictor.toml`` has settings that were tuned on held-out scores, such as the depth of the
  trees.

**Additions and Dnssm.** The effect of silica fume grows as 1 − exp(−share / 9 %), where the 9 % is
learned. Calcined clay follows the same curve with an assumed 12 %. Additions do not simply add up:
silica fume keeps three quarters of its effect beside 20 % fly ash, and two thirds beside 66 % slag.
Its loss beside calcined clay is assumed. Past the limit of a prior, the effect stops growing, the
range goes on widening, and the mix is outside the data. Age follows the ageing exponent of the
service life, up to 10 years.

**Cements and Dnssm.** The bundled migration tests are Chinese, and each Chinese designation has its
own effect. Any other cement, or an unnamed one, gets their average, corrected by the typical values
of fib Bulletin 34. It also gets an assumed further standard deviation of 0.3, until a result
calibrates it. EN 197 cements take their level and their slope in w/b from fib's table, and lie
within 20 % of it. An unnamed cement does not, so at w/b 0.6 its Dnssm is predicted a fifth lower
than that of CEM I.

**Strength.** The cement's class, such as 42.5 R, moves the strength. Indian grades and ASTM types
do not. A blended cement is ground to reach its class, so its own additions cost less strength than
those added at the mixer. Strength is taken to stop growing after a year.

**Carbonation.** Three kinds of test each have their own level and scatter. They share the effects
of w/b, additions and time, though outdoor records may correct these for outdoor concrete.

- A test is accelerated if its CO₂ is over 0.1 % or its method says so. Its level comes from 28
  studies and from fib's typical values. A standard that mixlife does not know needs ``co2_pct``.
  The test is outside the data if its CO₂ times its length exceeds both that of 56 days at 20 % and
  twice that of the records.
- A test is in a climate room if it states a natural CO₂ or method, and a humidity, but not
  ``sheltered``. Its level comes from 6 studies, and is about twice the depth under shelter
  outdoors.
- Any other test is outdoors. Its level comes from one study in Chennai.

Beyond twelve years, the depth follows the square root of time.
"""

from typing import Any

from ...kb.paths import constants

Priors = dict[str, Any]


def priors_of(property_name: str, learned: Priors | None = None, *, alone: bool = False) -> Priors:
    """Return all that a `Trend` is made from.

    Parameters
    ----------
    property_name : str
    learned : dict, optional
        In place of ``seeds/constants/learned.toml``, as when priors are learned inside a fold.
    alone : bool
        Whether they are for a large source that is fitted alone, and so finds its own scatter.
    """
    priors = _stated(property_name)
    found = (constants("learned") if learned is None else learned).get(property_name, {})
    if alone:
        priors = laid_over(priors, priors["alone"])
        found = {key: found[key] for key in found.keys() & {"terms", "saturation"}}
    priors = laid_over(priors, {key: found[key] for key in found.keys() - {"terms", "sources"}})
    priors["learned"] = found.get("terms", {})
    priors["taught_by"] = list(found.get("sources", ()))
    priors["scatter_learned"] = "noise" in found
    priors["varying"] = {
        curve: [priors["correction"].get(curve, 0), *sizes]
        for curve, sizes in priors["varying"].items()
    }
    return priors


def _stated(name: str) -> Priors:
    own = laid_over(constants("predictor").get(name, {}), constants("priors")[name])
    return own if name == "common" else laid_over(_stated(own.get("like", "common")), own)


def laid_over(under: Priors, over: Priors) -> Priors:
    """Merge two tables, and the tables inside them."""
    merged = dict(under)
    for key, value in over.items():
        merged[key] = under.get(key, {}) | value if isinstance(value, dict) else value
    return merged
