"""Citations: as a line of text, and as BibTeX for exactly the records selected."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

import pandas as pd

from ..paths import PathLike
from ..store.columns import select
from ..store.database import connect
from ..text import DOI
from .bibtex import bibliography, mended_entry, new_entry

_DOI = re.compile(rf"(?:doi:?\s*|(?:https?://)?(?:dx\.|www\.)?doi\.org/)?({DOI})", re.I)


def plain_doi(text: str | None) -> str | None:
    """Return a DOI in lower case and without its prefix, or None if the text is not one."""
    match = _DOI.fullmatch(unquote(text or "").replace("\\_", "_").strip().removesuffix("."))
    return match[1].lower() if match else None


def citation(source: Mapping[Any, Any]) -> str:
    """Return a source's author, year, title and journal, else its DOI, as one line.

    A source with no author goes by its title.
    """
    names = [name.split(",")[0].strip("{} ") for name in (source["author"] or "").split(" and ")]
    who = f"{names[0]} et al." if len(names) > 2 or "others" in names else " and ".join(names)
    head, title = (who, source["title"]) if who else ((source["title"] or "").rstrip("."), "")
    head = f"{head} ({source['year']})".strip() if source["year"] else head
    text = ". ".join(part.rstrip(".") for part in (head, title, source["journal"]) if part)
    return text or (f"doi:{source['doi']}" if source["doi"] else "no citation given")


def cite(records: pd.DataFrame | Iterable[str], db: PathLike | None = None) -> str:
    """Return BibTeX for the sources of these records, and for the compilations they came through.

    Parameters
    ----------
    records
        A frame with a `source` column, as `query` and `training_table` give, or source keys.
    db
        The database file.

    Notes
    -----
    Your own entries come back with all of their fields. A bare %, & or # outside an address gets
    the backslash that LaTeX needs.
    """
    return bibliography(cited_sources(records, db)["bibtex"])


def cited_sources(
    records: pd.DataFrame | Iterable[str], db: PathLike | None = None
) -> pd.DataFrame:
    """Return what `cite` writes, one row a source: `source`, `citation`, `doi`, `bibtex`."""
    if isinstance(records, pd.DataFrame):
        keys = {*records["source"], *records.get("collection", ())}
    else:
        keys = {records} if isinstance(records, str) else set(records)
    wanted = {key.lower() for key in keys}
    with connect(db) as connection:
        aliases = connection.execute("SELECT key, source FROM alias").fetchall()
        held = select(connection, "SELECT * FROM source ORDER BY key").to_dict("records")
    wanted |= {source.lower() for alias, source in aliases if alias.lower() in wanted}
    rows = [
        (source["key"], citation(source), source["doi"], f"{_entry(source)}\n")
        for source in held
        if source["key"].lower() in wanted
    ]
    return pd.DataFrame(rows, columns=["source", "citation", "doi", "bibtex"])


def citation_lines(records: pd.DataFrame | Iterable[str], db: PathLike | None = None) -> list[str]:
    """Return a line for each source that `cite` writes: its key, citation and DOI."""
    return [
        f"{key}: {text}." + (f" doi:{doi}" if isinstance(doi, str) else "")
        for key, text, doi, _ in cited_sources(records, db).itertuples(index=False)
    ]


def _entry(source: Mapping[Any, Any]) -> str:
    """The user's own entry where there is one, else one made from the fields."""
    if source["bibtex"]:
        return mended_entry(source["bibtex"])
    fields = {name: source[name] for name in ("author", "title", "year")}
    fields |= {"howpublished": source["journal"], "doi": source["doi"]}
    if not (source["title"] or source["journal"]):
        fields["note"] = citation(source)
    return new_entry(source["key"], {name: text for name, text in fields.items() if text})
