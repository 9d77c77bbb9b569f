"""The simulation beside measurements, and its convergence and trends."""

import numpy as np
import pandas as pd

from mixlife.models.physics import EXAMPLES, Specimen, hydrate, ingress
from mixlife.models.physics.hydration import affinity, cured_paste
from mixlife.models.physics.species import IN_CSH, SOLID_GRAMS
from mixlife.models.physics.specimens import KINETICS

from ..common import ROOT, print_markdown


def published(name):
    return pd.read_csv(ROOT / f"tests/models/physics/data/{name}.csv", comment="#")


def reaction():
    """Reacted %, as measured by Shi et al. (2016) / shrinking core / Parrott–Killoh."""
    white = {"alite": 64.9, "belite": 16.9, "aluminate": 7.8, "ferrite": 0, "gypsum": 4.1}
    white |= {"calcite": 3.1, "free_lime": 1.9, "periclase": 0, "K2SO4": 0.8, "Na2SO4": 0}
    inputs = {"cement_fineness_m2_kg": 387, "metakaolin_fineness_m2_kg": 1891}
    for row in published("shi2016-degree-of-reaction").itertuples():
        mix = Specimen(0.5, row.metakaolin_pct, row.limestone_pct, materials={"cement": white})
        runs = [hydrate(mix.replace(kinetics=k, **inputs), [row.age_d]).iloc[0] for k in KINETICS]
        seen = {"alite": row.alite_pct, "belite": row.belite_pct}
        seen["metakaolin"] = row.metakaolin_reacted_pct
        yield {"mix": row.mix, "days": row.age_d} | {
            name: " / ".join(f"{v:.0f}" for v in (pct, *(100 * r[f"{name}_reacted"] for r in runs)))
            for name, pct in seen.items()
            if pd.notna(pct)
        }


def pore_solution():
    """Pore solution, as measured by Lothenbach et al. (mmol/L) / simulated (mmol/kg)."""
    cements = {
        "LLS08-PC": (413, [66.5, 10.3, 7.5, 8.5, 3.1, 0, 0.6, 0.93, 1.3, 0.21]),
        "LLS08-PC4": (413, [64.6, 9.3, 7.4, 7.8, 3.0, 0, 4.6, 0.89, 1.3, 0.2]),
        "LW06": (300, [55, 15, 7.9, 8.1, 0, 4.2, 4.4, 0.46, 1.6, 0.096]),
    }
    names = ["alite", "belite", "aluminate", "ferrite", "gypsum", "anhydrite", "calcite"]
    names += ["free_lime", "K2SO4", "Na2SO4"]
    for row in published("pore-solutions").to_dict("records"):
        fineness, parts = cements[row["cement"]]
        materials = {"cement": dict(zip(names, parts, strict=True))}
        mix = Specimen(row["w_c"], cement_fineness_m2_kg=fineness, sealed=True, materials=materials)
        run = hydrate(mix, [row["age_d"]]).iloc[0]
        ions = {
            n: f"{row[n]:g} / {run[f'{n.lower()}_mmol_kg']:.3g}"
            for n in ("Na", "K", "Ca", "S", "OH")
        }
        ph = f"{row['pH']:g} / {run['ph']:.1f}".replace("nan", "–")
        yield {"cement": row["cement"], "days": row["age_d"], **ions, "pH": ph}


def binding():
    """Chloride on C-S-H in mmol/g, beside Hirao et al. (2005)."""
    paste = cured_paste(EXAMPLES["PC"])
    csh = paste.cell["solids"] * IN_CSH
    sites = 1000 * (csh @ paste.system["sites"]) / (csh @ SOLID_GRAMS)
    for free, bound in published("hirao2005-csh-chloride-binding").to_numpy():
        odds = affinity(0) * free
        yield {"free, mol/L": free, "measured": bound, "simulated": sites * odds / (1 + odds)}


def examples():
    """Paper 5's mixes, and what halving every cell and step does to the 0.4 % depth."""
    better = {"purer": {"purity": 0.95}, "finer": {"metakaolin_fineness_m2_kg": 1800}}
    mixes = EXAMPLES | {f"MK, {k}": EXAMPLES["MK"].replace(**v) for k, v in better.items()}
    plain = ingress(EXAMPLES["PC"]).pore_diffusivity
    for name, specimen in mixes.items():
        result = ingress(specimen)
        paste = result.paste.summary()
        yield {
            "mix": name,
            **{column: paste[column] for column in ("afm_g", "portlandite_g", "csh_g", "porosity")},
            "peak, %": result.profile()["total_chloride_pct"].max(),
            "0.4 % depth, mm": result.depth(),
            "at PC's diffusivity": result.scaled(plain / result.pore_diffusivity).depth(),
            "halved, % change": 100
            * (ingress(specimen, resolution=2).depth() / result.depth() - 1),
        }


def convergence():
    """The change of the 0.4 % depth, in %, on halving every cell and step, for 20 random mixes."""
    random, changes = np.random.default_rng(0), []
    for _ in range(20):
        w_b, clay, limestone = random.uniform([0.3, -15, -20], [0.65, 30, 15]).clip(0)
        mix, nacl = Specimen(w_b, clay, limestone), random.choice([30, 165])
        coarse, fine = (ingress(mix, 90, nacl, resolution=r).depth() for r in (1, 2))
        changes.append(100 * abs(fine / coarse - 1))
    yield {"median": np.median(changes), "largest": max(changes)}


def doses():
    """The 0.4 % depth in mm at w/b 0.45, by metakaolin %."""
    for days in (28, 90):
        mixes = {pct: Specimen(0.45, pct, curing_days=days) for pct in (0, 5, 10, 15, 20, 30, 40)}
        yield {"cured, days": days} | {str(pct): ingress(s).depth() for pct, s in mixes.items()}


if __name__ == "__main__":
    for table in (reaction, pore_solution, binding, examples, convergence, doses):
        print(f"{table.__doc__}\n")
        print_markdown(list(table()))
