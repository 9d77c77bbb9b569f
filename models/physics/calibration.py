"""The simulated bulk diffusion test, measured profiles, and fitting the diffusivity to either.

A bulk diffusion coefficient is matched by a simulated test in 165 g/L of NaCl, which is fitted as
in NT Build 443. A ``bulk_diffusion`` column in a mix is used in the same way. Migration results are
not used.

A profile is a table that holds one profile, as ``lab profile`` reads it. If it states no units, its
depths are in mm and its contents in % of binder. A time of exposure in the table is used, and an
initial chloride in it is subtracted. The fit matches the profile's depth scale from its peak
inwards, and leaves its height free. A notice says so when the heights differ by over half.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import erfc

from ...kb.arrays import Floats
from ...kb.messages import MixlifeError, notify
from ...kb.paths import PathLike
from ...kb.questions import Answers, Question, as_mapping, asking
from ..lab.profile_reading import read_profiles
from .exposure import TOTAL, Ingress, ingress
from .specimens import Specimen, check_range

#: The bath of NT Build 443 and ASTM C1556, g/L.
TEST_NACL = 165.0
_LAYERS = 10
#: A fit may stretch or shrink the depths by this much.
_MOST_STRETCH = 20


@dataclass(frozen=True)
class Calibration:
    """A specimen whose diffusivity has been fitted to a measurement.

    Attributes
    ----------
    specimen : Specimen
        With its ``diffusivity_factor`` set.
    basis : str
        What it was fitted to, in words.
    points : DataFrame, optional
        For a profile: ``depth_mm``, ``measured_pct``, ``simulated_pct``, and whether ``fitted``.
    height : float
        The measured contents over the simulated ones. Far from 1, the model's binding is off.
    r2 : float
        Of the profile's shape, once that height is allowed for.
    """

    specimen: Specimen
    basis: str
    points: pd.DataFrame | None = field(default=None, repr=False)
    height: float = math.nan
    r2: float = math.nan


def apparent_diffusion(result: Ingress) -> float:
    """Return the coefficient, in 10⁻¹² m²/s, that a laboratory would fit to a simulated profile.

    As in NT Build 443, an error function is fitted to ground layers, without the outermost. Ten
    equal layers reach to where the total chloride falls to a twentieth of its peak.
    """
    deepest = result.depth(max(result.curves[TOTAL].max() / 20, 0.001))
    within = (np.arange(_LAYERS * 20).reshape(_LAYERS, 20)[1:] + 0.5) / (_LAYERS * 20)
    contents = result.at(deepest * within).mean(axis=1)
    stretch, _ = _fit_stretch(erfc, within.mean(axis=1), contents)
    return 1e6 * (deepest * stretch) ** 2 / (4 * result.days * 86_400)


def bulk_diffusion(specimen: Specimen, nacl_g_l: float = TEST_NACL) -> float:
    """Simulate a bulk diffusion test, and return its coefficient in 10⁻¹² m²/s.

    The specimen does not age in the bath, so the test's length makes no difference.
    """
    return apparent_diffusion(ingress(specimen, 35, nacl_g_l))


def calibrate_to_coefficient(
    specimen: Specimen, coefficient: float, nacl_g_l: float = TEST_NACL
) -> Calibration:
    """Set the diffusivity so that a simulated bulk diffusion test gives a measured coefficient.

    `coefficient` is in 10⁻¹² m²/s, and `nacl_g_l` is the bath of its test.
    """
    check_range("The bulk diffusion coefficient, in 10⁻¹² m²/s,", coefficient, 0.02, 200)
    factor = specimen.diffusivity_factor * coefficient / bulk_diffusion(specimen, nacl_g_l)
    basis = f"a bulk diffusion coefficient of {coefficient:g} × 10⁻¹² m²/s in {nacl_g_l:g} g/L NaCl"
    return Calibration(specimen.replace(diffusivity_factor=factor), basis)


def calibrate_to_profile(
    specimen: Specimen, profile: pd.DataFrame, days: float, nacl_g_l: float = 30
) -> Calibration:
    """Set the diffusivity so that the simulated profile has the depth scale of a measured one.

    The heights of the two are left free, so that an error in the model's binding cannot pass for
    a shallower front. Points outside the measured peak, in the leached skin, are left out.

    Parameters
    ----------
    specimen : Specimen
    profile : DataFrame
        ``depth_mm`` and ``total_chloride_pct`` of binder.
    days, nacl_g_l : float
        The exposure that gave the profile.
    """
    profile = profile.sort_values("depth_mm")
    depths, contents = (profile[name].to_numpy(float) for name in ("depth_mm", TOTAL))
    if not all(0 <= value < math.inf for value in (*depths, *contents)):
        raise MixlifeError("A profile's depths and contents must be numbers of 0 or more.")
    fitted = depths >= depths[contents.argmax()] if len(depths) else depths > 0
    if len(set(depths[fitted])) < 4 or contents[-1] >= contents.max() / 2:
        raise MixlifeError(
            "A profile needs at least four depths from its peak inwards, and must fall below half "
            "of that peak."
        )
    result = ingress(specimen, days, nacl_g_l)
    stretch, height = _fit_stretch(result.at, depths[fitted], contents[fitted])
    result = result.scaled(stretch**2)
    simulated = result.at(depths)
    r2 = 1 - np.mean((height * simulated - contents)[fitted] ** 2) / contents[fitted].var()
    if r2 < 0.5:
        raise MixlifeError("No diffusivity gives a profile of this shape, so none was fitted.")
    if not 2 / 3 < height < 3 / 2:
        notify(
            f"The measured contents are {height:.2g} times the simulated ones. The depth scale is "
            "fitted, but not the contents: check the profile's unit, and distrust the binding."
        )
    points = pd.DataFrame(
        {"depth_mm": depths, "measured_pct": contents, "simulated_pct": simulated, "fitted": fitted}
    )
    basis = f"a profile of {fitted.sum()} points after {days:g} days in {nacl_g_l:g} g/L NaCl"
    return Calibration(result.specimen, basis, points, height, float(r2))


def _fit_stretch(
    curve: Callable[[Floats], Floats], depths: Floats, contents: Floats
) -> tuple[float, float]:
    """Return the stretch and the height of least squares in height × curve(depth ÷ stretch)."""

    def fit(ln_stretch: float) -> tuple[float, float]:
        shape = curve(depths / math.exp(ln_stretch))
        height = float(shape @ contents / (shape @ shape + 1e-300))
        return float(np.sum((height * shape - contents) ** 2)), height

    trials = np.linspace(-1, 1, 301) * math.log(_MOST_STRETCH)
    best = int(np.argmin([fit(trial)[0] for trial in trials]))
    if best in (0, len(trials) - 1):
        raise MixlifeError("The profile is far too deep or too shallow for this mix. Is it in mm?")
    found = minimize_scalar(lambda s: fit(s)[0], bounds=(trials[best - 1], trials[best + 1]))
    return math.exp(found.x), fit(found.x)[1]


def measured_profile(
    path: PathLike, specimen: Specimen, *, encoding: str | None = None
) -> tuple[pd.DataFrame, float]:
    """Return a file's one profile as `calibrate_to_profile` takes it, and its days or NaN.

    `specimen` serves to convert the contents to % of binder. Any initial chloride is subtracted.
    """
    binder = 1000 * (1 - specimen.aggregate_share) / specimen.paste_litres
    density = binder / specimen.binder_mass_share
    with asking(_usual_units):
        read = read_profiles(path, density_kg_m3=density, encoding=encoding)
    if len(read.profiles) > 1:
        raise MixlifeError(f"{path} holds {len(read.profiles):,} profiles. Give one.")
    profile, points = read.profiles.iloc[0], read.points.dropna(subset="chloride")
    if profile["cause"]:
        raise MixlifeError(f"{profile['cause']}.")
    for depth in read.points["depth_mm"].drop(points.index):
        notify(f"The point at {depth:g} mm has no chloride content to fit, and is left out.")
    shares = {"concrete": 1 / specimen.binder_mass_share, "cement": specimen.cement_share}
    excess = (points["chloride"] - np.nan_to_num(profile["initial_chloride"])).clip(lower=0)
    contents = excess * shares.get(profile["basis"], 1)
    return pd.DataFrame({"depth_mm": points["depth_mm"], TOTAL: contents}), profile["days"]


def _usual_units(questions: list[Question]) -> Answers:
    """Take the simulator's own units where a table states none. A fit leaves the height free."""
    usual = {"chloride, % of binder", "exposure, days", "profile", "depth"}
    usual |= {f"{role}, mm" for role in ("depth", "from", "to")}
    answers = {q: next((c for c in q.choices if c in usual), "ignore") for q in questions}
    for question, answer in answers.items():
        notify(f"{question.text} It is read as: {answer}.")
    return as_mapping(answers.items())
