"""The model files follow the database's privacy and its undo. All added data are made up."""

import os
import stat

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb.paths import models_folder
from mixlife.kb.store.model_files import default_folder, write_model_file
from mixlife.models.predict import default_model
from mixlife.models.saved import train

ROWS = pd.DataFrame({"mix": ["Secret"], "w_b": 0.41, "age_days": 28, "bulk_diffusion": 7.77})
posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")


def modes():
    return {stat.S_IMODE(p.stat().st_mode) for p in [models_folder(), *models_folder().rglob("*")]}


@posix
def test_the_models_of_a_private_database_are_private_and_go_with_an_undo(db, caplog):
    db.chmod(0o600)
    kb.add(ROWS, source_key="Lab")
    default_model("bulk_diffusion")
    train("strength", "linear", name="mine", source="hule2024", jobs=1)
    assert modes() == {0o600, 0o700}
    assert len(list(default_folder().glob("bulk_diffusion-*"))) == 1
    kb.undo()
    assert not list(default_folder().glob("bulk_diffusion-*"))
    kb.purge()
    assert "trained on: mine" in caplog.text


@posix
def test_older_model_files_follow_a_database_that_is_made_private(db):
    db.chmod(0o644)
    write_model_file(path := default_folder() / "dnssm-0.npz", b"made up")
    path.chmod(0o644)
    for mode in (0o644, 0o640, 0o600):
        db.chmod(mode)
        kb.history()
        assert stat.S_IMODE(path.stat().st_mode) == mode
    assert modes() == {0o600, 0o700}
