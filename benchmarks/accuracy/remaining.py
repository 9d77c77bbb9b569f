"""Does a core's D lie inside the 90 % range that the other cores of its bridge give?"""

import numpy as np

from mixlife.models.lab.profiles import fit_profiles
from mixlife.models.life import Project
from mixlife.models.life.forecast import RANGE, predictive

from ..common import print_markdown
from ._florida import florida


def inside(diffusion, bridges, others=None, own_prior=False):
    """Say for each core whether the range from the others of its bridge holds its D.

    With `others`, the range comes from only that many of them, drawn 50 times. With `own_prior`,
    the prior sd is estimated from the other bridges alone.
    """
    ln_sd, weight = map(Project().value, ("diffusion_ln_sd", "prior_weight"))
    diffusion, generator, held = diffusion.dropna(), np.random.default_rng(0), []
    for _, own in diffusion.groupby(bridges):
        if own_prior:
            rest = np.log(diffusion.drop(own.index)).groupby(bridges)
            ln_sd = np.average(rest.var().fillna(0), weights=rest.count() - 1) ** 0.5
        for core in own.index if len(own) > (others or 1) else ():
            known = own.drop(core).to_numpy()
            draws = (
                [generator.choice(known, others, False) for _ in range(50)] if others else [known]
            )
            ranges = [predictive(values, ln_sd, weight).quantile(RANGE) for values in draws]
            held.append(np.mean([low <= own[core] <= high for low, high in ranges]))
    return np.array(held)


if __name__ == "__main__":
    cores, points, _ = florida()
    fitted = fit_profiles(points).fitted.set_index("profile")["diffusion"]
    sound = cores.index[~cores["cracked"]]
    sets = {
        "the authors' fits": cores["published_diffusion"],
        "mixlife's fits, sound cores": fitted.reindex(sound),
        "mixlife's fits, cracked cores too": fitted,
    }
    ways = {
        "all other cores": {},
        "prior from other bridges": {"own_prior": True},
        "one other core": {"others": 1},
        "two other cores": {"others": 2},
    }
    rows = []
    for name, diffusion in sets.items():
        held = {way: inside(diffusion, cores["bridge"], **how) for way, how in ways.items()}
        shares = {way: f"{100 * each.mean():.1f} %" for way, each in held.items()}
        rows.append({"D from": name, "cores": len(held["all other cores"]), **shares})
    print("Each Florida core left out in turn: the share inside the 90 % range.\n")
    print_markdown(rows)
