"""The MICP evidence on record, result by result and as a summary that weighs each study once."""

import numpy as np
import pandas as pd

from ...kb.lookup.queries import query, reported_effects
from ...kb.paths import PathLike
from ...kb.treatments import Direction, Treatment
from ...kb.vocabulary import APPLICATIONS, PROPERTIES
from .trials import (
    COMPARISON,
    REFUSED,
    Bounds,
    Effect,
    Row,
    Trials,
    categorised,
    compare,
    grouped,
    rows_of,
    table_of,
)

#: A rise in these is a benefit. In every other property it is harm.
HIGHER_IS_BETTER = ("strength", "resistivity")
_EVIDENCE = [
    *COMPARISON,
    "reported_change",
    "outcome",
    "best_case",
    "study",
    "bundled",
    "key",
    "note",
]
_SUMMARY = [
    *("property", "application", "better", "papers", "studies", "with_figure"),
    *("median_change_pct", "min_change_pct", "max_change_pct", "best_case", "no_effect", "adverse"),
]


def micp_evidence(db: PathLike | None = None) -> pd.DataFrame:
    """Return the MICP trials and reported effects on record, oldest first.

    They include those that the user has saved, and leave out excluded records. Another treatment
    is listed only if its trial has an MICP group too.

    Returns
    -------
    pandas.DataFrame
        The columns of `Trials.comparisons`, and: `reported_change` where a source gives no figure;
        `outcome`, which is "benefit", "no effect" or "adverse"; `best_case`, `study`, `bundled`,
        `key` and `note`.
    """
    return trials_on_record(db).comparisons


def trials_on_record(db: PathLike | None = None) -> Trials:
    """Return what `micp_evidence` does, and the MICP results that have no fitting control."""
    treated = query(treatment="any", effects=False, db=db)
    # A control names its trial. Without one, any untreated result of the source may be one.
    without_trial = treated.loc[treated["trial"].isna(), "source"].unique()
    parts = [treated, query(treatment="control", effects=False, db=db)]
    parts += [query(source=key, treatment="none", effects=False, db=db) for key in without_trial]
    results = pd.concat(parts).drop_duplicates("key")
    rows, refused = compare(results[results["excluded"].isna()])
    rows += map(_reported, rows_of(reported_effects(db)))
    bacterial = {(r["source"], r["trial"]) for r in rows if r["category"] is Treatment.MICP}
    kept = [
        row | {"outcome": _outcome(row)}
        for row in sorted(rows, key=lambda row: row["batch"])
        if row["category"] is Treatment.MEDIUM
        or (row["treatment"] and (row["source"], row["trial"]) in bacterial)
    ]
    refused = [row for row in refused if row["category"] is Treatment.MICP]
    return Trials(table_of(kept, _EVIDENCE), pd.DataFrame(refused, columns=["source", *REFUSED]))


def micp_summary(evidence: pd.DataFrame | None = None, db: PathLike | None = None) -> pd.DataFrame:
    """Summarise what MICP did against untreated controls, by property and application.

    Parameters
    ----------
    evidence
        What `micp_evidence` returns, or some of its rows. Default: all that `db` holds.
    db
        The database file.

    Returns
    -------
    pandas.DataFrame
        A negative change is a fall, and `better` says whether "lower" or "higher" is a benefit.
        `median_change_pct` is the median of the studies' own medians, with a reported range taken
        at its middle, and rests on the studies `with_figure`. `min_change_pct` and
        `max_change_pct` span every figure. `best_case`, `no_effect` and `adverse` count the
        studies that have such a result.

    Notes
    -----
    Papers that report one experiment count as one of the ``studies``, and each of your sources
    counts as one of the ``papers``. The median leaves out a result with no figure, which flatters
    the treatment. A best case is a figure given as "up to" or as the optimum. A result shows no
    effect if it is reported as no change, or if its range or 95 % interval lies on both sides of
    zero. Any other change for the worse is adverse. A rise is a benefit in strength and
    resistivity, and harm in every other property.

    Concrete and mortar are taken together, but migration, diffusion and charge never are. A saved
    MICP result that has no fitting control is named, and not counted. Where ``screen`` prints "10
    of 13", only ten of the thirteen studies give a figure.
    """
    rows = rows_of(against_controls(micp_evidence(db) if evidence is None else evidence))
    places = [(name, way) for name in PROPERTIES for way in (*APPLICATIONS, None)]
    rows.sort(key=lambda row: places.index((row["property"], row["application"])))
    groups = grouped(rows, ["property", "application"])
    return pd.DataFrame(map(_summarised, groups), columns=_SUMMARY)


def against_controls(evidence: pd.DataFrame) -> pd.DataFrame:
    """Keep the comparisons of bacteria with an untreated control."""
    bacterial = evidence["treatment"] == Treatment.MICP
    return evidence[bacterial & (evidence["against"] == Treatment.CONTROL)]


def _reported(effect: Row) -> Row:
    """Return a reported effect as a comparison. Its values are in its source's unit."""
    low, high = effect["reduction_low_pct"], effect["reduction_high_pct"]
    return categorised(effect) | {
        "trial": None,
        "against": Treatment.CONTROL,
        "unit": effect["reported_unit"],
        "control": effect["control_value"],
        "treated": effect["treated_value"],
        "reduction_pct": low if low == high else None,
        "basis": Bounds.WORDS if low is None else Bounds.FIGURE if low == high else Bounds.REPORTED,
        "verdict": Effect.NO_VERDICT,
        "best_case": bool(effect["best_case"]),
    }


def _changes(row: Row) -> list[float]:
    """Return a result's change in %: one figure, the ends of a reported range, or nothing."""
    names = ["reduction_low_pct", "reduction_high_pct"]
    names = names if row["reduction_pct"] is None else ["reduction_pct"]
    return [0 - row[name] for name in names if row[name] is not None]


def _outcome(row: Row) -> str:
    """A change that its source or its own interval cannot tell from none is no effect."""
    said, changes = row.get("reported_change"), _changes(row)
    unclear = changes and (min(changes) < 0 < max(changes) or not any(changes))
    if said == Direction.NONE or row["verdict"] is Effect.NOT_SHOWN or unclear:
        return "no effect"
    rose = sum(changes) > 0 if changes else said == Direction.HIGHER
    return "benefit" if rose == (row["property"] in HIGHER_IS_BETTER) else "adverse"


def _summarised(rows: list[Row]) -> Row:
    studies = grouped(rows, ["study"])
    middles = [[np.mean(ends) for ends in map(_changes, study) if ends] for study in studies]
    medians = [np.median(figures) for figures in middles if figures]
    changes = [change for row in rows for change in _changes(row)]

    def studies_with(name: str, value: object) -> int:
        return len({row["study"] for row in rows if row[name] == value})

    return {
        "property": rows[0]["property"],
        "application": rows[0]["application"],
        "better": "higher" if rows[0]["property"] in HIGHER_IS_BETTER else "lower",
        "papers": len({row["source"] for row in rows}),
        "studies": len(studies),
        "with_figure": len(medians),
        "median_change_pct": np.median(medians) if medians else np.nan,
        "min_change_pct": min(changes, default=np.nan),
        "max_change_pct": max(changes, default=np.nan),
        "best_case": studies_with("best_case", True),
        "no_effect": studies_with("outcome", "no effect"),
        "adverse": studies_with("outcome", "adverse"),
    }
