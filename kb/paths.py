"""Where the bundled data, the user's database and the fitted models live."""

import hashlib
import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

PathLike = str | os.PathLike[str]

PACKAGE = Path(__file__).resolve().parent.parent
SEEDS = PACKAGE / "seeds"


def database_path(db: PathLike | None = None) -> Path:
    """Return `db`, else ``$MIXLIFE_DB``, else the file in the user's data folder."""
    chosen = db or os.environ.get("MIXLIFE_DB")
    if chosen:
        return Path(chosen).expanduser()
    return platformdirs.user_data_path("mixlife", appauthor=False) / "mixlife.sqlite"


def models_folder(db: PathLike | None = None) -> Path:
    """Return the folder, beside the database, that holds the models fitted to it."""
    path = database_path(db)
    return path.with_name(path.name + ".models")


def cache_folder() -> Path:
    """Return ``$MIXLIFE_CACHE``, else the user's cache folder. It may be deleted at any time."""
    if chosen := os.environ.get("MIXLIFE_CACHE"):
        return Path(chosen).expanduser()
    return platformdirs.user_cache_path("mixlife", appauthor=False)


@cache
def constants(name: str) -> dict[str, Any]:
    """Return the limits, priors or constants in ``seeds/constants/<name>.toml``."""
    return tomllib.loads((SEEDS / "constants" / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def package_digest(*patterns: str) -> str:
    """Return a hash of the package's files that match some patterns, such as ``"kb/**/*.py"``."""
    digest = hashlib.sha256()
    for pattern in patterns:
        for path in sorted(PACKAGE.glob(pattern), key=Path.as_posix):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
