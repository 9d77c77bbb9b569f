import numpy as np
import pytest
from scipy.special import erfc

from mixlife.models.physics import EXAMPLES, Specimen
from mixlife.models.physics.exposure import immersion
from mixlife.models.physics.gibbs import ConvergenceError, equilibrium
from mixlife.models.physics.hydration import cured_paste
from mixlife.models.physics.species import (
    CA,
    CHARGES,
    CL,
    FORMULAS,
    N_AQUEOUS,
    NA,
    PHASES,
    SOLID_FORMULAS,
    SOLIDS,
    chemical_system,
    chloride_pct,
    from_moles,
)
from mixlife.models.physics.transport import Column


def ideal(allowed=()):
    system = chemical_system(20, without=set(PHASES) - set(allowed))
    system["debye_a"] = system["debye_linear"] = 0
    return system


def soak(system, inside, bath, affinity=0):
    """Run on the grid and steps of a real simulation, with inert walls."""
    model, times = immersion(EXAMPLES["PC"], cured_paste(EXAMPLES["PC"]), 30)
    start = equilibrium(system, from_moles(inside), 1.0, affinity=affinity)
    edges = np.append(0, model.widths.cumsum())
    column = Column(system, start, equilibrium(system, from_moles(bath), 1.0), edges, 0.1)
    column.advance(times)
    return column


def assert_error_function(column, species, surface, diffusivity):
    """Within 1 % of the surface value everywhere, and of the whole uptake."""
    relative = column.cells["molality"][:, species] / surface
    error = np.abs(relative - erfc(column.centres / (2 * np.sqrt(diffusivity)))).max()
    print(f"Largest error: {100 * error:.2f} % of the bath's concentration")
    assert error < 0.01
    assert relative @ column.widths == pytest.approx(2 * np.sqrt(diffusivity / np.pi), rel=0.01)


def test_one_salt_diffuses_with_its_nernst_hartley_coefficient():
    column = soak(ideal(), {}, {"NaCl": 0.5})
    for ion in (NA, CL):
        assert_error_function(column, ion, 0.5, 1.607 / 2.03)


def test_equal_diffusivities_leave_no_field():
    system = ideal()
    system["mobility"] = 1
    # Any field would drag sodium and chloride apart as the potassium hydroxide comes out.
    column = soak(system, {"K2O": 0.2}, {"NaCl": 0.1})
    assert_error_function(column, CL, 0.1, 1)
    assert column.cells["totals"][:, NA] == pytest.approx(column.cells["totals"][:, CL], abs=1e-6)


def test_linear_binding_retards_the_salt():
    # Silica stands in for C-S-H, with so many weak sites that the isotherm is a straight line.
    system = ideal(["amorphous_silica"])
    system["volume"] = 0
    system["sites"][SOLIDS.index("amorphous_silica")] = 1000
    column = soak(system, {"SiO2": 1, "CaCl2": 1e-5}, {"CaCl2": 0.1, "SiO2": 1}, affinity=0.002)
    salt = 3 * 0.79 * 2.03 / (2 * 0.79 + 2.03)
    assert_error_function(column, CL, 0.2, salt / 2.03 / (1 + 2))


def test_the_activity_gradient_drives_a_flux():
    # Below 1 mol/kg the activity coefficient falls as salt is added, which slows the salt.
    real, plain = (soak(s, {}, {"NaCl": 0.5}) for s in (chemical_system(20, PHASES), ideal()))
    assert 0.94 < real.entered[CL] / plain.entered[CL] < 0.99


@pytest.mark.parametrize(
    ("specimen", "nacl"),
    [(EXAMPLES["PC"], 30), (EXAMPLES["MK"], 30), (Specimen(0.35, 15, 15, hydrogarnet=True), 165)],
)
def test_elements_are_conserved_and_cells_stay_neutral(specimen, nacl):
    paste = cured_paste(specimen)
    column, times = immersion(specimen, paste, nacl)
    before = column.widths @ column.cells["totals"]
    column.advance(times)
    cells = column.cells
    after = column.widths @ cells["totals"]
    lost = (after - before - column.entered @ FORMULAS[:N_AQUEOUS, :-1]) / after
    charge = np.abs(cells["totals"] @ CHARGES).max()
    in_solution = np.abs(cells["molality"] @ paste.system["charge"]).max()
    print(f"Lost {np.abs(lost).max():.0e}; charge {charge:.0e}, in solution {in_solution:.0e}")
    assert np.abs(lost).max() < 1e-8
    assert charge < 1e-8
    assert in_solution < 1e-5

    held = (cells["molality"] * cells["water"][:, None]) @ FORMULAS[:N_AQUEOUS]
    held += cells["solids"] @ SOLID_FORMULAS
    held[:, [CL, CA]] += cells["bound"][:, None] * [1, 0.5]
    assert column.widths @ held[:, [CL, CA]] == pytest.approx(after[[CL, CA]], rel=1e-4)


def test_an_earlier_profile_is_the_last_one_rescaled(examples):
    result = examples["PC"]
    column, times = immersion(result.specimen, result.paste, 30, resolution=2)
    column.advance(times[times <= 28 / 90])
    depths = 1000 * column.centres * np.sqrt(result.pore_diffusivity * 90 * 86_400)
    direct = chloride_pct(column.cells["totals"][:, CL])
    assert result.at(depths, days=28) @ column.widths == pytest.approx(direct @ column.widths, 0.03)
    assert result.depth(0.4, days=28) == pytest.approx(depths[direct >= 0.4][-1], rel=0.03)


def test_a_failed_cell_stops_the_run():
    column, times = immersion(EXAMPLES["PC"], cured_paste(EXAMPLES["PC"]), 30)
    column.cells["totals"][3, CA] = np.nan
    with pytest.raises(ConvergenceError, match="no result"):
        column.advance(times[:3])
