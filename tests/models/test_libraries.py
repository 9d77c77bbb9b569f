import importlib
import sys
import types

import pytest

from mixlife.kb import MixlifeError
from mixlife.models import libraries
from mixlife.models.estimators.catalogue import GROUPS

QUICK = ("--split", "row", "--holdout", 0.2, "--jobs", 1)


@pytest.fixture
def no_libomp(monkeypatch):
    """A Mac on which both libraries fail to load, each with its own kind of error."""

    def load(name):
        kind = {"xgboost": ValueError, "lightgbm": OSError}[name]
        raise kind("\ndlopen(lib.dylib, 0x0006): Library not loaded: @rpath/libomp.dylib\n more")

    monkeypatch.setattr(libraries, "importlib", types.SimpleNamespace(import_module=load))
    monkeypatch.setattr(libraries, "sys", types.SimpleNamespace(platform="darwin"))


@pytest.mark.parametrize(
    "words",
    [
        ("predict", "dnssm", "--mix", "w_b=0.4"),
        ("evaluate", "dnssm", *QUICK),
        ("train", "dnssm", "--model", "xgboost"),
        ("explain", "dnssm", "--model", "lightgbm"),
    ],
)
def test_one_line_says_what_to_install(run, db, no_libomp, words):
    if "lightgbm" in words and not importlib.util.find_spec("lightgbm"):
        pytest.skip("needs an extra")
    for fitted in db.parent.rglob("*.npz"):
        fitted.unlink()
    result = run(*words)
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].endswith("it needs OpenMP. Run: brew install libomp")


def test_the_rest_works_without_them(run, db, no_libomp, monkeypatch):
    assert run("predict", "bulk_diffusion", "--mix", "w_b=0.4").exit_code == 0
    monkeypatch.setitem(GROUPS, "all", ["default", "ridge", "xgboost"])
    result = run("evaluate", "dnssm", "--model", "all", *QUICK)
    assert result.exit_code == 0 and "ridge" in result.stdout
    assert "Skipped default, xgboost. This needs XGBoost" in result.stderr


@pytest.mark.parametrize("left", [None, types.ModuleType("xgboost")])
def test_a_half_removed_library_is_to_be_installed_again(monkeypatch, left):
    monkeypatch.setitem(sys.modules, "xgboost", left)
    with pytest.raises(MixlifeError, match=r"pip install --force-reinstall --no-deps xgboost$"):
        libraries.booster_library("xgboost")
