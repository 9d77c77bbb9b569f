"""One name, one unit and one range for each quantity that mixlife knows.

The reader, the schema's constraints, the filters, the reports and the data reference all draw
on these tables. A value outside ``possible`` is refused. One outside ``plausible`` is stored,
and left out of training by the default filter.
"""

from dataclasses import dataclass
from typing import Any

from .messages import MixlifeError
from .paths import constants

Range = tuple[float, float]


@dataclass(frozen=True)
class Quantity:
    """A numeric column: its canonical name, its words and its limits, in its one unit."""

    name: str
    label: str
    unit: str
    possible: Range
    plausible: Range

    def impossible(self, values: Any) -> Any:
        """Say whether a number, or each of an array, is impossible. An unknown one is not."""
        return (values < self.possible[0]) | (values > self.possible[1])

    def why_impossible(self, value: float) -> str:
        """Return the sentence that refuses a value."""
        (low, high), unit = self.possible, f" ({self.unit})" if self.unit else ""
        return f"{self.label} {value:g} is impossible: it lies from {low:g} to {high:g}{unit}."


def _table(*rows: tuple[str, str, str, Range, Range]) -> dict[str, Quantity]:
    return {row[0]: Quantity(*row) for row in rows}


#: Additions to the binder. Limestone filler counts as binder, and so enters w/b.
ADDITIONS = ("fly_ash", "slag", "silica_fume", "metakaolin", "limestone", "natural_pozzolan")
BINDERS = ("cement", *ADDITIONS)
#: ``coarse_aggregate`` is the natural part alone; ``aggregate`` is the total of all three.
AGGREGATES = ("fine_aggregate", "coarse_aggregate", "recycled_aggregate")
MATERIALS = ("concrete", "mortar", "paste")
APPLICATIONS = ("surface", "mixed-in")
ZONES = ("submerged", "tidal", "splash", "spray")
#: The CO₂ in air, and the most at which carbonation still counts as natural.
AIR_CO2_PCT, NATURAL_CO2_PCT = 0.04, 0.1

_KG, _SHARE, _D = "kg/m³", "% of binder", "10⁻¹² m²/s"

# fmt: off
#: What is measured. Migration, bulk diffusion and charge are never pooled.
PROPERTIES = _table(
    ("dnssm", "chloride migration coefficient", _D, (0.01, 500), (0.1, 60)),
    ("bulk_diffusion", "bulk diffusion coefficient", _D, (0.001, 1000), (0.02, 100)),
    ("charge_passed", "charge passed", "C", (1, 50_000), (30, 16_000)),
    ("resistivity", "electrical resistivity", "Ω·m", (0.5, 100_000), (5, 10_000)),
    ("surface_chloride", "surface chloride", "% of concrete", (0, 10), (0.01, 3)),
    ("carbonation_depth", "carbonation depth", "mm", (0, 200), (0, 80)),
    ("strength", "compressive strength", "MPa", (0, 300), (1, 160)),
    ("water_absorption", "water absorption", "%", (0, 40), (0.1, 20)),
    ("sorptivity", "sorptivity", "mm/√min", (0, 20), (0.001, 2)),
)

#: What describes a mix, whatever test is run on it.
MIX_QUANTITIES = _table(
    ("w_b", "w/b", "", (0.1, 1.5), (0.18, 1.0)),
    ("binder_kg_m3", "binder", _KG, (50, 2200), (150, 1000)),
    ("cement_kg_m3", "cement", _KG, (0, 2200), (40, 1000)),
    ("fly_ash_kg_m3", "fly ash", _KG, (0, 1500), (0, 500)),
    ("slag_kg_m3", "slag", _KG, (0, 1500), (0, 600)),
    ("silica_fume_kg_m3", "silica fume", _KG, (0, 600), (0, 150)),
    ("metakaolin_kg_m3", "metakaolin", _KG, (0, 800), (0, 250)),
    ("limestone_kg_m3", "limestone", _KG, (0, 1000), (0, 350)),
    ("natural_pozzolan_kg_m3", "natural pozzolan", _KG, (0, 1000), (0, 300)),
    ("water_kg_m3", "water", _KG, (30, 800), (90, 330)),
    ("superplasticizer_kg_m3", "superplasticizer", _KG, (0, 100), (0, 35)),
    ("air_entrainer_kg_m3", "air entrainer", _KG, (0, 20), (0, 5)),
    ("fine_aggregate_kg_m3", "fine aggregate", _KG, (0, 2300), (0, 2000)),
    ("coarse_aggregate_kg_m3", "coarse aggregate", _KG, (0, 2300), (0, 1600)),
    ("recycled_aggregate_kg_m3", "recycled aggregate", _KG, (0, 2300), (0, 1600)),
    ("aggregate_kg_m3", "aggregate", _KG, (0, 3500), (900, 2300)),
    ("cement_pct", "cement", _SHARE, (0, 100), (5, 100)),
    ("fly_ash_pct", "fly ash", _SHARE, (0, 100), (0, 80)),
    ("slag_pct", "slag", _SHARE, (0, 100), (0, 95)),
    ("silica_fume_pct", "silica fume", _SHARE, (0, 100), (0, 30)),
    ("metakaolin_pct", "metakaolin", _SHARE, (0, 100), (0, 50)),
    ("limestone_pct", "limestone", _SHARE, (0, 100), (0, 60)),
    ("natural_pozzolan_pct", "natural pozzolan", _SHARE, (0, 100), (0, 60)),
    ("superplasticizer_pct", "superplasticizer", _SHARE, (0, 20), (0, 8)),
    ("recycled_aggregate_pct", "recycled aggregate", "% of coarse aggregate", (0, 100), (0, 100)),
    ("aggregate_absorption_pct", "aggregate water absorption", "%", (0, 40), (0, 20)),
    ("air_pct", "air", "% by volume", (0, 35), (0, 12)),
    ("air_entrained", "air entrained", "0 or 1", (0, 1), (0, 1)),
    ("slump_mm", "slump", "mm", (0, 300), (0, 290)),
    ("spread_mm", "spread", "mm", (100, 1000), (200, 900)),
    ("fresh_density_kg_m3", "fresh density", _KG, (500, 4500), (1500, 2800)),
    ("dry_density_kg_m3", "dry density", _KG, (400, 4500), (1300, 2800)),
    ("ageing_exponent", "ageing exponent", "", (0, 1), (0, 1)),
)

#: What describes one test. ``age_days`` is the age at the test, or when an exposure began.
CONDITIONS = _table(
    ("age_days", "age", "d", (0.1, 40_000), (0.5, 20_000)),
    ("exposure_days", "exposure", "d", (0, 40_000), (0, 25_000)),
    ("co2_pct", "CO₂", "%", (0.02, 100), (0.03, 100)),
    ("sheltered", "sheltered", "0 or 1", (0, 1), (0, 1)),
    ("humidity_pct", "relative humidity", "%", (0, 100), (20, 100)),
    ("temperature_c", "temperature", "°C", (-50, 200), (-25, 60)),
    ("freeze_thaw_cycles", "freeze–thaw cycles", "", (0, 10_000), (0, 2000)),
    ("wet_dry_cycles", "wet–dry cycles", "", (0, 10_000), (0, 2000)),
    ("chloride_mg_l", "chloride in solution", "mg/L", (0, 250_000), (0, 200_000)),
    ("sulfate_mg_l", "sulfate in solution", "mg/L", (0, 250_000), (0, 150_000)),
    ("cells_per_ml", "bacterial cells", "1/mL", (0, 1e13), (0, 1e11)),
)
# fmt: on

QUANTITIES = {**PROPERTIES, **MIX_QUANTITIES, **CONDITIONS}

#: Text that describes a mix. ``material`` is one of `MATERIALS`.
MIX_TEXT = ("material", "cement_type")
#: Text that describes one test. ``zone`` is one of `ZONES`, ``application`` of `APPLICATIONS`.
#: ``treatment`` is empty for ordinary and control specimens, else a name (see `treatments`);
#: a treated result and its control share a ``trial``.
CONDITION_TEXT = ("method", "specimen", "zone", "treatment", "application", "organism", "trial")
#: What tells one specimen's result from its replicates. The dates are text, as 2026-01-31.
SPECIMEN_COLUMNS = ("specimen_name", "cast_date", "test_date")

#: What a mix is offered at and built with. These are read for a screening, and never stored.
SUPPLY_COLUMNS = ("price_per_m3", "currency", "bar", "inhibitor", "inhibitor_l_m3")

MIX_COLUMNS = (*MIX_TEXT, *MIX_QUANTITIES)
CONDITION_COLUMNS = (*CONDITION_TEXT, *CONDITIONS)

NOT_REPORTED = "not reported"

#: These mark a value that a guide gives as typical, and that is no one test's result.
TYPICAL_METHODS = {
    "RCM, published typical value": "dnssm",
    "ACC, published typical value": "carbonation_depth",
}
#: Each test method, with the property that it measures.
METHODS = {
    "NT Build 492": "dnssm",
    "GB/T 50082 RCM": "dnssm",
    "RCM, fixed 30 V": "dnssm",
    "RCM, constant voltage": "dnssm",
    "RCM, variable voltage": "dnssm",
    "RCM, variant not stated": "dnssm",
    "EN 12390-18": "dnssm",
    "NT Build 443": "bulk_diffusion",
    "ASTM C1556": "bulk_diffusion",
    "EN 12390-11": "bulk_diffusion",
    "bulk diffusion, standard not confirmed": "bulk_diffusion",
    "ASTM C1202": "charge_passed",
    "AASHTO T 358": "resistivity",
    "AASHTO T 402": "resistivity",
    "ASTM C1876": "resistivity",
    "field exposure": "surface_chloride",
    "natural carbonation": "carbonation_depth",
    "EN 12390-12": "carbonation_depth",
    "EN 13295": "carbonation_depth",
    "GB/T 50082 carbonation": "carbonation_depth",
    "accelerated carbonation, standard not stated": "carbonation_depth",
    "ASTM C39": "strength",
    "EN 12390-3": "strength",
    "ASTM C642": "water_absorption",
    "ASTM C1585": "sorptivity",
    **TYPICAL_METHODS,
}


def words_for(key: str) -> list[str]:
    """Return the words, in every language, that ``seeds/constants/words.toml`` has under a key."""
    lists = (
        language[key] for language in constants("words")["headers"].values() if key in language
    )
    return [" ".join(words.split()) for listed in lists for words in listed.split(",")]


def find_property(name: str) -> Quantity:
    """Return the property of that name or synonym, whatever its letter case or word separator."""
    words = str(name).strip().lower().replace("-", " ").replace("_", " ")
    for quantity in PROPERTIES.values():
        if words in (quantity.name.replace("_", " "), quantity.label):
            return quantity
    for quantity in PROPERTIES.values():
        if words in words_for(quantity.name):
            return quantity
    raise MixlifeError(f"No property is called '{name}'. Choose from: {', '.join(PROPERTIES)}.")
