"""Uncertainty: random inputs, Monte Carlo runs, surrogates, Sobol indices and the purity map.

By default the five inputs of Yu et al. vary: both finenesses, the purity, and the metakaolin's two
rate constants. XSVR is trained on half of the runs, or on 100 at most, and is scored on the rest.
Sobol indices are taken from it only if its R² is at least 0.9. XSVR's tuning now and then picks a
kernel that is poor in the tails, so read the score that each study prints. The map of depth by
purity and fineness takes 25 more runs.

Each run is saved as it ends, as a line of JSON. A study that is repeated after an interruption, or
with more runs, makes only the missing ones. The workers of a Dask cluster must have the same
version of mixlife, and the cluster must be one that you trust.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ...kb.arrays import Floats
from ...kb.checks import check_choice
from ...kb.messages import MixlifeError, notify, require_extra, track
from ...kb.paths import PathLike
from .exposure import CRITICAL_PCT
from .runs import PROFILE, RunPlan
from .specimens import LIMITS, Specimen, check_range
from .surrogates import SURROGATES, Surrogate, fit_surrogate, surrogate_scores

DISTRIBUTIONS = ("normal", "lognormal", "gumbel", "uniform")
MAX_RUNS = 100_000
LEAST_TRAINING = 10
#: Below this R² on other runs, a surrogate's Sobol indices would not be the simulation's.
_TRUSTED_R2 = 0.9
_TRAINING_SIZES = (10, 20, 30, 50, 75, 100)
_QUANTILES = {"low": 0.05, "median": 0.5, "high": 0.95}


@dataclass(frozen=True)
class Variable:
    """One random input of a `Specimen`, independent of the others.

    A tail beyond the range that the model covers is cut off, if it holds less than 1 %.

    Attributes
    ----------
    name : str
        A numeric attribute of `Specimen`.
    distribution : {"normal", "lognormal", "gumbel", "uniform"}
    mean : float, optional
        Default: the specimen's own value.
    sd, cov : float, optional
        The standard deviation, or that over the mean.
    low, high : float, optional
        The ends of a uniform distribution, in place of the three above.
    """

    name: str
    distribution: str
    mean: float | None = None
    sd: float | None = None
    cov: float | None = None
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        check_choice("input that can vary", self.name, LIMITS)
        check_choice("distribution", self.distribution, DISTRIBUTIONS)
        given = {k for k in ("mean", "sd", "cov", "low", "high") if getattr(self, k) is not None}
        by_ends = self.distribution == "uniform" and given == {"low", "high"}
        if not by_ends and given - {"mean"} not in ({"sd"}, {"cov"}):
            raise MixlifeError(
                f"{self.name}: give sd or cov, with or without a mean; or, for a uniform "
                "distribution, low and high."
            )

    @classmethod
    def parse(cls, text: str) -> "Variable":
        """Read "w_b=normal,sd=0.02" or "purity=uniform,low=0.8,high=0.95"."""
        try:
            (name, kind), *rest = (
                [w.strip() for w in p.split("=")] for p in text.lower().split(",")
            )
            return cls(name, kind, **{key: float(value) for key, value in rest})
        except MixlifeError:
            raise
        except (TypeError, ValueError):
            raise MixlifeError(
                f"Cannot read the variable '{text}'. Write it as \"w_b=normal,sd=0.02\" or "
                '"purity=uniform,low=0.8,high=0.95".'
            ) from None

    def quantiles(self, probabilities: Floats, specimen: Specimen) -> Floats:
        """Return the values at these cumulative probabilities."""
        law = self._distribution(specimen)
        low, high = LIMITS[self.name]
        first, last = law.cdf([low, high])
        if not last - first > 0.99:
            raise MixlifeError(
                f"{self.name}: more than 1 % of this distribution lies outside {low:g} to "
                f"{high:g}, which is the range that the simulation covers."
            )
        return np.clip(law.ppf(first + probabilities * (last - first)), low, high)

    def _distribution(self, specimen: Specimen) -> Any:
        if self.low is not None and self.high is not None:
            mean, sd = (self.low + self.high) / 2, (self.high - self.low) / math.sqrt(12)
        else:
            mean = (getattr(specimen, self.name) or 0) if self.mean is None else self.mean
            sd = self.sd or (self.cov or 0) * mean
        if not (0 < mean < math.inf and 0 < sd < math.inf):
            raise MixlifeError(f"{self.name}: the mean and the spread must be above zero.")
        if self.distribution == "normal":
            return stats.norm(mean, sd)
        if self.distribution == "lognormal":
            variance = math.log1p((sd / mean) * (sd / mean))
            return stats.lognorm(math.sqrt(variance), scale=mean * math.exp(-variance / 2))
        if self.distribution == "gumbel":
            scale = sd * math.sqrt(6) / math.pi
            return stats.gumbel_r(mean - np.euler_gamma * scale, scale)
        return stats.uniform(mean - math.sqrt(3) * sd, math.sqrt(12) * sd)


def paper_variables(specimen: Specimen) -> list[Variable]:
    """Return the variables of Yu et al. (Table 3), centred on the specimen's own values.

    Without metakaolin, only the cement's fineness is left.
    """
    variables = [Variable("cement_fineness_m2_kg", "lognormal", cov=0.05)]
    if specimen.metakaolin_pct:
        least, most = LIMITS["purity"]
        low, high = max(specimen.purity - 0.05, least), min(specimen.purity + 0.05, most)
        variables += [
            Variable("metakaolin_fineness_m2_kg", "lognormal", cov=0.05),
            Variable("purity", "uniform", low=low, high=high),
            Variable("metakaolin_reaction_cm_h", "gumbel", cov=0.1),
            Variable("metakaolin_diffusion_cm2_h", "gumbel", cov=0.1),
        ]
    return variables


def values_at(
    variables: Sequence[Variable], probabilities: Floats, specimen: Specimen
) -> pd.DataFrame:
    """Turn points of the unit cube, one column for each variable, into the variables' values."""
    columns = zip(variables, probabilities.T, strict=True)
    return pd.DataFrame({v.name: v.quantiles(u, specimen) for v, u in columns})


@dataclass(frozen=True)
class Study:
    """The result of `uncertainty`. What needs a surrogate is worked out when first asked for.

    Attributes
    ----------
    plan : RunPlan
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

    plan: RunPlan
    variables: list[Variable]
    inputs: pd.DataFrame
    depths: pd.DataFrame
    pastes: pd.DataFrame
    bands: pd.DataFrame
    train: int
    seed: int

    def __repr__(self) -> str:
        title = f"Study of {self.plan.specimen!r}, {len(self.depths):,} runs"
        return f"{title}\n{self.summary.to_string(index=False, float_format='{:.3g}'.format)}"

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The mean, sd, median and 90 % range of the depth at each critical content."""
        columns = {"mean_mm": self.depths.mean(), "sd_mm": self.depths.std()}
        columns |= {f"{name}_mm": self.depths.quantile(q) for name, q in _QUANTILES.items()}
        return pd.DataFrame(columns).rename_axis("critical_pct").reset_index()

    @cached_property
    def xsvr(self) -> dict[float, Surrogate]:
        """The fitted XSVR of each critical content. None is fitted to fewer than 10 runs."""
        if self.train < LEAST_TRAINING:
            return {}
        return {content: self._fit("XSVR", content, self.train) for content in self.depths}

    @cached_property
    def predicted(self) -> pd.DataFrame:
        """XSVR's depths for the runs that it did not train on, laid out as `depths`."""
        unseen = self.inputs[self.train :]
        return pd.DataFrame({c: f(unseen.to_numpy()) for c, f in self.xsvr.items()}, unseen.index)

    def scores(self, compare: bool = False) -> pd.DataFrame:
        """Score XSVR on the runs that it did not train on, by R², RMSE and two relative errors.

        With `compare`, score all four surrogates, and at the last critical content also those
        trained on 10, 20, 30, 50 and 75 runs.
        """
        rows = [self._score("XSVR", c, self.train, f) for c, f in self.xsvr.items()]
        if compare and rows:
            smaller = [size for size in _TRAINING_SIZES if size < self.train]
            others = [
                *itertools.product(SURROGATES[1:], self.depths, [self.train]),
                *itertools.product(SURROGATES, self.depths.columns[-1:], smaller),
            ]
            for name, content, size in track(others, "Tuning the surrogates", len(others)):
                rows.append(self._score(name, content, size, self._fit(name, content, size)))
        return pd.DataFrame(rows)

    @cached_property
    def sobol(self) -> pd.DataFrame:
        """Each variable's ``first_order`` and ``total`` share of a depth's variance, by XSVR."""
        require_extra("physics", "SALib")
        from SALib.analyze.sobol import analyze
        from SALib.sample.sobol import sample

        names, rows = list(self.inputs), []
        problem = {"num_vars": len(names), "names": names, "bounds": [[0, 1]] * len(names)}
        scores = self.scores() if len(names) > 1 else pd.DataFrame()  # one variable has it all
        for score in scores.itertuples():
            if not score.r2 >= _TRUSTED_R2:
                notify(f"No Sobol indices at {score.critical_pct:g} %: XSVR needs more runs there.")
                continue
            probabilities = sample(problem, 4096, calc_second_order=False, seed=self.seed)
            values = values_at(self.variables, probabilities, self.plan.specimen).to_numpy()
            depths = self.xsvr[score.critical_pct](values)
            found = analyze(problem, depths, False, num_resamples=2, seed=self.seed + 1)
            first, total = np.clip([found["S1"], found["ST"]], 0, 1)
            rows += [(score.critical_pct, *row) for row in zip(names, first, total, strict=True)]
        return pd.DataFrame(rows, columns=["critical_pct", "variable", "first_order", "total"])

    def quality_map(self) -> pd.DataFrame:
        """Return the ``depth_mm`` at five purities by five finenesses of the metakaolin.

        They span ±0.05 and ±20 %, as the map of Yu et al. does for their mix. That is four
        standard deviations of fineness, so each point is a run, not a surrogate's guess.
        """
        specimen, steps = self.plan.specimen, np.linspace(-1, 1, 5)
        if not specimen.metakaolin_pct:
            raise MixlifeError(f"{specimen.name} holds no metakaolin, so it has no such map.")
        axes = {
            "purity": specimen.purity + 0.05 * steps,
            "metakaolin_fineness_m2_kg": specimen.metakaolin_fineness_m2_kg * (1 + 0.2 * steps),
        }
        values = [np.unique(np.clip(axis, *LIMITS[name]).round(6)) for name, axis in axes.items()]
        grid = pd.DataFrame(itertools.product(*values), columns=list(axes))
        depths = pd.DataFrame([run["depths"] for run in self.plan.run(grid)[1]])
        table = grid.join(depths.set_axis(self.depths.columns, axis=1))
        table = table.melt(list(axes), var_name="critical_pct", value_name="depth_mm")
        return table.astype(float)

    def _fit(self, name: str, content: float, size: int) -> Surrogate:
        x, y = self.inputs[:size].to_numpy(), self.depths[content].to_numpy()[:size]
        return fit_surrogate(name, x, y, self.seed)

    def _score(self, name: str, content: float, size: int, predict: Surrogate) -> dict[str, Any]:
        x, y = self.inputs[self.train :].to_numpy(), self.depths[content].to_numpy()[self.train :]
        sizes = {"critical_pct": content, "training_runs": size, "test_runs": len(y)}
        return {"surrogate": name, **sizes, **surrogate_scores(y, predict(x))}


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
        Default: the five of Yu et al.
    runs : int
        A study with more runs begins with those of a smaller one, and so reuses them.
    train : int, optional
        Runs that train the surrogates. Default: half, and at most 100.
    days, nacl_g_l, resolution : float
        As in `ingress`.
    critical_pct : sequence of float
        Chloride contents, % of binder.
    seed : int
    jobs : int
        joblib's workers; -1 takes every core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then take the runs.
    file : path, optional
        Keeps the runs, so that an interrupted study goes on. Default: in the user's cache folder.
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
    probabilities = np.random.default_rng(seed).random((runs, len(variables)))
    inputs, contents = values_at(variables, probabilities, specimen), sorted(set(critical_pct))
    if (inputs[: max(train, 2)].nunique() < 2).any():
        raise MixlifeError("A variable's spread is too small to change its value.")
    plan = RunPlan(specimen, days, nacl_g_l, resolution, contents, jobs, scheduler, file)
    grid, results = plan.run(inputs)

    bands = []
    for name in PROFILE:
        curves = [run["profile"][name] for run in results]
        columns = {level: np.quantile(curves, q, axis=0) for level, q in _QUANTILES.items()}
        bands.append(pd.DataFrame({"quantity": name, "depth_mm": grid, **columns}))
    depths = pd.DataFrame([run["depths"] for run in results], columns=contents)
    pastes = pd.DataFrame([run["paste"] for run in results])
    profiles = pd.concat(bands, ignore_index=True)
    return Study(plan, variables, inputs, depths, pastes, profiles, train, seed)
