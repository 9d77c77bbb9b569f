"""Opening the database: made on first use, upgraded when older, and changed in one transaction.

The file has format 2. A newer mixlife migrates it with alembic, refreshes the bundled records and
applies the user's corrections again, all in one transaction. A migration changes no key. A
read-only file of an older format is read through a copy in memory. SQLite must be 3.16 or later,
with its JSON functions.

Foreign keys and CHECK constraints guard every write. A second writer waits up to two minutes for
the first. A full disk, a read-only folder, a file that is not a mixlife database and a file from a
newer version each get a message, and stay as they were.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path

from ..messages import MixlifeError, argument, notify
from ..paths import PathLike, database_path, package_digest
from .model_files import keep_private

#: The newest file in ``migrations/versions``.
REVISION = "0002"
#: Marks the file as ours: "MixL".
APPLICATION_ID = 0x4D69784C
#: How long a writer waits for another.
WAIT_SECONDS = 120
#: The first SQLite that can select from a pragma.
OLDEST_SQLITE = (3, 16)

_ELSEWHERE = "Choose another place with {db} or MIXLIFE_DB."
_UNWRITABLE = f"cannot be written: the file or its folder is read-only. {_ELSEWHERE}"
_FOREIGN = f"is not a mixlife database. {_ELSEWHERE}"
_TROUBLE = {
    sqlite3.SQLITE_NOTADB: _FOREIGN,
    sqlite3.SQLITE_READONLY: _UNWRITABLE,
    sqlite3.SQLITE_PERM: _UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: f"cannot be opened: is its folder read-only? {_ELSEWHERE}",
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "cannot be read or written: the disk is full, or failing.",
    sqlite3.SQLITE_BUSY: "is being written by another program. Try again when it has finished.",
    sqlite3.SQLITE_CORRUPT: "is damaged. Restore it from a backup, or move it away to start anew.",
}


@contextmanager
def connect(db: PathLike | None = None) -> Iterator[sqlite3.Connection]:
    """Yield a connection to an up-to-date database, which reads one consistent state."""
    with _opened(database_path(db)) as connection:
        connection.execute("BEGIN")
        yield connection


@contextmanager
def transaction(db: PathLike | None = None, *, keep: bool = True) -> Iterator[sqlite3.Connection]:
    """Yield a connection whose changes are kept together, or not at all if the block fails.

    Unless `keep`, it is to a copy in memory, so that a trial needs no right to write, and
    leaves a file of an older format as it is.
    """
    with _opened(database_path(db), upgrade=keep) as connection, ExitStack() as stack:
        if not keep:
            connection = stack.enter_context(closing(_in_memory(connection)))
            connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("BEGIN IMMEDIATE")
        yield connection
        connection.execute("COMMIT")


def seeds_digest() -> str:
    """Return a hash of all that the bundled part of a database is made from, code included."""
    tables = ("seeds/constants/classes.toml", "seeds/constants/words.toml")
    return package_digest("seeds/collections/*/*.csv", *tables, "kb/**/*.py")


@contextmanager
def _opened(path: Path, *, upgrade: bool = True) -> Iterator[sqlite3.Connection]:
    """Closing without a commit takes back whatever was begun."""
    _check_sqlite()
    if path.is_dir():
        raise MixlifeError(f"{path} is a folder. Name a file, such as {path / 'mixlife.sqlite'}.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        elsewhere = _ELSEWHERE.format(db=argument("db"))
        raise MixlifeError(f"{path.parent} cannot be made: {error.strerror}. {elsewhere}") from None
    try:
        # An absolute path, so that ":memory:" is a file like any other.
        link = sqlite3.connect(path.absolute(), timeout=WAIT_SECONDS, isolation_level=None)
        with closing(link), ExitStack() as stack:
            link.execute("PRAGMA cache_size = -65536")
            link.execute("PRAGMA temp_store = MEMORY")
            if not upgrade and (revision := _state(link, path)[0]) not in (None, REVISION):
                link = stack.enter_context(closing(_in_memory(link)))
                _rebuild(link, revision)
            elif not _bring_up_to_date(link, path):
                upgraded = _upgraded_copy(path.absolute(), path.stat().st_mtime_ns)
                link = stack.enter_context(closing(_in_memory(upgraded)))
                link.execute("PRAGMA query_only = ON")
            keep_private(path)
            link.execute("PRAGMA foreign_keys = ON")
            yield link
    except sqlite3.IntegrityError as error:
        raise MixlifeError(
            f"The database refused a value ({error}). Nothing was changed."
        ) from None
    except sqlite3.Error as error:
        if _code(error) not in _TROUBLE:
            raise
        raise _refusal(path, _TROUBLE[_code(error)]) from None


@cache
def _check_sqlite() -> None:
    with closing(sqlite3.connect(":memory:")) as connection, suppress(sqlite3.OperationalError):
        connection.execute("SELECT * FROM json_each('[]')")
        if sqlite3.sqlite_version_info >= OLDEST_SQLITE:
            return
    raise MixlifeError(
        f"mixlife needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later with its JSON "
        f"functions, which this Python's SQLite {sqlite3.sqlite_version} is not. "
        "Install Python from python.org, uv or conda-forge."
    )


def _in_memory(connection: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.backup(copy)
    return copy


@lru_cache(maxsize=1)
def _upgraded_copy(path: Path, modified: int) -> sqlite3.Connection:
    """Upgrade in memory a file that cannot be written, once for all of a process's reads."""
    notify(f"{path} is read-only and of an older format, so a copy of it is read.")
    with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as file:
        copy = _in_memory(file)
    _rebuild(copy, _state(copy, path)[0])
    return copy


def _refusal(path: Path, trouble: str) -> MixlifeError:
    return MixlifeError(f"{path} {trouble.format(db=argument('db'))} Nothing was changed.")


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _state(connection: sqlite3.Connection, path: Path) -> tuple[str | None, str | None]:
    """Return the file's revision and the digest of its seeds; None for what it lacks."""
    owner, tables = connection.execute(
        "SELECT application_id, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id"
    ).fetchone()
    # SQLite takes a file of one byte for an empty database.
    if not owner and not tables and path.stat().st_size != 1:
        return None, None
    if owner != APPLICATION_ID:
        raise _refusal(path, _FOREIGN)
    (revision,) = connection.execute("SELECT max(version_num) FROM alembic_version").fetchone()
    if not (revision or "").isdigit() or int(revision) > int(REVISION):
        raise MixlifeError(
            f"{path} was made by a newer version of mixlife. Upgrade mixlife to open it. "
            "Nothing was changed."
        )
    if revision != REVISION:
        return revision, None
    return revision, connection.execute("SELECT max(digest) FROM batch WHERE id = 0").fetchone()[0]


def _bring_up_to_date(connection: sqlite3.Connection, path: Path) -> bool:
    """Make, migrate or refresh. Returns False for a file of an older format that is read-only."""
    revision, digest = _state(connection, path)
    if digest == seeds_digest():
        return True
    try:
        connection.execute("BEGIN IMMEDIATE")
        revision, digest = _state(connection, path)  # Another process may have got there first.
        if digest != seeds_digest():
            _rebuild(connection, revision)
        connection.execute("COMMIT")
    except sqlite3.OperationalError as error:
        if revision is None or _code(error) != sqlite3.SQLITE_READONLY:
            raise
        connection.rollback()
        if revision == REVISION:
            notify(f"{path} is read-only, so it keeps the bundled records of another version.")
        return revision == REVISION
    if revision not in (None, REVISION):
        notify(f"{path} now has format {int(REVISION)}, which older versions of mixlife refuse.")
    return True


def _rebuild(connection: sqlite3.Connection, revision: str | None) -> None:
    """Foreign keys are checked at the end, as SQLite advises."""
    from . import bundled

    connection.execute("DROP VIEW IF EXISTS records")
    if revision is None:
        from .schema import statements

        for statement in statements():
            connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
        connection.execute("INSERT INTO alembic_version VALUES (?)", [REVISION])
    elif revision != REVISION:
        from .migrations import upgrade

        upgrade(connection)
    bundled.refresh(connection, seeds_digest())
    if broken := connection.execute("PRAGMA foreign_key_check").fetchone():
        raise sqlite3.IntegrityError(f"a row of {broken[0]} has no {broken[2]}")
