"""The tables: source → mix → measurement, each row with the batch that brought it.

These sqlmodel classes define the schema, and you can read the tables through them. Besides its own
fields, `Mix` has one for each mix quantity, and `Measurement` has one for each test
condition. mixlife itself uses ``sqlite3``, which starts far sooner. A change here needs a
migration.
"""

from typing import Any

from pydantic import create_model
from sqlalchemy import CheckConstraint, MetaData, String
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable
from sqlmodel import Field, SQLModel

from .. import vocabulary as words

METADATA = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)
_ANY_CASE: Any = String(collation="NOCASE")


class Table(SQLModel):
    """Keeps these tables apart from those of a program that uses sqlmodel itself."""

    metadata = METADATA


def _columns(name: str, text: tuple[str, ...], numbers: dict[str, words.Quantity]) -> Any:
    fields: dict[str, Any] = dict.fromkeys(text, (str | None, None))
    fields |= dict.fromkeys(numbers, (float | None, None))
    return create_model(name, __base__=Table, **fields)


def _limits(quantities: dict[str, words.Quantity]) -> list[CheckConstraint]:
    """Bounds that hold by definition. The reader's narrower ones can move without a migration."""
    checks = []
    for name, quantity in quantities.items():
        top = 1 if quantity.unit == "0 or 1" else 100 if quantity.unit.startswith("%") else 1e15
        bottom = -273 if quantity.unit == "°C" else 0
        checks.append(CheckConstraint(f"{name} BETWEEN {bottom} AND {top:g}", name))
    return checks


def _one_of(column: str, choices: tuple[str, ...]) -> CheckConstraint:
    # SQLite builds an index for every row that it checks against an IN list.
    return CheckConstraint(" OR ".join(f"{column} = '{choice}'" for choice in choices), column)


_MixColumns = _columns("MixColumns", words.MIX_TEXT, words.MIX_QUANTITIES)
_ConditionColumns = _columns("ConditionColumns", words.CONDITION_TEXT, words.CONDITIONS)


class Property(Table, table=True):
    """Something measured, with the one unit that its values have. Copied from the vocabulary."""

    name: str = Field(primary_key=True)
    label: str
    unit: str


class Batch(Table, table=True):
    """One change, which can be taken back as a whole. Batch 0 is the bundled records.

    A batch that is taken back keeps its row, so that its number is never given to another. It then
    has the time in `undone`, and a copy of its rows in `kept`.
    """

    id: int = Field(primary_key=True)
    action: str
    description: str
    created: str
    #: A hash of the content, and the properties that it bears on; fingerprints are made of these.
    digest: str
    properties: str
    #: When it was taken back, how many records went, and what `redo` needs, as zipped JSON. While
    #: it is in force, `kept` has the keys of the held rows that it gave too.
    undone: str | None = None
    removed: int | None = None
    kept: bytes | None = None


class Source(Table, table=True):
    """A paper, data set or laboratory. `study` is NULL for a compilation of unnamed studies."""

    key: str = Field(primary_key=True, sa_type=_ANY_CASE)
    study: str | None = None
    author: str | None = None
    year: str | None = None
    title: str | None = None
    journal: str | None = None
    doi: str | None = Field(default=None, index=True)
    bibtex: str | None = None
    batch: int = Field(foreign_key="batch.id")

    __table_args__ = (CheckConstraint("key <> ''", "key"),)


class Alias(Table, table=True):
    """Another key under which the user cites a source that was already held."""

    key: str = Field(primary_key=True, sa_type=_ANY_CASE)
    source: str = Field(foreign_key="source.key", sa_type=_ANY_CASE)
    batch: int = Field(foreign_key="batch.id")


class Mix(_MixColumns, table=True):  # type: ignore[misc, valid-type, call-arg]
    """One composition in one source. `study` is set where it differs from the source's.

    A mix that first came as a name alone keeps an empty row here.
    """

    key: str = Field(primary_key=True)
    source: str = Field(foreign_key="source.key", sa_type=_ANY_CASE, index=True)
    name: str
    study: str | None = None
    declared_w_b: float | None = None
    place: str | None = None
    note: str | None = None
    batch: int = Field(foreign_key="batch.id")

    __table_args__ = (
        # SQLite adds a check to a table only by making it again.
        *_limits({n: q for n, q in words.MIX_QUANTITIES.items() if n != "ageing_exponent"}),
        CheckConstraint("w_b > 0 AND water_kg_m3 > 0 AND binder_kg_m3 > 0", "not_empty"),
        _one_of("material", words.MATERIALS),
    )


class Measurement(_ConditionColumns, table=True):  # type: ignore[misc, valid-type, call-arg]
    """One result. A treated result and its control share a `trial`."""

    id: int | None = Field(default=None, primary_key=True)
    key: str = Field(unique=True)
    mix_key: str = Field(foreign_key="mix.key", index=True)
    property: str = Field(foreign_key="property.name")
    value: float
    qualifier: str
    sd: float | None = None
    n: int | None = None
    method: str
    reported_value: str | None = None
    reported_unit: str | None = None
    place: str
    note: str | None = None
    flags: str
    excluded: str | None = None
    collection: str
    batch: int = Field(foreign_key="batch.id")
    specimen_name: str | None = None
    cast_date: str | None = None
    test_date: str | None = None
    best_case: float | None = None

    __table_args__ = (
        *_limits(words.CONDITIONS),
        CheckConstraint("value BETWEEN 0 AND 1e15", "value"),
        CheckConstraint("sd >= 0 AND n >= 1", "scatter"),
        CheckConstraint("method <> '' AND place <> ''", "trail"),
        _one_of("qualifier", ("=", "<", ">")),
    )


class Effect(Table, table=True):
    """A treatment's effect as its source reports it: in percent, as two values, or in words."""

    key: str = Field(primary_key=True)
    source: str = Field(foreign_key="source.key", sa_type=_ANY_CASE)
    mix: str | None = None
    material: str | None = None
    property: str = Field(foreign_key="property.name")
    treatment: str | None = None
    application: str | None = None
    organism: str | None = None
    cells_per_ml: float | None = None
    age_days: float | None = None
    method: str | None = None
    control_value: float | None = None
    treated_value: float | None = None
    reduction_low_pct: float | None = None
    reduction_high_pct: float | None = None
    reported_change: str | None = None
    reported_unit: str | None = None
    best_case: float | None = None
    place: str
    note: str | None = None
    collection: str
    batch: int = Field(foreign_key="batch.id")

    __table_args__ = (
        CheckConstraint(
            "reduction_low_pct <= reduction_high_pct AND reduction_high_pct <= 100", "range"
        ),
        CheckConstraint("coalesce(reduction_low_pct, reported_change) IS NOT NULL", "stated"),
    )


class Correction(Table, table=True):
    """One field that the user changed, with both values as JSON, and the reason.

    A citation, composition, name or date that came later is a correction too. The other tables
    hold the corrected value.

    It names its row by key and has no foreign key, so that it outlives a refresh of that row.
    """

    id: int | None = Field(default=None, primary_key=True)
    target: str
    key: str = Field(index=True)
    field: str
    old: str
    new: str
    reason: str
    batch: int = Field(foreign_key="batch.id")

    __table_args__ = (_one_of("target", ("source", "mix", "measurement")),)


def statements() -> list[str]:
    """Return the SQL that makes the current schema in an empty database."""
    tables = METADATA.sorted_tables
    parts: list[Any] = [
        *map(CreateTable, tables),
        *(CreateIndex(i) for t in tables for i in t.indexes),
    ]
    return [str(part.compile(dialect=sqlite.dialect())) for part in parts]
