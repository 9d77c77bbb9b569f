"""The pages that are made from docstrings are current. Run this file to write them again.

The source is parsed and not imported, so the text does not depend on which extras are installed.
"""

import ast
import importlib
import re
import textwrap
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
MADE_BY = "<!-- generated --> <!-- from the docstrings, by: python tests/test_reference.py -->"

#: Each module that users import from: the commands that it serves, and its public names.
PUBLIC = {
    "mixlife.models.screening": ("screen", "screen Screening"),
    "mixlife.cli.reports.html": ("screen --html", "html_report"),
    "mixlife.models.predict": ("predict", "predict default_model"),
    "mixlife.models.predictor.model": ("", "Model"),
    "mixlife.models.predictor.regressor": ("", "DefaultRegressor"),
    "mixlife.models.design": ("design", "design Design"),
    "mixlife.models.life": (
        "life",
        """Project chloride_life carbonation_life remaining_life ServiceLife ChlorideLife
        CarbonationLife RemainingLife life_cycle_cost life365_diffusion project_template""",
    ),
    "mixlife.models.life.fib34": (
        "",
        """temperature_factor ageing_factor apparent_diffusion chloride_content
        critical_depth_factor depassivation_years humidity_factor curing_factor weather_exponent
        weather_function natural_inverse_resistance carbonation_depth reference_years""",
    ),
    "mixlife.kb": (
        "query, show, sources, sql, cite, export, add, undo, redo, correct, exclude, datasets, "
        "table",
        """query show sources sql cite export add Addition undo redo purge correct exclude history
        list_datasets add_dataset add_all_datasets training_table TrainingTable MixlifeError""",
    ),
    "mixlife.kb.reading": ("", "read_table Reading"),
    "mixlife.kb.messages": ("", "listening"),
    "mixlife.kb.store.schema": (
        "",
        "Source Alias Mix Measurement Effect Property Batch Correction",
    ),
    "mixlife.models.saved": ("train, models", "train load_model SavedModel list_models model_card"),
    "mixlife.models.evaluation": ("evaluate", "evaluate Evaluation folds metrics"),
    "mixlife.models.research": (
        "explain, paper",
        "explain Explanation paper_preset Preset Settings",
    ),
    "mixlife.models.lab": (
        "lab, micp",
        """read_worksheet migration_test Disc read_log charge_test CurrentLog LabResults
        read_profiles fit_profiles ProfileFits micp_evidence micp_summary compare_trials Trials""",
    ),
    "mixlife.models.physics": (
        "simulate",
        """Specimen read_specimens read_materials hydrate ingress Ingress calibrate_to_coefficient
        calibrate_to_profile uncertainty Variable Study""",
    ),
}
#: These modules' own docstrings say something that holds for all of their names.
INTRODUCED = ("mixlife.models.life.fib34", "mixlife.kb.reading", "mixlife.kb.store.schema")

#: Methods that only the rest of the package calls.
INTERNAL = {
    "Model": "predictions",
    "SavedModel": "completed predictions sample_answers",
    "Project": """site variable table column limit limits_a_test require doubts confirmed
        shortfalls recalled_limits unconfirmed in_full listed""",
    "Settings": "members shared part",
}

#: Each subject, and the modules whose docstrings give its methods, under their headings.
METHODS = {
    "The default predictor": {
        "The inputs of each property": "models.predictor.inputs",
        "Cement designations": "kb.cements",
        "Similar records": "models.predictor.evidence",
        "Calibration": "models.predictor.calibration",
        "Odd results": "models.predictor.odd_results",
        "Large sources": "models.predictor.conditioning",
        "The form of the model": "models.predictor.surface",
        "Monotonicity": "models.predictor.trend",
        "Materials and sources": "models.predictor.model",
        "Standard deviations": "models.predictor.fitting",
        "Covariance and likelihood": "models.predictor.likelihood",
        "Priors": "models.predictor.priors",
        "How the priors are learned": "benchmarks.priors.__main__",
    },
    "Service life": {
        "Zones and site conditions": "models.life.chloride",
        "The ageing rule": "models.ageing",
        "A mix's own evidence": "models.life.evidence",
        "Carbonation measurements": "models.life.carbonation",
        "How the probabilities are computed": "models.life.reliability",
        "Life-365": "models.life.life365",
    },
    "Verdicts": {
        "Ranks": "models.verdicts.judging",
        "Additions under EN 206": "models.verdicts.limits",
        "Results that disagree": "models.verdicts.other_results",
        "Charge and resistivity beside a prediction": "models.verdicts.indicators",
        "Drift and control charts": "models.production",
        "Batching tolerances": "models.screening.batches",
    },
    "The simulator": {
        "Hydration": "models.physics.hydration",
        "Equilibrium and binding": "models.physics.species",
        "Transport": "models.physics.transport",
        "The law of diffusivity": "models.physics.exposure",
        "Calibrating the simulator": "models.physics.calibration",
        "Uncertainty": "models.physics.propagation",
        "Surrogates": "models.physics.surrogates",
    },
    "The papers' methods": {
        "Presets and departures": "models.research.presets",
        "Tuning": "models.estimators.tuning",
        "Optimisers": "models.estimators.optimisers",
        "Cluster features": "models.estimators.clusters",
        "Explanations": "models.research.explanation",
        "SHAP values": "models.research.shapley",
        "Figures": "cli.figures",
    },
    "The database": {
        "The columns of a record": "kb.store.columns",
        "Flags": "kb.editing.flags",
        "Upgrades and failed writes": "kb.store.database",
    },
    "Further scores": {
        "The rival models": "benchmarks.accuracy._rivals",
        "Scores for Dnssm": "benchmarks.accuracy.dnssm",
        "Scores for silica fume": "benchmarks.accuracy.silica_fume",
        "Scores with a spoiled result": "benchmarks.accuracy.calibration",
        "Scores for carbonation": "benchmarks.accuracy.carbonation",
        "Strength in a new laboratory": "benchmarks.accuracy.new_laboratory",
        "Strength in a known laboratory": "benchmarks.accuracy.strength",
        "Scores on the other sets": "benchmarks.accuracy.public_sets",
        "The effect of adding a set": "benchmarks.accuracy.adding_sets",
        "The scores in reports": "benchmarks.accuracy.bundled",
        "The Florida bridges": "benchmarks.accuracy.bridges",
        "Checks of the simulator": "benchmarks.accuracy.physics",
        "Scores of the law of diffusivity": "benchmarks.accuracy.diffusivity",
        "Scores of the surrogates": "benchmarks.accuracy.surrogates",
        "Scores of the papers' models": "benchmarks.accuracy.papers",
        "Scores of the optimisers": "benchmarks.accuracy.optimisers",
        "Checks of the flags": "benchmarks.accuracy.flags",
        "Interrupted writes": "benchmarks.accuracy.interruptions",
    },
}


def file_of(module):
    """A package's public names are in its stub, where it has one."""
    folder = ROOT.joinpath(*module.split(".")[1:] or ["models", "api"])
    files = folder.with_suffix(".py"), folder / "__init__.pyi", folder / "__init__.py"
    return next(file for file in files if file.exists())


@cache
def parsed(file):
    return ast.parse(file.read_text("utf-8"))


def imports(module):
    """Return the module that each imported name comes from."""
    file = file_of(module)
    package = module.split(".") if file.stem == "__init__" else module.split(".")[:-1]
    return {
        alias.name: ".".join([*package[: len(package) - node.level + 1], node.module])
        for node in parsed(file).body
        if isinstance(node, ast.ImportFrom) and node.level and node.module
        for alias in node.names
    }


def definition(module, name):
    """Return the module that defines a function or class, and its syntax tree."""
    for node in reversed(parsed(file_of(module)).body):
        if getattr(node, "name", None) == name:
            return module, node
    return definition(imports(module)[name], name)


def docstring(node):
    text = ast.get_docstring(node)
    assert text, f"{getattr(node, 'name', 'A module')} has no docstring"
    return text


def module_docstring(module):
    return docstring(parsed(file_of(module).with_suffix(".py")))


def constant(module, name):
    """Return the syntax tree of a constant's value."""
    for node in parsed(file_of(module)).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
            return node.value
    return constant(imports(module)[name], name)


def signature(module, name, function):
    """Write a call with its defaults. A constant is replaced by its value."""

    def argument(arg, default):
        if default is None:
            return arg.arg
        text = ast.unparse(default)
        if text.startswith("_"):
            text = repr(eval(text, vars(importlib.import_module(module))))
        elif isinstance(default, ast.Name):
            text = ast.unparse(constant(module, text))
        return f"{arg.arg}={text}"

    given = function.args
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults
    words = list(map(argument, given.args, defaults))
    if given.vararg or given.kwonlyargs:
        words.append(f"*{given.vararg.arg}" if given.vararg else "*")
    words += map(argument, given.kwonlyargs, given.kw_defaults)
    words += [f"**{given.kwarg.arg}"] if given.kwarg else []
    return f"{name}({', '.join(word for word in words if word not in ('self', 'cls'))})"


def prose(text):
    """Join lines, and keep Markdown from taking a "<" outside code for a tag."""
    parts = " ".join(text.replace("``", "`").split()).split("`")
    parts[::2] = [part.replace("<", "\\<") for part in parts[::2]]
    return "`".join(parts)


def term(item):
    """Write numpydoc's "name : type" and its indented meaning as an item of a list."""
    head, _, meaning = item.partition("\n")
    names, _, kind = head.partition(" : ")
    if head.startswith("- "):
        return prose(item)
    head = f"`{names}` ({prose(kind)})" if kind else f"`{names.replace('`', '')}`"
    return f"- {head}: {prose(meaning)}" if meaning else f"- {head}"


def markdown(text, heading="**{}**"):
    """Turn a numpydoc docstring into Markdown."""
    blocks = []
    for block in text.split("\n\n"):
        title = ""
        if found := re.match(r"(.+)\n-{3,}\n?", block):
            title, block = found[1], block[found.end() :]
            blocks.append(heading.format(title))
        if block.startswith(">>>"):
            blocks.append(f"```pycon\n{block.replace('  # doctest: +SKIP', '')}\n```")
        elif block.startswith("|"):
            blocks.append(block.replace("``", "`"))
        elif block.startswith(" ") or re.match(r".*\S {3,}\S", block):
            blocks.append(f"```text\n{textwrap.dedent(block)}\n```")
        elif re.match(r"- |.+ : |.+\n  +\S", block) or (title == "Returns" and " " not in block):
            blocks.append("\n".join(map(term, re.split(r"\n(?=\S)", block))))
        else:
            blocks.append(prose(block))
    return "\n\n".join(blocks)


def members(node):
    """Return the public methods and properties of a class."""
    functions = [each for each in node.body if isinstance(each, ast.FunctionDef)]
    hidden = INTERNAL.get(node.name, "").split()
    return [each for each in functions if not each.name.startswith("_") and each.name not in hidden]


def fields(module, node):
    """Return the names of a class's fields, after those that it inherits within the package."""
    bases = [name for name in map(ast.unparse, node.bases) if name in imports(module)]
    own = [each.target.id for each in node.body if isinstance(each, ast.AnnAssign)]
    return [name for base in bases for name in fields(*definition(module, base))] + own


def entry(module, name):
    home, node = definition(module, name)
    parts = [f"### {name}"]
    if isinstance(node, ast.FunctionDef):
        call = textwrap.fill(signature(home, name, node), 96, subsequent_indent="    ")
        return [*parts, f"```text\n{call}\n```", markdown(docstring(node))]
    parts.append(markdown(docstring(node)))
    if "Attributes\n" not in docstring(node) and (names := fields(home, node)):
        parts.append(f"**Fields:** {', '.join(f'`{name}`' for name in names)}")
    for method in members(node):
        label = f"{name}.{method.name}"
        if not any("property" in ast.unparse(each) for each in method.decorator_list):
            label = signature(home, label, method)
        parts += [f"#### `{label}`", markdown(docstring(method))]
    return parts


def anchor(title):
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def reference():
    rows = [
        f"| [`{module}`](#{anchor(module)}) | {commands} | {', '.join(names.split())} |"
        for module, (commands, names) in PUBLIC.items()
    ]
    parts = [
        "# Python reference",
        MADE_BY,
        "[Python](python.md) shows how these are used, and [Methods in detail](methods.md) how "
        "they work.",
        "\n".join(["| Module | Its commands | Names |", "|---|---|---|", *rows]),
        "## mixlife",
        markdown(module_docstring("mixlife")),
    ]
    for module, (_, names) in PUBLIC.items():
        parts.append(f"## {module}")
        parts += [markdown(module_docstring(module), "### {}")] if module in INTRODUCED else []
        parts += [part for name in names.split() for part in entry(module, name)]
    return "\n\n".join(parts) + "\n"


def methods():
    parts = [
        "# Methods in detail",
        MADE_BY,
        "This page is for looking up a constant, a threshold or an equation. Each section is the "
        "docstring of the code that applies it.",
        "\n".join(f"- [{subject}](#{anchor(subject)})" for subject in METHODS),
    ]
    for subject, modules in METHODS.items():
        parts.append(f"## {subject}")
        for title, module in modules.items():
            source = file_of(f"mixlife.{module}").with_suffix(".py").relative_to(ROOT).as_posix()
            text = markdown(module_docstring(f"mixlife.{module}"))
            foot = f"Code: [`{source}`](../{source})"
            if script := re.fullmatch(r"benchmarks\.accuracy\.([a-z]\w+)", module):
                foot += f". Command: `python -m benchmarks accuracy {script[1]}`"
            parts += [f"### {title}", text, foot]
    return "\n\n".join(parts) + "\n"


PAGES = {"reference.md": reference, "methods.md": methods}


@pytest.mark.parametrize("page", PAGES)
def test_the_page_is_current_and_no_docstring_is_missing(page):
    written = (ROOT / "docs" / page).read_text("utf-8")
    assert written == PAGES[page](), "run: python tests/test_reference.py"


def test_all_that_import_mixlife_gives_is_in_the_reference():
    listed = {name for _, names in PUBLIC.values() for name in names.split()}
    assert set(imports("mixlife")) <= listed


def test_numpydoc_becomes_a_list():
    text = "Do it.\n\nParameters\n----------\ncover_mm : float\n    Under\n    <200.\ndb : path"
    expected = "Do it.\n\n**Parameters**\n\n- `cover_mm` (float): Under \\<200.\n- `db` (path)"
    assert markdown(text) == expected


if __name__ == "__main__":
    for page, write in PAGES.items():
        (ROOT / "docs" / page).write_text(write(), "utf-8")
