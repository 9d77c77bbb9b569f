"""Compiling with numba, with the machine code kept in the user's cache folder."""

import hashlib
import importlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from ...kb.messages import require_extra
from ...kb.paths import cache_folder

require_extra("physics", "numba")
numba: Any = importlib.import_module("numba")

F = TypeVar("F", bound=Callable[..., Any])

# numba does not notice a change to a function that it calls in another file; this name does.
_SOURCES = b"".join(
    Path(__file__).with_name(f"{name}.py").read_bytes()
    for name in ("compiled", "species", "gibbs", "transport")
)
CODE_FOLDER = Path(
    os.environ.get("NUMBA_CACHE_DIR") or cache_folder() / "code",
    hashlib.sha256(_SOURCES).hexdigest()[:12],
)
# Sums may be reordered, but NaN and infinity must keep their meaning: they signal a failure.
_OPTIONS: Any = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}


def compiled(function: F) -> F:
    """Compile a function that Python calls, and cache it if the cache folder can be written."""
    with suppress(OSError):
        CODE_FOLDER.mkdir(parents=True, exist_ok=True)
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(CODE_FOLDER)
    try:
        return numba.njit(cache=os.access(CODE_FOLDER, os.W_OK), **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = before


def inner(function: F) -> F:
    """Compile a function that only compiled code calls."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
