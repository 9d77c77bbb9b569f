"""Fitting 10,000 made-up chloride profiles, beside a loop of SciPy's `curve_fit`."""

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit
from scipy.special import erfc

from mixlife.models.lab import fit_profiles, read_profiles

from ..common import MIXLIFE, print_markdown, process_cost, scratch, side_by_side

DAYS, INITIAL, LAYERS = 90, 0.02, 10


def curve(depth_mm, diffusion, surface):
    return INITIAL + (surface - INITIAL) * erfc(depth_mm / np.sqrt(4 * 0.0864 * diffusion * DAYS))


def made_up(count, seed=0):
    """Profiles of ten layers that span the front, with 3 % of noise."""
    random = np.random.default_rng(seed)
    diffusion, surface = random.lognormal(1, 0.8, (count, 1)), random.uniform(0.4, 1.2, (count, 1))
    layer = np.round(np.sqrt(diffusion) * random.uniform(1.6, 2.6, (count, 1)), 1)
    depths = np.round(layer * (np.arange(LAYERS) + 0.5), 2)
    contents = curve(depths, diffusion, surface) * random.normal(1, 0.03, depths.shape)
    return pd.DataFrame(
        {
            "Core": np.repeat([f"K{number}" for number in range(count)], LAYERS),
            "Depth (mm)": depths.ravel(),
            "Chloride (% of concrete)": contents.round(4).ravel(),
        }
    )


def main():
    with scratch() as folder:
        made_up(10_000).to_csv(file := folder / "profiles.csv", index=False)
        options = {"days": DAYS, "initial_chloride": INITIAL}
        read = read_profiles(file, **options)
        fits = fit_profiles(read)
        # The loop is handed its points ready, and starts from each profile's own scale.
        used = fits.points[fits.points["left_out"].isna()].groupby("row")
        points = [own[["depth_mm", "chloride"]].to_numpy().T.copy() for _, own in used]
        theirs = []

        @np.errstate(invalid="ignore")
        def loop():
            theirs[:] = [curve_fit(curve, x, y, [(x[-1] / 20) ** 2, y[0]])[0] for x, y in points]

        times = side_by_side(
            {
                "loop": loop,
                "fit_profiles": lambda: fit_profiles(read),
                "fit_profiles, reading the file too": lambda: fit_profiles(file, **options),
            },
            repeats=3,
        )
        ours = fits.results[["diffusion", "surface_chloride"]].to_numpy()
        print(f"Largest relative difference in D or Cs: {np.abs(ours / theirs - 1).max():.1e}\n")
        print_markdown(
            [{"Call": name, "s": s, "Loop ÷ it": times["loop"] / s} for name, s in times.items()]
        )
        command = (MIXLIFE, "lab", "profile", file, "--days", DAYS, "--initial-chloride", INITIAL)
        costs = {fmt: process_cost(*command, "--format", fmt) for fmt in ("table", "json")}
        print_markdown([{"Command's format": fmt, **cost._asdict()} for fmt, cost in costs.items()])


if __name__ == "__main__":
    main()
