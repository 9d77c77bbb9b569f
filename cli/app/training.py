"""The tab of ``mixlife evaluate``, ``train`` and ``models``."""

from typing import Any

import streamlit as st

from ...kb.training import FILTERS, IMPUTERS, SCALERS
from ...models import evaluation, saved
from ...models.estimators.catalogue import CATALOGUE, DEFAULT
from ...models.estimators.settings import Settings
from ..model_options import TUNERS
from ..reports.scores import card_blocks, evaluation_blocks, models_block
from . import display
from .fields import lines, property_field, records_field
from .work import announce, announced, perform, records_state, reported

_SPLITS = {"study": "whole studies", "mix": "whole mixes", "row": "single records"}


def show() -> None:
    """Ask for records and models; compare the models, or save one."""
    first, second, third = st.columns([3, 2, 3])
    name = property_field("train-property", first)
    query = records_field("train", second, third)
    models = st.multiselect(
        "Models",
        [entry.name for entry in CATALOGUE.values() if entry.installed],
        [DEFAULT, "ridge", "forest"],
        format_func=_title,
        key="train-models",
    )
    with st.expander("Hyperparameters"):
        st.caption("An empty field keeps its usual value, or is searched if you choose tuning.")
        params = {model: _hyperparameters(model) for model in models}
    with st.expander("Inputs, preparation and tuning"):
        steps = _steps()
    heeded = {step: steps[step] for step in ("filter", "seed")}
    settings = {
        model: Settings(model, params[model], **(heeded if model == DEFAULT else steps))
        for model in models
    }
    with st.container(), reported():
        _show_comparison(name, list(settings.values()), query, steps["seed"])
    st.subheader("Save a model", anchor=False)
    with st.container(), reported():
        _show_saving(name, settings, query)
    _show_saved()


def _title(model: str) -> str:
    return f"{model}: {CATALOGUE[model].title}"


def _hyperparameters(model: str) -> dict[str, Any]:
    """Ask for those that tuning would search. An ensemble has its members'."""
    params = {}
    for member in CATALOGUE[model].members or (model,):
        entry, prefix = CATALOGUE[member], "" if member == model else f"{member}."
        if not entry.space:
            continue
        st.markdown(f"**{model}**, its {member}" if prefix else f"**{model}**")
        row = st.container(horizontal=True)
        for name, space in entry.usual_space().items():
            usual = str(entry.params.get(name, "usual"))
            field: dict[str, Any] = {"placeholder": usual, "width": 150}
            field["key"] = f"train-{model}-{prefix}{name}"
            if isinstance(space, list):
                value = row.selectbox(name, space, None, **field)
            else:
                field |= {"step": 1} if isinstance(space[0], int) else {"format": "%g"}
                hint = f"Tuning searches from {space[0]:g} to {space[1]:g}."
                value = row.number_input(name, value=None, help=hint, **field)
            if value is not None:
                params[prefix + name] = value
    return params


def _steps() -> dict[str, Any]:
    st.caption("The default predictor heeds only the choice of outliers.")
    usual, (first, second, third) = Settings(), st.columns(3)
    inputs = first.text_input(
        "Inputs, with commas between", placeholder="The usual ones", key="train-inputs"
    )
    steps: dict[str, Any] = {"inputs": lines(inputs.replace(",", "\n"))}
    for column, step, text, choices in (
        (first, "impute", "Fill gaps by", IMPUTERS),
        (first, "scale", "Scale inputs by", SCALERS),
        (second, "filter", "Drop outliers by", FILTERS),
    ):
        start = choices.index(getattr(usual, step))
        steps[step] = column.selectbox(text, choices, start, key=f"train-{step}")
    return steps | {
        "tune": second.selectbox(
            "Tune with", TUNERS, None, placeholder="No tuning", key="train-tune"
        ),
        "budget": second.number_input(
            "Candidates to try", 1, 100_000, usual.budget, key="train-budget"
        ),
        "seed": third.number_input("Random seed", 0, 2**31, usual.seed, key="train-seed"),
        "features": third.checkbox("Add cluster features", key="train-features"),
        "select": third.checkbox("Drop inputs by backward selection", key="train-select"),
    }


def _show_comparison(name: str, models: list[Settings], query: dict[str, Any], seed: int) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        splits = st.segmented_control(
            "Score on held-out",
            _SPLITS,
            selection_mode="multi",
            format_func=_SPLITS.__getitem__,
            help="With none chosen: each that the records allow. Whole studies is the honest test "
            "for a new laboratory's concrete.",
            key="train-split",
        )
        k = st.number_input("Folds", 2, 100, 5, key="train-folds", width=120)
        asked = st.button("Compare", "compare", type="primary", disabled=not models)
    options = {**query, "split": [s for s in _SPLITS if s in splits] or None, "k": k, "seed": seed}
    inputs = (name, models, options, records_state())

    def compare() -> tuple[evaluation.Evaluation, display.Figures]:
        from ..figures.scores import evaluation_plots  # the app starts without matplotlib

        result = evaluation.evaluate(name, models, **options)
        return result, display.drawn(lambda: evaluation_plots(result))

    with st.container():
        if asked:
            st.session_state.pop("comparison", None)
            st.session_state["comparison"] = perform(compare, inputs)
    if not (done := st.session_state.get("comparison")):
        return
    if done.inputs != inputs:
        display.message("warning", "The choices or the records have changed since these scores.")
    display.message("notice", *done.notices)
    result, figures = done.result
    display.blocks(*evaluation_blocks(result))
    with st.container(horizontal=True):
        display.download_csv("Every score, as CSV", "scores.csv", result.scores, "train-csv")
        display.download(
            "Figures and their numbers", "figures.zip", lambda: figures.archive, "train-zip"
        )
    if figures.drawings:
        shown = st.selectbox("Figure", figures.drawings, key="train-figure", width=300)
        display.picture(figures.drawings[shown], shown)


def _show_saving(name: str, settings: dict[str, Settings], query: dict[str, Any]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        model = st.selectbox(
            "Model, as set above", settings, format_func=_title, key=f"save-{[*settings]}"
        )
        title = st.text_input("Name (`--name`)", placeholder=f"{name}-{model}", key="save-name")
        replace = st.checkbox("Overwrite (`--replace`)", key="save-replace")
        asked = st.button("Train and save", "save", disabled=not model)
    if asked:
        options = {**query, "name": title.strip() or None, "replace": replace}
        done = perform(lambda: saved.train(name, settings[model], **options))
        text = f"Saved '{done.result.card['name']}'. It is now on the Predict and Explain tabs."
        announce("save-outcome", text, done.notices)
    announced("save-outcome")


def _show_saved() -> None:
    listed, _, notices = perform(saved.list_models)
    display.message("notice", *notices)
    if listed.empty:
        return
    display.blocks(models_block(listed))
    name = st.selectbox("Show the card of", listed["name"].tolist(), None, key="card", width=300)
    if name:
        display.blocks(*card_blocks(saved.model_card(name)))
