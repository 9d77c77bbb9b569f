"""The app's actions in Chromium, each beside the command that does the same, on the same files.

An action is timed from the click or the upload until the page has its whole answer, with its
figure. The app is running and its tab is open, but nothing has been worked out in it before:
each turn starts a new app. The command is a whole process. The opening comparison is clicked
as soon as its tab has opened, while the app's worker is still loading its libraries.
"""

import shutil
import socket
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from mixlife.cli.app.tabs.training import OPENING

from ..common import MIXLIFE, print_markdown, process_cost, scratch

TURNS = 3
IDLE = "form:not([hidden])[aria-busy=false]:has(.working[hidden])"
SITE = {"cover_mm": 75, "life_years": 100, "temperature_c": 10, "surface_chloride_pct": 3}
SITE_OPTIONS = "--exposure XS3 --cover 75 --life 100 --temperature 10 --surface-chloride 3"


def made_up_mixes(count):
    random = np.random.default_rng(count)
    return pd.DataFrame(
        {
            "mix": [f"M{number}" for number in range(count)],
            "w_b": random.uniform(0.3, 0.6, count).round(3),
            "binder_kg_m3": random.integers(320, 480, count),
            "fly_ash_pct": random.integers(0, 30, count),
            "slag_pct": random.integers(0, 50, count),
        }
    )


def made_up_cores(count):
    random, depths = np.random.default_rng(count), np.arange(5, 65, 10)
    content = random.uniform(2, 4, (count, 1)) * np.exp(
        -depths / random.uniform(12, 25, (count, 1))
    )
    return pd.DataFrame(
        {
            "Core": np.repeat([f"C{number}" for number in range(count)], len(depths)),
            "Age (years)": 30,
            "Depth (mm)": np.tile(depths, count),
            "Chloride (% of binder)": content.ravel().round(3),
        }
    )


@contextmanager
def opened(browser):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [MIXLIFE, "app", f"--port={port}", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as app:
        try:
            app.stderr.readline()
            page = browser.new_page()
            page.set_default_timeout(600_000)
            page.goto(f"http://127.0.0.1:{port}")
            yield page
        finally:
            app.terminate()


def seconds(page, tab, fields, step):
    """Open a tab and fill in its fields. Then time an upload, a click or a choice."""
    form = page.locator("form:not([hidden])")
    page.wait_for_selector(IDLE)
    page.get_by_role("tab", name=tab).click()
    for name, value in fields.items():
        if name in ("way", "exposure"):
            form.locator(f"[name={name}][value={value}]").check()
        else:
            form.locator(f"[name={name}]").fill(str(value))
    page.wait_for_selector(IDLE)
    start = time.perf_counter()
    if tab == "Browse":
        form.locator("[name=treatment]").select_option(step)
    elif isinstance(step, str):
        form.get_by_role("button", name=step).click()
    else:
        with page.expect_response(lambda response: "/upload/" in response.url):
            form.locator("input[id$=-files]").set_input_files(step)
        form.locator(".held").get_by_text(step.name).wait_for()
    page.wait_for_selector(IDLE)
    assert form.locator("[data-slot=result] td").count() and not form.locator(".error").count()
    return time.perf_counter() - start


def actions(folder):
    """Yield each action's title, its tab, fields and step, and its command."""
    compare = ["evaluate", "dnssm", "--model", ",".join(OPENING)]
    yield "The opening comparison", "Train", {}, "Compare", compare
    yield "SHAP values", "Explain", {}, "SHAP", ["explain", "dnssm"]
    yield "MICP evidence", "Browse", {}, "micp", ["micp"]
    for count in (6, 10_000):
        file, results = folder / f"{count}.csv", folder / f"{count}-results.csv"
        made_up_mixes(count).to_csv(file, index=False)
        made_up_mixes(count).assign(age_days=28, dnssm=8.5).to_csv(results, index=False)
        site = {"way": "File", "exposure": "XS3", **SITE}
        screen = ["screen", file, *SITE_OPTIONS.split()]
        yield f"Verdicts, {count:,} mixes", "Screen", site, file, screen
        yield (
            f"Dnssm, {count:,} mixes",
            "Predict",
            {"way": "File"},
            file,
            ["predict", "dnssm", file],
        )
        add = ["add", results, "--source=Lab", "--dry-run"]
        yield f"Preview, {count:,} records", "Add", {"source_key": "Lab"}, results, add
    for count in (6, 1000):
        made_up_cores(count).to_csv(file := folder / f"{count}-cores.csv", index=False)
        figures = ["--figures", folder / "figures", "--figure-format=svg"]
        yield f"{count:,} profiles", "profiles", {}, file, ["lab", "profile", file, *figures]
        remaining = ["life", "remaining", file, "--cover=60", *figures]
        yield f"Remaining life, {count:,} cores", "Remaining", {"cover_mm": 60}, file, remaining


with scratch() as folder, sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    process_cost(MIXLIFE, "screen", "--example")
    times = defaultdict(list)
    for _ in range(TURNS):
        for title, tab, fields, step, command in actions(folder):
            with opened(browser) as page:
                in_app = seconds(page, tab, fields, step)
            times[title].append((in_app, process_cost(MIXLIFE, *command).seconds))
rows = []
for title, pairs in times.items():
    app, command = map(statistics.median, zip(*pairs, strict=True))
    rows.append({"Action": title, "App, s": app, "Command, s": command, "Ratio": app / command})
print_markdown(rows)
