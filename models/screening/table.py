"""A screening as one flat table, in words: what Python, CSV and JSON all show."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...kb.arrays import each_distinct
from ...kb.scales import resistivity_kind
from ..assessment import Assessment, Estimate
from ..wording import joined, sentence, steps_text, word, worded
from .production import production_columns, runs_of

if TYPE_CHECKING:
    from ..verdicts.findings import Decision
    from ..verdicts.judging import Verdicts


def screening_table(found: Assessment, verdicts: Verdicts | None) -> pd.DataFrame:
    """Return one row a mix: the mix as read, its properties and its verdict."""
    dnssm, strength, carbonation = found.dnssm, found.strength, found.carbonation
    tested = found.results["number"][found.results["property"] == "dnssm"]
    runs = runs_of(found, verdicts.project if verdicts else None)
    columns = {
        **_value("dnssm", dnssm),
        "dnssm_ln_sd": dnssm.ln_sd,
        "class": found.resistance,
        "class_chance": found.resistance_chance,
        "borderline": found.resistance_borderline,
        "basis": worded(dnssm.basis),
        "support": dnssm.predicted.support,
        "outside": dnssm.predicted.outside,
        **dnssm.predicted.explanations(),
        "measured_dnssm": dnssm.test.value,
        "measured_age_days": dnssm.test.age_days,
        "measured_method": dnssm.test.method,
        "dnssm_results": np.bincount(tested, minlength=len(found)),
        **production_columns("dnssm", found, runs),
        "charge_passed": found.charge.value,
        "charge_age_days": found.charge.age_days,
        "penetrability": found.penetrability,
        "penetrability_borderline": found.penetrability_borderline,
        **production_columns("charge_passed", found, runs),
        "measured_resistivity": found.resistivity.value,
        "resistivity_age_days": found.resistivity.age_days,
        "resistivity_method": found.resistivity.method,
        "resistivity_kind": each_distinct(found.resistivity.method, resistivity_kind),
        "resistivity_class": found.resistivity_class,
        **production_columns("resistivity", found, runs),
        **_value("strength", strength),
        "strength_ln_sd": strength.ln_sd,
        **_doubts("strength", strength),
        "strength_measured": strength.measured,
        **production_columns("strength", found, runs),
        "specimen": strength.specimen,
        **_value("carbonation_depth", carbonation),
        **_doubts("carbonation_depth", carbonation),
        "measured_carbonation_mm": carbonation.test.value,
        "carbonation_days": carbonation.test.exposure_days,
        "carbonation_co2_pct": carbonation.test.co2_pct,
    }
    if verdicts:
        columns |= _verdicts(verdicts, found.names)
    return pd.concat([found.mixes.drop(columns="named"), pd.DataFrame(columns)], axis=1)


def in_words(decision: Decision) -> dict[str, str]:
    """Return a decision's ``verdict``, ``reason``, ``next_test``, ``notes`` and ``unconfirmed``."""
    return {
        "verdict": str(decision.verdict),
        "reason": sentence(joined(decision.reasons)),
        "next_test": steps_text(decision.next_tests),
        "notes": ". ".join(sentence(word(note)) for note in decision.notes),
        "unconfirmed": "; ".join(decision.unconfirmed),
    }


def _value(name: str, estimate: Estimate) -> dict[str, Any]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _doubts(name: str, estimate: Estimate) -> dict[str, Any]:
    columns = {"outside": estimate.outside, **estimate.predicted.explanations()}
    return {f"{name}_{key}": column for key, column in columns.items()}


def _verdicts(verdicts: Verdicts, names: np.ndarray) -> dict[str, Any]:
    from ..life.reliability import LIVES, qualifiers

    lives = vars(verdicts.lives)
    shown = ["pf", "beta", *LIVES, "cover_needed_mm", "dnssm_needed"]
    return {
        **pd.DataFrame(map(in_words, verdicts.decisions)),
        **{name: lives[name] for name in (*shown, "mechanism", "ageing")},
        **{name: lives[name] for name in ("ageing_mean", "ageing_sd", "ageing_fitted")},
        "least_cover_mm": verdicts.project.least_cover_mm or np.nan,
        "nominal_cover_mm": verdicts.project.nominal_cover_mm or np.nan,
        "w_c_eq": verdicts.counted.w_c,
        "counted_cement_kg_m3": verdicts.counted.cement_kg_m3,
        "co2_kg_m3": verdicts.co2_kg_m3,
        "co2_note": worded(verdicts.co2_notes),
        "cost_per_m3": verdicts.costs.per_m3,
        "life_cycle_cost": verdicts.costs.life_cycle,
        "cost_currency": [verdicts.costs.currency] * len(names),
        "cost_note": [". ".join(map(word, notes)) for notes in verdicts.costs.notes],
        "rank": pd.array(verdicts.rank, dtype="Int64"),
        "tied_with": [", ".join(names[ties]) for ties in verdicts.ties],
        **{f"{name}_qualifier": qualifiers(name, lives[name]) for name in ("beta", *LIVES)},
        "requirement": verdicts.project.in_full(),
    }
