import numpy as np
import pandas as pd
import pytest

from mixlife.kb.training import FILTERS, outliers


def dropped(method, **columns):
    mask, reasons = outliers(pd.DataFrame(columns, dtype=float), list(columns), method)
    assert list(mask) == [bool(reason) for reason in reasons]
    return {int(row): reasons[row] for row in np.flatnonzero(mask)}


def test_plausible_range_names_the_value_and_the_range():
    assert dropped("plausible", dnssm=[5, 60, 61], w_b=[0.4, np.nan, 0.4]) == {
        2: "dnssm 61 is outside the plausible range, 0.1 to 60"
    }


def test_quartile_fences():
    values = [1, 2, 3, 4, 5, 6, 7, 13, 13.1]  # quartiles 3 and 7
    assert dropped("iqr", x=values) == {8: "x 13.1 is outside the quartile fences, -3 to 13"}


def test_robust_z():
    values = [9, 9, 10, 10, 10, 11, 11, 15.1, 4.7]  # median 10, MAD 1: limits 10 ± 5.19
    assert list(dropped("robust-z", x=values)) == [8]


@pytest.mark.parametrize("method", ["iqr", "robust-z"])
def test_a_rare_addition_or_a_second_age_is_no_outlier(method):
    assert not dropped(method, slag_pct=[0] * 17 + [40, 50, 60], age_days=[28] * 19 + [90])


def test_isolation_forest_finds_an_unusual_pair_of_values():
    x = np.linspace(0, 1, 60)
    found = dropped("isolation-forest", a=[*x, 0, 0.5], b=[*x, 1, np.nan])
    assert 60 in found
    assert len(found) <= 4


def test_paper_2s_bounds():
    found = dropped(
        "paper2", dnssm=[50, 51, 5], silica_fume_kg_m3=[40, 0, 41], strength=[67, 1, 68]
    )
    assert list(found) == [1, 2]
    assert "silica_fume_kg_m3 41" in found[2]
    assert "strength 68" in found[2]


@pytest.mark.parametrize("method", FILTERS)
def test_gaps_are_never_outliers(method):
    assert not dropped(method, w_b=[np.nan] * 5, dnssm=[5, 5, np.nan, 5, 5])
