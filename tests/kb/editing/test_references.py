"""Citations, and when they may change. Every paper and DOI here is made up."""

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb import MixlifeError

pytestmark = pytest.mark.usefixtures("empty")

ROWS = pd.DataFrame({"mix": ["A"], "w_b": 0.41, "age_days": 28, "dnssm": 7.77})
FIRST = {"author": "Madeup, A.", "year": "2019", "title": "On slag", "doi": "10.0000/one"}


def cited():
    return kb.sources().set_index("source").sort_index()


@pytest.mark.parametrize(
    ("suffix", "encoding"), [(".bib", "utf-8"), (".txt", "utf-8-sig"), (".txt", "utf-16")]
)
def test_per_cent_signs_and_ampersands_stay_in_a_citation(cases, tmp_path, suffix, encoding):
    bib = tmp_path / f"refs{suffix}"
    bib.write_text((cases / "adding" / "percent.bib").read_text("utf-8"), encoding)
    kb.add([cases / "adding" / "percent.csv", bib])
    start = "A made-up study of the life of marine concrete structures with 30% "
    assert cited()["title"].tolist() == [f"{start}fly ash", f"{start}slag"]
    assert cited().loc["a5", "journal"] == "Cement & Stone"
    assert kb.query()["study"].tolist() == ["a5", "a6"]


def test_signs_that_are_escaped_read_the_same(tmp_path):
    (tmp_path / "r.bib").write_text(r"@misc{a, title={5\% or 6% of R\&D & {C}o #2 M{\"u}ller}}")
    kb.add(tmp_path / "r.bib")
    assert cited().loc["a", "title"] == "5% or 6% of R&D & Co #2 Müller"


def test_another_paper_under_a_held_key_is_refused_unless_it_is_to_replace_it(run):
    kb.add(ROWS, source_key="Lab", reference=FIRST)
    exported = kb.export()
    other = ("add", "--source", "lab", "--title", "On fly ash")
    refused = run(*other)
    assert refused.exit_code == 1 and len(kb.history()) == 1
    assert all(text in refused.output for text in ("On slag", "On fly ash", "--replace-citation"))
    with pytest.raises(MixlifeError, match="taken by another paper"):
        kb.add(exported.assign(title="On fly ash"))

    assert run(*other, "--replace-citation").exit_code == 0
    assert cited().loc["Lab", ["citation", "doi"]].tolist() == ["On fly ash", None]
    assert kb.add(exported).batch is None
    kb.undo()
    assert cited().loc["Lab", "citation"] == "Madeup (2019). On slag"


def test_the_same_paper_is_completed_and_changed_only_on_request(caplog):
    kb.add(ROWS, source_key="Lab", reference=FIRST)
    later = {"title": "ON SLAG.", "year": "2020", "journal": "Stone"}
    kb.add(source_key="Lab", reference=later)
    assert cited().loc["Lab", "citation"] == "Madeup (2019). On slag. Stone"
    assert "keeps the year" in caplog.text
    kb.add(source_key="Lab", reference={"year": "2020"}, replace_citation=True)
    assert cited().loc["Lab", "citation"] == "Madeup (2020). On slag. Stone"


def test_a_tables_doi_goes_to_its_source_and_replaces_none(cases, caplog):
    kb.add(source_key="LabA.2020", reference=FIRST)
    kb.add(source_key="Thesis", reference={"doi": "10.0000/made-up-c"})
    kb.add(cases / "tables" / "mix-type.csv")
    assert cited()["doi"].tolist()[:3] == ["10.0000/one", "10.0000/made-up-b", "10.0000/made-up-c"]
    assert "LabA.2020 keeps its DOI" in caplog.text
    assert kb.query()["study"].tolist() == ["LabA.2020", "LabB.2021", "Thesis"]
