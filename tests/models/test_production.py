"""The characteristic value and the test of drift, on made-up results."""

import numpy as np
import pytest
from scipy import stats

from mixlife.models.production import Production, drift_of, fractile_factor


def days(count):
    return np.datetime64("2026-01-01") + np.arange(count) * np.timedelta64(1, "D")


def production(values, worse=1):
    dates, places = days(len(values)), np.full(len(values), None)
    return Production(np.asarray(values, float), dates, worse, 28, None, None, places)


@pytest.mark.parametrize(("count", "printed"), [(10, 1.92), (20, 1.77), (30, 1.73), (10**5, 1.645)])
def test_the_factor_is_students(count, printed):
    exact = stats.t.ppf(0.95, count - 1) * (1 + 1 / count) ** 0.5
    assert fractile_factor(count) == pytest.approx(exact, abs=2e-4)
    assert fractile_factor(count) == pytest.approx(printed, abs=0.005)


@pytest.mark.parametrize("worse", [1, -1])
def test_one_new_result_in_twenty_is_worse_than_the_characteristic_value(worse):
    draws = np.random.default_rng(1).normal(50, 4, (6000, 11))
    beyond = [worse * (x[-1] - production(x[:-1], worse).characteristic) > 0 for x in draws]
    assert np.mean(beyond) == pytest.approx(0.05, abs=0.008)


@pytest.mark.parametrize("count", [10, 14, 25, 60, 400])
def test_a_steady_mix_is_said_to_drift_once_in_a_hundred(count):
    draws, dates = np.random.default_rng(count).lognormal(1.5, 0.3, (4000, count)), days(count)
    assert 0.005 < np.mean([drift_of(x, dates) is not None for x in draws]) < 0.015


def test_equal_results_raise_no_alarm():
    assert drift_of(np.full(20, 4.0), days(20)) is None
    assert drift_of(np.append(np.full(19, 4.0), 4.1), days(20)) is None


@pytest.mark.parametrize(("first", "step"), [(30, 2), (30, -2), (54, 3)])
def test_a_step_is_found_and_dated(first, step):
    draws = np.random.default_rng(2).normal(0, 1, (200, 60)) + step * (np.arange(60) >= first)
    drifts = [drift for x in draws if (drift := drift_of(x, days(60)))]
    assert len(drifts) > 180
    assert {drift.direction for drift in drifts} == {"rising" if step > 0 else "falling"}
    assert np.mean([abs(drift.since - days(60)[first]).astype(int) <= 3 for drift in drifts]) > 0.9


def test_leaving_one_out_agrees_with_doing_so():
    draw, seen = np.random.default_rng(3), set()
    for values in draw.normal(4.2, 0.45, (200, 12)):
        rests = [production(np.delete(values, i)) for i in np.flatnonzero(values <= 5)]
        expected = any(rest.conforms(5) for rest in rests)
        assert production(values).conforms_but_for_one(5) == expected
        seen.add(expected)
    assert seen == {True, False}
