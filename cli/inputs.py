"""How a command gets its mixes: from files or from ``--mix``, through the one reader."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ..kb import reading
from .options import INPUT_FILE, Command, together
from .questions import READER

#: A table of records to fill in.
TEMPLATE = """\
# One row for each mix and age. Delete the columns that you do not need. Write n.r. if unknown.
# A result may be 8.2 or 8.2 ± 0.6 or <0.5. Units are 1e-12 m2/s and coulombs and MPa.
source,mix,cement_type,w_b,binder_kg_m3,fly_ash_pct,slag_pct,silica_fume_pct,\
fine_aggregate_kg_m3,coarse_aggregate_kg_m3,age_days,method,dnssm,charge_passed,strength,note
"""


def _collect(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> None:
    entries = {}
    for pair in pairs:
        # A header may hold "=" itself, as in "n=3"; a constant's value may too.
        name, _, value = pair.rpartition("=") if param.name == "columns" else pair.partition("=")
        if not name.strip() or not value.strip():
            raise click.BadParameter(f"write it as {param.metavar}.")
        entries[name.strip()] = value.strip()
    if entries:
        ctx.meta.setdefault("mixlife.mapping", {})[param.name] = entries


def _collect_cells(ctx: click.Context, _: click.Parameter, cells: Sequence[Sequence[str]]) -> None:
    for header, old, new in cells:
        values = ctx.meta.setdefault("mixlife.mapping", {}).setdefault("values", {})
        values.setdefault(header, {})[old] = new


def _combine(ctx: click.Context, _: click.Parameter, path: Path | None) -> list[Any] | None:
    ctx.meta[READER] = ctx
    return [part for part in (path, ctx.meta.get("mixlife.mapping")) if part] or None


def _entry_option(flag: str, name: str, metavar: str, text: str, **more: Any) -> Command:
    # Eager, so that `_combine` finds the entries wherever they stand on the line.
    settings: dict[str, Any] = {
        "is_eager": True,
        "expose_value": False,
        "callback": _collect,
    } | more
    return click.option(flag, name, multiple=True, metavar=metavar, help=text, **settings)


#: These arrive together as the argument ``mapping``.
mapping_options = together(
    click.option(
        "--mapping",
        type=INPUT_FILE,
        callback=_combine,
        help="TOML file that says what the table cannot.",
    ),
    _entry_option(
        "--column", "columns", "HEADER=MEANING", 'What a header means, as "FA=fly_ash, kg/m3".'
    ),
    _entry_option("--set", "constants", "NAME=VALUE", 'A value for every row, as "age_days=28".'),
    _entry_option(
        "--cell",
        "values",
        "HEADER OLD NEW",
        "Read the cells OLD under a header as NEW.",
        nargs=3,
        callback=_collect_cells,
    ),
)
mix_option = click.option(
    "--mix",
    "mix_texts",
    multiple=True,
    metavar="TEXT",
    help='A mix in place of a file, as "w_b=0.4,slag_pct=50". Repeat for more.',
)
encoding_option = click.option(
    "--encoding", help="Text encoding, if not UTF-8, UTF-16, Windows-1252 or GB18030."
)
reading_options = together(mapping_options, encoding_option)


def reading_of(
    file: Path | Sequence[Path] | None,
    mix_texts: Sequence[str] = (),
    mapping: reading.MappingLike | None = None,
    encoding: str | None = None,
) -> reading.Reading:
    """Read the files or the typed mixes, whichever were given, and report what was found."""
    if bool(file) == bool(mix_texts):
        raise click.UsageError(
            "Give a file or --mix, not both."
            if file
            else 'Give a file, or a mix such as --mix "w_b=0.4,slag_pct=50".'
        )
    if file:
        found = reading.read_table(file, mapping=mapping, encoding=encoding)
    else:
        found = reading.read_mixes(mix_texts, mapping=mapping)
    found.report()
    return found
