"""The options of every command that writes figures."""

from pathlib import Path

import click

KINDS = ("png", "svg", "pdf")

figures_option = click.option(
    "--figures",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    metavar="FOLDER",
    help="Write figures into this folder, each with its numbers as CSV.",
)
figure_format_option = click.option(
    "--figure-format",
    type=click.Choice(KINDS, case_sensitive=False),
    default="png",
    help="File type of the figures. Default: png.",
)
