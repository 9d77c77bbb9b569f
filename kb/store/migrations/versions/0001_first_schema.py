"""First schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    """Apply this revision."""
    op.create_table(
        "batch",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("action", sa.String(), nullable=False),
        sa.Column("description", sa.String(), nullable=False),
        sa.Column("created", sa.String(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("properties", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_batch")),
    )
    op.create_table(
        "property",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("label", sa.String(), nullable=False),
        sa.Column("unit", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_property")),
    )
    op.create_table(
        "correction",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("target", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("field", sa.String(), nullable=False),
        sa.Column("old", sa.String(), nullable=False),
        sa.Column("new", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.CheckConstraint(
            "target = 'source' OR target = 'mix' OR target = 'measurement'",
            name=op.f("ck_correction_target"),
        ),
        sa.ForeignKeyConstraint(["batch"], ["batch.id"], name=op.f("fk_correction_batch")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_correction")),
    )
    with op.batch_alter_table("correction", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_correction_key"), ["key"], unique=False)

    op.create_table(
        "source",
        sa.Column("key", sa.String(collation="NOCASE"), nullable=False),
        sa.Column("study", sa.String(), nullable=True),
        sa.Column("author", sa.String(), nullable=True),
        sa.Column("year", sa.String(), nullable=True),
        sa.Column("title", sa.String(), nullable=True),
        sa.Column("journal", sa.String(), nullable=True),
        sa.Column("doi", sa.String(), nullable=True),
        sa.Column("bibtex", sa.String(), nullable=True),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.CheckConstraint("key <> ''", name=op.f("ck_source_key")),
        sa.ForeignKeyConstraint(["batch"], ["batch.id"], name=op.f("fk_source_batch")),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_source")),
    )
    with op.batch_alter_table("source", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_source_doi"), ["doi"], unique=False)

    op.create_table(
        "alias",
        sa.Column("key", sa.String(collation="NOCASE"), nullable=False),
        sa.Column("source", sa.String(collation="NOCASE"), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["batch"], ["batch.id"], name=op.f("fk_alias_batch")),
        sa.ForeignKeyConstraint(["source"], ["source.key"], name=op.f("fk_alias_source")),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_alias")),
    )
    op.create_table(
        "effect",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("source", sa.String(collation="NOCASE"), nullable=False),
        sa.Column("mix", sa.String(), nullable=True),
        sa.Column("material", sa.String(), nullable=True),
        sa.Column("property", sa.String(), nullable=False),
        sa.Column("treatment", sa.String(), nullable=True),
        sa.Column("application", sa.String(), nullable=True),
        sa.Column("organism", sa.String(), nullable=True),
        sa.Column("cells_per_ml", sa.Float(), nullable=True),
        sa.Column("age_days", sa.Float(), nullable=True),
        sa.Column("reduction_low_pct", sa.Float(), nullable=False),
        sa.Column("reduction_high_pct", sa.Float(), nullable=False),
        sa.Column("place", sa.String(), nullable=False),
        sa.Column("note", sa.String(), nullable=True),
        sa.Column("collection", sa.String(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.CheckConstraint(
            "reduction_low_pct <= reduction_high_pct AND reduction_high_pct <= 100",
            name=op.f("ck_effect_range"),
        ),
        sa.ForeignKeyConstraint(["batch"], ["batch.id"], name=op.f("fk_effect_batch")),
        sa.ForeignKeyConstraint(["property"], ["property.name"], name=op.f("fk_effect_property")),
        sa.ForeignKeyConstraint(["source"], ["source.key"], name=op.f("fk_effect_source")),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_effect")),
    )
    op.create_table(
        "mix",
        sa.Column("material", sa.String(), nullable=True),
        sa.Column("cement_type", sa.String(), nullable=True),
        sa.Column("w_b", sa.Float(), nullable=True),
        sa.Column("binder_kg_m3", sa.Float(), nullable=True),
        sa.Column("cement_kg_m3", sa.Float(), nullable=True),
        sa.Column("fly_ash_kg_m3", sa.Float(), nullable=True),
        sa.Column("slag_kg_m3", sa.Float(), nullable=True),
        sa.Column("silica_fume_kg_m3", sa.Float(), nullable=True),
        sa.Column("metakaolin_kg_m3", sa.Float(), nullable=True),
        sa.Column("limestone_kg_m3", sa.Float(), nullable=True),
        sa.Column("natural_pozzolan_kg_m3", sa.Float(), nullable=True),
        sa.Column("water_kg_m3", sa.Float(), nullable=True),
        sa.Column("superplasticizer_kg_m3", sa.Float(), nullable=True),
        sa.Column("air_entrainer_kg_m3", sa.Float(), nullable=True),
        sa.Column("fine_aggregate_kg_m3", sa.Float(), nullable=True),
        sa.Column("coarse_aggregate_kg_m3", sa.Float(), nullable=True),
        sa.Column("recycled_aggregate_kg_m3", sa.Float(), nullable=True),
        sa.Column("aggregate_kg_m3", sa.Float(), nullable=True),
        sa.Column("cement_pct", sa.Float(), nullable=True),
        sa.Column("fly_ash_pct", sa.Float(), nullable=True),
        sa.Column("slag_pct", sa.Float(), nullable=True),
        sa.Column("silica_fume_pct", sa.Float(), nullable=True),
        sa.Column("metakaolin_pct", sa.Float(), nullable=True),
        sa.Column("limestone_pct", sa.Float(), nullable=True),
        sa.Column("natural_pozzolan_pct", sa.Float(), nullable=True),
        sa.Column("superplasticizer_pct", sa.Float(), nullable=True),
        sa.Column("recycled_aggregate_pct", sa.Float(), nullable=True),
        sa.Column("aggregate_absorption_pct", sa.Float(), nullable=True),
        sa.Column("air_pct", sa.Float(), nullable=True),
        sa.Column("air_entrained", sa.Float(), nullable=True),
        sa.Column("slump_mm", sa.Float(), nullable=True),
        sa.Column("spread_mm", sa.Float(), nullable=True),
        sa.Column("fresh_density_kg_m3", sa.Float(), nullable=True),
        sa.Column("dry_density_kg_m3", sa.Float(), nullable=True),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("source", sa.String(collation="NOCASE"), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("study", sa.String(), nullable=True),
        sa.Column("declared_w_b", sa.Float(), nullable=True),
        sa.Column("place", sa.String(), nullable=True),
        sa.Column("note", sa.String(), nullable=True),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.CheckConstraint(
            "material = 'concrete' OR material = 'mortar' OR material = 'paste'",
            name=op.f("ck_mix_material"),
        ),
        sa.CheckConstraint(
            "aggregate_absorption_pct BETWEEN 0 AND 100",
            name=op.f("ck_mix_aggregate_absorption_pct"),
        ),
        sa.CheckConstraint(
            "aggregate_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_aggregate_kg_m3")
        ),
        sa.CheckConstraint("air_entrained BETWEEN 0 AND 1", name=op.f("ck_mix_air_entrained")),
        sa.CheckConstraint(
            "air_entrainer_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_air_entrainer_kg_m3")
        ),
        sa.CheckConstraint("air_pct BETWEEN 0 AND 100", name=op.f("ck_mix_air_pct")),
        sa.CheckConstraint("binder_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_binder_kg_m3")),
        sa.CheckConstraint("cement_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_cement_kg_m3")),
        sa.CheckConstraint("cement_pct BETWEEN 0 AND 100", name=op.f("ck_mix_cement_pct")),
        sa.CheckConstraint(
            "coarse_aggregate_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_coarse_aggregate_kg_m3")
        ),
        sa.CheckConstraint(
            "dry_density_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_dry_density_kg_m3")
        ),
        sa.CheckConstraint(
            "fine_aggregate_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_fine_aggregate_kg_m3")
        ),
        sa.CheckConstraint("fly_ash_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_fly_ash_kg_m3")),
        sa.CheckConstraint("fly_ash_pct BETWEEN 0 AND 100", name=op.f("ck_mix_fly_ash_pct")),
        sa.CheckConstraint(
            "fresh_density_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_fresh_density_kg_m3")
        ),
        sa.CheckConstraint(
            "limestone_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_limestone_kg_m3")
        ),
        sa.CheckConstraint("limestone_pct BETWEEN 0 AND 100", name=op.f("ck_mix_limestone_pct")),
        sa.CheckConstraint(
            "metakaolin_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_metakaolin_kg_m3")
        ),
        sa.CheckConstraint("metakaolin_pct BETWEEN 0 AND 100", name=op.f("ck_mix_metakaolin_pct")),
        sa.CheckConstraint(
            "natural_pozzolan_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_natural_pozzolan_kg_m3")
        ),
        sa.CheckConstraint(
            "natural_pozzolan_pct BETWEEN 0 AND 100", name=op.f("ck_mix_natural_pozzolan_pct")
        ),
        sa.CheckConstraint(
            "recycled_aggregate_kg_m3 BETWEEN 0 AND 1e+15",
            name=op.f("ck_mix_recycled_aggregate_kg_m3"),
        ),
        sa.CheckConstraint(
            "recycled_aggregate_pct BETWEEN 0 AND 100", name=op.f("ck_mix_recycled_aggregate_pct")
        ),
        sa.CheckConstraint(
            "silica_fume_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_silica_fume_kg_m3")
        ),
        sa.CheckConstraint(
            "silica_fume_pct BETWEEN 0 AND 100", name=op.f("ck_mix_silica_fume_pct")
        ),
        sa.CheckConstraint("slag_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_slag_kg_m3")),
        sa.CheckConstraint("slag_pct BETWEEN 0 AND 100", name=op.f("ck_mix_slag_pct")),
        sa.CheckConstraint("slump_mm BETWEEN 0 AND 1e+15", name=op.f("ck_mix_slump_mm")),
        sa.CheckConstraint("spread_mm BETWEEN 0 AND 1e+15", name=op.f("ck_mix_spread_mm")),
        sa.CheckConstraint(
            "superplasticizer_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_superplasticizer_kg_m3")
        ),
        sa.CheckConstraint(
            "superplasticizer_pct BETWEEN 0 AND 100", name=op.f("ck_mix_superplasticizer_pct")
        ),
        sa.CheckConstraint(
            "w_b > 0 AND water_kg_m3 > 0 AND binder_kg_m3 > 0", name=op.f("ck_mix_not_empty")
        ),
        sa.CheckConstraint("w_b BETWEEN 0 AND 1e+15", name=op.f("ck_mix_w_b")),
        sa.CheckConstraint("water_kg_m3 BETWEEN 0 AND 1e+15", name=op.f("ck_mix_water_kg_m3")),
        sa.ForeignKeyConstraint(["batch"], ["batch.id"], name=op.f("fk_mix_batch")),
        sa.ForeignKeyConstraint(["source"], ["source.key"], name=op.f("fk_mix_source")),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_mix")),
    )
    with op.batch_alter_table("mix", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_mix_source"), ["source"], unique=False)

    op.create_table(
        "measurement",
        sa.Column("specimen", sa.String(), nullable=True),
        sa.Column("zone", sa.String(), nullable=True),
        sa.Column("treatment", sa.String(), nullable=True),
        sa.Column("application", sa.String(), nullable=True),
        sa.Column("organism", sa.String(), nullable=True),
        sa.Column("trial", sa.String(), nullable=True),
        sa.Column("age_days", sa.Float(), nullable=True),
        sa.Column("exposure_days", sa.Float(), nullable=True),
        sa.Column("co2_pct", sa.Float(), nullable=True),
        sa.Column("sheltered", sa.Float(), nullable=True),
        sa.Column("humidity_pct", sa.Float(), nullable=True),
        sa.Column("temperature_c", sa.Float(), nullable=True),
        sa.Column("freeze_thaw_cycles", sa.Float(), nullable=True),
        sa.Column("wet_dry_cycles", sa.Float(), nullable=True),
        sa.Column("chloride_mg_l", sa.Float(), nullable=True),
        sa.Column("sulfate_mg_l", sa.Float(), nullable=True),
        sa.Column("cells_per_ml", sa.Float(), nullable=True),
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("mix_key", sa.String(), nullable=False),
        sa.Column("property", sa.String(), nullable=False),
        sa.Column("value", sa.Float(), nullable=False),
        sa.Column("qualifier", sa.String(), nullable=False),
        sa.Column("sd", sa.Float(), nullable=True),
        sa.Column("n", sa.Integer(), nullable=True),
        sa.Column("method", sa.String(), nullable=False),
        sa.Column("reported_value", sa.String(), nullable=True),
        sa.Column("reported_unit", sa.String(), nullable=True),
        sa.Column("place", sa.String(), nullable=False),
        sa.Column("note", sa.String(), nullable=True),
        sa.Column("flags", sa.String(), nullable=False),
        sa.Column("excluded", sa.String(), nullable=True),
        sa.Column("collection", sa.String(), nullable=False),
        sa.Column("batch", sa.Integer(), nullable=False),
        sa.CheckConstraint("method <> '' AND place <> ''", name=op.f("ck_measurement_trail")),
        sa.CheckConstraint(
            "qualifier = '=' OR qualifier = '<' OR qualifier = '>'",
            name=op.f("ck_measurement_qualifier"),
        ),
        sa.CheckConstraint("age_days BETWEEN 0 AND 1e+15", name=op.f("ck_measurement_age_days")),
        sa.CheckConstraint(
            "cells_per_ml BETWEEN 0 AND 1e+15", name=op.f("ck_measurement_cells_per_ml")
        ),
        sa.CheckConstraint(
            "chloride_mg_l BETWEEN 0 AND 1e+15", name=op.f("ck_measurement_chloride_mg_l")
        ),
        sa.CheckConstraint("co2_pct BETWEEN 0 AND 100", name=op.f("ck_measurement_co2_pct")),
        sa.CheckConstraint(
            "exposure_days BETWEEN 0 AND 1e+15", name=op.f("ck_measurement_exposure_days")
        ),
        sa.CheckConstraint(
            "freeze_thaw_cycles BETWEEN 0 AND 1e+15", name=op.f("ck_measurement_freeze_thaw_cycles")
        ),
        sa.CheckConstraint(
            "humidity_pct BETWEEN 0 AND 100", name=op.f("ck_measurement_humidity_pct")
        ),
        sa.CheckConstraint("sd >= 0 AND n >= 1", name=op.f("ck_measurement_scatter")),
        sa.CheckConstraint("sheltered BETWEEN 0 AND 1", name=op.f("ck_measurement_sheltered")),
        sa.CheckConstraint(
            "sulfate_mg_l BETWEEN 0 AND 1e+15", name=op.f("ck_measurement_sulfate_mg_l")
        ),
        sa.CheckConstraint(
            "temperature_c BETWEEN -273 AND 1e+15", name=op.f("ck_measurement_temperature_c")
        ),
        sa.CheckConstraint("value BETWEEN 0 AND 1e15", name=op.f("ck_measurement_value")),
        sa.CheckConstraint(
            "wet_dry_cycles BETWEEN 0 AND 1e+15", name=op.f("ck_measurement_wet_dry_cycles")
        ),
        sa.ForeignKeyConstraint(["batch"], ["batch.id"], name=op.f("fk_measurement_batch")),
        sa.ForeignKeyConstraint(["mix_key"], ["mix.key"], name=op.f("fk_measurement_mix_key")),
        sa.ForeignKeyConstraint(
            ["property"], ["property.name"], name=op.f("fk_measurement_property")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_measurement")),
        sa.UniqueConstraint("key", name=op.f("uq_measurement_key")),
    )
    with op.batch_alter_table("measurement", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_measurement_mix_key"), ["mix_key"], unique=False)
