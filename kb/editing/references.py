"""Sources from BibTeX or options, and matching them to the sources already held."""

import json
import logging
import re
import sqlite3
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from ..lookup.citations import citation, plain_doi
from ..messages import MixlifeError, argument, notify
from ..reading import read_text
from ..store.batches import BUNDLED, Change, Tables
from ..store.columns import CITATION, TABLES, conform, select

#: A source's `key`, its `study` and the ``CITATION`` fields.
Reference = dict[Any, Any]

#: Shorter titles, in letters and digits, are too common to identify a paper.
_TITLE_LETTERS = 30
_ENTRY = re.compile(rb"^[\xbb\xbf\xef\xfe\xff \t]*@[A-Za-z]+\s*\{[^\s,]+\s*,", re.MULTILINE)
#: LaTeX would read these as a comment and a table's cell, but people mean the signs.
_UNESCAPED = re.compile(r"(?<!\\)[%&]")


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


def is_bibtex(path: Path) -> bool:
    """Say whether a file is BibTeX, by its suffix or by an entry near its start."""
    if path.suffix.lower() == ".bib" or not path.is_file():
        return path.suffix.lower() == ".bib"
    try:
        with path.open("rb") as file:
            start = file.read(4000).replace(b"\0", b"")
    except OSError:
        return False  # the reader says why
    return bool(_ENTRY.search(start)) and b"mix_key" not in start  # an export quotes entries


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
        for field in entry.fields:
            field.value = _UNESCAPED.sub(r"\\\g<0>", field.value)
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
    source held; one whose title is held stays a source, and joins that source's study. A held
    citation is completed, and changed only with `replace`.
    """

    def __init__(
        self, connection: sqlite3.Connection, has_study: bool = True, replace: bool | None = False
    ) -> None:
        """`replace` is None where the user can change neither key nor citation, as in a redo."""
        held = select(connection, "SELECT * FROM source ORDER BY batch").to_dict("records")
        self._by_key = {source["key"].lower(): source for source in held}
        for alias, key in connection.execute("SELECT key, source FROM alias"):
            self._by_key[alias.lower()] = self._by_key[key.lower()]
        self._by_doi = {source["doi"]: source for source in reversed(held) if source["doi"]}
        self._by_title = {_title(source): source for source in reversed(held) if _title(source)}
        self._has_study, self._replace = has_study, replace
        replaced = connection.execute(
            "SELECT key, field, old FROM correction WHERE target = 'source'"
        )
        self._former = {(key, name, _letters(json.loads(old))) for key, name, old in replaced}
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
            _point_out_twin(key, twin)
            entry = entry | {"study": _study(twin)}
        if not held:
            held = entry | {"study": entry["study"] or (key if self._has_study else None)}
            self._sources.append(held)
            self._by_key[key.lower()] = held
        elif held["key"].lower() == key.lower():
            self._update(held, entry)
            if entry["study"] and (held.get("batch") != BUNDLED or not held["study"]):
                self._set(held, "study", entry["study"])
        if held["doi"]:
            self._by_doi.setdefault(held["doi"], held)
        if _title(held):
            self._by_title.setdefault(_title(held), held)
        return held["key"]

    def key_of(self, key: str) -> str:
        """Return the key under which a source is stored, or would be."""
        return self._by_key.get(key.lower(), {"key": key})["key"]

    def add_doi(self, key: str, doi: str) -> None:
        """Give a source the DOI that a table has for it, unless it has one."""
        held = self._by_key[key.lower()]
        if held["doi"] and held["doi"] != doi:
            notify(f"{key} keeps its DOI {held['doi']}, though the table gives {doi}.")
        elif not held["doi"] and held.get("batch") != BUNDLED:
            self._set(held, "doi", doi)
            twin = self._by_doi.setdefault(doi, held)
            if _study(twin) != _study(held):
                _point_out_twin(key, twin)
                self._set(held, "study", _study(twin))

    def restored(self, tables: Tables) -> Tables:
        """Take in sources that were stored before, and return the other tables under their keys."""
        for entry in tables["source"].to_dict("records"):
            held = self._by_key.setdefault(entry["key"].lower(), entry)
            if held is entry:
                self._sources.append(entry)
            elif held.get("batch") != BUNDLED or entry["bibtex"]:
                self._update(held, entry, quietly=True)
                self._set(held, "study", held["study"] or entry["study"])
        for alias, key in tables["alias"].itertuples(index=False):
            if key.lower() in self._by_key:
                self.alias(alias, key)
        held_as = {key: self.key_of(key) for key in tables["source"]["key"]}
        mix, effect = (
            tables[name].assign(source=tables[name]["source"].map(held_as).astype(object))
            for name in ("mix", "effect")
        )
        return {"mix": mix, "measurement": tables["measurement"], "effect": effect}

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

    def _update(self, held: Reference, entry: Reference, quietly: bool = False) -> None:
        """A citation that comes later completes that of the same paper."""
        bundled = held.get("batch") == BUNDLED
        both = [name for name in CITATION if held[name] and entry[name]]
        differing = [name for name in both if _letters(held[name]) != _letters(entry[name])]
        telling = {"doi", "title"} & {*both} or {"author", "year"}
        same_entry = "bibtex" in both and "bibtex" not in differing
        if same_entry or (bundled and "doi" in both):
            telling = {"doi"}
        clashing = [name for name in differing if name in telling]
        if self._replace and not bundled and differing:
            for name in CITATION:
                stale = name == "bibtex" or {"doi", "title"} & {*clashing}
                self._set(held, name, entry[name] or (None if stale else held[name]))
            return
        replacing = argument("replace_citation", True)
        if any((held["key"], n, _letters(entry[n])) not in self._former for n in clashing):
            or_else = "" if bundled else f", or add it with {replacing} to replace the held one"
            advice = f"Give yours another key{or_else}"
            if self._replace is None:
                advice = "Undo the batch that gave the held one, or add the files under another key"
            raise MixlifeError(
                f"The key {entry['key']} is taken by another paper.\n  Held:  {_in_full(held)}\n"
                f"  Given: {_in_full(entry)}\n{advice}. Nothing was stored."
            )
        if differing and not (bundled or quietly):
            notify(
                f"{held['key']} keeps the {', '.join(differing)} that it has. "
                f"To take yours, give {replacing}."
            )
        for name in [] if clashing else CITATION:
            self._set(held, name, held[name] or entry[name])

    def _set(self, held: Reference, name: str, value: str | None) -> None:
        if held[name] != value:
            held[name] = value
            if "batch" in held:
                self.changes.append(Change("source", held["key"], name, value, "cited"))


def _point_out_twin(key: str, twin: Reference) -> None:
    notify(f"{key} is already held as {twin['key']}: {citation(twin)}. They count as one study.")


def _in_full(source: Reference) -> str:
    text = citation(source | {"doi": None})
    return f"{text}, doi:{source['doi']}" if source["doi"] else text


def _letters(text: str | None) -> str:
    return re.sub(r"[\W_]+", "", (text or "").lower())


def _study(source: Reference) -> str:
    return source["study"] or source["key"]


def _title(source: Reference) -> str:
    letters = _letters(source["title"])
    return letters if len(letters) >= _TITLE_LETTERS else ""
