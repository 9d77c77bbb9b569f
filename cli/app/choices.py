"""The choices that several tabs share: a property, a model, and conditions on the records."""

from collections.abc import Iterable

from htmltools import Tag, tags

from ... import kb
from ...kb.messages import MixlifeError
from ...kb.reading.units import YEAR_DAYS
from ...kb.vocabulary import CONDITIONS, MIX_QUANTITIES, PROPERTIES
from ...models import saved
from ...models.estimators.catalogue import CATALOGUE, DEFAULT
from ...models.life.quantities import typed_number
from ..reports.labels import heading
from . import fields
from .form import Form
from .labels import as_field, label_of
from .page import Page

_NUMBERS = ("value", *MIX_QUANTITIES, *CONDITIONS)
_TEXTS = ("cement_type", "material", "method", "specimen", "zone", "organism", "application")
_SIGNS = {"<": "<", "<=": "≤", "=": "=", "!=": "≠", ">=": "≥", ">": ">", "~": "has"}
_CONDITIONS = range(3)
_DAYS = {"years": YEAR_DAYS, "days": 1.0}


def property_field(empty: str = "") -> Tag:
    """Ask for a property."""
    return fields.select("property", {name: heading(name) for name in PROPERTIES}, empty)


def property_of(form: Form) -> str:
    """Return the property that is chosen."""
    return form.choice("property", PROPERTIES)


def model_titles(names: Iterable[str]) -> dict[str, str]:
    """Return the words for models of the catalogue."""
    return {name: f"{name}: {CATALOGUE[name].title}" for name in names}


def model_of(form: Form, page: Page, property: str, others: Iterable[str] = ()) -> str:
    """Offer the default predictor, the property's saved models and `others` of the catalogue."""
    listed = saved.list_models()
    own = listed.loc[listed["property"] == property, "name"]
    models = model_titles([DEFAULT, *others]) | {name: f"{name} (saved)" for name in own}
    page.add(fields.select(f"model:{property}", models), slot="model")
    return form.choice(f"model:{property}", models)


def source_of(form: Form, page: Page) -> str | None:
    """Offer the collections, and the sources that the user added."""
    sources = kb.sources()
    names = [
        *sorted(sources["collection"].dropna().unique()),
        *sources["source"][~sources["bundled"]],
    ]
    page.add(fields.select("source", names, "Any"), slot="source")
    return form.choice("source", ["", *names]) or None


def part_of(form: Form, page: Page, name: str, count: int, size: int) -> slice:
    """Offer a long list in parts of one size. Another list starts at its first part again."""
    starts = {str(n): f"{n + 1:,} to {min(n + size, count):,}" for n in range(0, count, size)}
    if len(starts) > 1:
        page.add(fields.row(fields.select(f"{name}:{count}", starts)))
    start = int(form.choice(f"{name}:{count}", starts))
    return slice(start, start + size)


def time_field(name: str, example: str = "") -> Tag:
    """Ask for a time in years or in days."""
    unit = fields.drop_down("time_unit", fields.options(list(_DAYS)), aria_label="Unit of time")
    return fields.row(fields.text(name, example=example), unit)


def days_in_unit(form: Form) -> float:
    """Return the days in the unit of time that is chosen."""
    return _DAYS[form.choice("time_unit", _DAYS)]


def condition_fields() -> Tag:
    """Ask for conditions on the records, each with its column and its sign from a list."""
    columns = {"": "Column…"} | {name: heading(name) for name in (*_NUMBERS, *_TEXTS)}
    rows = [
        fields.row(
            fields.drop_down(f"column:{n}", fields.options(columns), aria_label="Column"),
            fields.drop_down(f"sign:{n}", fields.options(_SIGNS), aria_label="Sign"),
            fields.text_box(f"limit:{n}", aria_label="Value"),
        )
        for n in _CONDITIONS
    ]
    return tags.fieldset(tags.legend(label_of("where")), rows, class_="conditions")


def conditions_of(form: Form) -> list[str]:
    """Return the conditions that are complete, as `query` takes them."""
    found = []
    for n in _CONDITIONS:
        column, sign, text = (form.text(f"{part}:{n}") for part in ("column", "sign", "limit"))
        if not (column and text):
            continue
        if column in _TEXTS:  # text has no order, so the sign that stands first means "has"
            found.append(f"{column}{sign if sign in ('=', '!=') else '~'}'{text}'")
        elif (number := typed_number(text)) is None or sign == "~":
            raise MixlifeError(
                f"Under {as_field('where')}, compare {heading(column)} with a number, as < 0.45."
            )
        else:
            found.append(f"{column}{sign}{number!r}")
    return found
