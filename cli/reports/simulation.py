"""Showing the results of ``simulate``."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...kb.messages import argument
from ...models.physics import Ingress, Specimen, apparent_diffusion
from ...models.physics.hydration import HYDRATES
from ...models.physics.simulations import Simulation
from .. import output
from .blocks import Block, print_blocks

if TYPE_CHECKING:
    from ...models.physics import Study

#: The words for each column and variable, with its unit.
WORDS = {
    "csh": "C-S-H",
    "straetlingite": "strätlingite",
    "hydroxy_afm": "hydroxy-AFm",
    "afm": "all AFm",
    "free_chloride_pct": "free",
    "physical_chloride_pct": "on C-A-S-H",
    "chemical_chloride_pct": "in salts",
    "total_chloride_pct": "total",
    "w_b": "w/b",
    "cement_fineness_m2_kg": "cement fineness",
    "metakaolin_fineness_m2_kg": "metakaolin fineness",
    "metakaolin_reaction_cm_h": "metakaolin reaction rate",
    "metakaolin_diffusion_cm2_h": "metakaolin diffusion rate",
    "metakaolin_pct": "metakaolin share",
    "limestone_pct": "limestone share",
    "binder_kg_m3": "binder content",
    "temperature_c": "temperature",
}
CHLORIDES = [name for name in WORDS if name.endswith("_chloride_pct")]
MINERALS = ("alite", "belite", "aluminate", "ferrite", "clinker", "metakaolin")
IONS = ("Na", "K", "OH", "Ca", "Al", "Si", "S")


def words(name: str) -> str:
    """Return the words for a column, a phase or a variable."""
    return WORDS.get(name, name.replace("_", " "))


def describe(specimen: Specimen) -> str:
    """Return a specimen's name and its mix, in one line."""
    shares = {"metakaolin": specimen.metakaolin_pct, "limestone": specimen.limestone_pct}
    binder = ", ".join(f"{pct:.3g} % {name}" for name, pct in shares.items() if pct)
    material = "" if specimen.material == "concrete" else f"{specimen.material}, "
    mix = f"{material}w/b {specimen.w_b:.2f}, {binder or 'Portland cement'}"
    return output.printable(f"{specimen.name} · {mix}, {specimen.temperature_c:g} °C")


def _block(title: str, headers: Sequence[str], rows: Iterable[Any], left: int = 0) -> Block:
    return Block(title, pd.DataFrame(list(rows), columns=list(headers)), headers[left:])


def show_hydration(
    simulations: Sequence[Simulation], histories: Sequence[pd.DataFrame], fmt: str
) -> None:
    """Print each mix's history: for people, with the ages across."""
    if fmt != "table":
        output.print_frame(pd.concat(histories, ignore_index=True), fmt)
        return
    print_blocks(map(_hydration_block, simulations, histories))
    output.paragraphs(
        "Simulated, not measured. Beside published results, a mineral's reaction is off by up to "
        "60 points, and the alkalis in solution are too low."
    )


def _hydration_block(simulation: Simulation, history: pd.DataFrame) -> Block:
    groups = {
        "Reacted, %": {name: (100 * history[f"{name}_reacted"], 0) for name in MINERALS},
        "Solids, g/100 g binder": {words(n): (history[f"{n}_g"], 1) for n in HYDRATES},
        "Pore solution, mmol/kg": {n: (history[f"{n.lower()}_mmol_kg"], 2) for n in IONS},
        "Paste": {"pH": (history["ph"], 2), "porosity, %": (100 * history["porosity"], 1)},
    }
    rows: list[list[str]] = []
    for title, lines in groups.items():
        rows.append([title, *[""] * len(history)])
        for name, (values, places) in lines.items():
            if values.max() >= 0.5 * 10**-places:
                places = 0 if places == 2 and values.min() > 15 else places
                rows.append([f"  {name}", *(f"{value:.{places}f}" for value in values)])
    curing = "sealed" if simulation.specimen.sealed else "under water"
    title = f"{describe(simulation.specimen)}, {curing}"
    return _block(title, ["", *(f"{age:g} d" for age in history["age_days"])], rows, left=1)


def show_ingress(
    simulations: Sequence[Simulation],
    results: Sequence[Ingress],
    critical: Sequence[float],
    days: Sequence[Sequence[float]],
    fmt: str,
) -> None:
    """Print profiles and depths. JSON is one object for one mix, and a list for several."""
    runs = list(zip(simulations, results, days, strict=True))
    if fmt == "json":
        objects = [_ingress_object(*run, critical) for run in runs]
        output.print_json(objects if len(objects) > 1 else objects[0])
    elif fmt == "csv":
        frames = [
            r.profile(day).assign(mix=r.specimen.name) for _, r, times in runs for day in times
        ]
        output.print_frame(pd.concat(frames).set_index("mix").reset_index(), fmt)
    else:
        print_blocks(block for run in runs for block in _ingress_blocks(*run, critical))
    _print_basis(simulations, fmt)


def _ingress_object(
    simulation: Simulation, result: Ingress, days: Sequence[float], critical: Sequence[float]
) -> dict[str, Any]:
    def lists(day: float) -> dict[str, Any]:
        return result.profile(day).to_dict("list") | {"days": day}

    return {
        **_simulation_object(simulation),
        **lists(simulation.days),
        "apparent_diffusion": apparent_diffusion(result),
        "depths": result.depths(critical, days),
        "earlier": [lists(day) for day in days[:-1]],
    }


def _simulation_object(simulation: Simulation) -> dict[str, Any]:
    fit = None
    if simulation.calibration:
        fit = {k: getattr(simulation.calibration, k) for k in ("basis", "height", "r2", "points")}
    return {
        "mix": simulation.specimen.name,
        "days": simulation.days,
        "nacl_g_l": simulation.nacl_g_l,
        "specimen": simulation.specimen,
        "calibration": fit,
        "cautions": list(simulation.cautions()),
    }


def _exposure(simulation: Simulation) -> str:
    curing, days, nacl = simulation.specimen.curing_days, simulation.days, simulation.nacl_g_l
    return f"Cured for {curing:g} days, then {days:g} days in {nacl:.3g} g/L NaCl."


def _ingress_blocks(
    simulation: Simulation, result: Ingress, days: Sequence[float], critical: Sequence[float]
) -> Iterator[Block]:
    yield Block(describe(simulation.specimen), notes=[_exposure(simulation)])
    profile = result.profile(points=40)
    profile = profile[profile["depth_mm"] <= 1.3 * result.depth(0.1)]
    columns = profile[["depth_mm", *CHLORIDES, "porosity", "ph"]].to_numpy()
    yield _block(
        "Chloride in % of binder, and the paste's porosity",
        ["Depth, mm", "Free", "On C-A-S-H", "In salts", "Total", "Porosity, %", "pH"],
        (
            [f"{depth:g}", *(f"{c:.2f}" for c in contents), f"{100 * porosity:.1f}", f"{ph:.1f}"]
            for depth, *contents, porosity, ph in columns
        ),
    )
    depths = _block(
        "Depth in mm that each content reaches",
        ["Chloride", *(f"{day:g} d" for day in days)],
        ([f"{c:g} %", *(f"{result.depth(c, day):.1f}" for day in days)] for c in critical),
    )
    coefficient = output.number(apparent_diffusion(result), 2)
    note = f"Apparent diffusion coefficient in this bath: {coefficient} × 10⁻¹² m²/s."
    yield replace(depths, notes=[note])


def _print_basis(simulations: Sequence[Simulation], fmt: str) -> None:
    """Say what the results rest on: under a table, or else as notices."""
    lines = [
        f"{c.specimen.name}: diffusivity × {c.specimen.diffusivity_factor:.3g}, "
        + (f"fitted to {c.calibration.basis}." if c.calibration else "as given.")
        for c in simulations
        if c.calibration or c.specimen.diffusivity_factor != 1
    ]
    if len(lines) < len(simulations):
        lines.append(
            "Not calibrated: expect the diffusivity to be off by a factor of about two, and depths "
            f"by 40 %. Calibrate with {argument('bulk_diffusion')} or {argument('profile')}."
        )
    lines.append(
        "No measured profile has checked the shape or the height of the simulated one. The values "
        "in the leached skin are the least sure."
    )
    lines += dict.fromkeys(text for simulation in simulations for text in simulation.cautions())
    if fmt == "table":
        output.paragraphs(*lines)
    else:
        output.notice("\n".join(lines))


def show_study(
    simulation: Simulation,
    study: "Study",
    scores: pd.DataFrame,
    quality: pd.DataFrame | None,
    fmt: str,
) -> None:
    """Print an uncertainty study. CSV holds the runs, one a row."""
    if fmt == "json":
        parts = {"variables": study.variables, "depths": study.summary, "surrogates": scores}
        parts |= {"runs": len(study.depths), "sobol": study.sobol, "map": quality}
        output.print_json(_simulation_object(simulation) | parts)
    elif fmt == "csv":
        depths = study.depths.rename(columns="depth_mm_at_{:g}_pct".format)
        output.print_frame(pd.concat([study.inputs, study.pastes, depths], axis=1), fmt)
    else:
        print_blocks(_study_blocks(simulation, study, scores, quality))
    _print_basis([simulation], fmt)


def _study_blocks(
    simulation: Simulation, study: "Study", scores: pd.DataFrame, quality: pd.DataFrame | None
) -> Iterator[Block]:
    varied = ", ".join(words(variable.name) for variable in study.variables)
    scatter = f"What varies: {varied}. The ranges hold that scatter, not the model's own error."
    yield Block(describe(simulation.specimen), notes=[f"{_exposure(simulation)} {scatter}"])
    yield _block(
        f"Depth in mm, from {len(study.depths):,} runs",
        ["Chloride", "Mean", "sd", "5 %", "Median", "95 %"],
        ([f"{c:g} %", *(f"{v:.2f}" for v in rest)] for c, *rest in study.summary.to_numpy()),
    )
    if len(scores):
        yield _block(
            f"Surrogates, scored on {scores['test_runs'].iloc[0]:,} other runs",
            ["Surrogate", "Chloride", "Trained on", "R²", "RMSE, mm", "RE, %", "CDF error, %"],
            (
                [name, f"{content:g} %", size, f"{r2:.4f}", *(f"{v:.3f}" for v in errors)]
                for name, content, size, _, r2, *errors in scores.to_numpy()
            ),
            left=1,
        )
    else:
        yield Block("Surrogates and Sobol indices need at least 20 runs.")
    if len(study.sobol):
        shares = study.sobol.pivot(index="variable", columns="critical_pct", values="total")
        shares = shares.sort_values(shares.columns[-1], ascending=False)
        yield _block(
            "Share of the depth's variance: total Sobol index, by XSVR",
            ["Variable", *(f"{content:g} %" for content in shares)],
            ([words(name), *(f"{v:.2f}" for v in row)] for name, *row in shares.itertuples()),
            left=1,
        )
    if quality is not None:
        content = quality["critical_pct"].max()
        grid = map_grid(quality, content)
        yield _block(
            f"Depth of {content:g} % in mm, by the metakaolin's purity and fineness (m²/kg)",
            ["Purity", *(f"{fineness:g}" for fineness in grid)],
            ([f"{purity:g}", *(f"{v:.2f}" for v in row)] for purity, *row in grid.itertuples()),
        )


def map_grid(quality: pd.DataFrame, content: float) -> pd.DataFrame:
    """Return the map's depths at one content, with purity down and fineness across."""
    part = quality[quality["critical_pct"] == content]
    return part.pivot(index="purity", columns="metakaolin_fineness_m2_kg", values="depth_mm")
