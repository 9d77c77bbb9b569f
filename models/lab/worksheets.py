"""Reading a migration worksheet: one line for each disc."""

from ...kb.messages import MixlifeError, notify
from ...kb.paths import PathLike
from ...kb.reading import Cell
from .migration import Disc
from .sheets import SUMMARY, Heading, Sheet, find_sheets, heading

_WHEN = r"(start|end|initial|final|mean|average|avg|before|after|[012if])"
_DEPTH = r"(xd?|d|depths?|(chloride )?penetration( depth)?( xd?)?)"
_ROLES = {
    "trial_current": r"(i|(initial |trial )?current( i)?) ?30|trial current",
    "mean_depth": rf"(mean|average|avg) {_DEPTH}|{_DEPTH}( mean| average| avg)?",
    "depth": rf"({_DEPTH}|reading|point) ?\d\d?",
    "hours": r"(test )?(duration|time|hours)( t)?",
    "temperature": rf"({_WHEN} )?(anolyte )?(t|temp|temperature)( t)?( ?{_WHEN})?",
}
_EXAMPLE = "Specimen, Mix, L [mm], U [V], t [h], T start [°C], T end [°C], x1 [mm] … x7 [mm]."


def read_worksheet(
    path: PathLike, *, encoding: str | None = None, age_days: float | None = None
) -> list[Disc]:
    """Read the discs of a migration worksheet (CSV, xlsx, xls or ods).

    Parameters
    ----------
    path : file with a line for each disc
    encoding : needed only for an unusual text encoding
    age_days : age at the test, in place of what the sheet says
    """
    discs: list[Disc] = []
    for sheet in find_sheets(path, encoding, _take_apart, _is_header, _EXAMPLE):
        mix, before = sheet.grid.sheet or "mix", len(discs)
        if any(entry.text == "t" for entry in sheet.headings):
            notify(f"{sheet.grid.title}: 't' has no unit, and is read as the duration in hours.")
        for line, cells in sheet.body:
            if sum(cell is not None for cell in cells) == 1 and cells[0] is not None:
                notify(f"{sheet.place(line)}: '{cells[0]}' has no readings, and is not used.")
                continue
            name = sheet.text("specimen", cells) or sheet.text("mix", cells) or ""
            if SUMMARY.fullmatch(name):
                notify(f"{sheet.place(line)}: '{name}' is no disc, and is not used.")
                continue
            mix = sheet.text("mix", cells) or mix  # a name written once serves the lines below
            discs.append(_disc(sheet, line, cells, mix, age_days))
        if len(discs) - before > 3 and sheet.column("mix") is None and "mix" not in sheet.facts:
            raise MixlifeError(
                f"{sheet.grid.title} has more than three discs and no Mix column, so it is not "
                "known which to average. Add one, or write 'Mix: NAME' above the table."
            )
    if not discs:
        raise MixlifeError(f"{path} has a header but no discs.")
    return discs


def _take_apart(text: str) -> Heading:
    entry = heading(text, _ROLES)
    # "t" is the duration and "T" the temperature: the unit tells, or else the letter's case.
    if entry.words == "t" and (entry.unit.kind == "time" if entry.unit else text[0] == "t"):
        return entry._replace(role="hours")
    if not entry.words and entry.unit and entry.unit.text in ("h", "V"):
        return entry._replace(role="hours" if entry.unit.text == "h" else "voltage")
    return entry


def _is_header(roles: list[str | None]) -> bool:
    return roles.count("depth") > 1 or ("mean_depth" in roles and len(set(roles)) > 2)


def _disc(sheet: Sheet, line: int, cells: list[Cell], mix: str, age_days: float | None) -> Disc:
    faults: list[str] = []

    def one(role: str) -> float | None:
        return sheet.value(role, line, cells, faults)

    def each(role: str) -> list[float | None]:
        return [sheet.reading(line, cells, at, faults) for at in sheet.columns(role)]

    depths = each("depth")
    return Disc(
        voltage=one("voltage"),
        hours=one("hours"),
        thickness_mm=one("thickness"),
        temperatures_c=each("temperature") or [one("temperature")],
        depths_mm=depths,
        mean_depth_mm=None if any(depth is not None for depth in depths) else one("mean_depth"),
        trial_current_ma=one("trial_current"),
        specimen=sheet.text("specimen", cells) or f"line {line + 1}",
        mix=mix,
        age_days=age_days or sheet.age_days(line, cells, faults),
        place=sheet.place(line),
        faults=faults,
        treatment=sheet.treatment(cells),
        remark=sheet.remark(cells),
    )
