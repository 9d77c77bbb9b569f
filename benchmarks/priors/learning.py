"""Learning priors: the predictor's own trend and study effects, fitted to other records."""

from copy import copy
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixlife.kb.reading import checked_rows
from mixlife.models.predictor.covariance import blocks
from mixlife.models.predictor.fitting import TYPICAL, fit_surface
from mixlife.models.predictor.inputs import encode
from mixlife.models.predictor.likelihood import BlockLikelihood, most_probable
from mixlife.models.predictor.model import usable
from mixlife.models.predictor.priors import priors_of
from mixlife.models.predictor.surface import Surface
from mixlife.models.predictor.trend import Points, Trend

from .evidence import evidence_for
from .ranges import silica_fume_spread, size_for_new_laboratories

ADDITIONS = {"silica_fume_pct", "metakaolin_pct", "limestone_pct"}
BINDER = ADDITIONS | {"fly_ash_pct", "slag_pct"}
#: For each property, the inputs whose terms other tests teach it. None: all, from its own test.
TAUGHT = {
    "strength": None,
    "carbonation_depth": None,
    "charge_passed": None,
    "dnssm": ADDITIONS,
    "bulk_diffusion": BINDER,
    "resistivity": BINDER,
}
#: A term is learned once this many studies show it.
LEAST_STUDIES = 3
#: An assumed spread weighs as much as this many studies.
ASSUMED_STUDIES = 8
#: A mean is never surer than this share of its spread: from its own test, and from other tests.
LEAST_SD = 0.1, 0.3
#: The shares of silica fume, in %, that are tried as the scale of its saturation.
SATURATIONS = 3, 4.5, 6, 9, 15


class Fit(NamedTuple):
    surface: Surface
    points: Points
    target: np.ndarray
    #: How many studies show each term.
    studies: np.ndarray


def learn(name, everything):
    """Return one property's table of learned.toml, from `all_records` or a part of them."""
    records, taught = checked_rows(evidence_for(name, everything)), TAUGHT[name]
    # Bulk diffusion's terms stand for every test's, with the age and the exposure of each.
    priors = priors_of("bulk_diffusion" if name == "dnssm" else name, {})
    priors["smooth"] = priors_of(name, {})["smooth"]
    found = {"sources": records.groupby("collection")["study"].nunique().to_dict()}
    if priors["saturation"]:
        shapes = [priors["saturation"] | {"silica_fume_pct": scale} for scale in SATURATIONS]
        found["saturation"] = priors["saturation"] = min(
            shapes, key=lambda shape: _misfit(_fitted(priors | {"saturation": shape}, records, 0))
        )
    fit = _fitted(priors, records)
    trend, hyper = fit.surface.trend, fit.surface.hyper
    sd = np.hypot(_sd(fit.surface), LEAST_SD[bool(taught)] * hyper.spread)
    if not taught:
        size_for_new_laboratories(name, *fit[:3])
        found |= _scatter(name, fit)
    found["terms"] = {
        term: [*_rounded([fit.surface.coefficients[j], sd[j], hyper.spread[j]]), int(studies)]
        for j, (term, studies) in enumerate(zip(trend.terms, fit.studies, strict=True))
        if studies >= LEAST_STUDIES and sd[j] and not term.endswith("beyond")
        if not taught or trend.inputs_of(j) & taught
    }
    if name == "dnssm":
        found["terms"]["silica_fume_pct"][2:3] = _rounded([silica_fume_spread(found, everything)])
    return found


def _fitted(priors, records, rounds=3):
    """Fit with no trees and no shared correction, so that the terms carry all that is shared."""
    priors = priors | {"trees": priors["trees"] | {"share": 0}, "length_sd": 0}
    priors["varying"] = {curve: [0, *sizes[1:]] for curve, sizes in priors["varying"].items()}
    trend = Trend(priors)
    records = records[usable(trend, records)]
    encoded, study = encode(records, trend.names), pd.factorize(records["study"])[0] + TYPICAL + 1
    target = trend.transform(records["value"].to_numpy())
    surface = fit_surface(trend, encoded, study, target)
    points, hyper = trend.points(encoded, surface.fill, study), surface.hyper
    shown = [
        (column != 0) & ~points.missing[:, trend.positions(trend.inputs_of(j))].any(axis=1)
        for j, column in enumerate(trend.design(points).T)
    ]
    studies = np.array([len(np.unique(study[rows])) for rows in shown])
    if rounds:
        # The search for the scatter starts again from its own result, to forget the assumed one.
        known = _known(surface)
        for _ in range(rounds):
            known.spread, known.amplitudes = hyper.spread, hyper.amplitudes
            priors["noise"] = hyper.noise[0]
            hyper = most_probable(known, points, target)
        weight = studies / (studies + ASSUMED_STUDIES)
        trend.spread = np.sqrt(weight * hyper.spread**2 + (1 - weight) * trend.spread**2)
        trend.amplitudes = hyper.amplitudes
        priors |= {"noise": hyper.noise[0], "scatter_learned": True}
        surface = fit_surface(trend, encoded, study, target)
    return Fit(surface, surface.points(encoded, study), target, studies)


def _known(surface):
    """The trend, with its fitted slopes as priors."""
    known = copy(surface.trend)
    known.mean, known.sd = surface.coefficients[: len(known.terms)], _sd(surface)
    return known


def _sd(surface):
    """Each slope's sd given the others, since priors carry no correlations."""
    count = len(surface.trend.terms)
    root, sd = surface.root[:count, :count], np.zeros(count)
    free = np.diag(root) > 0
    sd[free] = 1 / np.linalg.norm(np.linalg.inv(root[np.ix_(free, free)]), axis=0)
    return sd


def _misfit(fit):
    """The negative log likelihood."""
    known, points = _known(fit.surface), fit.points
    residual = fit.target - known.design(points) @ known.mean
    reading = known.reading_variance(points, fit.target)
    return sum(
        BlockLikelihood(known, points[rows], residual[rows], reading[rows]).cost(fit.surface.hyper)[
            0
        ]
        for rows in blocks(points, 100, 260)
    )


def _scatter(name, fit):
    trend, hyper = fit.surface.trend, fit.surface.hyper
    shown = fit.points.curves[:, trend.varying].any(axis=0)
    curves = zip(trend.priors["varying"], hyper.amplitudes[1:].T, shown, strict=True)
    found = {"varying": {curve: _rounded(sizes) for curve, sizes, seen in curves if seen}}
    if name != "carbonation_depth":
        return found | {"noise": _rounded(hyper.noise)[0]}
    outdoors = priors_of(name, {})["noise"]  # none of these records is from there
    extra = _rounded(np.sqrt(np.maximum(hyper.noise**2 - outdoors**2, 0)))[0]
    return found | {"noise": outdoors, "extra_noise": {"accelerated": extra, "indoors": extra}}


def _rounded(numbers):
    return [float(f"{number:.3g}") for number in numbers]
