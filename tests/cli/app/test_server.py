import importlib.util
import socket

import pytest

from mixlife.cli.app import server
from mixlife.kb.reading.files import MAX_BYTES

USERS_CONFIG = """
[server]
address = "0.0.0.0"
enableCORS = false
enableXsrfProtection = false
corsAllowedOrigins = ["http://site.invalid"]
maxUploadSize = 5000
[browser]
gatherUsageStats = true
[theme]
font = "Remote:http://fonts.invalid/remote.css"
"""


@pytest.fixture
def configured(tmp_path, monkeypatch):
    """Streamlit's options once the app has set them, for a user with lax settings of their own."""
    pytest.importorskip("streamlit")
    from streamlit import config, net_util

    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text(USERS_CONFIG)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STREAMLIT_SERVER_ADDRESS", "0.0.0.0")
    monkeypatch.setenv("STREAMLIT_SERVER_ENABLE_STATIC_SERVING", "true")
    # These fail if Streamlit renames what the app replaces, and put it back afterwards.
    for module, name in [
        (config, "get_config_files"),
        (config, "_config_options"),
        (net_util, "get_external_ip"),
        (net_util, "get_internal_ip"),
    ]:
        monkeypatch.setattr(module, name, getattr(module, name))
    server.configure(8765)
    return config.get_option


def test_the_users_own_settings_change_nothing(configured):
    assert (configured("server.address"), configured("server.port")) == ("127.0.0.1", 8765)
    assert configured("server.enableCORS") and configured("server.enableXsrfProtection")
    assert not configured("browser.gatherUsageStats") and not configured("server.showEmailPrompt")
    assert not configured("server.corsAllowedOrigins")
    assert not configured("server.enableStaticServing")
    assert "Remote" not in str(configured("theme.font"))
    assert configured("server.maxUploadSize") * 10**6 == MAX_BYTES


def test_another_sites_page_is_refused_without_a_lookup(configured, monkeypatch):
    from streamlit.web.server.server_util import is_url_from_allowed_origins

    attempts = []

    def refuse(*args, **kwargs):
        attempts.append(args)
        raise OSError("this test has no network")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    assert is_url_from_allowed_origins("http://127.0.0.1:8765")
    assert not is_url_from_allowed_origins("http://site.invalid")
    assert attempts == []


def test_a_port_in_use_gets_a_message(run):
    pytest.importorskip("streamlit")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("app", "--port", port)
    assert result.exit_code == 1
    assert f"Port {port} is in use" in result.stderr and "--port" in result.stderr


def test_a_file_that_is_no_database_is_refused_before_the_start(run, tmp_path, monkeypatch):
    pytest.importorskip("streamlit")
    monkeypatch.setattr(server, "_check_port", lambda port: None)
    monkeypatch.setattr(server, "configure", lambda port: pytest.fail("the app started"))
    (tmp_path / "notes.txt").write_text("not a database, and long enough to have a header " * 9)
    result = run("app", "--db", tmp_path / "notes.txt")
    assert result.exit_code == 1 and "notes.txt" in result.stderr


def test_without_the_extra_there_is_one_install_line(run, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name: None if name == "streamlit" else find(name)
    )
    result = run("app")
    assert result.exit_code == 1
    assert len(result.stderr.splitlines()) == 1 and 'pip install ".[app]"' in result.stderr
