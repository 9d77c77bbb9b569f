import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb.reading import read_table
from mixlife.kb.treatments import Treatment, application_in, category_of, stored_treatment

# fmt: off
SPELLINGS = {
    Treatment.CONTROL: "not treated|Non-treated|UNTREATED|un treated|nontreated|No treatment|none"
    "|without treatment|w/o treatment|Control (untreated)|untreated control|Ctrl.|Control 2|REF"
    "|reference specimens|uncoated|no coating|non-MICP|as cast|nil|–|0|unbehandelt|Kontrolle"
    "|ohne Behandlung|nicht behandelt|Referenzprobe|Témoin|non traité|sans traitement|sin tratar"
    "|no tratado|sem tratamento|não tratado|non trattato|onbehandeld|obehandlad|未处理|对照组",
    Treatment.MEDIUM: "medium|Nutrient only|nutrients alone|Nutrient solution|growth medium spray"
    "|urea + CaCl2 only|Medium control|broth without bacteria|cell-free medium|abiotic control"
    "|sterile medium|Nährlösung|nur Nährmedium|milieu seul|solo nutrientes|bacterial medium only",
    Treatment.MICP: "micp|Bacteria spray x3|bacterial immersion|MICP-2|B. subtilis 10^7|biocement"
    "|Sporosarcina pasteurii|bacteria + nutrients|bacteria in medium|with bacteria|Bakterien"
    "|bactéries|microbial|bio-treated|spores|微生物",
    Treatment.OTHER: "Silane|epoxy coating|silane, medium dose|antibacterial paint|dead bacteria"
    "|UV-treated cells|UV irradiated bacteria|non-viable spores"
    "|EICP|bacteria + silane|bio-based wax|yes|other: water|Other: reference coating",
    None: "water|Water only|distilled water spray|sham|standard|C|no bacteria|Without bacteria"
    "|MICP-free"
    "|control (no bacteria)|control + silane|reference coating|negative control|bacterial control"
    "|no silane|bacterial medium|bacteria 0 %",
}
# fmt: on


@pytest.mark.parametrize(
    ("text", "category"),
    [(text, category) for category, texts in SPELLINGS.items() for text in texts.split("|")],
)
def test_categories(text, category):
    assert category_of(text) is category
    if category:
        assert category_of(stored_treatment(text)) is category
        assert (stored_treatment(text) is None) == (category is Treatment.CONTROL)


def test_the_stored_text_is_that_of_the_first_release():
    texts = ["Bacteria", "Treated", "Medium only", "Bacteria spray x3", "Nutrient only"]
    assert list(map(stored_treatment, texts)) == ["micp", "micp", "medium", *texts[3:]]


def test_a_name_may_say_how_it_was_applied():
    names = ["Bacteria spray x3", "spores mixed in", "MICP", "bacteria mix, sprayed"]
    assert list(map(application_in, names)) == ["surface", "mixed-in", None, None]


def table(*treatments):
    rows = [{"treatment": text, "dnssm": 10.0 + at} for at, text in enumerate(treatments)]
    return pd.DataFrame(rows).assign(trial="T", age_days=28)


def test_a_word_that_could_be_a_control_is_asked_about():
    reading = read_table(table("Témoin", "water only", "other: water"))
    (problem,) = reading.problems
    assert "'water only' could be a control" in problem.message and "other: " in problem.fix
    assert reading.measurements["treatment"].isna().tolist() == [True, False]


def test_queries_select_by_category(db):
    kb.add(table("control", "Bacteria spray", "MICP", "Nutrient only", "Silane"), source_key="Lab")
    counts = {"micp": 2, "medium": 1, "other": 1, "silane": 1, "bacteria spray": 1, "any": 4}
    for name, count in (counts | {"none": 1, "control": 1, "Untreated": 1}).items():
        assert len(kb.query(source="Lab", treatment=name)) == count, name


def test_a_control_that_was_stored_under_its_word_is_a_control_and_is_held(db, monkeypatch):
    results = table("unbehandelt", "unbehandelt", "MICP").assign(dnssm=[10, 10, 7])
    with monkeypatch.context() as patch:  # the first release did not know this word
        patch.setattr("mixlife.kb.reading.columns.stored_treatment", lambda text: text)
        kb.add(results.replace("MICP", "micp"), source_key="Lab")
    kb.add(results, source_key="Lab")
    assert kb.query(source="Lab")["treatment"].tolist() == ["unbehandelt"] * 2 + ["micp"]
    assert len(kb.query(source="Lab", treatment="control")) == 2
