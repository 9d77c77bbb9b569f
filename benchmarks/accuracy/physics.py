"""The simulation beside measurements, and its convergence and trends.

**Against measurements.** The first of these is not independent of the model, because its data fed
Cemdata18. The others are.

- Six mixtures with chloride and carbonate (Balonis et al. 2010): all six sets of AFm and AFt phases
  are right, and the pH is within 0.03. The fifth keeps 1 % of calcite that X-rays did not show, and
  the first has its ettringite only as a trace.
- Clinker reacted (Shi et al. 2016): the shrinking core finishes the alite by 28 days, where 81 to
  90 % was measured, and its belite is off by 1 to 57 points. With Parrott and Killoh's law, alite
  is within 7 points and belite is off by 3 to 45.
- Metakaolin reacted (the same study): 29 % at 28 days and 68 % at 180, where 38 and 50 % were
  measured. It starts too slowly, and then goes too far.
- Thirteen pore solutions (Lothenbach et al. 2006, 2008): the pH is within 0.2. From 28 days on,
  potassium and hydroxide are 40 to 70 % of the measured values, and sulfate is up to 30 times too
  low.
- Chloride bound on C-S-H (Hirao et al. 2005): within 30 % from 0.1 to 1 mol/L, but 1.7 times too
  high at 2 mol/L and 3 times at 3.5.

**Convergence.** Halving every cell and step moves the depth of 0.4 % chloride by 0.5 and 0.2 % for
the two mixes of Yu et al., and by at most 1.3 % for 20 random mixes.

**The trends of Yu et al.** all hold, at every step of the map of purity and fineness too. The last
column gives the depth at the Portland mix's diffusivity, and shows that they hold by binding alone.
AFm and portlandite are in g for 100 g of binder.

| Mix | AFm | Portlandite | Peak chloride, % | Depth of 0.4 %, mm | By binding alone, mm |
|---|--:|--:|--:|--:|--:|
| PC | 9.2 | 33.4 | 2.4 | 10.2 | 10.2 |
| MK | 28.5 | 16.3 | 5.4 | 4.4 | 6.7 |
| MK, purity 0.95 | 29.2 | 15.9 | 5.6 | 4.2 | 6.5 |
| MK, 1,800 m²/kg | 30.2 | 15.2 | 6.0 | 3.9 | 6.3 |

One expected trend does not hold. At w/b 0.45 the front lies at 10.0, 5.0, 4.5, 4.3 and 5.2 mm with
0, 10, 15, 20 and 40 % of metakaolin, because the kinetics leave most of a large dose unreacted.

**Against other calculations.** ``pytest tests/models/physics -rP`` prints these checks. They show
that the equations are solved correctly, not that they describe concrete.

- On 200 random pastes at 5 to 40 °C, PHREEQC with the whole Cemdata18 file agrees within 0.0002 in
  pH, and within 0.11 % or 0.00011 mol in every solid.
- With one salt, with equal diffusivities and with linear binding, the profiles lie within 0.6 % of
  the bath's concentration from the exact solutions.
- Each dissolved element's balance closes to 10⁻¹⁴. Water is supplied freely.
- The net charge is under 10⁻¹² mol in a cell, and under 10⁻⁶ mol/kg in its solution.
"""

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
    """The mixes of Yu et al., and what halving every cell and step does to the 0.4 % depth."""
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
