import math

import pytest

from mixlife.kb.scales import scale, scale_of


def test_a_value_on_a_limit_takes_the_lower_band():
    found = scale("dnssm").classify([2.5, 2.51, 5, 10, 15, 15.1, math.nan])
    expected = ["extremely high", "very high", "very high", "high", "moderate", "low", None]
    assert found.tolist() == expected
    assert scale("charge_passed").classify([1000, 4001]).tolist() == ["very low", "high"]
    assert scale_of("strength") is None


def test_borderline_names_the_class_across_the_limit():
    found = scale("dnssm").borderline([10.4, 9.4, 7, 7, math.nan], [0, 0, 0, 2.5, 0])
    assert found.tolist() == ["high", "moderate", None, "very high", None]


def test_the_chance_of_a_class_is_the_lognormals():
    # Between 5 and 10, the median 7.07 is ln(2)/2 from each limit: here, one sd.
    found = scale("dnssm").chance([50**0.5, 15], [math.log(2) / 2, 1e-3])
    assert found == pytest.approx([0.6827, 0.5], abs=1e-4)
