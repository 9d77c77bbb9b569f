"""Adding records and their sources. Every value, paper and DOI here is made up."""

from hashlib import blake2b

import bibtexparser
import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb import MixlifeError
from mixlife.kb.editing.keys import content_keys

pytestmark = pytest.mark.usefixtures("db")

ROWS = pd.DataFrame(
    {"mix": ["A", "B"], "w_b": [0.41, 0.52], "age_days": 28, "dnssm": [7.77, 12.31]}
)


@pytest.fixture
def thesis(samples):
    return [
        samples / name for name in ("02_phd_mixes.csv", "03_phd_results.csv", "05_phd_refs.bib")
    ]


def mine():
    return kb.query(where="bundled=no")


def test_a_file_with_problems_goes_in_whole_or_not_at_all(db, thesis):
    before = db.read_bytes()
    with pytest.raises(MixlifeError, match=r"(?s)Nothing was stored.*S65SF5.*19\.6"):
        kb.add(thesis)
    trial = kb.add(thesis, dry_run=True)
    assert (trial.batch, len(trial.records), trial.sources) == (None, 27, 4)
    assert db.read_bytes() == before


def test_the_good_rows_go_in_once_with_their_trail(thesis):
    assert kb.add(thesis, skip_invalid=True).batch == 1
    again = kb.add(thesis, skip_invalid=True)
    assert (again.batch, len(again.records), again.held) == (None, 0, 27)

    records = mine()
    assert len(records) == 27 and set(records["flags"]) == {""}
    assert records.query("mix == 'REF'")["mix_key"].nunique() == 2
    assert (records["study"] == records["source"]).all()
    assert records[["method", "unit", "place", "reported_value"]].map(bool).all().all()
    first = records.query("mix == 'FA25' and property == 'dnssm' and age_days == 28").iloc[0]
    assert first[["value", "sd", "n", "method", "cement_kg_m3"]].tolist() == [
        14.8,
        1.6,
        3,
        "NT Build 492",
        285,
    ]
    assert first["place"] == "03_phd_results.csv, row 4, column C"


def test_a_bound_is_stored_and_not_trained_on(samples):
    kb.add(samples / "09_carbonation.csv", skip_invalid=True)
    stored = kb.query(source="09_carbonation")
    assert stored["qualifier"].value_counts().to_dict() == {"=": 6, "<": 1}
    assert len(kb.training_records("carbonation_depth", source="09_carbonation")) == 6


def test_the_order_and_the_file_do_not_matter(tmp_path):
    rows = pd.concat([ROWS, ROWS.assign(age_days=90, dnssm=[4.4, 8.8])]).drop(columns="mix")
    assert kb.add(rows, source_key="Lab").mixes == 2
    rows[::-1].to_csv(tmp_path / "other.csv", index=False)
    assert kb.add(tmp_path / "other.csv", source_key="LAB").held == 4


def test_keys_never_change():
    """Users' databases hold these keys; a new recipe would add their files a second time."""
    frame = pd.DataFrame({"w_b": [0.4, 0.40000001], "mix": "A", "sd": float("nan")})
    hashes = [blake2b(text, digest_size=8).hexdigest() for text in (b"mix=A", b"w_b=0.4")]
    expected = f"r{sum(int(text, 16) for text in hashes) % 2**64:016x}"
    assert content_keys("r", frame, list(frame)).tolist() == [expected] * 2


def test_a_repeated_row_is_kept_and_flagged_but_a_trial_may_repeat():
    twice = pd.concat([ROWS[:1]] * 2)
    records = kb.add(twice, source_key="Lab").records
    assert records["flags"].tolist() == ["", f"duplicate: repeats {records['key'][0]}"]
    assert kb.add(twice.assign(trial="T1"), source_key="Lab").records["flags"].tolist() == ["", ""]


def test_later_results_join_the_mix_of_that_name():
    kb.add(ROWS, source_key="Lab")
    later = kb.add(pd.DataFrame({"mix": ["B"], "age_days": 90, "dnssm": 8.1}), source_key="Lab")
    assert later.mixes == 0 and mine()["w_b"].tolist() == [0.41, 0.52, 0.52]
    kb.undo(1)
    assert mine()[["mix", "w_b", "value"]].to_numpy().tolist() == [["B", 0.52, 8.1]]
    kb.undo()
    assert kb.mixes("Lab").empty and kb.sources()["bundled"].all()


def test_an_edited_copy_is_pointed_out(caplog):
    kb.add(ROWS, source_key="Lab")
    kb.add(ROWS.assign(w_b=[0.42, 0.52], dnssm=[7.77, 13.21]), source_key="Lab")
    assert "another composition (first: A of Lab)" in caplog.text
    assert "1 of the results is held with another value" in caplog.text


def test_the_fingerprint_follows_one_propertys_records():
    before = {name: kb.fingerprint(name) for name in ("dnssm", "strength")}
    kb.add(ROWS, source_key="Lab")
    added = kb.fingerprint("dnssm")
    assert added != before["dnssm"] and kb.fingerprint("strength") == before["strength"]
    kb.undo()
    assert kb.fingerprint("dnssm") == before["dnssm"]
    kb.add(ROWS.assign(dnssm=5.5), source_key="Lab")
    assert kb.fingerprint("dnssm") not in (added, before["dnssm"])


def test_a_compilation_is_credited_and_may_have_no_studies():
    kb.add(
        ROWS.assign(source=["P1", "P2"]),
        source_key="Set",
        reference={"title": "A set"},
        collection="Set",
    )
    kb.add(ROWS.assign(dnssm=3.3), source_key="Pool", collection="Pool", has_study=False)
    assert mine()["has_study"].tolist() == [True, True, False, False]
    entries = bibtexparser.parse_string(kb.cite(kb.query(source="P2"))).entries
    assert [entry.key for entry in entries] == ["P2", "Set"]


def test_bibtex_entries_with_one_doi_are_one_source(samples, caplog):
    assert kb.add(samples / "05_phd_refs.bib").sources == 3
    assert "madeup2021a is already held as Madeup2021" in caplog.text
    kb.add(ROWS, source_key="madeup2021a")
    assert set(kb.query(source="madeup2021a")["source"]) == {"Madeup2021"}
    held = kb.sources().set_index("source")
    assert held.loc["Fictif2019", "citation"] == "Fictif (2019). Bétons imaginaires. Proc. Nowhere"
    assert held.loc["Madeup2021", "doi"] == "10.0000/fake.2021.001"
    (entry,) = bibtexparser.parse_string(kb.cite(mine())).entries
    assert (entry["author"], entry["pages"]) == (r"Madeup, Ann and M{\"u}ller-Test, Bo", "1--9")


def test_a_citation_can_follow_its_records_and_be_undone(samples):
    kb.add(ROWS, source_key="fictif2019")
    assert kb.add(samples / "05_phd_refs.bib").amended == 1
    assert "imaginaires" in kb.cite(mine())
    kb.undo()
    assert "no citation given" in kb.cite(mine())


def test_a_paper_that_is_bundled_is_pointed_out(caplog):
    kb.add(ROWS, source_key="Mine", reference={"doi": "https://doi.org/10.3390/MA13051166"})
    title = kb.sources().set_index("source").loc["rcm-ma2017", "title"]
    kb.add(ROWS.assign(dnssm=3.3), source_key="Ma17", reference={"title": title.upper()})
    assert mine()["study"].tolist() == ["bulk-02"] * 2 + ["rcm-ma2017"] * 2
    assert "already held as bulk-04" in caplog.text and "already held as rcm-ma2017" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "need a source"),
        ({"source_key": "Li2024", "reference": {"doi": "10.0000/other"}}, "taken by another paper"),
        ({"source_key": "Lab", "reference": {"doi": "see the paper"}}, "is not one"),
    ],
)
def test_a_doubtful_source_is_refused(arguments, message):
    with pytest.raises(MixlifeError, match=message):
        kb.add(ROWS, **arguments)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("no entries", "no BibTeX entry"),
        ("@misc{a, title={x}}\n@misc{a, title={y}}", "line 2: the key a is used twice"),
        ("@misc{a, title={x}\n@misc{b, title={y}}", "line 1: this entry cannot be read"),
    ],
)
def test_broken_bibtex_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "refs.bib").write_text(text)
    with pytest.raises(MixlifeError, match=message):
        kb.add(tmp_path / "refs.bib")


def test_users_text_stays_text_in_bibtex():
    kb.add(ROWS, source_key="My lab, {2}", reference={"title": r"50% } @misc{x, \input{y}"})
    library = bibtexparser.parse_string(kb.cite(mine()))
    assert len(library.entries) == 1 and not library.failed_blocks
    assert r"\input" not in library.entries[0]["title"]


def test_a_users_entry_is_cited_as_latex_needs_it_and_can_be_added_again(tmp_path):
    refs = tmp_path / "refs.bib"
    refs.write_text(
        r"@article{a&b, title={50% slag & 5\% fume, #2}, URL={https://example.org/a%20b&c},"
        r" note={See \url{https://example.org/#x} & more}}"
    )
    kb.add(refs)
    cited = kb.cite("a&b")
    assert cited.splitlines()[:4] == [
        "@article{a&b,",
        r"  title = {50\% slag \& 5\% fume, \#2},",
        "  URL = {https://example.org/a%20b&c},",
        r"  note = {See \url{https://example.org/#x} \& more},",
    ]
    refs.write_text(cited)
    kb.add(refs)
    assert kb.cite("a&b") == cited


def test_mixes_and_results_may_come_on_different_days(thesis):
    mixes, results, _ = thesis
    kb.add(mixes, skip_invalid=True)
    with pytest.raises(MixlifeError, match="write 19"):
        kb.add(results)
    later = kb.add(results, skip_invalid=True)
    assert (len(later.records), later.mixes) == (27, 0)
    assert [problem.mix for problem in later.problems] == ["L2", "S65-SF5", "L3", "L4"]
    assert "Did you mean S65SF5" in str(later.problems[1])
    assert kb.add([mixes, results], skip_invalid=True).batch is None


def test_results_that_no_model_could_use_are_pointed_out(caplog):
    kb.add(ROWS[["mix", "dnssm"]], source_key="Lab")
    assert "2 of the results have no composition" in caplog.text and "no age" in caplog.text


def test_a_renamed_file_without_a_source_adds_nothing(tmp_path):
    for name in ("a.csv", "a copy.csv"):
        ROWS.to_csv(tmp_path / name, index=False)
        kb.add(tmp_path / name)
    assert mine()["source"].tolist() == ["a", "a"]


def test_a_source_can_join_the_study_of_another():
    kb.add(ROWS, source_key="Article", reference={"study": "bulk-04"})
    assert set(mine()["study"]) == {"bulk-02"}
