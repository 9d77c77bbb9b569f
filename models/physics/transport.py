"""Nernst–Planck transport of every aqueous species, with equilibrium in each cell.

Finite volumes run from a bath to a closed far end. Lengths and times are scaled so that
chloride alone would have a diffusivity of 1 in the sound material. The electric field is the one
that lets no current flow, where Yu et al. solve Poisson's equation. The fluxes include the
gradients of activity.

The fluxes are explicit. Where that would be unstable, a term that is implicit in the step's change
of concentration damps them. That change includes the last step's reactions, so the term vanishes
where a dissolving solid holds the concentration steady, and leaching does not lag. All species
share one tridiagonal matrix, which keeps mass and charge balanced.
"""

import numpy as np

from ...kb.arrays import Floats
from .compiled import compiled, inner
from .gibbs import WORK, ConvergenceError, minimise
from .species import N_AQUEOUS, N_COMPONENTS, N_PHASES, OH, H, Record

#: A cell is equilibrated once it has gained or lost this share of a species, or of `_DILUTE`.
_EQUILIBRATE_AFTER = 0.01
_DILUTE = 1e-3
#: The last Newton step, in ln activity: along the way, where errors do not add up, and at the end.
_ROUGH, _FINE = 0.03, 1e-3
#: The step that exhausts a solid can take a little more than the cell holds, which later steps
#: repay. More than this many moles means that the scheme has gone unstable.
_MOST_OVERDRAWN = 0.3
#: Equation 17 grows without bound in a leached cell. Paste conducts some 100 times less than
#: free water, so the factor stops there.
MAX_RELATIVE_CONDUCTANCE = 100.0

#: The outer face of a cell, with that cell's row of the tridiagonal system.
_FACE = np.dtype(
    [
        ("resistance", "f8"),
        ("damping", "f8"),
        ("pivot", "f8"),
        ("flux", "f8", N_AQUEOUS),
        ("change", "f8", N_AQUEOUS),
    ]
)


class Column:
    """A row of `cells` beside a bath. All begin at the equilibrium `start`; `bath` keeps its own.

    `edges` are the scaled depths of the cells' faces, from 0, and `porosity` the pores' share of
    the whole volume at first, for the Kozeny–Carman law. `entered` counts the moles of each aqueous
    species that have come in from the bath, times scaled depth.
    """

    def __init__(
        self, system: Record, start: Record, bath: Record, edges: Floats, porosity: float
    ) -> None:
        self.widths, self.centres = np.diff(edges), (edges[1:] + edges[:-1]) / 2
        self._all = np.array([bath, *[start] * len(self.widths)])
        self.cells = self._all[1:]
        self.entered = np.zeros(N_AQUEOUS)
        self._system, self._sound = system, (float(start["water"]), float(porosity))

    def advance(self, times: Floats) -> None:
        """Take the steps between these scaled times, and leave every cell at equilibrium."""
        faces, work = np.zeros(len(self._all) + 1, _FACE), np.zeros(1, WORK)[0]
        grid = (self._all, faces, np.append(0.0, self.widths), np.diff(times))
        converged = _advance(self._system, *grid, work, *self._sound, self.entered)
        if not converged or self.cells["totals"][:, :H].min() < -_MOST_OVERDRAWN:
            raise ConvergenceError(
                "The chemical equilibrium did not converge during the exposure, so there is no "
                "result. Try a weaker solution, a higher w/b or a finer resolution."
            )


@compiled
def _advance(
    system: Record,
    cells: Record,
    faces: Record,
    widths: Floats,
    steps: Floats,
    work: Record,
    water: float,
    porosity: float,
    entered: Floats,
) -> bool:
    """Step through time. Cell 0 is the bath, and face i lies between cells i − 1 and i."""
    n = len(cells)
    for step in range(len(steps)):
        dt, last = steps[step], step == len(steps) - 1
        for i in range(1, n):
            relative = _relative_conductance(cells[i], water, porosity)
            faces[i].resistance = widths[i] / (2 * water * relative)
            conductance = 1 / (faces[i - 1].resistance + faces[i].resistance)
            _set_flux(system, cells[i - 1], cells[i], faces[i], conductance)
            stable = 0.25 * cells[i].water * widths[i] / dt
            faces[i].damping = max(0.0, conductance * system.mobility[OH] - stable)
        _damp(cells, faces, widths, dt)
        for j in range(N_AQUEOUS):
            entered[j] += dt * faces[1].flux[j]

        for i in range(1, n):
            cell, outer, further = cells[i], faces[i], faces[i + 1]
            disturbed = last
            for j in range(N_AQUEOUS):
                gain = (outer.flux[j] - further.flux[j]) * dt / widths[i]
                cell.received[j] += gain
                cell.molality[j] += gain / cell.water
                cell.reacting[j] = 0.0
                limit = _EQUILIBRATE_AFTER * cell.water * (cell.molality[j] + _DILUTE)
                disturbed |= abs(cell.received[j]) > limit
            if disturbed and not _react(system, cell, work, dt, _FINE if last else _ROUGH):
                return False
    return True


@inner
def _relative_conductance(cell: Record, water: float, porosity: float) -> float:
    """Return a cell's conductance over the sound one: pore volume times Yu et al.'s eq. 17."""
    growth = cell.water / water
    solid = (1 - porosity) / max(1 - porosity * growth, 1e-6)
    return min(growth**4 * solid * solid, MAX_RELATIVE_CONDUCTANCE)


@inner
def _set_flux(
    system: Record, outer: Record, cell: Record, face: Record, conductance: float
) -> None:
    """Set the inward flux of each species down its activity gradient, with no net current."""
    current = conductivity = 0.0
    for j in range(N_AQUEOUS):
        mean = (outer.molality[j] + cell.molality[j]) / 2
        fall = outer.molality[j] - cell.molality[j] + mean * (outer.ln_gamma[j] - cell.ln_gamma[j])
        face.flux[j] = conductance * system.mobility[j] * fall
        face.change[j] = system.mobility[j] * system.charge[j] * mean
        current += system.charge[j] * face.flux[j]
        conductivity += system.charge[j] * face.change[j]
    field = current / conductivity
    for j in range(N_AQUEOUS):
        face.flux[j] -= field * face.change[j]


@inner
def _damp(cells: Record, faces: Record, widths: Floats, dt: float) -> None:
    """Solve for each cell's change of molality, and correct the fluxes by its gradient."""
    n = len(cells)
    for i in range(1, n):
        cell, before, face, further = cells[i], faces[i - 1], faces[i], faces[i + 1]
        carried = face.damping * before.pivot
        storage = cell.water * widths[i] / dt
        face.pivot = 1 / (storage + face.damping * (1 - carried) + further.damping)
        for j in range(N_AQUEOUS):
            gain = face.flux[j] - further.flux[j] + widths[i] * cell.reacting[j]
            face.change[j] = (gain + face.damping * before.change[j]) * face.pivot
    for i in range(n - 1, -1, -1):
        face, further = faces[i], faces[i + 1]
        for j in range(N_AQUEOUS):
            face.change[j] += further.damping * face.pivot * further.change[j]
            further.flux[j] += further.damping * (face.change[j] - further.change[j])


@inner
def _react(system: Record, cell: Record, work: Record, dt: float, tolerance: float) -> bool:
    """Add what a cell has received to its totals, equilibrate it, and note the rates."""
    for i in range(N_COMPONENTS):
        gain = 0.0
        for j in range(N_AQUEOUS):
            gain += system.formula[i, j] * cell.received[j]
        cell.totals[i] += gain
    for j in range(N_AQUEOUS):
        cell.reacting[j] = cell.molality[j]
        cell.molality[j] -= cell.received[j] / cell.water
        cell.received[j] = 0.0
    present = 0  # a bit for each phase, since an array here would be allocated at every step
    for p in range(N_PHASES):
        present |= (cell.phases[p] > 0) << p
    converged = minimise(system, cell, work, tolerance)
    # The reactions are expected to go on at this rate, unless something has just run out.
    lasting = True
    for p in range(N_PHASES):
        lasting &= cell.phases[p] > 0 or not present >> p & 1
    for i in range(H):
        lasting &= cell.totals[i] > -1e-7
    charge = 0.0
    for j in range(N_AQUEOUS):
        cell.reacting[j] = lasting * (cell.molality[j] - cell.reacting[j]) * cell.water / dt
        charge += system.charge[j] * cell.reacting[j]
    cell.reacting[OH] += charge  # the minimiser's last error must carry no current
    return converged
