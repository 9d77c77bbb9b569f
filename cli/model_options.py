"""The options that ``table``, ``train`` and ``evaluate`` share."""

import ast
from typing import Any

import click

from ..kb.messages import MixlifeError
from ..kb.training import FILTERS, IMPUTERS, SCALERS
from ..models.estimators.catalogue import CATALOGUE
from .options import Command, format_and_db_options, one_of, seed_option, together, where_option

MODEL_NAMES = "\n\n".join(
    f"{kind}: {', '.join(e.name for e in CATALOGUE.values() if e.classifier == classifier)}."
    for kind, classifier in (("Regressors", False), ("Classifiers", True))
)
TUNERS = ("optuna", "firefly", "genetic", "multiverse", "sparrow", "random")


def listed(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """Take an option's values repeated, or separated by commas."""
    return tuple(name.strip() for text in values for name in text.split(",") if name.strip())


def _parse_params(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    """Read hyperparameters written as ``name=value``."""
    params: dict[str, Any] = {}
    for text in texts:
        name, _equals, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise MixlifeError(f"Write '{text}' as name=value, such as max_depth=5.")
        params[name] = literal(value)
    return params


def literal(text: str) -> Any:
    """Read a hyperparameter's value: a number, true, false, none or a list, and else text."""
    try:
        word = text.lower() in ("true", "false", "none")
        return ast.literal_eval(text.capitalize() if word else text)
    except (ValueError, SyntaxError, TypeError):
        return text


def _choice(name: str, choices: tuple[str, ...], default: str | None, text: str) -> Command:
    text = f"{text}: {', '.join(choices)}." + (f" Default: {default}." if default else "")
    return click.option(name, type=one_of(*choices), default=default, metavar="NAME", help=text)


def table_options(scale: str) -> Command:
    """Add the options that choose and prepare records, with `scale` as the default scaler."""
    return together(
        record_options,
        click.option("--include-flagged", "flagged", is_flag=True, help="Use flagged records too."),
        click.option(
            "--inputs",
            multiple=True,
            callback=listed,
            metavar="NAMES",
            help='Such as "w_b,slag_pct,strength". Default: the usual ones that the records hold.',
        ),
        _choice(
            "--impute", IMPUTERS, "median", "How to fill gaps; paper1 is after Li et al. (2024)"
        ),
        _choice(
            "--filter",
            FILTERS,
            "plausible",
            "Which outliers to drop; paper2 is after Hosseinzadeh et al. (2023)",
        ),
        _choice("--scale", SCALERS, scale, "How to scale inputs"),
        seed_option,
        format_and_db_options,
    )


record_options = together(
    where_option, click.option("--source", metavar="KEY", help="Only this source or collection.")
)
details_option = click.option(
    "--details", is_flag=True, help="Show every metric, class and tuned setting."
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    callback=lambda _, __, value: value or -1,
    metavar="N",
    help="Processes. Default: one for each core.",
)
fitting_options = together(
    click.option(
        "--set",
        "params",
        multiple=True,
        callback=_parse_params,
        metavar="NAME=VALUE",
        help="Fix a hyperparameter; for one model of several, forest.max_depth=8. Repeatable.",
    ),
    _choice("--tune", TUNERS, None, "Search the hyperparameters with"),
    click.option(
        "--budget",
        type=click.IntRange(1, 100_000),
        default=30,
        metavar="N",
        help="Candidates for --tune to try. Default: 30.",
    ),
    click.option(
        "--features", is_flag=True, help="Add the cluster features of Beskopylny et al. (2024)."
    ),
    click.option("--select", is_flag=True, help="Drop inputs by backward selection."),
    click.option(
        "--log-target/--raw-target",
        default=None,
        help="Model the logarithm, or not. Default: where the property cannot be zero.",
    ),
    click.option("--smote/--no-smote", default=True, help="Balance a classifier's classes (on)."),
    jobs_option,
)
