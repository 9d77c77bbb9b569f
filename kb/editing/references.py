"""Sources from BibTeX or options, and matching them to the sources already held."""

import logging
import re
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ..lookup.citations import citation, plain_doi
from ..messages import MixlifeError, notify
from ..reading import read_text
from ..store.batches import BUNDLED, Change
from ..store.columns import CITATION, TABLES, conform, select

#: A source's `key`, its `study` and the ``CITATION`` fields.
Reference = dict[Any, Any]

#: Shorter titles, in letters and digits, are too common to identify a paper.
_TITLE_LETTERS = 30


def reference(key: str, fields: Mapping[str, Any]) -> Reference:
    """Return a source with every field. Its DOI is checked, and written in one way."""
    if unknown := set(fields) - {*CITATION, "study"}:
        raise MixlifeError(f"A source has no {unknown.pop()}; it takes {', '.join(CITATION)}.")
    given = {name: str(value).strip() for name, value in fields.items() if value}
    doi = plain_doi(given.get("doi", key))
    if "doi" in given and not doi:
        raise MixlifeError(
            f"The DOI of {key}, '{given['doi']}', is not one. A DOI looks like 10.1234/abc."
        )
    return dict.fromkeys(TABLES["source"]) | given | {"key": key, "doi": doi}


def read_bibtex(path: Path, encoding: str | None = None) -> list[Reference]:
    """Return the entries of a BibTeX file, each with its own text, which `cite` gives back."""
    from bibtexparser.entrypoint import parse_string
    from bibtexparser.middlewares import LatexDecodingMiddleware
    from bibtexparser.model import DuplicateBlockKeyBlock

    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)
    library = parse_string(read_text(path, encoding))
    faults = []
    for block in library.failed_blocks:
        fault = "this entry cannot be read. Look for a lost comma or brace, or a field twice."
        if isinstance(block, DuplicateBlockKeyBlock):
            fault = f"the key {block.key} is used twice. Rename or delete one entry."
        faults.append(f"{path.name}, line {(block.start_line or 0) + 1}: {fault}")
    if faults or not library.entries:
        raise MixlifeError("\n".join(faults) or f"{path.name} holds no BibTeX entry.")
    written = {}  # each entry's text and DOI, before its LaTeX is decoded
    for entry in library.entries:
        lines = "".join(f"  {field.key} = {{{field.value}}},\n" for field in entry.fields)
        doi = next((field.value for field in entry.fields if field.key.lower() == "doi"), None)
        written[entry.key] = f"@{entry.entry_type}{{{entry.key},\n{lines}}}", doi
    found = []
    for entry in LatexDecodingMiddleware().transform(library).entries:
        text = {field.key.lower(): " ".join(str(field.value).split()) for field in entry.fields}
        venues = ("journal", "journaltitle", "booktitle", "school", "institution", "howpublished")
        bibtex, doi = written[entry.key]
        fields = {
            "author": text.get("author"),
            "title": text.get("title"),
            "year": text.get("year") or text.get("date", "")[:4],
            "journal": next((text[name] for name in venues if name in text), None),
            "doi": doi or plain_doi(text.get("url")),
            "bibtex": bibtex,
        }
        found.append(reference(entry.key, fields))
    return found


class Register:
    """The sources held, and what one batch adds to them.

    A key is matched in any letter case. An entry whose DOI is held becomes another name of the
    source held; one whose title is held stays a source, and joins that source's study.
    """

    def __init__(self, connection: sqlite3.Connection, has_study: bool = True) -> None:
        held = select(connection, "SELECT * FROM source ORDER BY batch").to_dict("records")
        self._by_key = {source["key"].lower(): source for source in held}
        for alias, key in connection.execute("SELECT key, source FROM alias"):
            self._by_key[alias.lower()] = self._by_key[key.lower()]
        self._by_doi = {source["doi"]: source for source in reversed(held) if source["doi"]}
        self._by_title = {_title(source): source for source in reversed(held) if _title(source)}
        self._has_study = has_study
        self._sources: list[Reference] = []
        self._aliases: list[Reference] = []
        self.changes: list[Change] = []

    def enter(self, entry: Reference) -> str:
        """Take in a source, and return the key under which it is stored."""
        key = entry["key"]
        held = self._by_key.get(key.lower())
        twin = self._by_doi.get(entry["doi"])
        if sibling := self._by_key.get((entry["study"] or "").lower()):
            entry = entry | {"study": _study(sibling)}
        if twin and not held:
            notify(f"{key} is already held as {twin['key']} (same DOI), and is filed under it.")
            self.alias(key, twin["key"])
            return twin["key"]
        twin = twin or self._by_title.get(_title(entry))
        if twin and twin is not held and (held or {}).get("study") != _study(twin):
            notify(
                f"{key} is already held as {twin['key']}: {citation(twin)}. "
                "They count as one study."
            )
            entry = entry | {"study": _study(twin)}
        if not held:
            held = entry | {"study": entry["study"] or (key if self._has_study else None)}
            self._sources.append(held)
            self._by_key[key.lower()] = held
        elif held["key"].lower() == key.lower():
            self._update(held, entry, replace=held.get("batch") != BUNDLED)
        if held["doi"]:
            self._by_doi.setdefault(held["doi"], held)
        if _title(held):
            self._by_title.setdefault(_title(held), held)
        return held["key"]

    def restore(self, entry: Reference) -> str:
        """Take in a source of an export as it stands, and return its key here."""
        held = self._by_key.setdefault(entry["key"].lower(), entry)
        if held is entry:
            self._sources.append(entry)
        elif held.get("batch") != BUNDLED or entry["bibtex"]:
            self._update(held, entry, replace=False)
        return held["key"]

    def alias(self, name: str, key: str) -> None:
        """Let a name that is still free stand for the source with this key."""
        if name.lower() not in self._by_key:
            self._by_key[name.lower()] = self._by_key[key.lower()]
            self._aliases.append({"key": name, "source": self._by_key[key.lower()]["key"]})

    def bundled(self, keys: Iterable[str]) -> list[Reference]:
        """Return those of these sources that came with mixlife."""
        held = (self._by_key[key.lower()] for key in keys)
        return [source for source in held if source.get("batch") == BUNDLED]

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the new rows of the source and alias tables."""
        new = {"source": self._sources, "alias": self._aliases}
        return {name: conform(pd.DataFrame(rows), TABLES[name]) for name, rows in new.items()}

    def _update(self, held: Reference, entry: Reference, replace: bool) -> None:
        """A citation that comes later completes or replaces that of the same paper."""
        both = [name for name in ("doi", "title") if held[name] and entry[name]]
        bundled = held.get("batch") == BUNDLED
        if ("doi" in both and held["doi"] != entry["doi"]) or (
            bundled and both == ["title"] and _title(held) != _title(entry)
        ):
            raise MixlifeError(
                f"The key {entry['key']} is taken by another paper: {citation(held)}. "
                "Give yours another key."
            )
        for name in ("study", *CITATION):
            if entry[name] and entry[name] != held[name] and (replace or not held[name]):
                held[name] = entry[name]
                if "batch" in held:
                    self.changes.append(Change("source", held["key"], name, entry[name], "cited"))


def _study(source: Reference) -> str:
    return source["study"] or source["key"]


def _title(source: Reference) -> str:
    letters = re.sub(r"[\W_]+", "", (source["title"] or "").lower())
    return letters if len(letters) >= _TITLE_LETTERS else ""
