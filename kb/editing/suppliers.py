"""A supplier is no source and no part of a key, so one source cannot hold two suppliers' C30."""

import sqlite3

import pandas as pd

from ..messages import MixlifeError, argument, notify
from ..reading import Reading
from ..text import folded
from .joining import held_mixes
from .keys import undescribed

#: How the last part of a mix's note begins, if it names the supplier.
_NOTED = "supplier: "


def noted(connection: sqlite3.Connection, reading: Reading, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the mixes of a reading's rows with their suppliers, unless two would become one."""
    headers = reading.understood["header"][reading.understood["column"] == "supplier"]
    if headers.empty or not reading.rows["supplier"].any():
        return rows
    as_source = argument("mapping", {"columns": {headers.iloc[-1]: "source"}})
    supplier = reading.rows["supplier"]
    notes = [
        "; ".join(filter(None, (note, name and _NOTED + name))) or None
        for note, name in zip(rows["note"], supplier, strict=True)
    ]
    rows = rows.assign(note=pd.Series(notes, rows.index, object))
    both = pd.concat([held_mixes(connection, rows), rows], keys=["held", "given"])
    both["supplier"] = both["note"].astype(object).fillna("").str.extract(f".*{_NOTED}(.+)")[0]
    both = both.assign(bare=undescribed(both)).dropna(subset="supplier")
    both["owner"] = both["supplier"].map(folded)
    both = both[["key", "source", "name", "bare", "supplier", "owner"]]
    given = both[both.index.get_level_values(0) == "given"].drop_duplicates()
    both = both.drop_duplicates()
    pairs = pd.concat(
        ours.merge(theirs, on=on, suffixes=("", "_other"))
        for ours, theirs, on in (
            (given, both, ["key"]),
            (given[given["bare"]], both, ["source", "name"]),
            (given, both[both["bare"]], ["source", "name"]),
        )
    )
    if len(pairs := pairs[pairs["owner"] != pairs["owner_other"]]):
        first = pairs.iloc[0]
        raise MixlifeError(
            f"{first['supplier']} and {first['supplier_other']} both have a mix {first['name']}, "
            f"which the source {first['source']} cannot keep apart. Nothing was stored. To file "
            f"each supplier's mixes under its own name, give {as_source}. If they are one mix, "
            f"give {argument('mapping', {'columns': {headers.iloc[-1]: 'ignore'}})}."
        )
    notify(f"A supplier is only noted. To make each a source of its own, give {as_source}.")
    return rows
