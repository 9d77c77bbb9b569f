"""Citations: as a line of text, and as BibTeX for exactly the records selected."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

import pandas as pd

from ..paths import PathLike
from ..store.columns import select
from ..store.database import connect

_DOI = re.compile(
    r"(?:doi:?\s*|(?:https?://)?(?:dx\.|www\.)?doi\.org/)?(10\.\d{4,9}/\S+?)\.?", re.I
)
_ESCAPES = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_"}
    | {"\\": r"\textbackslash{}", "{": r"\textbraceleft{}", "}": r"\textbraceright{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)
#: What stands as typed in an entry (its key, and addresses), or else a sign that stops LaTeX.
_BARE_SIGN = re.compile(
    r"^(?:@|  (?:url|doi|file|eprint) = ).*|\\(?:url|href)\{[^}]*\}|\\.|([%&#])", re.I | re.M
)


def plain_doi(text: str | None) -> str | None:
    """Return a DOI in lower case and without its prefix, or None if the text is not one."""
    match = _DOI.fullmatch(unquote(text or "").replace("\\_", "_").strip())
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
    """
    return "\n".join(cited_sources(records, db)["bibtex"])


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
        return _BARE_SIGN.sub(lambda found: "\\" * bool(found[1]) + found[0], source["bibtex"])
    fields = {
        name: source[name].translate(_ESCAPES)
        for name in ("author", "title", "year")
        if source[name]
    }
    if "title" in fields:
        fields["title"] = f"{{{fields['title']}}}"
    if source["journal"]:
        fields["howpublished"] = source["journal"].translate(_ESCAPES)
    if source["doi"]:
        fields["doi"] = re.sub(r"[{}\\]", "", source["doi"])
    if not (source["title"] or source["journal"]):
        fields["note"] = citation(source).translate(_ESCAPES)
    key = re.sub(r"[^\w:./+-]+", "-", source["key"])
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@misc{{{key},\n{lines}}}"
