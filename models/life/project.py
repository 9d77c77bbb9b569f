"""A project: what a structure asks of its concrete, and the assumptions that it changes."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ...kb.checks import check_keys, checked_number
from ...kb.messages import MixlifeError, argument, for_terminal
from ...kb.paths import PathLike, constants
from ...kb.reading.files import read_toml
from ...kb.scales import scale
from ..printed_units import amount, converted, cover_text, replaced, unit_name
from ..reasons import Reason
from ..wording import HORIZON_YEARS
from .assumptions import RandomVariable, Setting, assumption_table, checked_setting, default
from .limit_tables import LIMITS, LimitTable, exposure_classes, table_for
from .quantities import Resistivity, quantity, required_resistivity, required_strength
from .quantities import StrengthClass as StrengthClass

MAX_COVER_MM = 200.0
#: Each number of the site: its label, range and unit.
_SITE_RANGES = {
    "cover_mm": ("The cover", 10, MAX_COVER_MM, "mm"),
    "life_years": ("The life", 1, HORIZON_YEARS, "years"),
    "temperature_c": ("The temperature", -20, 50, "°C"),
    "surface_chloride_pct": ("The surface chloride", 0.05, 15, "% of binder"),
}
#: What every service life needs, and what one in chloride needs besides, with typical values.
_ALWAYS_NEEDED = {"cover_mm": "the mean cover in mm", "life_years": "in years (usually 50 or 100)"}
_NEEDED_IN_CHLORIDE = {
    "temperature_c": "the yearly mean in °C (about 10 by the North Sea, 18 by the Mediterranean, "
    "27 in the tropics)",
    "surface_chloride_pct": "in % of binder",
}
#: These are listed only where a project sets them.
_NO_SCATTER = ("temperature_sd_c", "humidity_sd_pct")
#: The settings of a trial mix that a class may give, with their columns in a table of limits.
_FOR_TRIALS = {"air_pct": "trial_air_pct", "cement_type": "trial_cement"}


def _see_template() -> str:
    advice = "`mixlife life template` prints a file with every setting."
    return for_terminal(advice, "The template of a project file lists every setting.")


@dataclass(frozen=True)
class Project:
    """A requirement, its site and its assumptions.

    Attributes
    ----------
    exposure : str or sequence of str
        Classes of EN 206, of ACI 318 or of the table that the setting ``limits`` names, as
        "XS3/XC4" or ("C2", "F3").
    cover_mm, life_years : float
        The mean cover, and the life that is required before depassivation. A figure here or in
        `settings` may be a text with its own unit, as "2 in" or "50 °F".
    temperature_c, surface_chloride_pct : float
        The site's yearly mean temperature, and its mean surface chloride in % of binder.
        A chloride life needs both, and neither has a default.
    resistance_class : str
        The least NT Build resistance class at 28 days, such as "very high".
    strength : str or float
        A class such as "C40/50", a specified cylinder strength such as "5000 psi", or a mean
        28-day strength in MPa.
    settings : mapping
        Assumptions and limits by name, as ``{"cover_sd_mm": 6, "max_w_c": 0.4}``. A random
        variable is ``{"mean": 0.6, "sd": 0.15}``. `project_template` lists them all.
    max_dnssm : float
        The greatest Dnssm at 28 days, in 10⁻¹² m²/s. Beside a class, the stricter holds.
    max_charge : float
        The greatest charge passed by ASTM C1202, in coulombs.
    min_resistivity : str
        The least resistivity with its unit, as "21 kΩ·cm", "210 ohm m" or "10.4 kΩ·cm bulk".
    """

    exposure: str | Sequence[str] = ()
    cover_mm: float | None = None
    life_years: float | None = None
    temperature_c: float | None = None
    surface_chloride_pct: float | None = None
    resistance_class: str | None = None
    strength: StrengthClass | str | float | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    max_dnssm: float | None = None
    max_charge: float | None = None
    min_resistivity: Resistivity | str | None = None

    def __post_init__(self) -> None:
        tidy: dict[str, Any] = {"exposure": exposure_classes(self.exposure)}
        for name, (label, low, high, unit) in _SITE_RANGES.items():
            if getattr(self, name) is not None:
                tidy[name] = quantity(label, getattr(self, name), low, high, unit)
        if self.resistance_class is not None:
            tidy["resistance_class"] = _resistance_class(self.resistance_class)
        if self.max_dnssm is not None:
            label = "The greatest Dnssm"
            tidy["max_dnssm"] = checked_number(label, self.max_dnssm, 0.1, 100, "× 10⁻¹² m²/s")
        if self.strength is not None:
            tidy["strength"] = required_strength(self.strength)
        if self.max_charge is not None:
            tidy["max_charge"] = quantity("The greatest charge", self.max_charge, 50, 20_000, "C")
        if self.min_resistivity is not None:
            tidy["min_resistivity"] = required_resistivity(self.min_resistivity)
        check_keys("A project", self.settings, assumption_table(), _see_template())
        tidy["settings"] = {
            name: checked_setting(name, value) for name, value in self.settings.items()
        }
        for name, value in tidy.items():
            object.__setattr__(self, name, value)
        _ = self.table  # a bad table or class is refused at once

    def __repr__(self) -> str:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        given = [f"{k}={v!r}" for k, v in values.items() if v not in (None, (), {})]
        return f"Project({', '.join(given)})"

    @classmethod
    def read(
        cls, path: "PathLike | Project | Mapping[str, Any] | None" = None, **overrides: Any
    ) -> "Project":
        """Make a project from a TOML file, a dict or another project, from keywords, or from both.

        Keywords are the file's keys: the attributes above and the settings' names. They
        override the file, and those that are None are ignored.
        """
        if isinstance(path, Project):
            values = {name: getattr(path, name) for name in _FIELDS} | dict(path.settings)
        elif isinstance(path, Mapping):
            values, overrides = {}, dict(path) | overrides
        else:
            values = {} if path is None else read_toml(path, _see_template())
            if path and str(values.get("limits")).lower().endswith(".toml"):
                values["limits"] = str(Path(path).parent / Path(str(values["limits"])).expanduser())
        for name, value in values.items():
            if isinstance(value, dict) and name not in assumption_table():
                raise MixlifeError(f"{path}: a project file has no sections. Remove [{name}].")
        values |= overrides.pop("settings", None) or {}
        values |= {name: value for name, value in overrides.items() if value is not None}
        check_keys("A project", values, [*_FIELDS, *assumption_table()], _see_template())
        return cls(
            **{name: values.pop(name) for name in _FIELDS if name in values}, settings=values
        )

    def get(self, name: str) -> Setting | None:
        """Return the project's own value of an assumption, else the default, else None."""
        if name in self.settings:
            return self.settings[name]
        if name == "limits":
            return self.table.name
        if name == "zone":  # splash is the worst; the other two differ only in surface chloride
            zones = self.column("zone").values()
            return min(zones, key=["splash", "submerged", "spray"].index, default=None)
        if name == "surface_chloride_sd_pct" and self.surface_chloride_pct:
            return self.surface_chloride_pct / 3
        if name in ("life365_surface_pct", "life365_build_up_years") and self.get("zone"):
            cases = constants("life365")["surface"]
            own = {"": self.get("zone")} if "zone" in self.settings else self.column("zone")
            alike = self.column("life365_case")
            found = [cases.get(alike.get(key, key)) or cases[zone] for key, zone in own.items()]
            surface_pct, build_up_years = max(found, key=lambda case: (case[0], -case[1]))
            return surface_pct if name == "life365_surface_pct" else build_up_years
        if name in LIMITS:
            return (min if name == "max_w_c" else max)(self.limit(name).values(), default=None)
        if name in _FOR_TRIALS and (asked := self.limit(_FOR_TRIALS[name])):
            return max(asked.values())
        return self.table.settings[name] if name in self.table.settings else default(name)

    def value(self, name: str) -> float:
        """Return a numeric assumption: its mean if it is random, and NaN if it has no value."""
        found = self.get(name)
        if isinstance(found, RandomVariable):
            return found.mean
        return math.nan if found is None else float(found)

    def site(self, name: str) -> float:
        """Return the cover, life, temperature or surface chloride, which `require` has checked."""
        return float(getattr(self, name))

    def variable(self, name: str) -> RandomVariable:
        """Return a numeric assumption as a random variable."""
        found = self.get(name)
        return found if isinstance(found, RandomVariable) else RandomVariable(mean=self.value(name))

    @cached_property
    def table(self) -> LimitTable:
        """The table of limits that the project names, or else the one that has its classes."""
        return table_for(self.settings.get("limits"), self.exposure)

    def column(self, name: str) -> dict[str, Any]:
        """Return a column of the `table`, for those of the project's classes that have it."""
        rows = self.table.classes
        return {key: rows[key][name] for key in self.exposure if name in rows[key]}

    def limit(self, name: str) -> dict[str, Any]:
        """Return a `column` of limits, which is empty if the project has only its own."""
        return {} if self.settings.get("limits") == "own" else self.column(name)

    @property
    def least_strength(self) -> StrengthClass | float | None:
        """The strength that the project names, else the highest that its classes ask for."""
        if self.strength is not None:
            return required_strength(self.strength)
        return max(self.limit("strength").values(), default=None)

    @property
    def least_cover_mm(self) -> float | None:
        """The code's minimum cover for durability: EN 1992-1-1:2004 Table 4.4N, for EN 206.

        It is None where no class has one. The bars' own size may ask for more.

        The structural class is S4 for a life of up to 50 years, or if none is stated. Any longer
        life adds two classes. One class comes off if the required strength is at least C30/37 (X0,
        XC1), C35/45 (XC2, XC3), C40/50 (XC4, XD1, XD2, XS1) or C45/55 (XD3, XS2, XS3). The setting
        ``structural_classes_off`` takes off one or two more.
        """
        rule, strength, covers = self.table.cover, self.least_strength, []
        for name, by_grade in self.column("min_cover_mm").items():
            grade = rule["structural_class"] - int(self.value("structural_classes_off"))
            if (self.life_years or 0) > rule["years"]:
                grade += rule["longer_life_adds"]
            strong = self.column("less_cover_from").get(name)
            if strong and isinstance(strength, StrengthClass) and strength[0] >= strong[0]:
                grade -= 1
            covers.append(by_grade[min(max(int(grade), 1), len(by_grade)) - 1])
        return max(covers, default=None)

    @property
    def nominal_cover_mm(self) -> float | None:
        """`least_cover_mm` plus the allowance for deviation. A mean cover compares with this."""
        least = self.least_cover_mm
        return None if least is None else least + self.value("cover_allowance_mm")

    @property
    def dnssm_limit(self) -> float | None:
        """The greatest Dnssm that the resistance class and `max_dnssm` allow, if either is set."""
        classes = scale("dnssm")
        of_class = dict(zip(classes.names, classes.limits, strict=False))
        limits = (of_class.get(str(self.resistance_class)), self.max_dnssm)
        return min(filter(None, limits), default=None)

    @property
    def limits_a_test(self) -> bool:
        """Whether the project sets a limit on Dnssm, charge passed or resistivity."""
        return bool(self.dnssm_limit or self.max_charge or self.min_resistivity)

    @property
    def mechanisms(self) -> list[str]:
        """Which of "chloride" and "carbonation" the exposure brings."""
        found = ["chloride"] if self.get("zone") else []
        if any(self.column("carbonation").values()):
            found.append("carbonation")
        return found

    def require(self, mechanism: str) -> None:
        """Refuse, with typical values, unless the site is known well enough for a service life."""
        needed = _ALWAYS_NEEDED | _NEEDED_IN_CHLORIDE if mechanism == "chloride" else _ALWAYS_NEEDED
        missing = [
            f"{argument(k)}, {hint}{self._published_surfaces() if 'surface' in k else ''}"
            for k, hint in needed.items()
            if getattr(self, k) is None
        ]
        if mechanism == "chloride" and not self.get("zone"):
            missing.append(
                f"{argument('zone')}, or a chloride class such as {argument('exposure', 'XS3')}"
            )
        if missing:
            lines = "".join(f"\n  {line}" for line in missing)
            raise MixlifeError(f"A {mechanism} life has no default for these. Give:{lines}")

    def _published_surfaces(self) -> str:
        """Quote the surface chloride that others found in the project's zone, or in each."""
        table, zone = constants("surface_chloride"), self.get("zone")
        lines = [". Published for sea water, as mean ± sd:"]
        for name in [str(zone)] if zone else table["duracrete"]["zones"]:
            slope, slope_sd, error_sd = table["duracrete"]["zones"][name]
            at = [(w * slope, math.hypot(w * slope_sd, error_sd), w) for w in (0.4, 0.5)]
            texts = [f"{mean:.1f} ± {sd:.1f} at w/c {w:.2f}" for mean, sd, w in at]
            lines.append(f"{name}, DuraCrete: {', and '.join(texts)}")
            for height, mean, sd in table["florida"]["zones"].get(name, ()):
                factor = table["florida"]["concrete_over_binder"]
                lines.append(
                    f"{name}, Florida's bridges, {height}: {mean * factor:.1f} ± {sd * factor:.1f} "
                    f"({mean:g} % of concrete)"
                )
        return "\n    ".join(lines)

    def doubts(self) -> list[Reason]:
        """Point out the figures of a site in chloride that look like another unit's."""
        surface, temperature = self.surface_chloride_pct or math.nan, self.temperature_c or 0
        found = {
            Reason("surface_low", value=surface): surface <= 1,
            Reason("surface_high", value=surface): surface > 8,
            Reason("temperature_high", value=temperature): temperature > 32,
        }
        return [reason for reason, applies in found.items() if applies]

    def confirmed(self, name: str) -> bool:
        """Say whether an assumption was checked against a source, or set by the project."""
        return name in self.settings or assumption_table()[name]["confirmed"]

    def shortfalls(self) -> list[Reason]:
        """Point out a cover or a strength that is under what the project's own classes ask for."""
        found, nominal, strength = [], self.nominal_cover_mm, self.strength
        if self.cover_mm and nominal and self.cover_mm < nominal - 1e-6:
            covers = {"nominal_mm": nominal, "least_mm": self.least_cover_mm}
            found.append(Reason("cover_under_code", cover_mm=self.cover_mm, **covers))
        asked = self.limit("strength")
        if asked and isinstance(strength, StrengthClass):
            whose = max(asked, key=asked.__getitem__)
            if strength.cylinder < asked[whose].cylinder:
                figures = {"given": str(strength), "whose": whose, "asked": str(asked[whose])}
                found.append(Reason("strength_under_code", **figures))
        return found

    def recalled_limits(self) -> dict[str, str]:
        """Return the class behind each limit in force that its table marks as unconfirmed."""
        found: dict[str, str] = {}
        for whose, names in self.limit("unconfirmed").items():
            for name in names:
                value = self.table.classes[whose].get(name)
                if name == "strength":
                    applies = self.strength is None and value == self.least_strength
                else:
                    applies = name not in LIMITS or value == self.get(name)
                if applies and name not in self.settings:
                    found.setdefault(name, whose)
        return found

    def unconfirmed(self, *groups: str) -> list[str]:
        """Name the recalled or assumed figures of some groups that the project has not set."""
        return [
            entry["label"]
            for name, entry in assumption_table().items()
            if entry["group"] in groups and not self.confirmed(name)
        ]

    def describe(self) -> str:
        """Return the requirement in one line."""
        strength = (
            amount(self.strength, "MPa") if isinstance(self.strength, float) else self.strength
        )
        parts = [
            "/".join(self.exposure) or self.get("zone"),
            self.life_years and f"{self.life_years:g} years",
            self.cover_mm and f"cover {cover_text(self.cover_mm)}",
            self.temperature_c is not None and amount(self.temperature_c, "°C"),
            self.surface_chloride_pct and f"surface chloride {self.surface_chloride_pct:g} %",
            self.resistance_class and f"{self.resistance_class} resistance",
            self.max_dnssm and f"Dnssm at most {self.max_dnssm:g}",
            self.max_charge and f"charge at most {self.max_charge:g} C",
            self.min_resistivity and f"resistivity at least {self.min_resistivity}",
            strength,
        ]
        return ", ".join(str(part) for part in parts if part)

    def in_full(self) -> str:
        """Return the requirement, and each assumption or limit that the project sets."""
        table = assumption_table()
        own = (f"{k} = {v}" for k, v in self.settings.items() if table[k]["group"] != "report")
        return "; ".join([self.describe(), *own])

    def listed(self, groups: Iterable[str], without: Iterable[str] = ()) -> pd.DataFrame:
        """Return the assumptions of some groups, each with its value and its source."""
        wanted, skipped, rows = set(groups), set(without), []
        skipped |= {name for name in _NO_SCATTER if not self.get(name)}
        if self.get("zone") not in ("splash", "tidal"):
            skipped.add("convection_mm")
        recalled = self.recalled_limits()
        for name, entry in assumption_table().items():
            value, own = self.get(name), name in self.settings
            if entry["group"] in wanted and name not in skipped and value is not None:
                text = f"{value:.4g}" if isinstance(value, float) and abs(value) < 1e4 else value
                source = "the project" if own else entry["source"] or "the exposure class"
                in_table = name in self.table.settings and entry["confirmed"]
                if not own and (in_table or name in (*LIMITS, "limits")):
                    source = self.table.source
                elif not own and name in self.table.settings:
                    source = f"given with the table of {self.table.name}"
                shown = f"{text} {entry['unit']}".strip()
                if replaced(entry["unit"]):
                    shown = _in_printed_unit(self.variable(name), entry["unit"])
                if name.startswith("price_") and entry["group"] == "life_cycle" and not own:
                    shown = f"US$ {shown}"
                    if rate := self.get("exchange_rate"):
                        shown += f", times the exchange rate of {rate:g}"
                confirmed = own or (entry["confirmed"] and name not in recalled)
                rows.append((name, entry["label"], shown, source, confirmed, own))
        columns = ["name", "assumption", "value", "source", "confirmed", "set_by_user"]
        return pd.DataFrame(rows, columns=columns)


_FIELDS = tuple(f.name for f in fields(Project) if f.name != "settings")


def _in_printed_unit(variable: RandomVariable, unit: str) -> str:
    """No assumption is a temperature: those in °C are scatters, which take no offset."""
    moments: dict[str, Any] = {
        name: float(f"{converted(value, unit, difference=True):.3g}")
        for name in ("mean", "sd", "low", "high")
        if (value := getattr(variable, name)) is not None
    }
    return f"{RandomVariable(**moments)} {unit_name(unit)}"


def _resistance_class(given: object) -> str:
    name = re.sub(r"[\s_-]+", " ", str(given).lower()).removesuffix("resistance").strip()
    names = scale("dnssm").names[:-1]  # every mix is at least "low"
    if name not in names:
        raise MixlifeError(f"Cannot require resistance '{given}'. Choose from: {', '.join(names)}.")
    return name
