"""The simulated bulk diffusion test, measured profiles, and fitting the diffusivity to either."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import erfc

from ...kb.arrays import Floats
from ...kb.messages import MixlifeError, notify
from ...kb.paths import PathLike
from ...kb.reading import Cell, Grid, parse_number, read_grids
from ...kb.reading.cells import Says, parse_value
from ...kb.reading.layout import find_table
from ...kb.reading.units import find_unit
from ...kb.text import plain
from .exposure import TOTAL, Ingress, ingress
from .specimens import Specimen, check_range

#: The bath of NT Build 443 and ASTM C1556, g/L.
TEST_NACL = 165.0
_LAYERS = 10
#: A fit may stretch or shrink the depths by this much.
_MOST_STRETCH = 20
_DEPTH = re.compile(r"depth|tiefe|profond|distance|^(?:x|from|to)\b")
_CHLORIDE = re.compile(r"chlor|\bcl\b")
_DEPTH_RANGE = re.compile(r"([\d.,]+) ?(?:-|to) ?([\d.,]+)")
_MOST_POINTS = 5000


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
        ``depth_mm`` and ``total_chloride_pct`` of binder, as from `read_profile`.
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


def read_profile(
    path: PathLike, specimen: Specimen, *, encoding: str | None = None
) -> pd.DataFrame:
    """Read one profile from a CSV file or a workbook, as ``depth_mm`` and ``total_chloride_pct``.

    It needs a depth column, of points or of layers such as "2-4" (or two columns, from and to),
    and a chloride column. That may be in % of binder, % of cement, % or ppm of concrete, or kg/m³,
    which `specimen` serves to convert to % of binder.
    """
    grids = read_grids(path, encoding=encoding)
    found = [(grid, *header) for grid in grids if (header := _header(grid))]
    if len(found) != 1:
        raise MixlifeError(
            f"{path} must hold one table, with headings such as 'depth (mm)' and "
            f"'chloride (% of binder)'. Found: {len(found)}."
        )
    grid, rows, headings, depths, contents = found[0]
    if len(contents) > 1:
        contents = [c for c in contents if "total" in headings[c]] or contents
    if len(contents) > 1 or len(depths) > 2:
        names = ", ".join(f"'{headings[c]}'" for c in (contents if len(contents) > 1 else depths))
        raise MixlifeError(f"{grid.title} has several columns to choose from: {names}. Keep one.")
    if len(grid.rows) > _MOST_POINTS:
        raise MixlifeError(f"{grid.title} has over {_MOST_POINTS:,} rows. Give one profile.")
    to_pct = _content_factor(headings[contents[0]], specimen)
    to_mm = _depth_factor(" ".join(headings[c] for c in depths))

    points: dict[float, float] = {}
    for r in rows:
        row = grid.rows[r]
        value = parse_value(row[contents[0]], grid.decimal)
        if value.says in (Says.BLANK, Says.NOTHING, Says.UNKNOWN) or value.qualifier != "=":
            if any(row[c] is not None for c in (*depths, *contents)):
                notify(f"{grid.place(r)} has no chloride content to fit, and is left out.")
            continue
        depth = to_mm * sum(_number(grid, r, c, layers=True) for c in depths) / len(depths)
        if depth in points:
            raise MixlifeError(f"{grid.place(r)} repeats the depth {depth:g} mm. Give one profile.")
        points[depth] = to_pct * _number(grid, r, contents[0])
    return pd.DataFrame({"depth_mm": list(points), TOTAL: list(points.values())}, dtype=float)


def _header(grid: Grid) -> tuple[list[int], list[str], list[int], list[int]] | None:
    """Return the rows of data, the headings, and the depth and the chloride columns."""

    def sort(cells: Iterable[Cell]) -> tuple[list[str], list[int], list[int]]:
        headings = [plain(cell[:200]) if isinstance(cell, str) else "" for cell in cells]
        contents = [c for c, text in enumerate(headings) if _CHLORIDE.search(text)]
        depths = [c for c, text in enumerate(headings) if _DEPTH.search(text) and c not in contents]
        return headings, depths, contents

    table = find_table(grid, lambda cells: all(sort(cells)))
    if table is None or table.rows is None:
        return None
    return table.rows.tolist(), *sort(column.own for column in table.columns)


def _number(grid: Grid, row: int, column: int, layers: bool = False) -> float:
    cell = grid.rows[row][column]
    texts = [cell]
    if isinstance(cell, str):
        text = plain(cell).removesuffix("mm" if layers else "%").strip()
        layer = _DEPTH_RANGE.fullmatch(text) if layers else None
        texts = list(layer.groups()) if layer else [text]
    try:
        numbers = [parse_number(text, grid.decimal) for text in texts]
    except MixlifeError as error:
        raise MixlifeError(f"{grid.place(row, column)}: {error}") from None
    if any(number is None or number < 0 for number in numbers):
        raise MixlifeError(f"{grid.place(row, column)}: '{cell or ''}' is no number of 0 or more.")
    return sum(filter(None, numbers)) / len(numbers)


def _depth_factor(heading: str) -> float:
    if re.search(r"\b(?:u?m|ft)\b", heading):
        raise MixlifeError(f"Give the depths under '{heading}' in mm, cm or inches.")
    unit, _ = find_unit(heading)
    if unit and unit.kind == "length":
        return unit.factor
    notify(f"'{heading}' has no unit, and is read as mm.")
    return 1.0


def _content_factor(heading: str, specimen: Specimen) -> float:
    if re.search(r"free|soluble", heading) and "acid" not in heading:
        raise MixlifeError(f"'{heading}' is not total (acid-soluble) chloride, which a fit needs.")
    unit, _ = find_unit(heading)
    if unit and unit.kind == "mass":
        binder = 1000 * (1 - specimen.aggregate_share) / specimen.paste_litres
        return 100 * unit.factor / binder
    if unit and unit.kind == "ppm":
        return 1e-4 / specimen.binder_mass_share
    if re.search(r"concrete|sample|mortar|beton", heading):
        return 1 / specimen.binder_mass_share
    if re.search(r"cement\b", heading):
        return specimen.cement_share
    if not re.search(r"binder|cementitious", heading) and heading != plain(TOTAL):
        notify(
            f"'{heading}' is read as % of binder. The fitted diffusivity is the same either way."
        )
    return 1.0
