"""The page: a tab for each job, with its fields beside its result."""

from pathlib import Path

from htmltools import Tag, tags
from shiny import App, Inputs, module, ui

from ...kb.paths import database_path
from .fields import button, note, slot
from .session import serve_tab
from .tab import Tab
from .tabs import adding, browsing, cores, explaining, predicting, screening, training

TABS: dict[str, type[Tab]] = {
    "screen": screening.Screen,
    "predict": predicting.Predict,
    "profiles": cores.Profiles,
    "remaining": cores.Remaining,
    "browse": browsing.Browse,
    "add": adding.Add,
    "train": training.Train,
    "explain": explaining.Explain,
}


def make_app() -> App:
    """Return the app. All tabs stay on the page, so each keeps what was typed or uploaded."""
    shiny = tags.meta(name="shiny")  # where Shiny puts its own scripts
    head = tags.head(
        tags.meta(charset="utf-8"),
        shiny,
        tags.title("mixlife"),
        tags.meta(name="viewport", content="width=device-width, initial-scale=1"),
        tags.link(rel="icon", href="data:,"),
        tags.link(rel="stylesheet", href="mixlife/app.css"),
        tags.script(src="mixlife/app.js", type="module"),
    )
    names = [tags.button(tab.title, role="tab", value=name) for name, tab in TABS.items()]
    forms = [_form(name, name, tab) for name, tab in TABS.items()]
    body = tags.body(tags.nav(tags.h1("mixlife"), tags.div(names, role="tablist")), forms)
    document = f"<!DOCTYPE html>{tags.html(head, body, lang='en')}"
    page = ui.page_html(document, deps_replace_pattern=str(shiny))
    return App(page, _serve, static_assets={"/mixlife": Path(__file__).parent / "static"})


def _serve(input: Inputs) -> None:
    for name, tab in TABS.items():
        serve_tab(name, tab())


@module.ui
def _form(name: str, tab: type[Tab]) -> Tag:
    beside, above = tab.controls()
    working = tags.div(
        tags.span("Working…"), tags.progress(), button("Stop", "stop", kind="danger"), hidden=True
    )
    return tags.form(
        tags.aside(beside, note(f"Database: {database_path()}")),
        tags.main(
            tags.div(working.add_class("working"), tags.div(class_="status"), class_="top"),
            above,
            tags.div(*map(slot, ("questions", "downloads", "messages", "result")), class_="answer"),
        ),
        data_tab=name,
        role="tabpanel",
        hidden=True,
        autocomplete="off",
        spellcheck="false",
    )
