"""Making, refusing, upgrading and refreshing the database file. All added data are made up."""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from sqlmodel import Session, create_engine, select

from mixlife import kb
from mixlife.kb import MixlifeError
from mixlife.kb.store import bundled, database, migrations, schema
from mixlife.kb.store.columns import TABLES

ROWS = pd.DataFrame(
    {"mix": ["A", "B"], "w_b": [0.41, 0.52], "age_days": 28, "dnssm": [7.77, 12.31]}
)


def described(connection):
    """Each table and index as a set of clauses, whatever their order."""
    rows = connection.execute("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL")
    return {
        name: {line.strip(" ,\t") for line in re.split(r"\n|, ", sql)} - {""}
        for name, sql in rows
        if name not in ("records", "alembic_version")
    }


@pytest.fixture
def first_revision(tmp_path):
    """A database that mixlife 0.1.0 made."""
    path = tmp_path / "first.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(Path(__file__).with_name("revision-0001.sql").read_text("utf-8"))
    return path


def test_the_migrations_make_the_schema_that_a_new_database_has(db, first_revision):
    with database.connect(first_revision) as migrated, database.connect() as made:
        assert described(migrated) == described(made)
        assert migrated.execute("SELECT * FROM alembic_version").fetchall() == [
            (database.REVISION,)
        ]


def test_a_database_of_the_first_revision_opens_whole(first_revision):
    mine = kb.query(source="MadeUpLab", db=first_revision)
    assert mine["value"].tolist() == [7.77, 13.21, 9.9]
    assert mine["slag_pct"].tolist() == [40, 0, 25]
    assert mine["excluded"].fillna("").tolist() == ["", "", "made-up leaking cell"]
    assert len(kb.query("dnssm", effects=False, db=first_revision)) == 916 + 3
    assert kb.show("paper4-fc", db=first_revision).record["value"] == 57
    assert kb.history(first_revision)["action"].tolist() == ["add", "correct", "exclude", "correct"]
    kb.undo(2, db=first_revision)
    assert kb.query(source="MadeUpLab", db=first_revision)["value"].tolist() == [7.77, 12.31, 9.9]


def test_an_effect_of_the_first_revision_is_kept_and_not_added_again(first_revision):
    with closing(sqlite3.connect(first_revision)) as connection, connection:
        connection.execute(
            "INSERT INTO effect VALUES ('e1', 'MadeUpLab', 'mix 1', 'concrete', 'dnssm', 'micp',"
            " NULL, NULL, NULL, NULL, 10, 20, 'row 2', NULL, 'user', 1)"
        )
    assert kb.show("e1", db=first_revision).record["reduction_high_pct"] == 20
    row = {"property": "dnssm", "method": "NT Build 492", "treatment": "MICP"}
    row |= {"reduction_low_pct": 10, "reduction_high_pct": 20}
    assert kb.add(row, source_key="MadeUpLab", db=first_revision).batch is None


def stored_rows(path, columns=None):
    """The user's rows of each table, in the columns that it has, or had."""
    with closing(sqlite3.connect(path)) as connection:
        return {
            name: pd.read_sql(f"SELECT * FROM {name} WHERE batch > 0", connection)[
                list(columns[name]) if columns else slice(None)
            ]
            for name in (*TABLES, "correction")
        }


def test_the_migration_keeps_every_key_and_value(first_revision):
    before = stored_rows(first_revision)
    key = before["measurement"]["key"][0]
    row = {"mix": "A", "w_b": 0.41, "binder_kg_m3": 380, "slag_pct": 40, "age_days": 28}
    again = kb.add(row | {"dnssm": 7.77}, source_key="MadeUpLab", db=first_revision)
    assert (again.batch, again.held) == (None, 1)
    for name, rows in stored_rows(first_revision, before).items():
        pd.testing.assert_frame_equal(rows, before[name])
    assert kb.exclude(key, "cracked", db=first_revision)["batch"].tolist() == [5]


def test_a_read_only_database_of_the_first_revision_is_read_whole(first_revision, monkeypatch):
    before = first_revision.read_bytes()
    limited(monkeypatch, "PRAGMA query_only = ON")
    mine = kb.query(source="MadeUpLab", db=first_revision)
    assert mine["value"].tolist() == [7.77, 13.21, 9.9] and mine["cast_date"].isna().all()
    assert len(kb.add(ROWS, source_key="Lab", dry_run=True, db=first_revision).records) == 2
    with pytest.raises(MixlifeError, match="read-only"):
        kb.add(ROWS, source_key="Lab", db=first_revision)
    assert first_revision.read_bytes() == before


def test_a_dry_run_leaves_the_first_revision_as_it_is(first_revision):
    before = first_revision.read_bytes()
    assert len(kb.add(ROWS, source_key="Lab", dry_run=True, db=first_revision).records) == 2
    assert first_revision.read_bytes() == before


def test_a_migration_that_is_killed_is_made_the_next_time(first_revision):
    code = (
        "import os, sys; from mixlife import kb; from mixlife.kb.store import bundled\n"
        "def die(connection, _):\n"
        "    connection.execute('PRAGMA cache_size = 1')\n"
        "    connection.execute('CREATE TABLE spill AS SELECT zeroblob(500000)'); os._exit(9)\n"
        "bundled.refresh = die; kb.history(sys.argv[1])"
    )
    before = first_revision.read_bytes()
    assert subprocess.run([sys.executable, "-c", code, first_revision]).returncode == 9
    assert first_revision.read_bytes() != before
    assert kb.query(source="MadeUpLab", db=first_revision)["value"].tolist() == [7.77, 13.21, 9.9]


def test_the_sql_suits_sqlite_before_3_32(db, monkeypatch):
    opened = sqlite3.connect

    def connect(*args, **kwargs):
        connection = opened(*args, **kwargs)
        connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        connection.create_function("iif", 3, lambda *_: 1 / 0)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect)
    many = pd.DataFrame({"w_b": 0.4, "age_days": range(1, 200), "dnssm": ">20"})
    key = kb.add(many, source_key="Lab").records["key"][0]
    assert kb.show(key).record["class"] == "low resistance"


def test_a_sqlite_that_is_too_old_gets_one_line(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 7, 17))
    database._check_sqlite.cache_clear()
    with pytest.raises(MixlifeError, match=r"needs SQLite 3\.16"):
        kb.history()


def test_the_next_migration_holds_just_what_changed_in_the_schema(tmp_path):
    folder = shutil.copytree(migrations.FOLDER, tmp_path / "kb" / "store" / "migrations")
    shutil.copytree(Path(__file__).parent, tmp_path / "tests" / "kb" / "store")
    code = (
        "import pathlib, runpy, sqlalchemy as sa; from mixlife.kb.store import migrations, schema;"
        f"migrations.FOLDER = pathlib.Path({str(folder)!r});"
        "schema.METADATA.tables['mix'].append_column(sa.Column('fibre_kg_m3', sa.Float()));"
        "runpy.run_module(migrations.__name__, run_name='__main__')"
    )
    subprocess.run([sys.executable, "-c", code, "Add fibres"], check=True)
    (written,) = folder.glob(f"versions/{int(database.REVISION) + 1:04}_add_fibres.py")
    text = written.read_text("utf-8")
    assert re.findall(r"op\.(\w+)", text) == ["batch_alter_table", "add_column"]
    assert f"down_revision = {database.REVISION!r}" in text


def test_batches_fill_every_column_of_the_schema():
    for name, columns in TABLES.items():
        assert set(schema.METADATA.tables[name].columns.keys()) - {"id", "batch"} == set(columns)


def test_the_tables_serve_as_an_orm(db):
    engine = create_engine(f"sqlite:///{db}")
    with Session(engine) as session:
        found = session.exec(select(schema.Measurement).filter_by(key="paper4-fc")).one()
        assert (found.value, session.get(schema.Mix, found.mix_key).cement_kg_m3) == (58.2, 375)
    engine.dispose()


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE mix SET water_kg_m3 = -5",
        "UPDATE mix SET slag_pct = 101",
        "UPDATE mix SET w_b = 'low'",
        "UPDATE mix SET material = 'cheese'",
        "UPDATE mix SET source = 'nobody'",
        "UPDATE measurement SET property = 'beauty'",
        "UPDATE measurement SET method = NULL",
        "UPDATE measurement SET place = ''",
        "UPDATE measurement SET qualifier = '~'",
        "DELETE FROM source",
    ],
)
def test_constraints_refuse_and_the_whole_transaction_is_taken_back(db, change):
    before = db.read_bytes()
    with pytest.raises(MixlifeError, match="refused"), database.transaction() as connection:
        connection.execute("CREATE TABLE leftover (x)")
        connection.execute(change)
    assert db.read_bytes() == before


@pytest.mark.parametrize("content", [b"x", b"mix,w_b\nA,0.4\n" * 50, None])
def test_a_file_that_is_not_ours_stays_untouched(tmp_path, content):
    path = tmp_path / "other.db"
    if content:
        path.write_bytes(content)
    else:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("CREATE TABLE recipes (name)")
    before = path.read_bytes()
    with pytest.raises(MixlifeError, match="not a mixlife database"):
        kb.add(ROWS, source_key="Lab", db=path)
    assert path.read_bytes() == before


def test_a_newer_database_stays_untouched(db):
    with database.transaction() as connection:
        connection.execute("UPDATE alembic_version SET version_num = '0999'")
    before = db.read_bytes()
    with pytest.raises(MixlifeError, match="newer version"):
        kb.query()
    assert db.read_bytes() == before


def test_a_truncated_database_is_called_damaged(db):
    db.write_bytes(db.read_bytes()[:200_000])
    with pytest.raises(MixlifeError, match="damaged"):
        kb.query()


def limited(monkeypatch, pragma):
    opened = sqlite3.connect

    def connect(path, **kwargs):
        connection = opened(path, **kwargs)
        if path != ":memory:":
            connection.execute(pragma)
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect)


@pytest.mark.parametrize(
    ("pragma", "message"),
    [("PRAGMA max_page_count = 1", "disk is full"), ("PRAGMA query_only = ON", "read-only")],
)
def test_a_full_or_read_only_disk_loses_nothing(db, monkeypatch, pragma, message):
    before = db.read_bytes()
    limited(monkeypatch, pragma)
    many = pd.DataFrame({"w_b": 0.4, "age_days": range(1, 2000), "strength": 40.5})
    with pytest.raises(MixlifeError, match=message):
        kb.add(many, source_key="Lab")
    assert db.read_bytes() == before
    assert len(kb.query("dnssm", effects=False)) == 916


@pytest.mark.skipif(
    not hasattr(os, "geteuid") or os.geteuid() == 0, reason="root may write anywhere"
)
def test_a_read_only_folder_can_be_read_and_not_written(db):
    db.parent.chmod(0o555)
    try:
        assert len(kb.query("dnssm", effects=False)) == 916
        assert len(kb.add(ROWS, source_key="Lab", dry_run=True).records) == len(ROWS)
        for path in (db, db.with_name("new.sqlite")):
            with pytest.raises(MixlifeError, match="read-only"):
                kb.add(ROWS, source_key="Lab", db=path)
    finally:
        db.parent.chmod(0o755)


def test_a_dry_run_waits_for_no_writer(db, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0)
    with database.transaction():
        assert len(kb.add(ROWS, source_key="Lab", dry_run=True).records) == len(ROWS)


def test_two_first_runs_that_add_at_once_both_succeed(tmp_path):
    path = tmp_path / "new" / "db.sqlite"
    code = (
        "import sys, pandas as pd; from mixlife import kb;"
        "rows = pd.DataFrame({'w_b': 0.4, 'age_days': range(1, 301), 'strength': 40.5});"
        "kb.add(rows, source_key=sys.argv[1], db=sys.argv[2])"
    )
    children = [subprocess.Popen([sys.executable, "-c", code, key, path]) for key in "AB"]
    assert [child.wait() for child in children] == [0, 0]
    assert kb.history(path)["records"].tolist() == [300, 300]
    assert len(kb.query("dnssm", effects=False, db=path)) == 916


def test_a_writer_that_dies_halfway_leaves_nothing(db):
    code = (
        "import os; from mixlife.kb.store.database import transaction\n"
        "with transaction() as c:\n"
        "    c.execute('PRAGMA cache_size = 1'); c.execute('DELETE FROM measurement'); os._exit(9)"
    )
    before = db.read_bytes()
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert db.read_bytes() != before
    assert len(kb.query("dnssm", effects=False)) == 916
    assert kb.sql("PRAGMA integrity_check").iloc[0, 0] == "ok"


def test_reading_imports_no_orm(db):
    code = "import sys; from mixlife import kb; kb.query('dnssm'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sqlalchemy", "alembic", "mixlife.kb.reading"} & set(loaded)


@pytest.fixture
def next_version(db, tmp_path, monkeypatch):
    """Returns a function that installs other seeds: two collections, with one value put right."""

    def install():
        folder = tmp_path / "collections"
        for name in ("micp", "papers"):
            shutil.copytree(bundled.COLLECTIONS / name, folder / name)
        file = folder / "papers" / "records.csv"
        file.write_text(re.sub(r"58\.2,3\.26", "58.4,3.5", file.read_text("utf-8")), "utf-8")
        monkeypatch.setattr(bundled, "COLLECTIONS", folder)
        monkeypatch.setattr(database, "seeds_digest", lambda: "next")

    return install


def test_a_refresh_keeps_the_users_records_and_corrections(next_version):
    kb.add(ROWS, source_key="Lab")
    kb.add(pd.DataFrame({"mix": ["C1"], "age_days": 90, "strength": 41.5}), source_key="hule2024")
    kb.correct("paper4-fc", {"value": 57, "slump_mm": 35}, "test")
    kb.exclude("micp-li-qc", "test")
    kb.exclude("rcm-1-2", "a record that the next version drops")
    mine, fingerprint = kb.query(where="bundled=no"), kb.fingerprint("dnssm")
    next_version()

    pd.testing.assert_frame_equal(kb.query(where="bundled=no"), mine)
    assert kb.fingerprint("dnssm") != fingerprint
    assert kb.query(source="yeh1998").empty
    record = kb.show("paper4-fc").record
    assert (record["value"], record["slump_mm"], record["sd"]) == (57, 35, 3.5)
    assert kb.show("micp-li-qc").record["excluded"] == "test"
    kb.undo(3)
    assert kb.show("paper4-fc").record["value"] == 58.4


def test_a_read_only_database_of_other_seeds_still_reads(next_version, monkeypatch, caplog):
    next_version()
    limited(monkeypatch, "PRAGMA query_only = ON")
    assert kb.show("paper4-fc").record["value"] == 58.2
    assert "read-only" in caplog.text


@pytest.mark.parametrize("fails", [False, True])
def test_an_upgrade_is_all_or_nothing(db, next_version, tmp_path, monkeypatch, fails):
    kb.add(ROWS, source_key="Lab")
    before = db.read_bytes()
    folder = shutil.copytree(migrations.FOLDER, tmp_path / "migrations")
    (folder / "versions" / "9000_test.py").write_text(
        "import sqlalchemy as sa\nfrom alembic import op\n"
        f"revision, down_revision = '9000', '{database.REVISION}'\n"
        "def upgrade():\n"
        "    with op.batch_alter_table('mix', recreate='always') as table:\n"
        "        table.add_column(sa.Column('fibre_kg_m3', sa.Float()))\n"
        f"    1 / {int(not fails)}\n"
    )
    next_version()
    monkeypatch.setattr(migrations, "FOLDER", folder)
    monkeypatch.setattr(database, "REVISION", "9000")
    if fails:
        with pytest.raises(ZeroDivisionError):
            kb.query()
        assert db.read_bytes() == before
    else:
        assert kb.query(source="Lab")["value"].tolist() == [7.77, 12.31]
        assert kb.sql("SELECT count(fibre_kg_m3) FROM mix").iloc[0, 0] == 0
