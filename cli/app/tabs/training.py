"""The tab of ``mixlife evaluate``, ``train`` and ``models``."""

import io
import zipfile
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from htmltools import TagChild, tags

from ....kb.messages import MixlifeError
from ....kb.training import FILTERS, IMPUTERS, SCALERS
from ....kb.training.inputs import INPUT_NAMES
from ....models import saved
from ....models.estimators.catalogue import CATALOGUE, DEFAULT
from ....models.estimators.settings import Settings
from ....models.life.quantities import typed_number
from ... import reports
from ...model_options import TUNERS, literal
from ...reports.labels import heading
from .. import choices, fields
from ..form import Form
from ..labels import as_field
from ..page import Figure, Page, drawn
from ..tab import Job, Tab, records_state

if TYPE_CHECKING:
    from ....models.evaluation import Evaluation

#: The models that the tab opens with.
OPENING = (DEFAULT, "ridge", "forest")
_SPLITS = {"study": "whole studies", "mix": "whole mixes", "row": "single records"}
_STEPS = {"impute": IMPUTERS, "scale": SCALERS, "filter": FILTERS}
#: Plain words for the hyperparameters that people ask for by another name.
_WORDS = {"n_estimators": "number of trees", "n_neighbors": "number of neighbours"}


class _Comparison(NamedTuple):
    asked: tuple[Any, ...]
    evaluation: "Evaluation"
    figures: dict[str, Figure]  # those drawn so far


class Train(Tab):
    """Models are scored side by side, and one is saved."""

    title = "Train and compare"
    slow = True
    comparison: _Comparison | None = None

    @staticmethod
    def controls() -> tuple[TagChild, TagChild]:
        usual = Settings()
        installed = [name for name, entry in CATALOGUE.items() if entry.installed]
        beside = [
            choices.property_field(),
            fields.fold(
                "Models", fields.boxes("models", choices.model_titles(installed), OPENING, False)
            ),
            fields.slot("hyperparameters"),
            fields.fold("Records", fields.slot("source"), choices.condition_fields()),
            fields.fold(
                "Inputs",
                fields.note("With none ticked, the usual ones that the records hold."),
                fields.boxes("inputs", {name: heading(name) for name in INPUT_NAMES}, titled=False),
            ),
            fields.fold(
                "Preparation and tuning",
                fields.note("The default predictor heeds only the choice of outliers."),
                [fields.select(n, each, chosen=getattr(usual, n)) for n, each in _STEPS.items()],
                fields.select("tune", TUNERS, "No tuning"),
                fields.text("budget", example=str(usual.budget)),
                fields.text("seed", example=str(usual.seed)),
                fields.box("features"),
                fields.box("select"),
            ),
            fields.boxes("split", _SPLITS),
            fields.note("With none ticked, each in turn. Studies stand for a new laboratory."),
            fields.text("k", example="5"),
        ]
        above = [
            fields.row(
                fields.button("Compare", "compare", kind="primary"),
                fields.slot("saved_model"),
                fields.text("name", example="Property and model"),
                fields.box("replace"),
                fields.button("Train and save", "save"),
            ),
            fields.slot("saved"),
        ]
        return beside, above

    def draw(self, form: Form, page: Page) -> None:
        models = form.ticked("models")
        choices.source_of(form, page)
        page.add(*map(_hyperparameter_fields, models), slot="hyperparameters")
        page.add(fields.select("saved_model", models), slot="saved_model")
        _show_saved(form, page)
        if not self.comparison:
            page.add(fields.note(f"Compare scores these on unseen records: {', '.join(models)}."))
            return
        asked, evaluation, figures = self.comparison
        changed = True
        with page.reporting():
            changed = asked != _asked(form)
        if changed:
            page.message("warning", "The choices or the records have changed since these scores.")
        page.blocks(*reports.scores.evaluation_blocks(evaluation))
        scores = partial(reports.scores.described_scores, evaluation)
        page.offer_csv("Every score, as CSV", "scores.csv", scores)
        _show_figure(form, page, evaluation, figures)

    def on_compare(self, form: Form, _: str) -> Job:
        """Score the models. The last scores stand until there are new ones."""
        asked = name, models, options, _state = _asked(form)

        def finish(evaluation: "Evaluation") -> None:
            self.comparison = _Comparison(asked, evaluation, {})

        return Job(partial(_evaluate, name, models, options), finish)

    def on_save(self, form: Form, _: str) -> Job:
        """Train a model. Only `finish` writes, so a stop changes nothing."""
        from ....models.saved import training

        property, models, options, _state = _asked(form)
        by_name = {settings.model: settings for settings in models}
        settings = by_name[form.choice("saved_model", by_name)]
        replace = bool(form.ticked("replace"))
        name = training.free_path(form.text("name") or f"{property}-{settings.model}", replace).stem
        query = {"where": options["where"], "source": options["source"], "flagged": False}

        def finish(model: saved.SavedModel) -> str:
            training.keep(model, replace)
            return f"Saved '{name}'. It is now on the Predict and Explain tabs."

        return Job(partial(training.trained, property, settings, name, query), finish)

    def on_delete(self, form: Form, name: str) -> str:
        """Delete a saved model."""
        saved.remove_model(name)
        return f"Deleted '{name}'."


def _evaluate(name: str, models: list[Settings], options: dict[str, Any]) -> "Evaluation":
    from ....models.evaluation import evaluate

    return evaluate(name, models, **options)


def _asked(form: Form) -> tuple[str, list[Settings], dict[str, Any], list[int]]:
    """Return the arguments of `evaluate`, and the state of the records."""
    if not form.ticked("models"):
        raise MixlifeError(f"Tick at least one of the {as_field('models')}.")
    usual = Settings()
    steps: dict[str, Any] = {name: form.text(name) or getattr(usual, name) for name in _STEPS}
    steps |= {name: bool(form.ticked(name)) for name in ("features", "select")}
    steps |= {"inputs": form.ticked("inputs"), "tune": form.text("tune")}
    steps["budget"] = form.whole("budget", 1, 100_000, usual.budget)
    steps["seed"] = form.whole("seed", 0, 2**31, usual.seed)
    heeded = {step: steps[step] for step in ("filter", "seed")}
    models = [
        Settings(model, _hyperparameters(form, model), **(heeded if model == DEFAULT else steps))
        for model in form.ticked("models")
    ]
    options = {
        "source": form.text("source"),
        "where": choices.conditions_of(form),
        "split": form.ticked("split") or None,
        "k": form.whole("k", 2, 100, 5),
        "seed": steps["seed"],
    }
    return choices.property_of(form), models, options, records_state()


def _hyperparameter_fields(model: str) -> TagChild:
    """Ask for every hyperparameter, with the telling ones first. An ensemble has its members'."""
    if model == DEFAULT:
        return None
    parts = []
    for member in (*CATALOGUE[model].members, model):
        entry, prefix = CATALOGUE[member], "" if member == model else f"{member}."
        main: list[TagChild] = []
        others: list[TagChild] = []
        for name, usual in entry.hyperparameters().items():
            field = f"set:{model}:{prefix}{name}"
            asked = fields.text(field, _WORDS.get(name, ""), str(usual), prefix + name)
            (main if name in (*entry.space, *entry.params, *_WORDS) else others).append(asked)
        parts += [*main, fields.fold(f"All others of {member}", others) if others else None]
    hint = fields.note("An empty field keeps its usual value, or is searched if you tune.")
    return fields.fold(f"Hyperparameters of {model}", hint, parts)


def _hyperparameters(form: Form, model: str) -> dict[str, Any]:
    params, prefix = {}, f"set:{model}:"
    for field in form.values:
        if field.startswith(prefix) and (text := form.text(field)):
            # "0,5" is a number here, and no pair. Sizes of layers take brackets, as "(10, 5)".
            number = typed_number(text) if "," in text else None
            text = text if number is None else f"{number:.15g}"
            params[field.removeprefix(prefix)] = literal(text)
    return params


def _show_figure(
    form: Form, page: Page, evaluation: "Evaluation", figures: dict[str, Figure]
) -> None:
    """Drawing takes longer than scoring, so only the figure that is asked for is drawn."""
    from ...figures.scores import figure_makers

    makers = figure_makers(evaluation)

    def some(names: list[str]) -> dict[str, Figure]:
        figures.update(drawn(lambda: {n: makers[n]() for n in names if n not in figures}))
        return {name: figures[name] for name in names}

    def archive() -> bytes:
        with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as files:
            for name, (svg, numbers) in some(list(makers)).items():
                files.writestr(f"{name}.svg", svg)
                files.writestr(f"{name}.csv", numbers or b"")
        return content.getvalue()

    page.offer("All figures and their numbers", "figures.zip", archive)
    page.add(fields.row(fields.select("figure", list(makers))))
    page.figures(some([form.choice("figure", makers)]))


def _show_saved(form: Form, page: Page) -> None:
    listed = saved.list_models()
    if listed.empty:
        return
    names, inner = listed["name"].tolist(), Page()
    inner.blocks(reports.scores.models_block(listed))
    inner.add(fields.row(fields.select("card", names, "None")))
    if name := form.choice("card", ["", *names]):
        inner.add(fields.fold("Delete…", fields.button(f"Delete {name}", "delete", name, "danger")))
        inner.blocks(*reports.scores.card_blocks(saved.model_card(name)))
    title = tags.summary(f"Saved models: {', '.join(names)}")
    page.add(tags.details(title, *inner.slots["result"]), slot="saved")
