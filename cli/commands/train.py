"""``mixlife train`` and ``mixlife models``."""

from typing import Any

import click

from .. import output
from ..model_options import MODEL_NAMES, fitting_options, table_options
from ..options import db_option, format_option

_SHOWN_CITATIONS = 5


@click.command(epilog=MODEL_NAMES)
@click.argument("property")
@click.option("--model", default="default", metavar="NAME", help="One of the models below.")
@click.option("--name", metavar="NAME", help="The name to save it under. Default: PROPERTY-MODEL.")
@click.option("--replace", is_flag=True, help="Overwrite a saved model of that name.")
@fitting_options
@table_options(scale="z-score")
def train(fmt: str, **options: Any) -> None:
    """Train a model on any records, and save it under a name.

    \b
    mixlife train dnssm --model forest --name low-wb --where "w_b<0.45"
    mixlife predict dnssm --mix "w_b=0.4,slag_pct=50" --model low-wb
    """
    from ...models import saved

    card = saved.train(**options).card
    _show_card(card, fmt)
    output.notice(
        f"Saved. Use it with: mixlife predict {card['property']} FILE --model {card['name']}"
    )


@click.command()
@click.argument("name", required=False)
@click.option("--remove", is_flag=True, help="Delete the named model.")
@format_option
@db_option
def models(name: str | None, remove: bool, fmt: str, db: str | None) -> None:
    """List the saved models, or show one's card.

    A model is "behind" once the records of its query have changed.

    \b
    mixlife models
    mixlife models low-wb --format json
    """
    from ...models import saved

    if remove:
        if name is None:
            raise click.UsageError("Name the model to remove.")
        saved.remove_model(name, db)
        output.notice(f"Removed the model '{name}'.")
    elif name is not None:
        _show_card(saved.model_card(name, db), fmt)
    elif (listed := saved.list_models(db)).empty and fmt == "table":
        output.notice("No model is saved yet. Make one with 'mixlife train'.")
    elif fmt == "table":
        behind = listed["status"] == "behind"
        listed.loc[behind, "status"] = "behind: " + listed.loc[behind, "changes"].astype(str)
        shown = ("name", "property", "model", "records", "split", "rmse", "status")
        output.print_table(listed, {c: c.upper() if c == "rmse" else c.title() for c in shown})
    else:
        output.print_frame(listed, fmt)


def _show_card(card: dict[str, Any], fmt: str) -> None:
    if fmt == "json":
        output.print_json(card)
        return
    import pandas as pd

    from ..scores import MAIN_SCORES, print_scores, settings_text

    scores = pd.DataFrame(card["scores"])
    if fmt == "csv":
        output.print_frame(scores, fmt)
        return
    query, out = card["query"], output.console()
    chosen = [*query["where"], query["source"], "flagged ones too" * query["flagged"]]
    settings = {key: card["settings"][key] for key in _heeded(card) if card["settings"][key]}
    facts = {
        "Predicts": f"{card['property']}, by the {card['model']} model",
        "Trained": card["trained"],
        "Records": f"{card['records']:,}; studies: {card['studies']:,}",
        "Chosen by": "; ".join(filter(None, chosen)),
        "Status": ": ".join(filter(None, [card.get("status"), card.get("changes")])),
        "Data hash": card["data_hash"],
        "Inputs": ", ".join(card["inputs"]),
        "Settings": settings_text(settings | card["settings"]["params"]),
        "Tuned": settings_text(card["tuned"]),
        "Versions": ", ".join(f"{name} {version}" for name, version in card["versions"].items()),
    }
    out.print(output.table(["Model", card["name"]], [row for row in facts.items() if row[1]]))
    print_scores(scores, [c for c in MAIN_SCORES if c in scores and scores[c].notna().any()])
    cited = [[c["records"], c["citation"] or c["source"]] for c in card["citations"]]
    out.print()
    out.print(output.table(["Records", "Source"], cited[:_SHOWN_CITATIONS], ["Records"]))
    if len(cited) > _SHOWN_CITATIONS:
        out.print(f"All {len(cited):,} sources: mixlife models {card['name']} --format json")


def _heeded(card: dict[str, Any]) -> list[str]:
    if card["model"] == "default":
        return ["filter"]
    steps = ["filter", "impute", "scale", "log_target", "features", "select", "tune"]
    return [*steps, *["budget"] * bool(card["settings"]["tune"]), "seed"]
