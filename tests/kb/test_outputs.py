import os
import sqlite3
import stat
import threading
from contextlib import closing

import pytest

from mixlife.kb.messages import MixlifeError
from mixlife.kb.outputs import check_output, protect, protecting, write_output


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_its_own_file_is_replaced_until_the_user_edits_it(tmp_path):
    path = tmp_path / "refs.bib"
    write_output(path, "one\n")
    write_output(path, "twö\n")
    assert path.read_bytes() == "twö\n".encode()
    path.write_text("two, and mine")
    with pytest.raises(MixlifeError, match=r"has changed since .* replace=True"):
        write_output(path, "three")
    assert path.read_text() == "two, and mine"
    write_output(path, "three", replace=True)
    write_output(path, "four")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["four"]


def test_a_copy_is_the_users_and_an_empty_file_nobodys(tmp_path):
    write_output(tmp_path / "a.csv", "one")
    (copy := tmp_path / "backup.csv").write_text("one")
    with pytest.raises(MixlifeError, match="no record of writing it"):
        write_output(copy, "two")
    (empty := tmp_path / "empty.csv").touch()
    write_output(empty, "two")
    assert (copy.read_text(), empty.read_text()) == ("one", "two")


@pytest.mark.parametrize("name", ["a.db", "a.db-journal", "a.db-wal", "a.db-shm", "soft", "hard"])
def test_no_sqlite_file_is_ever_replaced(tmp_path, name):
    with closing(sqlite3.connect(path := tmp_path / "a.db")) as connection:
        connection.execute("CREATE TABLE t (x)")
    (tmp_path / "soft").symlink_to(path)
    (tmp_path / "hard").hardlink_to(path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(MixlifeError, match="is a database"):
        write_output(tmp_path / name, "text", replace=True)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["new.sqlite", "new.sqlite-journal"])
def test_the_place_of_a_database_is_kept_before_it_exists(tmp_path, name):
    with protecting(), pytest.raises(MixlifeError, match="is a database"):
        protect(tmp_path / "new.sqlite", database=True)
        write_output(tmp_path / name, "text", replace=True)


@pytest.mark.parametrize("name", ["in.csv", "soft", "hard"])
def test_an_input_is_never_replaced(tmp_path, name):
    write_output(path := tmp_path / "in.csv", "mine")
    (tmp_path / "soft").symlink_to(path)
    (tmp_path / "hard").hardlink_to(path)
    with pytest.raises(MixlifeError, match="also an input"):
        write_output(tmp_path / name, "text", replace=True, inputs=[path])
    assert (tmp_path / name).read_text() == "mine"


def test_a_link_and_a_mode_are_kept(tmp_path):
    write_output(path := tmp_path / "a.csv", "one")
    (plain := tmp_path / "plain").touch()
    assert mode(path) == mode(plain)
    path.chmod(0o640)
    (link := tmp_path / "link.csv").symlink_to(path)
    write_output(link, "two")
    assert (link.is_symlink(), path.read_text(), mode(path)) == (True, "two", 0o640)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write_output(path := tmp_path / "a.csv", "one")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(MixlifeError, match=r"a\.csv cannot be written: No space"):
        write_output(path, "two")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["one"]


def test_a_place_that_cannot_be_written_is_refused_beforehand(tmp_path, monkeypatch):
    with pytest.raises(MixlifeError, match="there is no folder"):
        check_output(tmp_path / "absent" / "a.csv")
    with pytest.raises(MixlifeError, match="is a folder"):
        check_output(tmp_path)
    write_output(path := tmp_path / "a.csv", "one")
    monkeypatch.setattr(os, "access", lambda file, _: file != path)  # root may write anything
    with pytest.raises(MixlifeError, match="read-only"):
        check_output(path, replace=True)


def test_receipts_are_private_and_hold_no_name(tmp_path, monkeypatch):
    monkeypatch.setenv("MIXLIFE_CACHE", str(tmp_path / "cache"))
    write_output(tmp_path / "client.csv", "client")
    (receipt,) = (tmp_path / "cache" / "written").iterdir()
    assert b"client" not in receipt.name.encode() + receipt.read_bytes()
    assert mode(receipt.parent) == 0o700


def test_without_a_cache_the_same_content_can_be_written_again(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MIXLIFE_CACHE", str(tmp_path / "file" / "cache"))
    write_output(path := tmp_path / "a.csv", "one")
    check_output(path)
    write_output(path, "one")
    with pytest.raises(MixlifeError, match="cannot note what it writes"):
        write_output(path, "two")
    assert path.read_text() == "one"


def test_pipes_and_open_files_are_written_to(tmp_path, capfd):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=write_output, args=(pipe, "piped"))
    writer.start()
    assert pipe.read_text() == "piped"
    writer.join()
    os.write(1, b"before ")
    write_output("/dev/stdout", "after")
    assert capfd.readouterr().out == "before after"
    (log := tmp_path / "log").write_text("before ")
    with log.open("a") as file:
        write_output(f"/dev/fd/{file.fileno()}", "after")
    assert log.read_text() == "before after"


def test_a_reader_that_leaves_early_is_no_error(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = threading.Thread(target=lambda: pipe.open().close())
    reader.start()
    write_output(pipe, bytes(2_000_000))
    reader.join()
    assert pipe.is_fifo()
