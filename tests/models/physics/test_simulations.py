import pandas as pd
import pytest

pytest.importorskip("numba")

from mixlife.kb import MixlifeError
from mixlife.models.physics import Specimen, read_specimens, uncertainty
from mixlife.models.physics.simulations import Simulation


def test_a_table_gives_a_specimen_for_each_row():
    found = read_specimens(pd.DataFrame({"w_b": [0.4, 0.5], "metakaolin_pct": [0, 20]}))
    assert [(one.w_b, one.metakaolin_pct) for one in found] == [(0.4, 0), (0.5, 20)]


def test_a_binder_that_is_not_covered_is_refused_by_name():
    with pytest.raises(MixlifeError, match="slag"):
        read_specimens(pd.DataFrame({"w_b": [0.4], "slag_pct": [50]}))


def test_a_blended_cements_limestone_counts():
    mix = {"w_b": [0.4], "cement_type": ["Type IL(10)"], "metakaolin_pct": [20]}
    (found,) = read_specimens(pd.DataFrame(mix))
    assert (found.metakaolin_pct, found.limestone_pct) == pytest.approx((20, 8))


def test_a_refusal_names_python_arguments():
    with pytest.raises(MixlifeError, match=r"^profile_days needs profile"):
        Simulation(Specimen(0.4)).calibrated(profile_days=35)


def test_results_display_in_a_few_lines(examples, tmp_path):
    assert repr(Specimen(0.4, sealed=True)) == "Specimen(w_b=0.4, sealed=True)"
    assert repr(examples["PC"]).endswith("0.4 % of binder reaches 10.2 mm")
    assert len(repr(examples["PC"].paste)) < 300
    study = uncertainty(Specimen(0.4), runs=2, resolution=0.5, jobs=1, file=tmp_path / "runs")
    assert repr(study).startswith("Study of Specimen(w_b=0.4), 2 runs\n")
    assert len(repr(study).splitlines()) == 6
