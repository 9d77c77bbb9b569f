"""Apparent diffusion and surface chloride from profiles: NT Build 443, ASTM C1556, field cores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import erfc, erfinv, stdtrit

from ...kb.arrays import Floats, Integers, Mask, Objects, first_of, floats, is_filled, texts
from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument
from ...kb.paths import constants
from ...kb.reading.units import YEAR_DAYS
from ...kb.vocabulary import PROPERTIES
from .error_function import Fit, fit_error_function
from .profile_reading import FIELD, Profiles, read_profiles

__all__ = ["FIELD", "ProfileFits", "Profiles", "chloride_at", "fit_profiles", "read_profiles"]

_TEST = constants("laboratory")["profile"]["test"]
_SOME_TEST = "bulk diffusion, standard not confirmed"
#: mm² a day in 10⁻¹² m²/s.
_MM2_A_DAY = 0.0864
#: The most chloride that a profile can show, and the most that is usual, in % of its basis.
_OF_CONCRETE, _OF_BINDER = (10, 3), (50, 20)
#: The columns of the results that `chloride_at` takes after the depth.
CURVE = ("days", "diffusion", "surface_chloride", "initial_chloride")
#: The profiles of which something is true, and the words for it.
Rule = tuple[Mask, str]


@dataclass(frozen=True)
class ProfileFits:
    """The fits of some profiles.

    Attributes
    ----------
    results : DataFrame
        A row for each profile, with the columns of `Profiles.profiles`. ``diffusion`` is in
        10⁻¹² m²/s, and ``surface_chloride`` and ``initial_chloride`` in % of the ``basis``. Those
        ending in ``_low`` and ``_high`` give 90 % ranges. ``ln_diffusion_variance``,
        ``covariance`` and ``surface_chloride_variance`` are the covariance matrix of ln D and Cs.
        There are also ``r2``, ``points_used``, ``points_left_out``, ``warnings`` and NT Build 443's
        ``penetration_mm_sqrt_year``. One that could not be fitted has a ``cause`` and no numbers.
    points : DataFrame
        Those of `Profiles.points`, with the ``fitted`` content. ``left_out`` gives the reason for
        each that was not used.
    density_kg_m3 : float
        Of the concrete, as given or assumed.
    """

    results: pd.DataFrame
    points: pd.DataFrame
    density_kg_m3: float

    @property
    def fitted(self) -> pd.DataFrame:
        """The results of the profiles that could be fitted."""
        return self.results[self.results["cause"].isna()]

    @property
    def failed(self) -> pd.DataFrame:
        """The ``profile``, ``place`` and ``cause`` of the others."""
        return self.results.loc[self.results["cause"].notna(), ["profile", "place", "cause"]]

    def records(self) -> pd.DataFrame:
        """Return the results as a table that `mixlife.kb.add` stores.

        The models predict the coefficient of a test, and the surface chloride in the field. So a
        core's coefficient and a test's surface chloride are flagged, and train nothing. Surface
        chloride is kept only in % of concrete.
        """
        fits = self.fitted
        if fits.empty:
            raise MixlifeError("There is no result to store.")
        in_field = fits["method"] == FIELD
        shared = fits[["treatment", "zone", "age_days", "place"]].assign(
            mix=first_of(*(texts(fits, name) for name in ("mix", "location", "profile"))),
            specimen_name=fits["profile"],
            exposure_days=fits["days"],
            note=fits["warnings"],
        )
        diffusion = shared.assign(
            property="bulk_diffusion",
            value=fits["diffusion"],
            method=fits["method"].replace(FIELD, "field core").fillna(_SOME_TEST),
            flags=np.where(in_field, "fitted to a core from the field, and not to a test", ""),
        )
        surface = shared.assign(
            property="surface_chloride",
            value=fits["surface_chloride"],
            method=np.where(in_field, FIELD, "immersion in the laboratory"),
            flags=np.where(in_field, "", "from a test's bath, and not from the field"),
        )
        table = pd.concat([diffusion, surface[fits["basis"] == "concrete"]], ignore_index=True)
        return table.assign(
            value=[float(f"{value:.4g}") for value in table["value"]],
            unit=[PROPERTIES[name].unit for name in table["property"]],
        )


def chloride_at(
    depth_mm: ArrayLike,
    days: ArrayLike,
    diffusion: ArrayLike,
    surface_chloride: ArrayLike,
    initial_chloride: ArrayLike = 0.0,
) -> Floats:
    """Return Ci + (Cs − Ci) erfc(x / √(4 D t)), as in ASTM C1556, for D in 10⁻¹² m²/s."""
    length = np.sqrt(4 * _MM2_A_DAY * np.multiply(diffusion, days))
    height = np.subtract(surface_chloride, initial_chloride)
    return np.add(initial_chloride, height * erfc(np.divide(depth_mm, length)))


def fit_profiles(
    source: Any, *, skin_mm: float | None = None, fit_initial: bool = False, **reading: Any
) -> ProfileFits:
    """Fit Fick's second law to each profile, by least squares.

    The points outside a profile's peak are left out. So is the outermost of a laboratory test,
    as NT Build 443 and ASTM C1556 ask. The initial chloride is held, at zero if none is given.

    Parameters
    ----------
    source : Profiles, or whatever `read_profiles` takes
    skin_mm : float, optional
        Leave out the points shallower than this, and no others.
    fit_initial : bool
        Fit the initial chloride too.
    **reading
        For `read_profiles`, such as ``days`` and ``initial_chloride``.

    Notes
    -----
    Least squares finds Da and Cs in C(x) = Ci + (Cs − Ci) erfc(x / √(4 Da t)). The 90 % ranges are
    Student's, from the covariance of ln Da and Cs. A blank, or a limit such as "<0.01", is always
    left out. If no method is stated, a profile counts as one from the field when its time is a
    structure's age, or is over two years. For a test in % of concrete, K is the penetration
    parameter of NT Build 443. The worked example of ASTM C1556 gives Cs 0.605 % and Da 0.486 ×
    10⁻¹² m²/s, as published.

    A profile is not fitted in these cases:

    - A cell cannot be read, a depth comes twice, or there is no time.
    - Fewer than three depths are left, the content does not fall, or too few points lie on the
      front.
    - R² is under 0.5, or the sd of ln Da is over 2.
    - A content or the result is impossible.

    It is reported with a warning in these cases:

    - R² is under 0.9, or the range reaches three times Da.
    - The profile ends before the front does, or its tail suggests an initial chloride.
    - Cs is over twice the highest content, or the contents are unusually high.
    - A test has under 35 days or under six points.
    """
    if skin_mm is not None:
        checked_number(argument("skin_mm"), skin_mm, 0, 100, "mm")
    if isinstance(source, Profiles) and reading:
        raise MixlifeError(
            f"These profiles are read already: give {min(reading)} to read_profiles."
        )
    reading = {"needs_basis": False} | reading
    read = source if isinstance(source, Profiles) else read_profiles(source, **reading)
    profiles, points = read.profiles, read.points
    days, causes = floats(profiles, "days"), texts(profiles, "cause").copy()
    if np.isnan(days).all() and not is_filled(causes).all():
        aged = profiles["age_days"].notna().any()
        raise MixlifeError(
            f"The time of exposure is not stated. Give {argument('days')}, or a column such as "
            "'Exposure (days)' or 'Age (years)'."
            + (" An age under a year is taken as that at which the exposure began." if aged else "")
        )
    row, size = points["row"].to_numpy(), len(profiles)
    depths, contents = floats(points, "depth_mm"), floats(points, "chloride")
    known = is_filled(contents)
    measured = _Shape(row[known], depths[known], contents[known], size)
    left_out = _left_out(points, measured, texts(profiles, "method") != FIELD, skin_mm)
    kept = ~is_filled(left_out)
    used = _Shape(row[kept], depths[kept], contents[kept], size)
    stated = floats(profiles, "initial_chloride")
    initial = np.full(size, np.nan) if fit_initial else np.nan_to_num(stated)
    fewest = 3 + fit_initial
    _refuse(
        causes,
        (~(days > 0), "it has no time of exposure"),
        (measured.peak > _most(profiles, 0), "its contents are impossibly high; check their unit"),
        (measured.peak <= initial, "no content lies above the initial chloride"),
        (measured.last >= measured.peak, "the content does not fall with depth"),
        (used.depths < fewest, f"fewer than {fewest} depths are left to fit"),
    )

    chosen = ~is_filled(causes)
    taken = kept & chosen[row]
    fit = fit_error_function(used.count[chosen], depths[taken], contents[taken], initial[chosen])
    numbers = _numbers(fit, days[chosen], used.count[chosen] - fewest + 1, used.squares[chosen])
    found = pd.DataFrame(numbers, np.flatnonzero(chosen)).reindex(profiles.index)
    _refuse(causes, *_meaningless(found, measured, used))
    found = found.drop(columns="edge")
    found.loc[is_filled(causes)] = np.nan

    results = profiles.assign(
        **found,
        points_used=np.where(is_filled(causes), 0, used.count),
        points_left_out=np.bincount(row, minlength=size) - used.count,
        cause=pd.Series(causes, dtype=object),
    )
    results["penetration_mm_sqrt_year"] = _penetration(results)
    results["warnings"] = _warnings(results, measured, used, np.isnan(stated) & (not fit_initial))
    first = ["profile", "diffusion", "surface_chloride", "basis", "initial_chloride", "days"]
    results = results[[*dict.fromkeys([*first, *found, *results])]]
    points = points.assign(
        left_out=pd.Series(left_out, dtype=object),
        fitted=chloride_at(depths, *(floats(results, name)[row] for name in CURVE)),
    )
    return ProfileFits(results, points, read.density_kg_m3)


class _Shape:
    """For each profile, the outline of some points that are sorted by profile and depth."""

    def __init__(self, row: Integers, depths: Floats, contents: Floats, size: int) -> None:
        self.count = np.bincount(row, minlength=size)
        new = (np.diff(row, prepend=-1) != 0) | (np.diff(depths, prepend=-1) != 0)
        self.depths = np.bincount(row[new], minlength=size)
        self.peak, self.last, self.deepest = np.full((3, size), np.nan)
        present = self.count > 0
        ends = np.cumsum(self.count)[present]
        starts = ends - self.count[present]
        self.peak[present] = np.maximum.reduceat(contents, starts)
        self.last[present], self.deepest[present] = contents[ends - 1], depths[ends - 1]
        #: The depth of the outermost point that holds the peak.
        self.peak_depth = np.full(size, np.inf)
        at_peak = contents == self.peak[row]
        np.minimum.at(self.peak_depth, row[at_peak], depths[at_peak])
        #: The highest content at any other depth.
        self.second = np.zeros(size)
        np.maximum.at(self.second, row, np.where(depths == self.peak_depth[row], 0, contents))
        mean = np.bincount(row, contents, size) / np.maximum(self.count, 1)
        self.squares = np.bincount(row, (contents - mean[row]) ** 2, size).astype(float)


def _left_out(
    points: pd.DataFrame, measured: _Shape, in_test: Mask, skin_mm: float | None
) -> Objects:
    """Return why each point is not fitted, or None."""
    row, depths = points["row"].to_numpy(), floats(points, "depth_mm")
    reasons, known = texts(points, "left_out").copy(), is_filled(floats(points, "chloride"))
    if skin_mm is not None:
        reasons[known & (depths < skin_mm)] = "in the skin"
        return reasons
    reasons[known & (depths < measured.peak_depth[row])] = "outside the peak"
    # An outermost layer that is listed without a value has been left out already.
    outermost = np.full(len(in_test), np.inf)
    np.minimum.at(outermost, row, depths)
    reasons[known & in_test[row] & (depths == outermost[row])] = "outermost layer"
    return reasons


def _most(profiles: pd.DataFrame, which: int) -> Floats:
    return np.where(texts(profiles, "basis") == "concrete", _OF_CONCRETE[which], _OF_BINDER[which])


def _refuse(causes: Objects, *rules: Rule) -> None:
    """Give each profile that has no cause yet that of the first rule that holds."""
    for holds, cause in rules:
        causes[holds & ~is_filled(causes)] = cause


def _numbers(fit: Fit, days: Floats, freedom: Integers, squares: Floats) -> dict[str, Any]:
    """Return the columns of the results. The ranges are Student's, of ln D and of Cs."""
    diffusion = fit.length**2 / (4 * _MM2_A_DAY * days)
    reach = stdtrit(np.arange(freedom.max(initial=0) + 1), 0.95)[freedom]
    with np.errstate(all="ignore"):
        factor, margin = np.exp(reach * fit.covariance[0] ** 0.5), reach * fit.covariance[2] ** 0.5
        return {
            "diffusion": diffusion,
            "diffusion_low": diffusion / factor,
            "diffusion_high": diffusion * factor,
            "surface_chloride": fit.surface,
            "surface_chloride_low": np.maximum(fit.surface - margin, 0),
            "surface_chloride_high": fit.surface + margin,
            "initial_chloride": fit.initial,
            "r2": 1 - fit.squares / squares,
            "ln_diffusion_variance": fit.covariance[0],
            "covariance": fit.covariance[1],
            "surface_chloride_variance": fit.covariance[2],
            "edge": fit.edge,
        }


def _meaningless(found: pd.DataFrame, measured: _Shape, used: _Shape) -> list[Rule]:
    """Return the fits whose numbers would mean nothing, by cause."""
    diffusion, surface, initial = (floats(found, name) for name in CURVE[1:])
    edge = floats(found, "edge")
    steep = (edge < 0) | (used.second - initial < 0.01 * (used.peak - initial))
    return [
        ((edge > 0) | (surface <= initial), "the content hardly falls with depth"),
        (steep | (surface > 5 * measured.peak), "too few of its points lie on the front"),
        (~(floats(found, "r2") >= 0.5), "the points do not follow a diffusion curve"),
        (~(floats(found, "ln_diffusion_variance") < 4), "the points do not fix a curve"),
        (
            PROPERTIES["bulk_diffusion"].impossible(diffusion),
            "its coefficient would be impossible; check the units of depth and time",
        ),
    ]


def _penetration(results: pd.DataFrame) -> Floats:
    """Return NT Build 443's K = 2 √D erf⁻¹((Cs − Cr) / (Cs − Ci)), where it has a value."""
    diffusion, surface, initial = (floats(results, name) for name in CURVE[1:])
    reference = _TEST["reference_pct_of_concrete"]
    applies = (texts(results, "basis") == "concrete") & (texts(results, "method") != FIELD)
    valid = applies & (initial < reference) & (reference < surface)
    share = np.where(valid, (surface - reference) / (surface - initial), np.nan)
    return 2 * np.sqrt(diffusion * _MM2_A_DAY * YEAR_DAYS) * erfinv(share)


def _warnings(results: pd.DataFrame, measured: _Shape, used: _Shape, assumed: Mask) -> Objects:
    """Return what is doubtful about each fit. `assumed` is where nothing gave Ci."""
    days, diffusion, surface, initial = curve = [floats(results, name) for name in CURVE]
    at_end, height = chloride_at(used.deepest, *curve) - initial, surface - initial
    in_test = texts(results, "method") != FIELD
    least = {name: _TEST[f"fewest_{name}"] for name in ("days", "points")}
    rules: list[Rule] = [
        (floats(results, "r2") < 0.9, "the curve fits poorly"),
        (floats(results, "diffusion_high") > 3 * diffusion, "the points hardly fix the curve"),
        (at_end > 0.3 * height, "the profile ends before the front does"),
        (surface > 2 * measured.peak, "Cs is over twice the highest content"),
        (measured.peak > _most(results, 1), "the contents are unusually high for their basis"),
        (
            assumed & (used.last - at_end > 0.03 * height) & (used.last > 3 * at_end),
            "the deepest content lies well above the curve, so the initial chloride may not be 0",
        ),
        *(
            (
                in_test & (count < least[name]),
                f"the standards ask for {least[name]} {name} or more (unconfirmed)",
            )
            for name, count in (("days", days), ("points", used.depths))
        ),
    ]
    found: Objects = np.full(len(results), "", dtype=object)
    for holds, text in rules:
        holds = holds & is_filled(diffusion)
        found[holds & (found != "")] += "; "
        found[holds] += text
    return found
