import io
import json
import pickle
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb.messages import listening
from mixlife.kb.reading import checked, read_mixes
from mixlife.models.estimators.catalogue import CATALOGUE
from mixlife.models.estimators.fitting import fit_pipeline
from mixlife.models.estimators.settings import Settings
from mixlife.models.saved import files, list_models, load_model, model_card, remove_model, train
from mixlife.models.saved.cards import library_versions

MIX = "w_b=0.4,slag_pct=30,cement_type=P·O 42.5"
FEW = {"where": "w_b>0.48", "jobs": 1}


def predicted(model, *mixes):
    reading = read_mixes(mixes)
    return model.predict(reading.rows, reading.measurements)


def rewrite(path, **parts):
    with zipfile.ZipFile(path) as archive:
        held = {name: archive.read(name) for name in archive.namelist()}
    changes = parts.pop("card", {})
    held["card.json"] = json.dumps(json.loads(held["card.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (held | parts).items():
            archive.writestr(name, data)


@pytest.fixture(scope="module")
def records():
    some = kb.training_records("dnssm")[:60]
    return some.assign(cement_type=some["cement_type"].mask(some.index % 5 == 0))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    db = tmp_path_factory.mktemp("trained") / "mixlife.sqlite"
    return train("dnssm", "ridge", name="mine", db=db), files.saved_folder(db)


@pytest.fixture
def ridge(db, trained):
    model, folder = trained
    shutil.copytree(folder, files.saved_folder())
    return model


@pytest.mark.parametrize(
    "settings",
    [
        *(Settings(name, smote=False) for name in list(CATALOGUE)[1:]),
        Settings("ridge", impute="knn", features=True, scale="min-max"),
        Settings("ridge", impute="neural"),
        Settings("ridge", impute="paper1", scale="none"),
    ],
    ids=lambda settings: settings.model,
)
def test_every_model_survives_the_list_of_trusted_types(settings, records):
    entry = CATALOGUE[settings.model]
    if not entry.installed:
        pytest.skip(f"{entry.name} is not installed")
    small = {f"{m}.n_estimators": 3 for m in settings.members if m.startswith("forest")}
    pipeline = fit_pipeline(
        "dnssm", Settings(**vars(settings) | {"params": small, "inner_folds": 2}), records
    )
    again = files.pipeline_from(files.pipeline_bytes(pipeline))
    matrix = pipeline.matrix(records)
    np.testing.assert_array_equal(again.values(matrix), pipeline.values(matrix))


def test_a_new_process_predicts_the_same_numbers(db):
    names = ["default", "xgboost"]
    here = [predicted(train("dnssm", name, **FEW), MIX) for name in names]
    script = (
        "from mixlife.models.predict import predict; import pandas as pd\n"
        "mix = pd.DataFrame([{'w_b': 0.4, 'slag_pct': 30, 'cement_type': 'P\\xb7O 42.5'}])\n"
        f"for name in {names}:\n"
        "    result = predict('dnssm', mix, model='dnssm-' + name)\n"
        "    print(result[['value', 'low', 'high']].to_numpy(float)[0].tolist())"
    )
    done = subprocess.run([sys.executable, "-c", script], text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "refitted" not in done.stderr
    there = [json.loads(line) for line in done.stdout.splitlines()]
    assert there == [result.loc[0, ["value", "low", "high"]].tolist() for result in here]


def test_the_card_says_what_the_model_rests_on(db):
    train("dnssm", "ridge", name="mine", tune="genetic", budget=3, impute="knn", **FEW)
    card, records = model_card("MINE"), kb.training_records("dnssm", where=FEW["where"])
    assert (card["records"], card["query"]["where"]) == (len(records), [FEW["where"]])
    assert (card["settings"]["impute"], list(card["tuned"])) == ("knn", ["ridge.alpha"])
    assert card["scores"][0]["split"] == "study"
    assert card["versions"]["numpy"] == np.__version__
    assert {c["source"] for c in card["citations"]} == {*records["source"], "yang2025"}
    assert list(load_model("mine").table["key"]) == list(records["key"])


def test_a_model_displays_as_its_name_and_scores(ridge):
    assert repr(ridge) == "<SavedModel mine: dnssm by the ridge model, from 905 records>"
    html = replace(ridge, card=ridge.card | {"name": "<b>"})._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<th>rmse</th>" in html


def test_other_library_versions_refit_from_the_stored_records(db):
    before = predicted(train("dnssm", "kelm", name="old", tune="firefly", budget=3, **FEW), MIX)
    kb.exclude(load_model("old").table["key"][0], "a test")
    rewrite(files.model_path("old"), card={"versions": {"scikit-learn": "0.1"}}, fit=b"unreadable")
    notices = []
    with listening(notices.append):
        after = predicted(load_model("old"), MIX)
    assert "scikit-learn 0.1 →" in notices[0]
    assert "refitted" in notices[0]
    pd.testing.assert_frame_equal(before, after)


def test_a_library_that_shadows_another_copy_counts(ridge, tmp_path, monkeypatch):
    (info := tmp_path / "scikit_learn-0.2.dist-info").mkdir()
    (info / "METADATA").write_text("Name: scikit-learn\nVersion: 0.2\n")
    monkeypatch.syspath_prepend(tmp_path)
    notices = []
    with listening(notices.append):
        load_model("mine")
    assert "→ 0.2" in notices[0]


def test_a_file_of_the_first_format_still_opens(db):
    files.saved_folder().mkdir(parents=True)
    shutil.copy(Path(__file__).with_name("format1.zip"), files.saved_folder())
    model = load_model("format1")
    np.testing.assert_allclose(model.sample_answers(), model.card["sample_answers"], rtol=0.05)
    assert model_card("format1")["records"] == len(model.table)


@pytest.mark.parametrize("name", ["format1-kelm", "format1-default", "format1-inverse-mse"])
def test_a_fit_saved_by_the_first_release_opens_whole(db, name):
    files.saved_folder().mkdir(parents=True)
    shutil.copy(Path(__file__).with_name(f"{name}.zip"), files.saved_folder())
    card = model_card(name)
    now = library_versions(card["model"]) | {"mixlife": card["versions"]["mixlife"]}
    rewrite(files.model_path(name), card={"versions": card["versions"] | {"mixlife": "0.0.1"}})
    notices = []
    with listening(notices.append):
        answers = load_model(name).sample_answers()
    # Under other libraries, any model is refitted. xgboost-cpu is no other library than xgboost.
    whole = str(now).replace("-cpu", "") == str(card["versions"]).replace("-cpu", "")
    assert (notices == []) == whole
    answers, then = np.array(answers), np.array(card["sample_answers"])
    withheld = answers[:, 3] < 0  # a mix outside the data has no class
    assert (withheld != (then[:, 3] < 0)).sum() <= 1
    then[withheld, 3] = -1
    np.testing.assert_allclose(answers, then, rtol=1e-9 if whole else 0.2)


def test_a_fit_that_no_longer_gives_its_stored_answers_is_refitted(ridge):
    before = predicted(ridge, MIX)
    changed = load_model("mine").fitted
    changed.members["ridge"].estimator.coef_ *= 2
    rewrite(files.model_path("mine"), fit=files.pipeline_bytes(changed))
    notices = []
    with listening(notices.append):
        pd.testing.assert_frame_equal(predicted(load_model("mine"), MIX), before)
    assert "another build" in notices[0]


def test_listing_shows_a_model_that_is_behind_its_records(ridge):
    train("dnssm", "ridge", name="other", **FEW)
    assert list(list_models()["status"]) == ["current", "current"]
    kb.add(pd.DataFrame({"w_b": [0.4], "age_days": 28, "dnssm": 6.5}), source_key="made-up")
    assert list_models()[["status", "changes"]].to_numpy().tolist() == [
        ["behind", "1 new"],
        ["current", ""],
    ]
    kb.undo()
    assert model_card("mine")["status"] == "current"


def nested_bomb():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("schema.json", bytes(20_000_000))
    return data.getvalue()


def flip(path):
    data = bytearray(path.read_bytes())
    data[-2000] ^= 0xFF
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: p.write_bytes(p.read_bytes()[:-100]), "damaged"),
        (flip, "damaged"),
        (lambda p: p.write_bytes(pickle.dumps({"a": 1})), "not a mixlife model"),
        (lambda p: zipfile.ZipFile(p, "w").close(), "not a mixlife model"),
        (lambda p: rewrite(p, card={"format": "other"}), "not a mixlife model"),
        (lambda p: rewrite(p, card={"scores": None}), "faulty card"),
        (lambda p: rewrite(p, card={"version": 99}), "newer mixlife"),
        (lambda p: rewrite(p, card={"data_hash": "0"}), "do not match"),
        (lambda p: rewrite(p, fit=pickle.dumps([1])), "damaged"),
        (lambda p: rewrite(p, fit=files.pipeline_bytes([1])), "does not match"),
        (lambda p: rewrite(p, fit=files.pipeline_bytes(Fraction(1, 2))), "Untrusted.*Fraction"),
        (lambda p: rewrite(p, fit=nested_bomb()), "unpacks to more"),
    ],
)
def test_a_corrupt_or_foreign_file_is_refused(ridge, spoil, message, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10_000_000)
    spoil(files.model_path("mine"))
    with pytest.raises(kb.MixlifeError, match=message):
        load_model("mine")


def test_an_unreadable_model_is_listed_and_can_be_removed(ridge):
    files.model_path("broken").write_text("not a model")
    assert list(list_models()["status"]) == ["unreadable", "current"]
    remove_model("broken")
    assert list(list_models()["name"]) == ["mine"]


@pytest.mark.parametrize("name", ["../up", "a/b", "a\\b", ".hidden", "", "x" * 65, "Default"])
def test_names_are_not_paths(name):
    with pytest.raises(kb.MixlifeError, match="name"):
        train("dnssm", "ridge", name=name)


def test_a_model_is_replaced_only_on_request_and_serves_only_its_property(ridge):
    with pytest.raises(kb.MixlifeError, match="already saved"):
        train("dnssm", "lasso", name="Mine")
    train("dnssm", "lasso", name="Mine", replace=True)
    assert list(list_models()["model"]) == ["lasso"]
    with pytest.raises(kb.MixlifeError, match="predicts dnssm, not strength"):
        load_model("mine", property="strength")
    with pytest.raises(kb.MixlifeError, match="Saved: mine"):
        load_model("yours")


def test_a_mix_unlike_the_records_gets_no_confident_number(ridge):
    doubted = {
        f"{MIX},silica_fume_pct=8": "silica fume trained on: only 2",
        f"{MIX},age_days=90": "age trained on: only 28 d",
        f"{MIX},material=mortar": "records with mortar trained on: only",
        f"{MIX},temperature_c=5": "temperature of the records taken as 15 to 30",
        f"{MIX},air_pct=12": "air of the records taken as",
        f"{MIX},material=paste": "not trained on paste",
        "w_b=0.95,cement_type=P·O 42.5": "w/b trained on: 0.",
        "w_b=0.4,cement_type=calcium aluminate": "not recognised",
    }
    result = predicted(ridge, MIX, *doubted)
    usual, others = result.iloc[0], result[1:]
    assert (usual["outside"], usual["reasons"], usual["age_days"]) == (False, "", 28)
    assert usual["low"] < usual["value"] < usual["high"]
    assert 0.3 < usual["class_chance"] < 0.8
    assert usual["support"] > 20
    assert result["support"][list(doubted).index("w_b=0.95,cement_type=P·O 42.5") + 1] == 0
    assert others["outside"].all()
    assert others["class"].isna().all()
    assert (others["basis"] == "outside the data").all()
    assert (others["high"] / others["low"] > 3 * usual["high"] / usual["low"]).all()
    for reasons, expected in zip(others["reasons"], doubted.values(), strict=True):
        assert expected in reasons


def assumed_sd(wide, narrow):
    return np.sqrt(wide["ln_sd"] ** 2 - narrow["ln_sd"] ** 2)


def test_a_cement_of_another_region_or_none_widens_the_range(ridge):
    result = predicted(ridge, MIX, "w_b=0.4,slag_pct=30", "w_b=0.4,cement_type=CEM I 42.5N")
    assert not result["outside"].any()
    np.testing.assert_allclose(assumed_sd(result[1:], result.iloc[0]), 0.3)
    assert result["reasons"][1:].str.contains("Chinese types").all()


def test_one_laboratorys_model_is_sure_only_of_that_laboratory(db):
    w_b = np.linspace(0.35, 0.55, 20)
    made_up = pd.DataFrame({"w_b": w_b, "dnssm": 30 * w_b + np.resize([0.2, -0.3, 0.1], 20)})
    kb.add(made_up.assign(age_days=28), source_key="made-up")
    model = train("dnssm", "ridge", source="made-up")
    own, other = (predicted(model, mix).iloc[0] for mix in ("w_b=0.42,source=made-up", "w_b=0.42"))
    assert own["value"] == other["value"] == pytest.approx(12.6, rel=0.03)
    assert own["ln_sd"] < 0.05
    assert assumed_sd(other, own) == pytest.approx(0.3)
    assert own["class_chance"] > 0.9 > 0.7 > other["class_chance"]
    assert (own["reasons"], "source is new" in other["reasons"]) == ("", True)


def test_a_copy_under_any_file_name_opens_and_can_be_removed(ridge):
    shutil.copy(files.model_path("mine"), files.saved_folder() / "mine (1).zip")
    assert list(list_models()["status"]) == ["current", "current"]
    remove_model("mine (1)")
    assert list(list_models()["name"]) == ["mine"]


def test_carbonation_needs_its_time_and_its_kind_of_exposure(db):
    model = train("carbonation_depth", "ridge")
    mix = "w_b=0.55,binder_kg_m3=340,sheltered=1"
    times = ("1000,co2_pct=3", "36500", "1000")
    result = predicted(model, mix, *(f"{mix},exposure_days={time}" for time in times))
    assert list(result["value"].isna()) == [True, True, True, False]
    assert "only the default predictor" in result["reasons"][2]
    assert "needs exposure_days" in result["reasons"][0]
    assert "reaches that far in time" in result["reasons"][1]


def test_a_measured_strength_in_the_users_file_is_an_input(db):
    model = train("bulk_diffusion", "ridge", inputs=["w_b", "strength"])
    reading = checked(pd.DataFrame({"mix": list("ABC"), "w_b": 0.45, "strength": [30, 60, None]}))
    result = model.predict(reading.rows, reading.measurements)
    assert result["value"].nunique() == 3
    assert list(result["reasons"].str.contains("not given: strength")) == [False, False, True]


@pytest.mark.parametrize(
    ("property", "inputs", "usual", "unusual", "unread"),
    [
        ("dnssm", ["w_b"], "w_b=0.4", "w_b=0.4,slag_pct=60", "slag"),
        ("dnssm", ["slag_pct"], "w_b=0.37,slag_pct=30", "w_b=0.6,slag_pct=30", "w/b"),
        ("strength", ["w_b"], "w_b=0.45", "w_b=0.45,age_days=3", "age"),
    ],
)
def test_what_the_model_cannot_see_is_pointed_out(db, property, inputs, usual, unusual, unread):
    result = predicted(train(property, "ridge", inputs=inputs), usual, unusual)
    said = result["reasons"].str.contains(f"the model has no input for {unread}")
    assert list(said) == list(result["outside"]) == [False, True]


def test_an_input_that_selection_dropped_is_pointed_out(ridge):
    member = ridge.fitted.members["ridge"]
    model = load_model("mine")
    names = [name.replace("slag", "other") for name in member.names]
    model.fitted.members["ridge"] = replace(member, names=names)
    assert predicted(model, MIX)["reasons"][0] == "the model has no input for slag"


def test_a_classifier_gives_a_class_with_its_held_out_precision(db):
    result = predicted(train("dnssm", "logistic", smote=False), MIX).iloc[0]
    assert np.isnan(result["value"])
    assert result["class"] in ("high", "very high")
    assert 0.3 < result["class_chance"] < 0.8
