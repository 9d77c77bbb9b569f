"""Loading ``seeds/collections``. It replaces the bundled rows and never touches the user's."""

import sqlite3
from pathlib import Path

import pandas as pd

from ..messages import track
from ..reading import checked
from ..scales import scale_of
from ..vocabulary import NOT_REPORTED, PROPERTIES
from . import batches
from .columns import RECORD, TABLES, conform, filled
from .database import COLLECTIONS, seeds_digest

#: Curated columns, which are stored as they stand. The rest go through the reader.
_CURATED = ["key", "sd", "method", "place", "flags", "note"]


def refresh(connection: sqlite3.Connection) -> None:
    """Store the package's records as batch 0, under the user's corrections."""
    folders = sorted(file.parent for file in COLLECTIONS.glob("*/records.csv"))
    with batches.corrections_lifted(connection):
        batches.remove(connection, batches.BUNDLED)
        connection.execute(
            "INSERT INTO batch (id, action, description, created, digest, properties)"
            " VALUES (0, 'bundle', 'the bundled records', '', ?, ?)",
            [seeds_digest(), " ".join(PROPERTIES)],
        )
        connection.executemany(
            "REPLACE INTO property (name, label, unit) VALUES (?, ?, ?)",
            [(entry.name, entry.label, entry.unit) for entry in PROPERTIES.values()],
        )
        for folder in track(folders, "Loading the bundled records"):
            batches.insert(connection, _collection(folder), batches.BUNDLED)
    connection.execute(_view())


def _text(path: Path) -> pd.DataFrame:
    if not path.exists():
        return pd.DataFrame()
    return pd.read_csv(path, dtype=object, keep_default_na=False, na_values=[""])


def _collection(folder: Path) -> batches.Tables:
    """Each row of records.csv has at most one result, so that the row's key is the result's."""
    table = _text(folder / "records.csv")
    curated = conform(table, _CURATED)
    reading = checked(table.drop(columns=_CURATED, errors="ignore"))
    rows = reading.rows.assign(name=reading.rows["mix"], place=curated["place"])
    rows["key"] = rows["source"] + "/" + rows["mix"]
    rows["note"] = curated["note"].where(curated["key"].isna())

    at = reading.measurements["row"].to_numpy()
    results = reading.measurements.assign(
        **{name: curated[name].to_numpy()[at] for name in _CURATED},
        mix_key=rows["key"].to_numpy()[at],
        collection=folder.name,
    )
    results = conform(results, TABLES["measurement"])
    results["flags"] = filled(results["flags"], "")
    results["method"] = filled(results["method"], NOT_REPORTED)
    sources = _text(folder / "sources.csv").rename(columns={"source": "key"})
    effects = _text(folder / "effects.csv").assign(collection=folder.name)
    return {
        "source": conform(sources, TABLES["source"]),
        "mix": conform(rows.drop_duplicates("key"), TABLES["mix"]),
        "measurement": results,
        "effect": conform(effects, TABLES["effect"]),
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
                f" WHEN qualifier = '>' THEN iif(value >= {scale.limits[-1]}, {top}, NULL)"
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
