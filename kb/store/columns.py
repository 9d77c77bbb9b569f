"""The columns of the stored tables and of the records frame, and frames to and from SQL.

``query`` and the SQL view ``records`` have one row for each measurement, with a column for each
quantity of the vocabulary and the columns below. An unknown value is NULL or NaN, never zero.

- `key` and `mix_key` are the stable keys of the record and its mix.
- `source` is the paper, data set or laboratory. Sources that report one experiment share a `study`.
  `has_study` is false where a compilation names none.
- `collection`, `bundled` and `batch` say what brought the record. The user's own records are in the
  collection ``user``.
- `mix` is the mix's name, `material` is concrete, mortar or paste, and `cement_type` is the cement
  as it was written. Shares are as batched, so the slag inside a CEM III counts as cement.
- `declared_w_b` is the ratio as it was stated. `w_b` comes from the masses, where there are any.
- `property`, `value`, `unit`, `sd` and `n` give the result, in the property's one unit.
- `qualifier` is "=", or "<" or ">" for a bound such as "<0.5". A bound is never trained on.
- `class` is the class that the value falls in at its own age, although the resistance scale is
  meant for 28 days.
- `age_days` is the age at the test, or at the start of an exposure.
- `method` is the test or "not reported", `specimen` the specimen's shape, and `zone` the marine
  zone.
- `specimen_name`, `cast_date` and `test_date` tell a result from its replicates. Dates are text,
  such as 2026-01-31.
- `treatment`, `application` and `organism` describe a treatment, and a control has none. A treated
  result and its control share a `trial`. Treated results are never trained on.
- `best_case` is 1 where the source gives the result as "up to", or as its optimum.
- `reported_value`, `reported_unit`, `place` and `note` keep the value as the source wrote it, and
  where it stands there.
- `flags` and `excluded` say why a rule or the user keeps the record out of training.

``query`` also has a row for each reported effect of a treatment, with no `value`, `qualifier` or
`mix_key`. Its figures are in `control_value` and `treated_value`, in the source's own `unit`, or in
`reduction_low_pct` and `reduction_high_pct`, where a rise is a negative reduction. A change that
has no figure is in `reported_change`.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import floats
from ..treatments import EFFECT_QUANTITIES
from ..vocabulary import CONDITION_COLUMNS, MIX_COLUMNS, NOT_REPORTED, QUANTITIES, SPECIMEN_COLUMNS

CITATION = ["author", "year", "title", "journal", "doi", "bibtex"]
RESULT = ["property", "value", "qualifier", "sd", "n"]
TRAIL = ["reported_value", "reported_unit", "place", "note", "flags", "excluded"]
#: What a reported effect has in place of a value.
REPORTED = [*EFFECT_QUANTITIES, "reported_change"]
EFFECT = [
    *("mix", "material", "property", "treatment", "application", "organism", "cells_per_ml"),
    *("age_days", "method", *REPORTED, "reported_unit", "best_case", "place", "note"),
]

#: What a batch brings to each table, in the order that the foreign keys need.
TABLES = {
    "source": ["key", "study", *CITATION],
    "alias": ["key", "source"],
    "mix": ["key", "source", "name", "study", *MIX_COLUMNS, "declared_w_b", "place", "note"],
    "measurement": [
        *("key", "mix_key", *RESULT, *CONDITION_COLUMNS, *TRAIL, "collection", *SPECIMEN_COLUMNS),
        "best_case",
    ],
    "effect": ["key", "source", *EFFECT, "collection"],
}

#: The columns of the ``records`` view. `query` adds the `REPORTED` ones.
RECORD = [
    *("key", "source", "study", "has_study", "collection", "bundled", "batch", "mix", "mix_key"),
    *("property", "value", "unit", "qualifier", "sd", "n", "class"),
    *(*MIX_COLUMNS, "declared_w_b", *CONDITION_COLUMNS, *TRAIL, *SPECIMEN_COLUMNS, "best_case"),
]

#: SQL for "is one of the list that `listed` gives".
AMONG = "IN (SELECT value FROM json_each(?))"
#: A mix that was only a name is not shown once its results have moved to their composition.
SHOWN_MIX = """(mix.key NOT IN (SELECT trim(old, '"') FROM correction WHERE field = 'mix_key')
    OR mix.key IN (SELECT mix_key FROM measurement))"""

#: What stands for "nothing given" in the columns that cannot be NULL.
EMPTY = {"flags": "", "method": NOT_REPORTED, "qualifier": "="}

NUMBERS = {
    *QUANTITIES,
    *("value", "sd", "n", "declared_w_b", "best_case", *EFFECT_QUANTITIES),
}
BOOLEANS = {"has_study", "bundled"}
_TYPES: dict[str, Any] = {
    **dict.fromkeys(NUMBERS, float),
    **dict.fromkeys(BOOLEANS, bool),
    **dict.fromkeys(("batch", "mixes", "records", "effects", "flagged"), int),
}


def listed(values: Iterable[str | int]) -> str:
    """Return any number of values as the one parameter that `AMONG` takes."""
    return json.dumps(values.tolist() if isinstance(values, pd.Series) else list(values))


def select(
    connection: sqlite3.Connection, sql: str, parameters: Sequence[Any] = ()
) -> pd.DataFrame:
    """Run a query. Unknown numbers are NaN and unknown text is None, even in an empty column."""
    cursor = connection.execute(sql, parameters)
    names = [column[0] for column in cursor.description]
    cells = np.array(cursor.fetchall(), dtype=object).reshape(-1, len(names))
    series = {}
    for name, column in zip(names, cells.T, strict=True):
        kind = _TYPES.get(name, object)
        series[name] = pd.Series(column.astype(kind), dtype=kind, copy=False)
    return pd.DataFrame(series)


def conform(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Return exactly these columns, typed as `select` types them. Empty text is unknown."""
    series = {}
    for name in names:
        if name in NUMBERS:
            series[name] = pd.Series(floats(frame, name), copy=True)
            continue
        text = np.full(len(frame), None)
        if name in frame:  # only the known cells are converted, as most are empty
            cells = frame[name].to_numpy(object)
            known = np.flatnonzero(pd.notna(cells))
            known = known[cells[known] != ""]
            text[known] = cells[known]
        series[name] = pd.Series(text, dtype=object, copy=False)
    return pd.DataFrame(series, copy=False)


def with_values(frame: pd.DataFrame, name: str, values: Mapping[str, Any]) -> pd.DataFrame:
    """Return rows with other values in one column, given by the rows' keys."""
    cells = [values.get(key, now) for key, now in zip(frame["key"], frame[name], strict=True)]
    return frame.assign(**{name: pd.Series(cells, frame.index, _TYPES.get(name, object))})


def stored(table: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Return a frame as the rows of a table."""
    rows = conform(frame, TABLES[table])
    for name in EMPTY.keys() & set(rows):
        rows[name] = rows[name].fillna(EMPTY[name])
    return rows
