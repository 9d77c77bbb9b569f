import math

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
