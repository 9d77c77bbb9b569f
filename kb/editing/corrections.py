"""Correcting and excluding single records."""

import sqlite3
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .. import vocabulary as words
from ..arrays import floats
from ..checks import checked_number
from ..lookup.queries import find_record
from ..lookup.where import checked_date, column_named, storable
from ..messages import MixlifeError, argument, notify
from ..mix.composition import OTHER, SHARE_TOLERANCE, complete
from ..mix.conditions import SHAPE_WORDS, unknown_shape
from ..paths import PathLike
from ..store import batches
from ..store.batches import Change
from ..store.columns import EMPTY, NUMBERS, conform
from ..store.database import transaction
from ..treatments import (
    BEST_CASE,
    EFFECT_QUANTITIES,
    Direction,
    category_of,
    question_about,
    stored_treatment,
)
from ..vocabulary import CONDITION_COLUMNS, MIX_COLUMNS, SPECIMEN_COLUMNS
from . import flags

_OF_RECORD = ["value", "qualifier", "sd", "n", *CONDITION_COLUMNS, *SPECIMEN_COLUMNS]
_OF_RECORD += ["place", "note", "flags", "best_case"]
_CHOICES = {
    "qualifier": ("=", "<", ">"),
    "material": words.MATERIALS,
    "zone": words.ZONES,
    "application": words.APPLICATIONS,
    "reported_change": tuple(Direction),
}
_QUANTITIES = words.QUANTITIES | EFFECT_QUANTITIES | {"best_case": BEST_CASE}
_MASSES = [f"{name}_kg_m3" for name in words.BINDERS]
_SHARES = [f"{name}_pct" for name in words.BINDERS]
_AGGREGATES = [f"{name}_kg_m3" for name in words.AGGREGATES]
#: Correcting a column on the left makes those on the right stale; they are derived again.
_DEPENDENT = [
    (_MASSES, [*_SHARES, "binder_kg_m3", "w_b", "superplasticizer_pct"]),
    (_SHARES, [*_MASSES, "cement_pct"]),
    (["binder_kg_m3"], [*_MASSES, "w_b", "superplasticizer_pct"]),
    (["w_b"], ["water_kg_m3"]),
    (["water_kg_m3"], ["w_b"]),
    (["superplasticizer_kg_m3"], ["superplasticizer_pct"]),
    (["superplasticizer_pct"], ["superplasticizer_kg_m3"]),
    (_AGGREGATES, ["aggregate_kg_m3", "recycled_aggregate_pct"]),
]
#: A column on the left cannot be corrected where those on the right are known.
_DERIVED = {
    "cement_pct": _SHARES[1:],
    "aggregate_kg_m3": _AGGREGATES,
    "recycled_aggregate_pct": _AGGREGATES,
}


def correct(
    key: str, changes: Mapping[str, Any], reason: str, db: PathLike | None = None
) -> pd.DataFrame:
    """Correct one record, a bundled one too. The correction survives an upgrade.

    Parameters
    ----------
    key
        The record's key, or enough of its start to tell it apart.
    changes
        New values by column, in the columns' own units; None or "" makes one unknown. A change to
        the mix holds for all of its records, and what follows from it is derived again.
    reason
        Why, for the record's trail.
    db
        The database file.

    Returns
    -------
    pandas.DataFrame
        The fields that changed: `batch`, `key`, `field`, `old`, `new`.
    """
    with transaction(db) as connection:
        record = _measurement(connection, key)
        given = {}
        for text, value in changes.items():
            name = column_named(text, [*_OF_RECORD, *MIX_COLUMNS, record["property"]])
            name = "value" if name == record["property"] else name
            given[name] = checked_value(name, value, record["property"], typed=True)
        made = []
        if of_mix := {name: value for name, value in given.items() if name in MIX_COLUMNS}:
            made += _mix_changes(connection, record, of_mix, reason)
        for name, value in given.items():
            if name not in MIX_COLUMNS:
                made.append(Change("measurement", record["key"], name, value, reason))
        properties = words.PROPERTIES if of_mix else [record["property"]]
        return _apply(connection, "correct", record["key"], made, list(properties), reason)


def exclude(
    key: str, reason: str = "", *, restore: bool = False, db: PathLike | None = None
) -> pd.DataFrame:
    """Keep a record out of training, with a reason, or `restore` it. Returns what changed."""
    with transaction(db) as connection:
        record = _measurement(connection, key)
        reason = reason or ("restored" if restore else "")
        excluded = None if restore else reason
        change = Change("measurement", record["key"], "excluded", excluded, reason)
        return _apply(connection, "exclude", record["key"], [change], [record["property"]], reason)


def _measurement(connection: sqlite3.Connection, key: str) -> dict[str, Any]:
    record = find_record(connection, key)
    if not record["mix_key"]:
        way = "" if record["bundled"] else f" Undo batch {record['batch']}, and add it again."
        raise MixlifeError(f"{record['key']} is a reported effect, which cannot be changed.{way}")
    return record


def checked_value(name: str, value: Any, property: str | None, typed: bool = False) -> Any:
    """Return a value as its column stores it, or say why the column cannot take it.

    Text that is `typed` now must name a category; text from an export stays as it was stored.
    """
    text = "" if pd.isna(value) else storable(str(value)).strip()
    if not text:
        if name in ("value", "place"):
            raise MixlifeError(f"A record needs a {name}.")
        return EMPTY.get(name)
    if name in NUMBERS:
        quantity = _QUANTITIES.get((property or "") if name == "value" else name)
        try:
            number = float(text)
        except ValueError:
            kind = "0 or 1" if quantity and quantity.unit == "0 or 1" else "a plain number"
            raise MixlifeError(f"{name} must be {kind}, not '{text}'.") from None
        if np.isnan(number):
            return checked_value(name, None, property)
        if name == "n" and number % 1:
            raise MixlifeError(f"n must be a whole number, not {text}.")
        if quantity and quantity.impossible(number):
            raise MixlifeError(quantity.why_impossible(number))
        return number if quantity else checked_number(name, number, 1 if name == "n" else 0, 1e9)
    if name.endswith("_date"):
        return checked_date(name, text)
    if name in _CHOICES and text.lower() not in _CHOICES[name]:
        raise MixlifeError(f"{name} cannot be '{text}'. Choose from: {', '.join(_CHOICES[name])}.")
    if name == "treatment" and typed:
        if category_of(text) is None:
            raise MixlifeError(" ".join(question_about(text)))
        return stored_treatment(text)
    if name == "specimen" and property == "strength" and typed and unknown_shape(text):
        raise MixlifeError(f"'{text}' names no shape. Write one of: {', '.join(SHAPE_WORDS)}.")
    if name == "method":
        text = {method.lower(): method for method in words.METHODS}.get(text.lower(), text)
        if words.METHODS.get(text, property) != property:
            raise MixlifeError(f"{text} measures {words.METHODS[text]}, not {property}.")
    return text.lower() if name in _CHOICES else text


def _mix_changes(
    connection: sqlite3.Connection, record: dict[str, Any], given: dict[str, Any], reason: str
) -> list[Change]:
    """Return the corrections, with all that follows from them in the mix and its flags."""
    for name in given.keys() & _DERIVED.keys():
        if all(pd.notna(record[part]) for part in _DERIVED[name]):
            raise MixlifeError(f"{name} follows from the mix's other values. Correct those.")
    stale = {name for causes, names in _DEPENDENT if given.keys() & causes for name in names}
    if pd.isna(record["water_kg_m3"]) or pd.isna(record["binder_kg_m3"]):
        stale.discard("w_b")
    if pd.isna(record["binder_kg_m3"]) and given.keys() & {*_MASSES, "binder_kg_m3"}:
        stale -= {*_SHARES, "superplasticizer_pct"}  # They did not come from masses.
    if "binder_kg_m3" in given and abs(record["w_b"] - record["declared_w_b"]) < 1e-9:
        stale.add("water_kg_m3")  # It came from the declared w/b.
    values = {name: record[name] for name in MIX_COLUMNS if name not in stale} | given
    if "w_b" in stale and "w_b" not in given:
        values["w_b"] = record["declared_w_b"]
    rows = _completed(record, values)
    rows["declared_w_b"] = given.get("w_b", record["declared_w_b"])
    rows = conform(rows, [*MIX_COLUMNS, "declared_w_b"])
    derived = rows.iloc[0].to_dict() | {name: None for name in given if given[name] is None}
    changes = [
        Change("mix", record["mix_key"], name, None if pd.isna(value) else value, reason)
        for name, value in derived.items()
        if name in {*stale, *given, "declared_w_b"} or pd.isna(record[name])
    ]
    siblings = connection.execute(
        "SELECT key, flags FROM measurement WHERE mix_key = ?", [record["mix_key"]]
    ).fetchall()
    if len(siblings) > 1:
        notify(f"The mix {record['mix']} has {len(siblings)} records; this holds for them all.")
    now = flags.from_column(flags.mix_flags(rows).iloc[0])
    for key, text in siblings:
        kept = [flag for flag in flags.from_column(text) if flag.kind not in flags.MIX_KINDS]
        changes.append(Change("measurement", key, "flags", flags.to_column(kept + now), reason))
    return changes


def _completed(record: dict[str, Any], values: dict[str, Any]) -> pd.DataFrame:
    """Return the mix that has these values, in full, or say why it cannot exist."""
    given = pd.DataFrame([values])
    known = {name: floats(given, name) for name in words.MIX_QUANTITIES}
    # What the listed shares leave is binder too, though it has no column.
    other_pct = 100 - np.nansum([record[name] for name in _SHARES])
    if pd.isna(record["cement_pct"]) or other_pct <= SHARE_TOLERANCE:
        known[f"{OTHER}_kg_m3"] = known[f"{OTHER}_pct"] = np.zeros(1)
    elif _MASSES[0] in values and pd.notna(record["binder_kg_m3"]):
        known[f"{OTHER}_kg_m3"] = np.array([other_pct / 100 * record["binder_kg_m3"]])
    else:
        known[f"{OTHER}_pct"] = np.array([other_pct])
    if all(pd.isna(record[name]) for name in (*_SHARES, *_MASSES)):
        for name in words.ADDITIONS:  # as in a new mix, an addition that is not listed is absent
            if np.isnan(known[f"{name}_kg_m3"]) and np.isnan(known[f"{name}_pct"]):
                known[f"{name}_pct"] = np.zeros(1)
    mix, faults = complete(known)
    for fault in faults:
        if fault.rows[0]:
            raise MixlifeError(" ".join(fault.explain(0)))
    return given.assign(**{name: mix[name] for name in words.MIX_QUANTITIES})


def _apply(
    connection: sqlite3.Connection,
    action: str,
    key: str,
    changes: list[Change],
    properties: list[str],
    reason: str,
) -> pd.DataFrame:
    if not storable(reason).strip():
        raise MixlifeError(f"Give a {argument('reason')}: it becomes part of the record's trail.")
    real = []
    for change in {change[:3]: change for change in changes}.values():
        (old,) = connection.execute(
            f"SELECT {change.field} FROM {change.target} WHERE key = ?", [change.key]
        ).fetchone()
        numbers = isinstance(old, float) and isinstance(change.value, float)
        if abs(old - change.value) > 1e-9 if numbers else old != change.value:
            real.append((change, old))
    if not real:
        raise MixlifeError(f"That would change nothing in {key}.")
    made = [change for change, _ in real]
    number = batches.begin(connection, action, f"{key}: {reason}", repr(made), properties)
    batches.amend(connection, made, number)
    rows = [(number, change.key, change.field, old, change.value) for change, old in real]
    return pd.DataFrame(rows, columns=["batch", "key", "field", "old", "new"], dtype=object)
