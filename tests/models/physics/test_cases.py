import pandas as pd
import pytest

pytest.importorskip("numba")

from mixlife.kb import MixlifeError
from mixlife.models.physics import read_specimens


def test_a_table_gives_a_specimen_for_each_row():
    found = read_specimens(pd.DataFrame({"w_b": [0.4, 0.5], "metakaolin_pct": [0, 20]}))
    assert [(one.w_b, one.metakaolin_pct) for one in found] == [(0.4, 0), (0.5, 20)]


def test_a_binder_that_is_not_covered_is_refused_by_name():
    with pytest.raises(MixlifeError, match="slag"):
        read_specimens(pd.DataFrame({"w_b": [0.4], "slag_pct": [50]}))
