"""The last step of the laboratory commands: store the results if asked, and set the exit status."""

from collections.abc import Callable
from typing import Any

import click

from ..kb.messages import MixlifeError
from . import output


def save_results(
    records: Callable[[], Any], refused: int, source: str | None, skip_invalid: bool, db: str | None
) -> None:
    """Store all of the records or none, as ``add`` does. Refusals give a non-zero exit."""
    if source and refused and not skip_invalid:
        raise MixlifeError(
            "Nothing was stored, because of what was refused. Put it right, or store the rest "
            "with --skip-invalid."
        )
    if source:
        from ..kb import add
        from .reports.records import outcome

        addition = add(records(), source_key=source, skip_invalid=skip_invalid, db=db)
        output.notice(outcome(addition))
    elif refused:
        raise click.exceptions.Exit(1)
