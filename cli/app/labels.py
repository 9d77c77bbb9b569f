"""Each field's label, by the name of the argument that it gives. Messages use the same words."""

from typing import Any

LABELS = {
    # The requirement
    "exposure": "Exposure classes",
    "cover_mm": "Mean cover",
    "life_years": "Service life",
    "temperature_c": "Yearly mean temperature",
    "surface_chloride_pct": "Surface chloride",
    "resistance_class": "Least chloride resistance",
    "strength": "Strength",
    "max_dnssm": "Greatest Dnssm",
    "max_charge": "Greatest charge passed",
    "min_resistivity": "Least resistivity",
    "test_age_days": "Age for charge and resistivity",
    "max_w_c": "Greatest w/c",
    "min_cement_kg_m3": "Least cement",
    "cover_sd_mm": "Standard deviation of the cover",
    "target_beta": "Reliability index to reach",
    "project": "Project file",
    "units": "Units",
    "micp": "What if treated with bacteria (MICP)",
    "client": "Client",
    "reference": "Reference",
    "revision": "Revision",
    "prepared_by": "Prepared by",
    "checked_by": "Checked by",
    "exchange_rate": "Exchange rate",
    # Reading a table
    "files": "Files",
    "lines": "Mixes as text",
    "columns": "What a header means",
    "constants": "A value for every row",
    "mapping_file": "Mapping file",
    "encoding": "Text encoding",
    # Predicting
    "property": "Property",
    "model": "Model",
    "predicted_age": "Age to predict at",
    "exposure_days": "Time of exposure",
    "co2_pct": "CO₂",
    "sheltered": "Shelter",
    "specimen": "Specimen",
    # Profiles and remaining life
    "days": "Time of exposure",
    "initial_chloride": "Initial chloride",
    "fit_initial": "Fit the initial chloride",
    "drawn": "Profiles to draw",
    "skin_mm": "Leave out the points above",
    "density_kg_m3": "Density",
    "binder_kg_m3": "Binder content",
    "age_years": "Age today",
    "cover_survey": "Cover survey",
    "zone": "Zone",
    "element": "Element",
    "carbonation": "Use the carbonation depths",
    "future_ageing": "Ageing exponent from today",
    # Choosing records
    "search": "Search",
    "source": "Source or collection",
    "treatment": "Treatment",
    "method": "Test method",
    "class_name": "Class",
    "year_from": "Published from",
    "year_to": "Published until",
    "where": "Conditions",
    "x": "Plot against",
    "colour": "Colour by",
    "log": "Logarithmic axis",
    "rows": "Rows",
    # Adding records
    "source_key": "Source",
    "author": "Authors",
    "year": "Year",
    "title": "Title",
    "doi": "DOI",
    "replace_citation": "Replace the citation held",
    "skip_invalid": "Store the rest",
    # Training
    "models": "Models",
    "split": "Hold out",
    "k": "Folds",
    "inputs": "Inputs",
    "impute": "Fill gaps by",
    "scale": "Scale inputs by",
    "filter": "Drop outliers by",
    "tune": "Tune with",
    "budget": "Candidates to try",
    "seed": "Random seed",
    "features": "Add cluster features",
    "select": "Drop inputs by backward selection",
    "saved_model": "Model to save",
    "name": "Name",
    "replace": "Overwrite",
    "figure": "Figure",
    "card": "Show the card of",
    "own_mixes": "Explain my own mixes",
}


def label_of(name: str) -> str:
    """Return a field's label. What follows a colon in its name says whose field it is."""
    return LABELS[name.partition(":")[0]]


def as_field(name: str, value: Any = None) -> str:
    """Word an argument of the library, and its value, as the field that gives it."""
    if name == "mapping":
        parts = value.items() if isinstance(value, dict) else ()
        lines = [
            f"the line “{key}={text}” under {as_field(part)}"
            for part, entries in parts
            if part in ("columns", "constants")
            for key, text in entries.items()
        ]
        return " and ".join(lines) or "that answer in the list above"
    if name not in LABELS:
        return f"{name}{'' if value is None else f' = {value!r}'} in a {as_field('project')}"
    return f"“{LABELS[name]}”" if value is None or value is True else f"“{LABELS[name]}” = {value}"
