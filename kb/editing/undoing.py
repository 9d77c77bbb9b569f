"""Taking a batch back, bringing it back again, and erasing it for good."""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from ..messages import MixlifeError, counted, first_few, notify
from ..paths import PathLike, models_folder
from ..store import batches, model_files
from ..store.batches import held_keys
from ..store.columns import AMONG, TABLES, listed, select, stored
from ..store.database import connect, transaction
from ..vocabulary import PROPERTIES
from . import flags, joining, storing
from .keys import undescribed
from .references import Register

_LIVE, _UNDONE = "undone IS NULL", "undone IS NOT NULL AND kept IS NOT NULL"
_CORRECTION = "target, key, field, old, new, reason, batch"
#: The rows that a batch brought or gave too, and the mixes and sources that they rest on.
_GIVEN = "batch = ?1 OR key IN (SELECT value FROM json_each(?2))"
_MIXES = f"{_GIVEN} OR key IN (SELECT mix_key FROM measurement WHERE {_GIVEN})"
_NEEDED = dict.fromkeys(TABLES, "batch = ?1 AND ?2 NOT NULL") | {
    "measurement": _GIVEN,
    "mix": _MIXES,
    "source": f"""batch = ?1 OR key IN (SELECT source FROM mix WHERE {_MIXES}
        UNION SELECT source FROM effect WHERE batch = ?1
        UNION SELECT source FROM alias WHERE batch = ?1
        UNION SELECT key FROM correction WHERE target = 'source' AND batch = ?1)""",
}


def undo(batch: int | None = None, db: PathLike | None = None) -> dict[str, Any]:
    """Take back the last batch, or the one of that number: an addition, correction or exclusion.

    The database keeps a copy for `redo`, until `purge` erases it.

    Returns its `batch` number, `action` and `description`, and the number of `records` removed.

    Undoing an addition also takes away the corrections of its records, and the default models that
    were fitted to them. Records that another batch gave too stay, and so does a mix that later
    results use. Earlier records lose the composition, names and dates that the batch gave them. A
    call that added nothing is no batch. No number is ever given to a second batch.
    """
    with transaction(db) as connection:
        found, properties = take_back(connection, batch)
        _point_out_corrections(connection, found["batch"])
    model_files.drop_cache(properties, db)
    return found


def take_back(
    connection: sqlite3.Connection, batch: int | None
) -> tuple[dict[str, Any], list[str]]:
    """Undo inside a transaction. Returns what `undo` does, and the properties that it bears on."""
    found = _find(connection, batch, _LIVE, "id DESC", "undo")
    number = found["batch"]
    shared = batches.shared(connection)
    also = shared.pop(number, [])
    with batches.corrections_lifted(connection):
        tables = {name: _rows(connection, name, number, also) for name in TABLES}
        records, mixes = (_own(tables[name], number) for name in ("measurement", "mix"))
        unjoined = _unjoined(connection, number)
        remarks = [
            f"Still held, since batch {heir} gave them too: {counted(count, 'record')}."
            for heir, keys in shared.items()
            if (count := batches.hand_over(connection, keys, number, heir))
        ]
        corrections = _take_corrections(connection, "batch = ?", number)
        batches.remove(connection, number)
        records = sorted(set(records) - held_keys(connection, "measurement", records))
        staying = held_keys(connection, "mix", mixes)
        gone = listed([*records, *(set(mixes) - staying)])
        corrections += _take_corrections(connection, f"key {AMONG}", gone)
        removed = len(records) + len(tables["effect"]["data"])
        unflagged = flags.clear_repeats(connection, set(records))
    now = datetime.now(UTC).isoformat()
    # Corrections go with the rows that they correct, and so do batches that hold nothing else.
    emptied = connection.execute(
        f"SELECT id FROM batch WHERE {_LIVE} AND action IN ('correct', 'exclude')"
        " AND id NOT IN (SELECT batch FROM correction)"
    )
    numbers = sorted({number, *(other for (other,) in emptied)})
    kept = {
        "tables": tables,
        "corrections": corrections,
        "flags": unflagged,
        "batches": numbers,
    }
    connection.execute(f"UPDATE batch SET undone = ? WHERE id {AMONG}", [now, listed(numbers)])
    connection.execute(
        "UPDATE batch SET removed = ?, kept = ? WHERE id = ?",
        [removed, zlib.compress(json.dumps(kept).encode(), 1), number],
    )
    if unjoined := unjoined - _join_again(connection, tables["mix"], staying):
        earlier = counted(len(unjoined), "earlier result")
        remarks.append(f"Without a composition again: {earlier}.")
    remarks += _staying(connection, staying)
    touched = connection.execute(f"SELECT properties FROM batch WHERE id = {number}").fetchone()
    for remark in remarks:
        notify(remark)
    return found | {"records": removed}, touched[0].split()


def carry_corrections(connection: sqlite3.Connection, batch: int) -> None:
    """Put back the corrections of an undone batch's rows, where those are held again."""
    kept = _kept(connection, batch)
    others = listed(set(kept["batches"]) - {batch})
    connection.execute(f"UPDATE batch SET undone = NULL WHERE id {AMONG}", [others])
    with batches.corrections_lifted(connection):
        _restore_corrections(connection, kept["corrections"], {})
    connection.execute(
        "UPDATE batch SET undone = (SELECT undone FROM batch WHERE id = ?)"
        f" WHERE id {AMONG} AND id NOT IN (SELECT batch FROM correction)",
        [batch, others],
    )
    _point_out_corrections(connection, batch)


def redo(batch: int | None = None, db: PathLike | None = None) -> dict[str, Any]:
    """Bring back the batch that was undone last, or the one of that number, with its corrections.

    It has its old number again. Records that were added again in the meantime are skipped.

    Returns its `batch` number, `action` and `description`, and the number of `records` restored.
    """
    with transaction(db) as connection:
        found = _find(connection, batch, _UNDONE, "undone DESC", "redo")
        number = found["batch"]
        kept = _kept(connection, number)
        tables = {
            name: stored(name, pd.DataFrame(**kept["tables"][name], dtype=object))
            for name in TABLES
        }
        register = Register(connection, replace=None)
        new = storing.news(connection, register, register.restored(tables))
        connection.execute(
            f"UPDATE batch SET undone = NULL, removed = NULL, kept = NULL WHERE id {AMONG}",
            [listed(kept["batches"])],
        )
        records = new.tables["measurement"]["key"].tolist()
        own = {key for name in ("mix", "measurement") for key in _own(kept["tables"][name], number)}
        for heir, keys in batches.shared(connection).items():
            batches.hand_over(connection, own.intersection(keys), heir, number)
        batches.share(connection, new.shared, number)
        with batches.corrections_lifted(connection):
            batches.insert(connection, new.tables, number)
            for name in ("mix", "source"):
                batches.reclaim(connection, name, _own(kept["tables"][name], number), number)
            restored = _restore_corrections(connection, kept["corrections"], new.held)
            if found["action"] != "add" and not restored:
                raise MixlifeError(
                    f"Batch {number} changed a record that is gone. Redo that first."
                )
            flags.restore_repeats(connection, kept["flags"], number)
        storing.amend(connection, new.changes, new.homes, number)
    if new.held:
        notify(f"Held already: {counted(len(new.held), 'record')}.")
    return found | {"records": len(records) + len(new.tables["effect"])}


def purge(batch: int | None = None, db: PathLike | None = None) -> list[int]:
    """Erase for good all the batches that are undone, or the one of that number.

    Returns their numbers. Saved models keep their own copy of the records that they learnt from.
    """
    with transaction(db) as connection:
        connection.execute("PRAGMA secure_delete = ON")
        if batch is not None:
            _find(connection, batch, _UNDONE, "id", "purge")
        erased = []
        for number, packed in connection.execute(
            f"SELECT id, kept FROM batch WHERE {_UNDONE} AND id = coalesce(?, id)", [batch]
        ).fetchall():
            connection.execute(
                "UPDATE batch SET description = '', digest = '', removed = NULL, kept = NULL"
                f" WHERE id {AMONG}",
                [listed(json.loads(zlib.decompress(packed))["batches"])],
            )
            erased.append(number)
    with connect(db) as connection:
        connection.rollback()
        connection.execute("VACUUM")  # deleted rows linger in the file's free pages
    model_files.drop_cache(list(PROPERTIES), db)
    if saved := sorted(path.stem for path in models_folder(db).glob("*/*.zip")):
        notify(
            f"Saved models keep the records that they were trained on: {', '.join(saved)}. "
            "Remove any that must go too."
        )
    return erased


def _kept(connection: sqlite3.Connection, batch: int) -> dict[str, Any]:
    (packed,) = connection.execute("SELECT kept FROM batch WHERE id = ?", [batch]).fetchone()
    return json.loads(zlib.decompress(packed))


def _point_out_corrections(connection: sqlite3.Connection, batch: int) -> None:
    """Name the batches that were undone in the same step."""
    sql = (
        "SELECT id FROM batch WHERE id <> ?1 AND undone = (SELECT undone FROM batch WHERE id = ?1)"
    )
    if gone := [str(number) for (number,) in connection.execute(sql, [batch])]:
        notify(f"The corrections of its records went too: batch {', '.join(gone)}.")


def _find(
    connection: sqlite3.Connection, batch: int | None, state: str, order: str, verb: str
) -> dict[str, Any]:
    """Return the batch of that number, or else the first in this order."""
    sql = f"SELECT id, action, description FROM batch WHERE id > 0 AND {state} ORDER BY {order}"
    rows = connection.execute(sql).fetchall()
    for row in rows:
        if batch is None or row[0] == float(batch):
            return dict(zip(("batch", "action", "description"), row, strict=True))
    if batch is None:
        raise MixlifeError(f"There is nothing to {verb}.")
    numbers = ", ".join(str(row[0]) for row in sorted(rows)) or "none"
    if state == _UNDONE:
        raise MixlifeError(f"You have no undone batch {batch}. Undone are: {numbers}.")
    sql = "SELECT 1 FROM batch WHERE id = ? AND undone IS NOT NULL"
    if connection.execute(sql, [float(batch)]).fetchone():
        raise MixlifeError(f"Batch {batch} is undone already. Yours are {numbers}.")
    raise MixlifeError(f"You have no batch {batch}. Yours are {numbers}.")


def _rows(
    connection: sqlite3.Connection, table: str, batch: int, also: list[str]
) -> dict[str, Any]:
    columns = [*TABLES[table], "batch"]
    sql = f"SELECT {', '.join(columns)} FROM {table} WHERE {_NEEDED[table]} ORDER BY rowid"
    return {"columns": columns, "data": connection.execute(sql, [batch, listed(also)]).fetchall()}


def _own(rows: dict[str, Any], batch: int) -> list[str]:
    return [row[0] for row in rows["data"] if row[-1] == batch]


def _take_corrections(connection: sqlite3.Connection, where: str, value: object) -> list[Any]:
    """Delete corrections, and return those that `redo` would not work out afresh."""
    sql = f"SELECT {_CORRECTION} FROM correction WHERE {where} AND reason <> ? ORDER BY id"
    rows = connection.execute(sql, [value, joining.JOINED]).fetchall()
    connection.execute(f"DELETE FROM correction WHERE {where}", [value])
    return rows


def _restore_corrections(
    connection: sqlite3.Connection, rows: Sequence[list[Any]], held: dict[str, str]
) -> int:
    """Put back those whose row is held and whose batch stands. Returns how many."""
    before = connection.total_changes
    for target, key, *others in rows:
        connection.execute(
            f"INSERT INTO correction ({_CORRECTION}) SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7"
            f" FROM {target}, batch WHERE key = ?2 AND batch.id = ?7 AND {_LIVE}",
            [target, held.get(key, key), *others],
        )
    return connection.total_changes - before


def _unjoined(connection: sqlite3.Connection, batch: int) -> set[str]:
    rows = connection.execute(
        "SELECT key FROM correction c JOIN measurement m USING (key)"
        " WHERE field = 'mix_key' AND c.batch = ?1 AND m.batch <> ?1",
        [batch],
    )
    return {key for (key,) in rows}


def _join_again(
    connection: sqlite3.Connection, rows: dict[str, Any], staying: set[str]
) -> set[str]:
    """Join the results whose mix's name has one composition left, and return their keys."""
    undone = pd.DataFrame(**rows, dtype=object)[["source", "name"]].drop_duplicates()
    namesakes = joining.held_mixes(connection, undone).merge(undone)
    homes = joining.homes(connection, namesakes) if len(namesakes) else {}
    homes = {bare: home for bare, home in homes.items() if home not in staying}
    if moved := joining.move(connection, homes, batches.BUNDLED):
        # The batch of each mix now bears on these results, and fingerprints must show it.
        connection.execute(
            "UPDATE batch SET properties = ?, digest = digest || '+' WHERE id > 0"
            f" AND id IN (SELECT batch FROM mix WHERE key {AMONG})",
            [" ".join(sorted(PROPERTIES)), listed(homes.values())],
        )
    return moved


def _staying(connection: sqlite3.Connection, keys: set[str]) -> list[str]:
    """Say which of a batch's compositions outlast it."""
    mixes = select(
        connection, f"SELECT * FROM mix WHERE key {AMONG} ORDER BY rowid", [listed(keys)]
    )
    mixes = mixes[~undescribed(mixes)]
    if mixes.empty:
        return []
    names = first_few(f"{mix.name} of {mix.source}" for mix in mixes.itertuples())
    users = ", ".join(map(str, sorted(set(mixes["batch"]))))
    return [
        f"Still held, since batch {users} uses them: "
        f"{counted(len(mixes), 'mix', 'mixes')} ({names}). "
        "If a composition is wrong, correct it, or undo that batch too."
    ]
