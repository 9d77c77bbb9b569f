"""A property's priors: assumptions and tuned settings, with what the public sets taught on top."""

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
