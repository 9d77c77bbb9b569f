"""Made-up surveys, as people write them."""

import pytest

from mixlife import MixlifeError
from mixlife.kb.reading import read_grids
from mixlife.models.life.surveys import CARBONATION, COVER, read_survey, tables_of


@pytest.fixture
def read(tmp_path):
    def read(text, quantity=COVER):
        (path := tmp_path / "survey.csv").write_text(text, encoding="utf-8")
        return read_survey(tables_of(read_grids(path)), quantity)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "Cover (mm)\n38.1\n50.8\n63.5\n",
        "Pier 3 cover survey\ncover_mm\n38.1\n50.8\n63.5\n",
        "Point,Cover\n1,38.1\n2,50.8\n3,63.5\n4,n.r.\n",
        "Stelle;Betondeckung [cm]\nA;3,81\nB;5,08\nC;6,35\n",
        "Point,Nominal cover (in),Measured cover (in)\n1,3,1.5\n2,3,2\n3,3,2.5\n",
        "Line,Cover 1 (mm),Cover 2 (mm),Mean cover (mm)\nA,38.1,63.5,50.8\nB,50.8,,50.8\n",
        "Point,Cover (mm)\n1,38.1\n2,50.8\n3,63.5\nMean,50.8\nSD,12.7\nCount,3\n",
        "Point,Cover (mm)\n1,38.1\n2,50.8\n3,63.5\nMin,38.1\n",
        "Cover survey\nPoint,Reading (mm)\n1,38.1\n2,50.8\n3,63.5\n",
    ],
)
def test_a_cover_survey(read, text):
    assert read(text)["depth_mm"].tolist() == pytest.approx([38.1, 50.8, 63.5])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Point,Cover\n1,2\n2,2.5\n", "has no unit"),
        ("Point,Cover (mm)\n1,45\n2,4O\n", "row 3, column B: '4O'"),
        ("Point,Cover (mm)\n1,45\n2,-3\n", "no depth from 0"),
        ("Core,Depth (mm),Chloride (%)\nA,5,0.3\nA,15,0.2\n", "no readings"),
        ("Point,Cover at 10 years (mm)\n1,45\n2,50\n", "no readings"),
        ("45\n50\n", "no readings"),
    ],
)
def test_a_doubtful_survey_is_refused(read, text, words):
    with pytest.raises(MixlifeError, match=words):
        read(text)


def test_carbonation_depths_with_an_age_above_them_and_a_bound(read):
    text = "Age: 30 years\nZone,Cover (mm),Carbonation depth (mm)\nwall,40,12\n,35,>25\n"
    found = read(text, CARBONATION)[["zone", "age_years", "depth_mm", "bound"]]
    assert found.values.tolist() == [["wall", 30, 12, False], ["wall", 30, 25, True]]
