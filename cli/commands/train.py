"""``mixlife train`` and ``mixlife models``."""

from typing import Any

import click

from .. import output
from ..model_options import MODEL_NAMES, fitting_options, table_options
from ..options import db_option, format_option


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
    from ..reports.blocks import print_blocks
    from ..reports.scores import models_block

    if remove:
        if name is None:
            raise click.UsageError("Name the model to remove.")
        saved.remove_model(name, db)
        output.notice(f"Removed the model '{name}'.")
    elif name is not None:
        _show_card(saved.model_card(name, db), fmt)
    elif fmt != "table":
        output.print_frame(saved.list_models(db), fmt)
    elif (listed := saved.list_models(db)).empty:
        output.notice("No model is saved yet. Make one with 'mixlife train'.")
    else:
        print_blocks([models_block(listed)])


def _show_card(card: dict[str, Any], fmt: str) -> None:
    import pandas as pd

    from ..reports.blocks import print_blocks
    from ..reports.scores import card_blocks

    if fmt == "json":
        output.print_json(card)
    elif fmt == "csv":
        output.print_frame(pd.DataFrame(card["scores"]), fmt)
    else:
        print_blocks(card_blocks(card))
