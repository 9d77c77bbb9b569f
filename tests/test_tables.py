"""docs/tables.md, which the package's own data define, is current. Run this file to write it."""

from itertools import pairwise
from pathlib import Path

from mixlife import kb
from mixlife.kb import vocabulary
from mixlife.kb.paths import constants
from mixlife.kb.scales import scale
from mixlife.kb.training.inputs import DERIVED, ENCODED
from mixlife.models.estimators.catalogue import CATALOGUE
from mixlife.models.life.assumptions import assumption_table

PAGE = Path(__file__).resolve().parent.parent / "docs" / "tables.md"
HEAD = """# Tables

<!-- generated --> <!-- from the package's data, by: python tests/test_tables.py -->

[Bundled records](#bundled-records) · [Public data sets](#public-data-sets) ·
[Quantities](#quantities) · [Classes](#classes) ·
[Project settings](#project-settings) · [Models](#models) · [Presets](#presets)"""


def table(headers, rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (headers, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(headers), *lines[1:]])


def span(limits):
    return " to ".join(f"{x:,g}" if x < 1e6 else f"{x:.0e}" for x in limits)


def assignments(values):
    return ", ".join(f"`{name}={value}`" for name, value in values.items())


def search_ranges(space):
    def searched(bounds):
        if isinstance(bounds[0], str):
            return " or ".join(bounds)
        return span(bounds[:2]) + (" (log)" if "log" in bounds else "")

    return "; ".join(f"`{name}` {searched(bounds)}" for name, bounds in space.items())


def records():
    counts = kb.sql(
        """SELECT collection AS Collection, '`' || property || '`' AS Property, count(*) AS Records,
            sum(flags <> '') AS Flagged, count(DISTINCT mix_key) AS Mixes,
            CASE WHEN max(has_study) THEN count(DISTINCT study) ELSE 'not known' END AS Studies
        FROM records WHERE bundled GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2"""
    )
    yield "## Bundled records"
    yield "[The data](data.md) says where each collection comes from."
    yield table(list(counts), counts.to_numpy())


def datasets():
    sets = kb.list_datasets().itertuples()
    rows = [(f"`{s.name}`", s.summary, s.credit, s.licence, s.notes) for s in sets]
    yield "## Public data sets"
    yield "Each has a file in `seeds/datasets/`, with its address, hash and mapping."
    yield table(["Name", "Content", "Credit", "Licence", "Notes"], rows)


def quantities():
    groups = {
        "Properties": vocabulary.PROPERTIES,
        "Mix": vocabulary.MIX_QUANTITIES,
        "Test conditions": vocabulary.CONDITIONS,
    }
    yield "## Quantities"
    yield (
        "A value outside the possible range is refused. A value outside the plausible range is "
        "stored, but the default training filter drops it."
    )
    for title, group in groups.items():
        rows = [
            (f"`{q.name}`", q.label, q.unit, span(q.possible), span(q.plausible))
            for q in group.values()
        ]
        yield f"### {title}"
        yield table(["Name", "Meaning", "Unit", "Possible", "Plausible"], rows)
    methods = {}
    for method, name in vocabulary.METHODS.items():
        methods.setdefault(f"`{name}`", []).append(method)
    yield "### Test methods"
    yield table(["Property", "Methods"], [(name, "; ".join(m)) for name, m in methods.items()])
    encoded = [(name, f"stands for `{'`, `'.join(parts)}`") for name, parts in ENCODED.items()]
    yield "### Derived inputs"
    yield "A model that you train can take these as inputs, beside the quantities above."
    yield table(["Name", "Meaning"], [(f"`{n}`", text) for n, text in (*DERIVED.items(), *encoded)])


def classes():
    yield "## Classes"
    for name in constants("classes"):
        found = scale(name)
        quantity = vocabulary.PROPERTIES.get(name, vocabulary.PROPERTIES["resistivity"])
        limits = found.limits
        bands = [f"under {limits[0]:,g}", *map(span, pairwise(limits)), f"over {limits[-1]:,g}"]
        yield f"### `{name}`"
        yield table([found.noun.capitalize(), *found.names], [[quantity.unit, *bands]])
        yield (
            f"Source: {found.source} A value on a limit takes the class to the {found.side} of "
            f"it. The test scatters by {100 * found.scatter:g} % for one operator "
            f"({found.scatter_source}), and by {100 * found.reproducibility:g} % between "
            "laboratories."
        )


def setting(name, entry):
    default = entry.get("value", "")
    if "mean" in entry:
        default = f"{entry['mean']} ± {entry['sd']}"
        default += f", beta from {entry['low']} to {entry['high']}" if "low" in entry else ""
    allowed = span(entry["range"]) if "range" in entry else ", ".join(entry.get("choices", ()))
    allowed += ", or a table's file" if "or_file" in entry else ""
    source = entry["source"] + ("" if entry["confirmed"] else " (**unconfirmed**)")
    return f"`{name}`", entry["label"], entry["unit"], default, allowed, source


def settings():
    groups = {}
    for name, entry in assumption_table().items():
        groups.setdefault(entry["group"], []).append(setting(name, entry))
    yield "## Project settings"
    yield (
        "A project file can set any of these by its name. A default with ± is a random variable "
        'with that mean and standard deviation. "Second-hand" means that the figure was read in '
        "another program, and not in the standard itself."
    )
    for group, rows in groups.items():
        yield f"### {group.replace('_', ' ').capitalize()}"
        yield table(["Name", "Meaning", "Unit", "Default", "Allowed", "Source"], rows)


def models():
    rows = [
        (
            f"`{entry.name}`",
            entry.title + (f" of {', '.join(entry.members)}" if entry.members else ""),
            "class" if entry.classifier else "value",
            assignments(entry.params),
            search_ranges(entry.space),
            f"{entry.max_records:,}",
        )
        for entry in CATALOGUE.values()
    ]
    yield "## Models"
    yield (
        "A hyperparameter that is not listed has its library's default. Hyperparameters apply to "
        "a target that is scaled to a mean of 0 and a standard deviation of 1."
    )
    yield table(["Name", "Model", "Predicts", "Defaults", "Tuning searches", "Most records"], rows)


def preset_models(paper):
    for model in paper["models"]:
        name = model["model"]
        own = {key: model[key] for key in ("tune", "features", "select") if key in model}
        published = model.get("published", paper.get("params", {}).get(name, {}))
        space = paper.get("space", {}).get(name, {})
        label = model.get("label", name)
        yield f"`{label}`", assignments(own), assignments(published), search_ranges(space)


def presets():
    yield "## Presets"
    yield "[`Settings`](reference.md#settings) gives the meaning of each setting."
    for number, paper in constants("papers").items():
        if not number.isdigit():
            continue
        yield f"### {paper['citation']}"
        yield f"`mixlife paper {number}` predicts `{paper['property']}`."
        facts = {
            "Title": paper["title"],
            "The paper reports": paper["reported"],
            "Its inputs": ", ".join(f"`{name}`" for name in paper["inputs"]),
            "Random rows held out": f"{100 * paper['holdout']:g} %",
            "Settings": assignments(paper["settings"]),
            "With `--full`": assignments(paper["full"]),
            "Our choices": " ".join(paper["chosen"]),
        }
        yield "\n".join(f"- **{name}:** {fact}" for name, fact in facts.items())
        headers = ["Model", "Its settings", "Published hyperparameters", "Its own search ranges"]
        yield table(headers, preset_models(paper))


def page():
    parts = (records, datasets, quantities, classes, settings, models, presets)
    return "\n\n".join([HEAD, *(block for part in parts for block in part())]) + "\n"


def test_the_page_is_current():
    assert PAGE.read_text("utf-8") == page(), "run: python tests/test_tables.py"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
