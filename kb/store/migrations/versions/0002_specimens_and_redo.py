"""A result's specimen name and dates, and batches that outlast their undo. No key changes."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """Apply this revision."""
    op.add_column("batch", sa.Column("undone", sa.String()))
    op.add_column("batch", sa.Column("removed", sa.Integer()))
    op.add_column("batch", sa.Column("kept", sa.LargeBinary()))
    for name in ("specimen_name", "cast_date", "test_date"):
        op.add_column("measurement", sa.Column(name, sa.String()))
