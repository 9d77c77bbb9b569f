"""The real command, in a real browser."""

import os
import shutil
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from mixlife import kb

pytest.importorskip("streamlit")
playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def fitted(run):
    """Fit the default models before the database is copied, so that other tests share them."""
    run("screen", "--example")


@pytest.fixture
def address(fitted, db, tmp_path):
    """A running app. Only --db names its database, and its temporary files have their folder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "temporary").mkdir()
    env = os.environ | {
        "MIXLIFE_DB": str(tmp_path / "other.sqlite"),
        "TMPDIR": str(tmp_path / "temporary"),
        "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true",
    }
    command = [sys.executable, "-c", "from mixlife.cli.main import run; run()", "app"]
    command += ["--port", str(port), "--db", str(db), "--no-browser"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = f"http://127.0.0.1:{port}"
            assert any(url in line for line in process.stderr)
            yield url
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


def test_screening_and_adding_in_a_browser(address, db, tmp_path, run, names, named_mixes):
    file = tmp_path / "mixes.csv"
    file.write_bytes(named_mixes)
    hosts = set()
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.goto(address)
        tab = page.get_by_role("tabpanel")
        tab.get_by_role("cell", name="slag").first.wait_for()

        tab.get_by_text("File", exact=True).click()
        tab.get_by_text("Mixes and results may be in two files").wait_for()
        tab.locator("input[type=file]").first.set_input_files(file)
        tab.get_by_role("cell", name="混凝土").first.wait_for()
        assert (
            tab.locator(".mixlife table").first.locator("td:first-child").all_inner_texts() == names
        )
        with page.expect_download() as download:
            tab.get_by_role("button", name="as CSV").click()
        printed = run("screen", file, "--format", "csv").stdout
        assert download.value.path().read_text(encoding="utf-8-sig") == printed
        with page.expect_download() as download:
            tab.get_by_role("button", name="Report to hand over").click()
        assert "&lt;script&gt;" in download.value.path().read_text(encoding="utf-8")
        assert tab.get_by_alt_text("Dnssm of each mix").evaluate("image => image.naturalWidth")

        page.get_by_role("tab", name="Add records").click()
        upload = tab.locator("input[type=file]").first
        upload.set_input_files(file)
        tab.get_by_role("button", name="Add to the database").click()
        tab.get_by_text(f"Added {len(names)} records").wait_for()
        bad = {"name": "**b** $x$.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7 a, b"}
        tab.get_by_text("You will see how they are read").wait_for()
        upload.set_input_files(bad)
        tab.get_by_role("alert").get_by_text("**b** $x$.pdf is not a table.").wait_for()

    assert sorted(kb.query(where="bundled=no", db=db)["mix"]) == sorted(names)
    assert not (tmp_path / "other.sqlite").exists()
    assert not list((tmp_path / "temporary").iterdir())
    assert hosts - {None} == {"127.0.0.1"}
