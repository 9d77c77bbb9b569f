import numpy as np
import pandas as pd
import pytest
from scipy.linalg import solve_banded

from mixlife.kb.vocabulary import BINDERS
from mixlife.models.life import Project, life365_diffusion
from mixlife.models.life.life365 import life365_life


def mix(w_b, **shares):
    row = {f"{name}_pct": shares.get(name, 0) for name in BINDERS}
    row |= {"cement_pct": 100 - sum(shares.values()), "w_b": w_b, "cement_type": None}
    return pd.DataFrame([row])


def test_two_results_saved_by_life365_itself():
    d28, m = life365_diffusion([0.31, 0.36], [16, 15], 0, [6, 0])
    assert d28 == pytest.approx([1.79493, 6.36796], abs=5e-6)
    assert m == pytest.approx([0.33, 0.32], abs=0.005)


def test_the_exponent_stops_at_its_limit():
    assert life365_diffusion(0.4, 40, 50)[1] == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("zone", "surface", "build_up"), [("XS3", 0.8, 1e-9), ("XS1", 0.6, 15), ("XD3", 0.8, 8)]
)
def test_initiation_against_finite_differences(zone, surface, build_up):
    found = life365_life(Project(zone, 60, 100, 10, 3), mix(0.4, fly_ash=30))
    rate = 10 ** (-0.06 + 2.4 * 0.4) * 31.536 * np.exp(35000 / 8.314 * (1 / 293 - 1 / 283))
    content, year, step = np.zeros(300), 0.0, 0.02  # nodes 1 mm apart, from 1 mm
    while content[59] < 0.05:
        year += step
        age = min(year - step / 2 + 28 / 365, 25)
        r = rate * (28 / 365 / age) ** 0.44 * step
        content[0] += r * surface * min(year / build_up, 1)
        content = solve_banded((1, 1), np.outer([-r, 1 + 2 * r, -r], np.ones(300)), content)
    assert found.initiation_years == pytest.approx(year, rel=0.01)
    assert found.repair_years == pytest.approx(found.initiation_years + 6)
    assert found.in_range


def test_says_when_it_does_not_cover_a_mix():
    assert not life365_life(Project("XS3", 60, 100, 10, 3), mix(0.4, metakaolin=10)).in_range
