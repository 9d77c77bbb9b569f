"""The Gibbs-energy minimiser: a pore solution, pure solids and ideal solid solutions.

It solves the dual problem. With x the ln activities of the components, b their totals, W the
water and m the molalities, it minimises the convex function

    W Σ m(x) + Σ n(x)² / 2ρ + N ln(1 + κ m_Cl) − b·x,

whose gradient is the error in the mass balance. A phase's amount n = max(0, n₀ + ρ ln Ω) is the
augmented-Lagrangian multiplier of "saturation Ω ≤ 1", so phases come and go by themselves. The
third term is Langmuir binding on N sites; each bound chloride takes half a calcium with it, to
stay neutral. Between Newton steps, n₀, N, W and the activity coefficients are brought up to date.
"""

import math

import numpy as np

from ...kb.arrays import Floats
from ...kb.messages import MixlifeError
from .compiled import compiled, inner
from .species import (
    CA,
    CELL,
    CHARGES,
    CL,
    N_ALL,
    N_AQUEOUS,
    N_COMPONENTS,
    N_PHASES,
    N_PURE,
    N_SOLIDS,
    TRACE,
    WATER_KG_PER_MOL,
    H,
    Record,
)

STIFFNESS = 100.0
MAX_ITERATIONS = 5000
#: With less free water than this (kg), there is no pore solution to speak of.
LEAST_WATER = 0.005
_COLD_START = math.log(10) * np.array([-4, -14, -5, -5, -6, -5, -1.5, -1.5, -11, -8, -13])

WORK = np.dtype(
    [
        ("hessian", "f8", (N_COMPONENTS, N_COMPONENTS)),
        ("gradient", "f8", N_COMPONENTS),
        ("step", "f8", N_COMPONENTS),
        ("mean", "f8", N_COMPONENTS),
        ("ln_amount", "f8", N_ALL),
    ]
)


class ConvergenceError(MixlifeError):
    """The minimiser found no equilibrium, so there is no result to give."""


def equilibrium(
    system: Record, totals: Floats, space: float, *, sealed: bool = False, affinity: float = 0
) -> Record:
    """Return the state of least Gibbs energy of a `species.chemical_system`, as a `CELL`.

    `totals` are the moles of each component and of water, and `space` the litres open to hydrates
    and pores. Unless it is `sealed`, water keeps the pores full. `affinity` is that of C-S-H for
    chloride, in kg/mol.
    """
    cell: Record = np.zeros(1, CELL)[0]
    cell["totals"], cell["space"], cell["affinity"] = totals[:-1], space, affinity
    cell["sealed_water"] = totals[-1] if sealed else 0
    cell["ln_activity"] = _COLD_START
    if not minimise(system, cell, np.zeros(1, WORK)[0], 1e-8):
        raise ConvergenceError(
            "The chemical equilibrium did not converge, so there is no result. "
            "Check the composition, or try a higher w/b."
        )
    if cell["water"] < 1.01 * LEAST_WATER:
        raise MixlifeError("Hydration uses up all the water. Raise w/b, or cure under water.")
    return cell


@compiled
def minimise(system: Record, cell: Record, work: Record, tolerance: float) -> bool:
    """Bring a cell to equilibrium from its last state; return whether that converged."""
    settled, energy, rounds, relaxation = True, 0.0, 0, 1.0
    for _ in range(MAX_ITERATIONS):
        if settled:
            # Near a change of assemblage the updates can overshoot, so later ones go part-way.
            rounds += 1
            relaxation = min(1.0, max(3 / rounds, 0.03))
            _refresh(system, cell, relaxation)
            energy = _evaluate(system, cell, work)
        _linearise(system, cell, work)
        _solve(work)
        size = slope = 0.0
        for i in range(N_COMPONENTS):
            size = max(size, abs(work.step[i]))
            slope += work.step[i] * work.gradient[i]
        if not math.isfinite(slope):
            return False

        length, taken, before = min(1.0, 2 / size), 0.0, energy
        for _ in range(60):
            for i in range(N_COMPONENTS):
                cell.ln_activity[i] += (length - taken) * work.step[i]
            energy, taken = _evaluate(system, cell, work), length
            if energy <= before + 1e-4 * length * slope + 1e-13 * abs(before):
                break
            length *= 0.4
        if settled and size < tolerance * relaxation and taken == 1:
            return True
        settled = size < 0.1 and taken == 1
    return False


@inner
def _refresh(system: Record, cell: Record, relaxation: float) -> None:
    """Move all that the convex problem holds still by the share `relaxation` of the way."""
    strength = solutes = filled = held = sites = 0.0
    for j in range(N_AQUEOUS):
        strength += 0.5 * cell.molality[j] * system.charge[j] * system.charge[j]
        solutes += cell.molality[j]
        held += cell.water * cell.molality[j] * system.hydration[j]
    for k in range(N_SOLIDS):
        filled += cell.solids[k] * system.volume[k]
        held += cell.solids[k] * system.hydration[N_AQUEOUS + k]
        sites += cell.solids[k] * system.sites[k]
    cell.pores = cell.space - filled
    free = (cell.sealed_water - held) * WATER_KG_PER_MOL if cell.sealed_water else cell.pores
    cell.water += relaxation * (max(free, LEAST_WATER) - cell.water)
    cell.strength += relaxation * (strength - cell.strength)
    cell.solutes += relaxation * (solutes - cell.solutes)
    cell.sites += relaxation * (sites - cell.sites)
    cell.ln_calcium += relaxation * (cell.ln_activity[CA] - cell.ln_calcium)

    root, ln_water = math.sqrt(cell.strength), math.log(max(1 - 0.017 * cell.solutes, 0.5))
    for j in range(N_ALL):
        cell.ln_k[j] = system.ln_k[j] + system.hydration[j] * ln_water
    for j in range(N_AQUEOUS):
        screening = system.debye_a[j] * root / (1 + system.debye_b[j] * root)
        cell.ln_gamma[j] = system.debye_linear[j] * cell.strength - screening
        cell.ln_k[j] -= cell.ln_gamma[j]
    for p in range(N_PHASES):
        cell.multipliers[p] = cell.phases[p]


@inner
def _evaluate(system: Record, cell: Record, work: Record) -> float:
    """Set the amounts that follow from the activities, and return the function to minimise."""
    for j in range(N_ALL):
        total = cell.ln_k[j]
        for i in range(N_COMPONENTS):
            total += system.formula[i, j] * cell.ln_activity[i]
        work.ln_amount[j] = total
    energy = 0.0
    for j in range(N_AQUEOUS):
        cell.molality[j] = math.exp(work.ln_amount[j])
        energy += cell.water * cell.molality[j]

    for p in range(N_PURE):
        amount = max(0.0, cell.multipliers[p] + STIFFNESS * work.ln_amount[N_AQUEOUS + p])
        cell.solids[p] = cell.phases[p] = amount * system.allowed[p]
    for p in range(N_PURE, N_PHASES):
        if system.allowed[p]:
            saturation = 1e-300
            for k in range(system.first_member[p], system.first_member[p + 1]):
                cell.solids[k] = math.exp(work.ln_amount[N_AQUEOUS + k])
                saturation += cell.solids[k]
            cell.phases[p] = max(0.0, cell.multipliers[p] + STIFFNESS * math.log(saturation))
            for k in range(system.first_member[p], system.first_member[p + 1]):
                cell.solids[k] *= cell.phases[p] / saturation
    for p in range(N_PHASES):
        energy += cell.phases[p] * cell.phases[p] / (2 * STIFFNESS)

    odds = (
        cell.affinity * cell.molality[CL] * math.exp((cell.ln_activity[CA] - cell.ln_calcium) / 2)
    )
    cell.bound = cell.sites * odds / (1 + odds)
    energy += cell.sites * math.log(1 + odds)
    for i in range(N_COMPONENTS):
        energy -= _total(cell, i) * cell.ln_activity[i]
    return energy


@inner
def _total(cell: Record, i: int) -> float:
    """Return a component's total, kept above zero. H+ has a sign, and balances the charge."""
    if i != H:
        return max(cell.totals[i], TRACE)
    total = cell.totals[H]
    for k in range(H):
        total -= CHARGES[k] * max(TRACE - cell.totals[k], 0.0)
    return total


@inner
def _linearise(system: Record, cell: Record, work: Record) -> None:
    """Fill in the gradient and the lower triangle of the Hessian."""
    for i in range(N_COMPONENTS):
        work.gradient[i] = -_total(cell, i)
        for k in range(N_COMPONENTS):
            work.hessian[i, k] = 0.0
    for j in range(N_ALL):
        amount = cell.water * cell.molality[j] if j < N_AQUEOUS else cell.solids[j - N_AQUEOUS]
        if amount > 0:
            curvature = STIFFNESS if N_AQUEOUS <= j < N_AQUEOUS + N_PURE else amount
            for a in range(system.n_parts[j]):
                row, count = system.part[j, a], system.count[j, a]
                work.gradient[row] += amount * count
                for b in range(a + 1):
                    work.hessian[row, system.part[j, b]] += curvature * count * system.count[j, b]
    for p in range(N_PURE, N_PHASES):
        if cell.phases[p] > 0:
            for i in range(N_COMPONENTS):
                total = 0.0
                for k in range(system.first_member[p], system.first_member[p + 1]):
                    total += cell.solids[k] * system.formula[i, N_AQUEOUS + k]
                work.mean[i] = total / cell.phases[p]
            for i in range(N_COMPONENTS):
                weight = (STIFFNESS - cell.phases[p]) * work.mean[i]
                for k in range(N_COMPONENTS):
                    work.hessian[i, k] += weight * work.mean[k]
    if cell.bound > 0:
        curvature = cell.bound * (1 - cell.bound / cell.sites)
        work.gradient[CL] += cell.bound
        work.gradient[CA] += cell.bound / 2
        work.hessian[CL, CL] += curvature
        work.hessian[CL, CA] += curvature / 2
        work.hessian[CA, CA] += curvature / 4


@inner
def _solve(work: Record) -> None:
    """Find the Newton step by Cholesky factorisation in place, with the diagonal inverted."""
    lower, step = work.hessian, work.step
    for i in range(N_COMPONENTS):
        pivot, known = lower[i, i], -work.gradient[i]
        least = 1e-14 * pivot + 1e-30
        for k in range(i):
            pivot -= lower[i, k] * lower[i, k]
            known -= lower[i, k] * step[k]
        lower[i, i] = 1 / math.sqrt(max(pivot, least))
        step[i] = known * lower[i, i]
        for row in range(i + 1, N_COMPONENTS):
            total = lower[row, i]
            for k in range(i):
                total -= lower[row, k] * lower[i, k]
            lower[row, i] = total * lower[i, i]
    for i in range(N_COMPONENTS - 1, -1, -1):
        step[i] *= lower[i, i]
        for k in range(i):
            step[k] -= lower[i, k] * step[i]
