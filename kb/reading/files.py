"""A user's files as bytes, text or TOML, and how large a file or a table may be."""

import tomllib
from pathlib import Path
from typing import Any

from ..messages import MixlifeError, argument
from ..paths import PathLike

# Each limit lies well above the largest published compilation.
MAX_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 300_000_000
#: Times its own size that a workbook may unpack to.
MAX_PACKING = 200
MAX_ROWS = 1_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 20_000_000
MAX_HEADERS = 500
MAX_SHEETS = 200
#: Combinations of property, unit and method in one column of results.
MAX_KINDS = 1_000
MAX_MIX_CHARACTERS = 5_000
#: The version of the format of mappings, projects and materials. One that states none has it.
VERSION = 1
_MAX_TOML_BYTES = 10_000_000


def check_headers(name: str, count: int) -> None:
    """Refuse a table with more headers than the limit."""
    if count > MAX_HEADERS:
        raise MixlifeError(
            f"{name} is past the limit of {MAX_HEADERS} headers. Delete those that are not needed."
        )


def check_size(name: str, rows: int, columns: int, others: int = 0) -> None:
    """Refuse a sheet that is past the limits, with the cells of the `others` in its file."""
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns + others > MAX_CELLS:
        raise MixlifeError(
            f"{name} is past the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or "
            f"{MAX_CELLS:,} cells. Split it, or delete stray cells far from the table."
        )


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """Return a file's content, unless it is larger than `limit`."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            data = b"" if size > limit else file.read(limit + 1)  # a pipe has no size
    except OSError as error:
        raise MixlifeError(f"Cannot read {path}: {error.strerror}.") from None
    if max(size, len(data)) > limit:
        raise MixlifeError(
            f"{path.name} is larger than the limit of {limit // 10**6} MB. Split it into parts."
        )
    return data


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """Return the text of a user's file, in any of the usual encodings."""
    return decode(read_bytes(Path(path)), Path(path).name, encoding)


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Turn the bytes of the file called `name` into text."""
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, ValueError) as error:
            raise MixlifeError(f"Cannot read {name} as {encoding}: {error}.") from None
    from charset_normalizer import from_bytes

    # Left to itself it takes a short UTF-8 file with one "Ω" for GB2312, and refuses one with "°".
    encodings = ["utf_8", "utf_16", "utf_16_le", "cp1252", "gb18030"]
    matches = from_bytes(data, cp_isolation=encodings, threshold=1.5)
    best = min(matches, key=lambda m: (m.chaos > 1, m.encoding != "utf_8"), default=None)
    if best is None:
        raise MixlifeError(
            f"{name} is not a workbook, nor text in a usual encoding. Save it as CSV (UTF-8), "
            f"xlsx, xls or ods, or name its encoding with {argument('encoding')}."
        )
    return str(best).removeprefix("\ufeff")


def read_toml(path: PathLike, advice: str) -> dict[str, Any]:
    """Return the entries of a user's file, less its version. `advice` follows a syntax error."""
    path = Path(path)
    try:
        content = tomllib.loads(decode(read_bytes(path, _MAX_TOML_BYTES), path.name))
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
