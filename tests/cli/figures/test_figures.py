import numpy as np
import pandas as pd
import pytest

from mixlife.cli.figures.canvas import Plot, files_of, new_figure, save_all
from mixlife.cli.figures.data import data_plots
from mixlife.cli.figures.scores import convergence, score_figures
from mixlife.cli.reports.labels import label


def score_plots(predictions, property):
    return {name: make() for name, make in score_figures(predictions, property).items()}


def texts(plot):
    return files_of({"figure": plot}, "svg")["figure.svg"].decode()


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_each_kind_repeats_exactly_and_has_its_numbers_beside_it(tmp_path, kind, start):
    def written(name):
        plot = Plot(new_figure()[0], pd.DataFrame({"mix": ["=1+1"], "x": [2.5]}))
        save_all({"a": plot}, tmp_path / name, kind, replace=False)
        return (tmp_path / name / f"a.{kind}").read_bytes()

    assert written("one").startswith(start)
    assert written("one") == written("two")
    assert (tmp_path / "one" / "a.csv").read_text() == "mix,x\n'=1+1,2.5\n"


def test_another_kind_is_refused(run, tmp_path):
    result = run("table", "dnssm", "--figures", tmp_path, "--figure-format", "csv")
    assert result.exit_code == 2 and "'png', 'svg', 'pdf'" in result.stderr


def test_labels_carry_units():
    assert label("water_kg_m3") == "water (kg/m³)"
    assert label("cement_class_mpa") == "cement class (MPa)"
    assert label("w_b") == "w/b"


def test_score_figures_state_units_and_n_and_obey_taylors_triangle(tmp_path):
    observed = np.linspace(10, 60, 40)
    predicted = {"$good^": observed + np.sin(observed), "backwards": observed[::-1] / 2}
    frames = (
        pd.DataFrame({"model": name, "split": "study", "observed": observed, "predicted": values})
        for name, values in predicted.items()
    )
    plots = score_plots(pd.concat(frames), "strength")
    assert list(plots) == ["parity-by-study", "residuals-by-study", "taylor-by-study"]
    for plot in plots.values():
        assert "(MPa)" in texts(plot)
    assert "n = 40" in plots["parity-by-study"].figure.axes[0].get_title()
    t = plots["taylor-by-study"].data
    cosine_rule = t["sd"] ** 2 + t["measured_sd"] ** 2 - 2 * t["sd"] * t["measured_sd"] * t["r"]
    np.testing.assert_allclose(t["centred_rmse"] ** 2, cosine_rule)


def test_classes_get_a_confusion_matrix():
    classes = {"observed": ["high", "high", "low"], "predicted": ["high", "low", "low"]}
    plots = score_plots(pd.DataFrame(classes).assign(model="svm", split="row"), "dnssm")
    counts = plots["confusion-by-row"].data.set_index(["observed", "predicted"])["records"]
    assert (counts["high", "low"], counts["low", "high"], counts.sum()) == (1, 0, 3)


def test_convergence_is_the_mean_of_each_members_searches():
    history = pd.DataFrame(
        {
            "model": "stack",
            "member": ["svr"] * 4 + ["neural"] * 2,
            "evaluation": [1, 2] * 3,
            "best_error": [4, 2, 2, 1, 9, 9],
        }
    )
    svr, _ = convergence(history).figure.axes[0].lines
    assert svr.get_label() == "stack: svr (n = 2)"
    assert list(svr.get_ydata()) == [3, 1.5]


def test_data_figures_hold_the_tables_numbers():
    values = np.random.default_rng(0).random((30, 3))
    table = pd.DataFrame(values, columns=["w_b", "slag_pct", "dnssm"]).assign(age_days=28.0)
    table.loc[:4, "slag_pct"] = np.nan
    plots = data_plots(table, "dnssm")
    assert list(plots) == ["distributions", "pairs", "correlation", "tsne", "elbow"]
    counts = plots["distributions"].data.groupby("column")["records"].sum()
    assert counts.to_dict() == {"w_b": 30, "slag_pct": 25, "dnssm": 30}
    r = plots["correlation"].data.set_index("column").loc["w_b", "dnssm"]
    assert r == pytest.approx(np.corrcoef(values.T)[0, 2])
    assert "tsne" not in data_plots(table[["w_b", "dnssm"]], "dnssm")
