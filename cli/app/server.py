"""Starting the app so that only this computer reaches it."""

import contextlib
import os
import socket
import sys
import warnings

import click

from ... import kb
from ...kb.messages import MixlifeError
from ...kb.paths import PathLike, database_path
from .. import output
from . import workers
from .guard import HOST, guarded


def serve(port: int, db: PathLike | None = None, browser: bool = False) -> None:
    """Run the app on a database until the process is stopped."""
    with _listening(port) as listener:
        kb.history(db)  # a file that is no database is refused here, not on every tab
        # The user's own settings for Shiny could turn on tracing, or connect to a reloader.
        for name in [name for name in os.environ if name.upper().startswith("SHINY_")]:
            del os.environ[name]
        os.environ |= {
            "MIXLIFE_DB": str(database_path(db).absolute()),
            "SHINY_OTEL_COLLECT": "none",
        }
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser sets the figures' text
        try:
            with contextlib.suppress(KeyboardInterrupt):
                _run(listener, f"http://{HOST}:{port}", browser)
        finally:
            workers.end_all()


def _run(listener: socket.socket, address: str, browser: bool) -> None:
    import uvicorn

    from .layout import make_app

    # With no pings, a page and what was typed in it outlast a computer's sleep.
    config = uvicorn.Config(
        guarded(make_app()), log_level="error", proxy_headers=False, ws_ping_interval=None
    )
    output.notice(f"mixlife is at {address}, for this computer only. Ctrl+C stops it.")
    if browser and sys.stderr.isatty():
        click.launch(address)
    uvicorn.Server(config).run([listener])


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except PermissionError:
        raise MixlifeError(f"You may not use port {port}. Choose another with --port.") from None
    except OSError:
        raise MixlifeError(
            f"Port {port} is in use. If the app is running already, open http://{HOST}:{port}. "
            f"Otherwise choose another port, as --port {port + 1 if port < 65535 else 8501}."
        ) from None
