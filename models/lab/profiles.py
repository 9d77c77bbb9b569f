"""Apparent diffusion and surface chloride from profiles: NT Build 443, ASTM C1556, field cores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import erfc, stdtrit

from ...kb.arrays import Floats, Integers, Mask, Objects, floats, is_filled, texts
from ...kb.checks import checked_number
from ...kb.messages import MixlifeError, argument
from ...kb.paths import constants
from ...kb.vocabulary import PROPERTIES
from .error_function import fit_error_function
from .profile_reading import FIELD, Profiles, read_profiles

__all__ = ["FIELD", "ProfileFits", "Profiles", "chloride_at", "fit_profiles", "read_profiles"]

_TEST = constants("laboratory")["profile"]["test"]
#: mm² a day in 10⁻¹² m²/s.
_MM2_A_DAY = 0.0864
#: The most chloride that a profile can show, and the most that is usual, in % of its basis.
_MOST = {"concrete": (10, 3), "binder": (50, 20), "cement": (50, 20)}
_FITTED = (
    *("diffusion", "diffusion_low", "diffusion_high"),
    *("surface_chloride", "surface_chloride_low", "surface_chloride_high"),
    *("r2", "ln_diffusion_variance", "covariance", "surface_chloride_variance"),
)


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
        There are also ``r2``, ``points_used``, ``points_left_out`` and ``warnings``. A profile
        that could not be fitted has a ``cause`` and no numbers.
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
    """
    if skin_mm is not None:
        checked_number(argument("skin_mm"), skin_mm, 0, 100, "mm")
    if isinstance(source, Profiles) and reading:
        raise MixlifeError(
            f"These profiles are read already: give {min(reading)} to read_profiles."
        )
    read = source if isinstance(source, Profiles) else read_profiles(source, **reading)
    profiles, points = read.profiles, read.points
    days, causes = floats(profiles, "days"), texts(profiles, "cause").copy()
    if np.isnan(days).all():
        raise MixlifeError(
            f"The time of exposure is not stated. Give {argument('days')}, or a column such as "
            "'Exposure (days)' or 'Age (years)'."
        )
    row, depths, contents = points["row"].to_numpy(), *(floats(points, n) for n in _MEASURED)
    size, in_test = len(profiles), texts(profiles, "method") != FIELD
    left_out = _left_out(row, depths, contents, in_test, skin_mm, texts(points, "left_out"))
    used = ~is_filled(left_out)
    stated = floats(profiles, "initial_chloride")
    initial = np.full(size, np.nan) if fit_initial else np.nan_to_num(stated)
    shape = _Shape(row[used], depths[used], contents[used], size)
    limits = np.array([_MOST[basis] for basis in profiles["basis"]]).reshape(size, 2)
    fewest = 3 + fit_initial
    for bad, cause in (
        (~(days > 0), "it has no time of exposure"),
        (shape.peak > limits[:, 0], "its contents are impossibly high; check their unit"),
        (shape.depths < fewest, f"fewer than {fewest} depths are left to fit"),
        (shape.peak <= initial, "no content lies above the initial chloride"),
        (shape.last >= shape.peak, "the content does not fall with depth"),
    ):
        causes[bad & ~is_filled(causes)] = cause
    chosen = ~is_filled(causes)
    numbers = {name: np.full(size, np.nan) for name in _FITTED}
    if chosen.any():
        taken = used & chosen[row]
        fit = fit_error_function(
            shape.count[chosen], depths[taken], contents[taken], initial[chosen]
        )
        diffusion = fit.length**2 / (4 * _MM2_A_DAY * days[chosen])
        with np.errstate(invalid="ignore", over="ignore"):
            reach = stdtrit(np.arange(shape.count.max() + 1), 0.95)[
                shape.count[chosen] - fewest + 1
            ]
            factor, margin = (
                np.exp(reach * fit.covariance[0] ** 0.5),
                reach * fit.covariance[2] ** 0.5,
            )
        values = (
            *(diffusion, diffusion / factor, diffusion * factor),
            *(fit.surface, np.maximum(fit.surface - margin, 0), fit.surface + margin),
            *(1 - fit.squares / shape.squares[chosen], *fit.covariance),
        )
        for name, value in zip(_FITTED, values, strict=True):
            numbers[name][chosen] = value
        initial[chosen] = fit.initial
        edge = np.zeros(size)
        edge[chosen] = fit.edge
        _refuse_fits(causes, numbers, edge, shape, initial)
    good = ~is_filled(causes)
    numbers = {name: np.where(good, values, np.nan) for name, values in numbers.items()}
    curve = (days, numbers["diffusion"], numbers["surface_chloride"], initial)
    fitted = chloride_at(depths, *(values[row] for values in curve))
    ends = chloride_at(shape.deepest, *curve) - initial
    height = numbers["surface_chloride"] - initial
    assumed = np.isnan(stated) & (not fit_initial)
    warnings = _sentences(
        good,
        (numbers["r2"] < 0.9, "the curve fits poorly"),
        (numbers["diffusion_high"] > 3 * numbers["diffusion"], "the points hardly fix the curve"),
        (ends > 0.3 * height, "the profile ends before the front does"),
        (numbers["surface_chloride"] > 2 * shape.peak, "Cs is over twice the highest content"),
        (shape.peak > limits[:, 1], "the contents are unusually high for their basis"),
        (
            assumed & (shape.last - ends > 0.03 * height) & (shape.last > 3 * ends),
            "the deepest content lies well above the curve, so the initial chloride may not be 0",
        ),
        (
            in_test & (days < _TEST["fewest_days"]),
            f"the standards ask for {_TEST['fewest_days']} days or more (unconfirmed)",
        ),
        (
            in_test & (shape.depths < _TEST["fewest_points"]),
            f"the standards ask for {_TEST['fewest_points']} points or more (unconfirmed)",
        ),
    )
    results = profiles.assign(
        **numbers,
        initial_chloride=initial,
        points_used=shape.count,
        points_left_out=np.bincount(row, minlength=size) - shape.count,
        warnings=pd.Series(warnings, dtype=object),
        cause=pd.Series(causes, dtype=object),
    )
    first = ["profile", "diffusion", "surface_chloride", "basis", "initial_chloride", "days"]
    results = results[[*dict.fromkeys([*first, *_FITTED, *results.columns])]]
    points = points.assign(left_out=pd.Series(left_out, dtype=object), fitted=fitted)
    return ProfileFits(results, points, read.density_kg_m3)


_MEASURED = ("depth_mm", "chloride")


class _Shape:
    """For each profile, the outline of some points that are sorted by profile and depth."""

    def __init__(self, row: Integers, depths: Floats, contents: Floats, size: int) -> None:
        self.count = np.bincount(row, minlength=size)
        new = (np.diff(row, prepend=-1) != 0) | (np.diff(depths, prepend=-1) != 0)
        self.depths = np.bincount(row[new], minlength=size)
        self.peak, self.last, self.deepest, self.shallowest = np.full((4, size), np.nan)
        present = self.count > 0
        ends = np.cumsum(self.count)[present]
        starts = ends - self.count[present]
        self.peak[present] = np.maximum.reduceat(contents, starts)
        self.last[present], self.deepest[present] = contents[ends - 1], depths[ends - 1]
        self.shallowest[present] = depths[starts]
        #: The depth of the outermost point that holds the peak.
        self.peak_depth = np.full(size, np.inf)
        at_peak = contents == self.peak[row]
        np.minimum.at(self.peak_depth, row[at_peak], depths[at_peak])
        #: The highest content at any other depth.
        self.second = np.zeros(size)
        np.maximum.at(self.second, row, np.where(depths == self.peak_depth[row], 0, contents))
        mean = np.bincount(row, contents, size) / np.maximum(self.count, 1)
        self.squares = np.bincount(row, (contents - mean[row]) ** 2, size)


def _left_out(
    row: Integers,
    depths: Floats,
    contents: Floats,
    in_test: Mask,
    skin_mm: float | None,
    unread: Objects,
) -> Objects:
    """Return why each point is not fitted, or None."""
    reasons, measured = unread.copy(), is_filled(contents)
    reasons[~measured & ~is_filled(reasons)] = "no value"
    if skin_mm is not None:
        reasons[measured & (depths < skin_mm)] = "in the skin"
        return reasons
    shape = _Shape(row[measured], depths[measured], contents[measured], len(in_test))
    reasons[measured & (depths < shape.peak_depth[row])] = "outside the peak"
    # An outermost layer that is listed without a value has been left out already.
    outermost = np.full(len(in_test), np.inf)
    np.minimum.at(outermost, row, depths)
    reasons[measured & in_test[row] & (depths == outermost[row])] = "outermost layer"
    return reasons


def _refuse_fits(
    causes: Objects, numbers: dict[str, Floats], edge: Floats, shape: _Shape, initial: Floats
) -> None:
    """Give a cause to each fit whose numbers would mean nothing."""
    surface = numbers["surface_chloride"]
    steep = (edge < 0) | (shape.second - initial < 0.01 * (shape.peak - initial))
    for bad, cause in (
        ((edge > 0) | (surface <= initial), "the content hardly falls with depth"),
        (
            steep | (surface > 10 * shape.peak),
            "the front lies within one layer; grind thinner ones",
        ),
        (~(numbers["r2"] >= 0.5), "the points do not follow a diffusion curve"),
        (~(numbers["ln_diffusion_variance"] < 4), "the points do not fix a curve"),
        (
            PROPERTIES["bulk_diffusion"].impossible(numbers["diffusion"]),
            "its coefficient would be impossible; check the units of depth and time",
        ),
    ):
        causes[bad & ~is_filled(causes)] = cause


def _sentences(among: Mask, *rules: tuple[Mask, str]) -> Objects:
    """Return, for each profile, the texts of the rules that hold."""
    found: Objects = np.full(len(among), "", dtype=object)
    for holds, text in rules:
        found[holds & among & (found != "")] += "; "
        found[holds & among] += text
    return found
