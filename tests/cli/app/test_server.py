import importlib.util
import socket

import pytest


def test_a_port_in_use_gets_a_message(run):
    pytest.importorskip("shiny")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("app", "--port", port)
    assert result.exit_code == 1
    assert f"Port {port} is in use" in result.stderr and "--port" in result.stderr


def test_a_file_that_is_no_database_is_refused_before_the_start(run, tmp_path, monkeypatch):
    pytest.importorskip("shiny")
    monkeypatch.setattr("mixlife.cli.app.server._run", lambda *_: pytest.fail("the app started"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "notes.txt").write_text("not a database, and long enough to have a header " * 9)
    result = run("app", "--port", port, "--db", tmp_path / "notes.txt")
    assert result.exit_code == 1 and "notes.txt" in result.stderr


def test_without_the_extra_there_is_one_install_line(run, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name: None if name == "shiny" else find(name)
    )
    result = run("app")
    assert result.exit_code == 1
    assert len(result.stderr.splitlines()) == 1 and 'pip install ".[app]"' in result.stderr
