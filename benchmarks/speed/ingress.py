"""A simulated exposure beside PhreeqcRM with the full Cemdata18 file, on the same cells and steps.

Both take the first quarter of the steps of a 90-day run, or all of them with the argument "full".
mixlife's time holds transport and chemistry. PhreeqcRM's holds its chemistry alone: between its
steps, its components diffuse with one coefficient, off the clock, and it has no physical binding.
"""

import contextlib
import sys
import time

import numpy as np
import phreeqcrm
from scipy.linalg import solve_banded

from mixlife.kb.paths import constants
from mixlife.models.physics import EXAMPLES, ingress
from mixlife.models.physics.exposure import immersion
from mixlife.models.physics.hydration import cured_paste
from mixlife.models.physics.species import COMPONENTS, FORMULAS, N_AQUEOUS, SOLIDS

from ..common import MIXLIFE, REFERENCE, print_markdown, process_cost, scratch


def phreeqc_state(cell):
    """Describe the cured paste as number 1, and the bath as solution 2."""
    dissolved = dict(zip(COMPONENTS, cell["molality"] @ FORMULAS[:N_AQUEOUS, :-1], strict=True))
    del dissolved["H"]
    valence = {"S": "S(6)", "C": "C(4)", "Fe": "Fe(3)"}
    solids, table = dict(zip(SOLIDS, cell["solids"], strict=True)), constants("equilibrium")
    lines = [
        "KNOBS; -iterations 800; -step_size 3; -pe_step_size 2; -diagonal_scale true",
        "SOLUTION 2; temp 20; units mol/kgw; Na 0.513; Cl 0.513; O(0) 1e-4",
        "SOLUTION 1; temp 20; units mol/kgw; pH 13.5 charge; O(0) 1e-4",
        *(f"{valence.get(element, element)} {amount}" for element, amount in dissolved.items()),
        "END\nEQUILIBRIUM_PHASES 1",
        *(f"{row['cemdata']} 0 {solids[name]}" for name, row in table["solids"].items()),
        "SOLID_SOLUTIONS 1",
    ]
    for phase in ("csh", "afm"):
        members = table["solid_solutions"][phase].items()
        lines += [phase, *(f"-comp {row['cemdata']} {solids[name]}" for name, row in members)]
    return "\n".join([*lines, "END"])


def phreeqcrm_seconds(cell, column, times):
    """Return PhreeqcRM's CPU time for these steps, and the steps in which some cell failed."""
    n = len(column.widths)
    module = phreeqcrm.PhreeqcRM(n, 1)
    module.SetErrorHandlerMode(0)
    module.SetScreenOn(False)
    module.SetComponentH2O(False)
    module.SetUnitsSolution(2)
    module.UseSolutionDensityVolume(False)
    module.SetUnitsPPassemblage(0)
    module.SetUnitsSSassemblage(0)
    module.SetPorosity([float(cell["water"])] * n)
    module.SetSelectedOutputOn(False)
    assert module.LoadDatabase(str(REFERENCE / "cemdata18.dat")) == 0
    assert module.RunString(True, True, False, phreeqc_state(cell)) == 0
    module.FindComponents()
    module.InitialPhreeqc2Module(np.repeat([1, 1, -1, -1, -1, 1, -1], n).tolist())
    bath = np.array(module.InitialPhreeqc2Concentrations([2]))
    assert module.RunCells() == 0

    faces = np.append(1 / np.diff(column.centres, prepend=0), 0)
    seconds = failures = 0
    for step in np.diff(times):
        storage = column.widths / step
        known = np.reshape(module.GetConcentrations(), (-1, n)).T * storage[:, None]
        known[0] += faces[0] * bath
        matrix = [-faces[:-1], storage + faces[:-1] + faces[1:], -faces[1:]]
        moved = solve_banded((1, 1), matrix, known).T.ravel()
        start = time.process_time()
        module.SetConcentrations(moved)
        failures += module.RunCells() != 0
        seconds += time.process_time() - start
    return seconds, failures


def cpu_seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


if not REFERENCE.is_dir():
    sys.exit(print("Skipped: the Cemdata18 file is not beside this checkout."))
ingress(EXAMPLES["PC"])  # loads the compiled code
rows = []
for name, specimen in EXAMPLES.items():
    paste = cured_paste(specimen)
    column, times = immersion(specimen, paste, 30)
    part = times if sys.argv[1:] == ["full"] else times[: len(times) // 4 + 1]
    ours = cpu_seconds(column.advance, part)
    with scratch() as folder, contextlib.chdir(folder):
        theirs, failures = phreeqcrm_seconds(paste.cell, column, part)
    rows.append(
        {
            "mix": name,
            "cells × steps": f"{len(column.widths)} × {len(part) - 1}",
            "mixlife, s": ours,
            "PhreeqcRM, s": theirs,
            "its failed steps": failures,
            "times faster": theirs / ours,
            "hydration and all 90 days, s": cpu_seconds(ingress, specimen),
            "whole command, s": process_cost(MIXLIFE, "simulate", "ingress", "--example", name)[0],
        }
    )
print_markdown(rows)
