"""What keeps an ordinary mix from meeting a requirement, and the cover that would let it."""

import numpy as np

from ...kb.messages import in_a_series
from ..assessment import Assessment
from ..life import Project
from ..life.limit_tables import bundled_table
from ..life.project import MAX_COVER_MM
from ..printed_units import amount
from ..reasons import Reason
from ..verdicts.findings import material_name
from ..wording import word
from .aims import covers_needed, with_site
from .choice import Choice, ordinary


def requirement_names(names: list[str], project: Project) -> str:
    """Put some of the requirements of `Design.limits` into words."""
    site = with_site(project) if project.mechanisms else project
    life = f"{site.life_years or 0:g} years at {amount(site.cover_mm or 0, 'mm')} of cover"
    strength = word(Reason("strength", required=project.strength or 0))
    least_cement = project.value("min_cement_kg_m3") > 0
    words = {
        "life": f"the life in chloride ({life})",
        "carbonation": f"carbonation ({life})",
        "class": f"the limit on Dnssm ({project.dnssm_limit or 0:g})",
        "strength": f"the strength ({strength})",
        "limits": "the limits on w/c and cement" if least_cement else "the limit on w/c",
        "binder": "the limits on additions and cement type",
        "scaling": "the caps on additions against scaling",
    }
    return in_a_series(words[name] for name in names)


def scaling_caps() -> str:
    """Put into words the caps on additions that are borrowed from ACI 318's class F3."""
    caps = bundled_table("ACI 318").classes["F3"]["max_additions_pct"]
    own: dict[str, float] = {}
    for names, cap in caps.items():  # the first cap that an addition leads is its own
        own.setdefault(material_name(names[0]), cap)
    each = ", ".join(f"{cap:g} % {name}" for name, cap in own.items())
    return f"{each}, and {max(caps.values()):g} % in all"


def ordinary_cover(
    choice: Choice, obstacles: list[str], found: Assessment, project: Project
) -> float:
    """Return the least cover at which an ordinary mix meets everything, or NaN if none does."""
    if not obstacles or not set(obstacles) <= {"life", "carbonation"}:
        return np.nan
    covers = covers_needed(found, project).loc[choice.mixes.index]
    if "carbonation" in covers:
        filled = covers["carbonation"].groupby(choice.mixes["family"]).bfill()
        covers["carbonation"] = choice.wetter(filled, np.nan)
    others = choice.able.drop(columns=covers.columns).all(axis=1)
    fit = others & ordinary(choice.mixes) & choice.mixes["usual"]
    return float(covers.max(axis=1, skipna=False)[fit].min())


def why_none(obstacles: list[str], cover_mm: float, project: Project) -> str:
    """Return the message for a requirement that no candidate meets."""
    message = f"No mix that a plant would cast is predicted to meet {project.describe()}."
    if not obstacles:
        return f"{message} Allow more binder, less water, or other cements and additions."
    message += f"\nWhat stands in the way is {requirement_names(obstacles, project)}."
    if cover_mm > 0:
        return f"{message} An ordinary mix would do at {amount(cover_mm, 'mm')} of cover."
    if set(obstacles) <= {"life", "carbonation"}:
        return f"{message} No ordinary mix would do even at {amount(MAX_COVER_MM, 'mm')} of cover."
    return f"{message} More cover alone would not help."
