"""The TOML files that users write: mappings, projects and the simulation's materials."""

import tomllib
from pathlib import Path
from typing import Any

from ..messages import MixlifeError
from ..paths import PathLike
from .grids import decode, read_bytes

#: The version of these files' format. A file that states none has this one.
VERSION = 1
_MAX_BYTES = 10_000_000


def read_toml(path: PathLike, advice: str) -> dict[str, Any]:
    """Return the entries of a user's file, less its version. `advice` follows a syntax error."""
    path = Path(path)
    try:
        content = tomllib.loads(decode(read_bytes(path, _MAX_BYTES), path.name))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MixlifeError(
            f"{path.name} is not valid TOML: {error}. Text needs quotes, and numbers a decimal "
            f"point and no unit. {advice}"
        ) from None
    return without_version(path.name, content)


def without_version(name: str, content: dict[str, Any]) -> dict[str, Any]:
    """Return the other entries, refusing a version that this mixlife cannot read."""
    version = content.get("version", VERSION)
    if version not in (VERSION, str(VERSION)):
        raise MixlifeError(
            f"{name} has version {version!r}, and this mixlife reads version {VERSION}. "
            "A later one needs a newer mixlife."
        )
    return {key: value for key, value in content.items() if key != "version"}
