"""Uncertainty: Monte Carlo runs, surrogates, Sobol indices and the purity–fineness map."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...kb.messages import MixlifeError, notify, require_extra, track
from ...kb.paths import PathLike
from .exposure import CRITICAL_PCT
from .runs import PROFILE, Batch
from .species import Array
from .specimens import LIMITS, Specimen, check_range
from .surrogates import SURROGATES, fit_surrogate, surrogate_scores
from .variables import Variable, paper_variables, values_at

MAX_RUNS = 100_000
LEAST_TRAINING = 10
#: Below this R² on other runs, a surrogate's Sobol indices would not be the simulation's.
_TRUSTED_R2 = 0.9
_SIZES = (10, 20, 30, 50, 75, 100)
_SHARES = {"low": 0.05, "median": 0.5, "high": 0.95}


@dataclass(frozen=True)
class Study:
    """The result of `uncertainty`. What needs a surrogate is worked out when first asked for.

    Attributes
    ----------
    batch : Batch
        The specimen and its exposure.
    variables : list of Variable
    inputs, depths, pastes : DataFrame
        One row for each run: the variables' values; the depth in mm, with a column for each
        critical content; and the cured paste.
    bands : DataFrame
        ``quantity``, ``depth_mm``, and the ``low``, ``median`` and ``high`` of each profile. Low
        and high bound 90 % of the runs.
    train : int
        The first so many runs train the surrogates, and the rest score them.
    seed : int
    """

    batch: Batch
    variables: list[Variable]
    inputs: pd.DataFrame
    depths: pd.DataFrame
    pastes: pd.DataFrame
    bands: pd.DataFrame
    train: int
    seed: int

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The mean, sd, median and 90 % range of the depth at each critical content."""
        columns = {"mean_mm": self.depths.mean(), "sd_mm": self.depths.std()}
        columns |= {f"{name}_mm": self.depths.quantile(q) for name, q in _SHARES.items()}
        return pd.DataFrame(columns).rename_axis("critical_pct").reset_index()

    @cached_property
    def xsvr(self) -> dict[float, Callable[[Array], Array]]:
        """The fitted XSVR of each critical content. None is fitted to fewer than 10 runs."""
        contents = self.depths if self.train >= LEAST_TRAINING else ()
        return {content: self._fit("XSVR", content, self.train) for content in contents}

    @cached_property
    def predicted(self) -> pd.DataFrame:
        """XSVR's depths for the runs that it did not train on, laid out as `depths`."""
        unseen = self.inputs[self.train :]
        return pd.DataFrame({c: f(unseen.to_numpy()) for c, f in self.xsvr.items()}, unseen.index)

    def scores(self, compare: bool = False) -> pd.DataFrame:
        """Score XSVR on the runs that it did not train on: see `surrogate_scores`.

        With `compare`, score all four surrogates, and at the last critical content also those
        trained on 10, 20, 30, 50 and 75 runs.
        """
        rows = [self._score("XSVR", c, self.train, f) for c, f in self.xsvr.items()]
        if compare and rows:
            smaller = [size for size in _SIZES if size < self.train]
            others = [
                *itertools.product(SURROGATES[1:], self.depths, [self.train]),
                *itertools.product(SURROGATES, self.depths.columns[-1:], smaller),
            ]
            for case in track(others, "Tuning the surrogates", len(others)):
                rows.append(self._score(case[0], case[1], case[2], self._fit(*case)))
        return pd.DataFrame(rows)

    @cached_property
    def sobol(self) -> pd.DataFrame:
        """Each variable's ``first_order`` and ``total`` share of a depth's variance, by XSVR."""
        require_extra("physics", "SALib")
        from SALib.analyze.sobol import analyze
        from SALib.sample.sobol import sample

        names, rows = list(self.inputs), []
        problem = {"num_vars": len(names), "names": names, "bounds": [[0, 1]] * len(names)}
        for score in self.scores().itertuples() if len(names) > 1 else ():
            if not score.r2 >= _TRUSTED_R2:
                notify(f"No Sobol indices at {score.critical_pct:g} %: XSVR needs more runs there.")
                continue
            shares = sample(problem, 4096, calc_second_order=False, seed=self.seed)
            values = values_at(self.variables, shares, self.batch.specimen).to_numpy()
            depths = self.xsvr[score.critical_pct](values)
            found = analyze(problem, depths, False, num_resamples=2, seed=self.seed + 1)
            first, total = np.clip([found["S1"], found["ST"]], 0, 1)
            rows += [(score.critical_pct, *row) for row in zip(names, first, total, strict=True)]
        return pd.DataFrame(rows, columns=["critical_pct", "variable", "first_order", "total"])

    def quality_map(self) -> pd.DataFrame:
        """Return the ``depth_mm`` at five purities by five finenesses of the metakaolin.

        They span ±0.05 and ±20 %, which for paper 5's mix is the paper's map. That is four
        standard deviations of fineness, so each point is a run, not a surrogate's guess.
        """
        specimen, steps = self.batch.specimen, np.linspace(-1, 1, 5)
        if not specimen.metakaolin_pct:
            raise MixlifeError(f"{specimen.name} holds no metakaolin, so it has no such map.")
        axes = {
            "purity": specimen.purity + 0.05 * steps,
            "metakaolin_fineness_m2_kg": specimen.metakaolin_fineness_m2_kg * (1 + 0.2 * steps),
        }
        values = [np.unique(np.clip(axis, *LIMITS[name]).round(6)) for name, axis in axes.items()]
        grid = pd.DataFrame(itertools.product(*values), columns=list(axes))
        depths = pd.DataFrame([run["depths"] for run in self.batch.run(grid)[1]])
        table = grid.join(depths.set_axis(self.depths.columns, axis=1))
        table = table.melt(list(axes), var_name="critical_pct", value_name="depth_mm")
        return table.astype(float)

    def _fit(self, name: str, content: float, size: int) -> Callable[[Array], Array]:
        x, y = self.inputs[:size].to_numpy(), self.depths[content].to_numpy()[:size]
        return fit_surrogate(name, x, y, self.seed)

    def _score(
        self, name: str, content: float, size: int, predict: Callable[[Array], Array]
    ) -> dict[str, str | float]:
        x, y = self.inputs[self.train :].to_numpy(), self.depths[content].to_numpy()[self.train :]
        case = {"critical_pct": content, "training_runs": size, "test_runs": len(y)}
        return {"surrogate": name, **case, **surrogate_scores(y, predict(x))}


def uncertainty(
    specimen: Specimen,
    variables: Sequence[Variable] = (),
    *,
    runs: int = 200,
    train: int | None = None,
    days: float = 90,
    nacl_g_l: float = 30,
    critical_pct: Sequence[float] = CRITICAL_PCT,
    resolution: float = 1,
    seed: int = 0,
    jobs: int = -1,
    scheduler: str | None = None,
    file: PathLike | None = None,
) -> Study:
    """Carry the scatter of the inputs through the simulation, by Monte Carlo.

    The ranges hold that scatter alone. The model's own error is larger.

    Parameters
    ----------
    specimen : Specimen
    variables : sequence of Variable
        Default: paper 5's.
    runs : int
        A study with more runs begins with those of a smaller one, and so reuses them.
    train : int, optional
        Runs that train the surrogates. Default: half, and at most 100.
    days, nacl_g_l, resolution : float
        As in `ingress`.
    critical_pct : sequence of float
        Chloride contents, % of binder.
    seed : int
    jobs, scheduler, file
        Where the runs are made and kept: see `runs.Batch`. An interrupted study goes on from
        where it stopped.
    """
    variables = list(variables) or paper_variables(specimen)
    names = {variable.name for variable in variables}
    if len(names) < len(variables):
        raise MixlifeError("Give each variable once.")
    idle = sorted(name for name in names if name.startswith(("purity", "metakaolin")))
    if idle and not specimen.metakaolin_pct and "metakaolin_pct" not in names:
        raise MixlifeError(f"{specimen.name} holds no metakaolin, so {idle[0]} has no effect.")
    check_range("The number of runs", runs, 2, MAX_RUNS)
    if train is None:
        train = min(100, runs // 2)
    elif not LEAST_TRAINING <= train <= min(runs - LEAST_TRAINING, 1000):
        raise MixlifeError("Train on 10 to 1,000 runs, and leave at least 10 others for the score.")
    shares = np.random.default_rng(seed).random((runs, len(variables)))
    inputs, contents = values_at(variables, shares, specimen), sorted(set(critical_pct))
    if (inputs[: max(train, 2)].nunique() < 2).any():
        raise MixlifeError("A variable's spread is too small to change its value.")
    batch = Batch(specimen, days, nacl_g_l, resolution, contents, jobs, scheduler, file)
    grid, results = batch.run(inputs)

    bands = []
    for name in PROFILE:
        levels = np.quantile([run["profile"][name] for run in results], [*_SHARES.values()], axis=0)
        columns = dict(zip(_SHARES, levels, strict=True))
        bands.append(pd.DataFrame({"quantity": name, "depth_mm": grid, **columns}))
    depths = pd.DataFrame([run["depths"] for run in results], columns=contents)
    pastes = pd.DataFrame([run["paste"] for run in results])
    profiles = pd.concat(bands, ignore_index=True)
    return Study(batch, variables, inputs, depths, pastes, profiles, train, seed)
