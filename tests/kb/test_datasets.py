import functools
import hashlib
import http.server
import json
import socket
import threading

import pytest
from pytest import approx

from mixlife import kb
from mixlife.kb import MixlifeError, datasets

MADE_UP = b"Ref,Mix,w/b,D\n[1],A,0.4,8\n,B,4.5,9\n[2],A,0.5,14\n[3],A,0.5,\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A made-up data set on a loopback server. Returns the file that is served."""
    file = tmp_path / "www" / "some" / "one" / "abc" / "氯 data.csv"
    file.parent.mkdir(parents=True)
    file.write_bytes(MADE_UP)
    sha256 = hashlib.sha256(MADE_UP).hexdigest()
    entry = {"summary": "Made up", "credit": "Nobody", "licence": "CC0", "notes": "A fixture."}
    entry |= {"repository": "some/one", "commit": "abc", "reference": {"title": "Made up"}}
    entry |= {"mapping": {"columns": {"D": "dnssm"}}, "studies": [["1", "2"]]}
    entry |= {"files": [{"name": "made-up.csv", "path": file.name, "sha256": sha256}]}
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "www")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(datasets, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(datasets, "_catalogue", lambda: {"made-up": entry})
        yield file
        server.shutdown()


def test_a_download_shows_its_credit_and_is_added_once(served, db, run):
    result = run("datasets", "add", "made-up")
    assert result.exit_code == 0
    assert all(text in result.stderr for text in ("Credit: Nobody", "Licence: CC0", "w/b 4.5"))
    records = kb.query(source="made-up")
    assert sorted(records["source"]) == ["made-up-1", "made-up-2"]
    assert records["study"].nunique() == 1
    assert kb.add_dataset("made-up", served).held == 2


@pytest.fixture
def three_sets(served, monkeypatch):
    """Three made-up sets, of which the second's file is missing. Returns the served folder."""
    entry, catalogue = datasets._catalogue()["made-up"], {}
    for name, value in {"first": 7, "lost": 8, "last": 9}.items():
        content = f"Ref,Mix,w/b,D\n[1],A,0.4,{value}\n".encode()
        sha256 = hashlib.sha256(content).hexdigest()
        file = {"name": f"{name}.csv", "path": f"{name}.csv", "sha256": sha256}
        catalogue[name] = entry | {"files": [file]}
        if name != "lost":
            served.with_name(file["path"]).write_bytes(content)
    monkeypatch.setattr(datasets, "_catalogue", lambda: catalogue)
    return served.parent


def test_all_sets_are_added_as_batches_past_one_that_fails(three_sets, db, run):
    result = run("datasets", "add", "--all", "--format", "json")
    first, lost, last = json.loads(result.stdout)
    assert result.exit_code == 1 and "Not added: lost." in result.stderr
    assert (first["batch"], last["batch"], last["error"]) == (1, 2, None)
    assert "404" in lost["error"] and "lost was not added" in result.stderr

    (three_sets / "lost.csv").write_bytes(b"Ref,Mix,w/b,D\n[1],A,0.4,8\n")
    assert run("datasets", "add", "--all").exit_code == 0
    assert sorted(kb.history()["batch"])[-3:] == [1, 2, 3]
    assert [kb.query(source=name)["value"].tolist() for name in ("first", "lost")] == [[7], [8]]


def test_copies_in_a_folder_are_found_by_content_and_nothing_is_downloaded(three_sets, db, run):
    folder = three_sets / "copies"
    (folder / "a folder").mkdir(parents=True)
    (folder / "renamed (1).csv").write_bytes((three_sets / "first.csv").read_bytes())
    (folder / "last.csv").write_bytes((three_sets / "last.csv").read_bytes() + b"\n")
    result = run("datasets", "add", "--all", "--folder", folder, "--dry-run")
    assert result.exit_code == 1 and "Not added: lost, last." in result.stderr
    assert "Dry run" in result.stdout and "Downloading" not in result.stderr

    outcomes = kb.add_all_datasets(folder)
    assert outcomes["first"].batch == 1
    assert "no unchanged copy of last.csv" in str(outcomes["last"])
    with pytest.raises(MixlifeError, match="Cannot read the folder"):
        kb.add_all_datasets(folder / "last.csv")


@pytest.mark.parametrize(
    "arguments",
    [(), ("made-up", "--all"), ("made-up", "--folder", "."), ("--all", "--file", __file__)],
)
def test_a_name_and_all_do_not_mix(served, run, arguments):
    assert run("datasets", "add", *arguments).exit_code == 2


def test_a_changed_or_missing_file_is_refused(served):
    served.write_bytes(MADE_UP + b"\n")
    for file in (None, served):
        with pytest.raises(MixlifeError, match="SHA-256 differs"):
            kb.read_dataset("made-up", file)
    served.unlink()
    with pytest.raises(MixlifeError, match=r"Cannot download .* 404 .* file='FILE'"):
        kb.read_dataset("made-up")


@pytest.mark.parametrize(
    ("proxy", "cause"),
    [
        ("http://me:secret@127.0.0.1:{closed}", "the proxy failed (Connection refused)"),
        ("http://me:secret@127.0.0.1:port", "the proxy's address, as in HTTPS_PROXY, is not valid"),
        ("ftp://me:secret@127.0.0.1:{closed}", "the proxy's address"),
        ("http://127.0.0.1:{open}", "the proxy failed (Tunnel connection failed: 501"),
        ("", "the connection failed ([SSL"),
    ],
)
def test_a_network_error_gives_its_true_cause(served, run, monkeypatch, proxy, cause):
    port = datasets.HOST.rpartition(":")[2]
    monkeypatch.setattr(datasets, "HOST", f"https://127.0.0.1:{port}")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        if proxy:
            for name in ("no_proxy", "NO_PROXY"):
                monkeypatch.delenv(name, raising=False)
            monkeypatch.setenv(
                "https_proxy", proxy.format(closed=closed.getsockname()[1], open=port)
            )
        result = run("datasets", "add", "made-up")
    assert result.exit_code == 1 and cause in result.stderr
    assert "SHA-256" not in result.stderr and "secret" not in result.stderr


def test_a_sign_in_page_is_not_called_a_changed_file(served):
    served.unlink()
    served.mkdir()  # the server answers with a page that lists it
    with pytest.raises(MixlifeError, match="a web page came in its place"):
        kb.read_dataset("made-up")


def test_the_list_gives_credits_licences_and_pinned_addresses(run):
    frame = kb.list_datasets()
    assert len(frame) == 9 and frame[["credit", "licence"]].map(bool).all(axis=None)
    assert frame["url"].str.contains("/[0-9a-f]{40}/").all()
    assert "CC BY 4.0" in run("datasets", "list").stdout
    assert "Choose from: boxcrete" in run("datasets", "add", "other").stderr


@pytest.mark.parametrize(
    ("name", "results", "sources", "first"),
    [
        ("kaist-concrete.csv", 16, 0, {"value": 28.9, "sd": 0.71, "fly_ash_pct": 20}),
        ("kaist-mortar.csv", 24, 0, {"w_b": 0.6, "material": "mortar", "age_days": 28}),
        ("liu2025-carbonation.xls", 2163, 45, {"exposure_days": 3.74**2, "co2_pct": 5}),
        ("charge-passed-workbook.xlsx", 1692, 187, {"value": 4900, "cement_kg_m3": 416}),
        ("cai2020-surface-chloride.csv", 642, 0, {"zone": "tidal", "chloride_mg_l": 18_500}),
        ("phoeuk2023-recycled-strength.csv", 2312, 87, {"water_kg_m3": 180, "value": 22.45}),
        ("en-cube-strength.csv", 1408, 117, {"cement_type": "CEM I 32.5R", "value": 28.336}),
        ("boxcrete-strength.csv", 709, 0, {"value": 34.474, "sd": 0.586, "n": 3}),
        ("freeze-thaw-strength.csv", 155, 14, {"value": 34.2, "freeze_thaw_cycles": 0}),
    ],
)
def test_every_result_of_the_real_files_is_accounted_for(reference, name, results, sources, first):
    reading = kb.read_dataset(name.split(".")[0], reference / name)
    assert len(reading.measurements) + reading.refused_results == results
    assert reading.refused_results < 0.04 * results
    assert reading.rows["source"].nunique() == sources
    record = {**reading.rows.iloc[0], **reading.measurements.iloc[0]}
    assert {column: record[column] for column in first} == approx(first, abs=1e-3)
    if name.startswith("liu"):
        assert reading.rows["study"].fillna(reading.rows["source"]).nunique() == 45 - 8
        flagged = reading.measurements.dropna(subset="flags")["row"]
        assert {key[-2:] for key in reading.rows["source"][flagged]} == {"41", "47", "68"}
