"""From a table of mixes to what is simulated, or to the reason why a mix cannot be."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean
from typing import Any

import pandas as pd

from ...kb.cements import UNNAMED, parse_cement
from ...kb.messages import MixlifeError, argument, for_terminal, notify
from ...kb.mix.composition import binder_shares
from ...kb.paths import PathLike
from ...kb.reading import TableLike, checked
from ...kb.vocabulary import ADDITIONS
from .calibration import (
    TEST_NACL,
    Calibration,
    calibrate_to_coefficient,
    calibrate_to_profile,
    measured_profile,
)
from .species import grams_per_mole
from .specimens import Specimen, check_range

MAX_MIXES = 1000
_COVERED = ("metakaolin", "limestone")
#: The column of a table that gives each of these attributes of `Specimen`.
_COLUMNS = {name: name for name in ("w_b", "binder_kg_m3", "temperature_c")}
_COLUMNS["curing_days"] = "age_days"
_NACL_PER_CHLORIDE = grams_per_mole("NaCl") / 35.453


@dataclass(frozen=True)
class Simulation:
    """A specimen with its exposure, and its row's age and bulk diffusion coefficient."""

    specimen: Specimen
    days: float = 90
    nacl_g_l: float = 30
    age_days: float | None = None
    bulk_diffusion: float | None = None
    calibration: Calibration | None = None

    def ages(self, wanted: Sequence[float]) -> list[float]:
        """Return the ages of hydration to show: those wanted, or the usual ones up to one."""
        if len(wanted) > 1:
            return list(wanted)
        last = wanted[0] if wanted else self.age_days or 90
        return [*(age for age in (1, 3, 7, 28, 90, 365) if age < last), last]

    def times(self, wanted: Sequence[float]) -> list[float]:
        """Return the days to show: those wanted or those of Yu et al., and then the last."""
        for day in wanted:
            check_range("An earlier day", day, 0.01, self.days)
        return [*(day for day in wanted or (7, 14, 28) if day < self.days), self.days]

    def calibrated(
        self,
        bulk_diffusion: float | None = None,
        profile: PathLike | None = None,
        profile_days: float | None = None,
        test_nacl_g_l: float | None = None,
        encoding: str | None = None,
    ) -> "Simulation":
        """Calibrate to a coefficient or a profile's file, else to the row's result, if any."""
        if bulk_diffusion is not None and profile:
            raise MixlifeError(
                f"Calibrate to {argument('bulk_diffusion')} or to {argument('profile')}, "
                "not to both."
            )
        if profile_days is not None and not profile:
            raise MixlifeError(f"{argument('profile_days')} needs {argument('profile')}.")
        coefficient = self.bulk_diffusion if bulk_diffusion is None else bulk_diffusion
        if profile:
            points, stated = measured_profile(profile, self.specimen, encoding=encoding)
            if profile_days is None and stated > 0:
                profile_days = stated
            elif profile_days is None:
                profile_days, name = self.days, argument("profile_days")
                notify(f"The profile is taken to be from {self.days:g} days. Else: {name}")
            bath = self.nacl_g_l if test_nacl_g_l is None else test_nacl_g_l
            fit = calibrate_to_profile(self.specimen, points, profile_days, bath)
        elif coefficient is not None:
            bath = TEST_NACL if test_nacl_g_l is None else test_nacl_g_l
            fit = calibrate_to_coefficient(self.specimen, coefficient, bath)
        else:
            return self
        return replace(self, specimen=fit.specimen, calibration=fit)

    def cautions(self) -> Iterator[str]:
        """Say where this lies beyond what the model does well."""
        if not self.calibration and not 0.28 <= self.specimen.w_b <= 0.69:
            yield "The diffusivity is fitted to tests at w/b 0.28 to 0.69, and extrapolated here."
        if not self.calibration and self.specimen.metakaolin_pct:
            yield "Metakaolin's benefit rests on three studies, and may be overstated twofold."
        if not self.calibration and self.specimen.metakaolin_pct > 20:
            yield "Above 20 % metakaolin the model reacts too slowly, and so ranks doses badly."
        if self.specimen.limestone_pct:
            yield "Limestone's effect on ingress has not been compared with any measurement."
        if self.specimen.material != "concrete":
            yield "Only concrete has been compared with measurements."
        if self.nacl_g_l > 60:
            yield "Above 60 g/L the activity model and the binding isotherm are extrapolated."
        if self.days > 365:
            yield "The specimen does not age in the bath." + for_terminal(
                " For a service life use: mixlife life"
            )


def read_simulations(
    mixes: TableLike, exposure: Mapping[str, float], **inputs: Any
) -> tuple[list[Simulation], list[str]]:
    """Return a simulation for each row that the model covers, and the reason for each other row.

    `exposure` (``days``, ``nacl_g_l``) and `inputs`, attributes of `Specimen`, outrank the table's.
    """
    reading = checked(mixes)
    rows, results = reading.rows, reading.measurements
    if len(rows) > MAX_MIXES:
        raise MixlifeError(f"The simulation takes up to {MAX_MIXES:,} mixes, not {len(rows):,}.")
    results = results[(results["property"] == "bulk_diffusion") & (results["qualifier"] == "=")]
    coefficients = results.groupby("row")["value"].agg(geometric_mean)
    simulations, refusals = [], []
    for i, (_, row) in enumerate(rows.iterrows()):
        stated = {
            "days": row["exposure_days"],
            "nacl_g_l": row["chloride_mg_l"] * _NACL_PER_CHLORIDE / 1000,
            "age_days": row["age_days"],
            "bulk_diffusion": coefficients.get(i),
        }
        known: dict[str, Any] = {k: float(v) for k, v in stated.items() if pd.notna(v)}
        known.update(exposure)
        try:
            simulations.append(Simulation(specimen_of(rows.iloc[[i]], **inputs), **known))
        except MixlifeError as error:
            refusals.append(str(error))
    return simulations, refusals


def read_specimens(mixes: TableLike, **inputs: Any) -> list[Specimen]:
    """Return a specimen for each row of a table, refusing a mix that the model does not cover.

    Parameters
    ----------
    mixes : path, DataFrame, dict, list of dicts or typed mix
        Its ``age_days`` is the age at which exposure starts.
    **inputs
        Attributes of `Specimen`, which outrank the table's.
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
            "Portland cement with metakaolin and limestone"
            + for_terminal("; for other mixes use: mixlife predict", ".")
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

    given: dict[str, Any] = {"name": name, "material": row.get("material", "concrete")}
    given |= {key: float(row[column]) for key, column in _COLUMNS.items() if column in row}
    given |= {f"{a}_pct": float(shares[f"{a}_pct"]) for a in _COVERED}
    try:
        return Specimen(**given | inputs)
    except MixlifeError as error:
        raise MixlifeError(f"{name}: {error}") from None
