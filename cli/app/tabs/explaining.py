"""The tab of ``mixlife explain``."""

import warnings
from functools import partial
from typing import Any

from htmltools import TagChild, tags

from ....kb.messages import MixlifeError
from ....kb.reading import Reading
from ....models.estimators.catalogue import CATALOGUE
from ...reports.blocks import Block
from .. import choices, fields, mixes
from ..form import Form
from ..page import Figure, Page, drawn
from ..tab import Job, Tab, stored_state

_VIEWS = {
    "shap": "What matters (SHAP)",
    "sensitivity": "One input at a time",
    "correlation": "Correlations",
    "tree": "The tree",
}


class Explain(Tab):
    """What drives a model's answers, for its records or for the user's mixes."""

    title = "Explain"
    uploads = mixes.UPLOADS
    slow = True
    shown: tuple[Any, list[Block], dict[str, Figure]] | None = None

    @staticmethod
    def controls() -> tuple[TagChild, TagChild]:
        beside = [choices.property_field(), fields.slot("model"), fields.box("own_mixes")]
        buttons = [fields.button(words, "view", view, "primary") for view, words in _VIEWS.items()]
        return beside, [tags.div(mixes.mixes_fields(), class_="own-mixes"), fields.row(*buttons)]

    def draw(self, form: Form, page: Page) -> None:
        with page.reporting():
            _asked(form, page)
        if not self.shown:
            page.add(fields.note("Choose what to show."))
            return
        state, blocks, figures = self.shown
        if state != (form, stored_state()):
            page.message("warning", "The choices or the records have changed since this view.")
        page.blocks(*blocks)
        page.figures(figures)

    def on_view(self, form: Form, view: str) -> Job:
        """Work out one view."""
        name, model, reading = _asked(form, Page())
        if form.ticked("own_mixes") and not (reading and view in ("shap", "sensitivity")):
            raise MixlifeError(
                "Give at least one mix of your own, and choose one of the first two views."
            )
        state = (form, stored_state())

        def finish(found: tuple[list[Block], dict[str, Figure]]) -> None:
            self.shown = (state, *found)

        return Job(partial(_view, name, model, reading, view), finish)


def _asked(form: Form, page: Page) -> tuple[str, str, Reading | None]:
    name = choices.property_of(form)
    others = [model for model, entry in CATALOGUE.items() if entry.installed]
    model = choices.model_of(form, page, name, others)
    given = mixes.given_mixes(form, page) if form.ticked("own_mixes") else None
    return name, model, given.reading if given else None


def _view(
    name: str, model: str, reading: Reading | None, view: str
) -> tuple[list[Block], dict[str, Figure]]:
    from ....models import research
    from ...figures.explanations import view_plots
    from ...reports.explanations import Views

    views = Views(research.explain(name, model=model), reading)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of missing glyphs
        return views.blocks(view), drawn(lambda: view_plots(views, view))
