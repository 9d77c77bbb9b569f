"""What a tab's fields held at one moment. The browser sends all of it with every event."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...kb.messages import MixlifeError
from ...models.life.quantities import typed_number
from .labels import as_field
from .uploads import Upload


@dataclass(frozen=True)
class Form:
    """The text of each field, the ticked boxes of each group, and the files held."""

    values: Mapping[str, Any] = field(default_factory=dict)
    uploads: Mapping[str, tuple[Upload, ...]] = field(default_factory=dict)

    def text(self, name: str) -> str | None:
        """Return a field's text, or None if it is empty."""
        return self.values.get(name, "").strip() or None

    def lines(self, name: str) -> list[str]:
        """Return the lines that hold something."""
        return [line.strip() for line in self.values.get(name, "").splitlines() if line.strip()]

    def ticked(self, name: str) -> list[str]:
        """Return the values of the ticked boxes."""
        return list(self.values.get(name, ()))

    def choice(self, name: str, choices: Collection[str]) -> str:
        """Return what is chosen, or the first choice if the list no longer has that."""
        chosen: Any = self.values.get(name)
        return chosen if chosen in choices else next(iter(choices))

    def files(self, name: str = "files") -> tuple[Upload, ...]:
        """Return the files that a field holds."""
        return self.uploads.get(name, ())

    def figure(self, name: str) -> float | str | None:
        """Return a number, or else the text, which may have a unit of its own."""
        text = self.text(name)
        number = typed_number(text) if text else None
        return text if number is None else number

    def number(self, name: str) -> float | None:
        """Return a number, with either decimal mark."""
        figure = self.figure(name)
        if isinstance(figure, str):
            raise MixlifeError(f"{as_field(name)} must be a number with no unit, not '{figure}'.")
        return figure

    def whole(self, name: str, low: int, high: int, usual: int) -> int:
        """Return a whole number within limits, or the usual one if the field is empty."""
        number = self.number(name)
        if number is not None and (number % 1 or not low <= number <= high):
            raise MixlifeError(
                f"{as_field(name)} must be a whole number from {low} to {high}, not {number:g}."
            )
        return usual if number is None else int(number)
