"""The words for every `Reason`. Reports and tables use them; nothing that decides does."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..kb.arrays import Objects
from ..kb.messages import argument, counted, for_terminal, in_a_series
from .printed_units import US, amount, converted, cover_text, figure, replaced, unit_name
from .reasons import Reason

#: No life is asked for, or reported, beyond this.
HORIZON_YEARS = 500.0
_NESTED = (Reason, tuple)
_UNITS = {"cement": "kg/m³", "strength": "MPa", "charge": "C", "resistivity": "Ω·m"}
#: A figure with its unit, as "{cover_mm:g} mm", in the words of a reason.
_AMOUNT = re.compile(rf"\{{(\w+)(?::[^}}]*)?\}} ({'|'.join(US)})(?![\w/])")


def word(reason: Reason | None) -> str:
    """Return a reason in words, and "" for none."""
    if reason is None:
        return ""
    wording = _WORDS[reason.code]
    if callable(wording):
        return wording(**reason.figures)
    figures = dict(reason.figures)
    for name, value in figures.items():
        if isinstance(value, _NESTED):
            figures[name] = _figure(value)
    if replaced("mm"):
        for name, unit in _AMOUNT.findall(wording):
            value = figures[name]
            figures[name] = cover_text(value) if name == "cover_mm" else amount(value, unit)
        wording = _AMOUNT.sub(r"{\1}", wording)
    return wording.format_map(figures)


def joined(reasons: Iterable[Reason], separator: str = "; ") -> str:
    """Return several reasons as one text."""
    return separator.join(map(word, reasons))


def worded(column: Iterable[Any], write: Callable[[Any], str] = word) -> Objects:
    """Word a column, writing once what many rows share."""
    known: dict[int, str] = {}
    entries = list(column)
    for entry in entries:
        if id(entry) not in known:
            known[id(entry)] = write(entry)
    return np.array([known[id(entry)] for entry in entries], dtype=object)


def sentence(text: str) -> str:
    """Start a text with a capital, unless it starts with a symbol."""
    return text if text.startswith(("β", "w/", "fib")) else text[:1].upper() + text[1:]


def beta_text(beta: float, target: float) -> str:
    """Format a reliability index, never rounding one that falls short up to its target."""
    if abs(beta) > 5:
        return "> 5" if beta > 0 else "< −5"
    return f"{min(beta, target - 0.01) if beta < target else beta:.2f}".replace("-", "−")


def apart_from(value: float, limit: float, unit: str = "") -> str:
    """Format a value to three figures, or as many as show that it is not the limit."""
    value, limit = converted(value, unit), converted(limit, unit)
    large = abs(value) >= 999.5
    texts = [f"{value:{spec}}" for spec in ((",.0f", ",.1f") if large else (".3g", ".4g", ".5g"))]
    return next((text for text in texts if float(text.replace(",", "")) != limit), texts[0])


def years_text(years: float) -> str:
    """Format a life, which is not known to a year nor beyond `HORIZON_YEARS`."""
    if math.isnan(years):
        return "–"
    if years < 1:
        return "< 1"
    return f"> {HORIZON_YEARS:g}" if years >= HORIZON_YEARS else str(int(years))


def _figure(value: Any) -> Any:
    if isinstance(value, tuple):
        return ", ".join(str(_figure(item)) for item in value)
    return word(value) if isinstance(value, Reason) else value


def _at(days: float | None) -> str:
    return "" if days is None else f" at {days:g} d"


def _own_exponent(tests: tuple[tuple[float, float], ...], fit: Reason) -> str:
    shown = tests if len(tests) <= 4 else (tests[0], tests[-1])
    results = (", " if shown is tests else " to ").join(f"{x:.3g} at {age:g} d" for age, x in shown)
    return f"its results ({results}) give an ageing exponent of {word(fit)}"


def _records_span(label: str, low: float, high: float, unit: str, most: bool) -> str:
    low, high, unit = converted(low, unit), converted(high, unit), unit_name(unit)
    ends = (f"{x:,.0f}" if abs(x) >= 10 else f"{round(x, 2) + 0.0:g}" for x in (low, high))
    span = f"{' to '.join(dict.fromkeys(ends))} {unit}".strip()
    return f"{label} ({'most ' if most else ''}records: {span})"


def _trained_span(label: str, low: float, high: float, unit: str, stated: bool) -> str:
    span = f"only {low:,.4g}" if low == high else f"{low:,.4g} to {high:,.4g}"
    return f"{label} {'trained on:' if stated else 'of the records taken as'} {span} {unit}".strip()


def _calibrated_on(
    results: tuple[tuple[str | None, float | None], ...], more: int, stored: int
) -> str:
    names = [f"{mix or 'its own result'}{_at(days)}" for mix, days in results]
    if more:
        names.append(f"{more} more")
    if stored:
        names.append(counted(stored, "stored record"))
    return ", ".join(names)


def _conflict(
    bound: str, value: float, unit: str, days: float | None, higher: bool, others: bool
) -> str:
    measured = f"{bound}{amount(value, unit)}" if unit[0].isalpha() else f"{bound}{value:g}"
    return (
        f"the measured {measured}{_at(days)} is {'higher' if higher else 'lower'} than the model "
        f"{'and the other results allow' if others else 'expects'}"
    )


def _dnssm_results(results: tuple[tuple[bool, float, float], ...]) -> str:
    texts = [f"{'' if exact else 'over '}{x:.3g} at {age:g} d" for exact, x, age in results]
    return ", ".join([*texts[:4], "…"] if len(texts) > 4 else texts)


def _chance(chance: float, of: Reason) -> str:
    # Rounded down, so that a chance just short of what is needed does not read as enough.
    share = f"{min(int(100 * chance), 99)} %" if chance >= 0.01 else "under 1 %"
    return f"{share} chance of {word(of)}"


def _mean_strength(mean: float, shape: str | None) -> str:
    return f"mean {f'{shape} ' if shape else ''}strength {amount(mean, 'MPa', '.3g')}"


def _limit(limit: float, of: Reason) -> str:
    """Write a limit, without a unit, in that of the amount that it is set beside."""
    return figure(limit, _UNITS.get(of.figures.get("name", of.code), ""))


def _characteristic(name: str, value: float, limit: float) -> str:
    unit = _UNITS.get(name, "")
    return f"characteristic {name} {apart_from(value, limit, unit)} {unit_name(unit)}".strip()


def _suspect(name: str, value: float, place: str, more: int) -> str:
    result = amount(value, _UNITS.get(name, ""), ",.0f" if value >= 1000 else ".4g")
    others = f", and {more} more like it" if more else ""
    where = f" ({place})" if place else ""
    return f"Check the {name} of {result}{where}, which lies far from the rest{others}"


def _dearer_built(mix: str, bars: bool, inhibitor: bool) -> str:
    extras = " and ".join(name for name, own in (("bars", bars), ("inhibitor", inhibitor)) if own)
    return f"{mix} has cheaper concrete, but costs more with its {extras}."


def _no_records(advice: str) -> str:
    """The priors, which saved models hold, give what is lacking and its remedy as one text."""
    return for_terminal(advice, advice.partition(", so ")[0])


def _set(setting: str) -> str:
    return for_terminal(f" (set {setting})")


def _give_site() -> str:
    names = ("cover_mm", "life_years", "temperature_c", "surface_chloride_pct")
    return f"Give {in_a_series(map(argument, names))}"


def _limits_only(doubt: Reason | None) -> str:
    why = word(doubt)
    cause = f"{why[0].lower()}{why[1:]}" if why else "no depth was measured"
    return f"Carbonation is checked only by the limits on the mix, as {cause}"


_PREDICTIONS: dict[str, str | Callable[..., str]] = {
    # What an answer rests on.
    "measured": "measured",
    "other_age": "{age_days:g}-day test",
    "calibrated": "calibrated",
    "records": lambda count: counted(count, "record") if count else "no close record",
    "assumed_effect": "assumed effect",
    "outside_the_data": "outside the data",
    "no_w_b": "no w/b",
    "calibrated_on": _calibrated_on,
    "conflict": _conflict,
    "more_conflicts": "{count:,} more of its results disagree",
    # Why a range is wider, or there is no number.
    "outside": "outside the data: {items}",
    "assumed": "effect assumed: {items}",
    "not_given": "not given: {items}",
    "no_number": "no number: {items}",
    "input": "{label}",
    "give": "give {name}",
    "give_w_b": "give its w/b",
    "no_records_under": _no_records,
    "few_of_material": lambda material: (
        f"too few records of {material}, which is kept apart from other materials"
        + for_terminal(", so add some with 'mixlife add'")
    ),
    "few_records": lambda label, count: (
        f"{label} (records: {f'only {count}' if count else 'none'})"
    ),
    "records_span": _records_span,
    "learned": lambda held, studies: f"{word(held)[:-1]}; prior from {studies} studies)",
    "co2_dose": "CO₂ × exposure (most records: up to {most:,.0f} % × d)",
    "implausible": "the prediction (plausible: {low:g} to {high:,g})",
    "unknown_cement": "cement type (not recognised, and taken as Portland)",
    "taken_as_portland": "cement type not recognised, and taken as Portland",
    "source_conflicts": "results of this source conflict",
    "treatment_ignored": "the treatment is ignored: this is for untreated specimens",
    "one_study": "the records are of one study",
    "one_climate": "the outdoor records are of one climate",
    "indoors": "taken as in a climate room; for outdoors, give sheltered as 0 or 1",
    "ungraded": "range widened, as no class such as 42.5 is given (other grades are not used)",
    "curing_ignored": "short curing deepens carbonation, which the outdoor records do not show",
    "air_ignored": "the high air content is ignored: the records do not show it",
    "other_region": "range widened, as the cement is not of the records' Chinese types",
    "undated_records": "most records state no age, and are taken as 28 d",
    # The same, for a model of the catalogue.
    "no_treated": "no treated specimen was trained on",
    "cement_not_recognised": "the cement type is not recognised",
    "few_trained": "records with {label} trained on: only {count}",
    "not_trained_on": "not trained on {label}",
    "trained_on_none": "trained on no {label}",
    "trained_span": _trained_span,
    "too_late": "only the default predictor reaches that far in time",
    "needs": "needs {name}",
    "no_input_given": "none of its inputs is given",
    "no_input_for": "the model has no input for {label}",
    "new_source": "less sure, as the source is new, and the errors were not measured by study",
    "new_region": "less sure, as the cement is not of the records' Chinese types",
}

_VERDICTS: dict[str, str | Callable[..., str]] = {
    "all_of": lambda parts: joined(parts, " and "),
    "also": "also, {reason}",
    "but": "{reason}, but {doubt}",
    "not_concrete": "it is a {material}",
    "no_prediction_without_w_b": "nothing can be predicted: give its w/b",
    "strength_suffices": "its measured strength is enough",
    "limits_show_no_life": "limits alone show no service life",
    "within_limits": "within the limits",
    # Notes on a mix and its results.
    "w_b_conflict": "Its masses give w/b {w_b:.3f}, not the declared {declared:.2f}",
    "name_the_cement": "Its cement is not recognised: name it as CEM I, CEM III/B or the like",
    "dnssm_at_odds": "Its Dnssm is at odds with the records or with another result",
    "dnssm_undated": "Its Dnssm has no age and is taken as 28 d",
    "treated_unused": "Results of treated specimens are not used",
    "bound_unused": "A result that is only a bound cannot pass it",
    "rain_unused": "Its carbonation depth in the rain can fail it, but not pass it",
    "untimed_unused": "Its carbonation depth is not used, as the length of the test is not given"
    " (a column exposure_days)",
    "depth_needs_life": lambda: f"Its carbonation depth counts only with {argument('life_years')}",
    "exposed_unused": "Strengths after an exposure are not used",
    # The limits.
    "w_c": lambda w_c, by_k, ratio: f"{ratio} {w_c:.3f}{' by k-value' if by_k else ''}",
    "cement": lambda mass, digits, by_k: (
        f"cement {amount(mass, 'kg/m³', f'.{digits}f')}{' by k-value' if by_k else ''}"
    ),
    "over_limit": "{amount} is over {whose}'s {limit:g}",
    "under_limit": lambda amount, whose, limit: (
        f"{word(amount)} is under {whose}'s {_limit(limit, amount)}"
    ),
    "under_fume_floor": lambda amount, floor, whose, limit: (
        f"{word(amount)} is under the {_limit(floor, amount)} that {whose} needs beside silica fume"
    ),
    "rounds_to_limit": lambda amount, whose, limit: (
        f"{word(amount)} rounds to {whose}'s {_limit(limit, amount)}"
    ),
    "air_under_limit": "air {air:g} % is under {whose}'s {limit:g} %",
    "marginal": "Marginal: {parts}",
    "limits_need": lambda missing: f"the limits need its {' and '.join(missing)}",
    "no_rule": "{table} has no rule for {addition}",
    "w_c_without": "w/c is {w_c:.3f} without {addition}, and {best:.3f} on the whole binder",
    "unnamed_addition": "an unnamed addition",
    "with_this_cement": "{addition} with this cement",
    "additions": lambda names, share_pct: f"{' + '.join(names)} {share_pct:.1f} %",
    "over_cap": "{amount} is over {whose}'s {limit_pct:g} %",
    "rounds_to_cap": "{amount} rounds to {whose}'s {limit_pct:g} %",
    "may_be_over_cap": "its binder may hold more additions than {whose} allows",
    "needs_addition": "{whose} needs one of {names}",
    "needs_cement": lambda whose, marks: f"{whose} needs a cement marked {' or '.join(marks)}",
    "unchecked": "not checked: {items}",
    "cover_under_code": lambda cover_mm, nominal_mm, least_mm: (
        f"the cover of {cover_text(cover_mm)} is under the code's nominal "
        f"{cover_text(nominal_mm)} (minimum {cover_text(least_mm)})"
    ),
    "strength_under_code": "the required {given} is under the {asked} that {whose} asks for",
    # Limits on charge passed and resistivity.
    "charge_against": lambda value_coulombs, limit_coulombs, age_days, passes, sign: (
        f"charge {sign}{round(value_coulombs) if passes else math.ceil(value_coulombs - 1e-6)} C "
        f"at {age_days:g} d is {'within' if passes else 'over'} {limit_coulombs:g}"
    ),
    "resistivity_against": lambda value_ohm_m, limit_ohm_m, age_days, passes, sign: (
        f"resistivity {sign}{value_ohm_m / 10:.4g} kΩ·cm at {age_days:g} d "
        f"{'reaches' if passes else 'is under'} {limit_ohm_m / 10:g}"
    ),
    "within_scatter": "its {name} is within the test's scatter of the limit",
    "not_measured": "no result shows its {name}",
    "other_resistivity": "its resistivity is not stated to be a {kind} one",
    "too_old": "the limit is for {age_days:g} d",
    "test_undated": "a charge or resistivity with no age is taken as 28 d",
    "test_by": "{method} at {age_days:g} d",
    "give_test_age": lambda: f"Give the limit's age as {argument('test_age_days')}",
    # The reliability.
    "beta": lambda beta, target: f"β {beta_text(beta, target)}",
    "carbonation": "carbonation {beta}",
    "on_prediction": "{beta} on a predicted Dnssm",
    "on_dnssm": "{beta} on {dnssm}",
    "on_depth": "{beta} on a measured depth",
    "under_target": "{beta} is under {target:g}",
    "predicted": "predicted {reason}",
    "test_could_pass": "{reason}, but a test could pass",
    "too_uncertain": "{reason} only as the prediction is uncertain, so a test could pass",
    "needs_cover": "{reason}; it needs {cover_mm:g} mm of cover",
    "no_cover_suffices": "{reason}, even with {cover_mm:g} mm of cover",
    "exponent": "{mean:.2f} ± {sd:.2f}",
    "interpolated_exponent": "fib has no ageing exponent for this binder: {used} is assumed",
    "stated_exponent": "the stated ageing exponent is used, as {used}",
    "own_exponent": _own_exponent,
    "updated_exponent": "weighed with its binder's {expected:.2f}, {used} is used",
    "two_ages_unused": "two ages cannot lengthen a life, so its binder's {used} is used",
    "two_ages": "{reason}, but two ages do not settle how fast it ages",
    "exponents_range": "its equivalent w/c of {w_c:.2f} is outside the {low:.2f} to {high:.2f} "
    "of fib's ageing exponents",
    "slow_ageing": "{reason}, as its own results age slowly (exponent {fitted:.2f})",
    "ageing_could_pass": "{reason} on an assumed ageing exponent; its own could pass",
    "stated_above_own": "its own results give an ageing exponent of only {fitted:.2f}",
    "bulk_diffusion": "bulk diffusion {value:.3g} at {age_days:g} d",
    "from_bulk": "bulk diffusion stands in for Dnssm, at the age when its exposure ended; an "
    "exposure that is not stated counts as 35 d",
    "bulk_gives": "its {result} gives {beta}",
    "surface_low": "a surface chloride of {value:g} % of binder is low, and lengthens the life. "
    "If it is in % of concrete, multiply it by about six",
    "surface_high": "a surface chloride of {value:g} % of binder is high. If it is in kg/m³, "
    "divide it by about four",
    "temperature_high": "a yearly mean of {value:g} °C is hotter than any coast. Is it in °F?",
    "too_young": "a test at {age_days:g} d is too young",
    "foreign_method": "{method} is not known to match NT Build 492",
    "co2_refused": "A test at {co2_pct:g} % CO₂ gives no service life",
    "co2_doubtful": "A test at {co2_pct:g} % CO₂ tends to understate natural carbonation "
    "(unconfirmed)",
    "co2_unknown": "A depth gives no service life without its test's CO₂ (a column co2_pct)",
    "taken_from_site": lambda: (
        "Its carbonation depth is taken as the site's own"
        + for_terminal(
            '. If it is a sheltered specimen\'s, write measured_on = "specimen" in the project file'
        )
    ),
    "no_depth_shown": "its carbonation test was too short to show a depth",
    "limits_only": _limits_only,
    "limits_only_met": "carbonation is checked by its limits only, which it meets",
    "limits_assume": "{reason}; they assume 50 years, and say nothing of this cover",
    # The resistance class and the strength.
    "dnssm": "Dnssm {value:.3g} at {age_days:g} d",
    "dnssm_results": _dnssm_results,
    "too_high": "a Dnssm of {results} is too high",
    "pass_and_fail": "its Dnssm results pass and fail: {results}",
    "gives_class": "{dnssm} gives {name}",
    "within_limit": "{dnssm} is within {limit:g}",
    "resistance": "{name} resistance",
    "dnssm_at_most": "a Dnssm of at most {limit:g}",
    "borderline": "{dnssm} is borderline for {name}",
    "over_class": lambda dnssm, limit: (
        f"Dnssm {apart_from(dnssm.figures['value'], limit)}{_at(dnssm.figures['age_days'])} "
        f"is over {limit:g}"
    ),
    "class_at_28_days": "{name} at 28 d",
    "strength": lambda required: (
        amount(required, "MPa") if isinstance(required, float) else str(required)
    ),
    "chance": _chance,
    "chance_short": "{chance}, {needed_pct:g} % needed",
    "mean_strength": _mean_strength,
    "strength_under": "{mean} is under {required}",
    "strength_reaches": "{mean} reaches {required}",
    "strength_over": lambda shape, margin, required: (
        f"{shape or 'taken as cubes, its'} mean is {amount(margin, 'MPa', '.3g')} over "
        f"{word(required)}"
    ),
    "only_on_cylinders": "{mean} is enough for {required} only if on cylinders",
    "margin_short": "{mean} does not clear {required} by the margin of {margin:g} MPa",
    "strength_unproven": "No 28-day strength shows {required}",
    "strength_outside": "its strength is outside the data",
    "weak_even_later": "strength {mean:.3g} MPa is under {required} even at {age_days:g} d",
    # Many results of one mix.
    "characteristic": _characteristic,
    "share_beyond": lambda beyond, count, side, limit, name: (
        f"{beyond} of {count} results {side} {figure(limit, _UNITS.get(name, ''))}"
    ),
    "conforms": "{value}, with {share}",
    "does_not_conform": lambda value, side, limit, share: (
        f"{word(value)} is {side} {_limit(limit, value)}, with {word(share)}"
    ),
    "too_few_results": "its mean {name} passes, with {share}; a characteristic value needs "
    "{needed} results",
    "enough_on_cylinders": lambda: (
        "it is enough if they are cylinders" + for_terminal(" (say which in a column Specimen)")
    ),
    "hangs_on_one": "one result that passes decides it",
    "drift": "{direction} since {since}",
    "drifting": "{reason}; {drift}",
    "suspect": _suspect,
    "more_results": "Ask for more results",
    "not_as_a_whole": "with the other batches of this name, {reason}",
    "name_apart": "If it is a different mix, give it a name of its own",
    "find_the_change": "Find what changed in production",
    # A mix's own charge passed and resistivity.
    "charge": "charge of {value:,.0f} C",
    "resistivity": "resistivity of {value:,.0f} Ω·m",
    "tests_better": "its own {result} shows low penetrability or better",
    "tests_worse": "its own {result} shows high penetrability",
    # Embodied carbon.
    "carbon_without": "Without {material}, which is not stated",
    "carbon_at_least": lambda least, material, setting: (
        f"At least {amount(least, 'kg/m³', '.0f')}: {material} has no factor{_set(setting)}"
    ),
    "carbon_unconfirmed": "With an unconfirmed factor for {materials}",
    "two_notes": "{first}. {second}",
    "carbon_no_binder": "The binder content is not stated",
    # Bars and inhibitors.
    "dose": "{dose:.3g} L/m³ of {kind}",
    "protected": "with {by}, the critical chloride is {critical:.1f} % of binder",
    "protected_unconfirmed": "with {by}, the critical chloride is {critical:.1f} % of binder "
    "(unconfirmed)",
    "inhibitor_no_gain": "{by} is too little to raise the critical chloride",
    "inhibitor_unknown": "the inhibitor is not counted: that needs its kind (calcium nitrite, or "
    "amines and esters) and its dose in L/m³",
    "epoxy_bars": "epoxy-coated bars put off the repairs, but do not lengthen the life",
    "bar_unknown": "bars of '{bar}' have no figures, so they count as black steel",
    # Cost.
    "cost_of_materials": "From the materials' prices, where others are quoted",
    "cost_without": "Without {material}, whose amount or price is not stated",
    "cost_no_price": lambda material, setting: f"No cost: {material} has no price{_set(setting)}",
    "cost_no_masses": "No cost: the masses of the binder's parts or the aggregate are not stated",
    "cost_currencies": "No cost: the prices are in {currencies}, which are not compared",
    "cost_other_currency": "No cost: the price is not stated to be in {currency}",
    "cost_in_dollars": lambda currency: (
        "No life-cycle cost: the default prices of bars and repairs are in US dollars"
        + _set(f"exchange_rate, in {currency} to the dollar")
    ),
    "cost_rate_for_dollars": "No life-cycle cost: exchange_rate is set for prices in US dollars",
    "cost_bar_unknown": "No life-cycle cost: these bars have no price",
    "cost_without_inhibitor": "Without the inhibitor, which only the life-cycle cost includes",
    "cost_propagation": "With an unconfirmed {years:g} years of propagation",
    "cost_taken_as_dollars": "The life-cycle cost takes the price to be in US dollars, since no "
    "currency is stated",
    # What to do next.
    "revise": "Ask for a revised mix",
    "more_cover": "Raise the cover, or ask for a revised mix",
    "migration_test": "NT Build 492 at 28 d",
    "migration_test_limit": "NT Build 492 at 28 d: {limit:g} or less would do",
    "migration_new_batch": "NT Build 492 at 28 d, on a new batch",
    "ageing_test": lambda ages: (
        f"NT Build 492 at {' and '.join(f'{age} d' for age in ages)}, for its own ageing exponent"
    ),
    "third_age_test": "Test it at a third age, such as {age_days:g} d",
    "carbonation_test": "EN 12390-12 carbonation test",
    "strength_test": "Strength at 28 d",
    "repeat_test": "Repeat the test",
    "repeat_elsewhere": "Have another laboratory repeat the migration test",
    "confirm_age": "Confirm the age at test",
    "test_concrete": "Test the concrete",
    "ask_for": lambda missing: f"Ask for its {' and '.join(missing)}",
    "ask_equivalence": "Ask for proof of equivalent performance",
    "ask_shape": "Ask for the specimen shape",
    "ask_conformity": "Ask for the strength's conformity record",
    "give_site": _give_site,
}


def steps_text(steps: Iterable[Reason]) -> str:
    """Return the next tests as one text, with a capital only at its start."""
    return re.sub(r"; [A-Z][a-z]", lambda start: start[0].lower(), joined(steps))


def _use(mix: str, met: Reason, merit: Reason, count: int, alone: bool) -> str:
    among = f"is {word(merit)} of the {count} that do" if count > 1 else "is the only mix that does"
    return f"Use {mix}. It meets {word(met)}{'' if alone else f', and {among}'}."


def _promising(mix: str, merit: Reason, count: int) -> str:
    among = f", and {word(merit)} of the {count} that are" if count > 1 else ""
    return f"{mix} is promising{among}."


_RECOMMENDATIONS: dict[str, str | Callable[..., str]] = {
    "sentences": lambda parts: joined(parts, " "),
    "use": _use,
    "the_requirement": "the requirement",
    "life_at_cover": "{years:g} years at {cover_mm:g} mm",
    "cheapest": "the cheapest",
    "cheapest_built": "the cheapest to build",
    "dearer_built": _dearer_built,
    "one": "one",
    "same_cost": "{mix} costs the same.",
    "same_cost_more_carbon": "{mix} costs the same, with more carbon.",
    "same_carbon": "{mix} has the same carbon.",
    "not_compared": "{mix} is not compared in cost, for want of a price for bars or inhibitor.",
    "least_carbon": "the lowest in carbon",
    "first_in_rank": "the best ranked",
    "test_rival": lambda mix, cheaper: (
        f"Test {mix}: it could do so {'for less' if cheaper else 'with less carbon'}."
    ),
    "less_over_life": "{mix} meets too, and costs less over its life.",
    "none_meets": lambda yet: "No mix is shown to meet yet." if yet else "No mix meets.",
    "promising_mix": _promising,
    "still_open": "{mix} might.",
    "first": lambda steps: f"Before that: {steps_text(steps)}.",
    "next": lambda steps: f"Next: {steps_text(steps)}.",
    "no_further": lambda reasons: f"{sentence(joined(reasons))}.",
    "cover_would_do": "{mix} would reach the life with {cover_mm:g} mm of cover.",
    "cover_could_do": "On its prediction, {mix} would need {cover_mm:g} mm of cover.",
    "repeat_near": "{mix} fails narrowly, so repeat its test.",
    "site_needed": "No mix can be recommended on limits alone. {step}.",
    "revise_all": "No mix meets. Ask for revised mixes.",
    "it_fails": lambda mix, steps: f"{mix} fails. {steps_text(steps) or 'Revise it'}.",
    # A life with no cover.
    "no_cover_given": "No cover is given, so no mix meets yet.",
    "least_cover": "Of those measured, {mix} needs the least: {cover_mm:g} mm for {years:g} years.",
    "test_for_cover": "Test {mix}: it could last {years:g} years with {cover_mm:g} mm.",
    "code_asks_more": "The code asks for a nominal {cover_mm:.3g} mm all the same.",
    "against_carbonation": "against carbonation {reason}",
    "needs_measured": "it needs {cover_mm:g} mm of cover, on a measurement",
    "needs_unproven": "it needs {cover_mm:g} mm of cover, if a test bears that out",
    "needs_in_doubt": "it needs {cover_mm:g} mm of cover on one of its results, which disagree",
    "needs_over": "it needs over {cover_mm:g} mm of cover, unless a test shows better",
}
_WORDS = _PREDICTIONS | _VERDICTS | _RECOMMENDATIONS
