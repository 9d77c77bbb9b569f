"""The tab of ``mixlife explain``."""

import streamlit as st

from ...models import research
from ...models.estimators.catalogue import CATALOGUE, DEFAULT
from ..reports.blocks import Block
from ..reports.explanations import Views
from . import display
from .fields import Mixes, mixes_field, property_field
from .work import remembered, saved_models

_VIEWS = {
    "shap": "What matters (SHAP)",
    "sensitivity": "One input at a time",
    "correlation": "Correlations",
    "tree": "The tree",
}


def show() -> None:
    """Ask for a model, and perhaps for mixes, and show the view that is chosen."""
    left, right = st.columns(2)
    name = property_field("explain-property", left)
    models = saved_models(name)
    catalogue = [entry.name for entry in CATALOGUE.values() if entry.installed]
    model = right.selectbox(
        "Model",
        list(dict.fromkeys([DEFAULT, *models, *catalogue])),
        format_func=lambda model: f"{model} (saved)" if model in models else model,
        key="explain-model",
    )
    own = st.toggle("Explain my own mixes", key="explain-own")
    with st.container():
        mixes = mixes_field("explain", first="Text") if own else None
    views = ["shap", "sensitivity"] if own else list(_VIEWS)
    view = st.segmented_control("Show", views, format_func=_VIEWS.__getitem__, key="explain-view")
    if not view or (own and not mixes):
        display.note("Give a mix, and choose what to show." if own else "Choose what to show.")
        return

    inputs = (name, model, mixes, models.get(model))
    opened = remembered("explained", inputs, lambda: _open(name, model, mixes))
    blocks, figures = remembered(f"explained-{view}", inputs, lambda: _view(opened, view))
    display.message("warning", *(opened.mixes.problem_lines() if opened.mixes else ()))
    display.blocks(*blocks)
    for title, svg in figures.drawings.items():
        display.picture(svg, title)
    display.download(
        "Figures and their numbers", f"{view}.zip", lambda: figures.archive, "explain-zip"
    )


def _open(name: str, model: str, mixes: Mixes | None) -> Views:
    reading = mixes.read() if mixes else None
    return Views(research.explain(name, model=model), reading)


def _view(views: Views, view: str) -> tuple[list[Block], display.Figures]:
    from ..figures.explanations import view_plots  # the app starts without matplotlib

    return views.blocks(view), display.drawn(lambda: view_plots(views, view))
