"""Starting Streamlit so that only this computer reaches it, and it reaches nothing."""

import os
import socket
import sys
import threading
import time
import warnings
from pathlib import Path
from typing import Any

import click

from ... import kb
from ...kb.messages import MixlifeError
from ...kb.paths import PathLike, database_path
from ...kb.reading.files import MAX_BYTES
from .. import output

HOST = "127.0.0.1"
SCRIPT = Path(__file__).with_name("script.py")

_OPTIONS = {
    "server.address": HOST,
    "server.allowedHosts": [HOST, "localhost"],  # no other site's name may be pointed at the app
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.maxUploadSize": MAX_BYTES // 10**6,
    "server.headless": True,
    "server.showEmailPrompt": False,
    "server.fileWatcherType": "none",
    "browser.gatherUsageStats": False,
    "global.developmentMode": False,
    "client.disableDataExport": True,  # its CSV would let a spreadsheet run "=1+1"
    "client.showErrorDetails": "none",
    "client.showErrorLinks": "false",
    "client.toolbarMode": "viewer",  # has Stop, and no Deploy
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "theme.base": "light",
    "theme.primaryColor": "#0072B2",
}


def serve(port: int, db: PathLike | None = None, browser: bool = False) -> None:
    """Run the app on a database until the process is stopped."""
    from streamlit.web import bootstrap

    _check_port(port)
    kb.history(db)  # a file that is no database is refused here, not on every tab
    os.environ["MIXLIFE_DB"] = str(database_path(db).absolute())
    options = configure(port)
    warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser sets the figures' text
    threading.Thread(target=_announce, args=(port, browser), daemon=True).start()
    bootstrap.run(str(SCRIPT), False, [], options)


def configure(port: int) -> dict[str, Any]:
    """Give Streamlit the app's options and no others, and return them.

    Streamlit has no option for either of the two things that are switched off here.
    """
    from streamlit import config, net_util
    from streamlit.web import bootstrap

    # The user's own settings can name fonts and themes on other hosts, or allow other origins.
    for name in [name for name in os.environ if name.upper().startswith("STREAMLIT_")]:
        del os.environ[name]
    vars(config).update(get_config_files=lambda _: [])
    # Before it refuses another site's page, Streamlit asks outside hosts for its own address.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)

    options = {**_OPTIONS, "server.port": port}
    bootstrap.load_config_options(options)
    return options


def _check_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except PermissionError:
        raise MixlifeError(f"You may not use port {port}. Choose another with --port.") from None
    except OSError:
        raise MixlifeError(
            f"Port {port} is in use. If the app is running already, open http://{HOST}:{port}. "
            f"Otherwise choose another port, as --port {port + 1 if port < 65535 else 8501}."
        ) from None


def _announce(port: int, browser: bool) -> None:
    """Give the address once it answers."""
    while True:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                break
        time.sleep(0.05)
    address = f"http://{HOST}:{port}"
    output.notice(f"mixlife is at {address}, for this computer only. Ctrl+C stops it.")
    if browser and sys.stderr.isatty():
        click.launch(address)
