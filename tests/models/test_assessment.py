"""A mix's own result beside its prediction. All results here are made up."""

import pandas as pd
import pytest

import mixlife

SOUND = {"dnssm": 3.0, "strength": 45.0}


def screened(name, value, age_days, **requirement):
    """Mix X has one result, among twenty sound ones of like mixes from its source."""
    rows = pd.DataFrame({"source": "lab", "mix": ["X", *range(20)], "w_b": 0.4, "slag_pct": 50})
    rows["age_days"], rows[name] = age_days, [value] + [SOUND[name]] * 20
    return mixlife.screen(rows, **requirement).mixes


@pytest.mark.parametrize("dnssm", [9.0, 30.0])
def test_a_poor_late_dnssm_is_not_explained_away(dnssm):
    found = screened("dnssm", dnssm, 91, resistance_class="high")
    assert found["dnssm"][0] >= dnssm - 1e-9
    assert "higher" in found["conflict"][0]
    assert found["verdict"][0] not in ("meets", "promising")
    assert found["dnssm"][1] < 6


def test_a_poor_early_strength_is_not_explained_away():
    found = screened("strength", 12.0, 7)
    assert found["strength"][0] < 30
    assert found["strength"][1] > 45


def test_a_result_that_is_too_good_is_discounted():
    found = screened("dnssm", 0.3, 91)
    assert found["dnssm"][0] == pytest.approx(found["dnssm"][1], rel=0.05)
