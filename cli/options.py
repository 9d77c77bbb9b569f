"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..kb.outputs import protect
from ..kb.paths import database_path


class _InputFile(click.Path):
    """A file to read, which no output of the same command may replace."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        protect(value)
        return super().convert(value, param, ctx)


INPUT_FILE = _InputFile(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)

Command = Callable[..., Any]


def together(*options: Command) -> Command:
    """Join options into one decorator, which lists them in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def one_of(*names: str) -> "click.Choice[str]":
    """Return the type of an option that takes one of these names, in either case."""
    return click.Choice(names, case_sensitive=False)


def _database(ctx: click.Context, _: click.Parameter, value: str | None) -> str | None:
    db = value or ctx.find_root().params.get("db")
    protect(database_path(db), database=True)
    return db


db_option = click.option(
    "--db",
    metavar="PATH",
    callback=_database,
    help="Database file. Default: $MIXLIFE_DB, else your data folder.",
)
format_option = click.option(
    "--format",
    "fmt",
    type=one_of("table", "json", "csv"),
    default="table",
    help="Output format. Default: table.",
)
format_and_db_options = together(format_option, db_option)
replace_option = click.option(
    "--replace", is_flag=True, help="Overwrite a file that you wrote or changed yourself."
)
where_option = click.option(
    "--where", multiple=True, metavar="TEXT", help='A condition such as "w_b<0.45". Repeatable.'
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31), default=0, help="Random seed. Default: 0."
)
figure_options = together(
    click.option(
        "--figures",
        type=click.Path(file_okay=False, writable=True, path_type=Path),
        metavar="FOLDER",
        help="Write figures into this folder, each with its numbers as CSV.",
    ),
    click.option(
        "--figure-format",
        type=one_of("png", "svg", "pdf"),
        default="png",
        help="File type of the figures. Default: png.",
    ),
    replace_option,
)

#: The library's arguments whose option is more than their name with dashes.
_FLAGS = {
    "age_days": "--age",
    "age_years": "--age",
    "binder_kg_m3": "--binder",
    "co2_pct": "--co2",
    "cover_mm": "--cover",
    "cover_sd_mm": "--cover-sd",
    "density_kg_m3": "--density",
    "depth_mm": "--depth",
    "diameter_mm": "--diameter",
    "life_years": "--life",
    "temperature_c": "--temperature",
    "surface_chloride_pct": "--surface-chloride",
    "resistance_class": "--class",
    "min_cement_kg_m3": "--min-cement",
    "min_water_kg_m3": "--water",
    "temperature_sd_c": "--temperature-sd",
    "skin_mm": "--skin",
    "source_key": "--source",
}


def as_option(name: str, value: Any = None) -> str:
    """Word an argument of the library, and its value, as the option that gives it."""
    if name == "mapping" and isinstance(value, dict):
        return " ".join(map(_quoted, mapping_arguments(value)))
    flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    if value is None or value is True:
        return flag
    return f'{flag} "{value}"' if name == "mix" else f"{flag} {_quoted(str(value))}"


def _quoted(text: str) -> str:
    return text if re.fullmatch(r"[\w./=-]+", text) else f'"{text}"'


def mapping_arguments(mapping: dict[str, dict[str, Any]]) -> list[str]:
    """Return the arguments that give the columns, constants and values of a mapping."""
    pairs = [("--column", *entry) for entry in mapping.get("columns", {}).items()]
    pairs += [("--set", *entry) for entry in mapping.get("constants", {}).items()]
    words = [word for flag, key, value in pairs for word in (flag, f"{key}={value}")]
    for header, cells in mapping.get("values", {}).items():
        words += [word for old, new in cells.items() for word in ("--cell", header, old, new)]
    return words
