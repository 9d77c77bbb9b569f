"""The baseline: the schema of mixlife 0.1.0."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    """Do nothing. No database is older, and a new one is made from ``schema.py``."""
