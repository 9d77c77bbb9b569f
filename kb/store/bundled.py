"""Loading ``seeds/collections``. It replaces the bundled rows and never touches the user's."""

import sqlite3
from pathlib import Path

import pandas as pd

from ..messages import listening, track
from ..paths import SEEDS
from ..reading import Reading, checked
from ..scales import scale_of
from ..vocabulary import PROPERTIES
from . import batches
from .columns import RECORD, stored

COLLECTIONS = SEEDS / "collections"


def refresh(connection: sqlite3.Connection, digest: str) -> None:
    """Store the package's records as batch 0, under the user's corrections."""
    folders = sorted(file.parent for file in COLLECTIONS.glob("*/records.csv"))
    with batches.corrections_lifted(connection):
        batches.remove(connection, batches.BUNDLED)
        connection.execute(
            "REPLACE INTO batch (id, action, description, created, digest, properties)"
            " VALUES (0, 'bundle', 'the bundled records', '', ?, ?)",
            [digest, " ".join(PROPERTIES)],
        )
        connection.executemany(
            "REPLACE INTO property (name, label, unit) VALUES (?, ?, ?)",
            [(entry.name, entry.label, entry.unit) for entry in PROPERTIES.values()],
        )
        for folder in track(folders, "Loading the bundled records"):
            batches.insert(connection, _collection(folder), batches.BUNDLED)
    connection.execute(_view())


def _read(file: Path) -> Reading:
    """What the reader infers is the curator's concern, not the user's."""
    with listening(lambda _: None):
        return checked(file, encoding="utf-8")


def _collection(folder: Path) -> batches.Tables:
    """Keys are written in the files, so that they outlast a value that is put right."""
    reading = _read(folder / "records.csv")
    rows = reading.rows.assign(name=reading.rows["mix"])
    rows["key"] = rows["source"] + "/" + rows["mix"]
    at = reading.measurements["row"].to_numpy()
    rows.loc[at, "note"] = None
    results = reading.measurements.assign(mix_key=rows["key"].to_numpy()[at])
    sources = pd.read_csv(folder / "sources.csv", dtype=object, keep_default_na=False)
    effects = _read(file).effects if (file := folder / "effects.csv").exists() else pd.DataFrame()
    return {
        "source": stored("source", sources.rename(columns={"source": "key"})),
        "mix": stored("mix", rows.drop_duplicates("key")),
        "measurement": stored("measurement", results.assign(collection=folder.name)),
        "effect": stored("effect", effects.assign(collection=folder.name)),
    }


def _view() -> str:
    """One flat row a measurement. A limit has a class only if all values beyond it share one."""
    classes = []
    for name in PROPERTIES:
        if scale := scale_of(name):
            *lower, top = [f"'{band} {scale.noun}'" for band in scale.names]
            bands = " ".join(
                f"WHEN value <= {limit} THEN {band}"
                for limit, band in zip(scale.limits, lower, strict=True)
            )
            classes.append(
                f"WHEN property = '{name}' THEN CASE"
                f" WHEN qualifier = '>' THEN CASE WHEN value >= {scale.limits[-1]} THEN {top} END"
                f" WHEN qualifier = '<' AND value > {scale.limits[0]} THEN NULL"
                f" {bands} ELSE {top} END"
            )
    special = {name: f"m.{name}" for name in ("key", "batch", "place", "note")} | {
        "source": "s.key",
        "study": "coalesce(x.study, s.study, s.key)",
        "has_study": "coalesce(x.study, s.study) IS NOT NULL",
        "bundled": "m.batch = 0",
        "mix": "x.name",
        "class": f"CASE {' '.join(classes)} END",
    }
    columns = ", ".join(f"{special.get(name, name)} AS {name}" for name in RECORD)
    return (
        f"CREATE VIEW records AS SELECT {columns}, m.id AS id FROM measurement m"
        " JOIN mix x ON x.key = m.mix_key JOIN source s ON s.key = x.source"
        " JOIN property p ON p.name = m.property"
    )
