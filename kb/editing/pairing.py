"""Pairing two lists of results, one to one, where each pair is the same test of one specimen.

Within a source, a result with a specimen name or dates is known by them, with its mix's name, its
test and its value. One without them is known only as a part of its table.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from ..arrays import each_distinct, group_numbers
from ..text import folded
from ..treatments import Treatment, category_of
from ..vocabulary import CONDITION_COLUMNS, NOT_REPORTED, SPECIMEN_COLUMNS
from .keys import MADE_UP, OF_A_BATCH, content_keys

#: So many equal values in the same cells show the same table, whatever its file is called.
TELLING = 3
SPECIMEN = list(SPECIMEN_COLUMNS)
#: What one table may say of a result and another may leave out.
DETAILS = [*CONDITION_COLUMNS, *SPECIMEN]
_DATES = ["cast_date", "test_date"]


def comparable(results: pd.DataFrame, mixes: pd.DataFrame) -> pd.DataFrame:
    """Return results as they are compared. `mixes` has their mixes, by key."""
    owners = (
        mixes[["source", "name", *OF_A_BATCH]].reindex(results["mix_key"]).set_axis(results.index)
    )
    made_up = owners["name"].astype(str).str.fullmatch(MADE_UP)
    places = [place.partition(", ") for place in results["place"]]
    texts = {
        name: pd.Series(each_distinct(results[name].to_numpy(), read), results.index, object)
        for name, read in {
            "specimen_name": folded,
            "method": lambda text: None if text == NOT_REPORTED else folded(text),
            "specimen": folded,
            "organism": folded,
            # Version 0.1.0 stored a control such as "témoin" as a treatment.
            "treatment": lambda text: None if category_of(text) is Treatment.CONTROL else text,
        }.items()
    }
    named = results.assign(
        source=owners["source"], mix=each_distinct(owners["name"].mask(made_up).to_numpy(), folded)
    )
    kept = ["key", "mix_key", "batch", "place", "note", "flags", *DETAILS]
    return results.reindex(columns=kept).assign(
        **texts,
        **{name: owners[name] for name in OF_A_BATCH},
        content=content_keys("", named, ["source", "mix", "property", "value", "qualifier"]),
        unnamed_mix=results["mix_key"].where(made_up, ""),
        file=[file for file, _, _ in places],
        cell=[cell for _, _, cell in places],
        at=results.index,
    )


def paired(given: pd.DataFrame, held: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Pair rows that agree in these columns, one to one. The held row's columns end in _held."""
    labels = group_numbers(*(np.concatenate([given[name], held[name]]) for name in names))
    ours, theirs = (
        side + pd.Series(side).groupby(side).cumcount().to_numpy() * len(labels)
        for side in np.split(labels, [len(given)])
    )
    partners = pd.Index(theirs).get_indexer(pd.Index(ours))
    left, right = given[partners >= 0], held.iloc[partners[partners >= 0]]
    right = right.set_axis([f"{n}_held" if n in given else n for n in held], axis="columns")
    return pd.concat([side.reset_index(drop=True) for side in (left, right)], axis="columns")


def unpaired(
    given: pd.DataFrame, held: pd.DataFrame, pairs: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows of each side that are in no pair."""
    return given[~given["at"].isin(pairs["at"])], held[~held["at"].isin(pairs["at_held"])]


def differ(pairs: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """Say which pairs differ in one of these columns, where both sides give it."""
    given, held = (pairs[[name + side for name in names]].to_numpy() for side in ("", "_held"))
    found = (pd.notna(given) & pd.notna(held) & (given != held)).any(axis=1)
    return pd.Series(found, pairs.index)


def same_results(given: pd.DataFrame, held: pd.DataFrame) -> pd.DataFrame:
    """Pair `comparable` results by their specimens, and the others by their tables."""
    # No treatment is a control, and no gap.
    pairs = same_specimens(given, held, ["content", "unnamed_mix", "treatment"])
    return pd.concat([pairs, _same_table(given, held, pairs)], ignore_index=True)


def same_specimens(given: pd.DataFrame, held: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Pair rows that agree in `names`, share a specimen name or a date, and differ in no detail."""
    given, held = (frame[frame[SPECIMEN].notna().any(axis=1)] for frame in (given, held))
    return _agreeing(given, held, names, SPECIMEN)


def _agreeing(
    given: pd.DataFrame, held: pd.DataFrame, names: list[str], one_of: Sequence[str] = ()
) -> pd.DataFrame:
    """Pair rows that agree in `names` and in the details that both give, among them `one_of`."""
    details = [name for name in DETAILS if name in given]

    def by_details(frame: pd.DataFrame, other: pd.DataFrame) -> dict[frozenset[str], pd.DataFrame]:
        frame = frame[frame[names[0]].isin(other[names[0]])]
        known = frame[details].notna()
        groups = frame.groupby(known.to_numpy() @ 2 ** np.arange(len(details)))
        return {frozenset(known.columns[known.loc[rows.index[0]]]): rows for _, rows in groups}

    ours, theirs = by_details(given, held), by_details(held, given)
    found = []
    # Those that have most in common go first, so that a vaguer row takes no other's partner.
    for a, b in sorted(
        product(ours, theirs),
        key=lambda known: ("specimen_name" not in known[0] & known[1], -len(known[0] & known[1])),
    ):
        shared = (a & b) - ({"age_days"} if {*_DATES} <= a & b else set())
        if (shared & {*one_of} or not one_of) and len(ours[a]) and len(theirs[b]):
            found.append(paired(ours[a], theirs[b], [*names, *sorted(shared)]))
            ours[a], theirs[b] = unpaired(ours[a], theirs[b], found[-1])
    return pd.concat(found, ignore_index=True) if found else paired(given[:0], held[:0], names)


def in_a_file(results: pd.DataFrame) -> pd.Series:
    """Say which `comparable` results are from a file, and not from a DataFrame or a typed mix."""
    return results["file"].astype(str).str.contains(".", regex=False)


def told_apart(pairs: pd.DataFrame) -> pd.Series:
    """Say which pairs are of two specimens or two tests.

    Version 0.1.0 kept a specimen's name in the note, so a note on the unnamed side alone counts.
    """
    apart = differ(pairs, DETAILS)
    for named, other in (("", "_held"), ("_held", "")):
        name, note = pairs[f"specimen_name{named}"], pairs[f"note{other}"]
        noted = name.notna() & pairs[f"note{named}"].isna() & note.notna()
        noted &= pairs[f"specimen_name{other}"].isna()
        apart[noted] |= np.array(
            [a not in _parts(b) for a, b in zip(name[noted], note[noted], strict=True)], bool
        )
    return apart


def _same_table(given: pd.DataFrame, held: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Pair equal results that are not `known` yet, if both are from one table.

    An equal value alone shows nothing, since next month's cubes may break at the same load. Unless
    a note has the name, most of the earlier table must be in the same cells, or all in one file.
    """
    given, held = unpaired(given, held, known)
    held = held.assign(table=group_numbers(held["batch"], held["file"]))
    sizes, found = held["table"].value_counts(), []
    given = given[given["content"].isin(held["content"])]
    held = held[held["content"].isin(given["content"])]
    if held.empty:
        return known[:0]
    given, held = _with_noted_names(given, held), _with_noted_names(held, given)
    for by in ("name", "cell", "file"):
        pairs = _agreeing(given.dropna(subset=by), held, ["content", by])
        # Two mixes may well read the same, and only its very cell shows a treatment to be a gap.
        treated = pairs["treatment"].notna() != pairs["treatment_held"].notna()
        other_mix = pairs["unnamed_mix"] != pairs["unnamed_mix_held"]
        pairs = pairs[~told_apart(pairs) & ~((treated | other_mix) & (by != "cell"))]
        given, held = unpaired(given, held, pairs)
        found.append(pairs.assign(by=by))
        if given.empty or held.empty:
            break
    pairs = pd.concat(found, ignore_index=True)

    def count(rows: pd.Series) -> pd.Series:
        return rows.groupby(pairs["table"]).transform("sum")

    size, in_place = pairs["table"].map(sizes), count(pairs["by"] != "file")
    # One or two equal values show no other trial or batch to be the same, nor another mix or test
    # unless they come from one file.
    filled = {n: pairs[n].notna() != pairs[f"{n}_held"].notna() for n in CONDITION_COLUMNS}
    other = filled["treatment"] | filled["trial"] | differ(pairs, OF_A_BATCH)
    changed = np.any([*filled.values(), pairs["mix_key"] != pairs["mix_key_held"]], axis=0)
    other |= changed & ~in_a_file(pairs)
    telling = (in_place >= TELLING) | ((pairs["file"] == pairs["file_held"]) & ~other)
    most = (in_place > size / 2) | (count(pairs["by"].notna()) == size)
    return pairs[(telling & most) | (pairs["by"] == "name")]


def _parts(note: str) -> list[str | None]:
    return [folded(part) for part in (note, *note.split("; "))]


def _with_noted_names(results: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    names = set(others["specimen_name"].dropna())
    noted = each_distinct(
        results["note"].to_numpy(),
        lambda note: next((part for part in _parts(note) if part in names), None),
    )
    own = results["specimen_name"]
    return results.assign(name=pd.Series(np.where(own.notna(), own, noted), results.index, object))
