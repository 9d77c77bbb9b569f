"""The page: a heading, and a tab for each job."""

from pathlib import Path

import streamlit as st

from ...kb.paths import database_path
from . import adding, browsing, explaining, predicting, screening, training
from .display import note
from .work import reported

TABS = {
    "Screen mixes": screening.show,
    "Browse records": browsing.show,
    "Add records": adding.show,
    "Train and compare": training.show,
    "Predict": predicting.show,
    "Explain": explaining.show,
}


def show_app() -> None:
    """Draw the app. Tabs, unlike pages, keep what was typed or uploaded while another is open."""
    st.set_page_config(page_title="mixlife", layout="wide")
    st.html(Path(__file__).with_name("app.css"))
    st.html(
        '<header class="mixlife"><h1>mixlife</h1>'
        "Durability answers for concrete mixes, each with a range and a source</header>"
    )
    for tab, name in zip(st.tabs(list(TABS)), TABS, strict=True):
        with tab:
            _show_tab(name)
    note(f"Database: {database_path()}")


@st.fragment
def _show_tab(name: str) -> None:
    with reported():
        TABS[name]()
