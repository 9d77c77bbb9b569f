"""The tabs of ``mixlife lab profile`` and ``mixlife life remaining``."""

from dataclasses import replace
from functools import partial
from typing import Any

from htmltools import TagChild

from ....kb.messages import MixlifeError
from ....models import lab, life
from ... import reports
from ...reports.html import html_page
from .. import choices, fields
from ..form import Form
from ..labels import as_field
from ..page import Page, drawn
from ..tab import Tab
from ..tables import opened, reading_fields
from ..uploads import as_files

_OF_PROFILES = {
    "initial_chloride": ("in the file's unit", "The file's, or else 0"),
    "density_kg_m3": ("kg/m³", "To convert contents"),
}


class Profiles(Tab):
    """Chloride profiles give a diffusion coefficient and a surface chloride each."""

    title = "Chloride profiles"
    uploads = {"files": False, "mapping_file": False}  # noqa: RUF012

    @staticmethod
    def controls() -> tuple[TagChild, TagChild]:
        beside: list[TagChild] = [
            choices.time_field("days", "The file's"),
            [fields.text(name, *texts) for name, texts in _OF_PROFILES.items()],
            fields.box("fit_initial"),
            fields.text("skin_mm", "mm", "As the test method says"),
            reading_fields(),
        ]
        hint = "with columns such as Core, Depth (mm) and Chloride (% of concrete)"
        return beside, fields.upload("files", hint)

    def draw(self, form: Form, page: Page) -> None:
        from ...figures.profiles import PANELS, profile_plots

        if not form.files():
            page.add(fields.note("Give profiles by NT Build 443 or ASTM C1556, or from cores."))
            return
        given: dict[str, Any] = {name: form.number(name) for name in _OF_PROFILES}
        given["days"] = (time := form.number("days")) and time * choices.days_in_unit(form)
        fit_initial = bool(form.ticked("fit_initial"))
        if fit_initial and given["initial_chloride"] is not None:
            raise MixlifeError(
                f"Give either {as_field('initial_chloride')} or {as_field('fit_initial')}."
            )
        with opened(form, page, form.files()) as ((path,), options):
            read = lab.read_profiles(path, needs_basis=False, **given, **options)
        fits = lab.fit_profiles(read, skin_mm=form.number("skin_mm"), fit_initial=fit_initial)
        page.message("warning", *reports.profiles.failure_lines(fits))
        page.offer_csv("All numbers, as CSV", "profiles.csv", lambda: fits.results)
        page.omitted(len(fits.fitted), "profiles")
        if len(fits.fitted):
            page.blocks(*reports.profiles.profile_blocks(fits, fit_initial))
            part = choices.part_of(form, page, "drawn", len(fits.results), PANELS)
            some = replace(fits, results=fits.results.iloc[part])
            page.figures(drawn(lambda: profile_plots(some)))


class Remaining(Tab):
    """Cores or carbonation depths, and the cover, give the years that a structure has left."""

    title = "Remaining life"
    uploads = dict.fromkeys(("files", "mapping_file", "cover_survey", "project"), False)

    @staticmethod
    def controls() -> tuple[TagChild, TagChild]:
        beside = [
            fields.text("cover_mm", "mm", 'or as "2 in"'),
            fields.text("cover_sd_mm", "mm", "8"),
            fields.upload("cover_survey", "in place of those two"),
            fields.text("binder_kg_m3", "kg/m³", 'or as "611 lb/yd3"'),
            fields.text("age_years", "years", "The file's"),
            fields.row(fields.text("zone", example="All"), fields.text("element", example="All")),
            fields.box("carbonation", " of a file that has profiles too"),
            fields.fold(
                "Assumptions",
                [fields.text(name, *texts) for name, texts in _OF_PROFILES.items()],
                fields.text("future_ageing", example="0, the safe side"),
                fields.text("target_beta", example="1.3"),
                fields.upload("project"),
            ),
            reading_fields(),
        ]
        return beside, fields.upload("files", "of chloride profiles, or of carbonation depths")

    def draw(self, form: Form, page: Page) -> None:
        from ...figures.remaining import remaining_plots

        if not form.files():
            page.add(fields.note("Give the measurements from a standing structure, and its cover."))
            return
        numbers = ("age_years", "future_ageing", "target_beta", *_OF_PROFILES)
        given: dict[str, Any] = {name: form.number(name) for name in numbers}
        given |= {name: form.figure(name) for name in ("cover_mm", "cover_sd_mm", "binder_kg_m3")}
        given |= {name: form.text(name) for name in ("zone", "element")}
        with (
            opened(form, page, form.files()) as ((path,), options),
            as_files(form.files("cover_survey")) as surveys,
            as_files(form.files("project")) as projects,
        ):
            found = life.remaining_life(
                path,
                next(iter(projects), None),
                cover_survey=next(iter(surveys), None),
                carbonation=bool(form.ticked("carbonation")),
                **given,
                **options,
            )
        page.offer_csv("The forecast, as CSV", "remaining-life.csv", lambda: found.curve)
        first, *others = reports.remaining.remaining_blocks(found)
        *answer, meaning = first.notes
        first = replace(first, lead="\n".join(answer), notes=[meaning])
        figures = drawn(lambda: remaining_plots(found))
        drawings = [figure.svg for figure in figures.values()]
        source = ", ".join(file.name for file in (*form.files(), *form.files("cover_survey")))
        report = partial(html_page, "Remaining life", source, first, drawings, others)
        page.offer("Report to hand over", "remaining-life.html", report)
        page.blocks(first)
        page.figures(figures)
        page.blocks(*others)
