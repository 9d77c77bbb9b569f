import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixlife.kb.messages import MixlifeError
from mixlife.kb.paths import constants
from mixlife.models.physics import compiled, gibbs
from mixlife.models.physics.gibbs import ConvergenceError, equilibrium
from mixlife.models.physics.species import (
    CA,
    CHARGES,
    CL,
    FORMULAS,
    N_AQUEOUS,
    PHASES,
    SOLID_FORMULAS,
    SOLIDS,
    WATER_KG_PER_MOL,
    H,
    chemical_system,
    from_moles,
)

# What a kilogram of Portland cement has released after four weeks, in mol.
CEMENT = {"CaO": 9.5583, "SiO2": 2.7882, "Al2O3": 0.3466, "Fe2O3": 0.1189, "SO3": 0.2694}
CEMENT |= {"CO2": 0.0599, "MgO": 0.1769, "K2O": 0.0791, "Na2O": 0.057}


def paste(w_b, clay=0.0, nacl=0.0, calcite=0.0, sulfate=0.0):
    """Oxides of a paste in which 55 % of a 90 % pure metakaolin has reacted."""
    moles = {name: (1 - clay) * amount for name, amount in CEMENT.items()}
    for name, more in {
        "SiO2": 4.457 * clay,
        "Al2O3": 2.228 * clay,
        "CO2": calcite,
        "SO3": sulfate,
        "CaO": calcite + sulfate,
    }.items():
        moles[name] += more
    return moles | {"NaCl": nacl, "H2O": w_b / WATER_KG_PER_MOL + 0.3601 * (1 - clay)}


def solve(moles, temperature=20, without=("hydrogarnet",), **options):
    system = chemical_system(temperature, without)
    return equilibrium(system, from_moles(moles), 0.709, sealed=True, **options)


def ph(cell):
    return -cell["ln_activity"][H] / np.log(10)


def test_a_paste_gives_the_result_of_phreeqc():
    # PHREEQC 3.8.6 with Cemdata18, at 20 °C.
    cell = solve(paste(0.45))
    solids = dict(zip(SOLIDS, cell["solids"], strict=True))
    expected = {"portlandite": 3.847, "ettringite": 0.043, "monosulfate": 0.139, "calcite": 0}
    assert {name: solids[name] for name in expected} == pytest.approx(expected, abs=1e-3)
    assert ph(cell) == pytest.approx(13.61, abs=0.005)
    assert cell["water"] == pytest.approx(0.1463, abs=1e-4)


def phreeqc_input(moles, temperature, without):
    table = constants("equilibrium")
    rows = table["solids"] | {k: v for m in table["solid_solutions"].values() for k, v in m.items()}
    names = [rows[name]["cemdata"] for name in SOLIDS]
    oxides = {name: amount for name, amount in moles.items() if name != "H2O"}
    lines = [
        "KNOBS; -iterations 800; -step_size 3; -pe_step_size 2; -diagonal_scale true",
        f"SOLUTION 1; temp {temperature}; pH 7 charge; -water {moles['H2O'] * WATER_KG_PER_MOL}",
        "REACTION 1; O2 1e-4",
        *(f"{name} {amount}" for name, amount in oxides.items() if amount),
        "1 mole\nEQUILIBRIUM_PHASES 1",
        *(f"{row['cemdata']} 0 0" for row in table["solids"].values()),
        "SOLID_SOLUTIONS 1",
    ]
    for phase, members in table["solid_solutions"].items():
        if phase not in without:
            lines += [phase, *(f"-comp {row['cemdata']} 0" for row in members.values())]
    pure = len(table["solids"])
    lines += [
        "SELECTED_OUTPUT; -reset false; -high_precision true; -pH true",
        f"-equilibrium_phases {' '.join(names[:pure])}; -solid_solutions {' '.join(names[pure:])}",
    ]
    columns = [*names[:pure], *(f"s_{name}" for name in names[pure:])]
    return "\n".join([*lines, "END"]), columns


def test_two_hundred_random_pastes_agree_with_phreeqc(reference, tmp_path, monkeypatch):
    engine = pytest.importorskip("phreeqc").Phreeqc()
    monkeypatch.chdir(tmp_path)  # where PHREEQC leaves a file if it fails
    engine.LoadDatabaseString((reference / "cemdata18.dat").read_text("latin-1"))
    random, gaps, unsolved = np.random.default_rng(0), [], 0
    while len(gaps) < 200:
        some = random.random(4) < 0.7
        moles = paste(random.uniform(0.45, 0.65), *some * random.uniform(0, [0.35, 0.5, 0.5, 0.1]))
        case = (moles, random.uniform(5, 40), [] if random.random() < 0.25 else ["hydrogarnet"])
        cell = solve(*case)
        text, columns = phreeqc_input(*case)
        if engine.RunString(text):
            unsolved += 1
            assert unsolved < 100, engine.GetErrorString()
            continue
        theirs = {name: values[-1] for name, values in engine.GetSelectedOutput().items()}
        solids = np.array([theirs[name] for name in columns])
        assert cell["solids"] == pytest.approx(solids, rel=0.01, abs=0.001), case
        assert ph(cell) == pytest.approx(theirs["pH"], abs=0.01)
        share = np.abs(cell["solids"] - solids) / np.maximum(0.01 * solids, 0.001)
        gaps.append([abs(ph(cell) - theirs["pH"]), share.max()])
    print(f"Largest gap in pH, and in a solid over its tolerance: {np.max(gaps, axis=0)}.")
    print(f"PHREEQC could not solve {unsolved} more.")


def test_the_six_assemblages_of_balonis(published):
    seen = {"ettringite": "E", "monosulfate": "Ms", "monocarbonate": "Mc", "kuzel_salt": "Ks"}
    seen |= {"friedel_salt": "Fs", "portlandite": "P", "calcite": "Cc"}
    for row in published("balonis2010-model-mixtures").itertuples():
        moles = {"aluminate": 0.01, "anhydrite": 0.01, "CaO": 0.015, "H2O": 0.015 + 60 / 18.015}
        moles |= {"calcite": row.caco3_mol, "CaCl2": row.cacl2_mol}
        cell = solve({name: 10 * amount for name, amount in moles.items()}, 25)
        solids = dict(zip(SOLIDS, cell["solids"], strict=True))
        # X-rays see a solid solution as one phase, that of its main member.
        found = {
            seen.get(main := max(members, key=solids.get), main)
            for members in PHASES.values()
            if sum(map(solids.get, members)) > 1e-6
        }
        # Calcite is left where it was added. X-rays missed the ninth of it that the fifth mixture
        # cannot use, and saw some in the third, as a contaminant.
        assert found - {"Cc"} == set(row.xrd_phases.split()) - {"Cc"}
        assert ("Cc" in found) == bool(row.caco3_mol)
        assert ph(cell) == pytest.approx(row.pH, abs=0.05)
        print(sorted(found), f"pH {ph(cell):.2f}, Cl {1000 * cell['molality'][CL]:.0f} mmol/kg")


@pytest.mark.parametrize(("molality", "measured"), [(0.1, 0.779), (0.5, 0.681), (1.0, 0.657)])
def test_activity_of_sodium_chloride_against_hamer_and_wu(molality, measured):
    cell = solve({"NaCl": molality, "H2O": 1 / WATER_KG_PER_MOL}, 25)
    assert np.exp(cell["ln_gamma"][[CL, CL + 1]].mean()) == pytest.approx(measured, rel=0.04)


@given(
    st.floats(0.45, 0.8), st.floats(0, 0.4), st.floats(0, 0.6), st.floats(0, 2), st.floats(0, 1.5)
)
def test_the_result_meets_the_conditions_of_a_minimum(w_b, clay, nacl, calcite, affinity):
    moles, system = paste(w_b, clay, nacl, calcite), chemical_system(20, ["hydrogarnet"])
    cell = solve(moles, affinity=affinity)
    held = cell["water"] * cell["molality"] @ FORMULAS[:N_AQUEOUS] + cell["solids"] @ SOLID_FORMULAS
    held[[CL, CA]] += cell["bound"] * np.array([1, 0.5])
    held[-1] += cell["water"] / WATER_KG_PER_MOL
    assert held == pytest.approx(from_moles(moles), abs=1e-6)
    assert cell["molality"] @ system["charge"] == pytest.approx(0, abs=1e-8)

    members = np.exp(cell["ln_k"][N_AQUEOUS:] + SOLID_FORMULAS[:, :-1] @ cell["ln_activity"])
    saturation = np.add.reduceat(members, system["first_member"][:-1]) * system["allowed"]
    assert (saturation < 1 + 1e-6).all()
    assert saturation[cell["phases"] > 0] == pytest.approx(1, abs=1e-6)
    odds = affinity * cell["molality"][CL]
    assert cell["bound"] == pytest.approx(cell["solids"] @ system["sites"] * odds / (1 + odds))


def test_every_solid_is_neutral():
    assert SOLID_FORMULAS[:, :-1] @ CHARGES == pytest.approx(0, abs=1e-12)


def test_no_equilibrium_is_an_error():
    with pytest.raises(ConvergenceError):
        solve(paste(0.45) | {"CaO": np.nan})
    with pytest.raises(MixlifeError, match=r"uses up all the water|did not converge"):
        solve(paste(0.2))


def test_compiled_code_is_cached_outside_the_package():
    solve(paste(0.45))
    assert list(compiled.CODE_FOLDER.rglob("gibbs.minimise*.nbi"))
    assert gibbs.minimise.stats.cache_path.startswith(str(compiled.CODE_FOLDER))
