"""Verdicts and the assumptions behind them, as blocks of a report."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...kb.arrays import Floats, Integers, texts
from ...kb.messages import from_to
from ...models.assessment import Assessment
from ...models.life.project import MAX_COVER_MM, Project
from ...models.printed_units import amount, converted, cover_text, figure, unit_name
from ...models.reasons import Reason
from ...models.screening import Screening
from ...models.screening.table import in_words
from ...models.verdicts.findings import Decision
from ...models.verdicts.judging import Verdicts
from ...models.wording import beta_text, sentence, steps_text, word, years_text
from .. import output
from .blocks import Block, filled_table, table_width
from .predictions import remarks

#: Notes that show how a figure was reached. Every other note is a warning, and is never left out.
_WORKING = (
    *("own_exponent", "updated_exponent", "interpolated_exponent", "from_bulk", "bulk_gives"),
    *("strength_over", "strength_reaches", "w_c_without", "also", "two_ages_unused"),
)
#: Next steps that the row, or the recommendation, already shows.
_EVIDENT = ("revise", "more_cover", "give_site")
#: Reasons that are the same for every mix, and so are given in full only once.
_ON_LIMITS = ("limits_only_met", "limits_assume")
#: With less room than this, the reasons go under the table.
_LEAST_WHY = 30
_WHY = "Why, and what next"


def leading(found: Screening, limit: int) -> Integers:
    """Return the best `limit` mixes by rank. Those that the recommendation names are among them."""
    assert found.verdicts and found.recommendation
    order, named = found.verdicts.order, found.recommendation.named
    first = np.argsort(~np.isin(order, named), kind="stable")[:limit]
    return order[np.sort(first)]


def answer_block(found: Screening, limit: int, width: int | None = None) -> Block:
    """Return the recommendation, a row for each of the `leading` mixes, and their warnings.

    `width` is that of a terminal, which has no room for a column of suppliers.
    """
    assert found.verdicts
    verdicts, names, best = found.verdicts, found.assessment.names, leading(found, limit)
    table = pd.DataFrame(_answer_row(verdicts, mix, names[mix]) for mix in best)
    table.insert(6, "Cost", _prices(converted(verdicts.costs.per_m3[best], "per m³")))
    if width is None:
        suppliers = texts(found.assessment.mixes, "supplier")[best]
        table.insert(1, "Supplier", [name or "–" for name in suppliers])
    table = table.loc[:, (table != "–").any()]
    right = [name for name in table if name not in ("Mix", "Supplier", "Verdict")]
    why = [_why(verdicts.decisions[mix], verdicts.project) for mix in best]
    doubts = verdicts.project.doubts()
    lines = remarks(names[best], (_warnings(verdicts, mix, doubts) for mix in best))
    if any(verdicts.lives.mechanism):
        lines[:0] = [f"{sentence(word(doubt))}.".replace("?.", "?") for doubt in doubts]
    room = 200 if width is None else width - table_width(table, gap=2) - 2
    if room < _LEAST_WHY:
        lines = [*remarks(names[best], ([text] for text in why)), *lines]
    else:
        table[_WHY] = [output.wrapped(text, room) if width else text for text in why]
    notes = [" ".join(_legend(verdicts, table)), _unconfirmed(verdicts, best)]
    title = f"Verdicts · {verdicts.project.describe()}"
    return Block(title, table, right, notes, lines, str(found.recommendation))


def _answer_row(verdicts: Verdicts, mix: int, name: str) -> dict[str, str]:
    carbon, costs = verdicts.co2_kg_m3[mix], verdicts.costs
    mark = "~" if verdicts.lives.predicted[mix] else ""
    return {
        "Mix": name,
        "Verdict": _verdict(verdicts.decisions[mix]),
        "Life": _marked(mark, years_text(verdicts.lives.life_at_target[mix])),
        "90 % range": _life_range(verdicts, mix),
        "Cover\nneeded": _marked(mark, _cover_needed(verdicts, mix)),
        "CO₂e": "–" if np.isnan(carbon) else figure(carbon, "kg/m³", ".0f"),
        "Life\ncost": _money(converted(costs.life_cycle[mix], "per m²")),
    }


def _life_range(verdicts: Verdicts, mix: int) -> str:
    lives = verdicts.lives
    return from_to(years_text(lives.life_low[mix]), years_text(lives.life_high[mix]))


def _marked(mark: str, text: str) -> str:
    return text if text == "–" else mark + text


def _verdict(decision: Decision) -> str:
    return f"{decision.verdict!s} *" if decision.unconfirmed else str(decision.verdict)


def _prices(values: Floats) -> list[str]:
    """Write prices as they were quoted: all to the cent, unless all are whole."""
    decimals = 2 if (values.round(2) % 1 > 0).any() else 0
    return ["–" if math.isnan(value) else f"{value:,.{decimals}f}" for value in values]


def _money(value: float) -> str:
    return (
        "–"
        if math.isnan(value)
        else f"{value:,.{0 if value >= 99.5 else 1 if value >= 10 else 2}f}"
    )


def _cover_needed(verdicts: Verdicts, mix: int) -> str:
    if verdicts.lives.mechanism[mix] is None:
        return "–"
    cover = verdicts.lives.cover_needed_mm[mix]
    return cover_text(cover) if cover > 0 else f"> {cover_text(MAX_COVER_MM)}"


def _why(decision: Decision, project: Project) -> str:
    """The deciding reason and the next step, without the figures that the row already has."""
    reasons = "; ".join(dict.fromkeys(_brief(reason, project) for reason in decision.reasons))
    steps = [step for step in decision.next_tests if step.code not in _EVIDENT]
    limits = [step.figures["limit"] for step in steps if step.code == "migration_test_limit"]
    others = [step for step in steps if step.code != "migration_test_limit"]
    text = "; ".join([reasons, *(f"test for Dnssm ≤ {limit:g}" for limit in limits)])
    return sentence(f"{text}. Next: {steps_text(others)}" if others else text)


def _brief(reason: Reason, project: Project) -> str:
    figures = reason.figures
    if reason.code == "on_dnssm":
        result = figures["dnssm"]
        test = "Dnssm" if result.code == "dnssm" else "bulk diffusion"
        return f"{test} measured at {result.figures['age_days']:g} d"
    if reason.code == "needs_cover" and project.cover_mm:
        short = f"{cover_text(figures['cover_mm'] - project.cover_mm)} of cover short"
        cause = figures["reason"]
        if cause.code == "under_target" and cause.figures["beta"].code == "carbonation":
            return f"{short} in carbonation"
        causes = {"predicted": ", as predicted", "slow_ageing": ", as it ages slowly"}
        return short + causes.get(cause.code, "")
    return {
        **dict.fromkeys(_ON_LIMITS, "within the limits"),
        "on_prediction": "predicted",
        "on_depth": "measured carbonation depth",
        "test_could_pass": "predicted short",
        "too_uncertain": "prediction too uncertain",
        "two_ages": "short, but two ages do not settle how fast it ages",
        "ageing_could_pass": "short on an assumed ageing exponent",
        "needs_measured": "measured; no cover is given",
        "needs_unproven": "not yet proven",
    }.get(reason.code) or word(reason)


def _warnings(verdicts: Verdicts, mix: int, said: list[Reason]) -> list[str]:
    lines = [word(own) for own in verdicts.decisions[mix].reasons if own.code in _ON_LIMITS]
    notes = verdicts.decisions[mix].notes
    for note in (note for note in notes if note.code not in _WORKING and note not in said):
        ranged = note.code == "exponents_range"
        lines.append("w/c is outside the range of fib's ageing exponents" if ranged else word(note))
    if carbon := verdicts.co2_notes[mix]:
        parts = carbon.figures.values() if carbon.code == "two_notes" else [carbon]
        lines += [f"CO₂e: {word(part)}" for part in parts]
    return [*map(sentence, lines), *map(word, verdicts.costs.notes[mix])]


def _legend(verdicts: Verdicts, columns: Iterable[str]) -> list[str]:
    """Say what the figures of the table are, and set the code's cover beside those needed."""
    project, currency = verdicts.project, f"{verdicts.costs.currency or ''} ".lstrip()
    target = f"β {project.value('target_beta'):g}"
    meanings = {
        "Life": f"Life: years until the reliability falls to {target}.",
        "90 % range": "Range: years until corrosion begins.",
        "Cover\nneeded": "Cover is a mean" + ("." if "Life" in columns else f", for {target}."),
        "CO₂e": f"CO₂e: {unit_name('kg/m³')}.",
        "Cost": f"Cost: {currency}{unit_name('per m³')}.",
        "Life\ncost": f"Life cost: {currency}{unit_name('per m²')} to build a member "
        f"{amount(project.value('thickness_mm'), 'mm')} thick and repair it for "
        f"{project.value('study_years'):g} years.",
    }
    lines = [meanings[name] for name in columns if name in meanings]
    if verdicts.lives.predicted.any():
        lines.append("~ rests on a prediction.")
    if (least := project.least_cover_mm) and (nominal := project.nominal_cover_mm):
        lines.append(
            f"The code's least cover is {cover_text(least)}, or {cover_text(nominal)} nominal."
        )
    return lines


def _unconfirmed(verdicts: Verdicts, mixes: Integers) -> str:
    recalled = dict.fromkeys(name for mix in mixes for name in verdicts.decisions[mix].unconfirmed)
    return f"* Rests on unconfirmed figures: {'; '.join(recalled)}." if recalled else ""


def working_block(verdicts: Verdicts, found: Assessment, limit: int) -> Block:
    """Return the best `limit` mixes by rank, each with its reasons, ties and notes in full."""
    best, project, names = verdicts.order[:limit], verdicts.project, found.names
    table = filled_table(_working_row(verdicts, mix, names[mix]) for mix in best)
    lines = remarks(names[best], ([_explanation(verdicts, mix, names)] for mix in best))
    notes = []
    if project.least_strength and any(mix not in found.strength.many for mix in best):
        notes.append("A mean strength proves no strength class.")
    if "β" in table:
        notes.append(
            f"β is the reliability index after {project.life_years:g} years. The life's range "
            "holds 90 % of the years until the steel is depassivated."
        )
    right = [name for name in table if name not in ("Mix", "Verdict")]
    return Block("Working", table if len(right) > 1 else None, right, notes, lines)


def _explanation(verdicts: Verdicts, mix: int, names: np.ndarray) -> str:
    said, tied = in_words(verdicts.decisions[mix]), ", ".join(names[verdicts.ties[mix]])
    lines = (
        said["reason"],
        said["next_test"] and f"Next: {said['next_test']}",
        tied and f"Cannot be separated from {tied}",
        said["notes"],
    )
    return " ".join(f"{text.rstrip('.')}." for text in lines if text)


def _working_row(verdicts: Verdicts, mix: int, name: str) -> dict[str, str]:
    rank, lives = verdicts.rank[mix], verdicts.lives
    row = {
        "Rank": "–" if np.isnan(rank) else f"{rank:.0f}",
        "Mix": name,
        "Verdict": _verdict(verdicts.decisions[mix]),
        **dict.fromkeys(("β", "Life, 90 % range", "Ageing exponent"), "–"),
    }
    if not np.isnan(lives.beta[mix]):
        row["β"] = beta_text(lives.beta[mix], verdicts.project.value("target_beta"))
        row["Life, 90 % range"] = _life_range(verdicts, mix)
    if not np.isnan(mean := lives.ageing_mean[mix]):
        row["Ageing exponent"] = word(Reason("exponent", mean=mean, sd=lives.ageing_sd[mix]))
    return row
