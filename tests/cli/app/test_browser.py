"""The real command, in a real browser of 1280 × 800."""

import io
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

import pandas as pd
import pytest

from mixlife import kb
from mixlife.kb.reading.files import MAX_BYTES

pytest.importorskip("shiny")
psutil = pytest.importorskip("psutil")
playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP site.invalid 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
PATIENCE_MS = 120_000
#: The app, with every look-up and connection that it tries written to its error stream.
WATCHED = """
import sys
from mixlife.cli.main import run
OUT = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")
sys.addaudithook(lambda event, args: event in OUT and print(event, args, file=sys.stderr))
run()
"""
RESULTS = "mix,w_b,binder_kg_m3,age_days,dnssm\nA,0.40,380,28,{}\nB,0.45,360,28,11.5\n"


@pytest.fixture(scope="module")
def app(run, bundled_db, tmp_path_factory):
    """A running app. Only --db names its database, and its temporary files have their folder."""
    run("screen", "--example")  # fitted before the database is copied, so other tests share it
    folder = tmp_path_factory.mktemp("app")
    db = shutil.copytree(bundled_db.parent, folder / "data") / bundled_db.name
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (temporary := folder / "temporary").mkdir()
    env = os.environ | {"MIXLIFE_DB": str(folder / "other.sqlite"), "TMPDIR": str(temporary)}
    env |= {"SHINY_AUTORELOAD_PORT": "9", "SHINY_DEV_MODE": "1"}
    command = [sys.executable, "-c", WATCHED, "app", f"--port={port}", f"--db={db}", "--no-browser"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = f"http://127.0.0.1:{port}"
            assert url in process.stderr.readline()
            own = psutil.Process(process.pid)
            yield SimpleNamespace(url=url, port=port, db=db, process=own, temporary=temporary)
        finally:
            process.send_signal(signal.SIGINT)
        # The stream ends only when every worker has.
        assert process.stderr.read() == ""
    assert not (folder / "other.sqlite").exists()
    assert not [path for path in temporary.rglob("*") if path.is_file()]


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)


class User:
    """One browser tab, with the app's open tab as `form`."""

    def __init__(self, page, url, tab):
        self.page, self.form = page, page.locator("form:not([hidden])")
        page.goto(url)
        self.wait()
        self.open(tab)

    def wait(self):
        self.page.locator("form:not([hidden])[aria-busy=false]").wait_for()
        return self

    def open(self, tab):
        self.page.get_by_role("tab", name=tab).click()
        folds = self.wait().form.locator("aside details:not(li details)")
        folds.evaluate_all("folds => folds.forEach(fold => fold.open = true)")

    def field(self, name):
        return self.form.locator(f"[name='{name}']")

    def choose(self, name, value):
        self.form.locator(f"[name='{name}'][value='{value}']").click()

    def click(self, words):
        self.form.get_by_role("button", name=words).first.click()

    def drop(self, name, content):
        content = content.encode() if isinstance(content, str) else content
        with self.page.expect_response(lambda response: "/upload/" in response.url):
            file = {"name": name, "mimeType": "text/csv", "buffer": content}
            self.form.locator("input[id$=-files]").set_input_files(file)
        self.form.locator(".held").get_by_text(name, exact=True).wait_for()

    def download(self, words):
        with self.page.expect_download() as download:
            self.click(words)
        return download.value.path().read_bytes()

    def csv(self, words="as CSV"):
        return pd.read_csv(io.BytesIO(self.download(words)))

    def sees(self, words):
        """Wait for words, which must appear with no scrolling."""
        found = self.form.get_by_text(words).first
        playwright.expect(found).to_be_in_viewport(timeout=PATIENCE_MS)

    def rows(self):
        rows = self.form.locator("[data-slot=result] table").first.locator("tbody tr")
        return [text.split("\t") for text in rows.all_inner_texts()]


@pytest.fixture
def visit(app, browser):
    """Open the app. Its pages may ask no other host for anything, and may raise no error."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(PATIENCE_MS)
    hosts, errors = set(), []
    context.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    context.on("weberror", lambda error: errors.append(error.error))

    def visit(tab="Screen mixes"):
        page = context.new_page()
        page.on("websocket", lambda socket: hosts.add(urlsplit(socket.url).netloc))
        return User(page, app.url, tab)

    yield visit
    context.close()
    assert hosts - {""} == {f"127.0.0.1:{app.port}"} and not errors


def until(condition):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def own(app, source):
    found = kb.query(where="bundled=no", db=app.db)
    return sorted(found["value"][found["source"] == source])


def test_a_download_is_of_what_the_screen_shows(visit):
    user = visit()
    user.choose("way", "Text")
    user.field("lines").fill("cement_type=CEM III/B, w_b=0.38, binder_kg_m3=400, dnssm=2")
    user.choose("exposure", "XS3")
    site = {"cover_mm": 110, "life_years": 100, "temperature_c": 10, "surface_chloride_pct": 3}
    for name, value in site.items():
        user.field(name).fill(str(value))
    assert user.wait().csv()["verdict"].tolist() == ["meets"]

    # Each click follows the last key at once, with no Enter and no pause.
    user.field("cover_mm").fill("20")
    assert user.csv()["verdict"].tolist() == ["fails"]
    assert "fails" in user.wait().rows()[0][1]
    user.sees("fails")
    user.field("cover_mm").fill("110")
    decision = user.download("Decision").decode()
    assert "meets" in user.wait().rows()[0][1] and "110 mm" in decision

    user.open("Browse records")
    user.field("column:0").select_option("w_b")
    user.field("limit:0").fill("0.5")
    user.wait().field("limit:0").fill("0.3")
    records = user.csv("These records")
    assert len(records) and records["w_b"].max() < 0.3
    user.sees(f"{len(records):,} records from")
    assert user.download("PNG").startswith(b"\x89PNG")


def test_nothing_typed_into_the_grid_is_lost(visit):
    user = visit()
    assert all(row[0].startswith("Example") for row in user.rows())
    user.click("Clear the made-up examples")
    for row, cells in enumerate([["0.39", "420", "10", "55"], ["0,5", "350", "0", "0,5"]]):
        user.form.locator(".grid tbody tr").nth(row).get_by_label("w/b").click()
        for cell in cells:
            user.page.keyboard.type(cell)
            user.page.keyboard.press("Tab")
            user.page.wait_for_timeout(400 * row)  # the second row is typed while replies arrive
    inputs = ["w_b", "binder_kg_m3", "fly_ash_pct", "slag_pct"]
    assert user.csv()[inputs].to_numpy().round(6).tolist() == [
        [0.39, 420, 10, 55],
        [0.5, 350, 0, 0.5],
    ]


def test_no_made_up_value_stays_in_a_mix_of_the_users(visit):
    def paste(text):
        event = """(cell, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            cell.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        }"""
        names.first.evaluate(event, text)

    user = visit()
    names = user.form.locator(".grid").get_by_label("Mix", exact=True)
    paste("N1\t\t\t0,42\nN2\t\t\t0,42\n")
    names.nth(2).fill("N3")
    user.form.locator(".grid").get_by_label("w/b").nth(2).fill("0.42")
    user.click("Clear the made-up examples")
    mixes = user.csv()
    assert mixes["mix"].tolist() == ["N1", "N2", "N3"]
    assert mixes["dnssm"].tolist() == pytest.approx([mixes["dnssm"][0]] * 3)

    paste("w/b\tSlag %\n0,40\t50\n")  # read by its headers, and not by the grid's
    assert user.csv()["slag_pct"].tolist() == [50]


def test_stop_ends_the_work_and_changes_nothing(visit, app):
    user = visit("Train and compare")
    for model in ("default", "ridge"):
        user.choose("models", model)
    user.choose("split", "study")
    user.wait().open("Train and compare")
    user.field("set:forest:n_estimators").fill("5")
    user.click("Compare")
    user.sees("held-out scores")
    scores = user.rows()
    user.click("Train and save")
    user.sees("Saved 'dnssm-forest'")
    (model,) = app.db.parent.rglob("dnssm-forest.zip")
    saved = model.read_bytes()

    def cpu_seconds():
        total = 0
        for worker in app.process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                total += sum(worker.cpu_times()[:2])
        return total

    user.choose("replace", "yes")
    user.field("tune").select_option("random")
    user.field("budget").fill("100000")
    for button in ("Compare", "Train and save"):
        before = cpu_seconds()
        user.click(button)
        user.sees("Stop")
        until(lambda before=before: cpu_seconds() > before + 1)
        # The first child only tracks the workers' locks.
        workers = app.process.children(recursive=True)[1:]
        user.click("Stop")
        user.sees("Stopped. Nothing was changed.")
        until(lambda workers=workers: not any(map(alive, workers)))
        assert user.form.locator(".working").is_hidden() and user.rows() == scores
        assert model.read_bytes() == saved


def test_undo_in_an_older_tab_refuses(visit, app, tmp_path):
    def add(source, value):
        (tmp_path / f"{source}.csv").write_text(f"mix,w_b,dnssm\nU,0.4,{value}\n")
        kb.add(tmp_path / f"{source}.csv", source_key=source, db=app.db)

    def undo_newest(user):
        user.form.get_by_text("Undo…").first.click()
        user.click("Take back batch")

    add("First", 7.1)
    older, newer = visit("Add records"), visit("Add records")
    undo_newest(newer)
    newer.sees("Took back batch")
    add("Second", 7.2)
    undo_newest(older)
    older.sees("Nothing was changed, because the records have changed")
    assert own(app, "Second") == [7.2] and not own(app, "First")
    undo_newest(older)
    older.sees("Took back batch")
    assert not own(app, "Second")


def test_a_corrected_file_replaces_its_first_copy(visit, app):
    user = visit("Add records")
    user.field("source_key").fill("Lab")
    user.drop("lab.csv", RESULTS.format(81))
    user.drop("lab.csv", RESULTS.format(18))
    user.sees("lab.csv replaces its first copy")
    user.drop("lab (2).csv", RESULTS.format(8.1))
    user.sees("lab (2).csv replaces lab.csv")
    user.click("Add to the database")
    user.sees("Added 2 records")
    assert own(app, "Lab") == [8.1, 11.5]

    # So does one that comes after the first was stored.
    user.drop("lab (2).csv", RESULTS.format(8.4))
    user.form.get_by_label("Is this a corrected copy").select_option("yes")
    user.click("Replace batch")
    user.sees("Took back batch")
    assert own(app, "Lab") == [8.4, 11.5]


def test_names_stay_text_and_choices_stay_made(visit, names, named_mixes):
    user = visit("Predict")
    user.choose("way", "File")
    user.drop("<b>m.csv", named_mixes)
    user.choose("way", "Table")
    user.wait().open("Browse records")
    user.open("Predict")
    user.choose("way", "File")
    assert [row[0] for row in user.wait().rows()] == names


def test_only_the_apps_own_page_is_answered(app, browser):
    def status(method="GET", path="/", **headers):
        connection = HTTPConnection("127.0.0.1", app.port)
        connection.request(method, path, None, {k.replace("_", "-"): v for k, v in headers.items()})
        return connection.getresponse().status

    websocket = {"path": "/websocket/", "Connection": "Upgrade", "Upgrade": "websocket"}
    websocket |= {"Sec_WebSocket_Key": "A" * 22 + "==", "Sec_WebSocket_Version": "13"}
    assert (status(), status(**websocket, Origin=app.url)) == (200, 101)
    for origin in ("http://site.invalid", f"http://127.0.0.1:{app.port + 1}", "null"):
        assert status(**websocket, Origin=origin) == status("POST", Origin=origin) == 403
    assert status(Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="iframe") == 403
    assert status("POST", Content_Length=str(MAX_BYTES + 1)) == 413
    # This browser takes site.invalid for 127.0.0.1, as another site could arrange.
    assert browser.new_page().goto(f"http://site.invalid:{app.port}").status == 403
    connections = app.process.net_connections()
    assert [each.laddr for each in connections if each.status == "LISTEN"] == [
        ("127.0.0.1", app.port)
    ]
