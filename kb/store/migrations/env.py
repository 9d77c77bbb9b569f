"""Run by alembic, on the connection that `configured` gives it."""

from alembic import context

# Alembic loads this file by its path, where a relative import cannot work.
from mixlife.kb.store.schema import METADATA

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=METADATA,
    render_as_batch=True,
    # sqlmodel's text type is a plain VARCHAR, and a migration should not depend on sqlmodel.
    render_item=lambda kind, item, _: (
        "sa.String()" if kind == "type" and type(item).__name__ == "AutoString" else False
    ),
)
context.run_migrations()
