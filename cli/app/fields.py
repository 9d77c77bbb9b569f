"""The controls of a form, as HTML. Tags escape their text, so a user's words stay text."""

from collections.abc import Collection, Iterable, Mapping

from htmltools import Tag, TagAttrs, TagChild, tags
from shiny import ui

from .labels import label_of

#: Values, or each value with the words that are shown for it.
Choices = Iterable[str] | Mapping[str, str]
#: A form is sent whole, so Shiny must not send its controls one by one.
_UNBOUND: TagAttrs = {"data-shiny-no-bind-input": True}


def labelled(name: str, control: TagChild, unit: str = "", label: str | None = None) -> Tag:
    """Put a control under its label."""
    words = tags.span(label or label_of(name), tags.small(f" {unit}") if unit else None)
    return tags.label(words, control, class_="field")


def text(name: str, unit: str = "", example: str = "", label: str | None = None) -> Tag:
    """Ask for a line of text. Numbers are text too: a number field would drop a decimal comma."""
    return labelled(name, text_box(name, placeholder=example), unit, label)


def text_box(name: str, **attributes: str) -> Tag:
    """Return a line of text with no label."""
    return tags.input(_UNBOUND, {"type": "text", "name": name, **attributes})


def lines(name: str, example: str, unit: str = "one a line") -> Tag:
    """Ask for several lines of text."""
    control = tags.textarea(_UNBOUND, name=name, placeholder=example, rows="3")
    return labelled(name, control, unit)


def options(choices: Choices, chosen: str | None = None) -> list[Tag]:
    """Return the entries of a drop-down."""
    pairs = _pairs(choices)
    return [tags.option(words, value=value, selected=value == chosen) for value, words in pairs]


def drop_down(name: str, *entries: TagChild, **attributes: str) -> Tag:
    """Return a drop-down with no label."""
    return tags.select(_UNBOUND, {"name": name, **attributes}, *entries)


def select(name: str, choices: Choices, empty: str = "", chosen: str | None = None) -> Tag:
    """Ask for one of a list. `empty` is the entry for none of them, if there is one."""
    first = options({"": empty}) if empty else None
    return labelled(name, drop_down(name, first, options(choices, chosen)))


def box(name: str, words: str = "") -> Tag:
    """Ask yes or no."""
    return _choice("checkbox", name, "yes", f"{label_of(name)}{words}", False)


def boxes(name: str, choices: Choices, ticked: Collection[str] = (), titled: bool = True) -> Tag:
    """Ask for any of a list."""
    each = [_choice("checkbox", name, *pair, pair[0] in ticked) for pair in _pairs(choices)]
    return tags.fieldset(tags.legend(label_of(name)) if titled else None, each, class_="choices")


def radios(name: str, title: str, choices: Choices) -> Tag:
    """Ask for one of a few, the first unless another is chosen."""
    each = [_choice("radio", name, *pair, not n) for n, pair in enumerate(_pairs(choices))]
    return tags.fieldset(tags.legend(title), each, class_="choices ways")


def upload(name: str, hint: str = "", many: bool = False) -> Tag:
    """Ask for files of any name, since the reader goes by their content. It lists those held."""
    title = label_of(name) if many else label_of(name).replace("Files", "File")
    words = tags.span(title, tags.small(f" {hint}") if hint else None)
    chooser = ui.input_file(
        name, words, multiple=many, button_label="Choose…", placeholder="or drop here", width="100%"
    )
    return tags.div(chooser, slot(f"held {name}"), class_="upload field")


def button(words: str, action: str, value: str = "", kind: str | None = None) -> Tag:
    """Return a button that sends the form with an action, and a value that says what it is for."""
    return tags.button(words, type="button", class_=kind, data_action=action, data_value=value)


def fold(title: str, *children: TagChild) -> Tag:
    """Keep what is seldom needed out of the way."""
    return tags.details(tags.summary(title), *children)


def row(*children: TagChild) -> Tag:
    """Set controls side by side."""
    return tags.div(*children, class_="side-by-side")


def note(words: str) -> Tag:
    """Return a line of small print."""
    return tags.p(words, class_="note")


def slot(name: str, *children: TagChild) -> Tag:
    """Return a place that each `Page` fills."""
    return tags.div(*children, data_slot=name)


def _pairs(choices: Choices) -> list[tuple[str, str]]:
    return list(choices.items()) if isinstance(choices, Mapping) else [(c, c) for c in choices]


def _choice(kind: str, name: str, value: str, words: str, ticked: bool) -> Tag:
    control = tags.input(_UNBOUND, type=kind, name=name, value=value, checked=ticked)
    return tags.label(control, words, class_="choice")
