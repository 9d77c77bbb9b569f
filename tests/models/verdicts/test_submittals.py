"""Six made-up supplier mixes for a 100-year pier, from the workbook to the verdicts."""

import pytest

from mixlife.models.life import Project
from mixlife.models.screening import screen


@pytest.fixture(
    scope="module",
    params=[Project("XS3", 75, 100, 10, 3), Project("XS3/XC4", 75, 100, 10, 3, strength="C40/50")],
)
def mixes(request, samples):
    path = samples / "01_supplier_submittals.xlsx"
    return screen(path, project=request.param).mixes.set_index("mix")


def test_verdicts_and_reliability(mixes):
    assert mixes["verdict"][list("ABCEF")].tolist() == [
        *("fails", "fails", "meets", "fails", "cannot tell")
    ]
    assert mixes["verdict"]["D"] in ("cannot tell", "promising")
    assert mixes["beta"][list("ABC")].tolist() == pytest.approx([-0.55, 1.22, 1.97], abs=0.01)
    assert mixes["rank"]["C"] == 1


def test_each_row_says_what_decides(mixes):
    assert "79 mm of cover" in mixes["reason"]["B"]
    assert "cement 339.6 kg/m³ by k-value" in mixes["notes"]["C"]
    assert "Cube mean" in mixes["notes"]["C"]
    assert "0.497 by k-value" in mixes["reason"]["E"]
    assert "declared 0.40" in mixes["notes"]["E"]
    assert "no rule for calcined clay" in mixes["reason"]["F"]
