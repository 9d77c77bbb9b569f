"""From given rows to a stored batch: the steps that `add` and `redo` share."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from ..store import batches
from ..store.batches import Change, Tables, held_keys
from ..vocabulary import PROPERTIES
from . import flags, joining, matching
from .keys import unheld_effects
from .references import Register


@dataclass(frozen=True)
class News:
    """What given rows bring that the database lacks."""

    #: The rows to insert, and the changes to held rows.
    tables: Tables
    changes: list[Change]
    #: For each given result that is held, the key that it has there.
    held: dict[str, str]
    #: See `joining.homes`.
    homes: dict[str, str]
    #: The keys of the held results and mixes that are given too, and the properties given.
    shared: set[str]
    properties: set[str]


def news(
    connection: sqlite3.Connection,
    register: Register,
    given: Tables,
    corrections: Sequence[Change] | None = None,
) -> News:
    """Compare given mixes, results and effects with those held. See `matching.held_results`."""
    mixes, results, effects = given["mix"], given["measurement"], given["effect"]
    homes = joining.homes(connection, mixes)
    held_mixes = held_keys(connection, "mix", mixes["key"])
    held, changes = matching.held_results(connection, given, homes, corrections)
    shared, properties = {*held.values(), *held_mixes}, {*results["property"].unique()}
    mixes = mixes[~mixes["key"].isin(held_mixes)] if held_mixes else mixes
    effects = unheld_effects(connection, effects)
    if held:
        # A mix whose results are all held under another is not stored a second time.
        tested = mixes["key"].isin(results["mix_key"])
        results = results[~results["key"].isin(held)]
        moved_to = [change.value for change in changes if change.field == "mix_key"]
        mixes = mixes[
            ~tested | mixes["key"].isin({*results["mix_key"], *homes.values(), *moved_to})
        ]
        results = results.assign(flags=flags.repointed(results["flags"], held))
    new = {"mix": mixes, "measurement": results, "effect": effects}
    changes = [*register.changes, *changes]
    return News(register.tables() | new, changes, held, homes, shared, properties)


def store(
    connection: sqlite3.Connection, new: News, corrections: Sequence[Change], description: str
) -> tuple[int | None, int]:
    """Write one batch, unless it is empty. Returns its number, and how many rows it amends."""
    tables, results = new.tables, new.tables["measurement"]
    corrections = _unmade(connection, new, corrections)
    changes = [*new.changes, *corrections]
    moving = joining.waiting(connection, new.homes)
    if not (changes or moving or any(len(frame) for frame in tables.values())):
        return None, 0
    new_keys = [key for frame in tables.values() for key in frame["key"].tolist()]
    studies = [tables[name]["study"].tolist() for name in ("source", "mix")]
    content = repr([changes, studies, moving]) + "".join(new_keys + results["flags"].tolist())
    widely = moving or any(c.target != "source" or c.field == "study" for c in changes)
    properties = PROPERTIES if widely else new.properties
    batch = batches.begin(connection, "add", description, content, properties)
    batches.insert(connection, tables, batch)
    batches.share(connection, new.shared, batch)
    amended = amend(connection, changes, new.homes, batch)
    return batch, len(amended - set(new_keys)) if amended else 0


def amend(
    connection: sqlite3.Connection, changes: Sequence[Change], homes: dict[str, str], batch: int
) -> set[str]:
    """Change held rows, move results to their `homes`, and return the keys of both."""
    batches.amend(connection, changes, batch)
    moved = {change.key: batch for change in changes if change.field == "mix_key"}
    joining.reflag(connection, moved, matching.COMPLETED)
    return {change.key for change in changes} | joining.move(connection, homes, batch)


def _unmade(
    connection: sqlite3.Connection, new: News, corrections: Sequence[Change]
) -> list[Change]:
    """Return the corrections that the rows lack, under the keys that these rows have here."""
    if not corrections:
        return []
    made = set(connection.execute("SELECT key, field, new FROM correction"))
    made |= {(change.key, change.field, json.dumps(change.value)) for change in new.changes}
    here = [
        c._replace(key=new.held.get(c.key, c.key))
        for c in corrections
        # A record that is held under another key has what it gained there, or gains it now.
        if c.reason != matching.COMPLETED or new.held.get(c.key, c.key) == c.key
    ]
    mixes = {c.key for c in here if c.target == "mix"}
    absent = mixes - held_keys(connection, "mix", mixes) - set(new.tables["mix"]["key"])
    return [
        c for c in here if (c.key, c.field, json.dumps(c.value)) not in made and c.key not in absent
    ]
