"""The kept models. All results here are made up."""

import shutil

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb import paths
from mixlife.kb.messages import listening
from mixlife.kb.paths import models_folder
from mixlife.kb.store.database import seeds_digest
from mixlife.models.predict import _path, default_model, predict
from mixlife.models.predictor.scores import code_digest

NAME = "bulk_diffusion"
ROWS = pd.DataFrame({"source": ["MyLab", "Other"], "w_b": 0.45, "exposure_days": 90})
MINE = pd.DataFrame(
    {"source": "MyLab", "mix": ["A", "B"], "w_b": [0.4, 0.5], "exposure_days": 90, NAME: [18, 30]}
)


def fits():
    """Ask for the model, and tell whether it had to be fitted."""
    steps = []
    with listening(lambda _: None, lambda items, text, total: steps.append(text) or items):
        default_model(NAME)
    return bool(steps)


def test_a_model_is_kept_until_its_records_change(db):
    before = default_model(NAME).summary
    assert not fits()
    kb.add(MINE)
    assert fits()
    after = default_model(NAME).summary
    assert after.records == before.records + 2
    assert after.score is None
    assert "records differ" in after.describe()
    assert len(list((models_folder() / "default").glob(f"{NAME}*"))) == 1
    kb.undo()
    assert default_model(NAME).summary == before


def test_a_damaged_file_is_fitted_again(db):
    expected = predict(NAME, ROWS)
    (path,) = (models_folder() / "default").glob(f"{NAME}*")
    path.write_bytes(path.read_bytes()[:500])
    pd.testing.assert_frame_equal(predict(NAME, ROWS), expected)
    assert not fits()


def test_an_answer_comes_even_if_the_model_cannot_be_kept(tmp_path):
    db, notices = tmp_path / "db.sqlite", []
    models_folder(db).write_text("a file in the folder's place")
    with listening(notices.append):
        assert predict(NAME, ROWS, db=db)["value"].notna().all()
    assert any("could not be kept" in text for text in notices)


def test_stored_records_calibrate_their_source_and_count_once(db):
    from_file = predict(NAME, pd.concat([MINE, ROWS])).iloc[2]
    kb.add(MINE)
    mine, other = predict(NAME, ROWS).itertuples()
    assert (mine.calibrated_on, other.calibrated_on) == ("2 stored records", "")
    assert mine.value == pytest.approx(from_file["value"], rel=0.1)
    assert mine.value > 2 * other.value
    both = predict(NAME, pd.concat([MINE, ROWS])).iloc[2]
    assert (both["value"], both["high"]) == pytest.approx((mine.value, mine.high))


def test_a_property_without_records_says_how_to_get_some():
    with pytest.raises(kb.MixlifeError, match="datasets add charge-passed"):
        default_model("charge_passed")


@pytest.mark.parametrize(
    ("file", "stale"),
    [
        ("kb/cements.py", {"records", "model"}),
        ("kb/mix/composition.py", {"records", "model"}),
        ("kb/reading/units.py", {"records", "model"}),
        ("seeds/constants/words.toml", {"records", "model"}),
        ("models/predictor/trees.py", {"model", "score"}),
        ("seeds/constants/priors.toml", {"model"}),  # the score's data hash has the priors
        ("seeds/constants/learned.toml", {"model"}),
        ("models/design/choice.py", set()),
    ],
)
def test_what_is_kept_follows_the_code(db, tmp_path, monkeypatch, file, stale):
    def state():
        paths.package_digest.cache_clear()
        return {"records": seeds_digest(), "model": _path(NAME, db), "score": code_digest()}

    before = state()
    for folder in ("kb", "models", "seeds"):
        shutil.copytree(paths.PACKAGE / folder, tmp_path / "package" / folder)
    with (tmp_path / "package" / file).open("a") as changed:
        changed.write("# changed\n")
    with monkeypatch.context() as patch:
        patch.setattr(paths, "PACKAGE", tmp_path / "package")
        after = state()
    paths.package_digest.cache_clear()
    assert {name for name in before if before[name] != after[name]} == stale
