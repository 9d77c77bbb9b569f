import pandas as pd

from mixlife.kb.messages import listening
from mixlife.models.physics import EXAMPLES
from mixlife.models.physics.runs import RunPlan


def test_runs_are_made_even_if_the_cache_cannot_keep_them(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MIXLIFE_CACHE", str(tmp_path / "file"))
    plan, notices = RunPlan(EXAMPLES["PC"], 7, 30, 0.5, [0.1], jobs=1), []
    with listening(notices.append):
        _, (run,) = plan.run(pd.DataFrame({"w_b": [0.5]}))
    assert run["depths"][0] > 0 and "The runs will not be kept" in notices[0]
