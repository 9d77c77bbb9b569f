"""From a table of mixes to what is simulated, or to the reason why a mix cannot be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import Any

import pandas as pd

from ...kb.cements import UNNAMED, binder_shares, parse_cement
from ...kb.messages import MixlifeError, notify
from ...kb.paths import PathLike
from ...kb.reading import Reading, TableLike, checked
from ...kb.vocabulary import ADDITIONS
from .calibration import TEST_NACL, Calibration, calibrate_to_coefficient, calibrate_to_profile
from .profiles import read_profile
from .species import grams_per_mole
from .specimens import Specimen, check_range

MAX_MIXES = 1000
_COVERED = ("metakaolin", "limestone")
_NACL_PER_CHLORIDE = grams_per_mole("NaCl") / 35.453


@dataclass(frozen=True)
class Measurement:
    """What to calibrate to: a bulk diffusion coefficient, a profile's file, or nothing."""

    coefficient: float | None = None
    profile: PathLike | None = None
    profile_days: float | None = None
    test_nacl_g_l: float | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.coefficient is not None and self.profile:
            raise MixlifeError("Calibrate to --bulk-diffusion or to --profile, not to both.")
        if self.profile_days is not None and not self.profile:
            raise MixlifeError("--profile-days needs --profile.")

    def __bool__(self) -> bool:
        return self.coefficient is not None or self.profile is not None


@dataclass(frozen=True)
class Case:
    """A specimen with its exposure, and what its row says beside the mix.

    `age_days` and `coefficient` are the row's age and measured bulk diffusion coefficient.
    """

    specimen: Specimen
    days: float = 90
    nacl_g_l: float = 30
    age_days: float | None = None
    coefficient: float | None = None
    calibration: Calibration | None = None

    @classmethod
    def of(cls, specimen: Specimen, **inputs: Any) -> "Case":
        """Make a case from attributes of its own and of its specimen."""
        own = {k: inputs.pop(k) for k in list(inputs) if k in cls.__dataclass_fields__}
        return cls(specimen.replace(**inputs), **own)

    def ages(self, wanted: Sequence[float]) -> list[float]:
        """Return the ages of hydration to show: those wanted, or the usual ones up to one."""
        if len(wanted) > 1:
            return list(wanted)
        last = wanted[0] if wanted else self.age_days or 90
        return [*(age for age in (1, 3, 7, 28, 90, 365) if age < last), last]

    def times(self, wanted: Sequence[float]) -> list[float]:
        """Return the days of exposure to show: those wanted, or paper 5's, and then the last."""
        for day in wanted:
            check_range("An earlier day", day, 0.01, self.days)
        return [*(day for day in wanted or (7, 14, 28) if day < self.days), self.days]

    def calibrated(self, measured: Measurement) -> "Case":
        """Return the case calibrated to a measurement, else to its row's, else as it is."""
        coefficient = self.coefficient if measured.coefficient is None else measured.coefficient
        bath = measured.test_nacl_g_l
        if measured.profile:
            if measured.profile_days is None:
                notify(f"The profile is taken to be from {self.days:g} days. Else: --profile-days")
            profile = read_profile(measured.profile, self.specimen, encoding=measured.encoding)
            days = self.days if measured.profile_days is None else measured.profile_days
            fit = calibrate_to_profile(
                self.specimen, profile, days, self.nacl_g_l if bath is None else bath
            )
        elif coefficient is not None:
            fit = calibrate_to_coefficient(
                self.specimen, coefficient, TEST_NACL if bath is None else bath
            )
        else:
            return self
        return replace(self, specimen=fit.specimen, calibration=fit)

    def cautions(self) -> list[str]:
        """Say where this case lies beyond what the model does well."""
        specimen, guessed = self.specimen, self.calibration is None
        doubts = {
            "From about w/b 0.5 the model's diffusivity is too high, often several times.": guessed
            and specimen.w_b >= 0.48,
            "Above 20 % metakaolin the model reacts too slowly, and so ranks doses badly.": guessed
            and specimen.metakaolin_pct > 20,
            "Limestone's effect on ingress has not been compared with any measurement.": bool(
                specimen.limestone_pct
            ),
            "Only concrete has been compared with measurements.": specimen.material != "concrete",
            "Above 60 g/L the activity model and the binding isotherm are extrapolated.": (
                self.nacl_g_l > 60
            ),
            "The specimen does not age in the bath. For a service life use: mixlife life": (
                self.days > 365
            ),
        }
        return [text for text, applies in doubts.items() if applies]


def cases_of(reading: Reading, **inputs: Any) -> tuple[list[Case], list[str]]:
    """Return a case for each row that the model covers, and the reason for each of the others.

    `inputs` are attributes of `Case` or of `Specimen`, and outrank the table's.
    """
    rows, results = reading.rows, reading.measurements
    if len(rows) > MAX_MIXES:
        raise MixlifeError(f"The simulation takes up to {MAX_MIXES:,} mixes, not {len(rows):,}.")
    results = results[(results["property"] == "bulk_diffusion") & (results["qualifier"] == "=")]
    coefficients = results.groupby("row")["value"].agg(geometric_mean)
    for_specimen = {k: v for k, v in inputs.items() if k not in Case.__dataclass_fields__}
    cases, refusals = [], []
    for i, (_, row) in enumerate(rows.iterrows()):
        stated = {
            "days": row["exposure_days"],
            "nacl_g_l": row["chloride_mg_l"] * _NACL_PER_CHLORIDE / 1000,
            "age_days": row["age_days"],
            "coefficient": coefficients.get(i),
        }
        known = {name: float(value) for name, value in stated.items() if pd.notna(value)}
        try:
            cases.append(Case.of(specimen_of(rows.iloc[[i]], **for_specimen), **known | inputs))
        except MixlifeError as error:
            refusals.append(str(error))
    return cases, refusals


def read_specimens(mixes: TableLike, **inputs: Any) -> list[Specimen]:
    """Return a specimen for each row of a table of mixes.

    Parameters
    ----------
    mixes : path, DataFrame or Reading
        Its ``age_days`` is the age at which exposure starts.
    **inputs
        Attributes of `Specimen`, which outrank the table's.

    Raises
    ------
    MixlifeError
        For a mix that the model does not cover, naming the binder or the value.
    """
    rows = checked(mixes).rows
    return [specimen_of(rows.iloc[[i]], **inputs) for i in range(len(rows))]


def specimen_of(one_row: pd.DataFrame, **inputs: Any) -> Specimen:
    """Return the specimen of a one-row frame of mixes or records."""
    row, shares = one_row.iloc[0].dropna(), binder_shares(one_row).iloc[0]
    name, cement = row["mix"], row.get("cement_type")
    refused = [a.replace("_", " ") for a in ADDITIONS if a not in _COVERED and shares[f"{a}_pct"]]
    if shares[f"{UNNAMED}_pct"]:
        refused.append("an addition of unstated kind")
    if row.get("recycled_aggregate_pct") or row.get("recycled_aggregate_kg_m3"):
        refused.append("recycled aggregate")
    if row.get("sulfate_mg_l"):
        refused.append("sulfate in the bath")
    if row.get("treatment"):
        refused.append(f"the treatment '{row['treatment']}'")
    if refused:
        where = f" (cement: {cement})" if parse_cement(cement).additions else ""
        raise MixlifeError(
            f"{name}: the simulation does not cover {' or '.join(refused)}{where}. It covers "
            "Portland cement with metakaolin and limestone; for other mixes use: mixlife predict"
        )
    if cement and parse_cement(cement).family is None:
        raise MixlifeError(
            f"{name}: '{cement}' is not a cement that the simulation knows. If it is a Portland "
            "cement, write CEM I."
        )
    if "cement_pct" not in row and any(f"{a}_pct" not in row for a in ADDITIONS):
        raise MixlifeError(f"{name}: the simulation needs every share of the binder.")
    if "w_b" not in row and "w_b" not in inputs:
        raise MixlifeError(f"{name}: the simulation needs w_b, or the water and the binder.")
    for addition in _COVERED:
        if shares[f"{addition}_sd"]:
            notify(
                f"{name}: with {cement}, {shares[f'{addition}_pct']:.3g} % {addition} is assumed."
            )

    columns = {n: n for n in ("w_b", "binder_kg_m3", "temperature_c")} | {"curing_days": "age_days"}
    given: dict[str, Any] = {key: float(row[c]) for key, c in columns.items() if c in row}
    given |= {f"{a}_pct": float(shares[f"{a}_pct"]) for a in _COVERED}
    try:
        return Specimen(
            **given | {"name": name, "material": row.get("material", "concrete")} | inputs
        )
    except MixlifeError as error:
        raise MixlifeError(f"{name}: {error}") from None
