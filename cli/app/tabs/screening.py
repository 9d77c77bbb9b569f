"""The tab of ``mixlife screen``."""

from typing import Any

from htmltools import TagChild, tags

from ....kb.scales import scale
from ....kb.vocabulary import APPLICATIONS
from ....models.life import Project, project_template
from ....models.life.limit_tables import BUNDLED, bundled_table
from ....models.printed_units import printed_in
from ....models.screening import screen
from ...output import MAX_TABLE_ROWS
from ...project_options import any_given, project_of
from ...reports.html import charts, html_report
from ...reports.screening import long_sections
from ...reports.verdicts import answer_block
from .. import fields, mixes
from ..form import Form
from ..page import Page
from ..tab import Tab
from ..uploads import as_files

#: The figures of a requirement, each with its unit and an example.
_SITE = {
    "cover_mm": ("mm", 'or as "2 in"'),
    "life_years": ("years", ""),
    "temperature_c": ("°C", 'or as "50 F"'),
    "surface_chloride_pct": ("% of binder", ""),
    "strength": ("", "C40/50, 5000 psi, or a mean in MPa"),
}
_LIMITS = {
    "max_dnssm": ("10⁻¹² m²/s, at 28 days", ""),
    "max_charge": ("coulombs", ""),
    "min_resistivity": ("with its unit", "21 kohm-cm surface"),
    "test_age_days": ("days", "28 to 56"),
    "max_w_c": ("", "The exposure's"),
    "min_cement_kg_m3": ("kg/m³", "The exposure's"),
    "cover_sd_mm": ("mm", "8"),
    "target_beta": ("", "1.3"),
    "exchange_rate": ("of your prices' currency to the US dollar", ""),
}
_TITLE_BLOCK = ("title", "client", "element", "reference", "revision", "prepared_by", "checked_by")
_UNITS = {"si": "SI", "us": "US customary"}
_FIGURES = {"working": "reliability", "production": "control-chart", "chloride": "ranges"}


class Screen(Tab):
    """Mixes and a requirement give the decision, and the report to hand over."""

    title = "Screen mixes"
    uploads = mixes.UPLOADS | {"project": False}

    @staticmethod
    def controls() -> tuple[TagChild, TagChild]:
        en, *others = (bundled_table(table) for table in BUNDLED)
        beside: list[TagChild] = [
            fields.boxes("exposure", [*en.classes]),
            [
                fields.fold(t.name, fields.boxes("exposure", sorted(t.classes), titled=False))
                for t in others
            ],
            [fields.text(name, *texts) for name, texts in _SITE.items()],
            fields.select("resistance_class", scale("dnssm").names[:-1], "None"),
            fields.fold("More limits", [fields.text(name, *t) for name, t in _LIMITS.items()]),
            fields.fold(
                "Project file",
                fields.upload("project", "for prices, bars and all else"),
                fields.slot("template"),
            ),
            fields.fold("Title block of the report", [*map(fields.text, _TITLE_BLOCK)]),
            fields.select("units", _UNITS),
            fields.select("micp", APPLICATIONS, "No treatment"),
        ]
        return beside, mixes.mixes_fields(examples=True)

    def draw(self, form: Form, page: Page) -> None:
        page.offer("A project file to fill in", "project.toml", project_template, "template")
        if not (given := mixes.given_mixes(form, page)):
            return
        units = form.choice("units", _UNITS)
        found = screen(given.reading, project=_project(form, units), micp=form.text("micp"))
        page.omitted(len(found.assessment), "mixes")
        page.offer(
            "Decision, on one page",
            "decision.html",
            lambda: html_report(found, given.title, (), units),
        )
        page.offer(
            "Full report", "screening.html", lambda: html_report(found, given.title, None, units)
        )
        page.offer_csv("All numbers, as CSV", "screening.csv", lambda: found.mixes)
        with printed_in(units):
            if found.verdicts:
                page.blocks(answer_block(found, MAX_TABLE_ROWS))
            else:
                page.add(fields.note("For verdicts, give an exposure, a strength or a limit."))
            drawings = charts(found)
            sections = long_sections(found, MAX_TABLE_ROWS)
            for name in sorted(sections, key=lambda name: name != "production"):
                first, *others = sections[name]
                if name == "micp" and found.what_if is not None:  # the what-if comes last
                    page.add(tags.div(data_follows=name))
                    page.blocks(others.pop())
                page.blocks(first)
                if name in drawings:
                    page.chart(_FIGURES[name], drawings[name])
                page.blocks(*others)


def _project(form: Form, units: str) -> Project | None:
    given: dict[str, Any] = {name: form.figure(name) for name in _SITE | _LIMITS}
    given["exposure"] = tuple(form.ticked("exposure"))
    given["resistance_class"] = form.text("resistance_class")
    with as_files(form.files("project")) as paths:
        given["project_file"] = paths[0] if paths else None
        if not any_given(given):
            return None
        return project_of(given | {name: form.text(name) for name in _TITLE_BLOCK}, units)
