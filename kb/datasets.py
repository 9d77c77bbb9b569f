"""Public data sets that are not bundled: an address, a hash and a mapping for each."""

import hashlib
import os
import re
import tempfile
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from .arrays import is_filled, tidy
from .editing.adding import Addition, add
from .messages import MixlifeError, argument, notify
from .outputs import write_atomically
from .paths import SEEDS, PathLike
from .reading import Reading, read_bytes, read_table
from .text import plain

HOST = "https://raw.githubusercontent.com"
Files = PathLike | Sequence[PathLike] | None


def _catalogue() -> dict[str, dict[str, Any]]:
    paths = sorted((SEEDS / "datasets").glob("*.toml"))
    return {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}


def _address(entry: dict[str, Any], file: dict[str, Any]) -> str:
    return f"{HOST}/{entry['repository']}/{entry['commit']}/{quote(file['path'])}"


def list_datasets() -> pd.DataFrame:
    """List the public data sets that `add_dataset` can fetch.

    The columns are `name`, `properties`, `summary`, `credit`, `licence`, `notes` and `url`.
    """
    return pd.DataFrame(
        {
            "name": name,
            "properties": ", ".join(entry["properties"]),
            **{key: entry[key] for key in ("summary", "credit", "licence", "notes")},
            "url": " ".join(_address(entry, file) for file in entry["files"]),
        }
        for name, entry in _catalogue().items()
    )


def add_dataset(
    name: str, file: Files = None, db: PathLike | None = None, *, dry_run: bool = False
) -> Addition:
    """Add a public data set as one batch, under a collection of its name.

    Its credit and licence are passed on as a notice first. Impossible rows are left out, and
    listed in the result's ``problems``.

    Parameters
    ----------
    name : str
        One of `list_datasets`.
    file : path or list of paths, optional
        A copy that you hold. Without it the file is downloaded, and its SHA-256 checked.
    db : path, optional
        The database file.
    dry_run : bool
        Count everything, and store nothing.
    """
    name, entry = _find(name)
    _credit(name, entry)
    if entry["licence"] == "none stated":
        notify("Ask its compilers before you pass these records on.")
    notify(entry["notes"])
    url = f"https://github.com/{entry['repository']}"
    return add(
        read_dataset(name, file),
        source_key=name,
        reference={"journal": url, **entry["reference"]},
        collection=name,
        has_study=entry.get("has_study", True),
        description=f"data set {name}",
        dry_run=dry_run,
        skip_invalid=True,
        db=db,
    )


def add_all_datasets(
    folder: PathLike | None = None, db: PathLike | None = None, *, dry_run: bool = False
) -> dict[str, Addition | MixlifeError]:
    """Add every public data set, each as its own batch. What is already held is skipped.

    A set that fails is named in a notice, and the rest go on.

    Parameters
    ----------
    folder : path, optional
        Holds your copies, which are found by their content. With it nothing is downloaded.
    db : path, optional
        The database file.
    dry_run : bool
        Count everything, and store nothing.

    Returns
    -------
    dict
        For each name, what `add_dataset` returned, or the error that it raised.
    """
    copies = None if folder is None else _files_by_digest(Path(folder).expanduser())
    outcomes: dict[str, Addition | MixlifeError] = {}
    for name, entry in _catalogue().items():
        try:
            files = None if copies is None else _copies_of(entry, copies)
            outcomes[name] = add_dataset(name, files, db, dry_run=dry_run)
        except MixlifeError as error:
            notify(f"{name} was not added. {error}")
            outcomes[name] = error
    return outcomes


def read_dataset(name: str, file: Files = None, mapping: dict[str, Any] | None = None) -> Reading:
    """Read a public data set as `add_dataset` does, or with more columns, and store nothing."""
    name, entry = _find(name)
    with tempfile.TemporaryDirectory() as folder:
        if file:
            paths = [file] if isinstance(file, str | os.PathLike) else file
            copies = [(Path(path), _recognise(Path(path), entry)) for path in paths]
        else:
            copies = [(_download(entry, known, Path(folder)), known) for known in entry["files"]]
        readings = [
            read_table(
                _cores(path, entry["layout"]) if "layout" in entry else path,
                mapping=[entry["mapping"], known.get("mapping", {}), mapping or {}],
            )
            for path, known in copies
        ]
    return _curated(name, entry, _stacked(readings))


def profile_table(name: str, file: PathLike | None = None) -> pd.DataFrame:
    """Return a public set of chloride profiles, with a row for each point. Nothing is stored.

    `mixlife.models.lab.fit_profiles` takes the table as it is. `file` is a copy that you hold.
    """
    name, entry = _find(name)
    if not (layout := entry.get("layout")):
        others = ", ".join(key for key, other in _catalogue().items() if "layout" in other)
        raise MixlifeError(f"{name} holds no chloride profiles. Choose from: {others}.")
    _credit(name, entry)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(file) if file else _download(entry, entry["files"][0], Path(folder))
        _recognise(path, entry)
        cores = _cores(path, layout)
    last = layout["deepest"]
    depths = np.c_[[layout["depths"][key] for key in cores[layout["key"]]], cores[last["depth"]]]
    contents = cores[[*layout["slices"], last["content"]]].to_numpy(float)
    core, at = np.nonzero(is_filled(depths) & is_filled(contents))
    table = cores[[*layout["columns"]]].replace(layout["values"]).rename(columns=layout["columns"])
    table = table.iloc[core].reset_index(drop=True)
    table["Depth (in)"] = depths[core, at]
    table["Chloride (% of concrete)"] = contents[core, at]
    table.attrs["name"] = name
    return table


def dataset_of(path: PathLike) -> str | None:
    """Return the name of the public set of profiles that a file is a copy of, if any."""
    digest = _digest(Path(path)) if os.path.isfile(path) else None  # a pipe is read only once
    sets = ((name, entry) for name, entry in _catalogue().items() if "layout" in entry)
    return next((name for name, entry in sets if entry["files"][0]["sha256"] == digest), None)


def _cores(path: Path, layout: dict[str, Any]) -> pd.DataFrame:
    """Read a file that has a row for each core, with its contents in % of concrete."""
    texts = dict.fromkeys([layout["key"], *layout["columns"]], str)
    cores = pd.read_csv(path, dtype=texts, na_values=layout["missing"])
    cores[layout["contents"]] = tidy(cores[layout["contents"]].to_numpy() * layout["to_percent"])
    cores.attrs["name"] = path.name
    return cores


def _credit(name: str, entry: dict[str, Any]) -> None:
    notify(f"{name}: {entry['summary']}.\nCredit: {entry['credit']}\nLicence: {entry['licence']}")


def _find(name: str) -> tuple[str, dict[str, Any]]:
    catalogue = _catalogue()
    for key, entry in catalogue.items():
        if name.lower() in (key, *(Path(file["name"]).stem for file in entry["files"])):
            return key, entry
    raise MixlifeError(f"No data set is called '{name}'. Choose from: {', '.join(catalogue)}.")


def _digest(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()


def _files_by_digest(folder: Path) -> dict[str, Path]:
    try:
        paths = sorted(path for path in folder.iterdir() if path.is_file())
    except OSError as error:
        raise MixlifeError(f"Cannot read the folder {folder}: {error.strerror}.") from None
    files = {}
    for path in paths:
        with suppress(MixlifeError):  # a file that is too large or unreadable serves as no copy
            files[_digest(path)] = path
    return files


def _copies_of(entry: dict[str, Any], files: dict[str, Path]) -> list[Path]:
    for known in entry["files"]:
        if known["sha256"] not in files:
            raise MixlifeError(
                f"The folder holds no unchanged copy of {Path(known['path']).name}. Download it, "
                f"without opening and saving it, from {_address(entry, known)}"
            )
    return [files[known["sha256"]] for known in entry["files"]]


def _recognise(path: Path, entry: dict[str, Any]) -> dict[str, Any]:
    """Return which of the data set's files this is a copy of."""
    digest = _digest(path)
    for known in entry["files"]:
        if known["sha256"] == digest:
            return known
    raise MixlifeError(
        f"{path.name} is not this data set's file: its SHA-256 differs. Download it again, "
        f"without opening and saving it, from {_address(entry, entry['files'][0])}"
    )


def _download(entry: dict[str, Any], known: dict[str, Any], folder: Path) -> Path:
    import requests

    address = _address(entry, known)
    notify(f"Downloading {address}")
    try:
        answer = requests.get(address, timeout=30)
    except (OSError, ValueError) as error:  # the errors of requests are among these
        cause = _cause(error)
    else:
        if hashlib.sha256(answer.content).hexdigest() == known["sha256"]:
            write_atomically(path := folder / known["name"], answer.content)
            return path
        if not answer.ok:
            cause = f"the answer was {answer.status_code} {answer.reason}"
        elif "html" in answer.headers.get("Content-Type", ""):
            cause = "a web page came in its place, such as a proxy's or a network's sign-in page"
        else:
            cause = "what came is not the expected file, since its SHA-256 differs"
    raise MixlifeError(
        f"Cannot download {known['name']}: {cause}. Nothing was stored. Try again, or fetch it "
        f"from the address above in another way, and give it with {argument('file', 'FILE')}."
    )


def _cause(error: BaseException) -> str:
    """Return the first failure, which the libraries wrap in several of their own."""
    from requests import exceptions

    if isinstance(error, ValueError):  # its text may hold the proxy's password
        if "SOCKS" in str(error):
            return "a SOCKS proxy is set, which needs the package PySocks"
        return "the proxy's address, as in HTTPS_PROXY, is not valid"
    where = "the proxy" if isinstance(error, exceptions.ProxyError) else "the connection"
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return f"{where} failed ({getattr(error, 'strerror', None) or error})"


def _stacked(readings: list[Reading]) -> Reading:
    starts = np.cumsum([0, *(len(reading.rows) for reading in readings[:-1])])
    results = [
        reading.measurements.assign(row=reading.measurements["row"] + start)
        for reading, start in zip(readings, starts, strict=True)
    ]
    return replace(
        readings[0],
        rows=pd.concat([reading.rows for reading in readings], ignore_index=True),
        measurements=pd.concat(results, ignore_index=True),
        problems=[problem for reading in readings for problem in reading.problems],
        refused_results=sum(reading.refused_results for reading in readings),
        notes=[],  # the mapping has settled the reading, and the data set's notes say how
    )


def _curated(name: str, entry: dict[str, Any], reading: Reading) -> Reading:
    """Make keys of the compilers' labels, group studies, flag, and drop mixes with no result."""
    rows, results = reading.rows, reading.measurements
    labels = rows["source"].map(_slug, na_action="ignore").astype(object)
    if entry.get("sources_in_blocks"):
        labels = (labels != labels.shift()).cumsum().map("{:03}".format) + "-" + labels
    first = {label: group[0] for group in entry.get("studies", ()) for label in group}

    def keys(labels: pd.Series) -> pd.Series:
        prefixed = [f"{name}-{label}" if isinstance(label, str) else None for label in labels]
        return pd.Series(prefixed, dtype=object)

    rows = rows.assign(source=keys(labels), study=keys(labels.map(first)))
    own, common = entry.get("flags", {}), entry.get("flag")
    flags = [own.get(label, common) for label in labels.to_numpy()[results["row"]]]
    used, positions = np.unique(results["row"], return_inverse=True)
    return replace(
        reading,
        rows=rows.iloc[used].reset_index(drop=True),
        measurements=results.assign(row=positions, flags=pd.Series(flags, dtype=object)),
    )


def _slug(label: str) -> str:
    return "-".join(re.findall(r"\w+", re.sub(r"\bet al\b", "", plain(label))))
