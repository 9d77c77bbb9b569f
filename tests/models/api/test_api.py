"""``import mixlife``. The mixes are made up."""

import importlib.metadata
import re
import subprocess
import sys

import pandas as pd
import pytest

import mixlife
from mixlife.kb.paths import PACKAGE

MIX = {"w_b": 0.4, "slag_pct": 50}


def test_importing_loads_no_library_and_makes_no_file(tmp_path, monkeypatch):
    monkeypatch.setenv("MIXLIFE_DB", str(tmp_path / "db.sqlite"))
    code = (
        "import sys, mixlife\n"
        "assert 'numpy' not in sys.modules\n"
        "mixlife.screen, mixlife.predict, mixlife.query, mixlife.add\n"
        "assert not {'sklearn', 'xgboost', 'scipy', 'sqlalchemy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_everyday_names_are_documented():
    assert mixlife.__version__ == importlib.metadata.version("mixlife")
    for name in set(mixlife.__all__) - {"kb", "models"}:
        assert name in mixlife.__doc__ and getattr(mixlife, name).__doc__


@pytest.mark.parametrize(
    "mixes",
    [
        MIX,
        [MIX],
        pd.Series(MIX),
        {"w_b": [0.4], "slag_pct": 50},
        "w/b=0.4, GGBS=50 %",
        ["w_b=0.4,slag_pct=50"],
    ],
)
def test_every_form_of_a_mix(mixes):
    expected = mixlife.predict("dnssm", pd.DataFrame([MIX]))["value"].tolist()
    assert mixlife.predict("dnssm", mixes)["value"].tolist() == expected
    assert mixlife.screen(mixes).mixes["dnssm"].tolist() == expected
    pier = mixlife.Project("XS3", 75, 100, 10, 3)
    assert [mixlife.chloride_life(pier, mix=mixes).dnssm] == expected
    assert mixlife.add(mixes, source_key="Mine", dry_run=True).mixes == 1


def test_a_requirement_is_a_project_its_file_or_its_arguments(tmp_path):
    (tmp_path / "project.toml").write_text('resistance_class = "high"\nprobability = 0.9')
    routes = [
        {"project": mixlife.Project(resistance_class="high", settings={"probability": 0.9})},
        {
            "project": mixlife.Project(resistance_class="moderate"),
            "resistance_class": "high",
            "probability": 0.9,
        },
        {"resistance_class": "high", "settings": {"probability": 0.9}},
        {"project": tmp_path / "project.toml"},
    ]
    assert all(mixlife.screen(MIX, **route).project == routes[0]["project"] for route in routes)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: mixlife.screen(MIX, exposure="XS3", cover_mm=75), "life_years"),
        (lambda: mixlife.screen(MIX, cover=75), "Did you mean cover_mm"),
        (lambda: mixlife.screen(MIX, temperature_c=10), "resistance_class"),
        (lambda: mixlife.design(), "resistance_class='very high'"),
        (lambda: mixlife.add(MIX), "source_key"),
        (lambda: mixlife.predict("dnssm", {"w_b": 0.4, "FA (kg/m3)": 400}), "mapping={'columns'"),
        (lambda: mixlife.predict("dnssm", 0.4), "A float cannot be read"),
        (lambda: mixlife.predict("dnssm", {"w_b": [0.4], "slag_pct": [1, 2]}), "The dict"),
    ],
)
def test_errors_name_arguments(call, words):
    with pytest.raises(mixlife.MixlifeError, match=re.escape(words)) as error:
        call()
    assert "--" not in str(error.value)


def test_no_message_of_the_library_names_an_option():
    sources = [*PACKAGE.glob("kb/**/*.py"), *PACKAGE.glob("models/**/*.py")]
    naming = [
        path.name
        for path in sources
        if re.search(r"[ '\"]--(?!force-|no-deps)[a-z]", path.read_text("utf-8"))
    ]
    assert naming == []


def test_results_display_briefly_and_text_stays_text():
    found = mixlife.screen(MIX | {"mix": "<b>A</b>"}, resistance_class="high")
    assert "promising" in repr(found) and len(repr(found)) < 600
    assert "&lt;b&gt;A" in found._repr_html_()
