"""``mixlife app``."""

import click

from ...kb.messages import require_extra
from ..options import db_option


@click.command()
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=8501,
    metavar="N",
    help="The port on 127.0.0.1. Default: 8501.",
)
@click.option("--no-browser", is_flag=True, help="Print the address, and open no browser.")
@db_option
def app(port: int, no_browser: bool, db: str | None) -> None:
    """Screen, browse, add, train and explain in your browser.

    Only this computer can reach the app, and nothing leaves it. Ctrl+C stops it. It needs the
    'app' extra.

    \b
    Example:
      mixlife app --port 8600
    """
    require_extra("app", "streamlit")
    from ..app.server import serve

    serve(port, db, browser=not no_browser)
