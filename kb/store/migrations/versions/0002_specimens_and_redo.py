"""Specimen names and dates, ageing exponents, fuller effects, and batches that outlast their undo.

No key changes.
"""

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
    op.add_column("measurement", sa.Column("best_case", sa.Float()))
    op.add_column("mix", sa.Column("ageing_exponent", sa.Float()))
    _remake_effects()


def _remake_effects() -> None:
    """An effect may now lack a figure, and SQLite drops a NOT NULL only with its table."""
    texts = ("mix", "material", "treatment", "application", "organism", "note")
    numbers = ("cells_per_ml", "age_days", "reduction_low_pct", "reduction_high_pct")
    required = ("key", "property", "place", "collection")
    op.rename_table("effect", "old_effect")
    op.create_table(
        "effect",
        *(sa.Column(name, sa.String(), nullable=False) for name in required),
        *(
            sa.Column(n, sa.String())
            for n in (*texts, "method", "reported_change", "reported_unit")
        ),
        *(
            sa.Column(n, sa.Float())
            for n in (*numbers, "control_value", "treated_value", "best_case")
        ),
        sa.Column(
            "source", sa.String(collation="NOCASE"), sa.ForeignKey("source.key"), nullable=False
        ),
        sa.Column("batch", sa.Integer(), sa.ForeignKey("batch.id"), nullable=False),
        sa.PrimaryKeyConstraint("key"),
        sa.ForeignKeyConstraint(["property"], ["property.name"]),
        sa.CheckConstraint(
            "reduction_low_pct <= reduction_high_pct AND reduction_high_pct <= 100", "range"
        ),
        sa.CheckConstraint("coalesce(reduction_low_pct, reported_change) IS NOT NULL", "stated"),
    )
    kept = ", ".join((*required, *texts, *numbers, "source", "batch"))
    op.execute(
        f"INSERT INTO effect ({kept}, method)"
        f" SELECT {kept}, 'not reported' FROM old_effect ORDER BY rowid"
    )
    op.drop_table("old_effect")
